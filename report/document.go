package report

import (
	"bufio"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/accelbench/accelbench/report/internal/chart"
)

// A section is a titled run of blocks. One with nothing to show in a format is left out of it.
type section struct {
	title  string
	blocks []block
	// htmlOnly keeps bulky detail off the terminal and out of Markdown.
	htmlOnly bool
}

// add appends a section that every format shows.
func (r *Report) add(title string, blocks ...block) {
	r.sections = append(r.sections, section{title: title, blocks: blocks})
}

// addDetail appends a section that only the HTML page shows.
func (r *Report) addDetail(title string, blocks ...block) {
	r.sections = append(r.sections, section{title: title, blocks: blocks, htmlOnly: true})
}

// A block is a paragraph, list, code, table or picture. Blocks hold plain,
// untrusted text: each format escapes it.
type block interface{ empty() bool }

type (
	paragraph string
	list      []string
	// code is shown verbatim, line by line.
	code string
)

// A picture is drawn only when the report is saved, on another goroutine.
type picture struct {
	// name suggests the file's name and is the image's alternative text.
	name string
	draw func() chart.Chart
}

// A table has as many cells in each row as it has columns.
type table struct {
	columns []string
	rows    [][]cell
}

func (p paragraph) empty() bool { return p == "" }
func (l list) empty() bool      { return len(l) == 0 }
func (c code) empty() bool      { return c == "" }
func (p picture) empty() bool   { return false }
func (t *table) empty() bool    { return len(t.rows) == 0 }

func newTable(columns ...string) *table { return &table{columns: columns} }

func (t *table) add(row ...cell) { t.rows = append(t.rows, row) }

// numeric reports whether a column holds numbers, and so aligns to the right.
func (t *table) numeric(column int) bool {
	return slices.ContainsFunc(t.rows, func(row []cell) bool { return row[column].numeric })
}

// withoutBlankColumns drops the columns in which no cell has a text.
func (t *table) withoutBlankColumns() *table {
	for column := len(t.columns) - 1; column >= 0; column-- {
		if slices.ContainsFunc(t.rows, func(row []cell) bool { return row[column].text != "" }) {
			continue
		}
		t.columns = slices.Delete(t.columns, column, column+1)
		for i, row := range t.rows {
			t.rows[i] = slices.Delete(row, column, column+1)
		}
	}
	return t
}

// A cell has a text for people and a raw value for sorting and CSV.
type cell struct {
	text, raw string
	numeric   bool
	tone      tone
}

func textCell(text string) cell { return cell{text: text, raw: text} }

// numberCell shows text in place of v. NaN and infinities have an empty raw value.
func numberCell(v float64, text string) cell {
	c := cell{text: text, numeric: true}
	if finite(v) {
		c.raw = strconv.FormatFloat(v, 'g', -1, 64)
	}
	return c
}

func valueCell(v float64, unit string) cell { return numberCell(v, formatValue(v, unit)) }

func countCell(n int) cell { return numberCell(float64(n), strconv.Itoa(n)) }

func (c cell) toned(t tone) cell {
	c.tone = t
	return c
}

// A tone colours a title or a cell in HTML. The words must say the same without it.
type tone string

const (
	toneGood  tone = "good"
	toneBad   tone = "bad"
	toneWarn  tone = "warn"
	toneMuted tone = "muted"
)

// printedSections returns what text and Markdown show.
func (r *Report) printedSections() []section {
	var printed []section
	for _, s := range r.sections {
		s.blocks = slices.DeleteFunc(slices.Clone(s.blocks), func(b block) bool {
			_, drawn := b.(picture)
			return drawn || b.empty()
		})
		if !s.htmlOnly && len(s.blocks) > 0 {
			printed = append(printed, s)
		}
	}
	return printed
}

// oneLine makes untrusted text harmless to a terminal: no line breaks, escape
// sequences or changes of writing direction.
func oneLine(s string) string {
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

func (c code) lines() []string {
	lines := strings.Split(strings.TrimRight(string(c), "\n"), "\n")
	for i := range lines {
		lines[i] = oneLine(lines[i])
	}
	return lines
}

func writeLine(w *bufio.Writer, parts ...string) {
	w.WriteString(strings.TrimRight(strings.Join(parts, ""), " "))
	w.WriteByte('\n')
}
