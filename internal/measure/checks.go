//go:build linux && cgo

package measure

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/record"
)

// This file runs the tasks that need no rounds: checks, soaks and exact metrics.

// An answer is what such a task gave on one driver.
type answer struct {
	finding record.Finding
	metrics []bench.Metric
	err     error
	// worker is set on the last answer of a worker that has exited, and exit is the fault of that.
	worker *worker.Worker
	exit   error
}

func (s *session) runChecks() error {
	tasks := slices.DeleteFunc(slices.Clone(s.Tasks), func(t *Task) bool { return t.Timed() || t.ended() || t.Point.Watch != nil })
	soaks := 0
	for _, t := range tasks {
		if t.aspect == exitAspect {
			soaks += len(t.Measurements)
		}
	}
	groups := byGroup(tasks)
	s.askAhead(groups)
	for _, group := range groups {
		for _, t := range group {
			// After an interruption, the answers in hand are still written.
			if s.workers.err() == nil {
				s.show(0, t)
			}
			s.workers.check(t, soakTime(s.Config.Budget, soaks))
		}
		s.workers.close()
	}
	return s.workers.err()
}

// Check runs one task that is not timed on the first driver. It writes and returns the finding of a check, or else returns the exact metrics.
func (j *Job) Check(ctx context.Context, t *Task) (record.Finding, []bench.Metric, error) {
	m := t.Measurements[0]
	if t.aspect != "" {
		err := m.writeSoakFinding(t.aspect, newWorkerSet(ctx, &j.Config), maxSoakTime)
		return m.soak.findings[t.aspect], nil, err
	}
	w, err := m.Device.Start(ctx, j.Config.Timeout)
	if err != nil {
		return record.Finding{}, nil, err
	}
	defer w.Close()
	a := m.ask(w, t.Name)
	if a.err == nil && m.Point.Check != nil {
		m.Side.Out.Finding(a.finding)
	}
	return a.finding, a.metrics, a.err
}

// check writes a task's answer on each driver, and asks for those that are not in hand.
func (ws *workerSet) check(t *Task, soakTime time.Duration) {
	if t.aspect != "" {
		ws.serve(func() { soakTask(ws, t, soakTime) })
		return
	}
	for _, m := range t.Active() {
		if m.ahead != nil {
			ws.write(t, m, *m.ahead)
		}
	}
	ws.serve(func() {
		for _, m := range ws.prepare(t) {
			ws.write(t, m, m.ask(ws.running[m.Device], t.Name))
		}
	})
}

func (m *Measurement) ask(w *worker.Worker, name string) (a answer) {
	if m.Point.Check == nil {
		a.metrics, a.err = w.Count(name)
	} else {
		a.finding, a.err = w.Check(name)
	}
	return a
}

func (ws *workerSet) write(t *Task, m *Measurement, a answer) {
	if ws.succeeded(t, m, a.err) {
		if m.done = true; m.Point.Check != nil {
			m.Side.Out.Finding(a.finding)
		} else {
			m.Side.Out.Sample(t.Name, 1, a.metrics)
		}
	}
	if a.worker != nil {
		ws.recordExit(servedTask{t, m}, a.worker, a.exit)
	}
}

// askAhead gets the answers of the cases that allow it, on as many workers at once as the devices can take.
// It only keeps them, so that they are written in the list's order.
func (s *session) askAhead(groups [][]*Task) {
	lanes := maxSpares
	for _, side := range s.Sides {
		for _, d := range side.Devices {
			lanes = min(lanes, d.spares.together*len(s.Sides))
		}
	}
	if lanes < 2 {
		return
	}
	free := make(chan struct{}, lanes)
	var asking sync.WaitGroup
	for _, group := range groups {
		if slices.ContainsFunc(group, func(t *Task) bool { return !t.concurrent }) {
			continue
		}
		s.show(0, group[0])
		for _, side := range s.Sides {
			free <- struct{}{}
			asking.Go(func() {
				s.askGroup(group, side)
				<-free
			})
		}
	}
	asking.Wait()
}

// askGroup leaves to the ordinary way whatever it cannot start a worker for.
func (s *session) askGroup(group []*Task, side *Side) {
	var w *worker.Worker
	var last *answer
	for _, t := range group {
		m := t.on(side)
		if m == nil || m.done || m.Point.Unsupported != nil {
			continue
		}
		if w == nil || !w.Alive() {
			var err error
			if w, err = m.Device.Start(s.ctx, max(s.Config.Timeout, MinLoadTimeout)); err != nil {
				return
			}
		}
		w.Allow(s.Config.Timeout)
		last = new(m.ask(w, t.Name))
		m.ahead = last
	}
	if w != nil && w.Alive() {
		last.worker, last.exit = w, w.Exit(min(s.Config.Timeout, maxExitTime))
	}
}
