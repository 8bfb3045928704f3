//go:build linux && cgo

package kernel

import (
	"crypto/sha256"
	"encoding/hex"
	"hash/maphash"
	"io"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench/internal/repeats"
	"github.com/accelbench/accelbench/bench/internal/userkernel"
	"github.com/accelbench/accelbench/report/record"
)

// keptOutput is the largest output whose data is kept unasked, to say where two runs differ.
const keptOutput = 16 << 20

// A userOutput is a buffer that a user's kernel writes. It may fill much of the machine, so it is read in pieces.
type userOutput struct {
	name, element string
	memory        *driver.Memory
	buffer        *driver.Buffer
	initial       []byte
	piece         []byte
	// known is the latest object, and knownBy its fingerprint.
	known   *record.Object
	knownBy uint64
}

func (o *userOutput) copyTo(w io.Writer) error {
	if o.piece == nil {
		o.piece = make([]byte, min(len(o.initial), userkernel.PieceSize))
	}
	for at := 0; at < len(o.initial); at += len(o.piece) {
		piece := o.piece[:min(len(o.piece), len(o.initial)-at)]
		if err := o.memory.Read(o.buffer, uint64(at), piece); err != nil {
			return err
		}
		w.Write(piece)
	}
	return nil
}

var fingerprintSeed = maphash.MakeSeed()

// fingerprint tells contents apart within one process, many times faster than a digest does.
func (o *userOutput) fingerprint() (uint64, error) {
	var h maphash.Hash
	h.SetSeed(fingerprintSeed)
	err := o.copyTo(&h)
	return h.Sum64(), err
}

// object describes what the buffer holds now.
func (o *userOutput) object(keep bool) (record.Object, error) {
	fingerprint, err := o.fingerprint()
	if err != nil {
		return record.Object{}, err
	}
	if o.known != nil && fingerprint == o.knownBy {
		return *o.known, nil
	}
	object := record.Object{Name: o.name, Element: o.element, Size: len(o.initial)}
	if keep || object.Size <= keptOutput {
		data := make([]byte, object.Size)
		err = o.memory.Read(o.buffer, 0, data)
		object = repeats.NewObject(o.name, o.element, data)
	} else {
		digest := sha256.New()
		err = o.copyTo(digest)
		object.SHA256 = hex.EncodeToString(digest.Sum(nil))
	}
	if err == nil {
		o.known, o.knownBy = &object, fingerprint
	}
	return object, err
}
