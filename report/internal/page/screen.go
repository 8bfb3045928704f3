package page

import (
	"bufio"
	"fmt"
	"io"
	"slices"

	"github.com/accelbench/accelbench/report/wrap"
)

const (
	// A screen is never taken to be smaller than this, which leaves room for the title and the last line.
	minLines, minColumns = 12, 40
	// maxSentence is the length at which a sentence is cut short. A driver's error text can fill pages.
	maxSentence = 290
)

// WriteScreen writes the title, the brief and the next step in at most the given lines and columns,
// and counts what it leaves out. For a document without a brief it writes the start of each section.
func (doc *Document) WriteScreen(w io.Writer, lines, columns int) error {
	lines = max(lines, minLines)
	s := screen{doc: doc, parts: doc.Brief, columns: max(columns, minColumns)}
	if s.parts == nil {
		s.parts = append([]Part{{Lines: Lines(doc.Summary...), Plain: true, Weight: 4}}, doc.Outline(0)...)
	}
	s.parts = slices.DeleteFunc(slices.Clone(s.parts), func(p Part) bool { return p.size() == 0 })
	s.shown = make([]int, len(s.parts))
	// A command with many variables must not crowd out the answer.
	if s.next = s.command(); len(s.next) > lines/3 || len(s.render()) > lines {
		s.next = nil
	}
	// The parts take turns, so that a long one cannot push the others off the screen.
	for grew := true; grew; {
		grew = false
		for i, p := range s.parts[:min(len(s.parts), lines)] {
			for range min(max(p.Weight, 1), p.size()-s.shown[i]) {
				if s.shown[i]++; len(s.render()) > lines {
					s.shown[i]--
					break
				}
				grew = true
			}
		}
	}
	out := bufio.NewWriter(w)
	for _, line := range s.render() {
		writeLine(out, line)
	}
	return out.Flush()
}

// A screen is a document's brief, of which shown[i] lines of parts[i] are to be printed.
type screen struct {
	doc     *Document
	parts   []Part
	shown   []int
	next    []string
	columns int
}

func (s *screen) sentence(text, indent string) []string {
	return wrap.AtMost(OneLine(text), indent, s.columns, maxSentence/s.columns+1)
}

func (s *screen) render() []string {
	lines := s.sentence(s.doc.heading(), "")
	hidden, results, whole := 0, 0, true
	for i, p := range s.parts {
		whole = whole && s.shown[i] == p.size()
		if s.shown[i] == 0 {
			hidden, results = hidden+p.size(), results+p.results(0)
			continue
		}
		if p.Title != "" {
			lines = append(append(lines, ""), s.sentence(p.Title+":", "")...)
		}
		lines = append(lines, s.part(p, s.shown[i])...)
	}
	lines = append(lines, s.next...)
	switch {
	case results > 0:
		return slices.Concat(lines, []string{""}, s.sentence(fmt.Sprintf("%d more lines, on %d results, do not fit. --all prints the tables.", hidden, results), ""))
	case hidden > 0:
		return slices.Concat(lines, []string{""}, s.sentence(fmt.Sprintf("%d more lines do not fit. --all prints the tables.", hidden), ""))
	case !whole || s.doc.Brief != nil:
		return append(lines, "", "--all prints the tables.")
	}
	return lines
}

func (s *screen) part(p Part, shown int) []string {
	var lines []string
	if p.Table != nil {
		lines = (&Table{p.Table.Columns, p.Table.Rows[:shown]}).textLines(s.columns)
	}
	marker := "- "
	if p.Plain {
		marker = ""
	}
	for _, line := range p.Lines[:min(shown, len(p.Lines))] {
		lines = append(lines, s.sentence(marker+line.Text, "  ")...)
	}
	if rest := p.rest(shown); rest != "" {
		lines = append(lines, s.sentence(rest, "  ")...)
	}
	return lines
}

// command returns the next step, if its command can be pasted into a shell.
func (s *screen) command() []string {
	command := wrap.ShellLines(s.doc.Next.Command, s.columns)
	if command == nil {
		return nil
	}
	return slices.Concat([]string{""}, s.sentence(s.doc.Next.Purpose+":", ""), command)
}
