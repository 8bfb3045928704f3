package page

import (
	"bufio"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/accelbench/accelbench/report/internal/chart"
)

// A Block is a Paragraph, Sentences, List, Code, Table or Picture.
type Block interface {
	// Len counts the items, lines or rows. A block with none is left out.
	Len() int
}

type (
	Paragraph string
	// Sentences each start a line.
	Sentences []string
	List      []string
	// Code is shown verbatim, line by line.
	Code string
)

// Texts returns those that are not empty, for Sentences or a List.
func Texts(texts ...string) []string {
	return slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return text == "" })
}

// A Picture is drawn only when the report is saved, and only if it shows more than one value.
type Picture struct {
	// Name suggests the file's name and is the image's alternative text.
	Name string
	Draw func() chart.Chart
	// Promised is set if scripts may count on the file, so that even a single value is drawn.
	Promised bool
}

// A Table has as many cells in each row as it has columns.
type Table struct {
	Columns []string
	Rows    [][]Cell
}

func (p Paragraph) Len() int { return min(len(p), 1) }
func (l Sentences) Len() int { return len(l) }
func (l List) Len() int      { return len(l) }
func (c Code) Len() int      { return min(len(c), len(c.lines())) }
func (p Picture) Len() int   { return 1 }
func (t *Table) Len() int    { return len(t.Rows) }

func NewTable(columns ...string) *Table { return &Table{Columns: columns} }

func (t *Table) Add(row ...Cell) { t.Rows = append(t.Rows, row) }

// numeric reports whether a column holds numbers, and so aligns to the right.
func (t *Table) numeric(column int) bool {
	return slices.ContainsFunc(t.Rows, func(row []Cell) bool { return row[column].numeric })
}

// WithoutBlankColumns removes the columns in which no cell has any text, and returns t.
func (t *Table) WithoutBlankColumns() *Table {
	for column := range slices.Backward(t.Columns) {
		if !slices.ContainsFunc(t.Rows, func(row []Cell) bool { return row[column].Text != "" }) {
			t.Columns = slices.Delete(t.Columns, column, column+1)
			for i, row := range t.Rows {
				t.Rows[i] = slices.Delete(row, column, column+1)
			}
		}
	}
	return t
}

// A Cell has a text for people and a raw value for sorting and CSV.
type Cell struct {
	Text, raw string
	numeric   bool
	Tone      Tone
}

func TextCell(text string) Cell { return Cell{Text: text, raw: text} }

// NumberCell shows text in place of v. NaN and infinities have an empty raw value.
func NumberCell(v float64, text string) Cell {
	c := Cell{Text: text, numeric: true}
	if chart.Finite(v) {
		c.raw = strconv.FormatFloat(v, 'g', -1, 64)
	}
	return c
}

func CountCell(n int) Cell { return NumberCell(float64(n), strconv.Itoa(n)) }

func (c Cell) WithTone(t Tone) Cell {
	c.Tone = t
	return c
}

// A Tone colours a title or a cell in HTML. Other formats have no colour, so the words must carry the meaning.
type Tone string

const (
	Good  Tone = "good"
	Bad   Tone = "bad"
	Warn  Tone = "warn"
	Muted Tone = "muted"
)

// OneLine makes untrusted text harmless to a terminal: no line breaks, escape
// sequences or changes of writing direction.
func OneLine(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, s)
}

func (c Code) lines() []string {
	lines := strings.Split(strings.TrimRight(string(c), "\n"), "\n")
	for i := range lines {
		lines[i] = OneLine(lines[i])
	}
	return lines
}

func writeLines(w *bufio.Writer, lines []string) {
	for _, line := range lines {
		w.WriteString(strings.TrimRight(line, " "))
		w.WriteByte('\n')
	}
}
