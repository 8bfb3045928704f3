//go:build linux && cgo

package measure

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
)

// A workerSet holds the workers that serve one group of tasks in one round, one for each driver.
type workerSet struct {
	ctx     context.Context
	config  *Config
	running map[*Device]*worker.Worker
	// served holds the last task that each worker served.
	served map[*Device]servedTask
	// cpus are where the workers set up and start their batches. They are drawn afresh with the workers.
	cpus [2]int
	// excused is the time spent on starting workers and on counting, which is no task's own cost.
	excused time.Duration
	// trouble is a fault of the harness itself, which ends the run.
	trouble error
	// repeat is set when the present task failed while accelbench was stopped.
	repeat bool
}

type servedTask struct {
	task        *Task
	measurement *Measurement
}

func newWorkerSet(ctx context.Context, config *Config) *workerSet {
	return &workerSet{ctx: ctx, config: config, cpus: drawCPUs(), running: map[*Device]*worker.Worker{}, served: map[*Device]servedTask{}}
}

// drawCPUs returns any of the CPUs that this process may use, and its neighbour if it may use that too. Both are -1 if that is unknown.
func drawCPUs() [2]int {
	all := worker.AllowedCPUs()
	if len(all) == 0 {
		return [2]int{-1, -1}
	}
	cpu := all[rand.IntN(len(all))]
	if slices.Contains(all, cpu^1) {
		return [2]int{cpu, cpu ^ 1}
	}
	return [2]int{cpu, cpu}
}

// serve does the work of one task, and again if it failed while accelbench was stopped.
func (ws *workerSet) serve(work func()) error {
	for ws.repeat = true; ws.repeat && ws.err() == nil; {
		ws.repeat = false
		work()
	}
	return ws.err()
}

// err returns the reason why the run cannot go on, if there is one.
func (ws *workerSet) err() error {
	if ws.ctx.Err() != nil {
		return context.Cause(ws.ctx)
	}
	return ws.trouble
}

// prepare makes sure that each active measurement of the task has a running worker, and
// returns those that have one. Loading a driver is slow and is not measured, so the
// workers start concurrently.
func (ws *workerSet) prepare(t *Task) (ready []*Measurement) {
	active, start := t.Active(), worker.Now()
	workers, errs := make([]*worker.Worker, len(active)), make([]error, len(active))
	var starting sync.WaitGroup
	for i, m := range active {
		workers[i], errs[i] = ws.running[m.Device], m.Point.Unsupported
		if errs[i] == nil && (workers[i] == nil || !workers[i].Alive()) {
			take := m.Device.take
			if m.Point.WholeNode {
				take = m.Device.startDirector
			}
			starting.Go(func() { workers[i], errs[i] = take(ws.ctx, ws.config.Timeout) })
		}
	}
	starting.Wait()
	ws.excused += worker.Now().Sub(start)
	for i, m := range active {
		if ws.succeeded(t, m, errs[i]) {
			ws.running[m.Device], ws.served[m.Device] = workers[i], servedTask{t, m}
			if workers[i].Allow(ws.config.Timeout); m.Point.WholeNode {
				workers[i].Allow(ws.config.Timeout + worker.MemberTime)
			}
			ready = append(ready, m)
		}
	}
	return ready
}

// maxRepeats limits how often a measurement is repeated because accelbench was stopped.
const maxRepeats = 3

// succeeded reports whether err is nil. Otherwise it records the fault and ends the
// measurement, unless the fault is not the driver's.
func (ws *workerSet) succeeded(t *Task, m *Measurement, err error) bool {
	if err == nil || ws.err() != nil {
		return err == nil
	}
	switch fault := worker.FaultOf(err); {
	case fault.Harness:
		ws.trouble = fault
	case fault.Stopped && fault.Outcome == record.Failed && m.repeats < maxRepeats:
		m.repeats, m.done, ws.repeat = m.repeats+1, false, true
	default:
		m.done = true
		m.Side.Out.Fault(t.Name, m.Point, fault)
		if fault.Outcome.Bad() && !IsFinding(m.Point, fault) {
			ws.config.Warning(fmt.Sprintf("%s: %s: %s: %s", m.Side.Label, t.Name, fault.Outcome, fault.Describe()))
		}
	}
	return false
}

// close lets the workers exit, and records what they printed and any fault of their exit. The next task gets new ones.
func (ws *workerSet) close() {
	var closing sync.WaitGroup
	var recording sync.Mutex
	for d, w := range ws.running {
		if !w.Alive() {
			continue
		}
		closing.Go(func() {
			err := d.exit(w, ws.config.Timeout)
			recording.Lock()
			defer recording.Unlock()
			ws.recordExit(ws.served[d], w, err)
		})
	}
	closing.Wait()
	clear(ws.running)
	ws.cpus = drawCPUs()
}

// recordExit blames a faulty exit on the soak of the case that the worker served last, so that the
// case keeps its samples. Without a soak it blames the task itself, but only one for each device.
func (ws *workerSet) recordExit(last servedTask, w *worker.Worker, err error) {
	switch m := last.measurement; {
	case err == nil:
		m.noteOutput(w)
	case m.soak != nil && !m.soak.exitFailed:
		m.soak.exitFailed, m.Device.exitBlamed = true, true
		ws.succeeded(m.soak.exit.task, m.soak.exit.measurement, err)
	case !m.Device.exitBlamed && !harness.Owns(last.task.Name):
		m.Device.exitBlamed = true
		ws.succeeded(last.task, m, err)
	}
}

// maxExitTime limits the wait for a worker to exit, even if --timeout is longer.
const maxExitTime = 20 * time.Second

// exit lets a worker exit, and returns its fault. Once a driver has hung in its exit, its later workers get little time.
func (d *Device) exit(w *worker.Worker, timeout time.Duration) error {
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
func (m *Measurement) noteOutput(w *worker.Worker) {
	if start, size := w.Output(); start != "" && !m.Device.printed {
		m.Device.printed = true
		m.Side.Out.Finding(record.Finding{
			Name: harness.OutputFinding(m.Device.Session.Backend), Status: record.Info, Varies: true,
			Value: m.Side.Out.Text(start), Detail: fmt.Sprintf("%d bytes in one process", size),
		})
	}
}
