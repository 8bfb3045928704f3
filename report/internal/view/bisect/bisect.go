// Package bisect builds the report of "accelbench bisect".
package bisect

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/accelbench/accelbench/report/internal/bisect"
	"github.com/accelbench/accelbench/report/internal/page"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/internal/view/compare"
	"github.com/accelbench/accelbench/report/internal/view/group"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
	"github.com/accelbench/accelbench/report/verdict"
)

type bisection struct {
	*bisect.Result
	bisect.Drivers
	// ends describes the comparison of the first driver with the last.
	ends *compare.View
}

// New bisects the drivers and reports what it found.
func New(drivers bisect.Drivers) (*page.Document, error) {
	result, err := bisect.Run(drivers)
	if err != nil {
		return nil, err
	}
	b := bisection{result, drivers, compare.NewView(result.Ends, nil, nil)}
	doc := &page.Document{Warnings: b.Ends.Warnings, CSV: b.table, Next: b.nextStep()}
	doc.Verdict, doc.Tone, doc.Title = b.headline()
	b.addSummary(doc)
	doc.Add("Changes", b.table())
	doc.JSON = func(e *json.Encoder) error {
		return e.Encode(reportJSON{doc.Verdict, b.changesJSON(b.Changes), b.changesJSON(b.Unconfirmed), b.waived(), b.labels(b.Skipped), b.Comparisons})
	}
	return doc, nil
}

func (b bisection) labels(drivers []int) []string {
	return view.Map(drivers, func(i int) string { return b.Labels[i] })
}

func (b bisection) headline() (verdict.Gate, page.Tone, string) {
	first, last := b.Labels[b.First], b.Labels[b.Last]
	bad := view.Distinct(view.Map(b.Changes, b.firstBadText))
	switch {
	case len(bad) == 1:
		return verdict.Fail, page.Bad, "The first bad driver is " + bad[0]
	case len(bad) > 1:
		return verdict.Fail, page.Bad, fmt.Sprintf("From %s to %s, things got worse in %d places", first, last, len(bad))
	case len(b.Unconfirmed) > 0:
		return verdict.Inconclusive, page.Warn, fmt.Sprintf("UNDECIDED: %s looked worse than %s, but measuring again did not confirm it", last, first)
	case b.Ends.Verdict != verdict.Pass:
		return verdict.Inconclusive, page.Warn, fmt.Sprintf("UNDECIDED: from %s to %s, %s", first, last, b.Ends.Reason)
	case b.First > 0 || b.Last < len(b.Labels)-1:
		return verdict.Inconclusive, page.Warn, fmt.Sprintf("UNDECIDED: nothing is worse under %s than under %s, but the drivers beyond them did not load", last, first)
	}
	if waived := len(b.waived()); waived > 0 {
		return verdict.Pass, page.Good, fmt.Sprintf("Nothing is worse under %s than under %s, apart from %s", last, first, view.Plural(waived, "waived change"))
	}
	return verdict.Pass, page.Good, fmt.Sprintf("Nothing is worse under %s than under %s", last, first)
}

func (b bisection) firstBadText(c bisect.Change) string {
	if c.FirstBad == c.LastGood+1 {
		return b.Labels[c.FirstBad]
	}
	return "between " + b.Labels[c.LastGood+1] + " and " + b.Labels[c.FirstBad]
}

// A step is all that got worse between the same two drivers.
type step struct {
	lastGood, firstBad int
	gradual            bool
}

func stepOf(c bisect.Change) step { return step{c.LastGood, c.FirstBad, c.Gradual} }

func (b bisection) addSummary(doc *page.Document) {
	steps := view.Distinct(view.Map(b.Changes, stepOf))
	var answer []string
	for _, s := range steps {
		set := b.changesIn(s)
		runs := view.Filter(view.Map(set.Changes(group.Any), func(i group.Item) *record.Run { return cmp.Or(i.NewRun, i.OldRun) }), func(r *record.Run) bool { return r != nil })
		for _, sentence := range set.Answer(group.Sides{Old: b.Labels[s.lastGood], New: b.Labels[s.firstBad], Runs: runs}) {
			answer = append(answer, fmt.Sprintf("From %s to %s. %s", b.Labels[s.lastGood], b.Labels[s.firstBad], sentence))
		}
	}
	doc.AddSummary("", page.AnswerWeight/2, page.Sentences(answer))
	for _, s := range steps {
		good, bad := b.Labels[s.lastGood], b.Labels[s.firstBad]
		title := fmt.Sprintf("First bad: %s (last good: %s)", bad, good)
		if s.gradual {
			title = fmt.Sprintf("Little by little from %s to %s, in steps too small to confirm", good, bad)
		} else if s.firstBad > s.lastGood+1 {
			title = fmt.Sprintf("After %s and no later than %s; the drivers between them could not be judged", good, bad)
		}
		doc.AddSummary(title, 3, page.List(b.changesIn(s).Titles(group.Any)))
	}
	var several []string
	for _, c := range b.Changes {
		if steps := b.stepsOf(c); len(steps) > 1 {
			texts := view.Map(steps, func(c bisect.Change) string { return view.FormatRatio(c.Ratio) + " at " + b.Labels[c.FirstBad] })
			several = append(several, view.MetricLabel(c.Name, c.Unit, false)+": "+view.Join(", then ", texts...))
		}
	}
	unconfirmed := view.Map(b.Unconfirmed, func(c bisect.Change) string { return view.Join(" ", c.Name, c.Unit, c.Item) })
	count := fmt.Sprintf("%s among %s.", view.Plural(b.Comparisons, "comparison"), view.Plural(len(b.Labels), "driver"))
	if len(b.Skipped) > 0 {
		count += " Skipped, since they did not load: " + view.Join(", ", b.labels(b.Skipped)...) + "."
	}
	doc.AddSummary("Waived, and so not searched for", 2, page.List(b.ends.Titles(func(g group.Group) bool { return g.Waived })))
	doc.AddSummary("More than the driver changed", 1, page.List(view.Map(b.Ends.DeviceChanges, compare.DeviceChangeText)))
	doc.AddSummary("Other changes", 1, page.List(b.ends.Titles(func(g group.Group) bool { return g.Verdict == verdict.Changed && !g.Fails && !g.Waived })))
	doc.AddSummary("Lost in several steps", 1, page.List(view.Distinct(several)))
	doc.AddSummary("Looked worse under "+b.Labels[b.Last]+", but was not confirmed", 1, page.List(unconfirmed))
	doc.AddSummary("How sure this is", 1, page.List(page.Texts(count, b.undecidedText(), b.Ends.Advice)))
}

func (b bisection) undecidedText() string {
	if len(b.Ends.Unresolved) == 0 {
		return ""
	}
	return "Between the first driver and the last, a loss is not ruled out for " + view.Plural(len(b.Ends.Unresolved), "benchmark") + "."
}

// stepsOf returns every step in which the subject of c got worse.
func (b bisection) stepsOf(c bisect.Change) []bisect.Change {
	return view.Filter(b.Changes, func(other bisect.Change) bool { return other.Subject == c.Subject })
}

// changesIn describes one step. Everything else joins in without a verdict, so that no sentence claims more than the step.
func (b bisection) changesIn(s step) group.Set {
	var items []group.Item
	changed := map[string]bool{}
	for _, c := range b.Changes {
		switch {
		case stepOf(c) != s, c.Finding != nil && changed[c.Name]:
			continue
		case c.Finding != nil:
			items = append(items, group.OfFinding(c.Finding))
		case c.Verdict == verdict.Slower:
			row := *c.Row
			row.Verdict, row.Ratio = c.Verdict, c.Ratio
			items = append(items, group.OfRow(&row))
		default:
			items = append(items, group.OfOutcome(c.Row))
		}
		changed[c.Name] = true
	}
	for _, row := range b.Ends.Rows {
		items = append(items, group.Item{Subject: row.Subject})
	}
	for _, f := range b.Ends.Findings {
		items = append(items, group.Item{Subject: f.Subject, Check: true})
	}
	return group.Find(items)
}

// nextStep asks about the worst change: a fault, or else the largest ratio.
func (b bisection) nextStep() page.Step {
	if len(b.Changes) == 0 || b.Next == nil {
		return page.Step{}
	}
	size := func(c bisect.Change) float64 {
		if math.IsNaN(c.Ratio) {
			return math.Inf(1)
		}
		return math.Abs(math.Log(c.Ratio))
	}
	worst := slices.MaxFunc(b.Changes, func(x, y bisect.Change) int { return cmp.Compare(size(x), size(y)) })
	// A lost device explains all of its backend's rows.
	load := harness.LoadRow(record.Key(worst.Name, "backend"))
	if slices.ContainsFunc(b.Changes, func(c bisect.Change) bool { return c.Name == load && c.FirstBad == worst.FirstBad }) {
		worst.Name = load
	}
	return page.Step{Purpose: "To look for the cause of the worst one", Command: b.Next(worst.LastGood, worst.FirstBad, worst.Name)}
}

func (b bisection) table() *page.Table {
	t := page.NewTable("name", "unit", "verdict", "last_good", "first_bad", "ratio", "note")
	for _, c := range slices.Concat(b.changesJSON(b.Changes), b.changesJSON(b.Unconfirmed), b.waived()) {
		ratio := ""
		if c.Ratio != 0 {
			ratio = strconv.FormatFloat(c.Ratio, 'g', 4, 64)
		}
		t.Add(view.Map([]string{c.Name, c.Unit, string(c.Verdict), c.LastGood, c.FirstBad, ratio, c.Reason}, page.TextCell)...)
	}
	return t
}

type reportJSON struct {
	Verdict     verdict.Gate `json:"verdict"`
	Changes     []changeJSON `json:"changes"`
	Unconfirmed []changeJSON `json:"unconfirmed"`
	Waived      []changeJSON `json:"waived"`
	Skipped     []string     `json:"skipped"`
	Comparisons int          `json:"comparisons"`
}

type changeJSON struct {
	Name     string          `json:"name"`
	Unit     string          `json:"unit,omitempty"`
	Item     string          `json:"item,omitempty"`
	Verdict  verdict.Verdict `json:"verdict"`
	LastGood string          `json:"last_good"`
	FirstBad string          `json:"first_bad"`
	// Between holds the drivers that lie between those two.
	Between []string `json:"between,omitempty"`
	Ratio   float64  `json:"ratio,omitempty"`
	Reason  string   `json:"reason,omitempty"`
	Gradual bool     `json:"gradual,omitempty"`
	Steps   int      `json:"steps,omitempty"`
}

func (b bisection) changesJSON(changes []bisect.Change) []changeJSON {
	return view.Map(changes, func(c bisect.Change) changeJSON {
		j := changeJSON{c.Name, c.Unit, c.Item, c.Verdict, b.Labels[c.LastGood], b.Labels[c.FirstBad], b.Labels[c.LastGood+1 : c.FirstBad], c.Ratio, c.Reason, c.Gradual, len(b.stepsOf(c))}
		if c.Row == nil && c.Finding == nil {
			j.Verdict = verdict.Undecided
		}
		j.Ratio = finiteOrZero(c.Ratio)
		return j
	})
}

// waived lists what is worse under the last driver than under the first, but is excused by a rule.
func (b bisection) waived() []changeJSON {
	all := []changeJSON{}
	add := func(name, unit string, j verdict.Judgement, ratio float64) {
		if j.Waiver != "" {
			all = append(all, changeJSON{
				Name: name, Unit: unit, Verdict: j.Verdict, LastGood: b.Labels[b.First], FirstBad: b.Labels[b.Last],
				Between: b.Labels[b.First+1 : b.Last], Ratio: finiteOrZero(ratio), Reason: "waived: " + j.Waiver,
			})
		}
	}
	for _, row := range b.ends.SortedRows {
		add(row.Name, row.Unit, row.Judgement, row.Ratio)
	}
	for _, f := range b.Ends.Findings {
		add(f.Name, "", f.Judgement, 0)
	}
	return all
}

func finiteOrZero(ratio float64) float64 {
	if math.IsNaN(ratio) || math.IsInf(ratio, 0) {
		return 0
	}
	return ratio
}
