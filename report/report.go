// Package report turns runs into what the accelbench commands print: text,
// JSON, CSV, Markdown, JUnit, pictures and an offline HTML page.
//
// Each function builds the [Report] of one command. The package measures
// nothing and reads no files: [record] loads runs, and [verdict] compares them.
//
// [Report], its formats, [Results] and [Compare] are for other programs. The rest is exported
// for cmd/accelbench alone, is no promise, and changes with the commands.
package report

import (
	"io"

	"github.com/accelbench/accelbench/report/internal/bisect"
	"github.com/accelbench/accelbench/report/internal/page"
	"github.com/accelbench/accelbench/report/internal/trend"
	bisectview "github.com/accelbench/accelbench/report/internal/view/bisect"
	"github.com/accelbench/accelbench/report/internal/view/compare"
	"github.com/accelbench/accelbench/report/internal/view/explain"
	"github.com/accelbench/accelbench/report/internal/view/fleet"
	"github.com/accelbench/accelbench/report/internal/view/history"
	"github.com/accelbench/accelbench/report/internal/view/inventory"
	"github.com/accelbench/accelbench/report/internal/view/results"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

// A Report is one view of some results, ready to be written in any format.
type Report struct {
	// Verdict is the answer of a gate. It is empty if the report is not a gate.
	Verdict verdict.Gate
	// Warnings qualify the analysis. Only JSON and Markdown hold them, so the caller should show them.
	Warnings []string

	document page.Document
}

func newReport(d *page.Document, err error) (*Report, error) {
	if err != nil {
		return nil, err
	}
	return &Report{d.Verdict, d.Warnings, *d}, nil
}

// A Format is a way to write a Report.
type Format string

// The formats. Only gates have a JUnit form.
const (
	Text     Format = page.Text
	JSON     Format = page.JSON
	CSV      Format = page.CSV
	Markdown Format = page.Markdown
	JUnit    Format = page.JUnit
)

// Write writes the report to w, without its pictures.
func (r *Report) Write(w io.Writer, format Format) error { return r.document.Write(w, string(format)) }

// WriteScreen writes the report's answer as text of at most the given lines and columns: the verdict,
// what changed in plain words and by name, and the command to run next. It counts what does not fit.
// A screen is taken to have at least 12 lines and 40 columns.
func (r *Report) WriteScreen(w io.Writer, lines, columns int) error {
	return r.document.WriteScreen(w, lines, columns)
}

// Save writes the report into dir, which it creates: its pictures, its Markdown, JSON and JUnit, and an index.html
// that works offline. It removes an earlier report there, and never removes or replaces a file that it did not write.
func (r *Report) Save(dir string) error { return r.document.Save(dir) }

// Prepare creates dir and checks that Save could write there, so that a
// caller can refuse a bad folder before any long work.
func Prepare(dir string) error { return page.Prepare(dir) }

// Results reports what runs measured and found. Runs of one driver and device pool their samples.
func Results(runs []*record.Run) *Report { return &Report{document: *results.New(runs)} }

// Compare reports what [verdict.Compare] makes of old and new. It is a gate.
func Compare(old, new []*record.Run, options verdict.Options) (*Report, error) {
	return newReport(compare.New(old, new, options))
}

// HistoryOptions say how to order runs, as the flags of "accelbench history" do. They are no promise.
type HistoryOptions = trend.Options

// History writes release notes for each driver among runs, with timelines and a heat map.
func History(runs []*record.Run, options HistoryOptions) (*Report, error) {
	return newReport(history.New(runs, options))
}

// Survey names the nodes that differ from similar nodes by more than the options' threshold.
func Survey(runs []*record.Run, options verdict.Options) *Report {
	d := fleet.Survey(runs, options)
	return &Report{Warnings: d.Warnings, document: *d}
}

// Rollout reports a driver's effect on a fleet, comparing each node with itself. It is a gate.
func Rollout(old, new []*record.Run, options verdict.Options) (*Report, error) {
	return newReport(fleet.Rollout(old, new, options))
}

// A Bisection is a list of drivers, with the means to measure them. It is no promise.
type Bisection = bisect.Drivers

// BisectionOrder returns the indexes of the drivers' labels, oldest first. It refuses an order that it cannot safely mend.
func BisectionOrder(labels []string) ([]int, error) { return bisect.Order(labels) }

// Bisect finds the first bad driver of everything that is worse under the last driver than under the first.
// Its verdict is a failure if it found one, and is undecided if it could not tell.
func Bisect(b Bisection) (*Report, error) { return newReport(bisectview.New(b)) }

// Sides are the runs of the two drivers that explain compares. They are no promise.
type Sides = explain.Sides

// An Inquiry is a paired comparison, with the means to look into its benchmarks. It is no promise.
type Inquiry = explain.Inquiry

// Explain examines the benchmarks and checks that changed most, and says why they did.
// It also returns a ticket for the driver's vendor, which is meant to be written as Markdown.
func Explain(inquiry Inquiry) (explanation, ticket *Report, err error) {
	d, t, err := explain.New(inquiry)
	if err != nil {
		return nil, nil, err
	}
	return &Report{Warnings: d.Warnings, document: *d}, &Report{document: *t}, nil
}

// A JobInquiry is what was found out about a user's program under two drivers. It is no promise.
type JobInquiry = explain.JobInquiry

// ExplainJob says which kernel of a program differs, and where its time went. It also returns a ticket, as Explain does.
func ExplainJob(inquiry JobInquiry) (explanation, ticket *Report) {
	d, t := explain.NewJob(inquiry)
	return &Report{document: *d}, &Report{document: *t}
}

type (
	// An Inventory is one backend's devices, or the reason why it has none.
	Inventory = inventory.Backend
	// A Listing is one case, with the benchmarks and checks that it has on this machine.
	Listing = inventory.Case
)

// Devices shows what each backend can run on.
func Devices(backends []Inventory) *Report { return &Report{document: *inventory.Devices(backends)} }

// List shows what can be measured.
func List(cases []Listing) *Report { return &Report{document: *inventory.List(cases)} }
