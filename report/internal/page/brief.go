package page

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/accelbench/accelbench/report/wrap"
)

// A Part is one heading of a document's brief, with sentences or a table under it.
// The most important come first, since a screen leaves out the last ones.
type Part struct {
	Title string
	Lines []Line
	Table *Table
	// Plain lines are not marked as the items of a list.
	Plain bool
	// Weight is how many lines the part takes each time that the parts take turns at a screen's room. Zero means one.
	Weight int
	// ScreenOnly is set where the sections already say the same, so that Markdown and HTML need not repeat it.
	ScreenOnly bool
}

// A Line is a sentence. Results counts the benchmarks and checks that it speaks for, if any.
type Line struct {
	Text    string
	Results int
}

// Lines turns texts into lines, and leaves out the empty ones.
func Lines(texts ...string) []Line {
	var lines []Line
	for _, text := range texts {
		if text != "" {
			lines = append(lines, Line{Text: text})
		}
	}
	return lines
}

// A Step is the one command to run next, with the reason to run it.
type Step struct {
	Purpose string
	Command []string
}

func (p Part) size() int {
	if p.Table != nil {
		return len(p.Table.Rows)
	}
	return len(p.Lines)
}

// rest counts what follows the first shown lines, or returns "" if nothing does.
func (p Part) rest(shown int) string {
	if shown >= p.size() {
		return ""
	}
	text := fmt.Sprintf("… and %d more", p.size()-shown)
	if n := p.results(shown); n > p.size()-shown {
		text += fmt.Sprintf(", which cover %d results", n)
	}
	return text
}

func (p Part) results(from int) (n int) {
	for _, line := range p.Lines[min(from, len(p.Lines)):] {
		n += line.Results
	}
	return n
}

// Outline returns the sections from the given index on as parts, so that a screen shows the start of each.
func (doc *Document) Outline(from int) []Part {
	var parts []Part
	for _, s := range (&Document{Sections: doc.Sections[from:]}).printedSections() {
		for _, b := range s.Blocks {
			p := Part{Title: s.title, ScreenOnly: true}
			switch b := b.(type) {
			case Paragraph:
				p.Lines, p.Plain = Lines(string(b)), true
			case List:
				p.Lines = Lines(b...)
			case Code:
				p.Lines, p.Plain = Lines(b.lines()...), true
			case *Table:
				p.Table = b
			}
			parts, s.title = append(parts, p), ""
		}
	}
	return parts
}

func (doc *Document) heading() string { return cmp.Or(doc.BriefTitle, doc.Title) }

// maxBriefLines limits a part in Markdown and HTML, where the tables follow it.
const maxBriefLines = 20

// briefBlocks returns the brief as it heads the Markdown and the HTML page.
func (doc *Document) briefBlocks() []Block {
	var blocks []Block
	for _, p := range doc.Brief {
		if p.ScreenOnly || p.size() == 0 {
			continue
		}
		if p.Title != "" {
			blocks = append(blocks, Paragraph(p.Title+":"))
		}
		shown := min(p.size(), maxBriefLines)
		if p.Table != nil {
			blocks = append(blocks, &Table{p.Table.Columns, p.Table.Rows[:shown]})
		} else if p.Plain {
			for _, line := range p.Lines[:shown] {
				blocks = append(blocks, Paragraph(line.Text))
			}
		} else {
			var list List
			for _, line := range p.Lines[:shown] {
				list = append(list, line.Text)
			}
			blocks = append(blocks, list)
		}
		blocks = append(blocks, Paragraph(p.rest(shown)))
	}
	if line := wrap.ShellLine(doc.Next.Command); line != "" {
		blocks = append(blocks, Paragraph(doc.Next.Purpose+":"), Code(line))
	}
	if len(blocks) > 0 && len(doc.Summary) > 0 {
		blocks = append(blocks, Paragraph("In detail:"))
	}
	return slices.DeleteFunc(blocks, Block.Empty)
}
