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

// A resultWriter writes one result file. All free text passes through its methods, so
// that --anonymize applies to all of it.
type resultWriter struct {
	file  *record.Writer
	clean func(string) string
}

func newResultWriter(start func(io.Writer, record.Header) *record.Writer, to io.Writer, header record.Header, anonymize bool) *resultWriter {
	w := &resultWriter{clean: func(text string) string { return text }}
	if anonymize {
		w.clean = anonymizer(header)
		header.Node, header.Rank = "", ""
	}
	header.Driver, header.Env = w.clean(header.Driver), w.cleanValues(header.Env)
	for i, flag := range header.Flags {
		header.Flags[i] = w.clean(flag)
	}
	w.file = start(to, header)
	return w
}

func (w *resultWriter) cleanValues(values map[string]string) map[string]string {
	cleaned := map[string]string{}
	for key, value := range values {
		cleaned[key] = w.clean(value)
	}
	return cleaned
}

func (w *resultWriter) device(d record.Device) {
	d.Details, d.Libraries = w.cleanValues(d.Details), slices.Clone(d.Libraries)
	for i, library := range d.Libraries {
		d.Libraries[i].Path = w.clean(library.Path)
	}
	w.file.Device(d)
}

func (w *resultWriter) finding(f record.Finding) {
	f.Value, f.Detail = w.clean(f.Value), w.clean(f.Detail)
	w.file.Finding(f)
}

func (w *resultWriter) outcome(name string, fault *worker.Fault) {
	w.file.Outcome(name, fault.Outcome, w.clean(fault.Reason), w.clean(fault.Log))
}

// isFinding reports whether a fault is the answer of a check rather than a failure to get an answer.
func isFinding(p bench.Point, fault *worker.Fault) bool {
	return p.Check != nil && (fault.Outcome == record.Wrong || fault.Outcome == record.Unsupported)
}

// fault records a point that gave no result. A check that crashed or timed out is recorded
// both as a faulty row and as a finding that was not checked, so that it cannot count as passed.
func (w *resultWriter) fault(name string, p bench.Point, fault *worker.Fault) {
	if !isFinding(p, fault) {
		w.outcome(name, fault)
	}
	if p.Check == nil {
		return
	}
	finding := record.Finding{Name: name, Status: record.NotChecked, Detail: fault.Reason, Inconclusive: harness.IsNotNow(fault.Reason)}
	if fault.Outcome == record.Wrong {
		finding.Status, finding.Value = record.Fail, "wrong result"
	}
	w.finding(finding)
}

// sample records one sample. Timings are rounded to six digits, since more would only be noise.
func (w *resultWriter) sample(name string, ops int, metrics []bench.Metric, more ...record.Value) {
	var all []record.Value
	for _, m := range metrics {
		all = append(all, record.Value{Value: m.Value, Unit: m.Unit, Exact: m.Exact})
	}
	all = append(all, more...)
	for i, v := range all {
		if !v.Exact {
			all[i].Value, _ = strconv.ParseFloat(strconv.FormatFloat(v.Value, 'g', 6, 64), 64)
		}
	}
	w.file.Sample(name, ops, all...)
}

// describe returns a fault as one line, with the last thing that the driver printed.
func describe(fault *worker.Fault) string {
	if fault.Log == "" {
		return fault.Reason
	}
	const shown = 200
	return fault.Reason + "; its output ended " + strconv.Quote(fault.Log[max(0, len(fault.Log)-shown):])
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
