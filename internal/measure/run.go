//go:build linux && cgo

package measure

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
	"github.com/accelbench/accelbench/report/verdict"
)

// Run measures in the default rounds, or as the Config's Rounds and Budget say, and
// writes each driver's file as it goes. If ctx is cancelled, the finished samples stay in the files.
func (j *Job) Run(ctx context.Context, files []io.Writer) error {
	j.files = files
	return j.run(ctx, files, nil)
}

// A Replacer is a file that may hold earlier results. It keeps what is written to it aside until Replace is called,
// which a job does once that holds a round. So a job that ends sooner destroys nothing.
type Replacer interface {
	io.Writer
	Replace() error
}

func (j *Job) replaceFiles() error {
	for _, file := range j.files {
		if replacer, ok := file.(Replacer); ok {
			if err := replacer.Replace(); err != nil {
				return err
			}
		}
	}
	return nil
}

// RunPair measures the old and the new driver in alternating batches; see [Config.Pair].
// It stops sampling a benchmark once its verdict is settled.
func (j *Job) RunPair(ctx context.Context, old, new io.Writer, options verdict.Options) error {
	j.files = []io.Writer{old, new}
	// The verdicts come from what is written, so a later comparison of the saved files reaches the same.
	oldCopy, newCopy := record.NewFollower(), record.NewFollower()
	if j.saved != nil {
		oldCopy.Write(j.saved[0].Text)
		newCopy.Write(j.saved[1].Text)
	}
	return j.run(ctx, []io.Writer{io.MultiWriter(old, oldCopy), io.MultiWriter(new, newCopy)}, func(tasks []*Task) {
		states := verdict.States(oldCopy.Run(), newCopy.Run(), options)
		for _, t := range tasks {
			t.state = verdict.Settled
			for name, state := range states {
				if t.holds(name) {
					t.state = max(t.state, state)
				}
			}
		}
	})
}

// errBudget is the cause with which work is abandoned at the end of a budget.
var errBudget = errors.New("the budget ended")

// A session is one pass of a job through its schedule. It is the schedule's meter.
type session struct {
	*Job
	ctx      context.Context
	schedule schedule
	workers  *workerSet
	counter  counter
}

func (j *Job) run(ctx context.Context, files []io.Writer, judge func([]*Task)) error {
	defer j.closeSpares()
	if err := j.preflight(ctx); err != nil {
		return err
	}
	needed, err := j.warmUp(ctx)
	if err != nil {
		return err
	}
	if err := j.OpenFiles(record.NewWriter, files); err != nil {
		return err
	}
	endWatch := j.watch(ctx)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	s := &session{Job: j, ctx: ctx, workers: newWorkerSet(ctx, &j.Config), counter: counter{config: &j.Config}}
	s.schedule = schedule{now: worker.Now, started: j.started, rounds: j.Config.Rounds, judge: judge}
	if budget := j.Config.Budget; budget > 0 {
		s.schedule.deadline = j.started.Add(budget)
		if needed += worker.Now().Sub(j.started); needed <= budget {
			go cancelAt(ctx, cancel, s.schedule.deadline.Add(time.Duration(overrun*float64(budget))))
		} else {
			j.Config.Warning(fmt.Sprintf("--budget %v may not be kept: what always runs takes about %v here; measure less, as with --bench or --only", budget, needed.Round(100*time.Millisecond)))
		}
	}
	if j.Config.Program != nil {
		j.Config.Program.Begin()
	}

	err = s.schedule.run(slices.DeleteFunc(slices.Clone(j.Tasks), func(t *Task) bool { return !t.Timed() }), s)
	s.workers.close()
	if trouble := endWatch(); err == nil {
		err = trouble
	}
	if err != nil && !errors.Is(err, errBudget) {
		j.eachFile((*record.Writer).Flush)
		return err
	}
	// A budget may have ended the first round.
	if err := j.replaceFiles(); err != nil {
		return err
	}
	if left := j.unmeasured(); left > 0 {
		j.Config.Warning(fmt.Sprintf("--budget %v ended before %d of %d benchmarks and checks, so the results are partial; allow more time, or measure less", j.Config.Budget, left, len(j.Tasks)))
		return j.eachFile((*record.Writer).Flush)
	}
	return j.eachFile((*record.Writer).Close)
}

// warmUp adds the task of a user's program. It returns about how long the work takes that no budget leaves out.
func (j *Job) warmUp(ctx context.Context) (needed time.Duration, err error) {
	if program := j.Config.Program; program != nil {
		t := &Task{program: program}
		if t.Name, needed, err = program.WarmUp(ctx, j); err != nil {
			return 0, err
		}
		t.group, t.resumed = t.Name, j.savedSamples(t.Name)
		j.Tasks = append(j.Tasks, t)
		return needed * time.Duration(t.fewest()), nil
	}
	// Nothing has been timed yet but the start of a worker. A driver that is slow to start is slow to build and set up, in about that proportion.
	for _, t := range j.Tasks {
		for _, m := range t.Active() {
			if m.Point.Unsupported == nil && !m.Point.WholeNode {
				needed += m.Device.startTime
			}
		}
	}
	return needed, nil
}

// cancelAt follows the clock that stands still while accelbench is stopped.
func cancelAt(ctx context.Context, cancel context.CancelCauseFunc, end time.Time) {
	for ctx.Err() == nil && worker.Now().Before(end) {
		select {
		case <-ctx.Done():
		case <-time.After(end.Sub(worker.Now())):
		}
	}
	cancel(errBudget)
}

// unmeasured counts the tasks that have neither a sample nor an answer.
func (j *Job) unmeasured() (count int) {
	for _, t := range j.Tasks {
		if !t.ended() && t.resumed+t.samples == 0 {
			count++
		}
	}
	return count
}

func (s *session) show(round int, t *Task) {
	if s.Config.Progress != nil {
		s.Config.Progress(Progress{Round: round, Name: t.Name, Left: s.schedule.left()})
	}
}

func (s *session) sample(t *Task) (time.Duration, error) {
	s.show(s.schedule.round+1, t)
	start, drivers := worker.Now(), time.Duration(len(t.Active()))
	if t.program != nil {
		err := t.program.Sample(s.ctx)
		return worker.Now().Sub(start), err
	}
	s.workers.excused = 0
	err := s.workers.serve(func() { sampleTask(s.workers, t, &s.counter) })
	return (worker.Now().Sub(start) - s.workers.excused) / drivers, err
}

func (s *session) endGroup() error {
	s.workers.close()
	return s.workers.err()
}

// endRound runs the checks after the first round, so that even a brief run leaves timings.
func (s *session) endRound() error {
	if err := s.eachFile((*record.Writer).Flush); err != nil || s.schedule.round > 0 {
		return err
	}
	// A round of the controls alone is not worth the earlier results.
	timed := slices.ContainsFunc(s.Tasks, func(t *Task) bool { return t.samples > 0 && !harness.Owns(t.Name) })
	if timed {
		if err := s.replaceFiles(); err != nil {
			return err
		}
	}
	if err := errors.Join(s.runChecks(), s.eachFile((*record.Writer).Flush)); err != nil {
		return err
	}
	return s.replaceFiles()
}

func (j *Job) eachFile(do func(*record.Writer) error) error {
	var errs []error
	for _, side := range j.Sides {
		errs = append(errs, do(side.Out.File))
	}
	return errors.Join(errs...)
}
