//go:build linux && cgo

package program

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/record"
)

const commandFamily = "Command/"

// A side is the user's program under one driver. It turns the program's runs into benchmarks and findings.
type side struct {
	*Program
	driver *measure.Side
	// saved is the run that the side's file already holds, or nil.
	saved   *record.Run
	command Command
	// name is that of the program's own benchmark. The names of its other benchmarks and findings start with it.
	name string

	// warmUp is the result of the set-up, if that failed.
	warmUp      *Result
	warmUpFiles []written
	loads       loads
	// driverLibrary is the library of the requested driver that the warm-up loaded, or "".
	driverLibrary string
	// expected holds the names of the warm-up's benchmarks that --bench selects.
	expected map[string]bool

	// tally counts the runs, the warm-up too, and those that had a fault. fault is the first of those.
	tally record.Tally
	fault *Result
	// hopeless is set once the program is not worth running again.
	hopeless bool
	// ended holds the benchmarks that have an outcome.
	ended   map[string]bool
	outputs []*output
}

// namePart makes text fit one level of a name.
var namePart = strings.NewReplacer("/", "_", "=", "_").Replace

func (s *side) recordWarmUp() {
	s.ended, s.outputs = map[string]bool{}, s.newOutputs()
	s.driver.Out.File.Case(record.Case{Name: record.CaseOf(s.name), Version: 1})
	for _, m := range s.Metrics {
		if m.Better != "" {
			s.driver.Out.File.Direction(m.Name, m.Better == "higher")
		}
	}
	if s.saved != nil {
		s.resume()
	}
	if s.driverLibrary != "" && s.Loaded != nil {
		s.Loaded(s.driver.Label, s.driverLibrary)
	}
	if s.warmUp.Stdout.Cut() {
		s.config.Warning(fmt.Sprintf("%s: the program printed %d MiB, of which only the start and the end are searched for results", s.driver.Label, s.warmUp.Stdout.Size>>20))
	}
	if s.warmUp.Outcome.Bad() {
		s.record(s.warmUp, nil)
	} else {
		// Standard output may tell of a cold cache, but a file must not depend on it.
		s.tally.Runs++
		s.addFiles(s.warmUpFiles)
	}
	s.warmUpFiles = nil
}

// resume takes up the tally and the outputs where the saved run left them.
func (s *side) resume() {
	for _, r := range s.saved.Results {
		if r.Name != s.faultBenchmark() {
			continue
		}
		if s.tally = r.Tally; r.Outcome.Bad() {
			s.fault, s.ended[r.Name] = &Result{Outcome: r.Outcome, Reason: r.Reason}, true
		} else {
			s.tally.Runs = len(r.Samples)
		}
	}
	for _, f := range s.saved.Findings {
		if at := slices.IndexFunc(s.outputs, func(o *output) bool { return o.name == f.Name }); at >= 0 && f.Status == record.Info {
			s.outputs[at].resume(f)
		}
	}
}

func (s *side) record(r *Result, files []written) {
	s.tally.Runs++
	if r.Outcome.Bad() {
		s.tally.Faults++
		s.fault = cmp.Or(s.fault, r)
		// A program that has never worked gets a few tries, in case it fails only now and then. Waiting for a hang again costs too much.
		const tries = 3
		s.hopeless = s.hopeless || s.tally.Faults == s.tally.Runs && (s.tally.Runs >= tries || r.Outcome == record.Timeout)
	}
	if s.fault != nil {
		s.recordFault(s.fault)
		return
	}
	isLog := s.recordBenchmarks(r)
	s.addStdout(r, isLog)
	s.addFiles(files)
	s.recordOutputs()
}

// recordFault makes the program's faults one, whatever benchmarks it has, and brings their tally up to date.
func (s *side) recordFault(r *Result) {
	name := s.faultBenchmark()
	if !s.ended[name] {
		s.ended[name] = true
		s.driver.Out.File.Outcome(name, r.Outcome, r.Reason, s.driver.Out.Printed(r.Log()))
		s.config.Warning(s.driver.Label + ": " + r.describe())
	}
	s.driver.Out.File.Faults(name, r.Outcome, r.Reason, s.tally)
}

// faultBenchmark returns the program's own benchmark, unless --bench has left it out. The runs that work are counted by its samples.
func (s *side) faultBenchmark() string {
	for _, other := range s.sides {
		if len(other.expected) > 0 {
			return slices.Min(slices.Collect(maps.Keys(other.expected)))
		}
	}
	return s.name
}

// end records a benchmark's outcome once. The reason must be fit to store. The log is shown to the user even where it is not stored.
func (s *side) end(name string, outcome record.Outcome, reason, log string) {
	if s.ended[name] {
		return
	}
	s.ended[name] = true
	s.driver.Out.File.Outcome(name, outcome, reason, s.driver.Out.Printed(log))
	if outcome.Bad() {
		s.config.Warning(fmt.Sprintf("%s: %s: %s: %s", s.driver.Label, name, outcome, (&worker.Fault{Reason: reason, Log: log}).Describe()))
	}
}

// Describe adds the program to a header, which is filtered afterwards.
func (p *Program) Describe(h *record.Header) {
	h.Command = p.Argv
	for _, flag := range []string{"--setup=" + p.Setup, "--prepare=" + p.Prepare, "--input=" + p.Input} {
		if _, value, _ := strings.Cut(flag, "="); value != "" {
			h.Flags = append(h.Flags, flag)
		}
	}
	for _, m := range p.Metrics {
		h.Flags = append(h.Flags, "--metric="+m.Text)
	}
	for _, file := range p.Files {
		h.Flags = append(h.Flags, "--check-file="+file.String())
	}
	if p.Tolerance != nil {
		h.Flags = append(h.Flags, fmt.Sprint("--tolerance=", *p.Tolerance))
	}
}
