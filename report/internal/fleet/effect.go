package fleet

import (
	"fmt"
	"math"
	"slices"

	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/stats"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
	"github.com/accelbench/accelbench/report/verdict"
)

// alpha is the chance that any row is significant by luck, and that one row's interval misses.
const alpha = 0.05

// A rowEffect is the driver's effect on one row, estimated from the paired nodes.
type rowEffect struct {
	verdict.Row
	stats.Effect
	// controlled is set when nodes that kept their driver have the row too.
	controlled, twoSided bool
	// counts holds those of each upgraded node, before and after.
	counts [][2]pool.Counts
}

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
		t.Effect, t.controlled = stats.TrimmedEffect(upgraded, controls, stats.Median(stderrs)), len(controls) > 0
		t.Ratio = math.Exp(t.Size)
		t.twoSided = pool.CaseOf(r.Name, t.New.Run).TwoSided
	}
	return t
}

func (t *rowEffect) measured() bool { return len(t.New.Samples) > 0 }

// significantChange returns the effect, or 0 if chance could explain it.
func (t rowEffect) significantChange() float64 {
	if math.Abs(t.Size) <= t.Margin(alpha) {
		return 0
	}
	return t.Size
}

// countEvidence describes a count that moved as the time did on most upgraded nodes, or returns "".
func (t *rowEffect) countEvidence() (evidence string) {
	direction, nodes := -1, 0
	if pool.Worse(t.Size > 0, t.HigherIsBetter) {
		direction = 1
	}
	for _, c := range t.counts {
		if moved := c[0].Moved(c[1], direction, t.Threshold); moved != "" {
			evidence, nodes = moved, nodes+1
		}
	}
	if t.Secondary || 2*nodes <= len(t.counts) {
		return ""
	}
	return evidence
}

// allowance returns how much of the effect may be drift. The control rows of the
// upgraded nodes are used only where no control node has the row.
func (t *rowEffect) allowance(d pool.Drift, device float64) float64 {
	switch {
	case t.controlled || t.Exact:
		return 0
	case t.twoSided:
		return max(d.Size(), d.Placement, device)
	}
	return max(d.Size(), device)
}

func (r *Rollout) judgeRows(rows []Row, pairs []pair, outcomes *outcomes, options verdict.Options) {
	worksSomewhere := map[verdict.Subject]bool{}
	var effects []rowEffect
	var drift pool.Drift
	devices := map[string]float64{} // This holds the drift of each backend's device.
	upgraded := slices.DeleteFunc(slices.Clone(pairs), func(p pair) bool { return !p.upgraded })
	for row := range rows {
		t := estimateRow(rows, row, pairs)
		if !harness.Owns(t.Name) {
			worksSomewhere[t.Subject] = worksSomewhere[t.Subject] || t.measured()
			effects = append(effects, t)
		} else if t.measured() {
			r.Controls = append(r.Controls, t.Row)
			change := estimateRow(rows, row, upgraded).significantChange()
			drift.Observe(t.Name, t.Unit, change)
			if backend := record.Key(t.Name, "backend"); harness.WorkOf(t.Name) == harness.DeviceChain && t.Unit == record.Seconds {
				devices[backend] = max(devices[backend], math.Abs(change))
			}
		}
	}
	// Secondary rows are corrected for apart, so that they cost the others no power.
	tests := map[bool]int{}
	for _, t := range effects {
		tests[t.Unit == harness.Mean]++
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
		if !t.measured() && worksSomewhere[t.Subject] && group.row.Verdict == verdict.Undecided {
			// This row comes only from nodes where the benchmark works on neither side.
			continue
		}
		t.Threshold = pool.Threshold(t.Unit, options.ThresholdOf(t.Name))
		t.Secondary, t.Advisory = group.row.Secondary, group.row.Advisory
		switch {
		case group.row.Verdict != untested:
			t.Verdict, t.Reason = group.row.Verdict, tally.explain(group, group.row.Reason)
			t.Old.Outcome, t.New.Outcome = group.row.Old.Outcome, group.row.New.Outcome
		case !t.measured():
			t.Verdict, t.Reason = verdict.Undecided, "no node has a usable value on both sides with this hardware"
		default:
			allowance := t.allowance(drift.Of(t.Unit), devices[record.Key(t.Name, "backend")])
			t.Verdict, t.Reason = t.judge(allowance, alpha/float64(tests[t.Unit == harness.Mean]))
			t.Suspect = t.Verdict == verdict.Undecided && !t.Advisory && pool.Suspect(t.Ratio, t.Low, t.High, t.Threshold, t.HigherIsBetter)
			uncontrolled = uncontrolled || !t.controlled && !t.Exact
		}
		r.Rows = append(r.Rows, t.Row)
	}
	if uncontrolled && drift.Known {
		r.Method, r.Drift = verdict.ByControls, math.Expm1(drift.Size())
	} else if uncontrolled {
		r.Method = verdict.SamplesOnly
		r.Warnings = append(r.Warnings, "drift is unknown: with no control rows and no like node that kept its driver, a change in the whole cluster looks like the driver's")
	}
}

// judge sets the interval and returns the verdict. corrected is alpha shared among all rows.
func (t *rowEffect) judge(drift, corrected float64) (verdict.Verdict, string) {
	if t.Freedom == 0 && !t.Exact {
		return verdict.Undecided, "one node is one sample; add nodes, or use compare"
	}
	var margin, strictMargin float64
	if t.Freedom > 0 {
		margin, strictMargin = t.Margin(alpha), t.Margin(corrected)
	}
	size, limit := math.Abs(t.Size), stats.Limit(t.Threshold)
	evidence := t.countEvidence()
	if evidence != "" && size > max(limit, margin) {
		drift, strictMargin = 0, margin
	}
	if !t.Exact && !t.controlled && pool.MethodChanged(t.Old.Run, t.New.Run) && size-drift > limit && size-drift <= limit+pool.MethodMargin {
		return verdict.Undecided, "accelbench's way of measuring changed between the sides; measure both with one accelbench"
	}
	t.Low, t.High = math.Exp(t.Size-margin-drift), math.Exp(t.Size+margin+drift)
	switch {
	case size+margin+drift <= limit:
		return verdict.Same, ""
	case size-drift > max(limit, strictMargin):
		if pool.Worse(t.Size > 0, t.HigherIsBetter) {
			return verdict.Slower, evidence
		}
		return verdict.Faster, evidence
	case size+margin <= limit || size > max(limit, strictMargin):
		return verdict.Undecided, fmt.Sprintf("the control rows moved by %.1f%% too; leave some nodes on the old driver", 100*math.Expm1(drift))
	}
	return verdict.Undecided, "the nodes disagree, or it is too near the threshold; more nodes would settle it"
}
