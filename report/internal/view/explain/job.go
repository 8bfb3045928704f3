package explain

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/accelbench/accelbench/report/evidence"
	"github.com/accelbench/accelbench/report/internal/page"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

// A JobInquiry is what was found out about a user's program. Its runs hold only the drivers and the devices.
type JobInquiry struct {
	Sides
	evidence.Job
	// Next is the command that writes a ticket, or nil if one is being written.
	Next []string
}

// NewJob returns the report and the ticket.
func NewJob(j JobInquiry) (report, ticket *page.Document) { return j.report(), j.ticket() }

// differing returns the kernels that differ, in the order of the program.
func (j JobInquiry) differing() []evidence.Kernel {
	kernels := view.Filter(j.Kernels, func(k evidence.Kernel) bool { return k.Output == evidence.Differs })
	slices.SortStableFunc(kernels, func(a, b evidence.Kernel) int { return a.Place - b.Place })
	return kernels
}

// exhibits returns the kernels that the ticket holds, with those that differ first.
func (j JobInquiry) exhibits() []evidence.Kernel {
	others := view.Filter(j.Kernels, func(k evidence.Kernel) bool { return k.Output != evidence.Differs })
	return view.Filter(append(j.differing(), others...), func(k evidence.Kernel) bool { return k.Exhibit != nil })
}

func (j JobInquiry) kernelCosts() []evidence.Cost {
	return view.Map(j.Kernels, func(k evidence.Kernel) evidence.Cost { return k.Cost })
}

func isWorse(c evidence.Cost) bool { return c.Verdict == verdict.Slower || c.Suspect }

func (j JobInquiry) isBad() bool {
	return len(j.differing()) > 0 || j.Faults[1] != "" || j.Time.Verdict == verdict.Slower
}

func (j JobInquiry) headline() string {
	switch differing := j.differing(); {
	case len(differing) > 0:
		return fmt.Sprintf("%s is the first kernel of %s that differs between %s and %s", differing[0].Name, j.Program, j.Old.Label, j.New.Label)
	case j.Faults[1] != "":
		return fmt.Sprintf("%s fails under %s, and no kernel was found to differ", j.Program, j.New.Label)
	case j.Faults[0] != "":
		return fmt.Sprintf("%s fails under %s, and no kernel was found to differ", j.Program, j.Old.Label)
	case j.Rounds == 0:
		return j.Program + " was not timed"
	}
	return j.timeHeadline(j.Program, j.Time.Verdict, j.Time.Seconds[0], j.Time.Seconds[1], verdict.DefaultThreshold)
}

func secondsText(v float64) string {
	if math.IsNaN(v) {
		return view.Absent
	}
	return amount(v, record.Seconds)
}

func fromTo(seconds evidence.Pair[float64]) string {
	return secondsText(seconds[0]) + " → " + secondsText(seconds[1])
}

// findings returns the sentences under the headline, the most telling first.
func (j JobInquiry) findings() (all []string) {
	for _, k := range j.differing() {
		all = append(all, sentenceOf(k))
		if k.Exhibit != nil {
			all = append(all, k.Exhibit.Remarks...)
		}
	}
	for side, run := range []*record.Run{j.Old, j.New} {
		if j.Faults[side] != "" {
			all = append(all, fmt.Sprintf("Under %s %s. Its times are those of a failing run.", run.Label, j.Faults[side]))
		}
	}
	growth := func(what string, costs []evidence.Cost, more func(evidence.Cost) string) {
		// What is not confirmed is worth a sentence only as a lead on a slower run.
		if at := slices.IndexFunc(costs, func(c evidence.Cost) bool {
			return c.Verdict == verdict.Slower || c.Suspect && isWorse(j.Time) && len(j.differing()) == 0
		}); at >= 0 {
			how := "grew most"
			if costs[at].Verdict != verdict.Slower {
				how = "seems to have grown most, but that is not confirmed"
			}
			all = append(all, fmt.Sprintf("Of the %s, %s %s: %s%s.", what, costs[at].Name, how, fromTo(costs[at].Seconds), more(costs[at])))
		}
	}
	counted := func(noun string) func(evidence.Cost) string {
		return func(c evidence.Cost) string { return fmt.Sprintf(" (%s: %s)", noun, countText(c)) }
	}
	before := len(all)
	growth("kernels", j.kernelCosts(), counted("launches"))
	growth("calls", j.Calls, counted("count"))
	growth("builds", j.Builds, counted("count"))
	growth("libraries", j.Libraries, func(c evidence.Cost) string {
		how := "working"
		if c.Waiting[1]-c.Waiting[0] > c.Growth()/2 {
			how = "waiting"
		}
		if at := slices.IndexFunc(j.Functions, func(f evidence.Cost) bool { return f.Library == c.Name }); at >= 0 && j.Functions[at].Name != unnamed {
			return fmt.Sprintf(", mostly %s, and most in %s", how, j.Functions[at].Name)
		}
		return ", mostly " + how
	})
	if len(all) == before && j.Time.Verdict != "" && len(j.differing()) == 0 {
		all = append(all, fmt.Sprintf("In %s, no part of the program was shown to have grown.", view.Plural(j.Rounds, "round")))
	}
	if len(j.Kernels) > 0 {
		all = append(all, "Outputs of the kernels: "+view.Tally(j.Kernels, func(k evidence.Kernel) string { return string(k.Output) })+".")
	}
	for _, k := range j.exhibits() {
		all = append(all, j.reproduced(k.Exhibit.Reproducer, k.Output != evidence.Differs, k.Seconds[1]/k.Seconds[0])...)
	}
	return all
}

// unnamed stands for the functions of a library that have no symbol.
const unnamed = "…"

func sentenceOf(k evidence.Kernel) string { return k.Name + " " + k.Reason + "." }

func (j JobInquiry) notes() (notes []string) {
	for _, output := range []evidence.Output{evidence.Unknown, evidence.Varies, evidence.Rounding} {
		notes = append(notes, view.Map(view.Filter(j.Kernels, func(k evidence.Kernel) bool { return k.Output == output }), sentenceOf)...)
	}
	return slices.Concat(j.Gaps, notes)
}

func countText(c evidence.Cost) string {
	if old, new := c.Count[0], c.Count[1]; math.IsNaN(old) || math.IsNaN(new) || old == new {
		return fmt.Sprintf("%.0f", count(c))
	}
	return fmt.Sprintf("%.0f → %.0f", c.Count[0], c.Count[1])
}

// count returns that under the old driver, unless only the new has any.
func count(c evidence.Cost) float64 {
	if c.Count[0] > 0 || math.IsNaN(c.Count[1]) {
		return c.Count[0]
	}
	return c.Count[1]
}

// A column is one that a table of costs has before or after the times.
type column struct {
	name string
	cell func(row int, c evidence.Cost) page.Cell
}

func countColumn(name string) column {
	return column{name, func(_ int, c evidence.Cost) page.Cell { return page.NumberCell(count(c), countText(c)) }}
}

var waiting = column{"of which waiting", func(_ int, c evidence.Cost) page.Cell {
	if c.Waiting == (evidence.Pair[float64]{}) {
		return page.TextCell("")
	}
	return page.NumberCell(c.Waiting[1]-c.Waiting[0], fromTo(c.Waiting))
}}

func (j JobInquiry) costTable(what string, costs []evidence.Cost, limit int, more ...column) *page.Table {
	t := page.NewTable(slices.Concat([]string{what, j.Old.Label, j.New.Label, "change", "verdict"}, view.Map(more, func(c column) string { return c.name }))...)
	for i, c := range view.First(costs, limit) {
		cells := change{name: c.Name, old: c.Seconds[0], new: c.Seconds[1]}.cells(record.Seconds)
		for at, v := range []float64{c.Seconds[0], c.Seconds[1], c.Growth()} {
			if math.IsNaN(v) {
				cells[1+at] = page.NumberCell(v, view.Absent)
			}
		}
		cells = append(cells, page.TextCell(string(c.Verdict)))
		for _, column := range more {
			cells = append(cells, column.cell(i, c))
		}
		t.Add(cells...)
	}
	return t.WithoutBlankColumns()
}

const kernelsTitle, buildsTitle = "Time on the device by kernel", "Time by build"

type titledTable struct {
	title  string
	table  *page.Table
	weight int
}

func (j JobInquiry) tables(limit int) []titledTable {
	output := column{"output", func(i int, _ evidence.Cost) page.Cell { return page.TextCell(string(j.Kernels[i].Output)) }}
	library := column{"library", func(_ int, c evidence.Cost) page.Cell { return page.TextCell(c.Library) }}
	return []titledTable{
		{kernelsTitle, j.costTable("kernel", j.kernelCosts(), limit, countColumn("launches"), output), 2},
		{"Time by call", j.costTable("call", j.Calls, limit, countColumn("count")), 1},
		{buildsTitle, j.costTable("kernels", j.Builds, limit, countColumn("count")), 1},
		{"Time by library", j.costTable("library", j.Libraries, limit, waiting), 1},
		{"Time by function", j.costTable("function", j.Functions, min(limit, mostFunctions), library), 1},
	}
}

// mostFunctions leaves out the thousands that had a sample or two.
const mostFunctions = 100

func (j JobInquiry) report() *page.Document {
	doc := &page.Document{Title: j.headline(), JSON: j.writeJSON, CSV: j.csv}
	if j.isBad() {
		doc.Tone = page.Bad
	}
	if doc.Next = (page.Step{Purpose: "To write a ticket", Command: j.Next}); len(j.exhibits()) > 0 {
		doc.Next.Purpose += ", which will hold your kernel's code and data"
	}
	doc.AddDigest("", 8, page.List(page.Texts(j.findings()...)))
	if exhibits := j.exhibits(); len(exhibits) > 0 {
		doc.AddDigest(valuesTitle, 1, j.valueTable(exhibits[0].Exhibit))
	}
	doc.Add("", append([]page.Block{page.List(j.findings())}, j.picture()...)...)
	for _, k := range j.exhibits() {
		j.addExhibit(doc, k)
	}
	for _, part := range j.tables(math.MaxInt) {
		doc.Add(part.title, part.table)
		// Builds are among the calls, and once a kernel differs the screen is for that.
		if part.title == kernelsTitle || part.title != buildsTitle && len(j.differing()) == 0 {
			doc.AddDigest(part.title, part.weight, part.table)
		}
	}
	doc.AddDigest("Notes", 2, page.List(page.Texts(j.notes()...)))
	doc.Add("Notes", page.List(j.notes()))
	return doc
}

func (j JobInquiry) ticket() *page.Document {
	doc := &page.Document{Title: j.headline()}
	if len(j.exhibits()) > 0 {
		doc.Add("", page.Paragraph(holdsUsersCode))
	} else {
		doc.Add("", page.Paragraph("This ticket names the user's program, and its kernels, libraries and functions."))
	}
	device := j.devices()[0]
	doc.Add("", page.List(j.driverFacts(device, j.isBad())))
	doc.Add("What differs", page.List(j.findings()))
	for _, k := range j.exhibits() {
		j.addExhibit(doc, k)
		doc.Add("To reproduce", j.howToBuild(k.Exhibit.Reproducer)...)
	}
	for _, part := range j.tables(shownOnScreen) {
		doc.Add(part.title, part.table)
	}
	doc.Add("Notes", page.List(j.notes()))
	j.addEnvironment(doc, j.devices())
	doc.Add("Method", page.Paragraph(fmt.Sprintf("Launches were recorded under %s, and replayed with the recorded inputs under both drivers. "+
		"Times are for one run of the program, and are the medians of %s in which the drivers took turns. Libraries were sampled with ptrace.", j.Old.Label, view.Plural(j.Rounds, "round"))))
	return doc
}

// devices returns those that the program used, with the host's last.
func (j JobInquiry) devices() (pairs []evidence.Pair[record.Device]) {
	for _, d := range j.Old.Devices {
		name := "/backend=" + d.Backend
		pairs = append(pairs, evidence.Pair[record.Device]{d, deviceOf(j.New, name)})
	}
	if gpus := view.Filter(pairs, func(p evidence.Pair[record.Device]) bool { return p[0].Backend != "host" }); len(gpus) > 0 {
		return gpus
	}
	return append(pairs, evidence.Pair[record.Device]{})[:max(len(pairs), 1)]
}

func firstName(kernels []evidence.Kernel) string {
	return cmp.Or(view.Map(kernels, func(k evidence.Kernel) string { return k.Name })...)
}
