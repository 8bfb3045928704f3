package fleet

import (
	"fmt"
	"math"
	"path"
	"slices"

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
	// Drivers counts the nodes that have each set of driver versions.
	Drivers map[string]int
	// Unfinished nodes have a run that was cut short.
	Unfinished []Node
	// Unjudged nodes have too few of their like to stand out from on any row.
	Unjudged []Node
	Warnings []string
}

// Inspect finds the nodes that stand out from their like by more than chance
// and by more than the options' threshold. Several runs of one node are pooled.
func Inspect(runs []*record.Run, options verdict.Options) *Survey {
	rows, sides := gather(runs)
	return jury{rows: rows, options: options}.survey(sides[0])
}

func (j jury) survey(members []*member) *Survey {
	rows := j.rows
	s := &Survey{Rows: rows, Drivers: map[string]int{}, Differences: differences(members)}
	nodes := make([]Node, len(members))
	for i, m := range members {
		nodes[i] = m.Node
	}
	s.Standings = j.stand(nodes, func(row, node int) reading {
		l := members[node].levels[row]
		return reading{value: l.standing(), stderr: l.relativeError, group: members[node].drivers}
	})
	for row := range rows {
		medians := slices.Repeat([]float64{math.NaN()}, len(members))
		for i, m := range members {
			if m.levels[row].measured {
				medians[i] = m.levels[row].median
			}
		}
		s.Medians = append(s.Medians, medians)
	}
	for i, m := range members {
		s.Drivers[m.drivers]++
		if m.unfinished() {
			s.Unfinished = append(s.Unfinished, m.Node)
		}
		if !slices.ContainsFunc(s.Ratios, func(ratios []float64) bool { return !math.IsNaN(ratios[i]) }) {
			s.Unjudged = append(s.Unjudged, m.Node)
		}
		if a, b := m.clash(); a != nil {
			s.Warnings = append(s.Warnings, fmt.Sprintf("%s and %s are runs of %s with different drivers, and were pooled; keep a folder for each driver", a.Source, b.Source, m))
		}
	}
	return s
}

// standing is the level's logarithm as nodes are ranked by it. A noisy count
// that happens to be zero is not infinitely far from its like.
func (l level) standing() float64 {
	if l.median == 0 && !l.exact {
		return math.NaN()
	}
	return l.log()
}

// clash returns two of the member's runs that gave one backend different drivers, or nil.
func (m *member) clash() (a, b *record.Run) {
	first := m.runs[0]
	for _, run := range m.runs[1:] {
		if driverChanged(first, run) {
			return first, run
		}
	}
	return nil, nil
}

// driverChanged reports whether a backend of both runs has another driver, version or build in b.
func driverChanged(a, b *record.Run) bool {
	if len(a.Devices) == 0 || len(b.Devices) == 0 {
		return a.Config["driver"] != b.Config["driver"]
	}
	for _, before := range a.Devices {
		for _, after := range b.Devices {
			if before.Backend == after.Backend && (before.Driver != after.Driver || before.Version != after.Version ||
				rebuilt(before.Libraries, after.Libraries)) {
				return true
			}
		}
	}
	return false
}

// rebuilt reports whether a library that both loaded is another build.
func rebuilt(before, after []record.Library) bool {
	for _, a := range before {
		for _, b := range after {
			if path.Base(a.Path) == path.Base(b.Path) && a.Build != b.Build {
				return true
			}
		}
	}
	return false
}
