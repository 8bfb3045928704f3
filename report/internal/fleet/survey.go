package fleet

import (
	"fmt"
	"math"
	"slices"

	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/stats"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

// A Survey describes a fleet at one time.
type Survey struct {
	Rows []Row
	Standings
	// Medians is indexed as Ratios, and holds NaN where a node has no samples.
	Medians     [][]float64
	Differences []Difference
	// Faults are listed whatever the other nodes did, the most widespread first.
	Faults []Fault
	// Drivers counts the nodes that have each set of driver versions.
	Drivers map[string]int
	// Unfinished nodes have a run that was cut short.
	Unfinished []Node
	// Unjudged nodes have too few peers to be judged on any row.
	Unjudged []Node
	Warnings []string
}

// A Fault is a benchmark or check that ended badly, in the same way, on some nodes.
type Fault struct {
	// State is an outcome such as "crashed", or "fail" for a check that found a promise broken. Reason is the first node's.
	Name, State, Reason string
	// Check is the first node's answer, or nil for a benchmark.
	Check *pool.Answer
	Nodes []Node
	// Everywhere is set if Nodes are all the nodes.
	Everywhere bool
}

func faults(members []*member) []Fault {
	var all, merged []Fault
	for _, m := range members {
		for _, f := range m.faults {
			f.Nodes = []Node{m.Node}
			all = append(all, f)
		}
	}
	for _, same := range pool.GroupBy(all, func(f Fault) [2]string { return [2]string{f.Name, f.State} }) {
		f := same[0]
		for _, other := range same[1:] {
			f.Nodes = append(f.Nodes, other.Nodes...)
		}
		f.Nodes = slices.Compact(f.Nodes) // A benchmark has a fault in each of its units.
		f.Everywhere = len(f.Nodes) == len(members)
		merged = append(merged, f)
	}
	slices.SortStableFunc(merged, func(a, b Fault) int { return len(b.Nodes) - len(a.Nodes) })
	return merged
}

// Inspect finds the nodes that stand out from their peers by more than chance
// and by more than the options' threshold. Several runs of one node are pooled.
func Inspect(runs []*record.Run, options verdict.Options) *Survey {
	rows, sides := gather(pool.MatchDevices(runs))
	s := outlierTest{rows: rows, options: options}.survey(sides[0])
	s.Warnings = append(s.Warnings, options.Rules.Unmatched(runs)...)
	return s
}

func (test outlierTest) survey(members []*member) *Survey {
	rows := test.rows
	s := &Survey{Rows: rows, Drivers: map[string]int{}, Differences: differences(members), Faults: faults(members)}
	nodes := make([]Node, len(members))
	for i, m := range members {
		nodes[i] = m.Node
	}
	s.Standings = test.run(nodes, func(row, node int) reading {
		l := members[node].levels[row]
		return reading{value: l.logLevel(), stderr: l.relativeError, group: members[node].drivers}
	})
	for row := range rows {
		medians := make([]float64, len(members))
		for i, m := range members {
			medians[i] = m.levels[row].median
		}
		s.Medians = append(s.Medians, medians)
	}
	for i, m := range members {
		s.Drivers[m.drivers]++
		if m.Partial() {
			s.Unfinished = append(s.Unfinished, m.Node)
		}
		if !slices.ContainsFunc(s.Ratios, func(ratios []float64) bool { return !math.IsNaN(ratios[i]) }) {
			s.Unjudged = append(s.Unjudged, m.Node)
		}
		if at := slices.IndexFunc(m.Runs, func(run *record.Run) bool { return pool.DriverChanged(m.Runs[:1], pool.Runs{run}) }); at >= 0 {
			s.Warnings = append(s.Warnings, fmt.Sprintf("%s and %s are runs of %s with different drivers, and were pooled; keep a folder for each driver", m.Runs[0].Source, m.Runs[at].Source, m))
		}
	}
	return s
}

// logLevel returns the logarithm by which a node is compared with its peers. It is NaN for
// a noisy count that happens to be zero, which would otherwise be infinitely far from them.
func (l level) logLevel() float64 {
	if l.median == 0 && !l.exact {
		return math.NaN()
	}
	return stats.Log(l.median)
}
