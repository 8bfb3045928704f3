package pool

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/report/record"
)

// DriverName returns a driver's name and version, such as "PoCL 7.1".
func DriverName(name, version string) string { return strings.TrimSpace(name + " " + version) }

// namedVersion matches "pocl 7.1" and "pocl-7.1", but not "580.9" or a commit's hash.
var namedVersion = regexp.MustCompile(`^(\D+?)[ _-]v?\d`)

// DriverOf returns the driver of a run's device. Another tool's run has the zero Device,
// and gives the version in a "driver:" line, which may start with the name.
func DriverOf(run *record.Run, d *record.Device) (name, version string) {
	if d.Backend != "" {
		return d.Driver, d.Version
	}
	if match := namedVersion.FindStringSubmatch(run.Config["driver"]); match != nil {
		name = match[1]
	}
	return name, run.Config["driver"]
}

// Drivers lists the driver and version of every backend of the runs.
func (runs Runs) Drivers() string {
	drivers := valueSet{}
	for _, run := range runs {
		for _, d := range run.Devices {
			drivers[DriverName(d.Driver, d.Version)] = true
		}
		if len(run.Devices) == 0 {
			drivers[run.Config["driver"]] = true
		}
	}
	delete(drivers, "")
	return drivers.String()
}

// DriverChanged reports whether a backend of an old run has another driver, version or build in a new one.
func DriverChanged(old, new Runs) bool {
	if !slices.ContainsFunc(slices.Concat(old, new), func(run *record.Run) bool { return len(run.Devices) > 0 }) {
		return old.Drivers() != new.Drivers() // Each tool's log names a driver of its own, or none.
	}
	return slices.ContainsFunc(old, func(a *record.Run) bool {
		return slices.ContainsFunc(new, func(b *record.Run) bool { return driverChanged(a, b) })
	})
}

func driverChanged(a, b *record.Run) bool {
	if len(a.Devices) == 0 || len(b.Devices) == 0 {
		return a.Config["driver"] != b.Config["driver"]
	}
	_, changed := DriverMark(a, b)
	return changed
}

// DriverMark returns the first of the name, the version and the libraries' builds
// in which a driver of run differs from that of the same backend in other.
func DriverMark(run, other *record.Run) (mark string, differs bool) {
	for _, d := range run.Devices {
		for _, theirs := range other.Devices {
			if d.Backend != theirs.Backend {
				continue
			}
			own := driverTraits(d)
			if at := own.conflict(driverTraits(theirs)); at >= 0 {
				return own[at].value, true
			}
		}
	}
	return "", false
}

// driverTraits returns all that identifies a driver: its name, its version, that of its kernel module and its libraries' builds.
func driverTraits(d record.Device) traits {
	builds := map[string]string{}
	for _, library := range d.Libraries {
		builds[path.Base(library.Path)] += library.Build
	}
	all := traits{{"driver", d.Driver}, {"version", d.Version}}
	if module := d.Details["kernel driver"]; module != "" {
		all = append(all, trait{"kernel driver", module})
	}
	for _, name := range slices.Sorted(maps.Keys(builds)) {
		all = append(all, trait{name + " build", builds[name]})
	}
	return all
}

// SameLibraries reports whether both sides loaded the very same driver libraries.
func SameLibraries(old, new Runs) bool {
	before := old.libraries()
	return len(before) > 0 && maps.Equal(before, new.libraries())
}

// libraries identifies a library by its build where that is known, and otherwise by its path.
func (runs Runs) libraries() map[record.Library]bool {
	set := map[record.Library]bool{}
	for _, run := range runs {
		for _, device := range run.Devices {
			for _, library := range device.Libraries {
				if library.Build != "" {
					library.Path = ""
				}
				set[library] = true
			}
		}
	}
	return set
}

// deviceID identifies a kind of device. The device's name cannot, since it changes between drivers.
func deviceID(d *record.Device) string { return d.Type + " " + d.ID }

// DeviceKind names a kind of device for a reader. It is empty for the host, which is no device.
func DeviceKind(d *record.Device) string {
	switch {
	case d.Backend == "host":
		return ""
	case d.Software:
		return "software on " + d.ID
	}
	return strings.TrimSpace(deviceID(d))
}

// Hardware names the kind of device, which may be nil, and the CPU beside it.
// The CPU matters for a GPU too, because it runs the driver.
func Hardware(run *record.Run, d *record.Device) string {
	cpu := run.Machine["cpu"]
	switch {
	case d == nil && GPUOf(run) != "":
		return strings.TrimSuffix(GPUOf(run)+" with "+cpu, " with ")
	case d == nil:
		return cpu
	case d.Backend == "host":
		return d.ID
	case d.Software || cpu == "":
		return DeviceKind(d)
	}
	return DeviceKind(d) + " with " + cpu
}

// Hardware lists every kind of hardware that the runs used. Nodes are peers if theirs is equal.
func (runs Runs) Hardware() string {
	kinds := valueSet{}
	for _, run := range runs {
		kinds[Hardware(run, nil)] = true
		for _, d := range run.Devices {
			kinds[d.Backend+" "+Hardware(run, &d)] = true
		}
	}
	return kinds.String()
}

// A Subject names a benchmark or finding. The fields after Name are set only where the Scope asks for them.
type Subject struct {
	Name, Package, Driver, Device string
}

// A Scope says what, beside their names, keeps results from being pooled.
type Scope struct {
	Packages, Drivers bool
	// Hardware keeps every kind of device and CPU apart, and names it as [Hardware] does.
	Hardware bool
	// driverOf, if set, tells drivers apart in place of their labels.
	driverOf func(run *record.Run, name string) string
	// devices holds the backends whose kinds of device are kept apart.
	devices map[string]bool
	// gpus keeps apart the models of GPU that another tool's runs name.
	gpus bool
}

// ScopeOf returns the scope for comparing two sides. Where each side has one driver or
// device, that is the thing being compared. Where a side has several, they are kept apart.
func ScopeOf(old, new Runs) Scope {
	labels := old.Labels()
	// A driver that the new side has lost must not be pooled with the rest. Another tool's label is a version, which an upgrade replaces.
	someOfTheOld := !slices.ContainsFunc(new, func(run *record.Run) bool { return run.Format == 0 || !slices.Contains(labels, run.Label) })
	s := Scope{Packages: true, Drivers: len(labels) > 1 && (someOfTheOld || slices.Equal(labels, new.Labels())), devices: map[string]bool{}}
	for _, side := range []Runs{old, new} {
		kinds, named := map[string]string{}, false
		for _, run := range side {
			named = named || slices.ContainsFunc(run.Results, func(r record.Result) bool { return r.Package != "" })
			for _, d := range run.Devices {
				if kind, ok := kinds[d.Backend]; ok && kind != deviceID(&d) {
					s.devices[d.Backend] = true
				}
				kinds[d.Backend] = deviceID(&d)
			}
		}
		s.Packages, s.gpus = s.Packages && named, s.gpus || len(side.distinct(GPUOf)) > 1
	}
	return s
}

// Subject returns the subject of the named result or finding of run.
func (s Scope) Subject(run *record.Run, name, pkg string) Subject {
	subject := Subject{Name: name}
	if s.Packages {
		subject.Package = pkg
	}
	if s.driverOf != nil {
		subject.Driver = s.driverOf(run, name)
	} else if s.Drivers {
		subject.Driver = run.Label
	}
	if d := run.Device(name); s.Hardware {
		subject.Device = Hardware(run, d)
	} else if d != nil && s.devices[d.Backend] {
		subject.Device = deviceID(d)
	} else if s.gpus {
		subject.Device = GPUOf(run)
	}
	return subject
}
