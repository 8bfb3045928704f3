//go:build linux && cgo

package program

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/accelbench/accelbench/backends"
	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/report/record"
)

// Without --timeout, the first warm-up gets firstTimeout, and later runs timeoutFactor times what it took.
const firstTimeout, timeoutFactor = time.Hour, 10

// WarmUp runs the program once under each driver. That fills the driver's kernel cache, and shows
// which drivers the program loads. It refuses to go on if the measurement could not mean anything.
func (p *Program) WarmUp(ctx context.Context, job *measure.Job) (name string, took time.Duration, err error) {
	p.config, p.filter, p.sides, p.limit = &job.Config, job.Filter(), nil, cmp.Or(p.Timeout, firstTimeout)
	for i, driver := range job.Sides {
		s := &side{Program: p, driver: driver, saved: job.Saved(i)}
		scratch := os.TempDir()
		if driver.Host != nil {
			scratch = driver.Host.Session.Scratch
		}
		s.env = s.environ()
		if s.warmUp, s.libraries, err = RunTraced(ctx, p.Argv, s.env, p.limit, scratch); err != nil {
			return "", 0, err
		}
		if err := s.ownTrouble(s.warmUp); err != nil {
			return "", 0, err
		}
		p.sides, took = append(p.sides, s), took+s.warmUp.Wall
		if i == 0 && p.Timeout == 0 && s.warmUp.Outcome == record.OK {
			p.limit = max(measure.DefaultTimeout, (timeoutFactor * s.warmUp.Wall).Round(measure.DefaultTimeout))
		}
	}
	backend := p.chooseBackend()
	name = commandFamily + namePart(filepath.Base(p.Argv[0])) + "/backend=" + backend.Name()
	for _, s := range p.sides {
		s.name = name
		if err := s.confirmDriver(backend); err != nil {
			return "", 0, err
		}
	}
	if backend.Name() == measure.HostBackend && p.config.Backends == nil && !slices.ContainsFunc(p.config.Drivers, func(d measure.Driver) bool { return d.Path != "" }) {
		p.config.Warning(p.Argv[0] + " loaded no GPU driver that has a device here, so its rows go under the host backend")
	}
	return name, took, p.checkRows()
}

// environ steers the program to every backend of the driver, and gives it kernel caches of its own.
// XDG_CACHE_HOME is left alone, because programs keep their own data there.
func (s *side) environ() []string {
	var all driver.Selection
	d := s.driver.Driver
	var caches []string
	for _, b := range s.backends() {
		selection, _ := d.Locate(b)
		all.Env = append(all.Env, selection.Env...)
		if device := s.driver.DeviceOf(b.Name()); device != nil {
			for _, name := range device.Session.Plan.Device.CacheVariables {
				caches = append(caches, name+"="+device.Session.Scratch)
			}
		}
	}
	// A cache that the user chose for this side comes later, and wins.
	d.Env = slices.Concat(caches, d.Env)
	return d.Environ(all)
}

// backends returns those for which the driver has a device, or should have had one.
func (s *side) backends() []driver.Backend {
	return slices.DeleteFunc(backends.All(), func(b driver.Backend) bool {
		return s.driver.DeviceOf(b.Name()) == nil && s.driver.LoadFaults[b.Name()] == nil
	})
}

// driversLoaded returns the libraries of the warm-up that are drivers of a backend.
func (s *side) driversLoaded(b driver.Backend) []string {
	return slices.DeleteFunc(slices.Clone(s.libraries), func(library string) bool {
		_, ok := b.Locate(library)
		return !ok
	})
}

// chooseBackend returns the backend that the program's rows belong to: the first that it
// used under any driver. Every program uses the host's allocator, so the host comes last.
func (p *Program) chooseBackend() driver.Backend {
	offered := p.sides[0].backends()
	for _, b := range offered {
		if b.Name() != measure.HostBackend && slices.ContainsFunc(p.sides, func(s *side) bool { return len(s.driversLoaded(b)) > 0 }) {
			return b
		}
	}
	return offered[0]
}

// confirmDriver returns an error if the program ran well without the driver, since it would then pass for nothing.
func (s *side) confirmDriver(b driver.Backend) error {
	selection, served := s.driver.Locate(b)
	loaded := s.driversLoaded(b)
	for _, library := range loaded {
		if served && (selection.Library == "" || measure.IsLoaded(selection.Library, []record.Library{{Path: library}})) {
			s.driverLibrary = library
			return nil
		}
	}
	if s.warmUp.Outcome.Bad() || s.driver.Path == "" && b.Name() == measure.HostBackend {
		return nil
	}
	instead := fmt.Sprintf("no %s driver at all; a static program, or one in a container, shows none", b.Name())
	if len(loaded) > 0 {
		instead = strings.Join(loaded, " and ") + " in its place"
	}
	return fmt.Errorf("%s did not load the driver %s. It loaded %s", s.Argv[0], s.driver.Label, instead)
}
