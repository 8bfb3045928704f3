package history

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/report/internal/chart"
	"github.com/accelbench/accelbench/report/internal/page"
	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/trend"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/internal/view/grid"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

// The caps bound the time that drawing takes; the largest changes are kept.
const (
	maxTimelines, timelinesPerPicture = 24, 6
	maxHistoryMaps                    = 24
	maxGridTracks                     = 4
	maxMarkedPoints                   = 60
)

var stepStyles = map[verdict.Verdict]chart.Style{
	verdict.Slower:    {Color: chart.Worse, Swatch: true},
	verdict.Faster:    {Color: chart.Better, Swatch: true},
	verdict.Undecided: {Color: chart.Undecided, Dash: 1, Swatch: true},
}

func (v historyView) addPictures(doc *page.Document) {
	var maps []page.Block
	timelines := map[string][]page.Block{}
	for _, t := range slices.SortedStableFunc(slices.Values(v.tracks), func(a, b trackView) int { return len(b.steps) - len(a.steps) }) {
		if len(t.Points) < 2 || len(t.Series) == 0 {
			continue
		}
		if len(maps) < maxGridTracks {
			grid.Add(doc, view.Map(t.Series, func(s *trend.Series) grid.Row {
				return grid.Row{Name: s.Name, Unit: s.Unit, HigherIsBetter: s.HigherIsBetter, Values: s.Medians, Confirmed: largestChange(s) > 0}
			}), t.labels())
		}
		// A benchmark is drawn in its first unit, and in another only if that changed alone.
		var drawn []*trend.Series
		for _, units := range pool.GroupBy(t.Series, func(s *trend.Series) [2]string { return [2]string{s.Package, s.Name} }) {
			drawn = append(drawn, view.Filter(units, func(s *trend.Series) bool {
				return s == units[0] || largestChange(s) > 0 && largestChange(units[0]) == 0
			})...)
		}
		maps = append(maps, page.Picture{Name: view.Join(" ", "heat map", t.name()), Draw: func() chart.Chart { return t.heatMap(drawn, v.By) }})
		changed := view.Filter(drawn, func(s *trend.Series) bool {
			// Between versions, a small move that could not be decided is too common to draw.
			return largestChange(s) > 0 || slices.ContainsFunc(s.Unconfirmed, func(c trend.Change) bool { return t.Stepwise || max(c.Ratio(), 1/c.Ratio()) >= 2 })
		})
		slices.SortStableFunc(changed, func(a, b *trend.Series) int { return cmp.Compare(largestChange(b), largestChange(a)) })
		for family, series := range view.ByFamily(changed, func(s *trend.Series) string { return s.Name }) {
			for some := range slices.Chunk(view.First(series, maxTimelines), timelinesPerPicture) {
				name := view.Join(" ", "timelines", t.name(), family)
				timelines[family] = append(timelines[family], page.Picture{Name: name, Draw: func() chart.Chart { return t.timelines(some, v.By) }})
			}
		}
	}
	doc.AddSummary("Every benchmark at a glance", 1, view.FirstPictures(maps, maxHistoryMaps)...)
	for _, family := range pool.Keys(timelines, timelines) {
		doc.AddDetail(family+": the largest changes over time", view.FirstPictures(timelines[family], maxHistoryMaps)...)
	}
}

func largestChange(s *trend.Series) float64 {
	changes := s.Changes
	if s.Creep != nil {
		changes = append(slices.Clip(changes), *s.Creep)
	}
	largest := 0.0
	for _, c := range changes {
		largest = max(largest, math.Abs(math.Log(c.Ratio())))
	}
	return largest
}

func orderLabel(by string) string {
	if by == trend.ByDriver {
		return "driver version"
	}
	return by
}

var medianLine = chart.Style{Color: chart.Ink, Line: true}

func (t trackView) timelines(series []*trend.Series, by string) chart.Chart {
	how := "Each point as it compared with the one before, with a band for the 95% interval of that change."
	if t.Stepwise {
		how = "The median at each point, with a band for its 95% interval where there are enough samples."
	}
	return chart.Lines{OwnRanges: true, Panels: view.Map(series, func(s *trend.Series) chart.Panel { return t.timeline(s, by) }), Frame: chart.Frame{
		Title:    view.Join(": ", t.name(), "the largest changes by "+orderLabel(by)),
		Subtitle: how + " A vertical line marks a change.",
		Legend: []chart.Key{
			{Label: "median", Style: medianLine}, {Label: "slower", Style: stepStyles[verdict.Slower]},
			{Label: "faster", Style: stepStyles[verdict.Faster]}, {Label: "unconfirmed", Style: stepStyles[verdict.Undecided]},
		},
		Caption: t.caption(),
	}}
}

func (t trackView) timeline(s *trend.Series, by string) chart.Panel {
	p := chart.Panel{
		Title: view.Join(" ", s.Package, view.CaseName(s.Name), view.ParameterText(s.Name)),
		X:     chart.Axis{Label: orderLabel(by), Names: t.labels()}, Y: view.ValueAxis(s.Unit),
	}
	if s.Creep != nil {
		p.Notes = []string{fmt.Sprintf("With steps too small to confirm, the change since %s is %s.", t.Points[0].Label, view.ChangeText(s.Creep.Ratio()))}
	}
	line := chart.Series{Style: medianLine, Smooth: len(t.Points) > maxMarkedPoints}
	for i := range s.Medians {
		low, high := s.Interval(i)
		line.Points = append(line.Points, chart.Point{X: float64(i), Y: s.Medians[i], Low: low, High: high})
		if outcome := s.Outcomes[i]; outcome.Bad() {
			p.Marks = append(p.Marks, chart.Mark{X: float64(i), Style: chart.Style{Color: chart.Ink, Dash: 2}, Text: string(outcome)})
		}
	}
	mark := func(change trend.Change, kind verdict.Verdict, suffix string) {
		p.Marks = append(p.Marks, chart.Mark{X: float64(change.Index) - 0.5, Style: stepStyles[kind], Text: view.ChangeText(change.Ratio()) + suffix})
	}
	for _, change := range s.Changes {
		mark(change, directionOf(s, change), " at "+t.Points[change.Index].Label)
	}
	for _, change := range s.Unconfirmed {
		mark(change, verdict.Undecided, "?")
	}
	slices.SortFunc(p.Marks, func(a, b chart.Mark) int { return cmp.Compare(a.X, b.X) })
	p.Series = []chart.Series{line}
	return p
}

func (t trackView) heatMap(series []*trend.Series, by string) chart.Chart {
	// The colours saturate at twofold, unless that would hide a much larger change.
	full := 2.0
	series = slices.SortedStableFunc(slices.Values(series), func(a, b *trend.Series) int { return strings.Compare(view.CaseName(a.Name), view.CaseName(b.Name)) })
	rows, firsts := make([]string, len(series)), make([]float64, len(series))
	for i, s := range series {
		rows[i], firsts[i] = view.MetricLabel(view.WithoutKey(s.Name, "backend"), s.Unit, false), math.NaN()
		if first := slices.Index(s.Outcomes, record.OK); first >= 0 {
			firsts[i] = s.Medians[first]
		}
		if slices.ContainsFunc(s.Medians, func(median float64) bool { return max(median/firsts[i], firsts[i]/median) > 4 }) {
			full = 9
		}
	}
	return chart.HeatMap{
		Frame: chart.Frame{
			Title:    view.Join(": ", t.name(), "every benchmark by "+orderLabel(by)),
			Subtitle: "Each median against the benchmark's first. A star marks a confirmed change from the point before; other differences may be noise.",
			Legend:   chart.RatioLegend(full, view.FormatRatio),
			Caption:  t.caption(),
		},
		Rows: rows, Columns: t.labels(),
		Cell: func(row, column int) chart.Cell {
			s := series[row]
			if outcome := s.Outcomes[column]; outcome.Bad() {
				return chart.Cell{Color: chart.Ink, Text: string(outcome), Weight: math.Inf(1)}
			} else if outcome != record.OK {
				return chart.Cell{Color: chart.Faint, Text: string(outcome)}
			}
			ratio := 1.0
			if s.Medians[column] != firsts[row] {
				ratio = s.Medians[column] / firsts[row]
			}
			text := view.ChangeText(ratio)
			if column == slices.Index(s.Outcomes, record.OK) {
				text = view.FormatValue(firsts[row], s.Unit)
			}
			if slices.ContainsFunc(s.Changes, func(c trend.Change) bool { return c.Index == column }) {
				text += " *"
			}
			return chart.RatioCell(view.TowardsWorse(ratio, s.HigherIsBetter), full, text)
		},
	}
}

func (t trackView) caption() []string {
	return view.Filter([]string{t.title()}, func(line string) bool { return line != untitledTrack })
}
