//go:build linux && cgo

package node

// #cgo CFLAGS: -O2 -Wall -Wextra -I${SRCDIR}/../../kernels/src
// #include "sharing.h"
import "C"

import (
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/mem"
	"github.com/accelbench/accelbench/bench/internal/queues"
	"github.com/accelbench/accelbench/kernels/catalog"
	"github.com/accelbench/accelbench/report/record"
)

// The kernel searches a haystack in the other device's mailbox, stores its finds there with plain stores,
// and then signals with a release. It stays until the listener stops it, or for signalTurns.
const (
	signalTurns  = 1 << 24
	signalLimit  = 3 * time.Second
	findsAt      = C.SHARE_AREA + C.SHARE_HAYSTACK
	mailboxWords = findsAt + C.SHARE_HAYSTACK
	// mailboxSize is that from which CUDA gives a buffer a block of its own, and so a handle.
	mailboxSize = 2 * mem.MiB
	heard       = "heard"
)

func (c crew) signal(from, to int) (record.Finding, error) {
	o := newOrder(signal, allBytes)
	var reply bench.Message
	listen := func() (err error) {
		reply, err = c.env.CallMember(to, o.message(stepListen))
		return err
	}
	err := c.opened(from, to, o, func() error { return queues.InTurn(func() error { return c.ask(from, stepSignal, o) }, listen) })
	if err != nil || reply.Op == heard {
		return record.Finding{Status: record.Pass, Value: "stores arrive before their signal"}, err
	}
	// The kernel has ended now. If it was only kept from starting, as on a busy machine, the signal is there.
	if err := listen(); err != nil || reply.Op == heard {
		return record.Finding{Status: record.NotChecked, Inconclusive: true, Detail: fmt.Sprintf("the signal took over %v", signalLimit)}, err
	}
	return record.Finding{Status: record.Fail, Value: "no signal arrives", Detail: "expected the exporter to see a kernel's stores through its handle, but saw none, even after the kernel had ended"}, nil
}

// needle is never 0, which the rest of the haystack is.
func (o order) needle() uint32 { return uint32(o.salt) | 1 }

// places returns where the needles lie.
func (o order) places() (places []uint32) {
	const stride = 61
	for at := uint32(o.salt>>32)%stride + 1; at < C.SHARE_HAYSTACK; at += stride {
		places = append(places, at)
	}
	return places
}

func (m *member) writeMailbox(at uint64, words ...uint32) error {
	data, _ := binary.Append(nil, binary.LittleEndian, words)
	return queues.Upload(m.ops, m.memory, m.mailbox, 4*at, data)
}

func (m *member) readMailbox(at uint64, count int) ([]uint32, error) {
	data, words := make([]byte, 4*count), make([]uint32, count)
	err := m.memory.Read(m.mailbox, 4*at, data)
	binary.Decode(data, binary.LittleEndian, words)
	return words, err
}

func (m *member) prepareMailbox(o order) error {
	if m.mailbox == nil {
		buffer, err := mem.Allocate(m.env, m.memory, mailboxSize)
		if err != nil {
			return err
		}
		m.mailbox = buffer
	}
	words := make([]uint32, mailboxWords)
	for _, at := range o.places() {
		words[C.SHARE_AREA+at] = o.needle()
	}
	return m.writeMailbox(0, words...)
}

// signal starts the kernel on the other member's mailbox, and does not wait for it.
func (m *member) signal(o order) error {
	kernel, err := m.env.Kernel(catalog.Publish)
	if err != nil {
		return err
	}
	bound, err := m.ops.Bind(kernel, m.memory, new(m.remote.Place.Buffer), 1)
	if err != nil {
		return err
	}
	return queues.InTurn(func() error { return m.stream.Launch(bound, [4]uint32{signalTurns, o.needle()}) }, m.stream.Flush)
}

// listen waits for the signal, checks the stores that came before it, and stops the kernel. It answers heard, or "" at the deadline.
func (m *member) listen(o order) (string, error) {
	for end := time.Now().Add(signalLimit); time.Now().Before(end); time.Sleep(time.Millisecond) {
		signalled, err := m.readMailbox(C.SHARE_PROGRESS, 1)
		if err != nil {
			return "", err
		}
		if signalled[0] == 0 {
			continue
		}
		finds, err := m.readMailbox(findsAt, len(o.places()))
		if err == nil {
			err = m.writeMailbox(C.HANDSHAKE_ABORT, 1)
		}
		if err == nil && !slices.Equal(finds, o.places()) {
			err = bench.Wrong("the kernel's signal arrived, but not all that it had stored before")
		}
		return heard, err
	}
	return "", nil
}
