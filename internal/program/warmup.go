//go:build linux && cgo

package program

import (
	"cmp"
	"context"
	"errors"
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

// WarmUp sets the program up and runs it once under each driver. That fills the driver's kernel cache, and shows
// which drivers the program loads. It refuses to go on if the measurement could not mean anything.
func (p *Program) WarmUp(ctx context.Context, job *measure.Job) (name string, took time.Duration, err error) {
	p.config, p.filter, p.sides = &job.Config, job.Filter(), nil
	for i, driver := range job.Sides {
		s := &side{Program: p, driver: driver, saved: job.Saved(i)}
		s.command = s.newCommand()
		p.sides = append(p.sides, s)
	}
	if err := p.setUp(ctx); err != nil {
		return "", 0, err
	}
	for i, s := range p.sides {
		if s.hopeless {
			continue
		}
		if err := s.runFirst(ctx); err != nil {
			return "", 0, err
		}
		if i == 0 && s.warmUp.Unfinished != "" {
			return "", 0, s.warmUp.asError()
		}
		if took += s.warmUp.Wall; i == 0 && p.Timeout == 0 && s.warmUp.Outcome == record.OK {
			for _, other := range p.sides {
				other.command.Limit = max(measure.DefaultTimeout, (timeoutFactor * s.warmUp.Wall).Round(measure.DefaultTimeout))
			}
		}
	}
	// By now whatever writes to a pipe has had time to start.
	if p.Input == "" && holdsInput(p.Stdin) {
		return "", 0, errors.New("standard input cannot be repeated for each run; save it and give --input FILE, or add </dev/null if it is not for the program")
	}
	backend := p.chooseBackend()
	name = commandFamily + namePart(filepath.Base(p.filter.Path(p.Argv[0]))) + "/backend=" + backend.Name()
	for _, s := range p.sides {
		s.name = name
		if err := s.confirmDriver(backend); err != nil {
			return "", 0, err
		}
	}
	for _, s := range p.sides {
		s.describeDevices(backend)
	}
	if backend.Name() == measure.HostBackend && p.config.Backends == nil && !slices.ContainsFunc(p.config.Drivers, func(d measure.Driver) bool { return d.Path != "" }) {
		p.config.Warning(p.Argv[0] + " loaded no GPU driver that has a device here, so its benchmarks go under the host backend")
	}
	return name, took, cmp.Or(job.CheckSavedDevices(), p.checkBenchmarks(), p.checkFiles())
}

// checkFiles refuses a file that the program writes under none of several drivers, since its name is then likely mistyped.
func (p *Program) checkFiles() error {
	worked := slices.DeleteFunc(slices.Clone(p.sides), func(s *side) bool { return s.warmUp.Outcome.Bad() })
	for i := range p.Files {
		if len(worked) > 1 && !slices.ContainsFunc(worked, func(s *side) bool { return s.warmUpFiles[i].err == nil }) {
			return fmt.Errorf("--check-file: %w", worked[0].warmUpFiles[i].err)
		}
	}
	return nil
}

// backends returns those that the user did not leave out.
func (p *Program) backends() []driver.Backend {
	return slices.DeleteFunc(backends.All(), func(b driver.Backend) bool {
		return p.config.Backends != nil && !slices.Contains(p.config.Backends, b.Name())
	})
}

// newCommand steers the program to every backend of the driver, and gives it kernel caches of its own.
// XDG_CACHE_HOME is left alone, because programs keep their own data there.
func (s *side) newCommand() Command {
	d := s.driver.Driver
	var caches []string
	for _, device := range s.driver.Devices {
		for _, name := range device.Session.Plan.Device.CacheVariables {
			caches = append(caches, name+"="+device.Session.Scratch)
		}
	}
	// A cache that the user chose for this side comes later, and wins.
	d.Env = slices.Concat(caches, d.Env)
	c := commandUnder(d, s.backends(), s.Argv)
	c.Prepare, c.Input, c.Limit = expandInShell(s.Prepare, d), expand(s.Input, d), cmp.Or(s.Timeout, firstTimeout)
	return c
}

// setUp runs the set-up under each driver. One under which it fails has a fault, unless it fails under all.
func (p *Program) setUp(ctx context.Context) error {
	if p.Setup == "" {
		return nil
	}
	digests := map[string]string{}
	for _, s := range p.sides {
		var watches []Watch
		for _, word := range slices.Concat(s.command.Argv, strings.Fields(strings.Join(s.command.Argv, " ")), []string{s.command.Input}) {
			watches = append(watches, WatchFile(word))
		}
		r, err := s.command.shell(ctx, "--setup", expandInShell(p.Setup, s.driver.Driver))
		if err != nil {
			return err
		}
		if err := s.ownTrouble(r); err != nil {
			return err
		}
		if s.noteDaemon(r); r.Outcome.Bad() {
			s.warmUp, s.hopeless = r, true
		}
		// The sides take turns, so both would run what the last one built.
		for _, watch := range watches {
			data, err := watch.Read()
			if err != nil {
				continue
			}
			digest := digestOf(data)
			if cmp.Or(digests[watch.path], digest) != digest {
				return fmt.Errorf("--setup under %s overwrote the %s that it made for another driver; give each its own, as in %[2]s-{label}", s.driver.Label, watch.path)
			}
			digests[watch.path] = digest
		}
	}
	if p.Ended() {
		return p.sides[0].warmUp.asError()
	}
	return nil
}

func (s *side) runFirst(ctx context.Context) error {
	err := s.command.prepare(ctx)
	if err != nil {
		return err
	}
	watches := s.watchFiles()
	if s.warmUp, s.loads, err = s.command.trace(ctx, s.scratch(), s.driver.ProgramFolders()); err != nil {
		return err
	}
	s.noteDaemon(s.warmUp)
	s.warmUpFiles = readFiles(watches)
	return s.ownTrouble(s.warmUp)
}

func (s *side) scratch() string {
	if s.driver.Host == nil {
		return os.TempDir()
	}
	return s.driver.Host.Session.Scratch
}

func (s *side) noteDaemon(r *Result) {
	if r.Daemon != "" {
		s.config.Warning(fmt.Sprintf("%s: %s was left running in a session of its own; it is killed, and not waited for", s.driver.Label, r.Daemon))
	}
}
