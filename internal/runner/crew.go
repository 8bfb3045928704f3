//go:build linux && cgo

package runner

import (
	"context"
	"sync"

	"github.com/accelbench/accelbench/internal/worker"
)

// A crew is the workers of one group of rows in one round, one for each side.
type crew struct {
	job     *Job
	ctx     context.Context
	workers map[*target]*worker.Worker
}

// A seat is a task with the worker that serves it.
type seat struct {
	*task
	worker *worker.Worker
}

// seat gives each of the row's tasks a worker, replacing any that a fault has ended.
// Loading a driver is slow and is not measured, so the sides load at once.
func (c *crew) seat(r *row) []seat {
	for _, t := range r.live() {
		if t.point.Unsupported != nil {
			c.job.fail(r, t, t.point.Unsupported)
		}
	}
	tasks := r.live()
	seats, errs := make([]seat, len(tasks)), make([]error, len(tasks))
	var starting sync.WaitGroup
	for i, t := range tasks {
		seats[i] = seat{t, c.workers[t.target]}
		if w := seats[i].worker; w == nil || !w.Alive() {
			starting.Go(func() { seats[i].worker, errs[i] = t.target.start(c.ctx, c.job.config.Timeout) })
		}
	}
	starting.Wait()
	var seated []seat
	for i, s := range seats {
		if c.check(r, s, errs[i]) {
			c.workers[s.target] = s.worker
			s.worker.Allow(c.job.config.Timeout)
			seated = append(seated, s)
		}
	}
	return seated
}

// check reports whether err is nil, and records it if not. An interruption is no fault of the driver.
func (c *crew) check(r *row, s seat, err error) bool {
	if err != nil && c.ctx.Err() == nil {
		c.job.fail(r, s.task, err)
	}
	return err == nil
}

// answer runs a row that needs no rounds: a check, or exact metrics.
func (c *crew) answer(r *row) {
	for _, s := range c.seat(r) {
		s.over = true
		if s.point.Check != nil {
			if finding, err := s.worker.Check(r.name); c.check(r, s, err) {
				s.side.finding(finding)
			}
		} else if metrics, err := s.worker.Count(r.name); c.check(r, s, err) {
			s.side.writer.Sample(r.name, 1, values(metrics)...)
		}
	}
}

func (c *crew) dismiss() {
	var leaving sync.WaitGroup
	for _, w := range c.workers {
		leaving.Go(w.Close)
	}
	leaving.Wait()
}
