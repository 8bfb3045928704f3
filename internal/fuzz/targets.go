//go:build linux && cgo

package fuzz

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/accelbench/accelbench/backends"
	"github.com/accelbench/accelbench/backends/reproducer"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/kernel/tester"
	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/kernels"
	"github.com/accelbench/accelbench/kernels/kernelgen"
	"github.com/accelbench/accelbench/report/record"
)

// A Target is a device whose driver compiles source, with what a search found on it.
type Target struct {
	Driver measure.Driver
	Device record.Device
	// Tried counts kernels, and Unreduced holds the failures that there was no time to reduce.
	Tried     int
	Unreduced []Failure

	device *measure.Device
}

// A Found is a reduced failure on one target.
type Found struct {
	Failure
	Target *Target
	// RightOn and FailsOn hold the labels of the other drivers that the reduced kernel was tried on.
	RightOn, FailsOn []string
}

// Run searches for kernels that the configured drivers get wrong, on all of them at once, for
// config.Budget. It calls found with each failure, one at a time. If ctx is cancelled, it returns
// what it has together with the cause.
func Run(ctx context.Context, config measure.Config, seed uint64, found func(Found)) ([]*Target, error) {
	searching, cancel := context.WithTimeout(ctx, config.Budget)
	defer cancel()
	targets, err := openTargets(ctx, &config)
	if err != nil {
		return nil, err
	}
	scratch, remove, err := worker.NewScratch()
	if err != nil {
		return nil, err
	}
	defer remove()
	for i, t := range targets {
		// Thousands of kernels would otherwise stay in the user's cache.
		for _, name := range append([]string{"XDG_CACHE_HOME"}, t.device.Session.Plan.Device.CacheVariables...) {
			t.device.Env = append(t.device.Env, name+"="+filepath.Join(scratch, strconv.Itoa(i)))
		}
		t.device.Session.Scratch = scratch
	}

	var all sync.WaitGroup
	var reporting sync.Mutex
	errs := make([]error, len(targets))
	for i, t := range targets {
		all.Go(func() {
			errs[i] = t.search(searching, seed, func(f Failure) {
				failure := t.crossCheck(searching, f, targets)
				reporting.Lock()
				defer reporting.Unlock()
				found(failure)
			})
		})
	}
	all.Wait()
	// A backend that nobody named may lack its compiler, as long as its driver is searched through another.
	var searched []*Target
	for i, t := range targets {
		if config.Backends == nil && errors.Is(errs[i], errors.ErrUnsupported) &&
			slices.ContainsFunc(targets, func(other *Target) bool { return other.Driver.Label == t.Driver.Label && other.Tried > 0 }) {
			config.Warning(errs[i].Error())
			errs[i] = nil
		} else {
			searched = append(searched, t)
		}
	}
	return searched, errors.Join(append(errs, context.Cause(ctx))...)
}

// openTargets opens the drivers. The host backend is the reference, so it is searched only if it is named.
func openTargets(ctx context.Context, config *measure.Config) (targets []*Target, err error) {
	const fixedOnly = `takes compiled kernels, so it cannot search; "accelbench run --bench Kernel/generated" runs the fixed set there`
	for _, name := range config.Backends {
		if !slices.Contains(measure.System.Backends(), name) {
			return nil, fmt.Errorf("unknown backend %q; fuzz can use opencl, cuda, hip and host", name)
		} else if !reproducer.FromSource(name) {
			return nil, fmt.Errorf("the backend %s %s", name, fixedOnly)
		}
	}
	for _, d := range measure.DistinctLabels(config.Drivers) {
		wanted := config.Backends
		if wanted == nil {
			wanted = slices.DeleteFunc(d.Backends(), func(name string) bool { return name == measure.HostBackend || !reproducer.FromSource(name) })
		}
		if len(wanted) == 0 {
			return nil, fmt.Errorf("driver %s serves only %s, which %s", d.Label, strings.Join(d.Backends(), ", "), fixedOnly)
		}
		run, err := measure.OpenDriver(ctx, config, d, wanted)
		if err != nil {
			return nil, err
		}
		for _, backend := range slices.Sorted(maps.Keys(run.LoadFaults)) {
			fault := fmt.Errorf("%s: %s did not load: %s", d.Label, backend, run.LoadFaults[backend].Describe())
			if len(run.Devices) == 0 {
				return nil, fault
			}
			config.Warning(fault.Error())
		}
		for _, device := range run.Devices {
			targets = append(targets, &Target{Driver: d, Device: device.Info, device: device})
		}
	}
	return targets, nil
}

func (t *Target) search(ctx context.Context, seed uint64, found func(Failure)) error {
	s := &Search{Tester: t.tester(ctx), Seed: seed, Found: found}
	defer s.Tester.Close()
	for _, kind := range kernelgen.Kinds {
		if t.canRun(kind) {
			s.Kinds = append(s.Kinds, kind)
		}
	}
	err := s.Run(ctx)
	t.Tried, t.Unreduced = s.Tried, s.Unreduced
	if err != nil {
		return fmt.Errorf("driver %s cannot be searched through %s: %w", t.Driver.Label, t.Device.Backend, err)
	}
	return nil
}

// Reproducer returns a standalone program for a kernel that failed on the target.
func (t *Target) Reproducer(about string, k *kernelgen.Kernel) (*reproducer.Program, error) {
	backend, err := backends.Named(t.Device.Backend)
	if err != nil {
		return nil, err
	}
	program, _ := kernelgen.Program(k)
	return reproducer.Compose(reproducer.Generated(about, k, program, t.device.Session.Plan.Device), backend.(reproducer.Backend).Operations())
}

func (t *Target) canRun(kind *kernelgen.Kind) bool {
	return t.device.Session.Plan.Device.CanRun(&kernels.Program{Needs: kind.Needs}) == nil
}

// crossCheck tries a failure on the other drivers' devices, as long as there is time.
func (t *Target) crossCheck(ctx context.Context, f Failure, all []*Target) Found {
	failure := Found{Failure: f, Target: t}
	for _, other := range all {
		if other.Driver.Label == t.Driver.Label || !other.canRun(f.Kernel.Kind) {
			continue
		}
		tester := other.tester(ctx)
		if outcome := tester.Alone(ctx, f.Kernel).Outcome; outcome == record.OK {
			failure.RightOn = append(failure.RightOn, other.Driver.Label)
		} else if outcome.Bad() {
			failure.FailsOn = append(failure.FailsOn, other.Driver.Label)
		}
		tester.Close()
	}
	return failure
}

// tester runs kernels in workers that act as the peer of the case Kernel/generated.
func (t *Target) tester(ctx context.Context) *tester.Tester {
	point := fmt.Sprintf("Kernel/generated/backend=%s/kernels=%s", t.Device.Backend, kernelgen.Kinds[0].Name)
	trouble := func() error { return worker.CheckFolders(t.device.Env, t.device.Session.Plan.Device) }
	return &tester.Tester{Trouble: trouble, Start: func() (tester.Process, error) {
		w, err := t.device.Start(ctx, measure.MinLoadTimeout)
		if err != nil {
			return nil, err
		}
		if err := w.BeginPeer(point); err != nil {
			w.Close()
			return nil, err
		}
		return process{w}, nil
	}}
}

type process struct{ *worker.Worker }

func (w process) Call(request []byte) ([]byte, error) {
	// The worker ends itself well before this, unless the driver has stopped the whole process.
	w.Allow(2 * time.Minute)
	reply, err := w.Worker.Call(bench.Message{Data: request})
	return reply.Data, err
}
