package verdict

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/record"
)

// ThresholdOf returns the threshold that applies to the named row.
func (o Options) ThresholdOf(name string) float64 { return o.Rules.threshold(name, o.Threshold) }

// Conclude applies the gate's policy to the judged rows and findings of old and new, and sets
// the overall verdict. Compare calls it, and so does a caller with its own estimates, such as a fleet's. It is no promise.
func (result *Comparison) Conclude(old, new []*record.Run, options Options) {
	if options.Now.IsZero() {
		options.Now = time.Now()
	}
	result.demoteSizes(options)
	var suspects []*Row
	var newFaults, unconfirmedFaults, doubts []string
	fails, decided, undecided := false, 0, 0
	count := func(j Judgement) {
		if fails = fails || j.Fails; j.Verdict == Undecided {
			undecided++
		} else if j.Verdict != New {
			decided++
		}
	}
	for i := range result.Rows {
		row := &result.Rows[i]
		if row.Advisory {
			row.Suspect = false
			continue
		}
		row.gate(row.Name, row.Suspect, row.worsening(), options)
		if row.Suspect && row.Waiver == "" {
			suspects = append(suspects, row)
		}
		if row.Verdict == New && row.New.Outcome.Bad() {
			newFaults = append(newFaults, fmt.Sprintf("%s is new, and does not work: %s", row.Name, row.Reason))
		}
		if row.Waiver == "" && row.failsUnderBoth() {
			doubts = append(doubts, row.Name+": "+row.Reason)
		}
		if !row.Secondary || row.Fails {
			count(row.Judgement)
		}
	}
	for i := range result.Findings {
		f := &result.Findings[i]
		f.gate(f.Name, f.isUnconfirmedFault() || f.Suspect && f.Verdict == Undecided, math.NaN(), options)
		if f.Suspect && f.Waiver == "" {
			doubts = append(doubts, f.Name+": "+f.Reason)
		}
		if f.isUnconfirmedFault() && f.Waiver == "" {
			unconfirmedFaults = append(unconfirmedFaults, f.Name)
		}
		if count(f.Judgement); f.Verdict == New && f.New.Bad() {
			newFaults = append(newFaults, fmt.Sprintf("%s is new, and does not pass (%s): %s", f.Name, f.New.Status, cmp.Or(f.Reason, f.New.Value)))
		}
	}
	// Those about the rules come first, since a screen has room for only a few.
	result.Warnings = slices.Concat(options.Rules.expired(options.Now), options.Rules.Unmatched(slices.Concat(old, new)), result.Warnings, newFaults, result.lostUnits())
	anyTimeResolved := result.resolve()

	result.Verdict = Inconclusive
	program := slices.IndexFunc(result.Unresolved, func(r Row) bool { return r.isWallTime() })
	switch {
	case fails:
		result.Verdict = Fail
	case len(doubts) > 0:
		result.Reason = doubts[0] + andMore(len(doubts)-1)
	case len(suspects) > 0:
		worst := slices.MaxFunc(suspects, func(a, b *Row) int { return cmp.Compare(a.worsening(), b.worsening()) })
		result.Reason = worst.doubt() + andMore(len(suspects)-1)
	case len(unconfirmedFaults) > 0:
		result.Reason = unconfirmedFaults[0] + " fails, and the old side has no answer to compare" + andMore(len(unconfirmedFaults)-1)
	case pool.Runs(new).Partial():
		result.Reason = "the new side is partial"
	case pool.Runs(old).Partial():
		result.Reason = "the old side is partial"
	case program >= 0:
		result.Reason = "a slowdown is not ruled out for " + result.Unresolved[program].Name
	case !anyTimeResolved && slices.ContainsFunc(result.Unresolved, func(r Row) bool { return r.isTime() }):
		result.Reason = "no benchmark's time is shown to be within the threshold"
	case decided+result.Resolved == 0:
		result.Reason = "nothing could be compared on both sides"
	case options.Strict && undecided > 0:
		result.Reason = fmt.Sprintf("a strict gate allows nothing undecided, and has %d", undecided)
	case options.Strict && len(newFaults) > 0:
		result.Reason = "a strict gate allows no new fault, and " + newFaults[0]
	default:
		result.Verdict = Pass
	}
	if result.Verdict == Inconclusive && len(result.Unresolved) > 0 && !pool.Runs(slices.Concat(old, new)).Partial() {
		result.Advice = advice[result.Method == Paired]
	}
}

// lostUnits returns a warning for each unit that could not be compared, since only the old side has it.
func (result *Comparison) lostUnits() (warnings []string) {
	var lost []Row
	for _, r := range result.Rows {
		if r.Secondary && r.Verdict == Undecided && r.New.Outcome != record.OK {
			lost = append(lost, r)
		}
	}
	for _, rows := range pool.GroupBy(lost, func(r Row) string { return r.Unit }) {
		warnings = append(warnings, fmt.Sprintf("%s is not compared, since the new side lacks it for %s%s", rows[0].Unit, rows[0].Name, andMore(len(rows)-1)))
	}
	return warnings
}

// advice is by whether the sides were paired. It never names a threshold: one that holds a row's interval also holds whatever change it has.
var advice = map[bool]string{
	true:  "More rounds would narrow the intervals.",
	false: "More runs of each side would narrow the intervals, and ab finds far smaller changes.",
}

// demoteSizes makes advisory the sizes that a driver is free to choose, such as a kernel's registers.
// They count only where a rule gives them a threshold, or no time can tell what they cost.
func (result *Comparison) demoteSizes(options Options) {
	isSize := func(r *Row) bool { return !math.IsNaN(r.Ratio) && r.New.Run.Format > 0 && pool.IsFootprint(r.Unit) }
	if !slices.ContainsFunc(result.Rows, func(r Row) bool { return r.isTime() && !math.IsNaN(r.Ratio) }) {
		return
	}
	for i := range result.Rows {
		if r := &result.Rows[i]; isSize(r) && record.Key(r.Name, "target") == "" && math.IsNaN(options.Rules.threshold(r.Name, math.NaN())) {
			r.Advisory = true
		}
	}
}

// resolve sorts the benchmarks by whether a loss is ruled out. It reports whether the time of any is decided, or no worse.
func (result *Comparison) resolve() (anyTime bool) {
	open, lost := map[Subject]bool{}, map[Subject]bool{}
	for _, r := range result.Rows {
		if r.Advisory || r.Secondary && !r.Suspect && r.Verdict != Slower || r.Old.Outcome != record.OK && r.New.Outcome != record.OK || r.Verdict == New {
			continue
		}
		unresolved := r.Verdict == Undecided && !r.NoWorse
		if unresolved && !open[r.Subject] {
			result.Unresolved = append(result.Unresolved, r)
		}
		open[r.Subject] = open[r.Subject] || unresolved
		lost[r.Subject] = lost[r.Subject] || r.Verdict == Slower || r.Verdict == Broke || r.Verdict == Missing
		anyTime = anyTime || !unresolved && r.isTime()
	}
	// A benchmark that is shown to be worse in one unit is not in doubt, whatever its others.
	result.Unresolved = slices.DeleteFunc(result.Unresolved, func(r Row) bool { return lost[r.Subject] })
	for subject := range open {
		if result.Benchmarks++; !open[subject] && !lost[subject] {
			result.Resolved++
		}
	}
	return anyTime
}

// doubt says what a suspect row looks like.
func (r *Row) doubt() string {
	switch factor := math.Exp(r.worsening()); {
	case math.IsNaN(factor), factor < 1:
		return r.Name + ": " + r.Reason
	case math.IsNaN(r.Low):
		return r.Name + " looks worse, but is " + notMeasuredEnough
	case math.IsInf(factor, 0):
		return fmt.Sprintf("%s looks far worse in %s, which is not confirmed", r.Name, r.Unit)
	case factor >= 2:
		return fmt.Sprintf("%s looks %.1f times worse in %s, which is not confirmed", r.Name, factor, r.Unit)
	}
	return fmt.Sprintf("%s looks %s worse in %s, which is not confirmed", r.Name, percent(r.worsening()), r.Unit)
}

// gate decides whether a verdict fails the gate or is waived. worsening is NaN where there is no ratio.
func (j *Judgement) gate(name string, suspect bool, worsening float64, options Options) {
	if j.Verdict != Slower && j.Verdict != Broke && j.Verdict != Missing && j.Verdict != Changed && !suspect {
		return
	}
	if j.Verdict != Slower && !suspect {
		worsening = math.NaN() // A fleet's row can have a ratio from the nodes on which it did not break.
	}
	var exceeded string
	j.Waiver, exceeded = options.Rules.waiver(name, worsening, options.Now)
	j.Fails = j.Waiver == "" && !suspect && (j.Verdict != Changed || options.FailOnChanged)
	j.Reason = joinReasons(j.Reason, exceeded)
}

func joinReasons(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "; " + second
}

func (r *Row) isTime() bool { return !r.Secondary && pool.Drifts(r.Unit, r.Exact) }

// isWallTime reports whether the row is the time of a user's whole program. What that prints has further keys.
func (r *Row) isWallTime() bool {
	return r.Unit == record.Seconds && r.New.Run != nil && len(r.New.Run.Command) > 0 && strings.Count(r.Name, "=") == 1
}
