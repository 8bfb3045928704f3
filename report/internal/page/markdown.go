package page

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// markdownLines is what a pull request's comment takes before its folded part.
const markdownLines = 40

// markdown gives a document with a summary the form of a comment: what a screen shows, then the rest
// folded away, and no path of the machine that wrote it. Any other, such as a ticket, is written whole.
func (doc *Document) markdown() []string {
	sections := doc.at(summary, digest)
	if len(sections) == 0 {
		return append([]string{"# " + escapeMarkdown(doc.Title)}, markdown(OneLine).sections(doc.at(full)...)...)
	}
	if len(doc.Warnings) > 0 {
		sections = slices.Insert(sections, 1, Section{"Warnings", summary, 4, []Block{List(doc.Warnings)}})
	}
	m, fold := markdown(withoutPaths), []string{"", "<details><summary>Details</summary>"}
	lines, shown := excerpt(sections, markdownLines-len(fold), func(shown []Section, rest string) []string {
		return append([]string{"# " + m.escape(doc.Title)}, m.sections(append(shown, Section{Blocks: []Block{Paragraph(rest)}}, doc.Next.section())...)...)
	})
	var folded []string
	for i, s := range sections {
		if s.level == summary && shown[i] < s.size() {
			folded = append(folded, m.sections(s)...)
		}
	}
	if folded = append(folded, m.sections(doc.at(full)...)...); len(folded) == 0 {
		return lines
	}
	return slices.Concat(lines, fold, folded, []string{"", "</details>"})
}

// A markdown writes sections, whose every text first passes through it.
type markdown func(text string) string

func (m markdown) escape(text string) string { return escapeMarkdown(m(text)) }

func (m markdown) sections(sections ...Section) (lines []string) {
	for _, s := range sections {
		var body []string
		for _, b := range s.Blocks {
			if text := m.block(b); b.Len() > 0 && text != nil {
				body = append(append(body, ""), text...)
			}
		}
		if s.title != "" && body != nil {
			lines = append(lines, "", "## "+m.escape(s.title))
		}
		lines = append(lines, body...)
	}
	return lines
}

func (m markdown) block(b Block) (lines []string) {
	switch b := b.(type) {
	case Paragraph:
		return []string{escapeMarkdownBlock(m(string(b)))}
	case Sentences:
		return m.block(List(b))
	case List:
		for _, item := range b {
			lines = append(lines, "- "+escapeMarkdownBlock(m(item)))
		}
	case Code:
		if slices.ContainsFunc(b.lines(), func(line string) bool { return m(line) != line }) {
			return nil // A command that was altered would no longer work.
		}
		fence := "```"
		for strings.Contains(string(b), fence) {
			fence += fence
		}
		return slices.Concat([]string{fence}, b.lines(), []string{fence})
	case *Table:
		for _, row := range b.texts(m.escape) {
			lines = append(lines, "| "+strings.Join(row, " | ")+" |")
		}
		rule := "|"
		for column := range b.Columns {
			rule += map[bool]string{false: "---|", true: "--:|"}[b.numeric(column)]
		}
		return slices.Insert(lines, 1, rule)
	}
	return lines
}

// localPath matches a path from the root or from a home folder, with the character before it.
// A pattern of benchmarks can start with a slash too, but runs into a key's "=".
var localPath = regexp.MustCompile(`(^|[\s"'=:,(\[])(~?(?:/[^\s"'=:;,()\[\]/]+){2,})(=?)`)

// withoutPaths keeps only the last name of each path.
func withoutPaths(text string) string {
	return localPath.ReplaceAllStringFunc(text, func(found string) string {
		if parts := localPath.FindStringSubmatch(found); parts[3] == "" {
			return parts[1] + "…/" + path.Base(parts[2])
		}
		return found
	})
}

var (
	markdownEscapes = strings.NewReplacer(
		"&", "&amp;", "<", "&lt;", ">", "&gt;", `\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`,
		"|", `\|`, "~", `\~`, "#", `\#`, "$", `\$`, "://", `\://`, "www.", `www\.`)
	listMarker = regexp.MustCompile(`^(\d*)([-+.)])( |-|$)`)
)

func escapeMarkdown(s string) string { return markdownEscapes.Replace(OneLine(s)) }

// escapeMarkdownBlock also escapes list markers, which have a meaning only at the start of a line.
func escapeMarkdownBlock(s string) string {
	return listMarker.ReplaceAllString(strings.TrimSpace(escapeMarkdown(s)), `$1\$2$3`)
}
