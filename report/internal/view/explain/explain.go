// Package explain builds the report of "accelbench explain", and the ticket that goes with it.
package explain

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/accelbench/accelbench/report/evidence"
	"github.com/accelbench/accelbench/report/internal/page"
	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

// Sides are the runs of the two drivers.
type Sides struct {
	Old, New *record.Run
	// Distribution names the operating system, for the ticket.
	Distribution string
}

// An Inquiry is a paired comparison, with the means to look into its benchmarks.
type Inquiry struct {
	Sides
	Options verdict.Options
	// Summaries says, by its name, what each case measures.
	Summaries map[string]string
	// Examine gathers the evidence on a benchmark or check. It is called for the worst first.
	Examine func(name string) (evidence.Evidence, error)
	// Next is the command that writes a ticket, or nil if one is being written.
	Next []string
}

// maxExamined bounds the command's time, since examining a benchmark takes seconds.
const maxExamined = 6

// A result is one benchmark or check.
type result struct {
	name string
	// rows holds a benchmark's units, with the time first. finding is set for a check.
	rows    []*verdict.Row
	finding *verdict.Finding
	evidence.Evidence
	costs
}

type explanation struct {
	Inquiry
	comparison *verdict.Comparison
	// results were examined, worst first. The others were selected too.
	results, others []*result
}

// New examines the results that changed most. It returns the report and the ticket.
func New(inquiry Inquiry) (report, ticket *page.Document, err error) {
	comparison, err := verdict.Compare([]*record.Run{inquiry.Old}, []*record.Run{inquiry.New}, inquiry.Options)
	if err != nil {
		return nil, nil, err
	}
	all := resultsOf(comparison)
	if len(all) == 0 {
		return nil, nil, errors.New("nothing to explain: neither driver runs what --bench selects, or it selects only the harness's own rows")
	}
	e := &explanation{Inquiry: inquiry, comparison: comparison, results: view.First(all, maxExamined)}
	e.others = all[len(e.results):]
	for _, r := range e.results {
		if r.Evidence, err = inquiry.Examine(r.name); err != nil {
			return nil, nil, err
		}
		if r.timed() {
			r.costs = costsOf(r.Profiles, r.rows)
		}
	}
	return e.report(), e.ticket(), nil
}

// resultsOf returns what was compared, worst first.
func resultsOf(c *verdict.Comparison) (all []*result) {
	byName := map[string]*result{}
	named := func(name string) *result {
		if byName[name] == nil {
			byName[name] = &result{name: name}
			all = append(all, byName[name])
		}
		return byName[name]
	}
	for i := range c.Findings {
		named(c.Findings[i].Name).finding = &c.Findings[i]
	}
	for i := range c.Rows {
		if r, row := named(c.Rows[i].Name), &c.Rows[i]; row.Unit == record.Seconds {
			r.rows = slices.Insert(r.rows, 0, row)
		} else {
			r.rows = append(r.rows, row)
		}
	}
	slices.SortStableFunc(all, func(a, b *result) int {
		return cmp.Or(a.severity()-b.severity(), cmp.Compare(b.size(), a.size()))
	})
	return all
}

// judgement returns the worst among the result's units.
func (r *result) judgement() verdict.Judgement {
	if r.finding != nil {
		return r.finding.Judgement
	}
	worst := r.rows[0].Judgement
	for _, row := range r.rows {
		if row.Fails && !worst.Fails {
			worst = row.Judgement
		}
	}
	return worst
}

// severity puts a fault that both drivers have, and a likely slowdown, before an improvement.
func (r *result) severity() int {
	j := r.judgement()
	if !j.Fails && (r.faulty() || r.finding == nil && r.rows[0].Suspect) {
		j.Verdict = verdict.Slower
	}
	return view.Severity(j)
}

// faulty reports whether the new driver gave a wrong result or none.
func (r *result) faulty() bool {
	if r.finding != nil {
		return r.finding.New.Bad()
	}
	return r.rows[0].New.Outcome.Bad()
}

func (r *result) size() float64 { return math.Abs(math.Log(r.ratio())) }

// ratio returns new over old, or NaN.
func (r *result) ratio() float64 {
	if r.finding != nil {
		return math.NaN()
	}
	return r.rows[0].Ratio
}

// timed reports whether both drivers gave a time.
func (r *result) timed() bool {
	return r.finding == nil && r.rows[0].Unit == record.Seconds && r.rows[0].Old.Outcome == record.OK && r.rows[0].New.Outcome == record.OK
}

const shownOnScreen = 12

func (e *explanation) report() *page.Document {
	first := e.results[0]
	doc := &page.Document{Title: e.headline(first), Warnings: e.comparison.Warnings, JSON: e.writeJSON, CSV: e.csv}
	if first.judgement().Fails {
		doc.Tone = page.Bad
	}
	others := view.Map(e.results[1:], e.inShort)
	doc.AddDigest("", 8, page.List(page.Texts(e.causes(first)...)))
	doc.AddDigest(first.functionsTitle(), 2, e.table("function", first.functions, first.unit, shownOnScreen))
	doc.AddDigest("Each operation", 5, e.table("", first.totals, "", math.MaxInt))
	doc.AddDigest(syscallsTitle, 1, e.table("system call", first.syscalls, "", shownOnScreen))
	doc.AddDigest("Also selected", 1, page.List(page.Texts(append([]string{e.leftOut()}, others...)...)))
	doc.AddDigest("Notes", 2, page.List(page.Texts(append(e.reproducedRow(first), e.notes(first)...)...)))
	doc.Next = page.Step{Purpose: "To write a ticket with a picture and a reproducer", Command: e.Next}
	for i, r := range e.results {
		title := ""
		if i > 0 {
			title = e.headline(r)
		}
		doc.Add(title, append([]page.Block{page.List(append(e.causes(r), e.reproducedRow(r)...))}, e.picture(i, r)...)...)
		if r.Kernel != nil {
			e.addExhibit(doc, *r.Kernel)
		}
		e.addTables(doc, r, math.MaxInt)
	}
	doc.Add("Not examined", page.Paragraph(e.leftOut()), page.List(view.Map(e.others, e.headline)))
	return doc
}

func (e *explanation) addTables(doc *page.Document, r *result, limit int) {
	doc.Add("Each operation", e.table("", r.totals, "", math.MaxInt))
	doc.Add(r.functionsTitle(), e.table("function", r.functions, r.unit, limit))
	doc.Add("By library", e.table("library", r.libraries, r.unit, limit))
	if r.unit == instructions {
		doc.Add(sampledTitle, e.table("function", r.sampled, record.Seconds, min(limit, shownOnScreen)))
	}
	doc.Add(syscallsTitle, e.table("system call", r.syscalls, "", limit))
	doc.Add("Notes", page.List(e.notes(r)))
}

func (e *explanation) leftOut() string {
	if len(e.others) == 0 {
		return ""
	}
	counts := view.Tally(e.others, func(r *result) string { return string(r.judgement().Verdict) })
	return fmt.Sprintf("Only the worst %d were examined. Narrow --bench to see the other %d (%s).", len(e.results), len(e.others), counts)
}

const (
	syscallsTitle = "System calls in each operation"
	sampledTitle  = "Time in each operation by function, from samples"
)

func (c *costs) functionsTitle() string {
	if c.unit == instructions {
		return "Instructions in each operation by function, largest growth first"
	}
	return sampledTitle
}

func (e *explanation) table(what string, changes []change, unit string, limit int) *page.Table {
	t := page.NewTable(what, "library", e.Old.Label, e.New.Label, "change")
	for _, c := range view.First(changes, limit) {
		t.Add(slices.Insert(c.cells(cmp.Or(c.unit, unit)), 1, page.TextCell(c.library))...)
	}
	return t.WithoutBlankColumns()
}

func (c change) cells(unit string) []page.Cell {
	growth := amount(math.Abs(c.growth()), unit)
	if c.growth() > 0 {
		growth = "+" + growth
	} else if c.growth() < 0 {
		growth = "-" + growth
	}
	return []page.Cell{page.TextCell(c.name), page.NumberCell(c.old, amount(c.old, unit)), page.NumberCell(c.new, amount(c.new, unit)), page.NumberCell(c.growth(), growth)}
}

// amount writes a time or a size in its unit, and a count in full.
func amount(v float64, unit string) string {
	switch {
	case v == 0:
		return "0"
	case pool.IsTime(unit), pool.IsBytes(unit):
		return view.FormatValue(v, unit)
	}
	return view.FormatNumber(v)
}
