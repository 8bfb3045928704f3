//go:build linux && cgo

package runner

import (
	"bytes"
	"context"
	"io"
	"math"
	"slices"
	"time"

	"github.com/accelbench/accelbench/internal/harness"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

const (
	budgetPerRow = time.Second
	minBudget    = 10 * time.Second
	maxBudget    = 2 * time.Minute
	// pairedSlice is short: processes differ more than batches do, so rounds buy more than length.
	pairedSlice = 8 * time.Millisecond
	// harnessRounds is enough for rows that no verdict rests on.
	harnessRounds = 3
)

// RunPair runs two drivers in lock-step. It stops sampling a benchmark once the
// verdict on it is decided, and spends the budget on the rest.
func (j *Job) RunPair(ctx context.Context, old, new io.Writer, options verdict.Options) error {
	rows := 0
	for _, r := range j.rows {
		if r.timed() && !harness.Owns(r.name) && r.point.Unsupported == nil {
			rows++
		}
	}
	a := &adaptive{job: j, options: options, clock: newClock(j, min(max(budgetPerRow*time.Duration(rows), minBudget), maxBudget))}
	return j.run(ctx, []io.Writer{io.MultiWriter(old, &a.files[0]), io.MultiWriter(new, &a.files[1])}, a)
}

// adaptive is the schedule of `ab`.
type adaptive struct {
	clock
	job     *Job
	options verdict.Options
	// files are copies of the two result files. Judging from them, and not from
	// the runner's own memory, makes a later `compare` agree by construction.
	files [2]bytes.Buffer
}

func (a *adaptive) next(done int, rows []*row) ([]*row, time.Duration, error) {
	if done == 0 {
		return rows, pairedSlice, nil
	}
	if done == a.job.config.Rounds || a.timed() && a.remaining() <= 0 {
		return nil, 0, nil
	}
	runs, err := a.runs()
	if err != nil {
		return nil, 0, err
	}
	pending := verdict.Pending(runs[0], runs[1], a.options)
	var chosen []*row
	var open []candidate
	for _, r := range rows {
		if harness.Owns(r.name) && done < harnessRounds {
			chosen = append(chosen, r)
		} else if slices.Contains(pending, r.name) && len(r.live()) == len(runs) {
			open = append(open, candidate{r, changesOf(r.name, runs), math.Log1p(a.options.ThresholdOf(r.name))})
		}
	}
	if a.timed() {
		return append(chosen, triage(open, a.remaining())...), pairedSlice, nil
	}
	for _, c := range open {
		chosen = append(chosen, c.row)
	}
	return chosen, pairedSlice, nil
}

// changesOf returns the logarithm of each round's ratio of times.
func changesOf(name string, runs [2]*record.Run) []float64 {
	var times [2][]float64
	for side, run := range runs {
		if at := slices.IndexFunc(run.Results, func(r record.Result) bool { return r.Name == name && r.Unit == record.Seconds }); at >= 0 {
			times[side] = run.Results[at].Samples
		}
	}
	changes := make([]float64, min(len(times[0]), len(times[1])))
	for i := range changes {
		changes[i] = math.Log(times[1][i] / times[0][i])
	}
	return changes
}

// timed reports whether a budget ends the run. A number of rounds replaces the default one.
func (a *adaptive) timed() bool { return a.given || a.job.config.Rounds == 0 }

func (a *adaptive) runs() (runs [2]*record.Run, err error) {
	for i := range a.files {
		read, err := record.Read(bytes.NewReader(a.files[i].Bytes()), a.job.sides[i].Label)
		if err != nil {
			return runs, err
		}
		runs[i] = read[0]
		runs[i].Partial = false // it is still being written
	}
	return runs, nil
}

func (a *adaptive) overdue() bool       { return a.timed() && a.remaining() <= 0 }
func (a *adaptive) left() time.Duration { return max(a.remaining(), 0) }
