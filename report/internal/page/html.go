package page

import (
	"bufio"
	_ "embed"
	"fmt"
	"html"
	"slices"
	"strings"
)

var (
	//go:embed page.css
	pageStyle string
	//go:embed page.js
	pageScript string
)

// pageMarker starts every page, so that Save can tell its own index.html from a user's.
const pageMarker = "<!DOCTYPE html>\n<!-- Drawn by accelbench, which replaces this file. -->\n"

func escapeHTML(s string) string { return html.EscapeString(OneLine(s)) }

// writeHTML writes the page, whose pictures have been drawn. It links to the exports.
func (doc *Document) writeHTML(w *bufio.Writer, exports []export) {
	fmt.Fprintf(w, `%s<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>%s</title>
<link rel="icon" href="data:,">
<style>%s</style>
</head>
<body>
<header class="%s">
<h1>%[2]s</h1>
`, pageMarker, escapeHTML(doc.Title), pageStyle, doc.Tone)
	sections := slices.DeleteFunc(slices.Clone(doc.Sections), func(s Section) bool { return s.size() == 0 || s.level == digest })
	folds := slices.ContainsFunc(sections, func(s Section) bool { return s.level == summary })
	if folds && sections[0].title == "" {
		writeHTMLBlocks(w, sections[0].Blocks...)
		sections = sections[1:]
	}
	w.WriteString("</header>\n")
	open := func(s Section) {
		if s.title != "" {
			fmt.Fprintf(w, "<h2>%s</h2>\n", escapeHTML(s.title))
		}
		writeHTMLBlocks(w, s.Blocks...)
	}
	var folded []Section
	for _, s := range sections {
		if folds && s.level != summary {
			folded = append(folded, s)
		} else {
			open(s)
		}
	}
	open(doc.Next.section())
	for _, s := range folded {
		fmt.Fprintf(w, "<details><summary>%s</summary>\n", escapeHTML(s.title))
		writeHTMLBlocks(w, s.Blocks...)
		w.WriteString("</details>\n")
	}
	w.WriteString("<footer>\n")
	for _, e := range exports {
		w.WriteString(e.link())
	}
	fmt.Fprintf(w, "</footer>\n<script>%s</script>\n</body>\n</html>\n", pageScript)
}

func writeHTMLBlocks(w *bufio.Writer, blocks ...Block) {
	each := func(tag string, texts ...string) {
		for _, text := range texts {
			fmt.Fprintf(w, "<%s>%s</%[1]s>\n", tag, escapeHTML(text))
		}
	}
	for _, b := range blocks {
		if b.Len() == 0 {
			continue
		}
		switch b := b.(type) {
		case Paragraph:
			each("p", string(b))
		case Sentences:
			each("p", b...)
		case List:
			w.WriteString("<ul>\n")
			each("li", b...)
			w.WriteString("</ul>\n")
		case Code:
			fmt.Fprintf(w, "<pre>%s</pre>\n", html.EscapeString(strings.Join(b.lines(), "\n")))
		case savedPicture:
			fmt.Fprintf(w, "<figure><a href=\"%s\"><img src=\"%[1]s\" alt=\"%s\"></a></figure>\n", b.file, escapeHTML(b.Name))
		case *Table:
			b.writeHTML(w)
		}
	}
}

func (t *Table) writeHTML(w *bufio.Writer) {
	w.WriteString(`<div class="table"><table><thead><tr>`)
	for column, name := range t.Columns {
		fmt.Fprintf(w, "<th%s><button>%s</button></th>", classes(t.numeric(column), ""), escapeHTML(name))
	}
	w.WriteString("</tr></thead><tbody>\n")
	for _, row := range t.Rows {
		w.WriteString("<tr>")
		for _, c := range row {
			w.WriteString("<td" + classes(c.numeric, c.Tone))
			if c.raw != c.Text {
				w.WriteString(` data-raw="` + escapeHTML(c.raw) + `"`)
			}
			w.WriteString(">" + escapeHTML(c.Text) + "</td>")
		}
		w.WriteString("</tr>\n")
	}
	w.WriteString("</tbody></table></div>\n")
}

func classes(numeric bool, t Tone) string {
	names := string(t)
	if numeric {
		names = strings.TrimSpace("number " + names)
	}
	if names == "" {
		return ""
	}
	return ` class="` + names + `"`
}
