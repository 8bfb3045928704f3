package pool

import (
	"slices"
	"strconv"
)

// Listed is the value of an extension that a driver lists.
const Listed = "yes"

// LimitChanges returns the limits and extensions that differ between two sides, sorted by name. It leaves out
// a backend of which one side recorded none.
func LimitChanges(old, new Runs) []Difference { return old.limits(new).against(new.limits(old)) }

func (runs Runs) limits(other Runs) settingValues {
	all, recorded := settingValues{}, map[string]bool{}
	for _, d := range other.devices() {
		recorded[d.Backend] = recorded[d.Backend] || len(d.Limits)+len(d.Extensions) > 0
	}
	for _, d := range slices.DeleteFunc(runs.devices(), func(d runDevice) bool { return !recorded[d.Backend] }) {
		for name, value := range d.Limits {
			all.add(d.Backend+" "+name, strconv.FormatUint(value, 10))
		}
		for _, name := range d.Extensions {
			all.add(d.Backend+" "+name, Listed)
		}
	}
	return all
}
