// Package fleet builds the two reports of "accelbench fleet": a survey of one
// set of runs, and the effect of a roll-out between two sets.
package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/report/internal/fleet"
	"github.com/accelbench/accelbench/report/internal/page"
	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/internal/view/compare"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

// These limit the tables and sentences. JSON holds everything.
const maxPrintedNodes, maxRowsPerNode, maxNamedNodes = 40, 3, 12

// Survey names the nodes that differ from similar nodes by more than the options' threshold.
func Survey(runs []*record.Run, options verdict.Options) *page.Document {
	s := fleet.Inspect(runs, options)
	doc := &page.Document{Warnings: s.Warnings, JSON: surveyEncoder(s), CSV: func() *page.Table { return outlierCSV(s.Outliers) }}
	odd := view.Distinct(slices.Concat(view.Map(s.Differences, func(d fleet.Difference) []fleet.Node { return d.Nodes })...))
	standing := len(byNode(s.Outliers))
	doc.Title = fmt.Sprintf("Fleet of %s: %d standing out, %d differing from the majority", view.Plural(len(s.Nodes), "node"), standing, len(odd))
	switch {
	case len(s.Unjudged) == len(s.Nodes):
		doc.Title, doc.Tone = fmt.Sprintf("Fleet of %s: no timing was judged, since that takes three like nodes", view.Plural(len(s.Nodes), "node")), page.Warn
	case len(s.Faults)+standing+len(odd)+len(s.Unfinished)+len(s.Unjudged) > 0:
		doc.Tone = page.Warn
	default:
		doc.Tone = page.Good
	}
	if len(s.Faults) > 0 {
		doc.Title += "; " + view.Plural(len(s.Faults), "fault")
	}
	faults, named := faultLines(s, runs)
	doc.AddSummary("", page.AnswerWeight, page.Sentences(page.Texts(answer(s, faults, runs)...)))
	doc.AddSummary("", 1, nodeMaps("nodes", "Each node against the median of similar nodes", s.Rows, &s.Standings)...)
	doc.AddSummary("Faults, by name", 1, page.List(named))
	doc.AddSummary("Nodes that stand out", 1, outlierBlocks(s.Outliers)...)
	doc.AddSummary("Differences from the majority", 1, minorityTable(s.Differences))
	doc.AddSummary("Nodes not fully judged", 1, nodeLists(maxNamedNodes,
		nodeList{"Unfinished", s.Unfinished}, nodeList{"Too few similar nodes, or no timings", s.Unjudged}))
	addGrids(doc, s)
	doc.AddDetail("All outliers", outlierCSV(view.First(s.Outliers, compare.MaxPageRows)).WithoutBlankColumns())
	return doc
}

// Rollout reports a driver's effect on a fleet, with each node paired with itself. It is a gate.
func Rollout(old, new []*record.Run, options verdict.Options) (*page.Document, error) {
	rollout, err := fleet.Compare(old, new, options)
	if err != nil {
		return nil, err
	}
	v, whole := compare.NewView(withoutSoleDevices(*rollout.Comparison), old, new), compare.NewView(rollout.Comparison, old, new)

	doc := &page.Document{Verdict: rollout.Verdict, Warnings: rollout.Warnings, JSON: rolloutEncoder(rollout, whole), CSV: whole.CSVTable, JUnit: v.TestCases}
	nodes, caveats := rolloutSummary(rollout)
	v.AddSummary(doc, nodes, upsets(rollout), caveats)
	_, faults := faultLines(rollout.New, new)
	doc.AddSummary("Faults on the new side", 1, page.List(faults))
	doc.AddSummary("Nodes that stand out, which is no failure", 1, outlierBlocks(rollout.Outliers)...)
	doc.AddSummary("Nodes not fully compared", 1, nodeLists(maxNamedNodes, uncomparedNodes(rollout)...))
	doc.AddSummary("Differences from the majority, on the new side", 1, minorityTable(rollout.New.Differences))
	doc.AddSummary("What changed on the upgraded nodes", 1, changedSettingsTable(rollout))
	v.AddFamilies(doc)
	v.AddTables(doc)
	doc.Add("Devices", page.Paragraph(driverCounts(rollout.New)), page.List(view.FirstLines(v.Devices(), maxNamedNodes)))
	doc.AddDetail("Old against new", scatterPictures(rollout, whole)...)
	whole.AddGrids(doc)
	doc.AddDetail("Heat maps", slices.Concat(
		nodeMaps("changes", "Each node's change against that of similar nodes", rollout.New.Rows, &rollout.Changes),
		nodeMaps("nodes", "The new side: each node against the median of similar nodes", rollout.New.Rows, &rollout.New.Standings))...)
	doc.AddDetail("All outliers", outlierCSV(view.First(rollout.Outliers, compare.MaxPageRows)).WithoutBlankColumns())
	doc.AddDetail("Every node not fully compared", nodeLists(len(old)+len(new), uncomparedNodes(rollout)...))
	return doc, nil
}

// withoutSoleDevices removes the device from the names of a backend's rows if all of them ran on one kind of device.
func withoutSoleDevices(shown verdict.Comparison) *verdict.Comparison {
	shown.Rows, shown.Findings = slices.Clone(shown.Rows), slices.Clone(shown.Findings)
	var subjects []*verdict.Subject
	for i := range shown.Rows {
		subjects = append(subjects, &shown.Rows[i].Subject)
	}
	for i := range shown.Findings {
		subjects = append(subjects, &shown.Findings[i].Subject)
	}
	for _, group := range pool.GroupBy(subjects, func(s *verdict.Subject) string { return record.Key(s.Name, "backend") }) {
		if !slices.ContainsFunc(group, func(s *verdict.Subject) bool { return s.Device != group[0].Device }) {
			for _, s := range group {
				s.Device = ""
			}
		}
	}
	return &shown
}

// upsets describes the changes, other than the driver's, that put the comparison in doubt.
func upsets(r *fleet.Rollout) (lines []string) {
	if len(r.ControlMoves) > 0 {
		most := r.ControlMoves[0]
		lines = append(lines, fmt.Sprintf("The control nodes moved too, on %s, and most on %s (%s). Their change is not counted as the driver's; check that they kept theirs",
			view.Plural(len(r.ControlMoves), "row"), rowLabel(most.Row), view.ChangeText(most.Ratio)))
	}
	for _, c := range r.HardwareChanges {
		lines = append(lines, fmt.Sprintf("%s, on %s; times on other hardware are not compared", compare.DeviceChangeText(c.Difference), someNodes(c.Nodes, maxRowsPerNode+1)))
	}
	return lines
}

// rolloutSummary says which nodes were compared, and how far to trust the comparison.
func rolloutSummary(r *fleet.Rollout) (nodes string, caveats []string) {
	lines := []string{fmt.Sprintf("Nodes: %d upgraded, and %d that kept their driver for comparison.", len(r.Upgraded), len(r.Kept))}
	if r.NoUpgrade {
		lines[0] = fmt.Sprintf("No node changed its driver, so all %d were compared, with none as a control.", len(r.Upgraded))
	}
	if r.NoUpgrade && r.DriversUnknown {
		lines[0] = fmt.Sprintf("The files do not say which nodes were upgraded, so all %d were compared, with none as a control.", len(r.Upgraded))
	}
	if r.Method == verdict.ByControls {
		lines = append(lines, fmt.Sprintf("Where no node kept its driver, the machines' own speed moved by %.1f%%.", 100*r.Drift))
	}
	if r.Advice != "" {
		lines = append(lines, r.Advice)
	}
	if n := len(byNode(r.Outliers)); n > 0 {
		lines = append(lines, fmt.Sprintf("Standing out from similar nodes: %s.", view.Plural(n, "node")))
	}
	if missing, unfinished := len(r.Missing), len(r.Unfinished); missing+unfinished > 0 {
		lines = append(lines, fmt.Sprintf("Missing: %s. Unfinished: %d.", view.Plural(missing, "node"), unfinished))
	}
	return lines[0], lines[1:]
}

func driverCounts(s *fleet.Survey) string {
	drivers := slices.SortedFunc(maps.Keys(s.Drivers), func(a, b string) int {
		return cmp.Or(cmp.Compare(s.Drivers[b], s.Drivers[a]), strings.Compare(a, b))
	})
	for i, driver := range drivers {
		drivers[i] = fmt.Sprintf("%s on %s", cmp.Or(driver, "not recorded"), view.Plural(s.Drivers[driver], "node"))
	}
	return "Drivers: " + strings.Join(view.FirstLines(drivers, maxNamedNodes), "; ") + "."
}

// byNode groups the outliers by node. The node with the most outlying rows comes first.
func byNode(outliers []fleet.Outlier) [][]fleet.Outlier {
	nodes := pool.GroupBy(outliers, func(s fleet.Outlier) fleet.Node { return s.Node })
	slices.SortStableFunc(nodes, func(a, b []fleet.Outlier) int { return cmp.Compare(len(b), len(a)) })
	return nodes
}

func outlierBlocks(outliers []fleet.Outlier) []page.Block {
	t := page.NewTable("node", "benchmarks", "benchmark", "against similar nodes", "is", "when")
	nodes := byNode(outliers)
	for _, rows := range view.First(nodes, maxPrintedNodes) {
		for _, s := range view.First(rows, maxRowsPerNode) {
			t.Add(page.TextCell(s.Node.String()), page.CountCell(len(rows)), page.TextCell(rowLabel(s.Row)),
				page.NumberCell(s.Ratio, view.ChangeText(s.Ratio)), directionCell(s), page.TextCell(string(s.When)))
		}
	}
	if len(t.Rows) == len(outliers) {
		return []page.Block{t.WithoutBlankColumns()}
	}
	return []page.Block{t.WithoutBlankColumns(), page.Paragraph(fmt.Sprintf(
		"These are %d of %d outliers on %s; --format json lists all.", len(t.Rows), len(outliers), view.Plural(len(nodes), "node")))}
}

func directionOf(o fleet.Outlier) verdict.Verdict {
	if o.Worse() {
		return verdict.Slower
	}
	return verdict.Faster
}

func directionCell(o fleet.Outlier) page.Cell {
	return view.VerdictCell(verdict.Judgement{Verdict: directionOf(o), Fails: o.Worse()})
}

func rowLabel(row fleet.Row) string { return view.MetricLabel(row.Name, row.Unit, false) }

func nodeNames(nodes []fleet.Node) []string { return view.Map(nodes, fleet.Node.String) }

func someNodes(nodes []fleet.Node, limit int) string {
	return strings.Join(view.FirstLines(nodeNames(nodes), limit), ", ")
}

func minorityTable(differences []fleet.Difference) *page.Table {
	t := page.NewTable("what", "has", "the majority has", "nodes")
	for _, d := range differences {
		t.Add(page.TextCell(d.What), page.TextCell(cmp.Or(d.Value, "absent")), page.TextCell(cmp.Or(d.Usual, "absent")), page.TextCell(someNodes(d.Nodes, maxNamedNodes)))
	}
	return t
}

type nodeList struct {
	title string
	nodes []fleet.Node
}

func uncomparedNodes(r *fleet.Rollout) []nodeList {
	return []nodeList{
		{"Missing from the new side", r.Missing}, {"Only on the new side", r.Added},
		{"Unfinished on the old side", r.Old.Unfinished}, {"Unfinished on the new side", r.New.Unfinished},
		{"Not compared, since no like node was upgraded", r.Idle},
	}
}

func nodeLists(limit int, lists ...nodeList) page.List {
	var lines page.List
	for _, l := range lists {
		if len(l.nodes) > 0 {
			lines = append(lines, fmt.Sprintf("%s (%d): %s", l.title, len(l.nodes), someNodes(l.nodes, limit)))
		}
	}
	return lines
}

func changedSettingsTable(r *fleet.Rollout) *page.Table {
	t := page.NewTable("what", "old", "new", "nodes")
	for _, c := range r.SettingChanges {
		where := "all"
		if len(c.Nodes) < len(r.Upgraded) {
			where = someNodes(c.Nodes, maxRowsPerNode+1)
		}
		old, new := view.Contrast(c.Difference)
		t.Add(page.TextCell(c.What), page.TextCell(old), page.TextCell(new), page.TextCell(where))
	}
	return t
}
