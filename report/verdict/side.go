package verdict

import (
	"fmt"
	"slices"

	"github.com/accelbench/accelbench/report/record"
)

// A side is the runs that stand for old, or for new.
type side []*record.Run

func (s side) partial() bool {
	return slices.ContainsFunc(s, func(r *record.Run) bool { return r.Partial })
}

// distinct returns the sorted values that of takes over the side's runs.
func (s side) distinct(of func(*record.Run) string) []string {
	values := make([]string, len(s))
	for i, run := range s {
		values[i] = of(run)
	}
	slices.Sort(values)
	return slices.Compact(values)
}

func (s side) labels() []string { return s.distinct(func(r *record.Run) string { return r.Label }) }

func (s side) hasPackages() bool {
	return slices.ContainsFunc(s, func(run *record.Run) bool {
		return slices.ContainsFunc(run.Results, func(r record.Result) bool { return r.Package != "" })
	})
}

// arePaired reports whether each run has its one lock-step partner on the other side.
func arePaired(old, new side) bool {
	pair := func(r *record.Run) string { return r.Pair }
	pairs := old.distinct(pair)
	return len(pairs) > 0 && pairs[0] != "" && len(pairs) == len(old) && len(old) == len(new) &&
		slices.Equal(pairs, new.distinct(pair))
}

// A distinction says what, beside their names, keeps rows apart. One driver or
// device a side is the very thing being compared; several must not be pooled.
type distinction struct {
	packages, drivers bool
	// devices holds the backends for which one side has several kinds of device.
	devices map[string]bool
}

func distinguish(old, new side) distinction {
	labels := old.labels()
	d := distinction{
		packages: old.hasPackages() && new.hasPackages(),
		drivers:  len(labels) > 1 && slices.Equal(labels, new.labels()),
		devices:  map[string]bool{},
	}
	for _, s := range []side{old, new} {
		kinds := map[string]string{}
		for _, run := range s {
			for _, device := range run.Devices {
				if kind, ok := kinds[device.Backend]; ok && kind != deviceKind(&device) {
					d.devices[device.Backend] = true
				}
				kinds[device.Backend] = deviceKind(&device)
			}
		}
	}
	return d
}

func deviceKind(d *record.Device) string { return d.Type + " " + d.ID }

func (d distinction) subject(run *record.Run, name, pkg string) Subject {
	s := Subject{Name: name}
	if d.packages {
		s.Package = pkg
	}
	if d.drivers {
		s.Driver = run.Label
	}
	if len(d.devices) > 0 {
		if device := run.Device(name); device != nil && d.devices[device.Backend] {
			s.Device = deviceKind(device)
		}
	}
	return s
}

// caseOf returns the description of the case that the named row belongs to.
func caseOf(run *record.Run, name string) (record.Case, bool) {
	if len(run.Cases) > 0 {
		name = record.CaseOf(name)
	}
	for _, c := range run.Cases {
		if c.Name == name {
			return c, true
		}
	}
	return record.Case{}, false
}

// versionChange explains why the named row means different things in the two
// runs, or returns "". For a side that lacks the row, all its runs are asked.
func (c *comparer) versionChange(name string, old, new *record.Run) string {
	before, after := c.old.version(old, name), c.new.version(new, name)
	if before == 0 || after == 0 || before == after {
		return ""
	}
	return fmt.Sprintf("accelbench's case changed from version %d to %d; measure both sides with one accelbench", before, after)
}

func (s side) version(holder *record.Run, name string) int {
	if holder != nil {
		s = side{holder}
	}
	for _, run := range s {
		if c, ok := caseOf(run, name); ok {
			return c.Version
		}
	}
	return 0
}
