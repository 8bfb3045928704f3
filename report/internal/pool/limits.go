package pool

import (
	"maps"
	"slices"
	"strconv"
)

// Listed is the value of an extension that a driver lists.
const Listed = "yes"

// LimitChanges returns the limits and extensions that differ between two sides, sorted by name. It leaves out
// a backend of which one side recorded none.
func LimitChanges(old, new Runs) (changes []Difference) {
	before, after := old.limits(), new.limits()
	for _, backend := range slices.Sorted(maps.Keys(before)) {
		if after[backend] == nil {
			continue
		}
		all := maps.Clone(before[backend])
		maps.Copy(all, after[backend])
		for _, name := range slices.Sorted(maps.Keys(all)) {
			if d := (Difference{backend + " " + name, before[backend][name].String(), after[backend][name].String()}); d.Old != d.New {
				changes = append(changes, d)
			}
		}
	}
	return changes
}

// limits returns, by backend, every value that each limit and extension takes in the runs.
func (runs Runs) limits() map[string]map[string]valueSet {
	all := map[string]map[string]valueSet{}
	add := func(backend, name, value string) {
		if all[backend] == nil {
			all[backend] = map[string]valueSet{}
		}
		if all[backend][name] == nil {
			all[backend][name] = valueSet{}
		}
		all[backend][name][value] = true
	}
	for _, run := range runs {
		for _, d := range run.Devices {
			for name, value := range d.Limits {
				add(d.Backend, name, strconv.FormatUint(value, 10))
			}
			for _, name := range d.Extensions {
				add(d.Backend, name, Listed)
			}
		}
	}
	return all
}
