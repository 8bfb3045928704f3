package page

import (
	"math"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/report/wrap"
)

const (
	// maxColumnWidth keeps one long cell from pushing every other row's next column off the screen.
	maxColumnWidth = 100
	// maxSentence is the length at which a screen cuts a sentence short. A driver's error text can fill pages.
	maxSentence = 390
)

func (doc *Document) text() []string {
	lines := []string{OneLine(doc.Title)}
	for _, s := range doc.at(summary, full) {
		if s.title != "" {
			lines = append(lines, "", "== "+OneLine(s.title)+" ==")
		}
		for i, b := range s.Blocks {
			if i > 0 || s.title == "" && len(lines) > 1 {
				lines = append(lines, "")
			}
			lines = append(lines, textLines(b, math.MaxInt)...)
		}
	}
	return lines
}

func textLines(b Block, columns int) (lines []string) {
	var texts []string
	marker := ""
	switch b := b.(type) {
	case Paragraph:
		texts = []string{string(b)}
	case Sentences:
		texts = b
	case List:
		texts, marker = b, "- "
	case Code:
		texts, marker = b.lines(), "    "
	case *Table:
		return b.textLines(columns)
	}
	for _, text := range texts {
		lines = append(lines, wrap.AtMost(marker+OneLine(text), "  ", columns, maxSentence/columns+1)...)
	}
	return lines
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
