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
)

// A spareWorkers starts a device's workers several at a time, since a GPU takes a large part of a second
// to open. Starts happen only within take, so that none overlaps a timed batch.
type spareWorkers struct {
	idle []*worker.Worker
	// together is how many workers to start at once.
	together int
	// keepOne holds the device open. Otherwise a GPU's kernel driver shuts down whenever a worker exits.
	keepOne bool
}

// planSpares decides how many spare workers each device can afford. All drivers and backends that reach one GPU share its allowance.
func (j *Job) planSpares() {
	byBus := map[string][]*Device{}
	for _, side := range j.Sides {
		for _, d := range side.Devices {
			switch info := d.Session.Plan.Device; {
			case info.OneProcess:
			case info.Software || d.Session.Options.Target != "":
				// Such a start keeps a CPU busy.
				d.spares.together = min(runtime.NumCPU(), maxSpares) / len(j.Sides)
			default:
				byBus[info.Details["bus"]] = append(byBus[info.Details["bus"]], d)
			}
		}
	}
	for _, users := range byBus {
		for _, d := range users {
			d.spares.together = int(min(d.Session.Plan.Device.FreeMemory/4/contextMemory, maxSpares)) / len(users)
		}
		users[0].spares.keepOne = true
	}
}

// take returns a worker that has opened the device and done nothing else.
func (d *Device) take(ctx context.Context, timeout time.Duration) (*worker.Worker, error) {
	s := &d.spares
	timeout = max(timeout, MinLoadTimeout)

	wanted := 1
	if s.keepOne {
		wanted++
	}
	if len(s.idle) < wanted {
		wanted = max(wanted, len(s.idle)+s.together)
		if err := d.startSpares(ctx, wanted-len(s.idle), timeout); err != nil {
			if wanted == 1 {
				return nil, err
			}
			// The device or the machine may have no room for so many. Only a failure of one alone counts.
			d.closeSpares()
			s.together, s.keepOne = 1, false
			return d.Start(ctx, timeout)
		}
	}
	w := s.idle[0]
	s.idle = s.idle[1:]
	return w, nil
}

func (d *Device) startSpares(ctx context.Context, count int, timeout time.Duration) error {
	s := &d.spares
	workers, errs := make([]*worker.Worker, count), make([]error, count)
	var starting sync.WaitGroup
	for i := range count {
		starting.Go(func() { workers[i], errs[i] = d.Start(ctx, timeout) })
	}
	starting.Wait()
	s.idle = append(s.idle, slices.DeleteFunc(workers, func(w *worker.Worker) bool { return w == nil })...)
	return cmp.Or(errs...)
}

func (d *Device) closeSpares() {
	var closing sync.WaitGroup
	for _, w := range d.spares.idle {
		closing.Go(w.Close)
	}
	closing.Wait()
	d.spares.idle = nil
}
