//go:build linux && cgo

package measure

import (
	"cmp"
	"io"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
)

// A ResultWriter writes one result file. All free text passes through its methods, so
// that --anonymize applies to all of it.
type ResultWriter struct {
	File *record.Writer
	// Clean takes out of text what the file must not hold.
	Clean func(string) string
}

// OpenFiles gives each side its result file, which start begins. A resumed file only goes on.
func (j *Job) OpenFiles(start func(io.Writer, record.Header) *record.Writer, files []io.Writer) error {
	for i, header := range j.headers() {
		out := &ResultWriter{}
		header, out.Clean = cleanHeader(header, j.Config.Anonymize)
		if j.Sides[i].Out = out; j.saved != nil {
			out.File = record.ResumeWriter(files[i])
			continue
		}
		out.File = start(files[i], header)
		j.Sides[i].describe(j.cases)
	}
	return j.eachFile((*record.Writer).Flush)
}

// cleanHeader returns the header as it is stored, and the function that does the same to other text.
func cleanHeader(header record.Header, anonymize bool) (record.Header, func(string) string) {
	w := &ResultWriter{Clean: func(text string) string { return text }}
	if anonymize {
		w.Clean = anonymizer(header)
		header.Node, header.Rank = "", ""
	}
	header.Driver, header.Env = w.Clean(header.Driver), w.cleanValues(header.Env)
	for i, flag := range header.Flags {
		header.Flags[i] = w.Clean(flag)
	}
	return header, w.Clean
}

func (w *ResultWriter) cleanValues(values map[string]string) map[string]string {
	cleaned := map[string]string{}
	for key, value := range values {
		cleaned[key] = w.Clean(value)
	}
	return cleaned
}

func (w *ResultWriter) device(d record.Device) {
	d.Details, d.Libraries = w.cleanValues(d.Details), slices.Clone(d.Libraries)
	for i, library := range d.Libraries {
		d.Libraries[i].Path = w.Clean(library.Path)
	}
	w.File.Device(d)
}

// Finding records a check's answer.
func (w *ResultWriter) Finding(f record.Finding) {
	f.Value, f.Detail = w.Clean(f.Value), w.Clean(f.Detail)
	w.File.Finding(f)
}

// Outcome records how a benchmark ended.
func (w *ResultWriter) Outcome(name string, fault *worker.Fault) {
	w.File.Outcome(name, fault.Outcome, w.Clean(fault.Reason), w.Clean(fault.Log))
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

var (
	// folders matches a path up to its last name. It does not match a benchmark's name, which starts with neither a slash nor a dot.
	folders = regexp.MustCompile(`(^|[\s=:;,"'(\[])(?:~|\.\.?)?/(?:[^\s/:;,"'()\[\]]*/)*(\S)`)
	// serial matches the UUID by which NVIDIA's variables name one card.
	serial = regexp.MustCompile(`(GPU|MIG)-[0-9a-f-]{8,}`)
)

// anonymizer returns a function that takes node, user and folder names out of text.
// A file keeps its own name, which says which library it is.
func anonymizer(header record.Header) func(string) string {
	// Known folders are replaced first, because the pattern cannot match names that contain spaces.
	home, _ := os.UserHomeDir()
	working, _ := os.Getwd()
	known := []string{home, working, os.TempDir(), filepath.Dir(header.Driver)}
	slices.SortFunc(known, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, dir := range known {
		if len(dir) > 1 && filepath.IsAbs(dir) {
			pairs = append(pairs, dir, "/folder")
		}
	}
	knownFolders := strings.NewReplacer(pairs...)

	host, _ := os.Hostname()
	shortHost, _, _ := strings.Cut(host, ".")
	names := []string{host, header.Node, shortHost, os.Getenv("USER")}
	if account, err := user.Current(); err == nil {
		names = append(names, account.Username)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	for i, name := range names {
		names[i] = regexp.QuoteMeta(name)
	}
	identity := regexp.MustCompile(`\b(` + cmp.Or(strings.Join(names, "|"), "localhost") + `)\b`)

	return func(text string) string {
		text = folders.ReplaceAllString(knownFolders.Replace(text), "$1$2")
		return identity.ReplaceAllString(serial.ReplaceAllString(text, "$1-anonymous"), "anonymous")
	}
}
