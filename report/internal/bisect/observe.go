package bisect

import (
	"math"
	"slices"

	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
	"github.com/accelbench/accelbench/report/verdict"
)

// A state says whether a comparison shows the regression that is being looked for.
type state int

const (
	unknown state = iota // the new driver says nothing of it
	notWorse
	unsure // the row has a ratio, but no verdict
	worse
)

// An observation is what one comparison shows of one subject.
type observation struct {
	Subject
	state            state
	ratio, threshold float64
	reason           string
	row              *verdict.Row
	finding          *verdict.Finding
}

// regressions lists what fails a comparison. A benchmark that broke or went missing counts once, whatever its units.
func regressions(c *verdict.Comparison) (all []observation) {
	seen := map[Subject]bool{}
	add := func(s Subject) {
		if !seen[s] {
			seen[s], all = true, append(all, lookUp(c, s))
		}
	}
	for _, row := range c.Rows {
		// A row that only looks much worse is searched for too, since the neighbours must confirm it anyway.
		if row.Fails && row.Verdict == verdict.Slower || row.Suspect && row.Waiver == "" {
			add(Subject{Name: row.Name, Unit: row.Unit, Verdict: verdict.Slower})
		} else if row.Fails {
			add(Subject{Name: row.Name, Verdict: row.Verdict})
		}
	}
	for _, f := range c.Findings {
		if !f.Fails {
			continue
		}
		// Each item of a check can have broken in another version.
		items := slices.DeleteFunc(slices.Clone(f.New.Failed), func(item record.FailedItem) bool { return failure(f.Old, item.Name) != nil })
		for _, item := range items {
			add(Subject{Name: f.Name, Item: item.Name, Verdict: f.Verdict})
		}
		if len(items) == 0 {
			add(Subject{Name: f.Name, Verdict: f.Verdict})
		}
	}
	return all
}

func failure(a verdict.Answer, item string) *record.FailedItem {
	if at := slices.IndexFunc(a.Failed, func(f record.FailedItem) bool { return f.Name == item }); at >= 0 {
		return &a.Failed[at]
	}
	return nil
}

func lookUp(c *verdict.Comparison, s Subject) observation {
	o := observation{Subject: s, ratio: math.NaN()}
	if harness.IsLoad(s.Name) {
		o.state = notWorse // A comparison names only the devices that were lost.
	}
	for _, row := range c.Rows {
		if row.Name != s.Name || s.Unit != "" && row.Unit != s.Unit {
			continue
		}
		switch o.reason, o.row = row.Reason, &row; {
		case row.Verdict == s.Verdict:
			o.state = worse
		case row.New.Outcome != record.OK:
		case s.Verdict == verdict.Slower && row.Verdict == verdict.Undecided:
			o.state = unsure
		default:
			o.state = notWorse
		}
		if s.Verdict == verdict.Slower {
			o.ratio, o.threshold = row.Ratio, row.Threshold
		}
		return o
	}
	for _, f := range c.Findings {
		if f.Name != s.Name {
			continue
		}
		o.finding = &f
		answered := slices.Contains([]record.Status{record.Pass, record.Fail, record.Info}, f.New.Status)
		switch failed := failure(f.New, s.Item); {
		case s.Item != "" && failed != nil && failure(f.Old, s.Item) == nil:
			o.state, o.reason = worse, failed.Name+": "+failed.Reason
		case s.Item == "" && f.Verdict == s.Verdict:
			o.state, o.reason = worse, f.Reason
		case answered && failed == nil && (s.Item != "" || !f.New.Bad()):
			o.state = notWorse
		}
	}
	return o
}
