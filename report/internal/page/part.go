package page

// A Part is a digest as the explain view declares it.
type Part struct {
	Title      string
	Lines      []string
	Table      *Table
	Weight     int
	ScreenOnly bool
}

// Lines is [Texts] for a Part.
func Lines(texts ...string) []string { return Texts(texts...) }

func (doc *Document) digests() (sections []Section) {
	for _, p := range doc.Brief {
		s := Section{p.Title, digest, max(p.Weight, 1), []Block{List(p.Lines)}}
		if p.Table != nil {
			s.Blocks = []Block{p.Table}
		}
		sections = append(sections, s)
	}
	return sections
}
