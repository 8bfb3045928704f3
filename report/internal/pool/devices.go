package pool

import (
	"maps"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/report/record"
)

// This file accounts for the devices of two sides.

// A Loss is a backend for which the new side has no device, or only software where the old side had hardware.
type Loss struct {
	Backend  string
	Old, New *record.Run
	// Was and Is describe the device. Is is empty if there is none.
	Was, Is string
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
			losses = append(losses, Loss{first.Backend, first.run, after[software].run, first.String(), after[software].String()})
		case !slices.ContainsFunc(after, sameBackend) && len(new) > 0 && askedAlike(first.run, new[0]):
			losses = append(losses, Loss{first.Backend, first.run, new[0], first.String(), ""})
		}
	}
	return losses
}

// askedAlike reports whether the new run looked for every device that the old one has. It did not if the user chose
// other backends, or one driver in place of all the system's. A run that ended before it described a device cannot tell.
func askedAlike(old, new *record.Run) bool {
	choices := func(run *record.Run) []string {
		return slices.DeleteFunc(slices.Clone(run.Flags), func(flag string) bool {
			return !IsBackendFlag(flag) && !strings.HasPrefix(flag, "--target=") && !strings.HasPrefix(flag, "--device=")
		})
	}
	narrower := IsSystem(old) && !IsSystem(new) && !LockStep(Runs{old}, Runs{new})
	return len(new.Devices) > 0 && slices.Equal(choices(old), choices(new)) && !narrower
}

// IsSystem reports whether a run used the drivers that the machine's own loaders find.
func IsSystem(run *record.Run) bool { return run.Driver == "system" }

// DeviceChanges lists the processors and devices that both sides have, but of different kinds.
func DeviceChanges(old, new Runs) (changes []Difference) {
	before, after := old.deviceKinds(), new.deviceKinds()
	for _, what := range slices.Sorted(maps.Keys(before)) {
		if after[what] != nil && !maps.Equal(before[what], after[what]) {
			changes = append(changes, Difference{what, before[what].String(), after[what].String()})
		}
	}
	return changes
}

func (runs Runs) deviceKinds() map[string]valueSet {
	kinds := map[string]valueSet{}
	add := func(what, kind string) {
		if kind == "" {
			return
		}
		if kinds[what] == nil {
			kinds[what] = valueSet{}
		}
		kinds[what][kind] = true
	}
	for _, run := range runs {
		add("cpu", run.Machine["cpu"])
		add("gpu", GPUOf(run))
		for _, d := range run.Devices {
			add(d.Backend+" device", DeviceKind(&d))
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

func (runs Runs) devices() (all []runDevice) {
	for _, run := range runs {
		for i := range run.Devices {
			all = append(all, runDevice{&run.Devices[i], run})
		}
	}
	return all
}
