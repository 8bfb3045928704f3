package view

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/report/internal/page"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

// verdictOrder lists the verdicts from the most alarming down.
var verdictOrder = []verdict.Verdict{
	verdict.Broke, verdict.Missing, verdict.Slower, verdict.Changed, verdict.Fixed,
	verdict.Faster, verdict.New, verdict.Undecided, verdict.Same,
}

// Severity ranks a judgement. The lowest is the worst, and what fails the gate comes before all else.
func Severity(j verdict.Judgement) int {
	if j.Fails {
		return slices.Index(verdictOrder, j.Verdict) - len(verdictOrder)
	}
	return slices.Index(verdictOrder, j.Verdict)
}

func ThresholdText(threshold float64) string { return fmt.Sprintf("%.4g%%", 100*threshold) }

// SubjectText names a row or a finding. It leaves out the package, which tables show in a column.
func SubjectText(s verdict.Subject) string {
	if where := strings.TrimSpace(s.Driver + " " + s.Device); where != "" {
		return fmt.Sprintf("%s [%s]", s.Name, where)
	}
	return s.Name
}

// AnswerText describes one side's answer to a check in a few words.
func AnswerText(a verdict.Answer) string {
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

// ChangeText is like [FormatRatio], but also describes a rise from zero.
func ChangeText(ratio float64) string {
	if math.IsInf(ratio, 1) {
		return "up from 0"
	}
	return FormatRatio(ratio)
}

func VerdictCell(j verdict.Judgement) page.Cell {
	c := page.TextCell(string(j.Verdict))
	switch {
	case j.Fails:
		return c.WithTone(page.Bad)
	case j.Verdict == verdict.Faster || j.Verdict == verdict.Fixed:
		return c.WithTone(page.Good)
	case j.Verdict == verdict.Same || j.Verdict == verdict.New:
		return c.WithTone(page.Muted)
	}
	return c.WithTone(page.Warn)
}

// MetricLabel names a benchmark in a picture. It adds the unit, unless that is the usual time per operation.
func MetricLabel(name, unit string, higherIsBetter bool) string {
	switch {
	case unit == record.Seconds:
		return name
	case higherIsBetter:
		unit += ", higher is better"
	}
	return name + " (" + unit + ")"
}

type SubjectJSON struct {
	Name    string `json:"name"`
	Package string `json:"package,omitempty"`
	Driver  string `json:"driver,omitempty"`
	Device  string `json:"device,omitempty"`
}

// Contrast shortens two long values to the stretch where they start to differ.
func Contrast(d verdict.Difference) (old, new string) {
	const limit, lead = 48, 12
	a, b := []rune(d.Old), []rune(d.New)
	shared := 0
	for shared < min(len(a), len(b)) && a[shared] == b[shared] {
		shared++
	}
	shorten := func(value []rune) string {
		if max(len(a), len(b)) > limit && shared > lead {
			value = append([]rune("…"), value[shared-lead:]...)
		}
		if len(value) > limit {
			return string(value[:limit]) + "…"
		}
		return cmp.Or(string(value), Absent)
	}
	return shorten(a), shorten(b)
}
