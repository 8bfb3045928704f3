package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/accelbench/accelbench/report/internal/page"
	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/internal/view/group"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

func moved(row *verdict.Row) bool {
	return row.Verdict == verdict.Slower || row.Verdict == verdict.Faster
}

func fails(g group.Group) bool { return g.Fails }

func isChange(g group.Group) bool { return g.Verdict != verdict.Same && g.Verdict != verdict.Undecided }

func isUnconfirmed(g group.Group) bool { return g.Unconfirmed }

func (v *View) headline() (string, page.Tone) {
	switch {
	case v.Verdict == verdict.Pass:
		return "PASS: " + cmp.Or(v.resolvedText(), "no check got worse"), page.Good
	case v.Verdict == verdict.Fail:
		return "FAIL: " + group.Count(v.Changes(fails)), page.Bad
	case slices.ContainsFunc(v.Rows, func(row verdict.Row) bool { return row.Suspect || row.Tallied }),
		slices.ContainsFunc(v.Findings, func(f verdict.Finding) bool { return f.Suspect }):
		return "UNDECIDED: " + v.Reason, page.Warn
	}
	return "UNDECIDED: no regression was found, but " + v.Reason, page.Warn
}

// AddSummary starts the document with the verdict, the answer in plain words and in a picture, and then the changes by name.
// The upsets are changes beside the driver's that are too large to be overlooked. The caveats say how far to trust it.
func (v *View) AddSummary(doc *page.Document, sides string, upsets, caveats []string) {
	doc.Title, doc.Tone = v.headline()
	doc.AddSummary("", page.AnswerWeight, page.Sentences(page.Texts(slices.Concat([]string{sides}, v.Answer(v.sides()), v.untold())...)))
	doc.AddSummary("More than the driver changed", 2, page.List(upsets))
	doc.AddSummary("", 1, page.Picture{Name: "changes", Draw: v.changesChart})
	doc.AddSummary("Why it fails, by name", 2, page.List(v.Titles(fails)))
	doc.AddSummary("What looks worse, but is not confirmed", 1, page.List(v.Titles(isUnconfirmed)))
	if v.Verdict != verdict.Pass && v.Benchmarks > 0 {
		caveats = slices.Insert(caveats, 0, v.resolvedText()+".")
	}
	doc.AddSummary("How sure this is", 2, page.List(caveats))
	doc.AddSummary("Other changes, by name", 1, page.List(v.Titles(func(g group.Group) bool { return !g.Fails && (isChange(g) || g.Bad && !g.WasBad) })))
	doc.AddSummary("Where a larger loss could hide", 1, page.List(v.hidingCases()))
}

// sides names the sides by their drivers if that tells them apart, and else by their labels.
func (v *View) sides() group.Sides {
	runs := slices.Concat(v.new, v.old)
	measured := map[string]bool{}
	for _, row := range v.Rows {
		measured[record.Key(row.Name, "backend")] = true
	}
	for _, f := range v.Findings {
		measured[record.Key(f.Name, "backend")] = true
	}
	drivers := func(run *record.Run) []string {
		devices := view.Filter(run.Devices, func(d record.Device) bool { return measured[d.Backend] })
		return view.Map(devices, func(d record.Device) string { return pool.DriverName(d.Driver, d.Version) })
	}
	for _, names := range []func(*record.Run) []string{drivers, func(run *record.Run) []string { return []string{run.Label} }} {
		old, new := view.Distinct(slices.Concat(view.Map(v.old, names)...)), view.Distinct(slices.Concat(view.Map(v.new, names)...))
		if len(old) == 1 && len(new) == 1 && old[0] != new[0] && old[0] != "" && new[0] != "" {
			return group.Sides{Old: old[0], New: new[0], Runs: runs}
		}
	}
	return group.Sides{Old: "the old side", New: unnamed, Runs: runs}
}

const unnamed = "The new side"

// sidesText names both sides, and says if either is not a GPU.
func (v *View) sidesText() string {
	sides := v.sides()
	if sides.New == unnamed {
		files := func(runs []*record.Run) string {
			return view.Join(" and ", view.FirstLines(view.Map(runs, func(run *record.Run) string { return run.Source }), 2)...)
		}
		sides.Old, sides.New = files(v.old), files(v.new)
	}
	return view.Join(" ", "From "+sides.Old+" to "+sides.New+".", view.NoGPUText(sides.Runs))
}

// untold says what the runs could not tell, with the reason if all of it has the same.
func (v *View) untold() (sentences []string) {
	say := func(text string, reasons []string) {
		if reasons = view.Distinct(reasons); len(reasons) == 1 {
			text = view.Join(": ", text, reasons[0])
		}
		sentences = append(sentences, "Could not tell whether "+text+".")
	}
	if n := len(v.Unresolved); n > 0 {
		say(fmt.Sprintf("%d of %s got over %s slower", n, view.Plural(v.Benchmarks, "benchmark"), view.ThresholdText(v.Threshold)),
			view.Map(v.Unresolved, func(row verdict.Row) string { return row.Reason }))
	}
	if checks := view.Filter(v.sortedFindings, func(f *verdict.Finding) bool { return f.Verdict == verdict.Undecided && !f.New.Bad() }); len(checks) > 0 {
		cases := view.Distinct(view.Map(checks, func(f *verdict.Finding) string { return view.CaseName(f.Name) }))
		say(fmt.Sprintf("%d of %s changed (%s)", len(checks), view.Plural(len(v.Findings), "check"), view.Join(", ", view.FirstLines(cases, 4)...)),
			view.Map(checks, func(f *verdict.Finding) string { return f.Reason }))
	}
	return sentences
}

func (v *View) caveats() []string {
	var lines []string
	switch v.Method {
	case verdict.Paired:
		lines = append(lines, "The two sides took turns, so changes in the machine's speed cancel out.")
	case verdict.ByControls:
		lines = append(lines, fmt.Sprintf("The sides ran at different times, and the machine's own speed moved by %.1f%% between them.", 100*v.Drift))
	case verdict.ByRows:
		lines = append(lines, fmt.Sprintf("The sides ran at different times. The typical benchmark moved by %.1f%%, which is put down to the machine.", 100*v.Drift))
	case verdict.SamplesOnly:
		if slices.ContainsFunc(v.SortedRows, func(row *verdict.Row) bool { return !row.Exact }) {
			lines = append(lines, "The sides ran at different times, and nothing shows how far the machine's own speed moved.")
		}
	}
	if v.Advice != "" {
		lines = append(lines, v.Advice)
	}
	if v.Verdict == verdict.Fail && pool.Runs(slices.Concat(v.old, v.new)).Partial() {
		lines = append(lines, "A side is partial, so more may be wrong than is shown.")
	}
	if old, new := v.old[0], v.new[0]; pool.LockStep(v.old, v.new) && pool.IsSystem(old) != pool.IsSystem(new) {
		lines = append(lines, "Of the system's backends, only those that the other driver serves were compared.")
	}
	if v.SameLibraries {
		lines = append(lines, "Both sides loaded the same libraries.")
	}
	return lines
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
func (v *View) hidingCases() (lines []string) {
	const casesPerLine = 3
	// The result is NaN if any row has no interval.
	worst := func(rows []verdict.Row) float64 {
		return slices.Max(view.Map(rows, func(row verdict.Row) float64 {
			return max(view.TowardsWorse(row.Low, row.HigherIsBetter), view.TowardsWorse(row.High, row.HigherIsBetter))
		}))
	}
	cases := pool.GroupBy(v.Unresolved, func(row verdict.Row) string { return view.CaseName(row.Name) })
	slices.SortStableFunc(cases, func(a, b []verdict.Row) int { return cmp.Compare(worst(b), worst(a)) })
	for some := range slices.Chunk(cases, casesPerLine) {
		lines = append(lines, view.Join(", ", view.Map(some, func(rows []verdict.Row) string {
			if math.IsNaN(worst(rows)) {
				return view.CaseName(rows[0].Name) + " (not measured enough)"
			}
			return view.CaseName(rows[0].Name) + " (up to " + view.ChangeText(worst(rows)) + ")"
		})...))
	}
	return lines
}
