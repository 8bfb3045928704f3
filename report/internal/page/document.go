// Package page models a report as a [Document] of sections and blocks, writes
// it in each format, and saves it to a folder with its pictures.
//
// The package knows nothing of benchmarks. All text in a document is plain and
// untrusted, and each format escapes it as it writes.
package page

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/accelbench/accelbench/report/verdict"
)

// A Document is the report of one command, ready to be written in any format.
type Document struct {
	// Verdict is the answer of a gate. It is empty if the report is not a gate.
	Verdict verdict.Gate
	// Warnings qualify the analysis. The caller shows them, since only JSON and Markdown hold them.
	Warnings []string

	// Title is the headline; for a gate it is the verdict.
	Title    string
	Tone     Tone
	Sections []Section
	// Next follows the summary.
	Next Step
	// JSON encodes the view's JSON value.
	JSON func(*json.Encoder) error
	// CSV builds the table that the CSV format holds. The format writes the cells' raw values.
	CSV func() *Table
	// JUnit builds the test cases of a gate. It is nil for other reports.
	JUnit func() []TestCase
}

// A Step is the one command to run next, with the reason to run it.
type Step struct {
	Purpose string
	Command []string
}

// A Section is a title and its blocks. A format leaves it out if it has nothing to show there.
type Section struct {
	title string
	level level
	// weight is how many lines the section takes each time that the sections take turns at a screen's room.
	weight int
	Blocks []Block
}

// A level says where a section is shown.
type level int

const (
	summary level = iota
	digest
	full
	detail
)

// AnswerWeight is for the sentences that open a report, which no other section may crowd out.
const AnswerWeight = 12

// AddSummary appends a section that every format shows. The most important come first, since a screen leaves out the last ones.
func (doc *Document) AddSummary(title string, weight int, blocks ...Block) {
	doc.Sections = append(doc.Sections, Section{title, summary, weight, blocks})
}

// AddDigest appends a section that stands in for longer ones, where those do not fit or are folded away.
func (doc *Document) AddDigest(title string, weight int, blocks ...Block) {
	doc.Sections = append(doc.Sections, Section{title, digest, weight, blocks})
}

// Add appends a section that is too long for a screen.
func (doc *Document) Add(title string, blocks ...Block) {
	doc.Sections = append(doc.Sections, Section{title, full, 1, blocks})
}

// AddDetail appends a section that only the HTML page shows.
func (doc *Document) AddDetail(title string, blocks ...Block) {
	doc.Sections = append(doc.Sections, Section{title, detail, 1, blocks})
}

// at returns the sections of these levels, without their pictures and empty blocks.
func (doc *Document) at(levels ...level) (sections []Section) {
	for _, s := range doc.Sections {
		s.Blocks = slices.DeleteFunc(slices.Clone(s.Blocks), func(b Block) bool {
			_, drawn := b.(Picture)
			return drawn || b.Len() == 0
		})
		if slices.Contains(levels, s.level) && len(s.Blocks) > 0 {
			sections = append(sections, s)
		}
	}
	return sections
}

// The formats that Write accepts.
const (
	Text     = "text"
	JSON     = "json"
	CSV      = "csv"
	Markdown = "markdown"
	JUnit    = "junit"
)

// Write writes the report to w, without its pictures.
func (doc *Document) Write(w io.Writer, format string) error {
	out := bufio.NewWriter(w) // keeps the first write error for Flush
	var err error
	switch {
	case format == Text:
		writeLines(out, doc.text())
	case format == Markdown:
		writeLines(out, doc.markdown())
	case format == JSON && doc.JSON != nil:
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		err = doc.JSON(encoder)
	case format == CSV && doc.CSV != nil:
		err = doc.CSV().writeCSV(out)
	case format == JUnit && doc.JUnit != nil:
		err = writeJUnit(out, doc.JUnit())
	default:
		err = fmt.Errorf("this report has no %q format", format)
	}
	if err != nil {
		return err
	}
	return out.Flush()
}
