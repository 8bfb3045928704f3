//go:build linux && cgo

package measure

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/accelbench/accelbench/backends"
	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
)

// A Device is one backend's device under one driver. It holds all that is needed to start a worker.
type Device struct {
	Session worker.Session
	Env     []string
	// Info describes the device and the libraries that serve it. It is set by choose.
	Info record.Device
	// startTime is how long a worker took to start and open the device.
	startTime time.Duration
	spares    spareWorkers
	// exitHang is the fault of the first worker that did not exit.
	exitHang error
	// exitBlamed and printed are set once a faulty exit, or the driver's output, has been recorded.
	exitBlamed, printed bool
}

func newDevice(d Driver, backend string, selection driver.Selection, options driver.Options) *Device {
	options.Library = selection.Library
	return &Device{Session: worker.Session{Backend: backend, Options: options}, Env: d.Environ(selection)}
}

// MinLoadTimeout applies whatever --timeout says, because a GPU driver can take many seconds to start.
const MinLoadTimeout = DefaultTimeout / 2

// Start returns a new worker that has opened the device.
func (d *Device) Start(ctx context.Context, timeout time.Duration) (*worker.Worker, error) {
	w, err := worker.Start(ctx, d.Env)
	if err != nil {
		return nil, err
	}
	w.Allow(timeout)
	if err := w.Open(d.Session); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// list asks a new worker for all the devices of the backend.
func (d *Device) list(ctx context.Context, timeout time.Duration) ([]driver.Info, error) {
	w, err := worker.Start(ctx, d.Env)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	w.Allow(max(timeout, MinLoadTimeout))
	devices, err := w.Devices(d.Session)
	if err == nil && len(devices) == 0 {
		err = driver.Unsupported("the driver lists no device")
	}
	return devices, err
}

// choose sets d to one of the backend's devices, and confirms that the requested driver serves it.
func (d *Device) choose(ctx context.Context, config *Config, choice string) error {
	devices, err := d.list(ctx, config.Timeout)
	if err != nil {
		return err
	}
	if d.Session.Index, err = pickDevice(devices, choice); err != nil {
		return err
	}
	d.Session.Plan = config.Plan
	d.Session.Plan.Device, d.Session.Plan.Target = devices[d.Session.Index], d.Session.Options.Target
	d.Info = d.Session.Plan.Device.Device
	// Only one device is measured, so nothing else would show that the driver has lost another.
	own := slices.DeleteFunc(hardwareOf(devices), func(i int) bool { return devices[i].Driver != d.Info.Driver })
	if count := len(own); count > 0 {
		d.Info.Details = map[string]string{harness.DeviceCount: strconv.Itoa(count)}
		maps.Copy(d.Info.Details, d.Session.Plan.Device.Details)
	}
	d.findNode(devices)
	d.Session.Options.Brief = true // The list has described the device.

	start := worker.Now()
	w, err := d.Start(ctx, max(config.Timeout, MinLoadTimeout))
	if err != nil {
		return err
	}
	d.startTime = worker.Now().Sub(start)
	defer w.Close()
	if d.Info.Libraries, err = w.Libraries(); err != nil {
		return err
	}
	if want := d.Session.Options.Library; want != "" && !IsLoaded(want, d.Info.Libraries) {
		return driver.Unsupported(fmt.Sprintf("%s was not loaded; %s %s answered in its place", want, d.Info.Driver, d.Info.Version))
	}
	return nil
}

// IsLoaded reports whether the file at path is among the libraries.
func IsLoaded(path string, libraries []record.Library) bool {
	want, err := os.Stat(path)
	return err == nil && slices.ContainsFunc(libraries, func(l record.Library) bool {
		loaded, err := os.Stat(l.Path)
		return err == nil && os.SameFile(want, loaded)
	})
}

// hardwareOf returns the indexes of the devices that are neither software nor a compiler's target.
func hardwareOf(devices []driver.Info) (indexes []int) {
	for i, d := range devices {
		if !d.Software && d.Type != "offline" {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// pickDevice returns the index of the device that choice names. Without a choice it
// prefers hardware, and gives the ranks of one node different GPUs.
func pickDevice(devices []driver.Info, choice string) (int, error) {
	if choice == "" {
		hardware := hardwareOf(devices)
		if len(hardware) == 0 {
			return 0, nil
		}
		return hardware[ThisLaunch().localRank%len(hardware)], nil
	}
	index, notNumber := strconv.Atoi(choice)
	for i, d := range devices {
		text := strings.ToLower(d.Name + "\n" + d.Driver + "\n" + d.Details["bus"])
		if notNumber == nil && i == index || notNumber != nil && strings.Contains(text, strings.ToLower(choice)) {
			return i, nil
		}
	}
	return 0, driver.Unsupported(fmt.Sprintf(`none of its %d devices matches --device %s; "accelbench devices" lists them`, len(devices), choice))
}

// An Inventory lists one backend's devices, or gives the reason why it has none.
type Inventory struct {
	Backend string
	Devices []record.Device
	Reason  string
}

// Devices asks each backend that the driver serves for its devices.
func Devices(ctx context.Context, d Driver) (all []Inventory, err error) {
	for _, b := range backends.All() {
		inventory := Inventory{Backend: b.Name()}
		if inventory.Devices, err = listDevices(ctx, d, b); ctx.Err() != nil {
			return nil, context.Cause(ctx)
		} else if err != nil {
			fault := worker.FaultOf(err)
			if fault.Harness {
				return nil, fault
			}
			if inventory.Reason = fault.Describe(); fault.Outcome.Bad() {
				inventory.Reason = fmt.Sprintf("%s: the driver is present but does not start: %s", fault.Outcome, inventory.Reason)
			}
		}
		all = append(all, inventory)
	}
	return all, nil
}

func listDevices(ctx context.Context, d Driver, b driver.Backend) (devices []record.Device, err error) {
	selection, ok := d.Locate(b)
	if !ok {
		return nil, driver.Unsupported(d.Label + " holds no driver for this backend")
	}
	first := newDevice(d, b.Name(), selection, driver.Options{})
	listed, err := first.list(ctx, MinLoadTimeout)
	if err == nil && selection.Library != "" {
		err = first.choose(ctx, &Config{}, "0") // This confirms that the list came from the requested driver.
	}
	if err != nil {
		return nil, err
	}
	for _, info := range listed {
		devices = append(devices, info.Device)
	}
	return devices, nil
}
