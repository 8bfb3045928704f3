package explain

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/report/evidence"
	"github.com/accelbench/accelbench/report/internal/page"
	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/pattern"
	"github.com/accelbench/accelbench/report/suggest"
	"github.com/accelbench/accelbench/report/wrap"
)

// ticket is for a vendor who has never seen accelbench. It holds no paths or node names, provided that the runs are anonymized.
func (e *explanation) ticket() *page.Document {
	first := e.results[0]
	doc := &page.Document{Title: e.headline(first)}
	if slices.ContainsFunc(e.results, func(r *result) bool { return r.Kernel != nil }) {
		doc.Add("", page.Paragraph(holdsUsersCode))
	}
	for i, r := range e.results {
		if i > 0 {
			doc.Add(e.headline(r), page.List(e.facts(i, r)))
		} else {
			doc.Add("", page.List(e.facts(i, r)))
		}
		doc.Add("What differs", page.List(e.causes(r)))
		if r.Kernel != nil {
			e.addExhibit(doc, *r.Kernel)
		}
		doc.Add("To reproduce", e.howToReproduce(r)...)
		e.addTables(doc, r, shownOnScreen)
	}
	e.addEnvironment(doc, e.devices())
	doc.Add("Method", page.Paragraph("The two drivers were timed in alternating short batches, on fresh processes in each round. "+
		"Instructions and system calls are those of the calling thread in one warmed-up operation, counted with ptrace."))
	return doc
}

func (e *explanation) facts(index int, r *result) (facts page.List) {
	if summary := e.Summaries[record.CaseOf(r.name)]; summary != "" {
		facts = append(facts, "What is measured: "+summary+".")
	}
	calls := r.Profiles[1].Calls
	if r.Reproducer != nil && len(r.Reproducer.Calls) > 0 {
		calls = r.Reproducer.Calls
	}
	if len(calls) > 0 {
		facts = append(facts, "API calls: "+strings.Join(calls, ", "))
	}
	facts = append(facts, e.driverFacts(e.devicesOf(r), r.judgement().Fails)...)
	if !r.timed() {
		return facts
	}
	if row := r.rows[0]; !math.IsNaN(row.Low) {
		facts = append(facts, fmt.Sprintf("Change in time: %s, with a 95%% interval from %s to %s, in %s",
			view.FormatRatio(row.Ratio), view.FormatRatio(row.Low), view.FormatRatio(row.High), view.Plural(len(row.New.Samples), "round")))
	}
	return append(facts, "Picture: "+pictureName(index)+".png")
}

func (s Sides) driverFacts(devices evidence.Pair[record.Device], isWorse bool) []string {
	old, new := "Old", "New"
	if isWorse {
		old, new = "Last good", "First bad"
	}
	facts := []string{
		fmt.Sprintf("%s: %s, which is %s", old, s.Old.Label, view.DeviceText(devices[0])),
		fmt.Sprintf("%s: %s, which is %s", new, s.New.Label, view.DeviceText(devices[1])),
	}
	if isWorse {
		facts = append(facts, "No version between these two was tried here.")
	}
	return facts
}

func (s Sides) howToBuild(p *evidence.Reproducer) (blocks []page.Block) {
	if p == nil || p.Dir == "" {
		return nil
	}
	blocks = append(blocks, page.Paragraph("It needs only a C compiler and the API's headers and loader:"), page.Code("cd "+filepath.Base(p.Dir)+" && make && ./repro"))
	for side, label := range []string{s.Old.Label, s.New.Label} {
		if output := p.Runs[side].Output; output != "" {
			blocks = append(blocks, page.Paragraph("Under "+label+" it printed:"), page.Code(output))
		}
	}
	return blocks
}

func (e *explanation) howToReproduce(r *result) []page.Block {
	blocks := append([]page.Block{page.Paragraph(strings.Join(e.reproducedRow(r), " "))}, e.howToBuild(r.Reproducer)...)
	// The vendor has the drivers in other places.
	setup := suggest.Setup{Old: suggest.Side{Driver: "OLD_DRIVER"}, New: suggest.Side{Driver: "NEW_DRIVER"}, Flags: e.New.Flags}
	if line := wrap.ShellLine(setup.Pair("explain", "--bench", pattern.Exactly(r.name))); line != "" {
		blocks = append(blocks, page.Paragraph("With accelbench, and the variables under Environment:"), page.Code(line))
	}
	return blocks
}

func (s Sides) addEnvironment(doc *page.Document, devices []evidence.Pair[record.Device]) {
	doc.Add("Environment", s.environment(devices))
	doc.Add("Libraries that differ, with their build ids", s.builds(devices))
}

func (s Sides) environment(devices []evidence.Pair[record.Device]) *page.Table {
	t := page.NewTable("", s.Old.Label, s.New.Label)
	add := func(name, old, new string) {
		if old != "" || new != "" {
			t.Add(page.TextCell(name), page.TextCell(cmp.Or(old, view.Absent)), page.TextCell(cmp.Or(new, view.Absent)))
		}
	}
	add("distribution", s.Distribution, s.Distribution)
	for _, key := range []string{"kernel", "arch", "cpu", "cpus"} {
		add(key, s.Old.Machine[key], s.New.Machine[key])
	}
	for _, pair := range devices {
		old, new := pair[0], pair[1]
		add(new.Backend+" device", view.DeviceName(old), view.DeviceName(new))
		add(new.Backend+" driver", view.Join(" ", old.Driver, old.Version), view.Join(" ", new.Driver, new.Version))
		add(new.Backend+" runtime", old.Details["runtime"], new.Details["runtime"])
	}
	for _, key := range pool.Keys(s.Old.Env, s.New.Env) {
		add(key, s.Old.Env[key], s.New.Env[key])
	}
	add("accelbench", s.Old.Tool, s.New.Tool)
	return t
}

func (e *explanation) devicesOf(r *result) evidence.Pair[record.Device] {
	return evidence.Pair[record.Device]{deviceOf(e.Old, r.name), deviceOf(e.New, r.name)}
}

// devices returns those on which the results ran, one pair for each backend.
func (e *explanation) devices() (pairs []evidence.Pair[record.Device]) {
	seen := map[string]bool{}
	for _, r := range e.results {
		if backend := record.Key(r.name, "backend"); !seen[backend] {
			seen[backend] = true
			pairs = append(pairs, e.devicesOf(r))
		}
	}
	return pairs
}

func (s Sides) builds(devices []evidence.Pair[record.Device]) *page.Table {
	builds := evidence.Pair[map[string]string]{{}, {}}
	for _, pair := range devices {
		for side, d := range pair {
			for _, library := range d.Libraries {
				file := filepath.Base(library.Path)
				builds[side][evidence.LibraryStem(file)] = view.Join(" ", file, view.Parenthesised(library.Build))
			}
		}
	}
	t := page.NewTable(s.Old.Label, s.New.Label)
	for _, stem := range pool.Keys(builds[0], builds[1]) {
		if old, new := builds[0][stem], builds[1][stem]; old != new {
			t.Add(page.TextCell(cmp.Or(old, view.Absent)), page.TextCell(cmp.Or(new, view.Absent)))
		}
	}
	return t
}
