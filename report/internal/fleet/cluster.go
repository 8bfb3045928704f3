// Package fleet analyses runs from many nodes: which nodes stand out from their
// like, and what a driver did to the fleet as a whole. It does no I/O.
package fleet

import (
	"cmp"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/report/internal/natural"
	"github.com/accelbench/accelbench/report/internal/robust"
	"github.com/accelbench/accelbench/report/record"
)

// A Row is one benchmark on one kind of hardware. The nodes that share it are alike.
type Row struct {
	Name, Package, Unit string
	// Device names the kind of device and the CPU beside it.
	Device         string
	HigherIsBetter bool
}

// A Node is a machine or, where a machine ran a rank on each of several devices, one of those.
type Node struct {
	Name string
	// Bus tells a machine's devices apart. It is empty if the machine has one.
	Bus string
}

func (n Node) String() string { return strings.TrimSpace(n.Name + " " + n.Bus) }

func compareNodes(a, b Node) int {
	return cmp.Or(natural.Compare(a.Name, b.Name), strings.Compare(a.Bus, b.Bus))
}

// A member is what one node measured on one side.
type member struct {
	Node
	runs []*record.Run
	// drivers names the driver and version of every backend.
	drivers string
	// levels is indexed by row.
	levels []level
}

// A level sums up one node's samples of one row. The zero value stands for none.
type level struct {
	median, relativeError float64
	measured, exact       bool
}

// log returns the logarithm of the median, or NaN.
func (l level) log() float64 {
	if !l.measured {
		return math.NaN()
	}
	return robust.Log(l.median)
}

// gather groups each side's runs by node, in order of name, and lists the rows that any has.
func gather(sides ...[]*record.Run) (rows []Row, members [][]*member) {
	index := map[Row]int{}
	several := nodesWithSeveralDevices(sides)
	for _, runs := range sides {
		byNode := map[Node]*member{}
		for _, run := range runs {
			node := Node{Name: nameOf(run)}
			if several[node.Name] {
				node.Bus = busOf(run)
			}
			if byNode[node] == nil {
				byNode[node] = &member{Node: node}
			}
			byNode[node].runs = append(byNode[node].runs, run)
		}
		side := slices.SortedFunc(maps.Values(byNode), func(a, b *member) int { return compareNodes(a.Node, b.Node) })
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
		m.levels = append(m.levels, make([]level, len(rows)-len(m.levels))...)
	}
	return rows, members
}

// summarise pools the member's runs into levels, and adds the rows that index lacks.
func (m *member) summarise(index map[Row]int) {
	samples := make(map[int][]float64, len(index))
	m.levels = make([]level, len(index))
	var drivers []string
	for _, run := range m.runs {
		drivers = append(drivers, driversOf(run)...)
		kinds := map[*record.Device]string{}
		for _, result := range run.Results {
			device := run.Device(result.Name)
			if _, known := kinds[device]; !known {
				kinds[device] = kindOf(run, device)
			}
			row := Row{result.Name, result.Package, result.Unit, kinds[device], result.HigherIsBetter}
			i, known := index[row]
			if !known {
				i, index[row] = len(index), len(index)
				m.levels = append(m.levels, level{})
			}
			if result.Outcome == record.OK && len(result.Samples) > 0 {
				samples[i] = append(samples[i], result.Samples...)
				m.levels[i].measured, m.levels[i].exact = true, result.Exact
			}
		}
	}
	for i, values := range samples {
		m.levels[i].median, m.levels[i].relativeError = robust.Level(values)
	}
	slices.Sort(drivers)
	m.drivers = strings.Join(slices.Compact(drivers), ", ")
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

func cpuOf(run *record.Run) string { return run.Machine["cpu"] }

// kindOf names the hardware behind a row. The CPU counts beside a GPU too, since it runs the driver.
func kindOf(run *record.Run, device *record.Device) string {
	switch {
	case device == nil:
		return cpuOf(run)
	case device.Backend == "host":
		return device.ID
	case device.Software:
		return "software on " + device.ID
	case cpuOf(run) == "":
		return device.Type + " " + device.ID
	}
	return device.Type + " " + device.ID + " with " + cpuOf(run)
}

func driversOf(run *record.Run) []string {
	var drivers []string
	for _, device := range run.Devices {
		drivers = append(drivers, strings.TrimSpace(device.Driver+" "+device.Version))
	}
	if len(drivers) == 0 {
		drivers = append(drivers, run.Config["driver"])
	}
	return slices.DeleteFunc(drivers, func(driver string) bool { return driver == "" })
}

func (m *member) unfinished() bool {
	return slices.ContainsFunc(m.runs, func(run *record.Run) bool { return run.Partial })
}

// groupBy splits items by key, and keeps their order.
func groupBy[T reading | *member](items []T, key func(T) string) map[string][]T {
	groups := map[string][]T{}
	for _, item := range items {
		k := key(item)
		groups[k] = append(groups[k], item)
	}
	return groups
}
