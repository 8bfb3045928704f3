//go:build linux && cgo

package measure

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
)

// A workerPool holds the workers that serve one group of rows in one round, one for each driver.
type workerPool struct {
	ctx     context.Context
	config  *Config
	workers map[*device]*worker.Worker
	// served holds the last row that each worker served.
	served map[*device]servedRow
	// starting is the time spent on starting workers and peers, which is no row's own cost.
	starting time.Duration
	// counting is the time spent on counting the present row, which later rounds will not take.
	counting time.Duration
	// trouble is a fault of the harness itself, which ends the run.
	trouble error
	// repeat is set when the present row failed while accelbench was stopped.
	repeat bool
}

type servedRow struct {
	row         *row
	measurement *measurement
}

func newWorkerPool(ctx context.Context, config *Config) *workerPool {
	return &workerPool{ctx: ctx, config: config, workers: map[*device]*worker.Worker{}, served: map[*device]servedRow{}}
}

// err returns the reason why the run cannot go on, if there is one.
func (p *workerPool) err() error {
	if p.ctx.Err() != nil {
		return context.Cause(p.ctx)
	}
	return p.trouble
}

// prepare makes sure that each active measurement of the row has a running worker, and
// returns those that have one. Loading a driver is slow and is not measured, so the
// workers start concurrently.
func (p *workerPool) prepare(r *row) (ready []*measurement) {
	active, start := r.active(), worker.Now()
	workers, errs := make([]*worker.Worker, len(active)), make([]error, len(active))
	var starting sync.WaitGroup
	for i, m := range active {
		workers[i], errs[i] = p.workers[m.device], m.point.Unsupported
		if errs[i] == nil && (workers[i] == nil || !workers[i].Alive()) {
			starting.Go(func() { workers[i], errs[i] = m.device.take(p.ctx, p.config.Timeout) })
		}
	}
	starting.Wait()
	p.starting += worker.Now().Sub(start)
	for i, m := range active {
		if p.succeeded(r, m, errs[i]) {
			p.workers[m.device], p.served[m.device] = workers[i], servedRow{r, m}
			workers[i].Allow(p.config.Timeout)
			ready = append(ready, m)
		}
	}
	return ready
}

// maxRepeats limits how often a measurement is repeated because accelbench was stopped.
const maxRepeats = 3

// succeeded reports whether err is nil. Otherwise it records the fault and ends the
// measurement, unless the fault is not the driver's.
func (p *workerPool) succeeded(r *row, m *measurement, err error) bool {
	if err == nil || p.err() != nil {
		return err == nil
	}
	switch fault := worker.FaultOf(err); {
	case fault.Harness:
		p.trouble = fault
	case fault.Stopped && fault.Outcome == record.Failed && m.repeats < maxRepeats:
		m.repeats, m.done, p.repeat = m.repeats+1, false, true
	default:
		m.done = true
		m.run.out.fault(r.name, m.point, fault)
		if fault.Outcome.Bad() && !isFinding(m.point, fault) {
			p.config.warn(fmt.Sprintf("%s: %s: %s: %s", m.run.Label, r.name, fault.Outcome, describe(fault)))
		}
	}
	return false
}

// close lets the workers exit, and records what they printed and any fault of their exit.
func (p *workerPool) close() {
	var closing sync.WaitGroup
	var recording sync.Mutex
	for d, w := range p.workers {
		if !w.Alive() {
			continue
		}
		closing.Go(func() {
			err := d.exit(w, p.config.Timeout)
			recording.Lock()
			defer recording.Unlock()
			p.recordExit(p.served[d], w, err)
		})
	}
	closing.Wait()
}

// recordExit blames a faulty exit on the soak of the case that the worker served last, so that the
// case keeps its samples. Without a soak it blames the row itself, but only one for each device.
func (p *workerPool) recordExit(last servedRow, w *worker.Worker, err error) {
	switch m := last.measurement; {
	case err == nil:
		m.noteOutput(w)
	case m.soak != nil && !m.soak.exitFailed:
		m.soak.exitFailed, m.device.exitBlamed = true, true
		p.succeeded(m.soak.exit.row, m.soak.exit.measurement, err)
	case !m.device.exitBlamed && !harness.Owns(last.row.name):
		m.device.exitBlamed = true
		p.succeeded(last.row, m, err)
	}
}

// maxExitTime limits the wait for a worker to exit, even if --timeout is longer.
const maxExitTime = 20 * time.Second

// exit lets a worker exit, and returns its fault. Once a driver has hung in its exit, its later workers get little time.
func (d *device) exit(w *worker.Worker, timeout time.Duration) error {
	if d.exitHang != nil {
		if w.Exit(100*time.Millisecond) != nil {
			return d.exitHang
		}
		return nil
	}
	err := w.Exit(min(timeout, maxExitTime))
	if err != nil && worker.FaultOf(err).Outcome == record.Timeout {
		d.exitHang = err
	}
	return err
}

// noteOutput records the start of what a worker printed, if it is the device's first worker to print.
func (m *measurement) noteOutput(w *worker.Worker) {
	if start, size := w.Output(); start != "" && !m.device.printed {
		m.device.printed = true
		m.run.out.finding(record.Finding{
			Name: harness.OutputFinding(m.device.session.Backend), Status: record.Info, Varies: true,
			Value: start, Detail: fmt.Sprintf("%d bytes in one process", size),
		})
	}
}
