package fleet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/report/internal/untimed"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

// conduct is what became of each benchmark and finding on the upgraded nodes, times aside.
type conduct struct {
	rows, checks map[question]*poll
	checkOrder   []question
	changes      map[verdict.Difference][]Node
	unsupported  int
	// common is set when any node has a benchmark or finding on both sides.
	common bool
}

// A question is a row, or a finding, which has no unit.
type question struct {
	verdict.Subject
	unit string
}

// A poll collects the nodes' verdicts on one question.
type poll struct {
	voters int
	camps  map[verdict.Verdict]*camp
}

// A camp is the nodes that share a verdict, with the first one's evidence.
type camp struct {
	size    int
	named   []string
	row     verdict.Row
	finding verdict.Finding
}

// namedInReason is how many nodes a reason names.
const namedInReason = 3

func observe(pairs []pair) *conduct {
	c := &conduct{rows: map[question]*poll{}, checks: map[question]*poll{}, changes: map[verdict.Difference][]Node{}}
	for _, p := range pairs {
		if !p.upgraded {
			continue
		}
		comparison, err := untimed.Compare(p.old.runs, p.new.runs)
		if err != nil {
			c.loseAll(p)
			continue
		}
		c.common, c.unsupported = true, max(c.unsupported, comparison.Unsupported)
		for _, row := range comparison.Rows {
			q := questionOn(cmp.Or(row.Old.Run, row.New.Run), row.Name, row.Package, row.Unit)
			if first := vote(c.rows, q, p.new, row.Verdict); first != nil {
				first.row = row
			}
		}
		for _, finding := range comparison.Findings {
			q := questionOn(cmp.Or(finding.Old.Run, finding.New.Run), finding.Name, "", "")
			if c.checks[q] == nil {
				c.checkOrder = append(c.checkOrder, q)
			}
			if first := vote(c.checks, q, p.new, finding.Verdict); first != nil {
				first.finding = finding
			}
		}
		for _, difference := range comparison.Differences {
			c.changes[difference] = append(c.changes[difference], p.new.Node)
		}
	}
	return c
}

// loseAll counts as missing what worked on a node whose two sides have nothing in common.
func (c *conduct) loseAll(p pair) {
	if p.new.unfinished() {
		return
	}
	lost := map[question]bool{}
	for _, run := range p.old.runs {
		for _, result := range run.Results {
			q := questionOn(run, result.Name, result.Package, result.Unit)
			if result.Outcome != record.OK || lost[q] {
				continue
			}
			lost[q] = true
			if first := vote(c.rows, q, p.new, verdict.Missing); first != nil {
				first.row.Verdict, first.row.Reason = verdict.Missing, "absent"
			}
		}
	}
}

func questionOn(run *record.Run, name, pkg, unit string) question {
	return question{verdict.Subject{Name: name, Package: pkg, Device: kindOf(run, run.Device(name))}, unit}
}

// vote returns the camp if this vote founded it.
func vote(polls map[question]*poll, q question, m *member, v verdict.Verdict) *camp {
	p := polls[q]
	if p == nil {
		p = &poll{camps: map[verdict.Verdict]*camp{}}
		polls[q] = p
	}
	p.voters++
	c := p.camps[v]
	if c == nil {
		p.camps[v] = &camp{size: 1, named: []string{m.String()}}
		return p.camps[v]
	}
	if c.size++; c.size <= namedInReason {
		c.named = append(c.named, m.String())
	}
	return nil
}

// outcome returns the camp that speaks for the fleet: that of any node on which
// something broke, went missing or changed, and otherwise the largest.
func (p *poll) outcome() *camp {
	for _, v := range []verdict.Verdict{verdict.Broke, verdict.Missing, verdict.Changed} {
		if c := p.camps[v]; c != nil {
			return c
		}
	}
	var largest *camp
	for _, v := range []verdict.Verdict{verdict.Undecided, verdict.Fixed, verdict.New, verdict.Same} {
		if c := p.camps[v]; c != nil && (largest == nil || c.size > largest.size) {
			largest = c
		}
	}
	return largest
}

// explain says on which nodes a camp's reason holds.
func (p *poll) explain(c *camp, reason string) string {
	where := "on every node"
	if c.size < p.voters {
		names := strings.Join(c.named, ", ")
		if c.size > len(c.named) {
			names += ", …"
		}
		where = fmt.Sprintf("on %d of %d nodes (%s)", c.size, p.voters, names)
	}
	return strings.TrimSuffix(where+": "+reason, ": ")
}

func (c *conduct) findings() []verdict.Finding {
	var findings []verdict.Finding
	for _, q := range c.checkOrder {
		p := c.checks[q]
		speaker := p.outcome()
		finding := speaker.finding
		finding.Subject = q.Subject
		if finding.Verdict != verdict.Same {
			finding.Reason = p.explain(speaker, finding.Reason)
		}
		findings = append(findings, finding)
	}
	return findings
}

func (c *conduct) circumstances() []Circumstance {
	var all []Circumstance
	for difference, nodes := range c.changes {
		if difference.What != "date" {
			all = append(all, Circumstance{difference, nodes})
		}
	}
	slices.SortFunc(all, func(a, b Circumstance) int {
		return cmp.Or(cmp.Compare(len(b.Nodes), len(a.Nodes)), strings.Compare(a.What, b.What), compareNodes(a.Nodes[0], b.Nodes[0]))
	})
	return all
}
