package report

import (
	"bufio"
	"regexp"
	"strings"
)

func (r *Report) writeMarkdown(w *bufio.Writer) {
	writeLine(w, "# ", escapeMarkdown(r.title))
	for _, line := range r.summary {
		writeLine(w, "\n", escapeMarkdownBlock(line))
	}
	for _, s := range r.printedSections() {
		if s.title != "" {
			writeLine(w, "\n## ", escapeMarkdown(s.title))
		}
		for _, b := range s.blocks {
			writeLine(w)
			writeMarkdownBlock(w, b)
		}
	}
}

func writeMarkdownBlock(w *bufio.Writer, b block) {
	switch b := b.(type) {
	case paragraph:
		writeLine(w, escapeMarkdownBlock(string(b)))
	case list:
		for _, item := range b {
			writeLine(w, "- ", escapeMarkdownBlock(item))
		}
	case code:
		fence := "```"
		for strings.Contains(string(b), fence) {
			fence += fence
		}
		writeLine(w, fence, "\n", strings.Join(b.lines(), "\n"), "\n", fence)
	case *table:
		b.writeMarkdown(w)
	}
}

func (t *table) writeMarkdown(w *bufio.Writer) {
	for i, row := range t.texts(escapeMarkdown) {
		writeLine(w, "| ", strings.Join(row, " | "), " |")
		if i > 0 {
			continue
		}
		for column := range t.columns {
			if t.numeric(column) {
				w.WriteString("|--:")
			} else {
				w.WriteString("|---")
			}
		}
		writeLine(w, "|")
	}
}

var (
	markdownEscapes = strings.NewReplacer(
		"&", "&amp;", "<", "&lt;", ">", "&gt;", `\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`,
		"|", `\|`, "~", `\~`, "#", `\#`, "$", `\$`, "://", `\://`, "www.", `www\.`)
	listMarker = regexp.MustCompile(`^(\d*)([-+.)])( |-|$)`)
)

func escapeMarkdown(s string) string { return markdownEscapes.Replace(oneLine(s)) }

// escapeMarkdownBlock also disarms what has a meaning only at the start of a line.
func escapeMarkdownBlock(s string) string {
	return listMarker.ReplaceAllString(strings.TrimSpace(escapeMarkdown(s)), `$1\$2$3`)
}
