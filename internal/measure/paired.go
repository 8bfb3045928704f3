//go:build linux && cgo

package measure

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"slices"
	"time"

	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
	"github.com/accelbench/accelbench/report/verdict"
)

const (
	// The default budget is budgetPerRow for each timed row, but between minBudget and maxBudget.
	budgetPerRow = time.Second
	minBudget    = 10 * time.Second
	maxBudget    = 2 * time.Minute
	// A row that starts a process for each sample gets this as well, or a slow start could never be confirmed.
	budgetPerStart = 20 * time.Second
	// Processes differ more than batches do, so many short samples tell more than a few long ones.
	pairedSampleTime = 8 * time.Millisecond
	// The harness's own rows need few rounds, because no verdict depends on them.
	harnessRounds = 3
	// A row is counted if it still looks changed after countAfter rounds.
	countAfter = 3
	// One part in reserveShare of the budget is kept for large changes that show late.
	reserveShare = 20
	// A default budget is extended by one part in extensionShare at a time.
	extensionShare = 4
)

// RunPair measures the old and the new driver in alternating batches; see [Config.Pair]. It stops
// sampling a benchmark once its verdict is decided, and spends the budget on the others.
func (j *Job) RunPair(ctx context.Context, old, new io.Writer, options verdict.Options) error {
	if j.config.Command != nil {
		return j.runCommand(ctx, []io.Writer{old, new}, &options)
	}
	p := &pairedSchedule{job: j, options: options, budget: newBudget(j, j.pairedBudget())}
	p.extension = j.longestPairedBudget() - p.total
	return j.run(ctx, []io.Writer{io.MultiWriter(old, &p.files[0]), io.MultiWriter(new, &p.files[1])}, p)
}

// pairedBudget returns the user's budget, or else the default.
func (j *Job) pairedBudget() time.Duration {
	var needed time.Duration
	for _, r := range j.rows {
		if r.timed() && !harness.Owns(r.name) && r.point.Unsupported == nil {
			needed += budgetPerRow
			if r.point.Once {
				needed += budgetPerStart
			}
		}
	}
	return cmp.Or(j.config.Budget, j.commandBudget, min(max(needed, minBudget), maxBudget))
}

// longestPairedBudget returns how far the budget may be extended: a default one to twice its length.
func (j *Job) longestPairedBudget() time.Duration {
	return cmp.Or(j.config.Budget, j.commandBudget, 2*j.pairedBudget())
}

// A pairedSchedule is the schedule of the ab command.
type pairedSchedule struct {
	budget
	job     *Job
	options verdict.Options
	// extension is how much longer the budget may still get.
	extension time.Duration
	// files are copies of the two result files. The schedule judges from them, so that
	// a later comparison of the saved files always reaches the same verdicts.
	files [2]bytes.Buffer
}

func (p *pairedSchedule) next(done int, rows []*row) ([]*row, time.Duration, error) {
	if done == 0 {
		return rows, pairedSampleTime, nil
	}
	if done == 1 && !p.given {
		// On a busy machine the first round can use up the default budget, and one round decides nothing.
		p.end = p.end.Add(max(p.total/2-p.remaining(), 0))
	}
	if done == p.job.config.Rounds {
		return nil, 0, nil
	}
	runs, err := p.job.readSoFar(p.files[:])
	if err != nil {
		return nil, 0, err
	}
	if p.extend(runs); p.overdue() {
		return nil, 0, nil
	}
	chosen := slices.DeleteFunc(slices.Clone(rows), func(r *row) bool { return !harness.Owns(r.name) || done >= harnessRounds })
	onBoth := slices.DeleteFunc(slices.Clone(rows), func(r *row) bool { return len(r.active()) < len(runs) })
	undecided := undecidedRows(onBoth, verdict.PendingRows(runs[0], runs[1], p.options))
	for _, u := range undecided {
		u.looksChanged = u.priority <= changed && u.rounds >= countAfter
	}
	if p.limited() {
		undecided = prioritize(undecided, p.remaining(), p.total/reserveShare)
	}
	for _, u := range undecided {
		chosen = append(chosen, u.row)
	}
	return chosen, pairedSampleTime, nil
}

// extend lengthens a budget that is running out by a part of what it may still have,
// for as long as the answer would be "undecided".
func (p *pairedSchedule) extend(runs []*record.Run) {
	step := min(p.total/extensionShare, p.extension)
	if step == 0 || !p.limited() || p.remaining() > step {
		return
	}
	if c, err := verdict.Compare(runs[:1], runs[1:], p.options); err == nil && c.Verdict == verdict.Inconclusive {
		p.end, p.extension = p.end.Add(step), p.extension-step
	}
}

// limited reports whether the budget applies. The default one does not if the user set the number of rounds.
func (p *pairedSchedule) limited() bool       { return p.given || p.job.config.Rounds == 0 }
func (p *pairedSchedule) overdue() bool       { return p.limited() && p.remaining() <= 0 }
func (p *pairedSchedule) left() time.Duration { return max(p.remaining(), 0) }

// readSoFar reads the copies of result files that are still being written.
func (j *Job) readSoFar(copies []bytes.Buffer) (runs []*record.Run, err error) {
	for i := range copies {
		read, err := record.Read(bytes.NewReader(copies[i].Bytes()), j.runs[i].Label)
		if err != nil {
			return nil, err
		}
		read[0].Partial = false // The file lacks its end only because it is still being written.
		runs = append(runs, read[0])
	}
	return runs, nil
}
