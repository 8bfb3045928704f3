// Package compare builds the report of "accelbench compare" and "accelbench ab"
// from a [verdict.Comparison]. The fleet view reuses its tables for a roll-out.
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

// A View is a comparison with its rows and findings sorted, worst first.
// The sorted rows include a secondary unit only where it says more than the benchmark's time.
type View struct {
	*verdict.Comparison
	old, new       []*record.Run
	SortedRows     []*verdict.Row
	sortedFindings []*verdict.Finding
	grouped        []group.Group
	// repeatsTime holds the counts, rates and the like that say nothing beyond their benchmark's time.
	repeatsTime map[*verdict.Row]bool
}

func NewView(c *verdict.Comparison, old, new []*record.Run) *View {
	v := &View{Comparison: c, old: old, new: new, repeatsTime: map[*verdict.Row]bool{}}
	primary := map[verdict.Subject]verdict.Judgement{}
	for _, row := range c.Rows {
		if row.Unit == record.Seconds {
			primary[row.Subject] = row.Judgement
		}
	}
	for i := range c.Rows {
		row, main := &c.Rows[i], primary[c.Rows[i].Subject]
		adds := (row.Fails || moved(row) || row.Suspect) && (row.Verdict != main.Verdict || row.Fails != main.Fails || row.Suspect)
		if row.Advisory && row.Secondary {
			adds = moved(row) && (row.Verdict != main.Verdict || pool.IsFootprint(row.Unit))
			v.repeatsTime[row] = !adds
		}
		if !row.Secondary || adds {
			v.SortedRows = append(v.SortedRows, row)
		}
	}
	for i := range c.Findings {
		v.sortedFindings = append(v.sortedFindings, &c.Findings[i])
	}
	slices.SortStableFunc(v.SortedRows, func(a, b *verdict.Row) int {
		return cmp.Or(bySeverity(a.Judgement, b.Judgement), cmp.Compare(effect(b), effect(a)))
	})
	slices.SortStableFunc(v.sortedFindings, func(a, b *verdict.Finding) int { return bySeverity(a.Judgement, b.Judgement) })
	return v
}

// New reports what [verdict.Compare] makes of old and new. It is a gate.
func New(old, new []*record.Run, options verdict.Options) (*page.Document, error) {
	c, err := verdict.Compare(old, new, options)
	if err != nil {
		return nil, err
	}
	v := NewView(c, old, new)
	doc := &page.Document{Verdict: c.Verdict, Warnings: c.Warnings, JSON: v.encode, CSV: v.CSVTable, JUnit: v.TestCases}
	doc.Title, doc.Tone = v.Headline()
	doc.Summary = slices.Concat(v.Worst(), v.hidingText(), v.counts(), v.caveats())
	doc.BriefTitle, doc.Brief, doc.Next = v.BriefTitle(), v.Brief(v.sidesText(), view.Map(c.DeviceChanges, DeviceChangeText), v.caveats()), v.nextStep()
	v.AddTables(doc)
	v.addPictures(doc)
	doc.Add("Reproduce", v.reproduction()...)
	doc.Add("What else differs", v.differenceTable())
	doc.Add("Devices", v.Devices())
	doc.AddDetail("Controls", v.controlTable())
	return doc, nil
}

func bySeverity(a, b verdict.Judgement) int { return cmp.Compare(view.Severity(a), view.Severity(b)) }

// effect is the size of a row's change, whichever its direction.
func effect(row *verdict.Row) float64 { return math.Abs(math.Log(row.Ratio)) }

// Headline returns the title of the report, which states the verdict.
func (v *View) Headline() (string, page.Tone) {
	switch v.Verdict {
	case verdict.Pass:
		return "PASS: " + cmp.Or(v.resolvedText(), "no check got worse"), page.Good
	case verdict.Inconclusive:
		if slices.ContainsFunc(v.Rows, func(row verdict.Row) bool { return row.Suspect || row.Tallied }) ||
			slices.ContainsFunc(v.Findings, func(f verdict.Finding) bool { return f.Suspect }) {
			return "UNDECIDED: " + v.Reason, page.Warn
		}
		return "UNDECIDED: no regression was found, but " + v.Reason, page.Warn
	}
	return "FAIL: " + view.CountVerdicts(v.failures(), func(f failure) verdict.Verdict { return f.Verdict }), page.Bad
}

// A failure is a row or a finding that fails the gate.
type failure struct {
	verdict.Subject
	verdict.Judgement
	description string
	old, new    *record.Run
}

func (v *View) failures() []failure {
	var failures []failure
	for _, row := range v.SortedRows {
		if row.Fails {
			failures = append(failures, failure{row.Subject, row.Judgement, describeRow(row), row.Old.Run, row.New.Run})
		}
	}
	for _, f := range v.sortedFindings {
		if f.Fails {
			failures = append(failures, failure{f.Subject, f.Judgement, describeFinding(f), f.Old.Run, f.New.Run})
		}
	}
	slices.SortStableFunc(failures, func(a, b failure) int { return bySeverity(a.Judgement, b.Judgement) })
	return failures
}

// Worst describes the three worst failures, one to a line.
func (v *View) Worst() []string {
	return view.Map(view.First(v.failures(), 3), func(f failure) string {
		return fmt.Sprintf("%s %s: %s", view.SubjectText(f.Subject), f.Verdict, f.description)
	})
}

// RowCounts returns a sentence that counts the rows by verdict, or "" if there are no rows.
func (v *View) RowCounts() string {
	if len(v.Rows) == 0 {
		return ""
	}
	return "Rows: " + view.CountVerdicts(v.SortedRows, func(row *verdict.Row) verdict.Verdict { return row.Verdict }) + "."
}

func (v *View) counts() []string {
	line := view.Join(" ", sideText(v.old)+" → "+sideText(v.new)+".", v.RowCounts())
	if len(v.Findings) > 0 {
		line += " Findings: " + view.CountVerdicts(v.sortedFindings, func(f *verdict.Finding) verdict.Verdict { return f.Verdict }) + "."
	}
	if v.Unsupported > 0 {
		line += fmt.Sprintf(" Unsupported on both sides: %d.", v.Unsupported)
	}
	return []string{line}
}

func (v *View) caveats() []string {
	var lines []string
	switch v.Method {
	case verdict.Paired:
		lines = append(lines, "The sides ran in lock-step, so changes in the machine cancel out.")
	case verdict.ByControls:
		lines = append(lines, fmt.Sprintf("The sides ran separately; beyond their noise, the controls show that the machine moved by %.1f%%.", 100*v.Drift))
	case verdict.ByRows:
		lines = append(lines, fmt.Sprintf("The sides ran separately, with no controls; the typical row moved by %.1f%%, which is taken for drift.", 100*v.Drift))
	case verdict.SamplesOnly:
		if slices.ContainsFunc(v.SortedRows, func(row *verdict.Row) bool { return !row.Exact }) {
			lines = append(lines, "The sides ran separately, with no controls and few rows; drift is unknown.")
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

func (v *View) rowsWith(verdicts ...verdict.Verdict) []*verdict.Row {
	return view.Filter(v.SortedRows, func(row *verdict.Row) bool { return slices.Contains(verdicts, row.Verdict) })
}

// sideText names a side by its driver's label and its file.
func sideText(runs []*record.Run) string {
	text := runs[0].Source
	if label := runs[0].Label; label != "" {
		text = view.Join(" ", label, view.Parenthesised(text))
	}
	if len(runs) > 1 {
		text += " and " + view.Plural(len(runs)-1, "more run")
	}
	return text
}

func describeRow(row *verdict.Row) string {
	if math.IsNaN(row.Ratio) {
		return row.Reason
	}
	text := fmt.Sprintf("%s in %s, %s → %s", view.ChangeText(row.Ratio), row.Unit, view.FormatValue(row.Old.Median, row.Unit), view.FormatValue(row.New.Median, row.Unit))
	return view.Join("; ", text, row.Reason)
}

func describeFinding(f *verdict.Finding) string {
	return view.Join("; ", view.AnswerText(f.Old)+" → "+view.AnswerText(f.New), f.Reason)
}

// caption names both sides, and what they ran on.
func (v *View) caption() []string {
	return slices.Concat([]string{sideText(v.old) + " → " + sideText(v.new)}, v.Devices())
}

func (v *View) Devices() page.List {
	var lines page.List
	for i, run := range slices.Concat(v.old, v.new) {
		side := "old"
		if i >= len(v.old) {
			side = "new"
		}
		for _, d := range run.Devices {
			lines = append(lines, side+": "+view.Join(", ", d.Backend, pool.DriverName(d.Driver, d.Version), view.Join(" ", d.Name, view.Parenthesised(view.DeviceCaveat(d)))))
		}
	}
	return view.Distinct(lines)
}
