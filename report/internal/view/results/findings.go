package results

import (
	"cmp"
	"fmt"
	"image/color"
	"slices"
	"strconv"
	"strings"

	"github.com/accelbench/accelbench/report/internal/chart"
	"github.com/accelbench/accelbench/report/internal/page"
	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/record"
)

const inconclusiveWord = "inconclusive"

// findingWord returns the status of f, or "inconclusive" if the check ran but could not tell.
func findingWord(f record.Finding) string {
	if f.Inconclusive && f.Status == record.NotChecked {
		return inconclusiveWord
	}
	return string(f.Status)
}

// statusStyles says how each status is shown. Those that need attention come first, as they do in the tables.
var statusStyles = []statusStyle{
	{string(record.Fail), "fail: a promise was broken, or the check had a fault", page.Bad, chart.Worse},
	{inconclusiveWord, "inconclusive: this run could not tell", page.Warn, chart.Tint(chart.Undecided, 0.45)},
	{string(record.Pass), "pass", page.Good, chart.Tint(chart.Better, 0.35)},
	{string(record.Info), "info: no right answer", "", chart.Tint(chart.Better, 0.1)},
	{string(record.NotChecked), "unsupported", page.Muted, chart.Faint},
}

type statusStyle struct {
	word, meaning string
	tone          page.Tone
	color         color.Color
}

// findingRank returns an index into statusStyles. An unknown status is shown as unsupported, never as a pass.
func findingRank(f *pool.Finding) int {
	if f.Fault.Bad() {
		return 0
	}
	word := findingWord(f.Finding)
	if at := slices.IndexFunc(statusStyles, func(l statusStyle) bool { return l.word == word }); at >= 0 {
		return at
	}
	return len(statusStyles) - 1
}

func worstFirst(a, b *pool.Finding) int { return cmp.Compare(findingRank(a), findingRank(b)) }

func isFailed(f *pool.Finding) bool { return f.Status == record.Fail || f.Fault.Bad() }

func tallyStatuses(findings []*pool.Finding) string {
	return view.Tally(findings, func(f *pool.Finding) string { return findingWord(f.Finding) })
}

// cellRank returns the rank of the worst finding. If nothing failed, a check that did not run outranks the passes.
func cellRank(findings []*pool.Finding) int {
	worst := slices.MinFunc(findings, worstFirst)
	if worst.Status == record.Pass || worst.Status == record.Info {
		if last := slices.MaxFunc(findings, worstFirst); last.Status == record.NotChecked {
			return findingRank(last)
		}
	}
	return findingRank(worst)
}

// summaryText sums up the findings of a case in a few words.
func summaryText(findings []*pool.Finding) string {
	ran := view.Filter(findings, func(f *pool.Finding) bool { return f.Status != record.NotChecked })
	if failed := len(view.Filter(ran, isFailed)); failed > 0 {
		return fmt.Sprintf("%d of %d fail", failed, len(findings))
	}
	if len(ran) > 0 && len(ran) < len(findings) {
		return fmt.Sprintf("%d of %d ran", len(ran), len(findings))
	}
	return tallyStatuses(findings)
}

// overviewOfFindings draws the answers by case.
func (v resultsView) overviewOfFindings() []page.Block {
	if len(v.Findings) == 0 {
		return nil
	}
	byCase := slices.Clone(v.Findings)
	slices.SortStableFunc(byCase, func(a, b *pool.Finding) int { return cmp.Compare(view.CaseName(a.Name), view.CaseName(b.Name)) })
	return []page.Block{page.Picture{Name: "Findings", Draw: func() chart.Chart {
		return v.findingsChart("Checks", "How many checks of each case gave each answer. A cell shows as a pass only if all of them ran.",
			byCase, view.CaseName, summaryText)
	}}}
}

func (v resultsView) addFindings(doc *page.Document) {
	for _, source := range v.Sources {
		findings := slices.Clone(source.Findings)
		slices.SortStableFunc(findings, worstFirst)
		t := page.NewTable("finding", "status", "value", "detail")
		for _, f := range findings {
			status := page.TextCell(findingWord(f.Finding)).WithTone(statusStyles[findingRank(f)].tone)
			t.Add(page.TextCell(f.Name), status, page.TextCell(f.Value), page.TextCell(f.Detail))
		}
		doc.Add(view.Join(": ", "Findings", v.sourceTitle(source)), t.WithoutBlankColumns())
	}
}

// checkPictures draws the answer of every check of one family.
func (v resultsView) checkPictures(family []*pool.Finding) (pictures []page.Block) {
	answer := func(one []*pool.Finding) string {
		f := one[0].Finding
		if f.Status == record.Pass || f.Status == record.Info {
			return cmp.Or(f.Value, string(f.Status)) // cells are narrow, and the colour says the rest
		}
		return view.Join(": ", findingWord(f), f.Value)
	}
	if mapped := view.Filter(family, func(f *pool.Finding) bool { return f.ByteMap != "" }); len(mapped) > 0 {
		pictures = append(pictures, page.Picture{Name: "Handle bytes", Draw: func() chart.Chart { return v.byteMapChart(mapped) }})
	}
	check := checkNamer(family)
	byCase := slices.Concat(pool.GroupBy(family, func(f *pool.Finding) string { return view.CaseName(f.Name) })...)
	checks := pool.GroupBy(byCase, func(f *pool.Finding) string { return check(f.Name) })
	for chunk := range slices.Chunk(checks, view.EvenChunk(len(checks), chart.MaxLabelledRows)) {
		title := "Findings: " + view.FamilyName(family[0].Name)
		pictures = append(pictures, page.Picture{Name: title, Draw: func() chart.Chart {
			return v.findingsChart(title, "What each check found.", slices.Concat(chunk...), check, answer)
		}})
	}
	return view.FirstPictures(pictures, maxPages)
}

// checkNamer names a check without its backend. It also drops the kind of memory where
// no source ran the check on two kinds, so that different backends' answers line up.
func checkNamer(findings []*pool.Finding) func(name string) string {
	type key struct {
		source *pool.Source
		check  string
	}
	bare := func(name string) string { return view.WithoutKey(view.WithoutKey(name, "backend"), "memory") }
	needsMemory := map[string]bool{}
	for _, same := range pool.GroupBy(findings, func(f *pool.Finding) key { return key{f.Source, bare(f.Name)} }) {
		if len(same) > 1 {
			needsMemory[bare(same[0].Name)] = true
		}
	}
	return func(name string) string {
		if needsMemory[bare(name)] {
			return shortCheck(view.WithoutKey(name, "backend"))
		}
		return shortCheck(bare(name))
	}
}

var plainKeys = strings.NewReplacer("/check=", " ", "/type=", " ", "/function=", " ", "/", " ")

// shortCheck shortens a name to leave room for the answers. It drops the family, and the keys that only name what is checked.
func shortCheck(name string) string {
	return plainKeys.Replace(strings.TrimPrefix(name, view.FamilyName(name)+"/"))
}

func (v resultsView) sourcesOfFindings(findings []*pool.Finding) []*pool.Source {
	return view.Filter(v.Sources, func(s *pool.Source) bool {
		return slices.ContainsFunc(findings, func(f *pool.Finding) bool { return f.Source == s })
	})
}

// findingsChart draws a column for each source. Findings with the same rowName share a cell, and text gives its words.
func (v resultsView) findingsChart(title, subtitle string, findings []*pool.Finding, rowName func(string) string, text func([]*pool.Finding) string) chart.Chart {
	sources := v.sourcesOfFindings(findings)
	h := chart.HeatMap{Frame: chart.Frame{Title: title, Subtitle: subtitle + " Where it is blank, nothing was run.", Caption: v.captions(sources)}}
	for _, style := range statusStyles {
		h.Legend = append(h.Legend, chart.Key{Label: style.meaning, Style: chart.Style{Color: style.color, Swatch: true}})
	}
	for _, s := range sources {
		h.Columns = append(h.Columns, view.Join(" ", v.sourceName(s), view.Parenthesised(view.DeviceCaveat(s.Device))))
	}
	rows := pool.GroupBy(findings, func(f *pool.Finding) string { return rowName(f.Name) })
	h.Rows = view.Map(rows, func(row []*pool.Finding) string { return rowName(row[0].Name) })
	h.Cell = func(row, column int) chart.Cell {
		here := view.Filter(rows[row], func(f *pool.Finding) bool { return f.Source == sources[column] })
		if len(here) == 0 {
			return chart.Cell{}
		}
		rank := cellRank(here)
		return chart.Cell{Color: statusStyles[rank].color, Text: text(here), Weight: float64(len(statusStyles) - rank)}
	}
	return h
}

func (v resultsView) byteMapChart(findings []*pool.Finding) chart.Chart {
	differs, same := chart.Cell{Color: chart.Ink, Weight: 1}, chart.Cell{Color: chart.Faint}
	h := chart.HeatMap{Frame: chart.Frame{
		Title:    "Which bytes of two handles differ",
		Subtitle: "Each row compares two real IPC handles, and each column is a byte offset. A rule that ignores a row's dark bytes takes the two for one.",
		Legend: []chart.Key{
			{Label: "differs", Style: chart.Style{Color: differs.Color, Swatch: true}},
			{Label: "equal", Style: chart.Style{Color: same.Color, Swatch: true}},
		},
		Caption: v.captions(v.sourcesOfFindings(findings)),
	}}
	for _, f := range findings {
		count := fmt.Sprintf("(%d of %d)", strings.Count(f.ByteMap, "x"), len(f.ByteMap))
		h.Rows = append(h.Rows, view.Join(" ", v.sourceName(f.Source), cmp.Or(view.ParameterText(f.Name, "check"), view.CaseName(f.Name)), count))
		for offset := len(h.Columns); offset < len(f.ByteMap); offset++ {
			h.Columns = append(h.Columns, "")
			if offset%8 == 0 {
				h.Columns[offset] = strconv.Itoa(offset)
			}
		}
	}
	h.Cell = func(row, column int) chart.Cell {
		switch bytes := findings[row].ByteMap; {
		case column >= len(bytes):
			return chart.Cell{}
		case bytes[column] == 'x':
			return differs
		}
		return same
	}
	return h
}
