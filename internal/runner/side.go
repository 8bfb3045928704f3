//go:build linux && cgo

package runner

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/backends"
	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/internal/harness"
	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/record"
)

// hostBackend runs the controls, whatever else is chosen.
const hostBackend = "host"

// A side is one driver's share of a job, and one result file.
type side struct {
	Driver
	// targets are the devices to measure.
	targets []*target
	// controls is the host, which may also be among targets.
	controls *target
	// broken holds, by backend, how loading went wrong. A refusal is not here.
	broken map[string]*worker.Fault
	*sink
}

// openSide finds the devices that a driver offers among the wanted backends; nil wants all.
func openSide(ctx context.Context, config *Config, d Driver, wanted []string) (*side, error) {
	s := &side{Driver: d, broken: map[string]*worker.Fault{}}
	offline := config.Targets
	if len(offline) == 0 {
		offline = []string{""}
	}
	for _, compileFor := range offline {
		if err := s.addTargets(ctx, config, wanted, compileFor); err != nil {
			return nil, err
		}
	}
	if at := slices.IndexFunc(s.targets, func(t *target) bool { return t.session.Backend == hostBackend }); at >= 0 {
		s.controls = s.targets[at]
		return s, nil
	}
	var err error
	if s.controls, err = newProbe(ctx, config, d, hostBackend, driver.Selection{}, "").open(""); err != nil && len(s.broken) == 0 {
		return nil, fmt.Errorf("the controls cannot run: %s", describe(worker.FaultOf(err)))
	}
	return s, nil
}

func (s *side) addTargets(ctx context.Context, config *Config, wanted []string, compileFor string) error {
	var refusals []string
	found, picked := len(s.broken)+len(s.targets), config.Device == ""
	for _, b := range backends.All() {
		name := b.Name()
		if wanted != nil && !slices.Contains(wanted, name) {
			continue
		}
		selection, ok := s.locate(b)
		if !ok {
			continue
		}
		choice := config.Device
		if name == hostBackend && !slices.Equal(wanted, []string{hostBackend}) {
			choice = "" // the choice is among another backend's devices
		}
		t, err := newProbe(ctx, config, s.Driver, name, selection, compileFor).open(choice)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err == nil {
			if slices.ContainsFunc(s.targets, func(other *target) bool { return other.session.Backend == name }) {
				return fmt.Errorf("a run takes one --target for %s; run again for %s", name, compileFor)
			}
			s.targets, picked = append(s.targets, t), picked || choice != ""
			continue
		}
		fault := worker.FaultOf(err)
		switch {
		case fault.Outcome.Bad():
			s.broken[name] = fault
		case slices.Contains(config.Backends, name) && compileFor == "":
			return fmt.Errorf("%s is not available with driver %s: %s", name, s.Label, fault.Reason)
		default:
			refusals = append(refusals, "\n  "+name+": "+fault.Reason)
		}
	}
	if len(s.broken)+len(s.targets) > found && picked {
		return nil
	}
	if len(refusals) == 0 {
		return fmt.Errorf("driver %s has nothing for --backend %s; it serves %s", s.Label, strings.Join(wanted, ","), strings.Join(s.backends(), ", "))
	}
	if compileFor != "" {
		return fmt.Errorf("driver %s cannot compile for --target %s:%s", s.Label, compileFor, strings.Join(refusals, ""))
	}
	return fmt.Errorf("driver %s offers no device to measure:%s", s.Label, strings.Join(refusals, ""))
}

// all returns the targets and the controls' host, once each.
func (s *side) all() []*target {
	if s.controls == nil || slices.Contains(s.targets, s.controls) {
		return s.targets
	}
	return append([]*target{s.controls}, s.targets...)
}

// describeTo writes what is known before anything is measured.
func (s *side) describeTo(out *sink, cases []record.Case) {
	s.sink = out
	for _, t := range s.all() {
		out.device(t.device)
	}
	for _, c := range cases {
		out.writer.Case(c)
	}
	for _, b := range backends.All() {
		if fault := s.broken[b.Name()]; fault != nil {
			out.outcome(harness.LoadRow(b.Name()), fault)
		}
	}
}
