package history

import (
	"fmt"
	"slices"

	"github.com/accelbench/accelbench/report/internal/page"
	"github.com/accelbench/accelbench/report/internal/trend"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/internal/view/group"
	"github.com/accelbench/accelbench/report/verdict"
)

// brief has a part for each point at which something changed. Each track's newest point comes first.
func (v historyView) brief() []page.Part {
	var parts []page.Part
	var quiet, single, orders []string
	namesakes := map[string]int{}
	for _, t := range v.tracks {
		namesakes[t.name()]++
	}
	for _, t := range v.tracks {
		name := t.name()
		if namesakes[name] > 1 {
			name = view.Join(" on ", name, view.Join(", ", t.Backend, t.Device, t.Machine))
		}
		if len(t.Points) < 2 {
			single = append(single, view.Join(" ", name, t.version(0)))
			continue
		}
		for _, i := range slices.Backward(view.Distinct(view.Map(t.notes, func(n note) int { return n.index }))) {
			p := t.Points[i]
			about := view.Join(" ", name, t.version(i)) + ", after " + t.version(i-1)
			if caveat := t.caveat(); caveat != "" {
				about += " (" + caveat + ")"
			}
			if p.Undecided > 0 && !t.Stepwise {
				about += fmt.Sprintf("; %d of %s undecided", p.Undecided, view.Plural(p.Compared, "row"))
			}
			if slices.Concat(t.Points[i-1].Runs, p.Runs).Partial() {
				about += "; a side is partial"
			}
			parts = append(parts, page.Part{Title: about, Lines: group.Lines(group.Find(t.items(i)), nil)})
		}
		if len(t.notes) == 0 {
			quiet = append(quiet, view.Join(" ", name, "from", t.version(0), "to", t.version(len(t.Points)-1)))
		} else if !t.Stepwise && len(t.Points) > 2 {
			// The versions at which nothing changed have no part, and must not seem to be left out.
			var versions []string
			for i := range t.Points {
				versions = append(versions, t.version(i))
			}
			orders = append(orders, view.Join(": ", name, view.Join(" → ", versions...)))
		}
	}
	var rest []string
	if len(quiet) > 0 {
		rest = append(rest, "No change was found: "+view.Join("; ", view.FirstLines(quiet, 6)...)+".")
	}
	if len(single) > 0 {
		rest = append(rest, "There is nothing to compare with "+view.Join("; ", view.FirstLines(single, 6)...)+".")
	}
	rest = append(rest, v.keptApart())
	parts = append(parts, page.Part{Title: "Compared in this order", Lines: page.Lines(orders...), ScreenOnly: true})
	return append([]page.Part{{Lines: page.Lines(rest...), Plain: true, ScreenOnly: true}}, parts...)
}

// caveat warns that the track's figures are not those of a GPU.
func (t trackView) caveat() string {
	for _, d := range t.Points[0].Runs[0].Devices {
		if d.Backend == t.Backend {
			return view.DeviceCaveat(d)
		}
	}
	return ""
}

// items returns every row and finding of the point with this index, and how it changed there.
func (t trackView) items(index int) []group.Item {
	var items []group.Item
	packages := slices.ContainsFunc(t.Series, func(s *trend.Series) bool { return s.Package != t.Series[0].Package })
	p, undecided := t.Points[index], group.Change{Verdict: verdict.Undecided}
	for _, s := range t.Series {
		subject := verdict.Subject{Name: s.Name, Package: s.Package}
		moved := func(c trend.Change, as group.Change) {
			if c.Index == index {
				item := group.Moved(subject, s.Unit, as, c.Ratio(), c.Before, c.After)
				item.Detail = view.Join("; ", item.Detail, c.Reason)
				items = append(items, item)
			}
		}
		for _, c := range s.Changes {
			moved(c, group.Change{Verdict: directionOf(s, c)})
		}
		for _, c := range s.Unconfirmed {
			moved(c, group.Change{Verdict: verdict.Undecided, Remark: string(unconfirmed)})
		}
		if s.Creep != nil {
			// This point is not to blame for a gradual change, so it ranks after the point's own.
			moved(*s.Creep, group.Change{Verdict: verdict.Undecided, Remark: "gradually since " + t.Points[0].Label})
		}
		if s.Outcomes[index] != "" {
			items = append(items, group.Item{Subject: subject, Unit: s.Unit, Change: undecided})
		}
	}
	for i := range p.Outcomes {
		items = append(items, group.OfOutcome(&p.Outcomes[i]))
	}
	for i := range p.Findings {
		items = append(items, group.OfFinding(&p.Findings[i]))
	}
	for _, f := range p.Runs[0].Findings {
		items = append(items, group.Item{Subject: verdict.Subject{Name: f.Name}, Check: true, Change: undecided})
	}
	// A history has no gate, so nothing in it fails one.
	for i := range items {
		if items[i].Fails = false; !packages {
			items[i].Package = ""
		}
	}
	return items
}
