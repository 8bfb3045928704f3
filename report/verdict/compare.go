package verdict

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/stats"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
)

// alpha is the chance that any row of a comparison is significant by luck, and
// the chance that one row's interval misses.
const alpha = 0.05

// A tester tests the values of matched rows, and holds what their tests share.
type tester struct {
	*matching
	// primary is the family of most rows. Secondary rows have their own, so that they cost those no power.
	primary, secondary family
	// The rest is used only for sides that were measured separately.
	plainTest *stats.RankSum
	machine   machine
}

// secondaryAlpha is the chance that any secondary row is significant by luck.
const secondaryAlpha = alpha / 5

// A family is the rows that share one chance of a false alarm.
type family struct {
	// alpha is that chance, divided among the rows that could be significant.
	alpha   float64
	rankSum *stats.RankSum
}

func newFamily(alpha float64, tests int) family {
	alpha /= float64(max(tests, 1))
	return family{alpha, stats.NewRankSum(alpha)}
}

func (c *tester) familyOf(m *match) family {
	if m.Secondary {
		return c.secondary
	}
	return c.primary
}

// Compare judges every row and finding of new against old. Each side is one run,
// or several that stand for the same thing. It does not modify the runs.
func Compare(old, new []*record.Run, options Options) (*Comparison, error) {
	if !(options.Threshold >= 0) || math.IsInf(options.Threshold, 0) {
		return nil, fmt.Errorf("the threshold must be a finite number that is not negative, not %v", options.Threshold)
	}
	c := newTester(matchRows(old, new), options)
	for _, m := range slices.Concat(c.rows, c.controls) {
		m.takeMedians()
	}
	if c.machine = c.observeMachine(); c.machine.method == ByControls {
		c.useQuietSamples()
	}
	for _, m := range c.rows {
		if m.Verdict == "" {
			m.Verdict, m.Reason = c.test(m)
			m.allowForTruncation()
			m.tested, m.Suspect = true, m.suspect()
			c.noteNoWorse(m)
		}
		if m.Advisory && m.Verdict == Slower {
			m.Reason = "this is not the benchmark's own measure, so it does not fail the gate"
		}
	}
	result, err := c.comparison()
	if err != nil {
		return nil, err
	}
	result.Threshold, result.Method, result.Drift = options.Threshold, c.machine.method, math.Expm1(c.machine.Size())
	result.Warnings = append(result.Warnings, c.warnings(result)...)
	if result.Conclude(c.old, c.new, options); result.Verdict == Inconclusive {
		result.Advice = c.advise(options.Strict)
	}
	return result, nil
}

// Pending returns the names that more rounds of a paired comparison could
// still decide, given its two runs so far. It is cheap enough for every round.
// Harness rows are never among them.
func Pending(old, new *record.Run, options Options) []string {
	var names []string
	for _, row := range PendingRows(old, new, options) {
		names = append(names, row.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// PendingRows returns the rows behind [Pending], with their ratios so far and without intervals.
// A secondary row is among them only while it looks changed.
func PendingRows(old, new *record.Run, options Options) []Row {
	c := newTester(matchRows(pool.Runs{old}, pool.Runs{new}), options)
	var rows []Row
	for _, m := range c.rows {
		if m.Verdict != "" || m.unusable || m.Exact {
			continue
		}
		changes := m.sequence()
		if m.Verdict, _ = c.judgeSequence(m, changes); m.Verdict != Undecided {
			continue
		}
		m.Ratio = math.Exp(stats.Median(changes))
		if m.worsening() > m.limit() {
			direction := sign(math.Log(m.Ratio))
			m.Suspect = m.suspect() || changes.Beyond(direction, float64(direction)*m.limit(), alpha/2)
		} else if m.Secondary && -m.worsening() < pool.Large(m.Threshold) {
			continue
		}
		rows = append(rows, m.Row)
	}
	return rows
}

func newTester(matched *matching, options Options) *tester {
	tests := map[bool]int{}
	for _, m := range slices.Concat(matched.rows, matched.controls) {
		m.Threshold = pool.Threshold(m.Unit, options.ThresholdOf(m.Name))
		if !harness.Owns(m.Name) && m.comparable() && !m.Exact && !m.constant() {
			tests[m.Secondary]++
		}
	}
	return &tester{
		matching: matched, plainTest: stats.NewRankSum(alpha),
		primary: newFamily(alpha, tests[false]), secondary: newFamily(secondaryAlpha, tests[true]),
	}
}

func (m *match) takeMedians() {
	m.Old.Median, m.New.Median = stats.Median(m.Old.Samples), stats.Median(m.New.Samples)
	if m.comparable() {
		m.Ratio = ratio(m.Old.Median, m.New.Median)
	}
}

func (m *match) suspect() bool {
	return m.Verdict == Undecided && !m.Advisory && !m.doubtful && pool.Suspect(m.Ratio, m.Low, m.High, m.Threshold, m.HigherIsBetter)
}

// noteNoWorse marks an undecided row whose interval rules out a slowdown. Between separate runs that needs
// a row that the yardsticks see whole, since a neighbour on the old side could hide any slowdown of another.
func (c *tester) noteNoWorse(m *match) {
	worst := math.Log(m.High)
	if m.HigherIsBetter {
		worst = -math.Log(m.Low)
	}
	trusted := c.machine.method == Paired && m.series.Drifts() || m.Quiet && m.seenByYardsticks()
	if m.Verdict == Undecided && trusted && worst <= m.limit() {
		m.NoWorse, m.Reason = true, "it is no slower, and may be faster"
	}
}

// allowForTruncation withdraws a change of one in a count that was rounded down, if a side
// has both values. The true counts then lie close to that whole number, and may hardly differ.
func (m *match) allowForTruncation() {
	old, new := m.Old, m.New
	if !pool.IsTruncated(m.Unit) || m.unusable || math.Abs(m.change()) <= m.limit() || math.Abs(new.Median-old.Median) > 1 ||
		slices.Max(old.Samples) < slices.Min(new.Samples) || slices.Max(new.Samples) < slices.Min(old.Samples) {
		return
	}
	m.Verdict, m.Reason = Undecided, "the count is rounded down and varies, so a change of one may be no change"
	m.doubtful, m.wanted = true, 0
	m.Low, m.High = min(m.Low, new.Median/(old.Median+1)), max(m.High, (new.Median+1)/old.Median)
}

func (c *tester) test(m *match) (Verdict, string) {
	switch {
	case m.unusable && m.Exact && m.constant():
		m.Ratio, m.Low, m.High = 1, 1, 1
		return Same, ""
	case m.unusable:
		return Undecided, "a negative or infinite value has no ratio; compare the values by eye"
	case m.Exact:
		return judgeExact(m)
	case c.machine.method == Paired:
		return c.judgePaired(m)
	}
	return c.judgeUnpaired(m)
}

// judgeExact needs no statistics. Should the values vary after all, the verdict
// must hold for every choice among them.
func judgeExact(m *match) (Verdict, string) {
	m.Low = ratio(slices.Max(m.Old.Samples), slices.Min(m.New.Samples))
	m.High = ratio(slices.Min(m.Old.Samples), slices.Max(m.New.Samples))
	switch {
	case m.reach() <= m.limit():
		return Same, ""
	case math.Log(m.Low) > m.limit():
		return m.moved(1), ""
	case math.Log(m.High) < -m.limit():
		return m.moved(-1), ""
	case m.isCount():
		return Undecided, "the count varies"
	}
	return Undecided, "the unit is declared exact, but its values vary across the threshold"
}

func (c *tester) warnings(result *Comparison) []string {
	var warnings []string
	if result.Method == SamplesOnly && slices.ContainsFunc(c.rows, func(m *match) bool { return m.comparable() && m.series.Drifts() }) {
		warnings = append(warnings, fmt.Sprintf("drift is unknown: with no controls and under %d timed rows, a change in the machine looks like a change in the code", driftRows))
	}
	for _, m := range c.rows {
		const guess = `it is not known whether more %s is better; if the verdicts are the wrong way round, add a line "Unit %[1]s better=higher" or "better=lower"`
		if m.series.GuessedDirection && (m.Verdict == Slower || m.Verdict == Faster || m.Suspect) && !slices.Contains(warnings, fmt.Sprintf(guess, m.Unit)) {
			warnings = append(warnings, fmt.Sprintf(guess, m.Unit))
		}
	}
	if old, new := c.old[0].Counter, c.new[0].Counter; old != new && old != "" && new != "" {
		warnings = append(warnings, fmt.Sprintf("counts are not compared, since the old side's are by %s and the new side's by %s", old, new))
	}
	// The names match only because their suffixes were dropped, so the user has to be told.
	for _, d := range result.Differences {
		if d.What == "gomaxprocs" && d.Old != "" && d.New != "" {
			warnings = append(warnings, fmt.Sprintf("GOMAXPROCS differs: %s on the old side and %s on the new", d.Old, d.New))
		}
	}
	if !c.scope.Drivers {
		for _, s := range []pool.Runs{c.old, c.new} {
			if labels := s.Labels(); len(labels) > 1 {
				warnings = append(warnings, "one side pools runs of different drivers: "+strings.Join(labels, ", "))
			}
		}
	}
	return warnings
}
