//go:build linux && cgo

package measure

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/backends"
	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/internal/program"
	"github.com/accelbench/accelbench/report/record"
)

// warmUp runs the program once under each driver. That fills the driver's kernel cache, and shows
// which drivers the program loads. It refuses to go on if the measurement could not mean anything.
func (c *commandSchedule) warmUp() error {
	config := &c.job.config
	c.timeout = cmp.Or(config.Command.Timeout, firstTimeout)
	for i, run := range c.job.runs {
		s := &commandSide{Command: config.Command, run: run, config: config, all: &c.sides}
		scratch := os.TempDir()
		if run.host != nil {
			scratch = run.host.session.Scratch
		}
		s.env = s.environ()
		var err error
		if s.warmUp, s.libraries, err = program.RunTraced(c.ctx, s.Argv, s.env, c.timeout, scratch); err != nil {
			return err
		}
		c.sides, c.warmUpTime = append(c.sides, s), c.warmUpTime+s.warmUp.Wall
		if i == 0 && s.Timeout == 0 && s.warmUp.Outcome == record.OK {
			c.timeout = max(DefaultTimeout, (timeoutFactor * s.warmUp.Wall).Round(DefaultTimeout))
		}
	}
	backend := c.chooseBackend()
	for _, s := range c.sides {
		s.name = commandFamily + namePart(filepath.Base(s.Argv[0])) + "/backend=" + backend.Name()
		if err := s.confirmDriver(backend); err != nil {
			return err
		}
	}
	if backend.Name() == hostBackend && config.Backends == nil && !slices.ContainsFunc(config.Drivers, func(d Driver) bool { return d.Path != "" }) {
		config.warn(config.Command.Argv[0] + " loaded no GPU driver that has a device here, so its rows go under the host backend")
	}
	return c.checkMetrics()
}

// environ steers the program to every backend of the driver, and gives it kernel caches of its own.
// XDG_CACHE_HOME is left alone, because programs keep their own data there.
func (s *commandSide) environ() []string {
	var all driver.Selection
	d := s.run.Driver
	var caches []string
	for _, b := range s.backends() {
		selection, _ := d.locate(b)
		all.Env = append(all.Env, selection.Env...)
		if device := s.run.deviceOf(b.Name()); device != nil {
			for _, name := range device.session.Plan.Device.CacheVariables {
				caches = append(caches, name+"="+device.session.Scratch)
			}
		}
	}
	// A cache that the user chose for this side comes later, and wins.
	d.Env = slices.Concat(caches, d.Env)
	return d.environ(all)
}

// backends returns those for which the driver has a device, or should have had one.
func (s *commandSide) backends() []driver.Backend {
	return slices.DeleteFunc(backends.All(), func(b driver.Backend) bool {
		return s.run.deviceOf(b.Name()) == nil && s.run.loadFaults[b.Name()] == nil
	})
}

// driversLoaded returns the libraries of the warm-up that are drivers of a backend.
func (s *commandSide) driversLoaded(b driver.Backend) []string {
	return slices.DeleteFunc(slices.Clone(s.libraries), func(library string) bool {
		_, ok := b.Locate(library)
		return !ok
	})
}

// chooseBackend returns the backend that the program's rows belong to: the first that it
// used under any driver. Every program uses the host's allocator, so the host comes last.
func (c *commandSchedule) chooseBackend() driver.Backend {
	offered := c.sides[0].backends()
	for _, b := range offered {
		if b.Name() != hostBackend && slices.ContainsFunc(c.sides, func(s *commandSide) bool { return len(s.driversLoaded(b)) > 0 }) {
			return b
		}
	}
	return offered[0]
}

// confirmDriver returns an error if the program ran well without the driver, since it would then pass for nothing.
func (s *commandSide) confirmDriver(b driver.Backend) error {
	selection, served := s.run.locate(b)
	loaded := s.driversLoaded(b)
	for _, library := range loaded {
		if served && (selection.Library == "" || isLoaded(selection.Library, []record.Library{{Path: library}})) {
			s.driverLibrary = library
			return nil
		}
	}
	if s.warmUp.Outcome.Bad() || s.run.Path == "" && b.Name() == hostBackend {
		return nil
	}
	instead := fmt.Sprintf("no %s driver at all; a static program, or one in a container, shows none", b.Name())
	if len(loaded) > 0 {
		instead = strings.Join(loaded, " and ") + " in its place"
	}
	return fmt.Errorf("%s did not load the driver %s. It loaded %s", s.Argv[0], s.run.Label, instead)
}

// checkMetrics returns an error for a metric that no driver's output has, which is a mistake in its pattern.
func (c *commandSchedule) checkMetrics() error {
	for _, m := range c.job.config.Command.Metrics {
		var missed error
		found := false
		for _, s := range c.sides {
			if s.warmUp.Outcome == record.OK {
				_, err := m.Find(s.warmUp)
				found, missed = found || err == nil, fmt.Errorf("%w, which ended:\n%s", err, s.warmUp.Log())
			}
		}
		if !found && missed != nil {
			return missed
		}
	}
	return nil
}
