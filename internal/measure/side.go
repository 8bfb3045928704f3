//go:build linux && cgo

package measure

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/backends"
	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
)

// HostBackend runs the controls, whichever backends are selected.
const HostBackend = "host"

// A Side is one driver's part of a job: its devices and its result file.
type Side struct {
	Driver
	// Devices holds at most one device for each backend.
	Devices []*Device
	// Host runs the controls. It is also in Devices if the host backend is being measured.
	Host *Device
	// LoadFaults holds, by backend, why a driver that is present did not load.
	LoadFaults map[string]*worker.Fault
	Out        *ResultWriter
}

// OpenDriver finds the devices that a driver offers on the wanted backends, or on all if wanted is nil.
func OpenDriver(ctx context.Context, config *Config, d Driver, wanted []string) (*Side, error) {
	side := &Side{Driver: d, LoadFaults: map[string]*worker.Fault{}}
	targets := config.Targets
	if len(targets) == 0 {
		targets = []string{""}
	}
	for _, target := range targets {
		if err := side.addDevices(ctx, config, wanted, target); err != nil {
			return nil, err
		}
	}
	if side.Host = side.DeviceOf(HostBackend); side.Host == nil {
		host := newDevice(d, HostBackend, driver.Selection{}, driver.Options{Managed: config.Managed})
		if err := host.choose(ctx, config, ""); err == nil {
			side.Host = host
		} else if worker.FaultOf(err).Harness {
			return nil, err
		} else if len(side.LoadFaults) == 0 {
			return nil, fmt.Errorf("the controls cannot run: %s", worker.FaultOf(err).Describe())
		}
	}
	return side, nil
}

// addDevices adds a device for each wanted backend that has one. If target is not
// empty, the device is an offline compiler for that architecture.
func (side *Side) addDevices(ctx context.Context, config *Config, wanted []string, target string) error {
	var refusals string
	before, choiceFound := len(side.LoadFaults)+len(side.Devices), config.Device == ""
	for _, b := range backends.All() {
		name := b.Name()
		if wanted != nil && !slices.Contains(wanted, name) {
			continue
		}
		selection, ok := side.Locate(b)
		if !ok {
			continue
		}
		choice := config.Device
		if name == HostBackend && !slices.Equal(wanted, []string{HostBackend}) {
			choice = "" // The user is choosing among another backend's devices.
		}
		d := newDevice(side.Driver, name, selection, driver.Options{Managed: config.Managed, Target: target})
		switch err := d.choose(ctx, config, choice); {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err == nil && side.DeviceOf(name) != nil:
			return fmt.Errorf("a run takes one --target for %s; run again for %s", name, target)
		case err == nil:
			side.Devices, choiceFound = append(side.Devices, d), choiceFound || choice != ""
		case worker.FaultOf(err).Harness:
			return err
		case worker.FaultOf(err).Outcome.Bad():
			side.LoadFaults[name] = worker.FaultOf(err)
		case slices.Contains(config.Backends, name) && target == "":
			return fmt.Errorf("%s is not available with driver %s: %v", name, side.Label, err)
		default:
			refusals += "\n  " + name + ": " + err.Error()
		}
	}
	switch {
	case len(side.LoadFaults)+len(side.Devices) > before && choiceFound:
		return nil
	case refusals == "":
		return fmt.Errorf("driver %s has nothing for --backend %s; it serves %s", side.Label, strings.Join(wanted, ","), strings.Join(side.Backends(), ", "))
	case target != "":
		return fmt.Errorf("driver %s cannot compile for --target %s:%s", side.Label, target, refusals)
	}
	return fmt.Errorf("driver %s offers no device to measure:%s", side.Label, refusals)
}

// DeviceOf returns the side's device of a backend, or nil.
func (side *Side) DeviceOf(backend string) *Device {
	if at := slices.IndexFunc(side.Devices, func(d *Device) bool { return d.Session.Backend == backend }); at >= 0 {
		return side.Devices[at]
	}
	return nil
}

// devicesWithHost returns the devices to measure and the host, each once.
func (side *Side) devicesWithHost() []*Device {
	if side.Host == nil || slices.Contains(side.Devices, side.Host) {
		return side.Devices
	}
	return append([]*Device{side.Host}, side.Devices...)
}

// describe writes what is known before anything is measured.
func (side *Side) describe(cases []record.Case) {
	for _, d := range side.devicesWithHost() {
		side.Out.device(d.Info)
	}
	for _, c := range cases {
		side.Out.File.Case(c)
	}
	side.recordLoadFaults()
}

func (side *Side) recordLoadFaults() {
	for _, b := range backends.All() {
		if fault := side.LoadFaults[b.Name()]; fault != nil {
			side.Out.Outcome(harness.LoadRow(b.Name()), fault)
		}
	}
}
