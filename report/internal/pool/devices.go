package pool

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
)

// This file accounts for the devices of two sides.

// A Loss is a backend for which the new side has no device or fewer, or only software where the old side had hardware.
type Loss struct {
	Backend  string
	Old, New *record.Run
	// Was and Is describe the device, or count the devices. Is is empty if there is none.
	Was, Is  string
	FellBack bool
}

func (l Loss) String() string {
	switch {
	case l.FellBack:
		return fmt.Sprintf("the device fell back from %s to %s", l.Was, l.Is)
	case l.Is != "":
		return fmt.Sprintf("the driver lists %s of its %s devices", l.Is, l.Was)
	}
	return "there is no device in place of " + l.Was
}

// Losses returns what the new side has lost of the old side's devices.
func Losses(old, new Runs) (losses []Loss) {
	after := new.devices()
	for _, was := range GroupBy(old.devices(), func(d runDevice) string { return d.Backend }) {
		first := was[0]
		sameBackend := func(d runDevice) bool { return d.Backend == first.Backend }
		software := slices.IndexFunc(after, func(d runDevice) bool { return sameBackend(d) && d.Software })
		switch {
		case software >= 0 && !slices.ContainsFunc(was, func(d runDevice) bool { return d.Software || d.Type == "offline" }):
			losses = append(losses, Loss{first.Backend, first.run, after[software].run, first.String(), after[software].String(), true})
		case !slices.ContainsFunc(after, sameBackend) && len(new) > 0 && askedAlike(first.run, new[0]):
			losses = append(losses, Loss{first.Backend, first.run, new[0], first.String(), "", false})
		default:
			losses = append(losses, fewerDevices(was, after)...)
		}
	}
	return losses
}

// fewerDevices returns the first new run whose driver lists fewer devices than it ever did on that node.
// Where the variables that hide devices differ, as between two batch jobs, the user has chosen others.
func fewerDevices(was, after []runDevice) []Loss {
	type place struct{ node, backend, visible string }
	placeOf := func(d runDevice) place {
		p := place{node: d.run.Node, backend: d.Backend}
		for _, name := range slices.Sorted(maps.Keys(d.run.Env)) {
			if hidesDevices.MatchString(name) {
				p.visible += name + "=" + d.run.Env[name] + "\n"
			}
		}
		return p
	}
	fewest := map[place]runDevice{}
	for _, d := range was {
		if least, known := fewest[placeOf(d)]; !known || d.count() < least.count() {
			fewest[placeOf(d)] = d
		}
	}
	for _, d := range after {
		if old, known := fewest[placeOf(d)]; known && 0 < d.count() && d.count() < old.count() && askedAlike(old.run, d.run) {
			return []Loss{{d.Backend, old.run, d.run, strconv.Itoa(old.count()), strconv.Itoa(d.count()), false}}
		}
	}
	return nil
}

// LossesOverTime returns what each run has lost of the one before it: the last on its node with
// the same DRIVER, or else with another install of one of its drivers. With merge, all nodes are one.
func LossesOverTime(runs Runs, merge bool) (losses []Loss) {
	type lineage struct{ node, choices, path, driver string }
	latest := map[lineage]*record.Run{}
	for _, run := range slices.SortedStableFunc(slices.Values(runs), func(a, b *record.Run) int { return a.Date.Compare(b.Date) }) {
		if len(run.Devices) == 0 {
			continue
		}
		node := run.Node
		if merge {
			node = ""
		}
		own := []lineage{{node, deviceChoices(run), run.Driver, ""}}
		for _, d := range run.Devices {
			if d.Backend != "host" && !IsSystem(run) {
				own = append(own, lineage{node, own[0].choices, "", d.Driver})
			}
		}
		var before *record.Run
		for _, l := range own {
			before, latest[l] = cmp.Or(before, latest[l]), run
		}
		if before != nil {
			losses = append(losses, Losses(Runs{before}, Runs{run})...)
		}
	}
	return losses
}

// askedAlike reports whether the new run looked for every device that the old one has. It did not if the user chose
// other backends, or one driver in place of all the system's. A run that ended before it described a device cannot tell.
func askedAlike(old, new *record.Run) bool {
	narrower := IsSystem(old) && !IsSystem(new) && !LockStep(Runs{old}, Runs{new})
	return len(new.Devices) > 0 && deviceChoices(old) == deviceChoices(new) && !narrower
}

// deviceChoices returns the flags by which a run chose its devices.
func deviceChoices(run *record.Run) (flags string) {
	for _, flag := range run.Flags {
		if IsBackendFlag(flag) || strings.HasPrefix(flag, "--target=") || strings.HasPrefix(flag, "--device=") {
			flags += flag + "\n"
		}
	}
	return flags
}

// IsSystem reports whether a run used the drivers that the machine's own loaders find.
func IsSystem(run *record.Run) bool { return run.Driver == "system" }

// DeviceChanges lists the processors and devices that both sides have, but of different kinds or numbers, and a fall in the number of nodes.
func DeviceChanges(old, new Runs) []Difference {
	changes := slices.DeleteFunc(old.deviceKinds().against(new.deviceKinds()), Difference.oneSided)
	node := func(run *record.Run) string { return run.Node }
	if was, is := len(old.distinct(node)), len(new.distinct(node)); is < was {
		changes = append(changes, Difference{"number of nodes", strconv.Itoa(was), strconv.Itoa(is)})
	}
	return changes
}

func (runs Runs) deviceKinds() settingValues {
	kinds := settingValues{}
	for _, run := range runs {
		kinds.add("cpu", run.Machine["cpu"])
		kinds.add("gpu", GPUOf(run))
		for _, d := range run.Devices {
			kinds.add(d.Backend+" device", DeviceKind(&d))
			kinds.add(d.Backend+" "+harness.DeviceCount, d.Details[harness.DeviceCount])
		}
	}
	return kinds
}

// GPUOf returns the model of GPU that another tool's run names, or "".
func GPUOf(run *record.Run) string { return run.Machine["gpu"] }

// A runDevice is a device with the run that describes it.
type runDevice struct {
	*record.Device
	run *record.Run
}

func (d runDevice) String() string {
	if d.Software {
		return "software on " + d.ID
	}
	return strings.TrimSpace(d.Name + " (" + deviceID(d.Device) + ")")
}

// count is 0 for software, and in a file of an earlier release.
func (d runDevice) count() int {
	count, _ := strconv.Atoi(d.Details[harness.DeviceCount])
	return count
}

func (runs Runs) devices() (all []runDevice) {
	for _, run := range runs {
		for i := range run.Devices {
			all = append(all, runDevice{&run.Devices[i], run})
		}
	}
	return all
}
