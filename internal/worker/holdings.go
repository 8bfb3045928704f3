//go:build linux && cgo

package worker

import (
	"errors"
	"runtime/debug"
	"sync"

	"github.com/accelbench/accelbench/bench/usage"
)

// Holdings are the resources that a worker and the peers of its point hold together.
type Holdings struct {
	Resident, AddressSpace, Descriptors int64
	// DeviceFree is the device's free bytes, or 0 if it has no memory of its own or does not say.
	DeviceFree int64
}

// settleRuntime makes the collections in which Go's runtime still takes memory and threads for itself, which would look like the start of a leak.
var settleRuntime = sync.OnceFunc(func() {
	for range 16 {
		debug.FreeOSMemory()
	}
})

func (s *server) holdings() (h Holdings, err error) {
	if s.current == nil {
		return h, errors.New("holdings need a begun point")
	}
	settleRuntime()
	debug.FreeOSMemory() // The worker's own garbage is no leak of the driver's.
	own, err := usage.Self()
	if err != nil {
		return h, err
	}
	h = Holdings{Resident: own.Resident, AddressSpace: own.AddressSpace, Descriptors: own.Descriptors}
	for _, p := range s.current.peers {
		if p.child == nil {
			continue
		}
		rep, err := p.do(request{Op: opHoldings})
		if err != nil {
			return h, err
		}
		h.Resident += rep.Holdings.Resident
		h.AddressSpace += rep.Holdings.AddressSpace
		h.Descriptors += rep.Holdings.Descriptors
	}
	if m := s.current.memory; m != nil && m.Available != nil && !s.session.Plan.Device.Software {
		var free uint64
		free, err = m.Available()
		h.DeviceFree = int64(free)
	}
	return h, err
}
