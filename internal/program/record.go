//go:build linux && cgo

package program

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/record"
)

const commandFamily = "Command/"

// varies is the value of an output that differs from run to run.
const varies = "varies"

// A side is the user's program under one driver. It turns the program's runs into rows and findings.
type side struct {
	*Program
	driver *measure.Side
	// saved is the run that the side's file already holds, or nil.
	saved   *record.Run
	command Command
	// name is that of the program's own row. The names of its other rows and findings start with it.
	name string

	// warmUp is the result of the set-up, if that failed.
	warmUp *Result
	loads  loads
	// driverLibrary is the library of the requested driver that the warm-up loaded, or "".
	driverLibrary string
	// expected holds the names of the warm-up's rows that --bench selects.
	expected map[string]bool

	// tally counts the runs, the warm-up too, and those that had a fault. fault is the first of those.
	tally record.Tally
	fault *Result
	// hopeless is set once the program is not worth running again.
	hopeless bool
	// ended holds the rows that have an outcome, and outputs the findings so far.
	ended   map[string]bool
	outputs map[string]*outputHistory
}

// An outputHistory is what one output of the program has been in the runs so far.
type outputHistory struct {
	first  string
	runs   int
	varied bool
}

// namePart makes text fit one level of a name.
var namePart = strings.NewReplacer("/", "_", "=", "_").Replace

func (s *side) recordWarmUp() {
	s.ended, s.outputs = map[string]bool{}, map[string]*outputHistory{}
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
		s.tally.Runs++
	}
}

// resume takes up the tally and the outputs where the saved run left them.
func (s *side) resume() {
	for _, r := range s.saved.Results {
		if r.Name != s.name {
			continue
		}
		if s.tally = r.Tally; r.Outcome.Bad() {
			s.fault, s.ended[s.name] = &Result{Outcome: r.Outcome, Reason: r.Reason}, true
		} else {
			s.tally.Runs = len(r.Samples)
		}
	}
	for _, f := range s.saved.Findings {
		if f.Status == record.Info {
			s.outputs[f.Name] = &outputHistory{first: f.Value, runs: 1, varied: f.Value == varies}
		}
	}
}

func (s *side) record(r *Result, files []digest) {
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
	s.recordRows(r)

	names := s.outputNames()
	s.recordOutput(names[0], s.driver.Out.Digest(r.Stdout.Digest(), r.Stdout.Text()), strconv.FormatInt(r.Stdout.Size, 10)+" bytes")
	for i, file := range files {
		if file.err != nil {
			s.driver.Out.Finding(record.Finding{Name: names[1+i], Status: record.Fail, Value: "not written", Detail: s.driver.Out.Printed(file.err.Error())})
		} else {
			s.recordOutput(names[1+i], file.sum, strconv.FormatInt(file.size, 10)+" bytes")
		}
	}
}

// outputNames returns the names of the findings for standard output and for each file.
func (s *side) outputNames() []string {
	names := []string{s.name + "/output=stdout"}
	for i, path := range s.Files {
		name := s.name + "/file=" + namePart(filepath.Base(path))
		if s.config.Anonymize || slices.Contains(names, name) {
			name = s.name + "/file=" + strconv.Itoa(i+1)
		}
		names = append(names, name)
	}
	return names
}

// recordFault ends every row of the program, so that none of them is taken for missing, and brings their tally up to date.
func (s *side) recordFault(r *Result) {
	if !s.ended[s.name] {
		s.end(s.name, r.Outcome, r.Reason, r.Log())
		for _, name := range s.outputNames() {
			s.driver.Out.Finding(record.Finding{Name: name, Status: record.NotChecked, Inconclusive: true, Detail: r.Reason})
		}
	}
	for _, name := range s.rowNames() {
		s.driver.Out.File.Faults(name, r.Outcome, r.Reason, s.tally)
	}
}

// end records a row's outcome once. The reason must be fit to store. The log is shown to the user even where it is not stored.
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

// recordOutput keeps an output's finding up to date. It counts as varying until a second run has repeated it.
func (s *side) recordOutput(name, digest, size string) {
	h := s.outputs[name]
	if h == nil {
		h = &outputHistory{first: digest}
		s.outputs[name] = h
	}
	h.runs++
	finding := record.Finding{Name: name, Status: record.Info, Value: digest, Detail: size}
	switch {
	case h.varied:
		return
	case digest != h.first:
		h.varied, finding.Varies, finding.Value, finding.Detail = true, true, varies, "it differs from run to run"
	case h.runs == 1:
		finding.Varies, finding.Detail = true, size+", from one run only"
	case h.runs > 2:
		return
	}
	// These are accelbench's own words, which a word of the program's arguments must not change.
	s.driver.Out.File.Finding(finding)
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
	for _, path := range p.Files {
		h.Flags = append(h.Flags, "--check-file="+path)
	}
}
