//go:build linux && cgo

package runner

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"slices"
	"time"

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
	harnessRounds = 6
	// maxLead is how much more time a row may have had than the one that has had least.
	maxLead = time.Second
)

// RunPair runs two drivers in lock-step. It stops sampling a benchmark once the
// verdict on it is decided, and spends the budget on the rest.
func (j *Job) RunPair(ctx context.Context, old, new io.Writer, options verdict.Options) error {
	rows := 0
	for _, r := range j.rows {
		if r.timed() && !r.harness() && r.point.Unsupported == nil {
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
	pending, err := a.pending()
	if err != nil {
		return nil, 0, err
	}
	var open, harness []*row
	for _, r := range rows {
		if r.harness() && done < harnessRounds {
			harness = append(harness, r)
		} else if slices.Contains(pending, r.name) && len(r.live()) == len(a.files) {
			open = append(open, r)
		}
	}
	// Costly rows wait for the cheap ones, so that one of them cannot starve a hundred.
	if len(open) > 0 && a.timed() {
		least := slices.MinFunc(open, func(x, y *row) int { return cmp.Compare(x.spent, y.spent) }).spent
		open = slices.DeleteFunc(open, func(r *row) bool { return r.spent > least+maxLead })
	}
	return append(harness, open...), pairedSlice, nil
}

// timed reports whether a budget ends the run. A number of rounds replaces the default one.
func (a *adaptive) timed() bool { return a.given || a.job.config.Rounds == 0 }

func (a *adaptive) pending() ([]string, error) {
	var runs [2]*record.Run
	for i := range a.files {
		read, err := record.Read(bytes.NewReader(a.files[i].Bytes()), a.job.sides[i].Label)
		if err != nil {
			return nil, err
		}
		runs[i] = read[0]
		runs[i].Partial = false // it is still being written
	}
	return verdict.Pending(runs[0], runs[1], a.options), nil
}

func (a *adaptive) overdue() bool       { return a.timed() && a.remaining() <= 0 }
func (a *adaptive) left() time.Duration { return max(a.remaining(), 0) }
