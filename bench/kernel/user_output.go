//go:build linux && cgo

package kernel

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench/internal/repeats"
	"github.com/accelbench/accelbench/bench/internal/userkernel"
	"github.com/accelbench/accelbench/report/record"
)

// keptOutput is the largest output whose data is kept unasked, to say where two runs differ.
const keptOutput = 16 << 20

// A userOutput is a buffer that a user's kernel writes. It may fill much of the machine, so it is
// read in pieces, and only the pieces that the kernel changes are kept and restored.
type userOutput struct {
	userkernel.Arg
	position int
	memory   *driver.Memory
	buffer   *driver.Buffer
	// sums holds the checksum that each piece starts with, and saved the first content of those that need restoring, by offset.
	sums  []uint32
	saved map[uint64][]byte
	piece []byte
	// known is the latest object, and knownBy its fingerprint.
	known   *record.Object
	knownBy []uint32
}

func (o *userOutput) name() string { return fmt.Sprint("argument ", o.position) }

// checksum tells contents apart many times faster than a digest does.
func checksum(piece []byte) uint32 { return crc32.Checksum(piece, crc32.MakeTable(crc32.Castagnoli)) }

// fill gives the buffer its first content. A kernel whose output varies may change other pieces each time, so all of its are saved.
func (o *userOutput) fill(varies bool) error {
	o.saved, o.piece = map[uint64][]byte{}, make([]byte, min(o.Size(), userkernel.PieceSize))
	for offset, piece := range o.Pieces(o.position) {
		if o.sums = append(o.sums, checksum(piece)); varies {
			o.saved[offset] = slices.Clone(piece)
		}
		if err := o.memory.Write(o.buffer, offset, piece); err != nil {
			return err
		}
	}
	return nil
}

func (o *userOutput) restore() error {
	for offset, piece := range o.saved {
		if err := o.memory.Write(o.buffer, offset, piece); err != nil {
			return err
		}
	}
	return nil
}

func (o *userOutput) readPieces(use func(piece []byte)) error {
	for offset := uint64(0); offset < o.Size(); offset += userkernel.PieceSize {
		piece := o.piece[:min(userkernel.PieceSize, o.Size()-offset)]
		if err := o.memory.Read(o.buffer, offset, piece); err != nil {
			return err
		}
		use(piece)
	}
	return nil
}

// fingerprint returns the checksum of each piece, and saves the first content of those that have changed.
func (o *userOutput) fingerprint() (sums []uint32, err error) {
	unsaved := map[uint64]bool{}
	err = o.readPieces(func(piece []byte) {
		i, offset := len(sums), uint64(len(sums))*userkernel.PieceSize
		if sums = append(sums, checksum(piece)); sums[i] != o.sums[i] && o.saved[offset] == nil {
			unsaved[offset] = true
		}
	})
	if len(unsaved) == 0 {
		return sums, err
	}
	for offset, piece := range o.Pieces(o.position) {
		if unsaved[offset] {
			o.saved[offset] = slices.Clone(piece)
		}
		if delete(unsaved, offset); len(unsaved) == 0 {
			break
		}
	}
	return sums, err
}

// object describes what the buffer holds now.
func (o *userOutput) object(keep bool) (record.Object, error) {
	fingerprint, err := o.fingerprint()
	if err != nil {
		return record.Object{}, err
	}
	if o.known != nil && slices.Equal(fingerprint, o.knownBy) {
		return *o.known, nil
	}
	object := record.Object{Name: o.name(), Element: o.Element(), Size: int(o.Size())}
	if keep || object.Size <= keptOutput {
		data := make([]byte, object.Size)
		err = o.memory.Read(o.buffer, 0, data)
		object = repeats.NewObject(object.Name, object.Element, data)
	} else {
		digest := sha256.New()
		err = o.readPieces(func(piece []byte) { digest.Write(piece) })
		object.SHA256 = hex.EncodeToString(digest.Sum(nil))
	}
	if err == nil {
		o.known, o.knownBy = &object, fingerprint
	}
	return object, err
}
