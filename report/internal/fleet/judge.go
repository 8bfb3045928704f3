package fleet

import (
	"fmt"
	"math"
	"slices"

	"github.com/accelbench/accelbench/internal/harness"
	"github.com/accelbench/accelbench/report/internal/robust"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

// alpha is the chance that any row is significant by luck, and that one row's interval misses.
const alpha = 0.05

// A trial is one row across the paired nodes.
type trial struct {
	verdict.Row
	effect
	// controlled is set when nodes that kept their driver have the row too.
	controlled, twoSided bool
}

func newTrial(rows []Row, row int, pairs []pair) trial {
	r := rows[row]
	nan := math.NaN()
	t := trial{Row: verdict.Row{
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
				t.Old.Samples = append(t.Old.Samples, p.old.levels[row].median)
				t.New.Samples = append(t.New.Samples, p.new.levels[row].median)
				t.Old.Run, t.New.Run, t.Exact = p.old.runs[0], p.new.runs[0], p.new.levels[row].exact
			}
		}
		if len(devices) == 0 || i+1 < len(pairs) && pairs[i+1].new.Name == p.new.Name && pairs[i+1].upgraded == p.upgraded {
			continue
		}
		if p.upgraded {
			upgraded = append(upgraded, robust.Median(devices))
		} else {
			controls = append(controls, robust.Median(devices))
		}
		devices = devices[:0]
	}
	t.Old.Median, t.New.Median = robust.Median(t.Old.Samples), robust.Median(t.New.Samples)
	if t.measured() {
		t.Old.Outcome, t.New.Outcome = record.OK, record.OK
		t.effect, t.controlled = estimate(upgraded, controls, robust.Median(stderrs)), len(controls) > 0
		t.Ratio = math.Exp(t.size)
		t.twoSided = slices.ContainsFunc(t.New.Run.Cases, func(c record.Case) bool { return c.TwoSided && c.Name == record.CaseOf(r.Name) })
	}
	return t
}

func (t *trial) measured() bool { return len(t.New.Samples) > 0 }

// A drift is how far the control rows moved on the upgraded nodes themselves.
// It stands in where no control node has a row.
type drift struct {
	known             bool
	machine, pingPong float64
}

func (d *drift) note(t trial) {
	if !harness.IsControl(t.Name) || t.Unit != record.Seconds {
		return
	}
	d.known = true
	switch size := math.Abs(t.size); {
	case size <= t.margin(alpha):
	case harness.IsPingPong(t.Name):
		d.pingPong = max(d.pingPong, size)
	default:
		d.machine = max(d.machine, size)
	}
}

func (d drift) of(t *trial) float64 {
	switch {
	case t.controlled || t.Exact:
		return 0
	case t.twoSided:
		return max(d.machine, d.pingPong)
	}
	return d.machine
}

func (r *Rollout) judgeRows(rows []Row, pairs []pair, conduct *conduct, options verdict.Options) {
	worksSomewhere := map[verdict.Subject]bool{}
	var trials []trial
	var moved drift
	for row := range rows {
		t := newTrial(rows, row, pairs)
		if !harness.Owns(t.Name) {
			worksSomewhere[t.Subject] = worksSomewhere[t.Subject] || t.measured()
			trials = append(trials, t)
		} else if t.measured() {
			r.Controls = append(r.Controls, t.Row)
			moved.note(newTrial(rows, row, onlyUpgraded(pairs)))
		}
	}
	var uncontrolled bool
	for _, t := range trials {
		votes := conduct.rows[question{t.Subject, t.Unit}]
		if votes == nil {
			// Packages are told apart only when both sides name them.
			votes = conduct.rows[question{verdict.Subject{Name: t.Name, Device: t.Device}, t.Unit}]
		}
		if votes == nil {
			continue
		}
		speaker := votes.outcome()
		if !t.measured() && worksSomewhere[t.Subject] && speaker.row.Verdict == verdict.Undecided {
			// This is what is left of a benchmark on a node where it works on neither side.
			continue
		}
		t.Threshold = options.ThresholdOf(t.Name)
		switch {
		case speaker.row.Verdict != verdict.Same:
			t.Verdict, t.Reason = speaker.row.Verdict, votes.explain(speaker, speaker.row.Reason)
			t.Old.Outcome, t.New.Outcome = speaker.row.Old.Outcome, speaker.row.New.Outcome
		case !t.measured():
			t.Verdict, t.Reason = verdict.Undecided, "no node has a usable value on both sides with this hardware"
		default:
			t.Verdict, t.Reason = t.judge(moved.of(&t), alpha/float64(len(trials)))
			uncontrolled = uncontrolled || !t.controlled && !t.Exact
		}
		r.Rows = append(r.Rows, t.Row)
	}
	if uncontrolled && moved.known {
		r.Method, r.Drift = verdict.ByControls, math.Expm1(moved.machine)
	} else if uncontrolled {
		r.Method = verdict.SamplesOnly
		r.Warnings = append(r.Warnings, "drift is unknown: with no control rows and no like node that kept its driver, a change in the whole cluster looks like the driver's")
	}
}

func onlyUpgraded(pairs []pair) []pair {
	return slices.DeleteFunc(slices.Clone(pairs), func(p pair) bool { return !p.upgraded })
}

// judge sets the interval and returns the verdict. corrected is alpha shared among all rows.
func (t *trial) judge(drift, corrected float64) (verdict.Verdict, string) {
	if t.freedom == 0 && !t.Exact {
		return verdict.Undecided, "one node is one sample; add nodes, or use compare"
	}
	var margin, strictMargin float64
	if t.freedom > 0 {
		margin, strictMargin = t.margin(alpha), t.margin(corrected)
	}
	t.Low, t.High = math.Exp(t.size-margin-drift), math.Exp(t.size+margin+drift)
	size, limit := math.Abs(t.size), math.Log1p(t.Threshold)+1e-12
	switch {
	case size+margin+drift <= limit:
		return verdict.Same, ""
	case size-drift > max(limit, strictMargin):
		if (t.size > 0) == t.HigherIsBetter {
			return verdict.Faster, ""
		}
		return verdict.Slower, ""
	case size+margin <= limit || size > max(limit, strictMargin):
		return verdict.Undecided, fmt.Sprintf("the control rows moved by %.1f%% too; leave some nodes on the old driver", 100*math.Expm1(drift))
	}
	return verdict.Undecided, fmt.Sprintf("the nodes disagree, or it is too near the threshold; more nodes, or a threshold of %.0f%%, would settle it",
		math.Ceil(100*math.Expm1(size+margin+drift)))
}
