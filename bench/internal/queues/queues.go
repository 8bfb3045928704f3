//go:build linux && cgo

// Package queues gives a point streams, and shows that they work.
package queues

import (
	"encoding/binary"
	"errors"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/mem"
)

// New returns streams that are waited for and destroyed when the point ends.
// Call it after allocating their buffers, so that those are freed later.
func New(env bench.Env, ops driver.DeviceOps, count int) ([]driver.Stream, error) {
	streams := make([]driver.Stream, count)
	for i := range streams {
		stream, err := ops.NewStream()
		if err != nil {
			return nil, err
		}
		env.Cleanup(func() error { return errors.Join(stream.Wait(), stream.Close()) })
		streams[i] = stream
	}
	return streams, nil
}

// Upload writes to a buffer that a stream will use next. A blocking write may return before its bytes are on the device.
func Upload(ops driver.DeviceOps, m *driver.Memory, b *driver.Buffer, offset uint64, data []byte) error {
	if err := m.Write(b, offset, data); err != nil {
		return err
	}
	if err := ops.WaitIdle(); !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}

// A Token is a number that is copied from one word of device memory to the next, to show that a stream works.
type Token struct {
	Ops      driver.DeviceOps
	memory   *driver.Memory
	buffer   *driver.Buffer
	From, To driver.Place
	value    uint64
}

const TokenSize = 8

func NewToken(env bench.Env, needs ...driver.Group) (t *Token, err error) {
	t = &Token{Ops: driver.OpsOf(env.Device())}
	if err := t.Ops.Need(append(needs, driver.Copies)...); err != nil {
		return nil, err
	}
	if t.memory, err = mem.First(env.Device()); err != nil {
		return nil, err
	}
	if t.buffer, err = mem.Allocate(env, t.memory, 2*TokenSize); err != nil {
		return nil, err
	}
	t.From = t.memory.Place(t.buffer)
	t.To = t.From.At(TokenSize)
	return t, nil
}

// Renew puts a new number in the first word, and clears the second.
func (t *Token) Renew() error {
	t.value++
	words := make([]byte, 2*TokenSize)
	binary.LittleEndian.PutUint64(words, t.value)
	return Upload(t.Ops, t.memory, t.buffer, 0, words)
}

// Arrived returns a check that the second word holds the number.
func (t *Token) Arrived(otherwise string) func() error {
	return func() error {
		word := make([]byte, TokenSize)
		if err := t.memory.Read(t.buffer, TokenSize, word); err != nil {
			return err
		}
		if binary.LittleEndian.Uint64(word) != t.value {
			return bench.Wrong(otherwise)
		}
		return nil
	}
}

// PassesEvent checks that a copy has arrived once the event after it has been waited for.
func (t *Token) PassesEvent(s driver.Stream, e driver.Event) error {
	return InTurn(t.Renew, func() error { return s.Copy(t.To, t.From, TokenSize) }, func() error { return e.Record(s) }, e.Wait,
		t.Arrived("an event was reached before the copy that came before it"))
}

// InTurn runs steps until one fails.
func InTurn(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}
