package pool

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/accelbench/accelbench/report/record"
)

// This file says which rows are of the same device, in runs that span a node.

// MatchDevices returns the runs with one index for each bus address, since drivers number devices in their own order.
// A node's runs are matched first, because other nodes may have none of its addresses. The given runs are not modified.
func MatchDevices(runs Runs) Runs {
	runs = slices.Clone(runs)
	byBackend := map[string][]int{}
	for i, run := range runs {
		for _, d := range run.Devices {
			if _, ok := indexesByBus(d.Node); ok {
				byBackend[d.Backend] = append(byBackend[d.Backend], i)
			}
		}
	}
	for backend, all := range byBackend {
		for _, some := range append(GroupBy(all, func(i int) string { return runs[i].Node }), all) {
			nodeOf := func(i int) []record.NodeDevice { return runs[i].Device("backend=" + backend).Node }
			// The numbering that stays is the commonest of those with the most devices, or else the last.
			var kept []int
			for _, alike := range GroupBy(some, func(i int) string { return layout(nodeOf(i)) }) {
				if kept == nil || slices.Compare([]int{len(nodeOf(alike[0])), len(alike)}, []int{len(nodeOf(kept[0])), len(kept)}) >= 0 {
					kept = alike
				}
			}
			wanted, _ := indexesByBus(nodeOf(kept[0]))
			for _, i := range some {
				runs[i] = renumbered(runs[i], backend, wanted)
			}
		}
	}
	return runs
}

// indexesByBus reports false unless there are devices, and each has an address of its own.
func indexesByBus(node []record.NodeDevice) (map[string]int, bool) {
	indexes := map[string]int{}
	for _, d := range node {
		indexes[d.Bus] = d.Index
	}
	delete(indexes, "")
	return indexes, len(node) > 0 && len(indexes) == len(node)
}

func layout(node []record.NodeDevice) string {
	indexes, _ := indexesByBus(node)
	return fmt.Sprint(indexes)
}

// renumbered gives a backend's devices the wanted indexes, and adds those that are not among them.
// A run that has none of the wanted addresses is of other hardware, and stays as it is.
func renumbered(run *record.Run, backend string, wanted map[string]int) *record.Run {
	node := run.Device("backend=" + backend).Node
	if !slices.ContainsFunc(node, func(d record.NodeDevice) bool { _, ok := wanted[d.Bus]; return ok }) {
		return run
	}
	now, moved := map[int]int{}, false
	for _, d := range node {
		if _, ok := wanted[d.Bus]; !ok {
			wanted[d.Bus] = slices.Max(slices.Collect(maps.Values(wanted))) + 1
		}
		now[d.Index], moved = wanted[d.Bus], moved || wanted[d.Bus] != d.Index
	}
	if !moved {
		return run
	}
	rename := func(name string) string {
		var indexes []int
		for _, text := range record.DevicesOf(name) {
			was, _ := strconv.Atoi(text)
			indexes = append(indexes, now[was])
		}
		if indexes == nil || record.Key(name, "backend") != backend {
			return name
		}
		return record.WithoutDevices(name) + "/" + record.DeviceKeys(indexes...)
	}
	copied := renamed(run, rename)
	copied.Findings, copied.Devices, copied.Yardsticks = slices.Clone(run.Findings), slices.Clone(run.Devices), map[string][]record.Yardstick{}
	for i, f := range run.Findings {
		copied.Findings[i].Name = rename(f.Name)
	}
	for name, yardsticks := range run.Yardsticks {
		copied.Yardsticks[rename(name)] = yardsticks
	}
	device := copied.Device("backend=" + backend)
	device.Node = nil
	for _, d := range node {
		links := map[int]string{}
		for other, link := range d.Links {
			links[now[other]] = link
		}
		device.Node = append(device.Node, record.NodeDevice{Index: now[d.Index], Bus: d.Bus, Links: links})
	}
	return copied
}

// deviceOrder lists the addresses in the driver's own order.
func deviceOrder(node []record.NodeDevice) string {
	var buses []string
	for _, d := range node {
		buses = append(buses, d.Bus)
	}
	return strings.TrimSpace(strings.Join(buses, " "))
}

// LinkTally counts the ordered pairs of each kind of link, as in "54 by NVLink, 2 through the host".
func LinkTally(node []record.NodeDevice) string {
	pairs := map[string]int{}
	for _, d := range node {
		for _, link := range d.Links {
			pairs[link]++
		}
	}
	var parts []string
	for _, link := range slices.Sorted(maps.Keys(pairs)) {
		parts = append(parts, fmt.Sprint(pairs[link], " ", LinkPhrase(link)))
	}
	return strings.Join(parts, ", ")
}

// LinkPhrase completes "copies go …".
func LinkPhrase(link string) string {
	if link == record.ThroughHost {
		return link
	}
	return "by " + link
}

// Culprits takes the names of the rows that went wrong, among all of one backend, and returns the device or pair that explains each, as
// record.DeviceKeys writes it. A device explains its pairs too. None is to blame where that would take most devices, or more pairs than there are devices.
func Culprits(wrong, all []string) map[string]string {
	devices := map[string]bool{}
	for _, name := range all {
		for _, d := range record.DevicesOf(name) {
			devices[d] = true
		}
	}
	// A device is sick if a row of its own is, or if all pairs from it or to it are.
	sick, pairs := map[string]bool{}, map[[2]string]bool{}
	for _, name := range wrong {
		if ends := record.DevicesOf(name); len(ends) == 1 {
			sick[ends[0]] = true
		} else if len(ends) == 2 {
			pairs[[2]string(ends)] = true
		}
	}
	for end := range 2 {
		counts := map[string]int{}
		for pair := range pairs {
			if counts[pair[end]]++; counts[pair[end]] == len(devices)-1 && len(devices) > 2 {
				sick[pair[end]] = true
			}
		}
	}
	if len(sick) > 1 && 2*len(sick) > len(devices) {
		return nil
	}
	maps.DeleteFunc(pairs, func(pair [2]string, _ bool) bool { return sick[pair[0]] || sick[pair[1]] })
	culprits := map[string]string{}
	for _, name := range wrong {
		ends := record.DevicesOf(name)
		if at := slices.IndexFunc(ends, func(d string) bool { return sick[d] }); at >= 0 {
			culprits[name] = record.DeviceKeys(ends[at])
		} else if len(ends) == 2 && len(pairs) <= len(devices) {
			culprits[name] = record.DeviceKeys(ends...)
		}
	}
	return culprits
}
