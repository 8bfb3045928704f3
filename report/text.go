package report

import (
	"bufio"
	"strings"
	"unicode/utf8"
)

// widestColumn keeps one long cell from pushing every other row's next column off the screen.
const widestColumn = 100

func (r *Report) writeText(w *bufio.Writer) {
	writeLine(w, oneLine(r.title))
	for _, line := range r.summary {
		writeLine(w, oneLine(line))
	}
	for _, s := range r.printedSections() {
		if s.title != "" {
			writeLine(w, "\n== ", oneLine(s.title), " ==")
		}
		for i, b := range s.blocks {
			if i > 0 || s.title == "" {
				writeLine(w)
			}
			writeTextBlock(w, b)
		}
	}
}

func writeTextBlock(w *bufio.Writer, b block) {
	switch b := b.(type) {
	case paragraph:
		writeLine(w, oneLine(string(b)))
	case list:
		for _, item := range b {
			writeLine(w, "- ", oneLine(item))
		}
	case code:
		for _, line := range b.lines() {
			writeLine(w, "    ", line)
		}
	case *table:
		b.writeText(w)
	}
}

func (t *table) writeText(w *bufio.Writer) {
	rows := t.texts(oneLine)
	for column := range t.columns {
		width := 0
		for _, row := range rows {
			if n := utf8.RuneCountInString(row[column]); n <= widestColumn {
				width = max(width, n)
			}
		}
		right := t.numeric(column)
		for _, row := range rows {
			padding := strings.Repeat(" ", max(0, width-utf8.RuneCountInString(row[column])))
			if right {
				row[column] = padding + row[column]
			} else {
				row[column] += padding
			}
		}
	}
	for _, row := range rows {
		writeLine(w, strings.Join(row, "  "))
	}
}

// texts returns the header and then each row's display texts, escaped.
func (t *table) texts(escape func(string) string) [][]string {
	rows := make([][]string, 1+len(t.rows))
	for _, name := range t.columns {
		rows[0] = append(rows[0], escape(name))
	}
	for i, row := range t.rows {
		for _, c := range row {
			rows[i+1] = append(rows[i+1], escape(c.text))
		}
	}
	return rows
}
