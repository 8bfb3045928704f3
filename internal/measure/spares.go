//go:build linux && cgo

package measure

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/accelbench/accelbench/internal/worker"
)

const (
	// maxSpares limits the idle workers of all drivers on one device. Each takes about contextMemory
	// of a GPU, and some GPUs slow down when more than eight processes have queues.
	maxSpares     = 6
	contextMemory = 512 << 20
	// A worker that starts within quickStart is not worth starting early.
	quickStart = 15 * time.Millisecond
)

// A spareWorkers starts a device's workers several at a time, since a GPU takes a large part of a second
// to open. Starts happen only within take, so that none overlaps a timed batch.
type spareWorkers struct {
	idle []*worker.Worker
	// together is how many workers to start at once.
	together int
	// keepOne holds the device open. Otherwise a GPU's kernel driver shuts down whenever a worker exits.
	keepOne bool
	// taken workers have cost spent in all. The quickest start of any took fastest.
	taken          int
	spent, fastest time.Duration
}

// planSpares decides how many spare workers the device can afford, when that many drivers use it.
func (d *device) planSpares(drivers int) {
	switch info := d.session.Plan.Device; {
	case info.OneProcess:
	case info.Software || d.session.Options.Target != "":
		// Such a start keeps a CPU busy.
		d.spares.together = min(runtime.NumCPU(), maxSpares) / drivers
	default:
		d.spares.together = int(min(info.FreeMemory/4/contextMemory, maxSpares)) / drivers
		d.spares.keepOne = true
	}
}

// take returns a worker that has opened the device and done nothing else.
func (d *device) take(ctx context.Context, timeout time.Duration) (*worker.Worker, error) {
	s, start := &d.spares, worker.Now()
	defer func() { s.taken, s.spent = s.taken+1, s.spent+worker.Now().Sub(start) }()
	timeout = max(timeout, minLoadTimeout)

	wanted := 1
	if s.keepOne {
		wanted++
	}
	if len(s.idle) < wanted {
		if s.fastest > quickStart {
			wanted = max(wanted, len(s.idle)+s.together)
		}
		if err := d.startSpares(ctx, wanted-len(s.idle), timeout); err != nil {
			if wanted == 1 {
				return nil, err
			}
			// The device or the machine may have no room for so many. Only a failure of one alone counts.
			d.closeSpares()
			s.together, s.keepOne = 1, false
			return d.start(ctx, timeout)
		}
	}
	w := s.idle[0]
	s.idle = s.idle[1:]
	return w, nil
}

func (d *device) startSpares(ctx context.Context, count int, timeout time.Duration) error {
	s, start := &d.spares, worker.Now()
	workers, errs := make([]*worker.Worker, count), make([]error, count)
	var starting sync.WaitGroup
	for i := range count {
		starting.Go(func() { workers[i], errs[i] = d.start(ctx, timeout) })
	}
	starting.Wait()
	if took := worker.Now().Sub(start); s.fastest == 0 || took < s.fastest {
		s.fastest = took
	}
	s.idle = append(s.idle, slices.DeleteFunc(workers, func(w *worker.Worker) bool { return w == nil })...)
	return cmp.Or(errs...)
}

// costOfOne returns the mean time that a worker has cost the run.
func (s *spareWorkers) costOfOne() time.Duration { return s.spent / time.Duration(max(s.taken, 1)) }

func (d *device) closeSpares() {
	var closing sync.WaitGroup
	for _, w := range d.spares.idle {
		closing.Go(w.Close)
	}
	closing.Wait()
	d.spares.idle = nil
}
