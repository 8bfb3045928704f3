//go:build linux && cgo

package program

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/montanaflynn/stats"

	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/pattern"
)

// This file turns one run of the program into benchmarks: its costs, its metrics and the results that it printed.

// A reading is what one run of the program gives.
type reading struct {
	benchmarks []benchmark
	// findings say whether each tool's test reached its end.
	findings []record.Finding
	warnings []string
	isLog    bool
	// err says where printed results could not be read.
	err error
}

// A benchmark is one part of a reading, with a result of one sample in each of its units.
type benchmark struct {
	name string
	// printed is the name that the program gave it, if any.
	printed string
	results []record.Result
}

func oneSample(unit string, value float64) record.Result {
	return record.Result{Unit: unit, Outcome: record.OK, Samples: []float64{value}, GuessedDirection: true}
}

func (s *side) metricName(m Metric) string {
	return s.name + "/metric=" + strings.ReplaceAll(m.Name, "/", "_per_")
}

// read returns all of a run's benchmarks, whether --bench selects them or not.
func (s *side) read(r *Result) reading {
	got := reading{benchmarks: []benchmark{{name: s.name, results: []record.Result{
		oneSample(record.Seconds, r.Wall.Seconds()), oneSample("cpu-"+record.Seconds, r.CPU.Seconds()), oneSample("peak-bytes", float64(r.PeakBytes)),
	}}}}
	// Whether a unit is advisory is declared for the whole file, so these cannot be.
	decisive := []string{record.Seconds, "cpu-" + record.Seconds, "B/s", "items/s"}
	for _, m := range s.Metrics {
		decisive = append(decisive, record.NormalUnit(m.Name))
		matches, err := m.Find(r)
		if err != nil {
			failed := record.Result{Outcome: record.Failed, Reason: "the program's output has no such number", Log: err.Error()}
			got.benchmarks = append(got.benchmarks, benchmark{s.metricName(m), m.Name, []record.Result{failed}})
		}
		for _, match := range matches {
			keys := s.filter.PrintedName(match.Keys)
			result := oneSample(m.Name, match.Value)
			result.Step = match.Step
			got.benchmarks = append(got.benchmarks, benchmark{s.metricName(m) + keys, m.Name + keys, []record.Result{result}})
		}
	}
	var runs []*record.Run
	runs, got.warnings, got.err = record.ReadOutput(r.Stdout.Text(), r.Stderr.Text())
	got.isLog = len(runs) > 0
	for _, printed := range s.printedBenchmarks(runs) {
		printed.results = slices.DeleteFunc(printed.results, func(r record.Result) bool { return r.Advisory && slices.Contains(decisive, r.Unit) })
		got.benchmarks = append(got.benchmarks, printed)
	}
	for _, run := range runs {
		for _, f := range run.Findings {
			// A nested run of accelbench has findings of its own, with objects and evidence that do not belong here.
			if run.Format == 0 {
				f.Name, f.Detail = s.name+"/bench="+s.filter.PrintedName(f.Name), s.filter.Printed(f.Detail)
				got.findings = append(got.findings, f)
			}
		}
	}
	return got
}

// printedBenchmarks gives each rank, and each setting under which a name was printed again, benchmarks of its own.
// Pooling them would hide the one that slowed down.
func (s *side) printedBenchmarks(runs []*record.Run) (benchmarks []benchmark) {
	seen := map[string]int{}
	for _, run := range runs {
		severalPackages := slices.ContainsFunc(run.Results, func(r record.Result) bool { return r.Package != run.Results[0].Package })
		for i, result := range run.Results {
			if i > 0 && result.Name == run.Results[i-1].Name && result.Package == run.Results[i-1].Package {
				last := &benchmarks[len(benchmarks)-1]
				last.results = append(last.results, result)
				continue
			}
			prefix, printed := s.name, s.filter.PrintedName(result.Name)
			if severalPackages {
				prefix += "/package=" + namePart(s.filter.PrintedName(result.Package))
			}
			if cmp.Or(run.Rank, "0") != "0" {
				printed += "/rank=" + run.Rank
			}
			if seen[prefix+printed]++; seen[prefix+printed] > 1 {
				printed += "/run=" + strconv.Itoa(seen[prefix+printed])
			}
			benchmarks = append(benchmarks, benchmark{prefix + "/bench=" + printed, printed, []record.Result{result}})
		}
	}
	return benchmarks
}

// selected returns the benchmarks that --bench matches, by their whole name or by the one that the program gave them.
func (p *Program) selected(benchmarks []benchmark) []benchmark {
	chosen, _ := pattern.Compile(p.config.Pattern) // checkBenchmarks has refused a bad one.
	return slices.DeleteFunc(slices.Clone(benchmarks), func(r benchmark) bool { return !chosen.Match(r.name) && (r.printed == "" || !chosen.Match(r.printed)) })
}

// checkBenchmarks refuses what would make the measurement mean nothing: a metric that no driver's output has,
// results that can be read under no driver, or a --bench that leaves no benchmark. It notes which benchmarks each side has.
func (p *Program) checkBenchmarks() error {
	if _, err := pattern.Compile(p.config.Pattern); err != nil {
		return err
	}
	var worked []*side
	var all []benchmark
	var unreadable []error
	for _, s := range p.sides {
		if s.warmUp.Outcome != record.OK {
			continue
		}
		got := s.read(s.warmUp)
		const shown = 5
		for _, warning := range got.warnings[:min(len(got.warnings), shown)] {
			p.config.Warning(s.driver.Label + ": " + warning)
		}
		if more := len(got.warnings) - shown; more > 0 {
			p.config.Warning(fmt.Sprintf("%s: %d more warnings about the program's output", s.driver.Label, more))
		}
		if got.err != nil {
			unreadable = append(unreadable, got.err)
		}
		s.expected = map[string]bool{}
		for _, r := range p.selected(got.benchmarks) {
			s.expected[r.name] = true
		}
		worked, all = append(worked, s), append(all, got.benchmarks...)
	}
	if len(worked) == 0 {
		return nil
	}
	if len(unreadable) == len(worked) {
		return fmt.Errorf("cannot read the results that %s prints: %w", p.Argv[0], unreadable[0])
	}
	for _, m := range p.Metrics {
		var err error
		if !slices.ContainsFunc(worked, func(s *side) bool { _, err = m.Find(s.warmUp); return err == nil }) {
			return fmt.Errorf("%w. The output ended:\n%s", err, worked[len(worked)-1].warmUp.Log())
		}
	}
	if len(p.selected(all)) == 0 {
		last := all[len(all)-1]
		return fmt.Errorf("--bench %q matches none of the benchmarks of %s, such as %s", p.config.Pattern, p.Argv[0], cmp.Or(last.printed, last.name))
	}
	return nil
}

// recordBenchmarks gives each benchmark one sample, since repetitions within one process are not independent.
// It reports whether the program printed results in a format that accelbench reads.
func (s *side) recordBenchmarks(r *Result) (isLog bool) {
	got, absent := s.read(r), maps.Clone(s.expected)
	for _, benchmark := range s.selected(got.benchmarks) {
		delete(absent, benchmark.name)
		var metrics []bench.Metric
		var steps []record.Value
		for _, result := range benchmark.results {
			if result.Outcome != record.OK {
				s.recordEnd(benchmark.name, result)
				continue
			}
			if !result.GuessedDirection && result.Unit != record.Seconds {
				s.driver.Out.File.Direction(result.Unit, result.HigherIsBetter)
			}
			if result.Advisory {
				s.driver.Out.File.Advisory(result.Unit)
			}
			median, _ := stats.Median(result.Samples)
			metrics = append(metrics, bench.Metric{Unit: result.Unit, Value: median, Exact: result.Exact})
			// A step of a thousandth cannot sway a verdict.
			if result.Step > math.Abs(median)/1000 && !result.Advisory {
				steps = append(steps, record.StepValue(result.Step, result.Unit))
			}
		}
		s.driver.Out.Sample(benchmark.name, 1, metrics, steps...)
	}
	// A benchmark with a gap would put the rounds of the two sides out of step.
	for _, name := range slices.Sorted(maps.Keys(absent)) {
		s.end(name, record.Failed, "the program printed it in some runs only", "")
	}
	if got.err != nil {
		s.end(s.name+"/output=results", record.Failed, "the printed results cannot be read", got.err.Error())
	}
	for _, f := range got.findings {
		if state := f.Name + " " + string(f.Status); !s.ended[state] {
			s.ended[state] = true
			s.driver.Out.Finding(f)
		}
	}
	return got.isLog
}

// recordEnd takes care of a reason that the program itself gave, which is as private as its log.
func (s *side) recordEnd(name string, r record.Result) {
	if r.Log == "" {
		r.Reason = s.filter.Printed(r.Reason)
	}
	s.end(name, r.Outcome, r.Reason, r.Log)
}
