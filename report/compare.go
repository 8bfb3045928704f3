package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

// verdictOrder lists the verdicts from the most alarming down.
var verdictOrder = []verdict.Verdict{
	verdict.Broke, verdict.Missing, verdict.Slower, verdict.Changed, verdict.Fixed,
	verdict.Faster, verdict.New, verdict.Undecided, verdict.Same,
}

// A comparisonView is a comparison with its rows and findings sorted, worst first.
type comparisonView struct {
	*verdict.Comparison
	old, new []*record.Run
	rows     []*verdict.Row
	findings []*verdict.Finding
}

func newComparisonView(c *verdict.Comparison, old, new []*record.Run) *comparisonView {
	v := &comparisonView{Comparison: c, old: old, new: new}
	for i := range c.Rows {
		v.rows = append(v.rows, &c.Rows[i])
	}
	for i := range c.Findings {
		v.findings = append(v.findings, &c.Findings[i])
	}
	slices.SortStableFunc(v.rows, func(a, b *verdict.Row) int {
		return cmp.Or(byAlarm(a.Judgement, b.Judgement), cmp.Compare(effect(b), effect(a)))
	})
	slices.SortStableFunc(v.findings, func(a, b *verdict.Finding) int { return byAlarm(a.Judgement, b.Judgement) })
	return v
}

// Compare reports what [verdict.Compare] makes of old and new. It is a gate.
func Compare(old, new []*record.Run, options verdict.Options) (*Report, error) {
	c, err := verdict.Compare(old, new, options)
	if err != nil {
		return nil, err
	}
	v := newComparisonView(c, old, new)
	r := &Report{Verdict: c.Verdict, Warnings: c.Warnings, json: v.encode, csv: v.csvTable, junit: v.testCases}
	r.title, r.tone = v.headline()
	r.summary = slices.Concat(v.worst(), v.counts(), v.caveats())
	v.addTables(r)
	v.addPictures(r)
	r.add("Reproduce", v.reproduction()...)
	r.add("What else differs", v.differenceTable())
	r.add("Devices", v.devices())
	r.addDetail("Controls", v.controlTable())
	return r, nil
}

func byAlarm(a, b verdict.Judgement) int {
	rank := func(j verdict.Judgement) int {
		if j.Fails {
			return slices.Index(verdictOrder, j.Verdict) - len(verdictOrder)
		}
		return slices.Index(verdictOrder, j.Verdict)
	}
	return cmp.Compare(rank(a), rank(b))
}

// effect is the size of a row's change, whichever its direction.
func effect(row *verdict.Row) float64 { return math.Abs(math.Log(row.Ratio)) }

func (v *comparisonView) headline() (string, tone) {
	switch v.Verdict {
	case verdict.Pass:
		undecided := len(v.rowsThat(verdict.Undecided))
		return fmt.Sprintf("PASS: nothing fails the gate at a threshold of %s; %d of %s undecided",
			thresholdText(v.Threshold), undecided, plural(len(v.rows), "row")), toneGood
	case verdict.Inconclusive:
		return "UNDECIDED: no regression was found, but " + v.Reason, toneWarn
	}
	failing := map[verdict.Verdict]int{}
	for _, item := range v.failures() {
		failing[item.Verdict]++
	}
	return "FAIL: " + countsText(failing), toneBad
}

// A failure is a row or a finding that fails the gate.
type failure struct {
	verdict.Subject
	verdict.Judgement
	description string
	old, new    *record.Run
}

func (v *comparisonView) failures() []failure {
	var failures []failure
	for _, row := range v.rows {
		if row.Fails {
			failures = append(failures, failure{row.Subject, row.Judgement, describeRow(row), row.Old.Run, row.New.Run})
		}
	}
	for _, f := range v.findings {
		if f.Fails {
			failures = append(failures, failure{f.Subject, f.Judgement, describeFinding(f), f.Old.Run, f.New.Run})
		}
	}
	slices.SortStableFunc(failures, func(a, b failure) int { return byAlarm(a.Judgement, b.Judgement) })
	return failures
}

func (v *comparisonView) worst() []string {
	const most = 3
	var lines []string
	failures := v.failures()
	for _, f := range failures[:min(len(failures), most)] {
		lines = append(lines, fmt.Sprintf("%s %s: %s", subjectText(f.Subject), f.Verdict, f.description))
	}
	return lines
}

func (v *comparisonView) counts() []string {
	rows, findings := map[verdict.Verdict]int{}, map[verdict.Verdict]int{}
	for _, row := range v.rows {
		rows[row.Verdict]++
	}
	for _, f := range v.findings {
		findings[f.Verdict]++
	}
	line := fmt.Sprintf("%s → %s.", sideText(v.old), sideText(v.new))
	if len(rows) > 0 {
		line += " Rows: " + countsText(rows) + "."
	}
	if len(findings) > 0 {
		line += " Findings: " + countsText(findings) + "."
	}
	if v.Unsupported > 0 {
		line += fmt.Sprintf(" Unsupported on both sides: %d.", v.Unsupported)
	}
	return []string{line}
}

func (v *comparisonView) caveats() []string {
	var lines []string
	switch v.Method {
	case verdict.Paired:
		lines = append(lines, "The sides ran in lock-step, so changes in the machine cancel out.")
	case verdict.ByControls:
		lines = append(lines, fmt.Sprintf("The sides ran separately; the controls show that the machine moved by up to %.1f%%.", 100*v.Drift))
	case verdict.ByRows:
		lines = append(lines, fmt.Sprintf("The sides ran separately, with no controls; the typical row moved by %.1f%%, which is taken for drift.", 100*v.Drift))
	case verdict.SamplesOnly:
		if slices.ContainsFunc(v.rows, func(row *verdict.Row) bool { return !row.Exact }) {
			lines = append(lines, "The sides ran separately, with no controls and few rows; drift is unknown.")
		}
	}
	if v.Vouched > 0 {
		lines = append(lines, fmt.Sprintf("These runs are too noisy for a threshold of %s. They can vouch for %.0f%%: use --threshold %.0[2]f.", thresholdText(v.Threshold), 100*v.Vouched))
	}
	if v.Verdict == verdict.Fail && slices.ContainsFunc(slices.Concat(v.old, v.new), func(r *record.Run) bool { return r.Partial }) {
		lines = append(lines, "A side is partial, so more may be wrong than is shown.")
	}
	if v.SameLibraries {
		lines = append(lines, "Both sides loaded the same libraries.")
	}
	return lines
}

func (v *comparisonView) rowsThat(verdicts ...verdict.Verdict) []*verdict.Row {
	var rows []*verdict.Row
	for _, row := range v.rows {
		if slices.Contains(verdicts, row.Verdict) {
			rows = append(rows, row)
		}
	}
	return rows
}

func countsText(counts map[verdict.Verdict]int) string {
	var parts []string
	for _, v := range verdictOrder {
		if counts[v] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[v], v))
		}
	}
	return strings.Join(parts, ", ")
}

func thresholdText(threshold float64) string { return fmt.Sprintf("%.4g%%", 100*threshold) }

// sideText names a side by its driver's label and its file.
func sideText(runs []*record.Run) string {
	text := runs[0].Source
	if label := runs[0].Label; label != "" && text != "" {
		text = fmt.Sprintf("%s (%s)", label, text)
	} else if label != "" {
		text = label
	}
	if len(runs) > 1 {
		text += " and " + plural(len(runs)-1, "more run")
	}
	return text
}

// subjectText leaves out the package, which tables show where it matters.
func subjectText(s verdict.Subject) string {
	if where := strings.TrimSpace(s.Driver + " " + s.Device); where != "" {
		return fmt.Sprintf("%s [%s]", s.Name, where)
	}
	return s.Name
}

func describeRow(row *verdict.Row) string {
	if math.IsNaN(row.Ratio) {
		return row.Reason
	}
	text := fmt.Sprintf("%s in %s, %s → %s", changeText(row.Ratio), row.Unit, formatValue(row.Old.Median, row.Unit), formatValue(row.New.Median, row.Unit))
	if row.Reason != "" {
		text += "; " + row.Reason
	}
	return text
}

func describeFinding(f *verdict.Finding) string {
	text := answerText(f.Old) + " → " + answerText(f.New)
	if f.Reason != "" {
		text += "; " + f.Reason
	}
	return text
}

func answerText(a verdict.Answer) string {
	switch {
	case a.Run == nil:
		return "absent"
	case a.Fault.Bad():
		return string(a.Fault)
	case a.Inconclusive:
		return "inconclusive"
	case a.Value == "" || a.Value == string(a.Status):
		return string(a.Status)
	case a.Status == record.Info:
		return a.Value
	}
	return fmt.Sprintf("%s (%s)", a.Status, a.Value)
}

func changeText(ratio float64) string {
	if math.IsInf(ratio, 1) {
		return "up from 0"
	}
	return formatRatio(ratio)
}

// caption names both sides, and what they ran on.
func (v *comparisonView) caption() []string {
	return slices.Concat([]string{sideText(v.old) + " → " + sideText(v.new)}, v.devices())
}

func (v *comparisonView) devices() list {
	var lines list
	for i, run := range slices.Concat(v.old, v.new) {
		side := "old"
		if i >= len(v.old) {
			side = "new"
		}
		for _, d := range run.Devices {
			line := side + ": " + joinWords(", ", d.Backend, joinWords(" ", d.Driver, d.Version), joinWords(" ", d.Name, parenthesised(deviceCaveat(d))))
			if !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
		}
	}
	return lines
}
