package record

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/montanaflynn/stats"

	"github.com/accelbench/accelbench/report/record/toollog"
)

// A toolLog collects the tests that a stream has of the tools that package toollog knows.
type toolLog struct {
	toollog.Reader
	tests []loggedTest
}

// A loggedTest is a test with the configuration that was in force when it began.
type loggedTest struct {
	*toollog.Test
	identity uint64
	config   map[string]string
}

// logLine reports whether a line belongs to a tool's log.
func (s *stream) logLine(line []byte) bool {
	if s.log == nil {
		s.log = &toolLog{Reader: toollog.Reader{Begin: s.beginTest, Warn: s.warnOfLog}}
	}
	text := string(line)
	isFault := len(s.logs) > 0 && toollog.ReportsFault(text)
	if isFault {
		for _, log := range s.logs {
			log.Fault(text)
		}
	}
	return len(line) <= maxLogLine && s.log.Read(text, s.line, s.unterminated) || isFault
}

func (s *stream) beginTest(test *toollog.Test) {
	if len(s.log.tests) == 0 {
		s.logs = append(s.logs, s.log)
	}
	s.config.reachResult()
	s.log.tests = append(s.log.tests, loggedTest{test, s.config.identity, maps.Clone(s.config.values)})
}

func (s *stream) warnOfLog(line int, message, text string) {
	if text != "" {
		message += ": " + excerpt(text)
	}
	s.warn(line, message)
}

// finishLog makes one run of the tests that share a node, a driver and a configuration.
func (s *stream) finishLog() {
	if s.log == nil {
		return
	}
	s.log.Close()
	type origin struct {
		identity     uint64
		node, driver string
	}
	var origins []origin
	tests := map[origin][]loggedTest{}
	for _, t := range s.log.tests {
		o := origin{t.identity, t.Node, t.Driver}
		if tests[o] == nil {
			origins = append(origins, o)
		}
		tests[o] = append(tests[o], t)
	}
	for _, o := range origins {
		d := s.addBuilder(Header{}, unitMetadata{})
		d.run.Config = tests[o][0].config
		s.addTests(d, tests[o])
	}
}

func (doc *document) nvbandwidth(section json.RawMessage) error {
	test, err := toollog.NVBandwidthJSON(section, doc.line)
	if err == nil {
		doc.addTests(doc.builder, []loggedTest{{Test: test}})
	}
	return err
}

func (in *input) addTests(d *builder, tests []loggedTest) {
	// The other columns of a row say its measure again with fewer digits, or describe its spread.
	measures, checkAt := map[string]bool{"B/s": true}, map[string]int{}
	for _, t := range tests {
		in.addRows(d, t.Rows, measures)
		d.run.Partial = d.run.Partial || t.CutShort
		d.run.Node = cmp.Or(t.config["node"], t.Node)
		if t.Driver != "" && d.run.Config["driver"] == "" {
			config := map[string]string{}
			maps.Copy(config, d.run.Config)
			config["driver"], d.run.Config = t.Driver, config
		}
		// The rows of a test that aborts are merely absent, and its repeats would fill them in. A finding keeps the fault.
		finding := Finding{Name: t.Case + "/check=completes", Status: Pass, Value: "yes"}
		if t.Fault != "" {
			finding.Status, finding.Value, finding.Detail = Fail, "no", t.Fault
		} else if t.CutShort || len(t.Rows) == 0 {
			continue
		}
		if earlier := slot(&d.run.Findings, checkAt, finding.Name); earlier.Status != Fail {
			*earlier = finding
		}
	}
	for _, b := range d.ordered {
		for _, m := range b.metrics {
			if !measures[m.unit] && !slices.Contains(d.facts[m.unit], advisoryRole) {
				d.facts.declare(m.unit, []string{advisoryRole})
			}
		}
	}
}

// addRows gives each row of a test one sample, since repetitions within one process are not independent.
// It adds the unit of each row's first value to measures.
func (in *input) addRows(d *builder, rows []toollog.Row, measures map[string]bool) {
	var repeats table
	for _, row := range rows {
		name := row.Name
		if row.Size != toollog.NoSize {
			name += "/size=" + SizeName(uint64(row.Size))
		}
		b := repeats.lookup("", []byte(name), in.names)
		if row.Wrong != "" {
			b.end(outcomeRecord{Outcome: Wrong, Reason: row.Wrong})
		} else if row.Waived {
			b.end(outcomeRecord{Outcome: Unsupported, Reason: "the tool waived it"})
		}
		if len(row.Values) > maxMetrics {
			in.fail(errManyUnits)
			return
		}
		for i, v := range row.Values {
			u := in.unit([]byte(v.Unit), i)
			measures[u.name] = measures[u.name] || i == 0
			if value, ok := u.parse([]byte(v.Number)); ok && u.valid(value) && value >= 0 {
				b.addRounded(u.name, value, math.Ldexp(LastDigit(v.Number)*math.Pow10(u.decimal), u.binary))
			} else {
				in.warn(d.run, row.Line, fmt.Sprintf("skipped a value of %s in %s that cannot be a measurement: %s", excerpt(name), v.Unit, excerpt(v.Number)))
			}
		}
	}
	for _, from := range repeats.ordered {
		to := d.lookup("", []byte(from.name), in.names)
		for _, m := range from.metrics {
			median, _ := stats.Median(m.samples) // A metric has samples.
			to.addRounded(m.unit, median, m.step)
		}
		if from.outcome != nil {
			to.end(*from.outcome)
		}
	}
}
