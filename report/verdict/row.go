package verdict

import (
	"fmt"
	"math"
	"slices"

	"github.com/accelbench/accelbench/report/record"
)

const endedEarly = "the run ended before it; run it to the end"

func (c *comparer) judge(m *match) {
	if m.Old.Outcome == record.OK && m.New.Outcome == record.OK {
		m.Verdict, m.Reason = c.judgeValues(m)
	} else {
		m.Verdict, m.Reason = c.judgeOutcomes(m)
	}
	if m.Verdict != Broke && m.Verdict != New {
		if reason := c.versionChange(m.Name, m.Old.Run, m.New.Run); reason != "" {
			m.Verdict, m.Reason = Undecided, reason
			m.Low, m.High = math.NaN(), math.NaN()
		}
	}
	c.settle(&m.Judgement, m.Name)
}

// judgeOutcomes judges a row that did not work on at least one side.
func (c *comparer) judgeOutcomes(m *match) (Verdict, string) {
	old, new := m.Old, m.New
	switch {
	case faulty(old) && new.Outcome == record.OK:
		return Fixed, "was " + describe(old)
	case faulty(old):
		return Undecided, fmt.Sprintf("works on neither side: was %s, is %s", old.Outcome, describe(new))
	case old.Run == nil && faulty(new):
		return New, describe(new)
	case faulty(new):
		return Broke, describe(new)
	case new.Outcome == record.OK && old.Run == nil && c.old.partial():
		return Undecided, endedEarly
	case new.Outcome == record.OK:
		return New, "was " + describe(old)
	case new.Run == nil && c.new.partial():
		return Undecided, endedEarly
	}
	return Missing, describe(new)
}

func describe(m Measurement) string {
	switch {
	case m.Run == nil:
		return "absent"
	case m.Reason == "":
		return string(m.Outcome)
	}
	return fmt.Sprintf("%s: %s", m.Outcome, m.Reason)
}

func (c *comparer) judgeValues(m *match) (Verdict, string) {
	switch {
	case len(m.Old.Samples) == 0 || len(m.New.Samples) == 0:
		return Undecided, "a side has no samples"
	case m.unusable && m.Exact && m.constant():
		m.Ratio, m.Low, m.High = 1, 1, 1
		return Same, ""
	case m.unusable:
		return Undecided, "a negative or infinite value has no ratio; compare the values by eye"
	case m.Exact:
		return judgeExact(m)
	case c.paired:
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
	}
	return Undecided, "the unit is declared exact, but its values vary across the threshold"
}

// tooWide says what would settle a row whose interval, from n samples, straddles the threshold.
func tooWide(m *match, n int) string {
	change := math.Log(m.Ratio)
	// An interval narrows with the root of the count.
	narrower := (math.Log(m.High) - math.Log(m.Low)) / 2 / math.Abs(m.limit()-math.Abs(change))
	needed := float64(n) * max(narrower*narrower, 1.5)
	switch {
	case math.IsInf(m.reach(), 0):
		return "some samples are zero and some are not; more samples may settle it"
	case needed > 1000:
		return fmt.Sprintf("too noisy, or too near the threshold; a threshold of %.0f%% would settle it", wholePercent(m.reach()))
	}
	return fmt.Sprintf("about %.0f samples a side, or a threshold of %.0f%%, would settle it", math.Ceil(needed/10)*10, wholePercent(m.reach()))
}
