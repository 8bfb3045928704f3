package fleet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
	"github.com/accelbench/accelbench/report/verdict"
)

// outcomes records what became of each benchmark and finding, apart from the measured values.
// It looks at the upgraded nodes, and at those that lost a device, whose driver may have left no version to compare.
type outcomes struct {
	rows, checks map[rowKey]tally
	checkOrder   []rowKey
	// changes are those of any setting, and hardware those of a device on any node.
	changes, hardware map[verdict.Difference][]Node
	nodes             int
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

// newFault stands for the verdicts New and Undecided on nodes where only the new side is bad, so that those are named apart.
const newFault verdict.Verdict = "new fault"

func groupOf(v verdict.Verdict, wasBad, bad bool) verdict.Verdict {
	if (v == verdict.New || v == verdict.Undecided) && bad && !wasBad {
		return newFault
	}
	return v
}

func findingGroup(f verdict.Finding) verdict.Verdict {
	if f.Suspect {
		return newFault
	}
	return groupOf(f.Verdict, f.Old.Bad(), f.New.Bad())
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
	c := &outcomes{
		rows: map[rowKey]tally{}, checks: map[rowKey]tally{}, nodes: len(pairs),
		changes: map[verdict.Difference][]Node{}, hardware: map[verdict.Difference][]Node{},
	}
	for _, p := range pairs {
		for _, change := range pool.DeviceChanges(p.old.Runs, p.new.Runs) {
			c.hardware[verdict.Difference(change)] = append(c.hardware[verdict.Difference(change)], p.old.Node)
		}
		if !p.upgraded && len(pool.Losses(p.old.Runs, p.new.Runs)) == 0 {
			continue
		}
		comparison, err := verdict.Match(p.old.Runs, p.new.Runs)
		if err != nil {
			c.countAllMissing(p)
			continue
		}
		c.common = true
		for _, row := range comparison.Rows {
			key := keyOf(cmp.Or(row.Old.Run, row.New.Run), row.Name, row.Package, row.Unit)
			if first := count(c.rows, key, p.new, groupOf(row.Verdict, row.Old.Outcome.Bad(), row.New.Outcome.Bad())); first != nil {
				first.row = row
			}
		}
		for _, finding := range comparison.Findings {
			c.countFinding(p, finding)
		}
		for _, difference := range comparison.Differences {
			c.changes[difference] = append(c.changes[difference], p.new.Node)
		}
	}
	return c
}

func (c *outcomes) countFinding(p pair, f verdict.Finding) {
	key := keyOf(cmp.Or(f.Old.Run, f.New.Run), f.Name, "", "")
	if c.checks[key] == nil {
		c.checkOrder = append(c.checkOrder, key)
	}
	if first := count(c.checks, key, p.new, findingGroup(f)); first != nil {
		first.finding = f
	}
}

// countAllMissing counts as missing what worked on a node whose two sides have nothing in common.
func (c *outcomes) countAllMissing(p pair) {
	if p.new.Partial() {
		return
	}
	table := pool.Align(pool.Scope{Packages: true}, p.old.Runs)
	for _, check := range table.Checks {
		if a := &check.Answers[0]; a.Answered() && !harness.Owns(check.Name) {
			c.countFinding(p, verdict.Finding{
				Subject: verdict.Subject{Name: check.Name}, Judgement: verdict.Judgement{Verdict: verdict.Missing},
				Old: verdict.Answer{Finding: a.Finding, Run: a.Run},
			})
		}
	}
	for _, s := range table.Series {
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
func (c *outcomes) explain(name string, t tally, reason string) string {
	where, group, total := "on every node", t.deciding(), 0
	for _, g := range t {
		total += len(g.nodes)
	}
	if harness.IsLoad(name) {
		total = c.nodes // A node whose device works has no such row.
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
			finding.Reason = c.explain(key.Name, p, finding.Reason)
		}
		findings = append(findings, finding)
	}
	return findings
}

func widestFirst(changes map[verdict.Difference][]Node) []SettingChange {
	var all []SettingChange
	for difference, nodes := range changes {
		if difference.What != "date" {
			all = append(all, SettingChange{difference, nodes})
		}
	}
	slices.SortFunc(all, func(a, b SettingChange) int {
		return cmp.Or(cmp.Compare(len(b.Nodes), len(a.Nodes)), strings.Compare(a.What, b.What), compareNodes(a.Nodes[0], b.Nodes[0]))
	})
	return all
}
