package fleet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

// outcomes records what became of each benchmark and finding on the upgraded nodes, apart from the measured values.
type outcomes struct {
	rows, checks map[rowKey]tally
	checkOrder   []rowKey
	changes      map[verdict.Difference][]Node
	unsupported  int
	// common is set when any node has a benchmark or finding on both sides.
	common bool
}

// A rowKey identifies a row, or a finding, which has no unit.
type rowKey struct {
	verdict.Subject
	unit string
}

func keyOf(run *record.Run, name, pkg, unit string) rowKey {
	return rowKey{verdict.Subject{Name: name, Package: pkg, Device: pool.Hardware(run, run.Device(name))}, unit}
}

// untested is the verdict that verdict.Match gives to a row whose values remain to be tested.
const untested verdict.Verdict = ""

// newFault stands for the verdict New on nodes where the benchmark or check is bad, so that those are named apart.
const newFault verdict.Verdict = "new fault"

func groupOf(v verdict.Verdict, bad bool) verdict.Verdict {
	if v == verdict.New && bad {
		return newFault
	}
	return v
}

// A tally groups the nodes by their verdict on one row or finding.
type tally map[verdict.Verdict]*nodeGroup

// A nodeGroup is the nodes that share a verdict, with the first node's row or finding as an example.
type nodeGroup struct {
	nodes   []*member
	row     verdict.Row
	finding verdict.Finding
}

func observe(pairs []pair) *outcomes {
	c := &outcomes{rows: map[rowKey]tally{}, checks: map[rowKey]tally{}, changes: map[verdict.Difference][]Node{}}
	for _, p := range pairs {
		if !p.upgraded {
			continue
		}
		comparison, err := verdict.Match(p.old.Runs, p.new.Runs)
		if err != nil {
			c.countAllMissing(p)
			continue
		}
		c.common, c.unsupported = true, max(c.unsupported, comparison.Unsupported)
		for _, row := range comparison.Rows {
			key := keyOf(cmp.Or(row.Old.Run, row.New.Run), row.Name, row.Package, row.Unit)
			if first := count(c.rows, key, p.new, groupOf(row.Verdict, row.New.Outcome.Bad())); first != nil {
				first.row = row
			}
		}
		for _, finding := range comparison.Findings {
			key := keyOf(cmp.Or(finding.Old.Run, finding.New.Run), finding.Name, "", "")
			if c.checks[key] == nil {
				c.checkOrder = append(c.checkOrder, key)
			}
			if first := count(c.checks, key, p.new, groupOf(finding.Verdict, finding.New.Bad())); first != nil {
				first.finding = finding
			}
		}
		for _, difference := range comparison.Differences {
			c.changes[difference] = append(c.changes[difference], p.new.Node)
		}
	}
	return c
}

// countAllMissing counts as missing what worked on a node whose two sides have nothing in common.
func (c *outcomes) countAllMissing(p pair) {
	if p.new.Partial() {
		return
	}
	for _, s := range pool.Align(pool.Scope{Packages: true}, p.old.Runs).Series {
		if !s.Worked || s.Secondary {
			continue
		}
		if first := count(c.rows, keyOf(s.Cells[0].Run, s.Name, s.Package, s.Unit), p.new, verdict.Missing); first != nil {
			first.row.Verdict, first.row.Reason = verdict.Missing, "absent"
		}
	}
}

// count adds a node to a tally. It returns the node's group if it is the first in it, and otherwise nil.
func count(tallies map[rowKey]tally, key rowKey, m *member, v verdict.Verdict) *nodeGroup {
	if tallies[key] == nil {
		tallies[key] = tally{}
	}
	if group := tallies[key][v]; group != nil {
		group.nodes = append(group.nodes, m)
		return nil
	}
	tallies[key][v] = &nodeGroup{nodes: []*member{m}}
	return tallies[key][v]
}

// deciding returns the group whose verdict is the fleet's. That is the group in which
// something broke, went missing, is new and bad, or changed if there is one, and otherwise the largest.
func (t tally) deciding() *nodeGroup {
	if bad := cmp.Or(t[verdict.Broke], t[verdict.Missing], t[newFault], t[verdict.Changed]); bad != nil {
		return bad
	}
	var largest *nodeGroup
	for _, v := range []verdict.Verdict{verdict.Undecided, verdict.Fixed, verdict.New, verdict.Same, untested} {
		if group := t[v]; group != nil && (largest == nil || len(group.nodes) > len(largest.nodes)) {
			largest = group
		}
	}
	return largest
}

// explain says on which nodes a group's reason holds, and names the first three.
func (t tally) explain(group *nodeGroup, reason string) string {
	where, total := "on every node", 0
	for _, g := range t {
		total += len(g.nodes)
	}
	if size := len(group.nodes); size < total {
		var names []string
		for _, m := range group.nodes[:min(size, 3)] {
			names = append(names, m.String())
		}
		if size > len(names) {
			names = append(names, "…")
		}
		where = fmt.Sprintf("on %d of %d nodes (%s)", size, total, strings.Join(names, ", "))
	}
	return strings.TrimSuffix(where+": "+reason, ": ")
}

func (c *outcomes) findings() []verdict.Finding {
	var findings []verdict.Finding
	for _, key := range c.checkOrder {
		p := c.checks[key]
		group := p.deciding()
		finding := group.finding
		finding.Subject = key.Subject
		if finding.Verdict != verdict.Same {
			finding.Reason = p.explain(group, finding.Reason)
		}
		findings = append(findings, finding)
	}
	return findings
}

func (c *outcomes) settingChanges() []SettingChange {
	var all []SettingChange
	for difference, nodes := range c.changes {
		if difference.What != "date" {
			all = append(all, SettingChange{difference, nodes})
		}
	}
	slices.SortFunc(all, func(a, b SettingChange) int {
		return cmp.Or(cmp.Compare(len(b.Nodes), len(a.Nodes)), strings.Compare(a.What, b.What), compareNodes(a.Nodes[0], b.Nodes[0]))
	})
	return all
}
