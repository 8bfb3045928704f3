package report

import (
	"cmp"
	"fmt"
	"image/color"
	"slices"
	"strconv"
	"strings"

	"github.com/accelbench/accelbench/report/internal/chart"
	"github.com/accelbench/accelbench/report/internal/summary"
	"github.com/accelbench/accelbench/report/record"
)

const inconclusiveWord = "inconclusive"

// findingWord is the status, except that it sets "could not tell" apart from "cannot run".
func findingWord(f record.Finding) string {
	if f.Inconclusive && f.Status == record.NotChecked {
		return inconclusiveWord
	}
	return string(f.Status)
}

// findingLooks is in the order of the findings table: what needs attention comes first.
var findingLooks = []findingLook{
	{string(record.Fail), "fail: a documented promise was broken", toneBad, chart.Worse},
	{inconclusiveWord, "inconclusive: this run could not tell", toneWarn, chart.Tint(chart.Undecided, 0.45)},
	{string(record.Pass), "pass", toneGood, chart.Tint(chart.Better, 0.35)},
	{string(record.Info), "info: no right answer", "", chart.Tint(chart.Better, 0.1)},
	{string(record.NotChecked), "unsupported", toneMuted, chart.Faint},
}

type findingLook struct {
	word, meaning string
	tone          tone
	color         color.Color
}

// findingRank is an index into findingLooks. An unknown status looks unsupported, never like a pass.
func findingRank(f *summary.Finding) int {
	word := findingWord(f.Finding)
	if at := slices.IndexFunc(findingLooks, func(l findingLook) bool { return l.word == word }); at >= 0 {
		return at
	}
	return len(findingLooks) - 1
}

func (v resultsView) addFindings(r *Report) {
	r.addDetail("Findings at a glance", v.findingPictures()...)
	for _, source := range v.Sources {
		findings := keep(v.Findings, func(f *summary.Finding) bool { return f.Source == source })
		slices.SortStableFunc(findings, func(a, b *summary.Finding) int { return cmp.Compare(findingRank(a), findingRank(b)) })
		t := newTable("finding", "status", "value", "detail")
		for _, f := range findings {
			status := textCell(findingWord(f.Finding)).toned(findingLooks[findingRank(f)].tone)
			t.add(textCell(f.Name), status, textCell(f.Value), textCell(f.Detail))
		}
		r.add(joinWords(": ", "Findings", v.sourceTitle(source)), t.withoutBlankColumns())
	}
}

const checksPerPicture = 120

func (v resultsView) findingPictures() []block {
	var pictures []block
	checks := groupBy(v.Findings, func(f *summary.Finding) string { return withoutBackend(f.Name) })
	slices.SortStableFunc(checks, func(a, b []*summary.Finding) int { return cmp.Compare(caseName(a[0].Name), caseName(b[0].Name)) })
	for page := range slices.Chunk(checks, evenPage(len(checks), checksPerPicture)) {
		pictures = append(pictures, picture{"Findings", func() chart.Chart { return v.findingsChart(page) }})
	}
	if mapped := keep(v.Findings, func(f *summary.Finding) bool { return f.ByteMap != "" }); len(mapped) > 0 {
		pictures = append(pictures, picture{"Handle bytes", func() chart.Chart { return v.byteMapChart(mapped) }})
	}
	return pictures
}

// evenPage returns the length of pages, at most most, that leaves no last page nearly empty.
func evenPage(items, most int) int {
	pages := max(1, (items+most-1)/most)
	return max(1, (items+pages-1)/pages)
}

func (v resultsView) sourcesOfFindings(findings []*summary.Finding) []*summary.Source {
	return keep(v.Sources, func(s *summary.Source) bool {
		return slices.ContainsFunc(findings, func(f *summary.Finding) bool { return f.Source == s })
	})
}

func (v resultsView) findingsChart(checks [][]*summary.Finding) chart.Chart {
	sources := v.sourcesOfFindings(slices.Concat(checks...))
	h := chart.HeatMap{Frame: chart.Frame{
		Title:    "Findings",
		Subtitle: "What each check found. A blank cell is a check that was not run there, such as one on another backend's memory.",
		Caption:  v.captions(sources),
	}}
	for _, look := range findingLooks {
		h.Legend = append(h.Legend, chart.Key{Label: look.meaning, Style: chart.Style{Color: look.color, Swatch: true}})
	}
	for _, s := range sources {
		h.Columns = append(h.Columns, v.sourceTitle(s))
	}
	for _, check := range checks {
		h.Rows = append(h.Rows, withoutBackend(check[0].Name))
	}
	h.Cell = func(row, column int) chart.Cell {
		for _, f := range checks[row] {
			if f.Source == sources[column] {
				text := strings.Join(slices.Compact([]string{findingWord(f.Finding), f.Value}), ": ")
				rank := findingRank(f)
				return chart.Cell{Color: findingLooks[rank].color, Text: strings.TrimSuffix(text, ": "), Weight: float64(len(findingLooks) - rank)}
			}
		}
		return chart.Cell{}
	}
	return h
}

func (v resultsView) byteMapChart(findings []*summary.Finding) chart.Chart {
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
		h.Rows = append(h.Rows, joinWords(" ", v.sourceName(f.Source), cmp.Or(parameterText(f.Name), caseName(f.Name)), count))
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
