package explain

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/accelbench/accelbench/report/evidence"
	"github.com/accelbench/accelbench/report/internal/page"
)

// This file shows one launch of a user's kernel.

const (
	holdsUsersCode = "This ticket and its folder contain the user's own code and data: a kernel's source, its inputs and its outputs. Check that they may be shared."
	valuesTitle    = "The first values that differ"
)

func (s Sides) addExhibit(doc *page.Document, k evidence.Kernel) {
	e := k.Exhibit
	sizes := func(all []uint64) string { return strings.ReplaceAll(strings.Trim(fmt.Sprint(all), "[]"), " ", " × ") }
	facts := page.List{fmt.Sprintf("Work-items: %s, in groups of %s", sizes(e.All), cmp.Or(sizes(e.Group), "the driver's choice")), "Build options: " + cmp.Or(e.Options, "none")}
	if e.Origin != nil {
		facts = append(facts, "Offset: "+sizes(e.Origin))
	}
	arguments := page.NewTable("argument", "name", "type", "given")
	for i, a := range e.Arguments {
		arguments.Add(page.CountCell(i), page.TextCell(a.Name), page.TextCell(a.Type), page.TextCell(a.Given))
	}
	doc.Add(fmt.Sprintf("Launch %d of %s", e.Number, k.Name), facts, arguments.WithoutBlankColumns())
	doc.Add(valuesTitle, s.valueTable(e))
	doc.Add("The build log of "+s.New.Label, page.Code(strings.TrimSpace(e.Log)))
}

func (s Sides) valueTable(e *evidence.Exhibit) *page.Table {
	t := page.NewTable("", s.Old.Label+" (expected)", s.New.Label+" (actual)")
	for _, v := range e.Values {
		t.Add(page.TextCell(v.Where), page.TextCell(v.Old), page.TextCell(v.New))
	}
	return t
}
