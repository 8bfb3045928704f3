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
	// Set holds what changed, what looks worse but is unconfirmed, and the faults of both sides.
	group.Set
}

func NewView(c *verdict.Comparison, old, new []*record.Run) *View {
	v := &View{Comparison: c, old: old, new: new}
	primary, slower := map[verdict.Subject]verdict.Judgement{}, map[verdict.Subject]bool{}
	for _, row := range c.Rows {
		if row.Unit == record.Seconds {
			primary[row.Subject] = row.Judgement
		}
		slower[row.Subject] = slower[row.Subject] || row.Verdict == verdict.Slower && !row.Advisory
	}
	var items []group.Item
	for i := range c.Rows {
		row, main := &c.Rows[i], primary[c.Rows[i].Subject]
		adds := (row.Fails || moved(row) || row.Suspect) && (row.Verdict != main.Verdict || row.Fails != main.Fails || row.Suspect)
		if row.Advisory {
			adds = moved(row) && (row.Verdict != main.Verdict || pool.IsFootprint(row.Unit))
		}
		if row.Secondary && !adds {
			continue
		}
		v.SortedRows = append(v.SortedRows, row)
		// A benchmark that is slower in one unit needs no second sentence for looking so in another.
		if moved(row) || row.Suspect && !slower[row.Subject] && !math.IsNaN(row.Low) {
			items = append(items, group.OfRow(row))
		} else if !row.Secondary || row.Fails {
			items = append(items, group.OfOutcome(row))
		}
	}
	for i := range c.Findings {
		v.sortedFindings, items = append(v.sortedFindings, &c.Findings[i]), append(items, group.OfFinding(&c.Findings[i]))
	}
	v.Set = group.Find(items)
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
	doc := &page.Document{Verdict: c.Verdict, Warnings: c.Warnings, JSON: v.encode, CSV: v.CSVTable, JUnit: v.TestCases, Next: v.nextStep()}
	v.AddSummary(doc, v.sidesText(), view.Map(c.DeviceChanges, DeviceChangeText), v.caveats())
	doc.AddSummary("What the driver says of itself", 1, page.List(page.Texts(v.limitsText())))
	v.AddFamilies(doc)
	v.AddGrids(doc)
	v.AddTables(doc)
	doc.Add("Reproduce", v.reproduction()...)
	doc.Add("What else differs", differenceTable(v.Differences))
	doc.Add("Limits and extensions that differ", differenceTable(v.limitChanges()))
	doc.Add("Devices", v.Devices())
	doc.AddDetail("Work that no driver touches", v.rowTable(view.Map(c.Controls, func(row verdict.Row) *verdict.Row {
		row.Judgement, row.Threshold = verdict.Judgement{}, c.Threshold
		return &row
	})))
	return doc, nil
}

func bySeverity(a, b verdict.Judgement) int { return cmp.Compare(view.Severity(a), view.Severity(b)) }

// effect is the size of a row's change, whichever its direction.
func effect(row *verdict.Row) float64 { return math.Abs(math.Log(row.Ratio)) }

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

func (v *View) Devices() page.List {
	var lines page.List
	for i, run := range slices.Concat(v.old, v.new) {
		side := "old"
		if i >= len(v.old) {
			side = "new"
		}
		for _, d := range run.Devices {
			lines = append(lines, side+": "+view.Join(", ", d.Backend, pool.DriverName(d.Driver, d.Version), view.DeviceName(d)))
		}
	}
	return view.Distinct(lines)
}
