//go:build linux && cgo

package node

import "github.com/accelbench/accelbench/bench"

// A work is something that a member does on its device.
type work uint64

const (
	arithmetic work = iota
	reading
	upload
	download
	// push copies to device memory that another member exported.
	push
	// stage copies to host memory that another member exported, from which that one must receive it.
	stage
	receive
	// signal has steps of its own.
	signal
)

func (w work) rate() string {
	if w == arithmetic {
		return "flop/s"
	}
	return "B/s"
}

// These are the steps of a work, each of which is one message.
const (
	stepRenew, stepTime, stepVerify = "renew", "time", "verify"
	stepExport, stepOpen, stepClose = "export", "open", "close"
	stepSignal, stepListen          = "signal", "listen"
)

// A coverage says how much of a large copy is checked.
type coverage bool

const someBytes, allBytes coverage = false, true

// An order tells a member which work a step belongs to.
type order struct {
	work work
	// salt makes the data differ from that of any earlier order.
	salt     uint64
	checked  coverage
	together bool
}

func (o order) message(step string) bench.Message {
	bit := map[bool]uint64{true: 1}
	return bench.Message{Op: step, Words: []uint64{uint64(o.work), o.salt, bit[bool(o.checked)], bit[o.together]}}
}

func orderIn(m bench.Message) order {
	w := m.Words
	return order{work(w[0]), w[1], w[2] == 1, w[3] == 1}
}
