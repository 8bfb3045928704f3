package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/report/internal/page"
	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/internal/view/group"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/pattern"
	"github.com/accelbench/accelbench/report/suggest"
	"github.com/accelbench/accelbench/report/verdict"
)

const unconfirmed = "unconfirmed"

// groups gathers what changed, what looks worse but is unconfirmed, and the faults of both sides.
func (v *View) groups() []group.Group {
	if v.grouped != nil {
		return v.grouped
	}
	var items []group.Item
	packages := slices.ContainsFunc(v.Rows, func(row verdict.Row) bool { return row.Package != v.Rows[0].Package })
	slower := map[verdict.Subject]bool{}
	for _, row := range v.rowsWith(verdict.Slower) {
		slower[row.Subject] = true
	}
	for i := range v.Rows {
		row := &v.Rows[i]
		// A benchmark that is slower in one unit needs no second sentence for looking so in another.
		suspect := row.Suspect && !slower[row.Subject]
		item := group.OfOutcome(row)
		if v.repeatsTime[row] {
			continue
		}
		if suspect && !math.IsNaN(row.Low) || moved(row) {
			if suspect {
				item.Remark = view.Join("; ", unconfirmed, item.Remark)
			}
			item.Minor = pool.IsCount(row.Unit, row.Advisory)
			item = group.Moved(row.Subject, row.Unit, item.Change, row.Ratio, row.Old.Median, row.New.Median)
		} else if row.Secondary && !row.Fails {
			continue
		}
		if !packages {
			item.Package = ""
		}
		items = append(items, item)
	}
	for i := range v.Findings {
		items = append(items, group.OfFinding(&v.Findings[i]))
	}
	v.grouped = group.Find(items)
	return v.grouped
}

// Lines returns a sentence for each group of changes that is wanted.
func (v *View) Lines(wanted func(group.Group) bool) []page.Line {
	return group.Lines(v.groups(), wanted)
}

func moved(row *verdict.Row) bool {
	return row.Verdict == verdict.Slower || row.Verdict == verdict.Faster
}

func isChange(g group.Group) bool { return g.Verdict != verdict.Same && g.Verdict != verdict.Undecided }

func isNewFault(g group.Group) bool { return g.Bad && !g.WasBad && !g.Fails }

func isUnconfirmed(g group.Group) bool { return strings.HasPrefix(g.Remark, unconfirmed) }

// BriefTitle returns the headline of a failed gate in the words of the brief, and otherwise "".
func (v *View) BriefTitle() string {
	words := view.Map(view.Filter(v.SortedRows, func(row *verdict.Row) bool { return row.Fails }), func(row *verdict.Row) verdict.Verdict {
		return view.InWords(row.Verdict, row.Unit)
	})
	for _, f := range v.Findings {
		if f.Fails {
			words = append(words, f.Verdict)
		}
	}
	if len(words) == 0 {
		return ""
	}
	return "FAIL: " + view.CountVerdicts(words, func(word verdict.Verdict) verdict.Verdict { return word })
}

// knownFaults counts the faults that both sides have. They are no change, so one sentence must do.
func (v *View) knownFaults() []page.Line {
	var names []string
	for _, g := range v.groups() {
		if g.Bad && g.WasBad && !isChange(g) {
			names = append(names, g.Names()...)
		}
	}
	if len(names) == 0 {
		return nil
	}
	cases := view.FirstLines(view.Distinct(view.Map(names, view.CaseName)), 6)
	return []page.Line{{Text: fmt.Sprintf("%s in %s", view.Plural(len(names), "fault"), view.Join(", ", cases...)), Results: len(names)}}
}

// Brief returns the summary of the comparison: the changes, worst first, and then what could not be decided.
// The upsets are changes beside the driver's that are too large to be overlooked. The caveats say how far to trust it.
func (v *View) Brief(sides string, upsets, caveats []string) []page.Part {
	// A pass starts with what it does not vouch for. Any other answer has more pressing things to say.
	hidingFirst, hidingLast := []string(nil), v.hidingText()
	if v.Verdict == verdict.Pass {
		const casesPerLine = 6
		for cases := range slices.Chunk(v.hidingCases(), casesPerLine) {
			hidingFirst, hidingLast = append(hidingFirst, view.Join(", ", cases...)), nil
		}
	}
	return []page.Part{
		{Lines: page.Lines(sides), Plain: true},
		{Title: "More than the driver changed", Weight: 2, Lines: page.Lines(upsets...)},
		{Title: "A larger loss could hide in " + view.Plural(len(v.Unresolved), "benchmark") + " of these cases", Weight: 2, ScreenOnly: true, Lines: page.Lines(hidingFirst...)},
		{Title: "What fails the gate", Weight: 5, Lines: v.Lines(func(g group.Group) bool { return g.Fails })},
		{Title: "What looks worse, but is not confirmed", Weight: 2, Lines: v.Lines(isUnconfirmed)},
		{Title: "New faults that do not fail the gate", Weight: 2, Lines: v.Lines(isNewFault)},
		{Title: "Changes that do not fail the gate", Weight: 2, Lines: v.Lines(func(g group.Group) bool { return isChange(g) && !g.Fails && !isNewFault(g) })},
		{Title: "Wrong on both sides", Lines: v.knownFaults()},
		{Title: "How sure this is", Weight: 2, ScreenOnly: true, Lines: page.Lines(slices.Concat([]string{v.undecidedText()}, hidingLast, caveats)...)},
	}
}

// sidesText names both sides, and says if either is not a GPU.
func (v *View) sidesText() string {
	var caveats []string
	for _, run := range slices.Concat(v.old, v.new) {
		for _, d := range run.Devices {
			if caveat := view.DeviceCaveat(d); caveat != "" && d.Backend != "host" {
				caveats = append(caveats, d.Backend+": "+caveat)
			}
		}
	}
	old, new := sideText(v.old), sideText(v.new)
	if a, b := v.old[0].Label, v.new[0].Label; a != b && a != "" && b != "" && len(v.old)+len(v.new) == 2 {
		old, new = a, b
	}
	return view.Join(" ", "From "+old+" to "+new, view.Parenthesised(view.Join("; ", view.Distinct(caveats)...)))
}

// DeviceChangeText describes a change of processor or device.
func DeviceChangeText(d verdict.Difference) string {
	return fmt.Sprintf("The %s was %s, and is %s", d.What, d.Old, d.New)
}

// resolvedText says what the comparison vouches for, or returns "" if it has no benchmarks.
func (v *View) resolvedText() string {
	if v.Benchmarks == 0 {
		return ""
	}
	return fmt.Sprintf("%d of %s shown to be within %s, or better", v.Resolved, view.Plural(v.Benchmarks, "benchmark"), view.ThresholdText(v.Threshold))
}

// hidingCases names the cases in which a loss beyond the threshold is not ruled out, each with the largest that is not.
func (v *View) hidingCases() []string {
	type hiding struct {
		name  string
		worst float64
	}
	var cases []hiding
	for _, rows := range pool.GroupBy(v.Unresolved, func(row verdict.Row) string { return view.CaseName(row.Name) }) {
		// The result is NaN if any row has no interval.
		worst := slices.Max(view.Map(rows, func(row verdict.Row) float64 {
			return max(view.TowardsWorse(row.Low, row.HigherIsBetter), view.TowardsWorse(row.High, row.HigherIsBetter))
		}))
		cases = append(cases, hiding{view.CaseName(rows[0].Name), worst})
	}
	if len(cases) == 0 {
		return nil
	}
	slices.SortStableFunc(cases, func(a, b hiding) int { return cmp.Compare(b.worst, a.worst) })
	texts := view.Map(cases, func(c hiding) string {
		if math.IsNaN(c.worst) {
			return c.name + " (not measured enough)"
		}
		return c.name + " (up to " + view.ChangeText(c.worst) + ")"
	})
	return texts
}

// hidingText names the worst of those cases in a sentence, or returns nothing.
func (v *View) hidingText() []string {
	if len(v.Unresolved) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("A larger loss could hide in %s: %s.", view.Plural(len(v.Unresolved), "benchmark"), view.Join(", ", view.FirstLines(v.hidingCases(), 4)...))}
}

// undecidedText counts what the headline does not, and gives the reason if all that is undecided has the same.
func (v *View) undecidedText() string {
	checks := view.Filter(v.sortedFindings, func(f *verdict.Finding) bool { return f.Verdict == verdict.Undecided && !f.New.Bad() })
	var texts []string
	if v.Verdict != verdict.Pass {
		texts = append(texts, v.resolvedText())
	}
	if len(checks) > 0 {
		cases := view.Distinct(view.Map(checks, func(f *verdict.Finding) string { return view.CaseName(f.Name) }))
		texts = append(texts, fmt.Sprintf("%d of %s could not be decided (%s)", len(checks), view.Plural(len(v.Findings), "check"), view.Join(", ", view.FirstLines(cases, 4)...)))
	}
	reasons := slices.Concat(view.Map(v.Unresolved, func(row verdict.Row) string { return row.Reason }), view.Map(checks, func(f *verdict.Finding) string { return f.Reason }))
	if len(view.Distinct(reasons)) == 1 && len(texts) > 0 {
		texts = append(texts, "the rest: "+reasons[0])
	}
	return view.Join("; ", texts...)
}

// nextStep returns the one command that would tell the user most.
func (v *View) nextStep() page.Step {
	old, new := v.old[0], v.new[0]
	setup := suggest.Recorded(old, new)
	// Two runs of one DRIVER, taken before and after an upgrade, cannot be loaded side by side.
	loadable := old.Format > 0 && new.Format > 0 && (v.Method == verdict.Paired || setup.Old.Driver != setup.New.Driver)
	loadable = loadable && len(new.Command) == 0 // These commands are for accelbench's own benchmarks.
	groups := v.groups()
	if len(groups) > 0 && groups[0].Fails {
		worst := groups[0].Items[0]
		if loadable && worst.Verdict == verdict.Slower {
			return page.Step{Purpose: "To see why the worst one changed", Command: setup.Pair("explain", "--bench", v.selecting(worst.Name))}
		}
		failures := v.failures()
		at := slices.IndexFunc(failures, func(f failure) bool { return f.Name == worst.Name })
		return v.stepFor(failures[at])
	}
	if !loadable || v.Method == verdict.Paired || len(v.Unresolved) == 0 {
		return page.Step{}
	}
	step := page.Step{Purpose: "To decide the rest, measure both drivers side by side", Command: setup.Pair("ab")}
	if at := slices.IndexFunc(groups, isUnconfirmed); at >= 0 {
		cases := view.Distinct(view.Map(groups[at].Names(), func(name string) string { return v.selecting(record.CaseOf(name)) }))
		step.Purpose, step.Command = "To confirm the worst, measure both drivers side by side", setup.Pair("ab", "--bench", view.Join("|", cases...))
	}
	return step
}

// selecting returns a pattern for name. That is the name itself, which is easier to read, unless it would select other rows too.
func (v *View) selecting(name string) string {
	plain, err := pattern.Compile(name)
	exact, _ := pattern.Compile(pattern.Exactly(name))
	if err != nil || slices.ContainsFunc(v.Rows, func(row verdict.Row) bool { return plain.Match(row.Name) != exact.Match(row.Name) }) {
		return pattern.Exactly(name)
	}
	return name
}

type groupJSON struct {
	Title   string          `json:"title"`
	Verdict verdict.Verdict `json:"verdict"`
	Fails   bool            `json:"fails"`
	Names   []string        `json:"names"`
}

func (v *View) groupsJSON(wanted func(group.Group) bool) []groupJSON {
	groups := []groupJSON{}
	for _, g := range v.groups() {
		if wanted(g) {
			groups = append(groups, groupJSON{g.Title, g.Verdict, g.Fails, g.Names()})
		}
	}
	return groups
}
