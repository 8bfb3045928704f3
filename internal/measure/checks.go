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

// This file runs the rows that need no rounds: checks, soaks and exact metrics.

// An answer is what such a row gave on one driver.
type answer struct {
	finding record.Finding
	metrics []bench.Metric
	err     error
	// worker is set on the last answer of a worker that has exited, and exit is the fault of that.
	worker *worker.Worker
	exit   error
}

func (s *session) runChecks() error {
	rows := slices.DeleteFunc(slices.Clone(s.Rows), func(r *Row) bool { return r.Timed() || r.ended() || r.Point.Watch != nil })
	soaks := 0
	for _, r := range rows {
		if r.aspect == exitAspect {
			soaks += len(r.Measurements)
		}
	}
	groups := byGroup(rows)
	s.askAhead(groups)
	for _, group := range groups {
		for _, r := range group {
			// After an interruption, the answers in hand are still written.
			if s.pool.err() == nil {
				s.show(0, r)
			}
			s.pool.check(r, soakTime(s.Config.Budget, soaks))
		}
		s.pool.close()
	}
	return s.pool.err()
}

// Check runs one row that is not timed on the first driver. It writes and returns the finding of a check, or else returns the exact metrics.
func (j *Job) Check(ctx context.Context, r *Row) (record.Finding, []bench.Metric, error) {
	m := r.Measurements[0]
	if r.aspect != "" {
		err := m.writeSoakFinding(r.aspect, newWorkerPool(ctx, &j.Config), maxSoakTime)
		return m.soak.findings[r.aspect], nil, err
	}
	w, err := m.Device.Start(ctx, j.Config.Timeout)
	if err != nil {
		return record.Finding{}, nil, err
	}
	defer w.Close()
	a := m.ask(w, r.Name)
	if a.err == nil && m.Point.Check != nil {
		m.Side.Out.Finding(a.finding)
	}
	return a.finding, a.metrics, a.err
}

// check writes a row's answer on each driver, and asks for those that are not in hand.
func (p *workerPool) check(r *Row, soakTime time.Duration) {
	if r.aspect != "" {
		p.serve(func() { soakRow(p, r, soakTime) })
		return
	}
	for _, m := range r.Active() {
		if m.ahead != nil {
			p.write(r, m, *m.ahead)
		}
	}
	p.serve(func() {
		for _, m := range p.prepare(r) {
			p.write(r, m, m.ask(p.workers[m.Device], r.Name))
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

func (p *workerPool) write(r *Row, m *Measurement, a answer) {
	if p.succeeded(r, m, a.err) {
		if m.done = true; m.Point.Check != nil {
			m.Side.Out.Finding(a.finding)
		} else {
			m.Side.Out.Sample(r.Name, 1, a.metrics)
		}
	}
	if a.worker != nil {
		p.recordExit(servedRow{r, m}, a.worker, a.exit)
	}
}

// askAhead gets the answers of the cases that allow it, on as many workers at once as the devices can take.
// It only keeps them, so that they are written in the list's order.
func (s *session) askAhead(groups [][]*Row) {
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
		if slices.ContainsFunc(group, func(r *Row) bool { return !r.concurrent }) {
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
func (s *session) askGroup(group []*Row, side *Side) {
	var w *worker.Worker
	var last *answer
	for _, r := range group {
		m := r.on(side)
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
		last = new(m.ask(w, r.Name))
		m.ahead = last
	}
	if w != nil && w.Alive() {
		last.worker, last.exit = w, w.Exit(min(s.Config.Timeout, maxExitTime))
	}
}
