//go:build linux && cgo

package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/record"
)

// A schedule decides what each round measures, and when to stop.
type schedule interface {
	// next returns the rows of the next round, or none, and how long to sample each on each side.
	next(done int, rows []*row) ([]*row, time.Duration, error)
	// pause tells it of time that went to the checks.
	pause(time.Duration)
	// overdue reports whether the budget is so far spent that a round should be cut short.
	overdue() bool
	left() time.Duration
}

// Run measures in the default rounds, or as the Config's Rounds and Budget say, and
// writes each side's file as it goes. If ctx is cancelled, the finished rounds stay in the files.
func (j *Job) Run(ctx context.Context, files []io.Writer) error {
	return j.run(ctx, files, newFixedRounds(j))
}

func (j *Job) run(ctx context.Context, files []io.Writer, plan schedule) error {
	for i, header := range j.headers() {
		s := j.sides[i]
		s.describeTo(newSink(record.NewWriter, files[i], header, j.config.Anonymize), j.cases)
	}
	var timed, once []*row
	for _, r := range j.rows {
		if r.timed() {
			timed = append(timed, r)
		} else {
			once = append(once, r)
		}
	}
	if err := j.commit((*record.Writer).Flush); err != nil {
		return err
	}

	for done := 0; ; done++ {
		timed = slices.DeleteFunc(timed, func(r *row) bool { return len(r.live()) == 0 })
		rows, slice, err := plan.next(done, timed)
		if err != nil {
			return err
		}
		if len(rows) == 0 && done > 0 {
			break
		}
		if err := j.round(ctx, done+1, rows, slice, plan); err != nil {
			return err
		}
		// The checks follow the first round, so that even a brief run leaves timings.
		if done == 0 {
			start := time.Now()
			if err := j.round(ctx, 0, once, 0, plan); err != nil {
				return err
			}
			plan.pause(time.Since(start))
		}
	}
	if budget, took := j.config.Budget, time.Since(j.started); budget > 0 && took > budget*6/5 {
		j.config.warn(fmt.Sprintf("the run took %v, since one round and the checks do not fit in --budget %v; select fewer benchmarks with --bench", took.Round(100*time.Millisecond), budget))
	}
	return j.commit((*record.Writer).Close)
}

// round runs the rows once, each group on fresh workers, and commits what it measured.
func (j *Job) round(ctx context.Context, number int, rows []*row, slice time.Duration, plan schedule) error {
	for _, group := range byGroup(rows) {
		if number > 1 && plan.overdue() {
			break
		}
		if err := j.runGroup(ctx, number, group, slice, plan); err != nil {
			return err
		}
	}
	return j.commit((*record.Writer).Flush)
}

func (j *Job) runGroup(ctx context.Context, number int, rows []*row, slice time.Duration, plan schedule) error {
	crew := &crew{job: j, ctx: ctx, workers: map[*target]*worker.Worker{}}
	defer crew.dismiss()
	for _, r := range rows {
		if j.config.Progress != nil {
			j.config.Progress(Progress{Round: number, Name: r.name, Left: plan.left()})
		}
		start := time.Now()
		if r.timed() {
			crew.sample(r, slice)
		} else {
			crew.answer(r)
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		r.rounds++
		r.last = time.Since(start)
		r.spent += r.last
	}
	return nil
}

func byGroup(rows []*row) [][]*row {
	var groups [][]*row
	index := map[string]int{}
	for _, r := range rows {
		at, ok := index[r.group]
		if !ok {
			at, index[r.group] = len(groups), len(groups)
			groups = append(groups, nil)
		}
		groups[at] = append(groups[at], r)
	}
	return groups
}

func (j *Job) commit(how func(*record.Writer) error) error {
	var errs []error
	for _, s := range j.sides {
		errs = append(errs, how(s.writer))
	}
	return errors.Join(errs...)
}

// fail records why a task has no result, and ends it.
func (j *Job) fail(r *row, t *task, err error) {
	t.over = true
	fault := worker.FaultOf(err)
	t.side.fault(r.name, t.point, fault)
	if fault.Outcome.Bad() && !isFinding(t.point, fault) {
		j.config.warn(fmt.Sprintf("%s: %s: %s: %s", t.side.Label, r.name, fault.Outcome, describe(fault)))
	}
}
