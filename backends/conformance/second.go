//go:build linux && cgo

package conformance

import (
	"errors"
	"fmt"

	"github.com/accelbench/accelbench/backends/driver"
)

// A Request asks a second process to open a handle, read it, and overwrite it with Data.
type Request struct {
	Memory string
	Handle driver.Handle
	Data   []byte
	// OnNeighbor has it do so on another GPU.
	OnNeighbor bool
}

func (s *suite) ask(r Request) ([]byte, error) {
	seen, err := s.Ask(r)
	if err != nil {
		return nil, fmt.Errorf("in a second process: %w", err)
	}
	return seen, nil
}

// Answer does a second process's part, and returns what it read. It reads and writes through separate opens, since a handle must stay usable.
func Answer(device driver.Device, r Request) ([]byte, error) {
	if r.OnNeighbor {
		opener, ok := device.(driver.NeighborOpener)
		if !ok {
			return nil, errors.New("the device is no NeighborOpener")
		}
		neighbor, err := opener.OpenNeighbor()
		if err != nil {
			return nil, err
		}
		r.OnNeighbor = false
		seen, err := Answer(neighbor, r)
		return seen, errors.Join(err, neighbor.Close())
	}
	m, err := device.Memory(r.Memory)
	if err != nil {
		return nil, err
	}
	opened := func(transfer func(*driver.Buffer, uint64, []byte) error, data []byte) error {
		b, err := m.Open(&r.Handle)
		if err != nil {
			return err
		}
		return errors.Join(transfer(b, 0, data), m.Close(b))
	}
	seen := make([]byte, len(r.Data))
	return seen, errors.Join(opened(m.Read, seen), opened(m.Write, r.Data))
}
