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
	"github.com/accelbench/accelbench/report/internal/view/group"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

// These limit what is printed. JSON and the HTML page hold everything.
const (
	maxPrintedNodes       = 40
	maxRowsPerNode        = 3
	maxNamedNodes         = 12
	maxPrintedDifferences = 30
)

// Survey names the nodes that differ from similar nodes by more than the options' threshold.
func Survey(runs []*record.Run, options verdict.Options) *page.Document {
	s := fleet.Inspect(runs, options)
	suspects := view.Map(s.Outliers, func(o fleet.Outlier) fleet.Suspect { return fleet.Suspect{Outlier: o} })
	doc := &page.Document{Warnings: s.Warnings, Summary: []string{driverCounts(s)}, JSON: surveyEncoder(s, suspects)}
	doc.CSV = func() *page.Table { return suspectCSV(suspects) }
	odd := view.Distinct(slices.Concat(view.Map(s.Differences, func(d fleet.Difference) []fleet.Node { return d.Nodes })...))
	standing := len(suspectsByNode(suspects))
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
	doc.Add("Faults", faultList(s.Faults))
	doc.Add("Nodes that stand out", suspectBlocks(suspects)...)
	doc.Add("Differences from the majority", minorityBlocks(s.Differences, maxPrintedDifferences)...)
	doc.Add("Nodes not fully judged", nodeLists(maxNamedNodes,
		nodeList{"Unfinished", s.Unfinished}, nodeList{"Too few like nodes, or no timings", s.Unjudged}))
	doc.AddDetail("Heat map", nodeMaps("nodes", "Each node against the median of its like", s.Rows, &s.Standings)...)
	addGrids(doc, s)
	addFleetDetail(doc, s, suspects)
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
	doc.Title, doc.Tone = v.Headline()
	doc.Summary = slices.Concat(v.Worst(), rolloutSummary(rollout, v.RowCounts()))
	v.AddTables(doc)
	aboutNodes := len(doc.Sections)
	doc.Add("Faults on the new side", faultList(rollout.New.Faults))
	doc.Add("Nodes that stand out (they do not fail the gate)", suspectBlocks(rollout.Suspects)...)
	doc.Add("Nodes not fully compared", nodeLists(maxNamedNodes, uncomparedNodes(rollout)...))
	doc.Add("Differences from the majority, on the new side", minorityBlocks(rollout.New.Differences, maxPrintedDifferences)...)
	doc.Add("What changed on the upgraded nodes", changedSettingsTable(rollout))
	doc.Add("Devices", page.List(view.FirstLines(v.Devices(), maxNamedNodes)))
	doc.BriefTitle = v.BriefTitle()
	doc.Brief = append(v.Brief("", upsets(rollout), rolloutSummary(rollout, v.RowCounts())), doc.Outline(aboutNodes)...)
	doc.AddDetail("Old against new", scatterPictures(rollout, whole)...)
	whole.AddGrids(doc)
	doc.AddDetail("Heat maps", slices.Concat(
		nodeMaps("changes", "Each node's change against that of its like", rollout.New.Rows, &rollout.Changes),
		nodeMaps("nodes", "The new side: each node against the median of its like", rollout.New.Rows, &rollout.New.Standings))...)
	addFleetDetail(doc, rollout.New, rollout.Suspects)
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

func addFleetDetail(doc *page.Document, s *fleet.Survey, suspects []fleet.Suspect) {
	doc.AddDetail("All outliers", suspectCSV(view.First(suspects, compare.MaxPageRows)).WithoutBlankColumns())
	if len(s.Differences) > maxPrintedDifferences {
		doc.AddDetail("All differences", minorityBlocks(s.Differences, compare.MaxPageRows)...)
	}
	var hardware page.List
	for _, rows := range pool.GroupBy(s.Rows, func(row fleet.Row) string { return row.Device }) {
		if rows[0].Device != "" {
			hardware = append(hardware, rows[0].Device+": "+view.Plural(len(rows), "row"))
		}
	}
	doc.AddDetail("Environment", page.Paragraph(driverCounts(s)), hardware)
}

// upsets describes the changes, other than the driver's, that put the comparison in doubt.
func upsets(r *fleet.Rollout) (lines []string) {
	if len(r.ControlMoves) > 0 {
		most := r.ControlMoves[0]
		lines = append(lines, fmt.Sprintf("The control nodes moved too, on %s, and most on %s (%s). Their change is not counted as the driver's; check that they kept theirs",
			view.Plural(len(r.ControlMoves), "row"), rowLabel(most.Row), view.ChangeText(most.Ratio)))
	}
	for _, c := range r.HardwareChanges {
		lines = append(lines, fmt.Sprintf("%s, on %s; those times are not compared", compare.DeviceChangeText(c.Difference), someNodes(c.Nodes, maxRowsPerNode+1)))
	}
	return lines
}

func rolloutSummary(r *fleet.Rollout, rowCounts string) []string {
	lines := []string{fmt.Sprintf("Nodes: %d upgraded, and %d that kept their driver as controls.", len(r.Upgraded), len(r.Kept))}
	if r.NoUpgrade {
		lines[0] = fmt.Sprintf("No node changed its driver, so all %d were compared, with none as a control.", len(r.Upgraded))
	}
	if r.NoUpgrade && r.DriversUnknown {
		lines[0] = fmt.Sprintf("The files do not say which nodes were upgraded, so all %d were compared, with none as a control.", len(r.Upgraded))
	}
	lines[0] = view.Join(" ", lines[0], rowCounts)
	if r.Method == verdict.ByControls {
		lines = append(lines, fmt.Sprintf("For rows with no control node, the control rows show a drift of %.1f%%.", 100*r.Drift))
	}
	if r.Advice != "" {
		lines = append(lines, r.Advice)
	}
	if n := len(suspectsByNode(r.Suspects)); n > 0 {
		lines = append(lines, fmt.Sprintf("Standing out from their like: %s.", view.Plural(n, "node")))
	}
	if missing, unfinished := len(r.Missing), len(r.Unfinished); missing+unfinished > 0 {
		lines = append(lines, fmt.Sprintf("Missing: %s. Unfinished: %d.", view.Plural(missing, "node"), unfinished))
	}
	return lines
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

// faultList has a sentence for each case that ended in one way on one set of nodes.
func faultList(faults []fleet.Fault) page.List {
	where := func(f fleet.Fault) string {
		if f.Everywhere {
			return "every node"
		}
		return someNodes(f.Nodes, maxNamedNodes)
	}
	alike := pool.GroupBy(faults, func(f fleet.Fault) [3]string {
		return [3]string{view.CaseName(f.Name), f.State, strings.Join(nodeNames(f.Nodes), " ")}
	})
	return view.Map(alike, func(same []fleet.Fault) string {
		f, more := same[0], ""
		if len(same) > 1 {
			more = fmt.Sprintf("So it is with %d more of its case.", len(same)-1)
		}
		return view.Join(" ", view.Join(" ", f.Name, group.Ended(record.Outcome(f.State)), "on", where(f), view.Parenthesised(f.Reason))+".", more)
	})
}

// suspectsByNode groups the suspects by node. The node with the most outlying rows comes first.
func suspectsByNode(suspects []fleet.Suspect) [][]fleet.Suspect {
	nodes := pool.GroupBy(suspects, func(s fleet.Suspect) fleet.Node { return s.Node })
	slices.SortStableFunc(nodes, func(a, b []fleet.Suspect) int { return cmp.Compare(len(b), len(a)) })
	return nodes
}

func suspectBlocks(suspects []fleet.Suspect) []page.Block {
	t := page.NewTable("node", "rows", "benchmark", "against its like", "is", "when")
	nodes := suspectsByNode(suspects)
	for _, rows := range view.First(nodes, maxPrintedNodes) {
		for _, s := range view.First(rows, maxRowsPerNode) {
			t.Add(page.TextCell(s.Node.String()), page.CountCell(len(rows)), page.TextCell(rowLabel(s.Row)),
				page.NumberCell(s.Ratio, view.ChangeText(s.Ratio)), directionCell(s.Outlier), page.TextCell(string(s.When)))
		}
	}
	if len(t.Rows) == len(suspects) {
		return []page.Block{t.WithoutBlankColumns()}
	}
	return []page.Block{t.WithoutBlankColumns(), page.Paragraph(fmt.Sprintf(
		"These are %d of %d outliers on %s; --format json lists all.", len(t.Rows), len(suspects), view.Plural(len(nodes), "node")))}
}

func directionCell(o fleet.Outlier) page.Cell {
	if o.Worse() {
		return page.TextCell(string(verdict.Slower)).WithTone(page.Bad)
	}
	return page.TextCell(string(verdict.Faster)).WithTone(page.Warn)
}

func rowLabel(row fleet.Row) string { return view.MetricLabel(row.Name, row.Unit, false) }

func nodeNames(nodes []fleet.Node) []string { return view.Map(nodes, fleet.Node.String) }

func someNodes(nodes []fleet.Node, limit int) string {
	return strings.Join(view.FirstLines(nodeNames(nodes), limit), ", ")
}

func minorityBlocks(differences []fleet.Difference, limit int) []page.Block {
	t := page.NewTable("what", "has", "the majority has", "nodes")
	for _, d := range view.First(differences, limit) {
		t.Add(page.TextCell(d.What), page.TextCell(cmp.Or(d.Value, "absent")), page.TextCell(cmp.Or(d.Usual, "absent")), page.TextCell(someNodes(d.Nodes, maxNamedNodes)))
	}
	return []page.Block{t, view.AndMore(len(differences)-limit, "--format json lists all")}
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
	for _, c := range view.First(r.SettingChanges, maxNamedNodes) {
		where := "all"
		if len(c.Nodes) < len(r.Upgraded) {
			where = someNodes(c.Nodes, maxRowsPerNode+1)
		}
		old, new := view.Contrast(c.Difference)
		t.Add(page.TextCell(c.What), page.TextCell(old), page.TextCell(new), page.TextCell(where))
	}
	if rest := len(r.SettingChanges) - maxNamedNodes; rest > 0 {
		t.Add(page.TextCell(fmt.Sprintf("and %d more; --format json lists all", rest)), page.Cell{}, page.Cell{}, page.Cell{})
	}
	return t
}
