package fleet

import (
	"cmp"
	"math"
	"slices"

	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/stats"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
	"github.com/accelbench/accelbench/report/verdict"
)

// A rowEffect is the driver's effect on one row, estimated from the paired nodes.
type rowEffect struct {
	verdict.Row
	effect stats.Mean
	// controlled is set when nodes that kept their driver have the row too.
	controlled bool
	// controlChange is their median change.
	controlChange float64
	// counts holds those of each upgraded node, before and after.
	counts [][2]pool.Counts
}

// largeControlMove is a change of the control nodes that a fleet's daily noise does not explain.
const largeControlMove = 0.25

func estimateRow(rows []Row, row int, pairs []pair) rowEffect {
	r := rows[row]
	nan := math.NaN()
	t := rowEffect{Row: verdict.Row{
		Subject: verdict.Subject{Name: r.Name, Package: r.Package, Device: r.Device},
		Unit:    r.Unit, HigherIsBetter: r.HigherIsBetter, Ratio: nan, Low: nan, High: nan,
	}}
	var upgraded, controls, stderrs []float64
	// The devices of one machine, which are neighbours in pairs, make one sample.
	var devices []float64
	for i, p := range pairs {
		if change, stderr := p.change(row); !math.IsNaN(change) {
			devices = append(devices, change)
			if p.upgraded {
				stderrs = append(stderrs, stderr)
				old, new := p.levels(row)
				t.Old.Samples, t.New.Samples = append(t.Old.Samples, old.median), append(t.New.Samples, new.median)
				t.Old.Run, t.New.Run, t.Exact = p.old.Runs[0], p.new.Runs[0], new.exact
				t.counts = append(t.counts, [2]pool.Counts{old.counts, new.counts})
			}
		}
		if len(devices) == 0 || i+1 < len(pairs) && pairs[i+1].new.Name == p.new.Name && pairs[i+1].upgraded == p.upgraded {
			continue
		}
		if p.upgraded {
			upgraded = append(upgraded, stats.Median(devices))
		} else {
			controls = append(controls, stats.Median(devices))
		}
		devices = devices[:0]
	}
	t.Old.Median, t.New.Median = stats.Median(t.Old.Samples), stats.Median(t.New.Samples)
	if t.measured() {
		t.Old.Outcome, t.New.Outcome = record.OK, record.OK
		t.effect, t.controlled = stats.TrimmedEffect(upgraded, controls, stats.Median(stderrs)), len(controls) > 0
		t.Ratio, t.controlChange = math.Exp(t.effect.Mean), stats.Median(controls)
	}
	return t
}

func (t *rowEffect) measured() bool { return len(t.New.Samples) > 0 }

// sureSize returns the size of the effect, less what chance could explain.
func (t rowEffect) sureSize() float64 {
	if t.effect.Freedom == 0 {
		return 0
	}
	return max(math.Abs(t.effect.Mean)-stats.Critical(1-stats.Confidence, t.effect.Freedom)*t.effect.Error, 0)
}

// countEvidence describes a count that moved as the time did on most upgraded nodes, or returns "".
func (t *rowEffect) countEvidence() (evidence string) {
	nodes := 0
	for _, c := range t.counts {
		if moved := c[0].Moved(c[1], t.Verdict == verdict.Slower, t.Threshold); moved != "" {
			evidence, nodes = moved, nodes+1
		}
	}
	if t.Secondary || 2*nodes <= len(t.counts) {
		return ""
	}
	return evidence
}

func (r *Rollout) judgeRows(rows []Row, pairs []pair, outcomes *outcomes, options verdict.Options) {
	worksSomewhere := map[verdict.Subject]bool{}
	var effects []rowEffect
	var drift pool.Drift
	hasControls := false
	upgraded := slices.DeleteFunc(slices.Clone(pairs), func(p pair) bool { return !p.upgraded })
	for row := range rows {
		t := estimateRow(rows, row, pairs)
		if !harness.Owns(t.Name) || harness.IsLoad(t.Name) {
			worksSomewhere[t.Subject] = worksSomewhere[t.Subject] || t.measured()
			effects = append(effects, t)
		} else if t.measured() {
			r.Controls = append(r.Controls, t.Row)
			hasControls = drift.Observe(t.Name, t.Unit, estimateRow(rows, row, upgraded).sureSize()) || hasControls
		}
	}
	var uncontrolled bool
	for _, t := range effects {
		tally := outcomes.rows[rowKey{t.Subject, t.Unit}]
		if tally == nil {
			// Packages are told apart only when both sides name them.
			tally = outcomes.rows[rowKey{verdict.Subject{Name: t.Name, Device: t.Device}, t.Unit}]
		}
		if tally == nil {
			continue
		}
		group := tally.deciding()
		if !t.measured() && worksSomewhere[t.Subject] && group.row.Verdict == verdict.Undecided && !group.row.Secondary {
			// This row comes only from nodes where the benchmark works on neither side.
			continue
		}
		t.Threshold = pool.Threshold(t.Unit, options.ThresholdOf(t.Name))
		t.Secondary, t.Advisory = group.row.Secondary, group.row.Advisory
		t.GuessedDirection, t.Step = group.row.GuessedDirection, group.row.Step
		switch {
		case group.row.Verdict != untested:
			t.Verdict, t.Reason = group.row.Verdict, outcomes.explain(t.Name, tally, group.row.Reason)
			t.Suspect = group.row.Suspect
			t.Old.Outcome, t.New.Outcome = group.row.Old.Outcome, group.row.New.Outcome
		case !t.measured():
			t.Verdict, t.Reason = verdict.Undecided, "no node has a usable value on both sides with this hardware"
		default:
			t.judge(drift, len(effects))
			uncontrolled = uncontrolled || !t.controlled && !t.Exact
		}
		r.Rows = append(r.Rows, t.Row)
		if t.controlled && !t.Secondary && math.Abs(t.controlChange) > math.Log1p(max(largeControlMove, t.Threshold)) {
			r.ControlMoves = append(r.ControlMoves, ControlMove{Row{t.Name, t.Package, t.Unit, t.Device, t.HigherIsBetter}, math.Exp(t.controlChange)})
		}
	}
	slices.SortStableFunc(r.ControlMoves, func(a, b ControlMove) int {
		return cmp.Compare(math.Abs(math.Log(b.Ratio)), math.Abs(math.Log(a.Ratio)))
	})
	if uncontrolled && hasControls {
		r.Method, r.Drift = verdict.ByControls, math.Expm1(drift.CPU)
	} else if uncontrolled {
		r.Method = verdict.SamplesOnly
		r.Warnings = append(r.Warnings, "drift is unknown: with no control rows and no like node that kept its driver, a change in the whole cluster looks like the driver's")
	}
}

// judge decides the row, which is one of so many. The control rows of the upgraded nodes are used only where no control node has it.
func (t *rowEffect) judge(drift pool.Drift, rows int) {
	e := verdict.Estimate{Size: t.effect.Mean, Error: t.effect.Error, Freedom: t.effect.Freedom}
	if t.Exact {
		e.Freedom = cmp.Or(e.Freedom, 1) // One node is enough for a number without noise.
	} else if !t.controlled && pool.Drifts(t.Unit, t.Exact) {
		e.Drift = drift.Of(record.Key(t.Name, "backend"))
		// The scatter of the nodes holds whatever differs from run to run, but not a change of method that they all share.
		if t.Old.Run.Method != t.New.Run.Method {
			e.Allowance = pool.MethodAllowance(pool.Runs{t.Old.Run, t.New.Run})
		}
	}
	switch t.Decide(e, rows); {
	case e.Freedom == 0:
		t.Reason = "one node is one sample; add nodes, or use compare"
	case t.Verdict == verdict.Slower || t.Verdict == verdict.Faster:
		t.Reason = t.countEvidence()
	}
}
