//go:build linux && cgo

package runner

import (
	"io"
	"slices"
	"strconv"

	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/record"
)

// A sink is a result file. All free text reaches the writer through it, so that none escapes --anonymize.
type sink struct {
	writer *record.Writer
	clean  func(string) string
}

func newSink(start func(io.Writer, record.Header) *record.Writer, file io.Writer, header record.Header, anonymize bool) *sink {
	s := &sink{clean: func(text string) string { return text }}
	if anonymize {
		s.clean = anonymizer(header)
		header.Node, header.Rank = "", ""
	}
	header.Driver, header.Env = s.clean(header.Driver), s.cleanValues(header.Env)
	for i, flag := range header.Flags {
		header.Flags[i] = s.clean(flag)
	}
	s.writer = start(file, header)
	return s
}

func (s *sink) cleanValues(values map[string]string) map[string]string {
	cleaned := map[string]string{}
	for key, value := range values {
		cleaned[key] = s.clean(value)
	}
	return cleaned
}

func (s *sink) device(d record.Device) {
	d.Details, d.Libraries = s.cleanValues(d.Details), slices.Clone(d.Libraries)
	for i, library := range d.Libraries {
		d.Libraries[i].Path = s.clean(library.Path)
	}
	s.writer.Device(d)
}

func (s *sink) finding(f record.Finding) {
	f.Value, f.Detail = s.clean(f.Value), s.clean(f.Detail)
	s.writer.Finding(f)
}

func (s *sink) outcome(name string, fault *worker.Fault) {
	s.writer.Outcome(name, fault.Outcome, s.clean(fault.Reason), s.clean(fault.Log))
}

// isFinding reports whether a fault is a check's answer, and not a failure to get one.
func isFinding(p bench.Point, fault *worker.Fault) bool {
	return p.Check != nil && (fault.Outcome == record.Wrong || fault.Outcome == record.Unsupported)
}

// fault records a point that gave no result. A check that broke down is both
// unanswered and a bad row, so that it can pass for neither.
func (s *sink) fault(name string, p bench.Point, fault *worker.Fault) {
	if !isFinding(p, fault) {
		s.outcome(name, fault)
	}
	if p.Check == nil {
		return
	}
	finding := record.Finding{Name: name, Status: record.NotChecked, Detail: fault.Reason}
	if fault.Outcome == record.Wrong {
		finding.Status, finding.Value = record.Fail, "wrong result"
	}
	s.finding(finding)
}

// values rounds timings to six digits: more would only be noise in the file.
func values(metrics []bench.Metric) []record.Value {
	var all []record.Value
	for _, m := range metrics {
		if !m.Exact {
			m.Value, _ = strconv.ParseFloat(strconv.FormatFloat(m.Value, 'g', 6, 64), 64)
		}
		all = append(all, record.Value{Value: m.Value, Unit: m.Unit, Exact: m.Exact})
	}
	return all
}
