//go:build linux && cgo

package runner

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/record"
)

// A target is one backend's device under one driver: all that starting a worker needs.
type target struct {
	session worker.Session
	env     []string
	// device is the session's, with the libraries that serve it.
	device record.Device
}

// start returns a worker with the device open, and with timeout running.
func (t *target) start(ctx context.Context, timeout time.Duration) (*worker.Worker, error) {
	w, err := worker.Start(ctx, t.env)
	if err != nil {
		return nil, err
	}
	w.Allow(timeout)
	if err := w.Open(t.session); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// A probe asks about one backend under one driver. The parent never loads a driver itself.
type probe struct {
	ctx    context.Context
	config *Config
	target
}

func newProbe(ctx context.Context, config *Config, d Driver, backend string, selection driver.Selection, offline string) *probe {
	options := driver.Options{Library: selection.Library, Managed: config.Managed, Target: offline}
	return &probe{ctx, config, target{session: worker.Session{Backend: backend, Options: options}, env: d.environ(selection)}}
}

// loadTimeout is generous whatever --timeout says: a GPU driver can take many seconds to wake.
func (p *probe) loadTimeout() time.Duration { return max(p.config.Timeout, DefaultTimeout/2) }

func (p *probe) devices() ([]driver.Info, error) {
	w, err := worker.Start(p.ctx, p.env)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	w.Allow(p.loadTimeout())
	devices, err := w.Devices(p.session)
	if err == nil && len(devices) == 0 {
		err = driver.Unsupported("the driver lists no device")
	}
	return devices, err
}

// open settles on one device, and confirms that the chosen driver serves it.
func (p *probe) open(choice string) (*target, error) {
	devices, err := p.devices()
	if err != nil {
		return nil, err
	}
	if p.session.Index, err = pickDevice(devices, choice); err != nil {
		return nil, err
	}
	p.session.Plan = p.config.Plan
	p.session.Plan.Device, p.session.Plan.Target = devices[p.session.Index], p.session.Options.Target
	p.device = p.session.Plan.Device.Device

	w, err := p.start(p.ctx, p.loadTimeout())
	if err != nil {
		return nil, err
	}
	defer w.Close()
	if p.device.Libraries, err = w.Libraries(); err != nil {
		return nil, err
	}
	if want := p.session.Options.Library; want != "" && !isLoaded(want, p.device.Libraries) {
		return nil, driver.Unsupported(fmt.Sprintf("%s was not loaded; %s %s answered in its place", want, p.device.Driver, p.device.Version))
	}
	return &p.target, nil
}

func isLoaded(path string, libraries []record.Library) bool {
	want, err := os.Stat(path)
	return err == nil && slices.ContainsFunc(libraries, func(l record.Library) bool {
		loaded, err := os.Stat(l.Path)
		return err == nil && os.SameFile(want, loaded)
	})
}

// pickDevice prefers hardware. Ranks of one node spread over its GPUs.
func pickDevice(devices []driver.Info, choice string) (int, error) {
	if choice == "" {
		var hardware []int
		for i, d := range devices {
			if !d.Software {
				hardware = append(hardware, i)
			}
		}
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
