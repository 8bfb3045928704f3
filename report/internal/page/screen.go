package page

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/report/wrap"
)

// A screen is never taken to be smaller than this, which leaves room for the title and the last line.
const minLines, minColumns = 12, 40

// WriteScreen writes the title, the summary and the next step in at most the given lines and columns,
// and counts what it leaves out. For a document without a summary it writes the start of each section.
func (doc *Document) WriteScreen(w io.Writer, lines, columns int) error {
	lines, columns = max(lines, minLines), max(columns, minColumns)
	sentence := func(text string) []string { return wrap.AtMost(OneLine(text), "", columns, 3) }
	sections, pointer := doc.at(summary, digest), "--all prints the tables."
	if len(sections) == 0 {
		sections = doc.at(full)
	}
	var next []string
	// A command with many variables must not crowd out the answer.
	if command := wrap.ShellLines(doc.Next.Command, columns); command != nil {
		if next = slices.Concat([]string{""}, sentence(doc.Next.Purpose+":"), command); len(next) > lines/3 {
			next = nil
		}
	}
	screen, _ := excerpt(sections, lines, func(shown []Section, rest string) []string {
		screen := sentence(doc.Title)
		for _, s := range shown {
			if s.title != "" {
				screen = slices.Concat(screen, []string{""}, sentence(s.title+":"))
			}
			for _, b := range s.Blocks {
				screen = append(screen, textLines(b, columns)...)
			}
		}
		return slices.Concat(screen, next, []string{""}, sentence(strings.TrimSpace(rest+" "+pointer)))
	})
	out := bufio.NewWriter(w)
	writeLines(out, screen)
	return out.Flush()
}

func (s Step) section() Section {
	if line := wrap.ShellLine(s.Command); line != "" {
		return Section{title: s.Purpose, Blocks: []Block{Code(line)}}
	}
	return Section{}
}

// excerpt renders as much of the sections as fits into limit lines, and returns how many items of each that is.
// The sections take turns, so that a long one cannot push the others out. rest counts the sections that got no room.
func excerpt(sections []Section, limit int, render func(shown []Section, rest string) []string) (lines []string, counts []int) {
	counts = make([]int, len(sections))
	attempt := func() []string {
		var shown []Section
		hidden := 0
		for i, s := range sections {
			if counts[i] == 0 {
				hidden += s.size()
			} else {
				shown = append(shown, s.first(counts[i]))
			}
		}
		if hidden == 0 {
			return render(shown, "")
		}
		return render(shown, fmt.Sprintf("There is no room for %d more.", hidden))
	}
	for grew := true; grew; {
		grew = false
		for i, s := range sections[:min(len(sections), limit)] {
			for range min(s.weight, s.size()-counts[i]) {
				if counts[i]++; len(attempt()) > limit {
					counts[i]--
					break
				}
				grew = true
			}
		}
	}
	return attempt(), counts
}

func (s Section) size() (n int) {
	for _, b := range s.Blocks {
		n += b.Len()
	}
	return n
}

// first returns the section's first n items, and a count of the others.
func (s Section) first(n int) Section {
	rest, blocks := s.size()-n, s.Blocks
	for s.Blocks = nil; n > 0; blocks = blocks[1:] {
		b, take := blocks[0], min(n, blocks[0].Len())
		switch whole := b.(type) {
		case Sentences:
			b = whole[:take]
		case List:
			b = whole[:take]
		case Code:
			b = Code(strings.Join(whole.lines()[:take], "\n"))
		case *Table:
			b = &Table{whole.Columns, whole.Rows[:take]}
		}
		s.Blocks, n = append(s.Blocks, b), n-take
	}
	if rest > 0 {
		s.Blocks = append(s.Blocks, Paragraph(fmt.Sprintf("… and %d more", rest)))
	}
	return s
}
