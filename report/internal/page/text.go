package page

import (
	"bufio"
	"math"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/report/wrap"
)

// maxColumnWidth keeps one long cell from pushing every other row's next column off the screen.
const maxColumnWidth = 100

func (doc *Document) writeText(w *bufio.Writer) {
	writeLine(w, OneLine(doc.Title))
	for _, line := range doc.Summary {
		writeLine(w, OneLine(line))
	}
	for _, s := range doc.printedSections() {
		if s.title != "" {
			writeLine(w, "\n== ", OneLine(s.title), " ==")
		}
		for i, b := range s.Blocks {
			if i > 0 || s.title == "" {
				writeLine(w)
			}
			writeTextBlock(w, b)
		}
	}
}

func writeTextBlock(w *bufio.Writer, b Block) {
	switch b := b.(type) {
	case Paragraph:
		writeLine(w, OneLine(string(b)))
	case List:
		for _, item := range b {
			writeLine(w, "- ", OneLine(item))
		}
	case Code:
		for _, line := range b.lines() {
			writeLine(w, "    ", line)
		}
	case *Table:
		for _, line := range b.textLines(math.MaxInt) {
			writeLine(w, line)
		}
	}
}

// textLines aligns the table. While it is wider than limit, its widest column is narrowed.
func (t *Table) textLines(limit int) []string {
	const gap, narrowest = "  ", 8
	rows := t.texts(OneLine)
	widths, total := make([]int, len(t.Columns)), -len(gap)
	for column := range t.Columns {
		for _, row := range rows {
			if n := wrap.Width(row[column]); n <= maxColumnWidth || limit < math.MaxInt {
				widths[column] = max(widths[column], min(n, limit))
			}
		}
		total += widths[column] + len(gap)
	}
	for ; total > limit && slices.Max(widths) > narrowest; total-- {
		widths[slices.Index(widths, slices.Max(widths))]--
	}
	for column, width := range widths {
		right := t.numeric(column)
		for _, row := range rows {
			if limit < math.MaxInt {
				row[column] = wrap.CutMiddle(row[column], width)
			}
			padding := strings.Repeat(" ", max(0, width-wrap.Width(row[column])))
			if right {
				row[column] = padding + row[column]
			} else {
				row[column] += padding
			}
		}
	}
	lines := make([]string, len(rows))
	for i, row := range rows {
		lines[i] = wrap.Cut(strings.TrimRight(strings.Join(row, gap), " "), limit)
	}
	return lines
}

// texts returns the header and then each row's display texts, escaped.
func (t *Table) texts(escape func(string) string) [][]string {
	rows := make([][]string, 1+len(t.Rows))
	for _, name := range t.Columns {
		rows[0] = append(rows[0], escape(name))
	}
	for i, row := range t.Rows {
		for _, c := range row {
			rows[i+1] = append(rows[i+1], escape(c.Text))
		}
	}
	return rows
}
