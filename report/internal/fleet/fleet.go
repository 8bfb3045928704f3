// Package fleet analyses runs from many nodes. Inspect finds the nodes that stand out from
// their peers, which are the nodes with the same hardware. Compare estimates a driver's effect
// on the whole fleet, with each node as one sample. It does no I/O. docs/method.md describes the method.
package fleet

import (
	"cmp"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/stats"
	"github.com/accelbench/accelbench/report/record"
)

// A Row is one benchmark on one kind of hardware. The nodes that share it are peers.
type Row struct {
	Name, Package, Unit string
	// Device names the kind of device and the CPU beside it.
	Device         string
	HigherIsBetter bool
}

// A Node is a machine, or one device of a machine that ran a rank on each of several devices.
type Node struct {
	Name string
	// Bus tells a machine's devices apart. It is empty if the machine has one.
	Bus string
}

func (n Node) String() string { return strings.TrimSpace(n.Name + " " + n.Bus) }

func compareNodes(a, b Node) int {
	return cmp.Or(pool.NaturalOrder(a.Name, b.Name), strings.Compare(a.Bus, b.Bus))
}

// A member is what one node measured on one side.
type member struct {
	Node
	pool.Runs
	// drivers names the driver and version of every backend.
	drivers string
	// levels is indexed by row.
	levels []level
	// faults are the benchmarks and checks that did not work, or did not pass. Their Nodes are not set.
	faults []Fault
}

// A level sums up one node's samples of one row. Its median is NaN if there are none.
type level struct {
	median, relativeError float64
	exact                 bool
	counts                pool.Counts
}

var unmeasured = []level{{median: math.NaN()}}

// gather groups each side's runs by node, in order of name, and lists the rows that any has.
func gather(sides ...[]*record.Run) (rows []Row, members [][]*member) {
	index := map[Row]int{}
	several := nodesWithSeveralDevices(sides)
	nodeOf := func(run *record.Run) Node {
		if several[nameOf(run)] {
			return Node{nameOf(run), busOf(run)}
		}
		return Node{Name: nameOf(run)}
	}
	for _, runs := range sides {
		var side []*member
		for _, own := range pool.GroupBy(runs, nodeOf) {
			side = append(side, &member{Node: nodeOf(own[0]), Runs: own, drivers: pool.Runs(own).Drivers()})
		}
		slices.SortFunc(side, func(a, b *member) int { return compareNodes(a.Node, b.Node) })
		for _, m := range side {
			m.summarise(index)
		}
		members = append(members, side)
	}
	rows = make([]Row, len(index))
	for row, i := range index {
		rows[i] = row
	}
	for _, m := range slices.Concat(members...) {
		m.levels = append(m.levels, slices.Repeat(unmeasured, len(rows)-len(m.levels))...)
	}
	return rows, members
}

// table pools the member's runs.
func (m *member) table() *pool.Table {
	return pool.Align(pool.Scope{Packages: true, Hardware: true}, m.Runs)
}

// summarise notes the member's levels and faults, and adds the rows that index lacks.
func (m *member) summarise(index map[Row]int) {
	m.levels = slices.Repeat(unmeasured, len(index))
	table := m.table()
	for _, s := range table.Series {
		if pool.IsCount(s.Unit, s.Advisory) {
			continue
		}
		row := Row{s.Name, s.Package, s.Unit, s.Device, s.HigherIsBetter}
		i, known := index[row]
		if !known {
			i, index[row] = len(index), len(index)
			m.levels = append(m.levels, unmeasured...)
		}
		if cell := s.Cells[0]; len(cell.Samples) > 0 {
			l := level{exact: s.Exact, counts: table.Counts(0, s.Subject)}
			l.median, l.relativeError = stats.Level(cell.Samples)
			m.levels[i] = l
		} else if cell.Outcome.Bad() {
			m.faults = append(m.faults, Fault{Name: s.Name, State: string(cell.Outcome), Reason: cell.Reason})
		}
	}
	for _, c := range table.Checks {
		if a := &c.Answers[0]; a.Bad() {
			m.faults = append(m.faults, Fault{Name: c.Name, State: string(a.Status), Reason: cmp.Or(a.Detail, a.Value), Check: new(*a)})
		}
	}
}

// nameOf falls back on the file's name, which is all that an anonymized run has.
func nameOf(run *record.Run) string {
	if run.Node != "" {
		return run.Node
	}
	name := strings.TrimSuffix(filepath.Base(run.Source), ".gz")
	name = strings.TrimSuffix(name, filepath.Ext(name))
	if run.Rank != "" {
		name += " rank " + run.Rank
	}
	return name
}

func busOf(run *record.Run) string {
	for _, device := range run.Devices {
		if bus := device.Details["bus"]; bus != "" {
			return bus
		}
	}
	return ""
}

func nodesWithSeveralDevices(sides [][]*record.Run) map[string]bool {
	several := map[string]bool{}
	for _, runs := range sides {
		buses := map[string]string{}
		for _, run := range runs {
			name, bus := nameOf(run), busOf(run)
			if bus != "" && cmp.Or(buses[name], bus) != bus {
				several[name] = true
			}
			buses[name] = cmp.Or(bus, buses[name])
		}
	}
	return several
}
