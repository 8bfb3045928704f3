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

// hostBackend runs the controls, whichever backends are selected.
const hostBackend = "host"

// A driverRun is one driver's part of a job: its devices and its result file.
type driverRun struct {
	Driver
	// devices holds at most one device for each backend.
	devices []*device
	// host runs the controls. It is also in devices if the host backend is being measured.
	host *device
	// loadFaults holds, by backend, why a driver that is present did not load.
	loadFaults map[string]*worker.Fault
	out        *resultWriter
}

// openDriver finds the devices that a driver offers on the wanted backends, or on all if wanted is nil.
func openDriver(ctx context.Context, config *Config, d Driver, wanted []string) (*driverRun, error) {
	run := &driverRun{Driver: d, loadFaults: map[string]*worker.Fault{}}
	targets := config.Targets
	if len(targets) == 0 {
		targets = []string{""}
	}
	for _, target := range targets {
		if err := run.addDevices(ctx, config, wanted, target); err != nil {
			return nil, err
		}
	}
	if run.host = run.deviceOf(hostBackend); run.host == nil {
		host := newDevice(d, hostBackend, driver.Selection{}, driver.Options{Managed: config.Managed})
		if err := host.choose(ctx, config, ""); err == nil {
			run.host = host
		} else if worker.FaultOf(err).Harness {
			return nil, err
		} else if len(run.loadFaults) == 0 {
			return nil, fmt.Errorf("the controls cannot run: %s", describe(worker.FaultOf(err)))
		}
	}
	return run, nil
}

// addDevices adds a device for each wanted backend that has one. If target is not
// empty, the device is an offline compiler for that architecture.
func (run *driverRun) addDevices(ctx context.Context, config *Config, wanted []string, target string) error {
	var refusals string
	before, choiceFound := len(run.loadFaults)+len(run.devices), config.Device == ""
	for _, b := range backends.All() {
		name := b.Name()
		if wanted != nil && !slices.Contains(wanted, name) {
			continue
		}
		selection, ok := run.locate(b)
		if !ok {
			continue
		}
		choice := config.Device
		if name == hostBackend && !slices.Equal(wanted, []string{hostBackend}) {
			choice = "" // The user is choosing among another backend's devices.
		}
		d := newDevice(run.Driver, name, selection, driver.Options{Managed: config.Managed, Target: target})
		switch err := d.choose(ctx, config, choice); {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err == nil && run.deviceOf(name) != nil:
			return fmt.Errorf("a run takes one --target for %s; run again for %s", name, target)
		case err == nil:
			run.devices, choiceFound = append(run.devices, d), choiceFound || choice != ""
		case worker.FaultOf(err).Harness:
			return err
		case worker.FaultOf(err).Outcome.Bad():
			run.loadFaults[name] = worker.FaultOf(err)
		case slices.Contains(config.Backends, name) && target == "":
			return fmt.Errorf("%s is not available with driver %s: %v", name, run.Label, err)
		default:
			refusals += "\n  " + name + ": " + err.Error()
		}
	}
	switch {
	case len(run.loadFaults)+len(run.devices) > before && choiceFound:
		return nil
	case refusals == "":
		return fmt.Errorf("driver %s has nothing for --backend %s; it serves %s", run.Label, strings.Join(wanted, ","), strings.Join(run.backends(), ", "))
	case target != "":
		return fmt.Errorf("driver %s cannot compile for --target %s:%s", run.Label, target, refusals)
	}
	return fmt.Errorf("driver %s offers no device to measure:%s", run.Label, refusals)
}

func (run *driverRun) deviceOf(backend string) *device {
	if at := slices.IndexFunc(run.devices, func(d *device) bool { return d.session.Backend == backend }); at >= 0 {
		return run.devices[at]
	}
	return nil
}

// devicesWithHost returns the devices to measure and the host, each once.
func (run *driverRun) devicesWithHost() []*device {
	if run.host == nil || slices.Contains(run.devices, run.host) {
		return run.devices
	}
	return append([]*device{run.host}, run.devices...)
}

// startFile sets the result file, and writes to it what is known before anything is measured.
func (run *driverRun) startFile(out *resultWriter, cases []record.Case) {
	run.out = out
	for _, d := range run.devicesWithHost() {
		out.device(d.info)
	}
	for _, c := range cases {
		out.file.Case(c)
	}
	for _, b := range backends.All() {
		if fault := run.loadFaults[b.Name()]; fault != nil {
			out.outcome(harness.LoadRow(b.Name()), fault)
		}
	}
}
