//go:build linux && cgo

package measure

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/record"
)

// Run measures in the default rounds, or as the Config's Rounds and Budget say, and
// writes each driver's file as it goes. If ctx is cancelled, the finished rounds stay in the files.
func (j *Job) Run(ctx context.Context, files []io.Writer) error {
	if j.config.Command != nil {
		return j.runCommand(ctx, files, nil)
	}
	return j.run(ctx, files, newFixedSchedule(j))
}

func (j *Job) run(ctx context.Context, files []io.Writer, sched schedule) error {
	defer j.closeSpares()
	for i, header := range j.headers() {
		j.runs[i].startFile(newResultWriter(record.NewWriter, files[i], header, j.config.Anonymize), j.cases)
	}
	var timed, untimed []*row
	for _, r := range j.rows {
		if r.timed() {
			timed = append(timed, r)
		} else {
			untimed = append(untimed, r)
		}
	}
	if err := j.eachFile((*record.Writer).Flush); err != nil {
		return err
	}

	j.counter = counter{config: &j.config, stepping: sched.length() / steppingShare}
	if at := slices.IndexFunc(timed, (*row).onHardware); at >= 0 {
		j.excuseStart(sched, timed[at], worker.Now().Sub(j.started))
	}
	for done := 0; ; done++ {
		timed = slices.DeleteFunc(timed, func(r *row) bool { return len(r.active()) == 0 })
		rows, sampleTime, err := sched.next(done, timed)
		if err != nil {
			return err
		}
		if len(rows) == 0 && done > 0 {
			break
		}
		if err := j.round(ctx, done+1, rows, sampleTime, sched); err != nil {
			return err
		}
		j.quiet.endRound()
		// The checks follow the first round, so that even a brief run leaves timings.
		if done == 0 {
			start := worker.Now()
			if err := j.round(ctx, 0, untimed, soakTime(sched.length(), untimed), sched); err != nil {
				return err
			}
			sched.exclude(worker.Now().Sub(start))
		}
	}
	if budget, took := j.config.Budget, worker.Now().Sub(j.started); budget > 0 && took > budget*6/5 {
		j.config.warn(fmt.Sprintf("the run took %v, since one round and the checks do not fit in --budget %v; select fewer benchmarks with --bench", took.Round(100*time.Millisecond), budget))
	}
	j.recordNoise()
	return j.eachFile((*record.Writer).Close)
}

// round runs the rows, with new workers for each group, and flushes the result files.
func (j *Job) round(ctx context.Context, number int, rows []*row, sampleTime time.Duration, sched schedule) error {
	for _, group := range byGroup(rows) {
		if number > 1 && sched.overdue() {
			break
		}
		if err := j.runGroup(ctx, number, group, sampleTime, sched); err != nil {
			return err
		}
	}
	return j.eachFile((*record.Writer).Flush)
}

func (j *Job) runGroup(ctx context.Context, number int, rows []*row, sampleTime time.Duration, sched schedule) error {
	pool := newWorkerPool(ctx, &j.config)
	var peers time.Duration
	for _, r := range rows {
		if pool.err() != nil {
			break
		}
		if j.config.Progress != nil {
			j.config.Progress(Progress{Round: number, Name: r.name, Left: sched.left()})
		}
		start := worker.Now()
		for pool.starting, pool.counting, pool.repeat = 0, 0, true; pool.repeat && pool.err() == nil; {
			pool.repeat = false
			j.runRow(pool, r, sampleTime)
		}
		for _, w := range pool.workers {
			starting := w.Starting()
			pool.starting, peers = pool.starting+starting, peers+starting
		}
		r.rounds++
		if number > 0 {
			j.excuseStart(sched, r, pool.starting)
		}
		sched.exclude(pool.counting)
		r.last = max(worker.Now().Sub(start)-pool.starting-pool.counting, 0)
		r.spent += r.last
	}

	closing := worker.Now()
	pool.close()
	var oneStart time.Duration // The drivers start concurrently.
	for d := range pool.workers {
		oneStart = max(oneStart, d.spares.costOfOne())
	}
	for _, r := range rows {
		r.start = (oneStart + peers + worker.Now().Sub(closing)) / time.Duration(len(rows))
	}
	return pool.err()
}

// excuseStart keeps the time that a GPU took to open out of the default budget of a paired run, which
// is meant for the rows. So that the run stays short, that can at most double its time.
func (j *Job) excuseStart(sched schedule, r *row, took time.Duration) {
	if j.config.Paired && r.onHardware() {
		took = max(min(took, sched.length()-j.excused), 0)
		j.excused += took
		sched.exclude(took)
	}
}

// runRow gives each driver about sampleTime for a timed row or a soak.
func (j *Job) runRow(pool *workerPool, r *row, sampleTime time.Duration) {
	switch {
	case r.timed():
		j.sampleRow(pool, r, sampleTime)
	case r.aspect != "":
		soakRow(pool, r, sampleTime)
	default:
		for _, m := range pool.prepare(r) {
			if metrics, err := m.runUntimed(pool.workers[m.device], r.name); pool.succeeded(r, m, err) && m.point.Check == nil {
				m.run.out.sample(r.name, 1, metrics)
			}
		}
	}
}

// runUntimed runs a check and writes its finding, or returns exact metrics. Neither needs a second round.
func (m *measurement) runUntimed(w *worker.Worker, name string) ([]bench.Metric, error) {
	m.done = true
	if m.point.Check == nil {
		return w.Count(name)
	}
	finding, err := w.Check(name)
	if err == nil {
		m.run.out.finding(finding)
	}
	return nil, err
}

func byGroup(rows []*row) (groups [][]*row) {
	for _, r := range rows {
		if at := slices.IndexFunc(groups, func(group []*row) bool { return group[0].group == r.group }); at >= 0 {
			groups[at] = append(groups[at], r)
		} else {
			groups = append(groups, []*row{r})
		}
	}
	return groups
}

func (j *Job) eachFile(do func(*record.Writer) error) error {
	var errs []error
	for _, run := range j.runs {
		errs = append(errs, do(run.out.file))
	}
	return errors.Join(errs...)
}
