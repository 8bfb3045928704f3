// Package report turns runs and verdicts into text, JSON, CSV, Markdown, JUnit,
// pictures and an offline HTML page.
package report

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"math"

	"github.com/accelbench/accelbench/report/verdict"
)

// A Report is one view of some results, ready to be written in any format.
type Report struct {
	// Verdict is a gate's answer. It is empty for a report that is no gate.
	Verdict verdict.Gate
	// Warnings qualify the analysis. Of the formats only JSON holds them, so the caller should show them.
	Warnings []string

	// title is the headline; for a gate it is the verdict.
	title string
	tone  tone
	// summary holds the few lines that stand under the title.
	summary  []string
	sections []section
	// json encodes the view's JSON value.
	json func(*json.Encoder) error
	// csv makes the one table that the CSV format holds, as its cells' raw values.
	csv func() *table
	// junit makes a gate's test cases; other views leave it nil.
	junit func() []testCase
}

// A Format is a way to write a Report.
type Format string

// The formats. Only gates have a JUnit form.
const (
	Text     Format = "text"
	JSON     Format = "json"
	CSV      Format = "csv"
	Markdown Format = "markdown"
	JUnit    Format = "junit"
)

// Write writes the report to w, without its pictures.
func (r *Report) Write(w io.Writer, format Format) error {
	out := bufio.NewWriter(w) // keeps the first write error for Flush
	var err error
	switch {
	case format == Text:
		r.writeText(out)
	case format == Markdown:
		r.writeMarkdown(out)
	case format == JSON && r.json != nil:
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		err = r.json(encoder)
	case format == CSV && r.csv != nil:
		err = r.csv().writeCSV(out)
	case format == JUnit && r.junit != nil:
		err = writeJUnit(out, r.junit())
	default:
		err = fmt.Errorf("this report has no %q format", format)
	}
	if err != nil {
		return err
	}
	return out.Flush()
}

// A nullable is a number that JSON shows as null when it is NaN or infinite.
type nullable float64

func (n nullable) MarshalJSON() ([]byte, error) {
	if !finite(float64(n)) {
		return []byte("null"), nil
	}
	return json.Marshal(float64(n))
}

func finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }
