//go:build linux && cgo

package measure

import (
	"bytes"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/montanaflynn/stats"

	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/internal/program"
	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/record"
)

const commandFamily = "Command/"

// A commandSide is the user's program under one driver. It turns the program's runs into rows and findings.
type commandSide struct {
	*Command
	run    *driverRun
	config *Config
	// all holds the sides of every driver.
	all *[]*commandSide
	env []string
	// name is that of the program's own row. The names of its other rows and findings start with it.
	name string

	warmUp    *program.Result
	libraries []string
	// driverLibrary is the library of the requested driver that the warm-up loaded, or "".
	driverLibrary string

	// failed is set once the program had a fault. It is not run again.
	failed bool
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

func (s *commandSide) recordWarmUp() {
	s.ended, s.outputs = map[string]bool{}, map[string]*outputHistory{}
	s.run.out.file.Case(record.Case{Name: record.CaseOf(s.name), Version: 1})
	for _, m := range s.Metrics {
		if m.Better != "" {
			s.run.out.file.Direction(m.Name, m.Better == "higher")
		}
	}
	if s.driverLibrary != "" && s.Loaded != nil && (s.run.Path != "" || record.Key(s.name, "backend") != hostBackend) {
		s.Loaded(s.run.Label, s.driverLibrary)
	}
	if s.warmUp.Stdout.Cut() {
		s.config.warn(fmt.Sprintf("%s: the program printed %d MiB, of which only the start and the end are searched for results", s.run.Label, s.warmUp.Stdout.Size>>20))
	}
	if s.warmUp.Outcome.Bad() {
		s.record(s.warmUp, nil)
	}
}

func (s *commandSide) record(r *program.Result, watches []program.Watch) {
	if r.Outcome.Bad() {
		s.recordFault(r)
		return
	}
	s.run.out.sample(s.name, 1, []bench.Metric{
		{Unit: record.Seconds, Value: r.Wall.Seconds()},
		{Unit: "cpu-" + record.Seconds, Value: r.CPU.Seconds()},
		{Unit: "peak-bytes", Value: float64(r.PeakBytes)},
	})
	for _, m := range s.Metrics {
		if value, err := m.Find(r); err != nil {
			// The message may quote the program's output.
			s.end(s.metricName(m), record.Failed, "the program's output has no such number", err.Error())
		} else {
			s.run.out.sample(s.metricName(m), 1, []bench.Metric{{Unit: m.Name, Value: value}})
		}
	}
	s.recordPrinted(r)

	names := s.outputNames()
	s.recordOutput(names[0], r.Stdout.Digest(), strconv.FormatInt(r.Stdout.Size, 10)+" bytes")
	for i, watch := range watches {
		if digest, size, err := watch.Digest(); err != nil {
			s.run.out.finding(record.Finding{Name: names[1+i], Status: record.Fail, Value: "not written", Detail: s.private(err.Error())})
		} else {
			s.recordOutput(names[1+i], digest, strconv.FormatInt(size, 10)+" bytes")
		}
	}
}

func (s *commandSide) metricName(m program.Metric) string {
	return s.name + "/metric=" + strings.ReplaceAll(m.Name, "/", "_per_")
}

// outputNames returns the names of the findings for standard output and for each file.
func (s *commandSide) outputNames() []string {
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

// recordFault ends every row of the program, so that none of them is taken for missing.
func (s *commandSide) recordFault(r *program.Result) {
	s.failed = true
	s.end(s.name, r.Outcome, r.Reason, r.Log())
	for _, m := range s.Metrics {
		s.run.out.outcome(s.metricName(m), &worker.Fault{Outcome: r.Outcome, Reason: r.Reason})
	}
	for _, other := range *s.all {
		for _, name := range slices.Sorted(maps.Keys(s.printed(other.warmUp))) {
			s.run.out.outcome(name, &worker.Fault{Outcome: r.Outcome, Reason: r.Reason})
		}
	}
	for _, name := range s.outputNames() {
		s.run.out.finding(record.Finding{Name: name, Status: record.NotChecked, Inconclusive: true, Detail: r.Reason})
	}
}

// end records a row's outcome once. The log is shown to the user even where it is not stored.
func (s *commandSide) end(name string, outcome record.Outcome, reason, log string) {
	if s.ended[name] {
		return
	}
	s.ended[name] = true
	s.run.out.outcome(name, &worker.Fault{Outcome: outcome, Reason: reason, Log: s.private(log)})
	if outcome.Bad() {
		s.config.warn(fmt.Sprintf("%s: %s: %s: %s", s.run.Label, name, outcome, describe(&worker.Fault{Reason: reason, Log: log})))
	}
}

// private drops text that came from the program or its arguments from an anonymized file, since it may repeat a secret.
func (s *commandSide) private(text string) string {
	if s.config.Anonymize {
		return ""
	}
	return text
}

// printed returns the benchmark results in the program's output, by the name of their row.
func (s *commandSide) printed(r *program.Result) map[string][]record.Result {
	// Most programs print no results, which is an error to the reader alone.
	runs, _ := record.Read(bytes.NewReader(r.Stdout.Text()), "output")
	rows := map[string][]record.Result{}
	for _, run := range runs {
		severalPackages := slices.ContainsFunc(run.Results, func(r record.Result) bool { return r.Package != run.Results[0].Package })
		for _, result := range run.Results {
			name := s.name
			if severalPackages {
				name += "/package=" + namePart(result.Package)
			}
			if name += "/bench=" + result.Name; !result.Advisory {
				rows[name] = append(rows[name], result)
			}
		}
	}
	return rows
}

// recordPrinted gives each printed benchmark one sample, since repetitions within one process are not independent.
func (s *commandSide) recordPrinted(r *program.Result) {
	rows := s.printed(r)
	for _, name := range slices.Sorted(maps.Keys(rows)) {
		var metrics []bench.Metric
		for _, result := range rows[name] {
			if result.Outcome != record.OK {
				s.end(name, result.Outcome, s.private(result.Reason), "")
				continue
			}
			if result.HigherIsBetter {
				s.run.out.file.Direction(result.Unit, true)
			}
			if !slices.ContainsFunc(metrics, func(m bench.Metric) bool { return m.Unit == result.Unit }) {
				median, _ := stats.Median(result.Samples)
				metrics = append(metrics, bench.Metric{Unit: result.Unit, Value: median, Exact: result.Exact})
			}
		}
		s.run.out.sample(name, 1, metrics)
	}
}

// recordOutput keeps an output's finding up to date. It counts as varying until a second run has repeated it.
func (s *commandSide) recordOutput(name, digest, size string) {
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
		h.varied, finding.Varies, finding.Value, finding.Detail = true, true, "varies", "it differs from run to run"
	case h.runs == 1:
		finding.Varies, finding.Detail = true, size+", from one run only"
	case h.runs > 2:
		return
	}
	s.run.out.finding(finding)
}

// describeCommand adds the program to a header. Arguments and variables may hold secrets, so an anonymized
// file has neither, apart from the variables that steer drivers. Any other file hides those named like a secret.
func (c *Config) describeCommand(h *record.Header) {
	argv := slices.Clone(c.Command.Argv)
	if c.Anonymize {
		h.Command = []string{filepath.Base(argv[0])}
		maps.DeleteFunc(h.Env, func(key, _ string) bool { return !affectsDrivers(key) })
		return
	}
	for _, m := range c.Command.Metrics {
		h.Flags = append(h.Flags, "--metric="+m.Text)
	}
	for _, path := range c.Command.Files {
		h.Flags = append(h.Flags, "--check-file="+path)
	}
	const hidden = "(hidden)"
	for i, arg := range c.Command.Argv {
		switch name, _, hasValue := strings.Cut(arg, "="); {
		case !isSecret(strings.ReplaceAll(name, "-", "_")):
		case hasValue:
			argv[i] = name + "=" + hidden
		case strings.HasPrefix(arg, "-") && i+1 < len(argv):
			argv[i+1] = hidden
		}
	}
	h.Command = argv
}
