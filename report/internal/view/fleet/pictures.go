package fleet

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/report/internal/chart"
	"github.com/accelbench/accelbench/report/internal/fleet"
	"github.com/accelbench/accelbench/report/internal/page"
	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/internal/view/compare"
	"github.com/accelbench/accelbench/report/record/harness"
	"github.com/accelbench/accelbench/report/verdict"
)

const maxScatters, maxNodeMaps, maxLabelledNodes = 24, 4, 40

// nodeMaps draws heat maps of benchmarks against nodes. Different kinds of hardware
// can share a line, since each node is compared only with nodes of its own kind.
func nodeMaps(name, title string, rows []fleet.Row, s *fleet.Standings) []page.Block {
	standsOut := map[fleet.Row]bool{}
	for _, o := range s.Outliers {
		standsOut[o.Row] = true
	}
	var judged, others []int
	for at, row := range rows {
		// A mean would draw each benchmark a second time.
		if standsOut[row] {
			judged = append(judged, at)
		} else if row.Unit != harness.Mean && slices.ContainsFunc(s.Ratios[at], chart.Finite) {
			others = append(others, at)
		}
	}
	slices.SortStableFunc(others, func(a, b int) int { return strings.Compare(view.CaseName(rows[a].Name), view.CaseName(rows[b].Name)) })
	lines := pool.GroupBy(append(judged, others...), func(row int) [3]string { return [3]string{rows[row].Name, rows[row].Package, rows[row].Unit} })
	var maps []page.Block
	for chunk := range slices.Chunk(lines, view.EvenChunk(len(lines), chart.MaxLabelledRows)) {
		maps = append(maps, page.Picture{Name: "heat map " + name, Draw: func() chart.Chart { return nodeChart(title, rows, chunk, s) }})
	}
	return view.FirstPictures(maps, maxNodeMaps)
}

func nodeChart(title string, rows []fleet.Row, lines [][]int, s *fleet.Standings) chart.Chart {
	const full = 1.5
	outlying, outlier := map[fleet.Node]bool{}, map[fleet.Outlier]bool{}
	for _, o := range s.Outliers {
		outlying[o.Node], outlier[fleet.Outlier{Node: o.Node, Row: o.Row}] = true, true
	}
	h := chart.HeatMap{
		Frame: chart.Frame{
			Title:    title,
			Subtitle: fmt.Sprintf("A column for each of %s, in order of name. What stands out beyond chance has a star, and comes first.", view.Plural(len(s.Nodes), "node")),
			Legend:   chart.RatioLegend(full, view.FormatRatio),
			Caption:  hardwareOf(rows, slices.Concat(lines...)),
		},
		Columns: nodeNames(s.Nodes),
	}
	for i, node := range s.Nodes {
		if outlying[node] {
			h.Columns[i] = "* " + h.Columns[i]
		} else if len(s.Nodes) > maxLabelledNodes {
			h.Columns[i] = ""
		}
	}
	h.Rows = view.Map(lines, func(line []int) string { return rowLabel(rows[line[0]]) })
	h.Cell = func(line, node int) chart.Cell {
		for _, row := range lines[line] {
			ratio := s.Ratios[row][node]
			if math.IsNaN(ratio) {
				continue
			}
			cell := chart.RatioCell(view.TowardsWorse(ratio, rows[row].HigherIsBetter), full, "")
			if len(s.Nodes) <= maxLabelledNodes {
				cell.Text = view.ChangeText(ratio)
			}
			if outlying[s.Nodes[node]] && outlier[fleet.Outlier{Node: s.Nodes[node], Row: rows[row]}] {
				// If neighbouring cells are merged, the outlier is the one to show.
				cell.Text, cell.Weight = cell.Text+" *", cell.Weight+1000
			}
			return cell
		}
		return chart.Cell{Color: chart.Faint}
	}
	return h
}

func hardwareOf(rows []fleet.Row, chosen []int) []string {
	kinds := view.Distinct(view.Map(chosen, func(row int) string { return rows[row].Device }))
	return view.Filter(kinds, func(kind string) bool { return kind != "" })
}

// scatterPictures draws the rows that changed, and then each outlying node's worst row.
func scatterPictures(r *fleet.Rollout, v *compare.View) []page.Block {
	var chosen []int
	choose := func(row fleet.Row) {
		if at := slices.Index(r.New.Rows, row); at >= 0 && !slices.Contains(chosen, at) {
			chosen = append(chosen, at)
		}
	}
	judged := map[fleet.Row]*verdict.Row{}
	for _, row := range v.SortedRows {
		key := fleet.Row{Name: row.Name, Package: row.Package, Unit: row.Unit, Device: row.Device, HigherIsBetter: row.HigherIsBetter}
		if judged[key] = row; row.Verdict == verdict.Slower || row.Verdict == verdict.Faster {
			choose(key)
		}
	}
	for _, outliers := range byNode(r.Outliers) {
		choose(outliers[0].Row)
	}
	blocks := view.Map(chosen, func(at int) page.Block {
		row := r.New.Rows[at]
		return page.Picture{Name: "old against new " + rowLabel(row), Draw: func() chart.Chart { return scatter(r, at, judged[row]) }}
	})
	return view.FirstPictures(blocks, maxScatters)
}

var (
	upgradedStyle = chart.Style{Color: chart.Color(1)}
	keptStyle     = chart.Style{Color: chart.Color(0), Marker: 3}
	outlierStyle  = chart.Style{Color: chart.Ink, Marker: 2}
)

func scatter(r *fleet.Rollout, at int, judged *verdict.Row) chart.Chart {
	row := r.New.Rows[at]
	c := chart.Scatter{
		Frame: chart.Frame{
			Title: row.Name,
			Subtitle: "A dot for each node. On the dashed line nothing changed. A driver's effect moves the upgraded cloud off the line; " +
				"a node that was slow all along lies far along it.",
			Legend:  []chart.Key{{Label: "upgraded", Style: upgradedStyle}, {Label: "kept its driver", Style: keptStyle}, {Label: "stands out", Style: outlierStyle}},
			Caption: hardwareOf(r.New.Rows, []int{at}),
		},
		X: view.ValueAxis(row.Unit), Y: view.ValueAxis(row.Unit),
	}
	c.X.Label, c.Y.Label = "old: "+c.X.Label, "new: "+c.Y.Label
	if r.NoUpgrade {
		c.Legend[0].Label = "node"
		c.Legend = slices.Delete(c.Legend, 1, 2)
	}
	if judged != nil {
		c.Caption = slices.Insert(c.Caption, 0, fmt.Sprintf("Over the fleet: %s, %s (%s).", judged.Verdict, view.ChangeText(judged.Ratio), compare.IntervalOfRatio(judged).Text))
	}
	styles := map[fleet.Node]chart.Style{}
	for _, node := range r.Kept {
		styles[node] = keptStyle
	}
	for _, node := range r.Upgraded {
		styles[node] = upgradedStyle
	}
	for _, s := range r.Outliers {
		if s.Row == row {
			styles[s.Node] = outlierStyle
		}
	}
	before := map[fleet.Node]float64{}
	for i, node := range r.Old.Nodes {
		before[node] = r.Old.Medians[at][i]
	}
	var onTop []chart.Spot
	for i, node := range r.New.Nodes {
		old, paired := before[node]
		switch spot := (chart.Spot{X: old, Y: r.New.Medians[at][i], Style: styles[node]}); {
		case !paired:
		case spot.Style == outlierStyle:
			spot.Label = node.String()
			onTop = append(onTop, spot)
		default:
			c.Spots = append(c.Spots, spot)
		}
	}
	c.Spots = append(c.Spots, onTop...)
	return c
}
