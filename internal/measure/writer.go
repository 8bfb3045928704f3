//go:build linux && cgo

package measure

import (
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/internal/private"
	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
)

// A ResultWriter writes one result file. All free text passes through its methods, and so through the Filter.
type ResultWriter struct {
	File *record.Writer
	*private.Filter
}

// Filter returns what the job's text passes through, for use before its files are open.
func (j *Job) Filter() *private.Filter {
	filter, _ := j.headers()
	return filter
}

// OpenFiles gives each side its result file, which start begins. A resumed file only goes on.
func (j *Job) OpenFiles(start func(io.Writer, record.Header) *record.Writer, files []io.Writer) error {
	filter, headers := j.headers()
	for i, header := range headers {
		out := &ResultWriter{Filter: filter}
		if j.Sides[i].Out = out; j.saved != nil {
			out.File = record.ResumeWriter(files[i])
			continue
		}
		out.File = start(files[i], header)
		j.Sides[i].describe(j.cases)
	}
	return j.eachFile((*record.Writer).Flush)
}

// OpenBareFile is like OpenFiles for the first side, but leaves each device and case to be described when its first task runs.
func (j *Job) OpenBareFile(start func(record.Header) *record.Writer) *ResultWriter {
	filter, headers := j.headers()
	side := j.Sides[0]
	side.Out = &ResultWriter{start(headers[0]), filter}
	side.recordLoadFaults()
	return side.Out
}

// DescribeDevice records what a measurement runs on.
func (w *ResultWriter) DescribeDevice(m *Measurement) { w.device(m.Device.Info) }

func (w *ResultWriter) device(d record.Device) {
	d.Name, d.Driver = w.Fact(d.Name), w.Fact(d.Driver) // A driver may be named after its file.
	d.Details, d.Libraries = maps.Clone(d.Details), slices.Clone(d.Libraries)
	for key, value := range d.Details {
		d.Details[key] = w.Fact(value)
	}
	for i, library := range d.Libraries {
		d.Libraries[i].Path = w.Path(library.Path)
	}
	w.File.Device(d)
}

// Finding records a check's answer. Its value is in accelbench's own words and comparisons go by it, so no value of the user's changes it.
func (w *ResultWriter) Finding(f record.Finding) {
	f.Value, f.Detail, f.Failed = w.Fact(f.Value), w.Message(f.Detail), slices.Clone(f.Failed)
	for i, item := range f.Failed {
		f.Failed[i].Reason = w.Message(item.Reason)
	}
	w.File.Finding(f)
}

// Outcome records how a benchmark ended.
func (w *ResultWriter) Outcome(name string, fault *worker.Fault) {
	w.File.Outcome(name, fault.Outcome, w.Message(fault.Reason), w.Text(fault.Log))
}

// IsFinding reports whether a fault is the answer of a check rather than a failure to get an answer.
func IsFinding(p bench.Point, fault *worker.Fault) bool {
	return p.Check != nil && (fault.Outcome == record.Wrong || fault.Outcome == record.Unsupported)
}

// Fault records a point that gave no result. A check that crashed or timed out is recorded
// both as a faulty row and as a finding that was not checked, so that it cannot count as passed.
func (w *ResultWriter) Fault(name string, p bench.Point, fault *worker.Fault) {
	if !IsFinding(p, fault) {
		w.Outcome(name, fault)
	}
	if p.Check == nil {
		return
	}
	finding := record.Finding{Name: name, Status: record.NotChecked, Detail: fault.Reason, Inconclusive: harness.IsNotNow(fault.Reason)}
	if fault.Outcome == record.Wrong {
		finding.Status, finding.Value = record.Fail, "wrong result"
	}
	w.Finding(finding)
}

// Sample records one sample. Timings are rounded to six digits, since more would only be noise.
func (w *ResultWriter) Sample(name string, ops int, metrics []bench.Metric, more ...record.Value) {
	var values []record.Value
	for _, m := range metrics {
		values = append(values, record.Value{Value: m.Value, Unit: m.Unit, Exact: m.Exact})
	}
	values = append(values, more...)
	for i, v := range values {
		if !v.Exact {
			values[i].Value, _ = strconv.ParseFloat(strconv.FormatFloat(v.Value, 'g', 6, 64), 64)
		}
	}
	w.File.Sample(name, ops, values...)
}
