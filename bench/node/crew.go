//go:build linux && cgo

package node

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
)

// A nodeEnv is the Env of a worker.
type nodeEnv interface {
	// StartMembers gives each device a process that runs the point's Peer function, and lasts as long as the worker.
	StartMembers(devices []int)
	// CallMember passes a message to one of those, under a deadline. Calls to different members may overlap.
	CallMember(device int, m bench.Message) (bench.Message, error)
	CountErrors() ([][]driver.ErrorCount, error)
}

var errNoWorker = driver.Unsupported("only a worker can reach the whole node")

// A crew is the members, as a point sees them.
type crew struct {
	env     nodeEnv
	devices []int
}

func (n node) crew(env bench.Env) (crew, error) {
	whole, ok := env.(nodeEnv)
	if !ok {
		return crew{}, errNoWorker
	}
	devices := slices.DeleteFunc(n.devices(), func(d int) bool { return n.fits(d) != nil })
	whole.StartMembers(devices)
	return crew{whole, devices}, nil
}

// ask has a member take a step that has no answer.
func (c crew) ask(device int, step string, o order) error {
	_, err := c.env.CallMember(device, o.message(step))
	return err
}

// A timing is the time of one operation, with the bytes or the arithmetic that it covers.
type timing struct {
	elapsed time.Duration
	amount  float64
}

func (c crew) time(device int, o order) (timing, error) {
	reply, err := c.env.CallMember(device, o.message(stepTime))
	if err != nil {
		return timing{}, err
	}
	return timing{time.Duration(reply.Words[0]), float64(reply.Words[1])}, nil
}

func newOrder(w work, checked coverage) order {
	return order{work: w, salt: rand.Uint64(), checked: checked}
}

func (c crew) alone(w work, device int, checked coverage) (timing, error) {
	o := newOrder(w, checked)
	if err := c.ask(device, stepRenew, o); err != nil {
		return timing{}, err
	}
	t, err := c.time(device, o)
	if err != nil {
		return t, err
	}
	return t, c.ask(device, stepVerify, o)
}

// A share is what one device made of a work that all did at once.
type share struct {
	timing
	err error
}

// shares holds those that no point has taken yet. So all devices work once for all their points, and not once for each.
var shares = map[work]map[int]*share{}

// together returns one device's share. A fault of another device is left to that one's point.
func (c crew) together(w work, device int) (timing, error) {
	if shares[w][device] == nil {
		o, all := newOrder(w, someBytes), map[int]*share{}
		o.together = true
		for _, d := range c.devices {
			all[d] = new(share)
		}
		for _, step := range []func(int, *share){
			func(d int, s *share) { s.err = c.ask(d, stepRenew, o) },
			func(d int, s *share) { s.timing, s.err = c.time(d, o) },
			func(d int, s *share) { s.err = c.ask(d, stepVerify, o) },
		} {
			var stepping sync.WaitGroup
			for d, s := range all {
				if s.err == nil {
					stepping.Go(func() { step(d, s) })
				}
			}
			stepping.Wait()
		}
		shares[w] = all
	}
	s := shares[w][device]
	delete(shares[w], device)
	return s.timing, s.err
}

// opened calls use while one member has open what another exports.
func (c crew) opened(from, to int, o order, use func() error) error {
	exported, err := c.env.CallMember(to, o.message(stepExport))
	if err != nil {
		return err
	}
	open := o.message(stepOpen)
	open.Handle = exported.Handle
	if _, err := c.env.CallMember(from, open); err != nil {
		return err
	}
	return cmp.Or(use(), c.ask(from, stepClose, o))
}

// copy has one device write into the other's memory. Without a direct link, it writes into host memory from which the other then reads.
func (c crew) copy(from, to int, direct bool) (t timing, err error) {
	o := newOrder(push, someBytes)
	if !direct {
		o.work = stage
	}
	err = c.opened(from, to, o, func() (err error) {
		if err = c.ask(from, stepRenew, o); err == nil {
			t, err = c.time(from, o)
		}
		return err
	})
	if o.work = receive; err == nil && !direct {
		var second timing
		second, err = c.time(to, o)
		t.elapsed += second.elapsed
	}
	if err != nil {
		return t, err
	}
	return t, c.ask(to, stepVerify, o)
}
