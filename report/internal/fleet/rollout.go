package fleet

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/stats"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

// A Rollout is what changed across a fleet, with each node paired with itself.
type Rollout struct {
	// Comparison is the gate. Its samples are the medians of the upgraded nodes, one each.
	*verdict.Comparison
	Old, New *Survey
	// Upgraded lists the nodes whose driver changed, and Kept the rest, which are the controls.
	// If none changed, NoUpgrade is set and all count as upgraded.
	Upgraded, Kept []Node
	NoUpgrade      bool
	// DriversUnknown is set for other tools' files, which may name a library's version or none.
	DriversUnknown bool
	// Missing nodes are only on the old side, and Added ones only on the new.
	Missing, Added []Node
	// Unfinished nodes have a run that was cut short, on either side.
	Unfinished []Node
	// Idle nodes kept their driver and had nothing to be a control for: none of their peers was upgraded.
	Idle []Node
	// Changes say how each paired node's change stands among those of its peers.
	Changes Standings
	// Outliers are those of Old, New and Changes, once for each node and row.
	Outliers []Outlier
	// SettingChanges are what else changed on the upgraded nodes, the most widespread first.
	SettingChanges []SettingChange
	// HardwareChanges are the processors and devices that were replaced. A node's times on those are not compared.
	HardwareChanges []SettingChange
	// ControlMoves are the rows on which the nodes that kept their driver moved by much, the largest move first.
	ControlMoves []ControlMove
}

// When says at what time a node stood out.
type When string

// The times at which a node may stand out. Only the last two may be the upgrade's doing.
const (
	AllAlong When = "all along"
	Before   When = "before"
	After    When = "after"
	InChange When = "in its change"
)

// A SettingChange is a setting that changed in the same way on some nodes.
type SettingChange struct {
	verdict.Difference
	Nodes []Node
}

// A ControlMove is the change of a row on the control nodes, which is taken off that of the upgraded ones.
type ControlMove struct {
	Row
	Ratio float64
}

// A pair is one node on both sides.
type pair struct {
	old, new *member
	upgraded bool
	// upgrade names the drivers before and after; it is empty for a control.
	upgrade string
}

func (p pair) levels(row int) (old, new level) { return p.old.levels[row], p.new.levels[row] }

// change returns the logarithm of new over old, or NaN, and its standard error.
func (p pair) change(row int) (change, stderr float64) {
	old, new := p.levels(row)
	return stats.Log(new.median) - stats.Log(old.median), math.Hypot(old.relativeError, new.relativeError)
}

// Compare judges a driver's effect on a fleet. The node is the sample, and
// nodes that kept their driver show how far the fleet moved by itself.
func Compare(old, new []*record.Run, options verdict.Options) (*Rollout, error) {
	all := pool.RespellEach(slices.Concat(old, new))
	old, new = all[:len(old)], all[len(old):]
	rows, sides := gather(old, new)
	r := &Rollout{Comparison: &verdict.Comparison{Threshold: options.Threshold, Method: verdict.Paired}}
	pairs := r.pairUp(sides[0], sides[1])
	if len(pairs) == 0 {
		return nil, errors.New("the two sides have no node in common; a run that names no node is paired by its file's name")
	}
	outcomes := observe(pairs)
	if !outcomes.common {
		return nil, verdict.ErrNothingInCommon
	}
	r.Findings = outcomes.findings()
	r.SettingChanges, r.HardwareChanges = widestFirst(outcomes.changes), widestFirst(outcomes.hardware)
	r.judgeRows(rows, pairs, outcomes, options)

	sameDriver := outlierTest{rows, options, !r.NoUpgrade}
	r.Old, r.New = outlierTest{rows: rows, options: options}.survey(sides[0]), sameDriver.survey(sides[1])
	nodes := make([]Node, len(pairs))
	for i, p := range pairs {
		nodes[i] = p.old.Node
	}
	r.Changes = sameDriver.run(nodes, func(row, node int) reading {
		p := pairs[node]
		_, stderr := p.change(row)
		change := p.new.levels[row].logLevel() - p.old.levels[row].logLevel()
		return reading{value: change, stderr: stderr, group: p.upgrade}
	})
	r.mergeOutliers()
	r.Unfinished = slices.Compact(slices.SortedFunc(slices.Values(slices.Concat(r.Old.Unfinished, r.New.Unfinished)), compareNodes))
	r.Idle = idle(pairs)

	r.Warnings = slices.Concat(r.Warnings, verdict.GuessWarnings(r.Rows), r.Old.Warnings, r.New.Warnings)
	if r.Conclude(old, new, options); r.Advice != "" {
		r.Advice = "More nodes would narrow the intervals, and some that keep the old driver would show the drift."
	}
	if r.Verdict == verdict.Pass && len(r.Missing) > 0 {
		r.Verdict = verdict.Inconclusive
		r.Reason = fmt.Sprintf("the new side lacks %d of %d nodes", len(r.Missing), len(sides[0]))
	}
	return r, nil
}

func (r *Rollout) pairUp(old, new []*member) []pair {
	var pairs []pair
	paired := map[*member]bool{}
	for _, m := range old {
		at, found := find(new, m.Node)
		if !found {
			// The ranks of a machine that has lost its GPUs have no bus any more.
			at, found = find(new, Node{Name: m.Name})
		}
		if found {
			pairs, paired[new[at]] = append(pairs, pair{old: m, new: new[at], upgraded: pool.DriverChanged(m.Runs, new[at].Runs)}), true
		} else {
			r.Missing = append(r.Missing, m.Node)
		}
	}
	for _, m := range new {
		if !paired[m] {
			r.Added = append(r.Added, m.Node)
		}
	}
	r.NoUpgrade = !slices.ContainsFunc(pairs, func(p pair) bool { return p.upgraded })
	for i := range pairs {
		p := &pairs[i]
		r.DriversUnknown = r.DriversUnknown || p.new.Runs[0].Format == 0
		if p.upgraded = p.upgraded || r.NoUpgrade; p.upgraded {
			p.upgrade = p.old.drivers + " to " + p.new.drivers
			r.Upgraded = append(r.Upgraded, p.new.Node)
		} else {
			r.Kept = append(r.Kept, p.new.Node)
		}
	}
	return pairs
}

func idle(pairs []pair) []Node {
	tested := map[string]bool{}
	for _, p := range pairs {
		tested[p.old.Hardware()] = tested[p.old.Hardware()] || p.upgraded
	}
	var nodes []Node
	for _, p := range pairs {
		if !tested[p.old.Hardware()] {
			nodes = append(nodes, p.old.Node)
		}
	}
	return nodes
}

func find(members []*member, node Node) (int, bool) {
	return slices.BinarySearchFunc(members, node, func(m *member, node Node) int { return compareNodes(m.Node, node) })
}

// mergeOutliers lists each node and row once. A node that stood out on one side
// was so all along if it was at least half as far out on the other.
func (r *Rollout) mergeOutliers() {
	index := map[Row]int{}
	for i, row := range r.Old.Rows {
		index[row] = i
	}
	listed := map[Outlier]bool{}
	for _, source := range []struct {
		outliers []Outlier
		when     When
		other    *Survey
	}{{r.New.Outliers, After, r.Old}, {r.Old.Outliers, Before, r.New}, {r.Changes.Outliers, InChange, nil}} {
		for _, o := range source.outliers {
			key, when := Outlier{Node: o.Node, Row: o.Row}, source.when
			if source.other != nil && math.Log(source.other.ratio(index[o.Row], o.Node))/math.Log(o.Ratio) >= 0.5 {
				when = AllAlong
			}
			if !listed[key] {
				listed[key] = true
				o.When = when
				r.Outliers = append(r.Outliers, o)
			}
		}
	}
	slices.SortStableFunc(r.Outliers, compareOutliers)
}

func compareOutliers(a, b Outlier) int {
	if a.Node != b.Node {
		return compareNodes(a.Node, b.Node)
	}
	return cmp.Compare(math.Abs(math.Log(b.Ratio)), math.Abs(math.Log(a.Ratio)))
}

func (s *Standings) ratio(row int, node Node) float64 {
	if at, found := slices.BinarySearchFunc(s.Nodes, node, compareNodes); found {
		return s.Ratios[row][at]
	}
	return math.NaN()
}
