//go:build linux && cgo

package program

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/backends"
	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/record"
)

// This file tells from the warm-up which drivers and devices the program used.

// ErrDriverUnused is the error of a program that ran well without the driver, and so would pass for nothing.
var ErrDriverUnused = errors.New("did not load the driver")

// offers reports whether the side has a device of the backend, or should have had one.
func (s *side) offers(b driver.Backend) bool {
	return s.driver.DeviceOf(b.Name()) != nil || s.driver.LoadFaults[b.Name()] != nil
}

// holds reports whether the side's own driver serves the backend, and not the system's.
func (s *side) holds(b driver.Backend) bool {
	if s.driver.Path == "" {
		return false
	}
	_, held := b.Locate(s.driver.Path)
	return held
}

// driversLoaded returns the libraries of the warm-up that are drivers of a backend.
func (s *side) driversLoaded(b driver.Backend) []string {
	return slices.DeleteFunc(slices.Clone(s.loads.Libraries), func(library string) bool {
		_, ok := b.Locate(library)
		return !ok
	})
}

// uses reports whether the program loaded a driver of a device's backend under any side.
func (p *Program) uses(b driver.Backend) bool {
	return b.Name() != measure.HostBackend && slices.ContainsFunc(p.sides, func(s *side) bool { return s.offers(b) && len(s.driversLoaded(b)) > 0 })
}

// underTest reports whether a driver that the user named serves the backend.
func (p *Program) underTest(b driver.Backend) bool {
	return slices.ContainsFunc(p.sides, func(s *side) bool {
		selection, _ := s.driver.Locate(b)
		_, refused := s.loads.Refused[absolute(selection.Library)]
		return s.holds(b) && (s.offers(b) || refused)
	})
}

// chooseBackend returns the backend that the program's benchmarks belong to: one that is under test, and before that one that it used.
func (p *Program) chooseBackend() driver.Backend {
	offered := slices.DeleteFunc(backends.All(), func(b driver.Backend) bool {
		return !p.underTest(b) && !slices.ContainsFunc(p.sides, func(s *side) bool { return s.offers(b) })
	})
	for _, fits := range []func(driver.Backend) bool{func(b driver.Backend) bool { return p.underTest(b) && p.uses(b) }, p.underTest, p.uses} {
		if at := slices.IndexFunc(offered, fits); at >= 0 {
			return offered[at]
		}
	}
	return offered[0]
}

// confirmDriver sets driverLibrary, or returns ErrDriverUnused.
func (s *side) confirmDriver(b driver.Backend) error {
	instead := s.borrowed()
	switch {
	case instead != "":
	case s.driver.Prefix && !s.underTest(b):
		instead = s.confirmPrefix()
	case s.driver.Path != "" || b.Name() != measure.HostBackend:
		instead = s.confirmBackend(b)
	}
	refusals := s.refusals(instead != "" || s.warmUp.Outcome.Bad())
	if s.warmUp.Outcome.Bad() {
		if refusals != "" {
			s.warmUp.Reason += "; " + s.filter.Text(refusals)
		}
		return nil
	}
	if instead != "" {
		return fmt.Errorf("%s %w %s. It loaded %s\n%s", s.Argv[0], ErrDriverUnused, s.driver.Label, instead, refusals)
	}
	if refusals != "" {
		s.config.Warning(s.driver.Label + ": " + refusals)
	}
	return nil
}

// confirmBackend says what the program loaded in place of the side's driver of that backend, or returns "".
func (s *side) confirmBackend(b driver.Backend) (instead string) {
	selection, _ := s.driver.Locate(b)
	loaded := s.driversLoaded(b)
	for _, library := range loaded {
		if (s.driver.Path == "" || s.holds(b)) && (selection.Library == "" || measure.IsLoaded(selection.Library, []record.Library{{Path: library}})) {
			s.driverLibrary = library
			return ""
		}
	}
	if len(loaded) > 0 {
		return strings.Join(loaded, " and ") + " in its place"
	}
	instead = fmt.Sprintf("no %s driver at all; a static program, or one in a container, shows none", b.Name())
	if s.driver.Prefix && b.Name() != measure.HostBackend {
		instead += ". To compare what else the prefix holds, add --backend host"
	}
	return instead
}

// confirmPrefix is confirmBackend for a prefix such as an MPI's, in which any program or library may be the one under test.
func (s *side) confirmPrefix() (instead string) {
	var used, passedOver []string
	for _, library := range s.loads.Libraries {
		if s.owns(library) {
			used = append(used, library)
		} else if s.copyOf(library) != "" {
			passedOver = append(passedOver, library)
		}
	}
	switch used = append(used, s.loads.Programs...); {
	case len(used) > 0:
		s.driverLibrary = fmt.Sprintf("%d files of %s", len(used), s.driver.Path)
		if len(used) == 1 {
			s.driverLibrary = used[0]
		}
	case len(passedOver) > 0:
		return strings.Join(passedOver, " and ") + " in its place" + buildForEach
	case !slices.ContainsFunc(append([]string{s.Setup, s.Prepare}, s.Argv...), func(text string) bool { return strings.Contains(text, "{driver}") }):
		return "nothing from its bin or lib; a static program, or one in a container, shows none"
	}
	if len(passedOver) > 0 {
		s.config.Warning(fmt.Sprintf("%s: the program loaded %s in place of the prefix's own%s", s.driver.Label, strings.Join(passedOver, " and "), buildForEach))
	}
	return ""
}

const buildForEach = "; if the program's RPATH asks for that, build it for each side, as in --setup 'cc -o job-{label} ...' -- ./job-{label}"

// borrowed names a library of another side's prefix that the program loaded, or returns "".
func (s *side) borrowed() string {
	isLibc := func(library string) bool { return strings.HasPrefix(filepath.Base(library), "libc.so") }
	for _, other := range s.sides {
		theirs := slices.DeleteFunc(slices.Clone(s.loads.Libraries), func(library string) bool {
			return !other.inLibraryFolder(library) || s.owns(library)
		})
		// A prefix such as /usr serves every program.
		if len(theirs) > 0 && !slices.ContainsFunc(theirs, isLibc) {
			return fmt.Sprintf("%s, which is of %s%s", theirs[0], other.driver.Label, buildForEach)
		}
	}
	return ""
}

// owns reports whether a library is the side's own, under whatever path.
func (s *side) owns(library string) bool {
	loaded := []record.Library{{Path: library}}
	return s.inLibraryFolder(library) || measure.IsLoaded(s.copyOf(library), loaded) || slices.ContainsFunc(s.driver.Devices, func(d *measure.Device) bool {
		// A driver that was named by its file finds the rest of its prefix.
		return !s.driver.Prefix && measure.IsLoaded(library, d.Info.Libraries)
	})
}

func (s *side) inLibraryFolder(library string) bool {
	return slices.ContainsFunc(s.driver.LibraryFolders(), func(folder string) bool {
		folder, err := filepath.EvalSymlinks(folder)
		return err == nil && strings.HasPrefix(library, folder+"/")
	})
}

// copyOf returns the prefix's library of the same name, or "".
func (s *side) copyOf(library string) string {
	for _, folder := range s.driver.LibraryFolders() {
		if path := filepath.Join(folder, filepath.Base(library)); isFile(path) {
			return path
		}
	}
	return ""
}

// refusals describes the libraries of the side's prefix that the loader refused, or all that it did. It returns "" for none.
func (s *side) refusals(all bool) string {
	byReason := map[string][]string{}
	for library, reason := range s.loads.Refused {
		if s.inLibraryFolder(library) {
			byReason[reason] = append(byReason[reason], filepath.Base(library))
		} else if all {
			byReason[reason] = append(byReason[reason], library)
		}
	}
	var texts []string
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		libraries := slices.Min(byReason[reason])
		if more := len(byReason[reason]) - 1; more > 0 {
			libraries += fmt.Sprintf(" and %d more", more)
		}
		texts = append(texts, fmt.Sprintf("%s (%s)", libraries, reason))
	}
	if texts == nil {
		return ""
	}
	return "the loader refused " + strings.Join(texts, ", ")
}

// describeDevices leaves the side only the devices that the program used, and
// gives that of its benchmarks the program's libraries in place of a worker's.
func (s *side) describeDevices(chosen driver.Backend) {
	unused := func(name string) bool {
		b, _ := backends.Named(name)
		return name != chosen.Name() && !s.uses(b)
	}
	s.driver.Devices = slices.DeleteFunc(s.driver.Devices, func(d *measure.Device) bool { return unused(d.Session.Backend) })
	maps.DeleteFunc(s.driver.LoadFaults, func(name string, _ *worker.Fault) bool { return unused(name) })

	if s.driver.Host != nil {
		s.driver.Host.Info.Libraries = nil
	}
	for _, d := range s.driver.Devices {
		if d.Info.Libraries = nil; d.Session.Backend != chosen.Name() {
			continue
		}
		if s.driver.Prefix && chosen.Name() == measure.HostBackend && !s.holds(chosen) {
			d.Info.Driver, d.Info.Version = "prefix", s.driver.Label // The host's allocator is not what a history is to follow.
		}
		for _, path := range slices.Concat(s.loads.Programs, s.loads.Libraries) {
			// A driver for CPUs loads the kernels that it compiles as libraries.
			if isFile(path) && !strings.HasPrefix(path, d.Session.Scratch+"/") {
				d.Info.Libraries = append(d.Info.Libraries, record.Library{Path: path, Build: worker.BuildOf(path)})
			}
		}
	}
}
