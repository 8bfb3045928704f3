// Package history builds the report of "accelbench history": release notes,
// timelines and heat maps for the changes that package trend finds.
package history

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/report/internal/page"
	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/trend"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/internal/view/group"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

// untitledTrack is the title used when the files name no driver.
const untitledTrack = "Results"

// A trackView is a track with the points at which something changed, oldest first.
type trackView struct {
	*trend.Track
	steps []step
}

// A step is what changed at one point of a track. Its items have every unit, and the worst first.
type step struct {
	index int
	items []group.Item
	group.Set
}

type historyView struct {
	*trend.History
	tracks []trackView
}

// New writes release notes for each driver among runs, with timelines and a heat map.
func New(runs []*record.Run, options trend.Options) (*page.Document, error) {
	h, err := trend.Follow(runs, options)
	if err != nil {
		return nil, err
	}
	v := historyView{h, view.Map(h.Tracks, func(t *trend.Track) trackView { return trackView{t, stepsOf(t)} })}
	doc := &page.Document{Warnings: h.Warnings, JSON: v.encode, CSV: v.csvTable}
	doc.Title, doc.Tone = v.headline()
	v.addSummary(doc)
	v.addPictures(doc)
	for _, t := range v.tracks {
		t.addTables(doc)
	}
	doc.AddDetail("Runs", v.runTable())
	return doc, nil
}

func stepsOf(t *trend.Track) (steps []step) {
	changes := make([][]group.Item, len(t.Points))
	for _, s := range t.Series {
		add := func(c trend.Change, as group.Change) {
			item := group.Moved(verdict.Subject{Name: s.Name, Package: s.Package}, s.Unit, as, c.Ratio(), c.Before, c.After)
			item.Reason = c.Reason
			changes[c.Index] = append(changes[c.Index], item)
		}
		for _, c := range s.Changes {
			add(c, group.Change{Verdict: directionOf(s, c)})
		}
		for _, c := range s.Unconfirmed {
			add(c, group.Change{Verdict: verdict.Undecided, Unconfirmed: true})
		}
		if s.Creep != nil {
			// This point is not to blame for a gradual change, so it ranks after the point's own.
			add(*s.Creep, group.Change{Verdict: verdict.Undecided, Gradual: true, Remark: "since " + t.Points[0].Label})
		}
	}
	for index, p := range t.Points {
		items := slices.Concat(changes[index], view.Map(p.Outcomes, func(row verdict.Row) group.Item { return group.OfOutcome(&row) }),
			view.Map(p.Findings, func(f verdict.Finding) group.Item { return group.OfFinding(&f) }))
		if len(items) == 0 {
			continue
		}
		for i := range items {
			items[i].Fails, items[i].Driver, items[i].Device = false, "", "" // A history has no gate, and its track says where it ran.
		}
		slices.SortStableFunc(items, group.WorstFirst)
		all := slices.Clone(items)
		for _, s := range view.Filter(t.Series, func(s *trend.Series) bool { return s.Outcomes[index] != "" }) {
			all = append(all, group.Item{Subject: verdict.Subject{Name: s.Name, Package: s.Package}})
		}
		for _, f := range p.Runs[0].Findings {
			all = append(all, group.Item{Subject: verdict.Subject{Name: f.Name}, Check: true})
		}
		steps = append(steps, step{index, items, group.Find(all)})
	}
	return steps
}

// kindOf returns the word for an item in a table, which scripts read too.
func kindOf(i group.Item) verdict.Verdict {
	switch {
	case i.Unconfirmed:
		return "unconfirmed"
	case i.Gradual:
		return "creep"
	}
	return i.Verdict
}

func directionOf(s *trend.Series, c trend.Change) verdict.Verdict {
	if s.Worse(c) {
		return verdict.Slower
	}
	return verdict.Faster
}

func (v historyView) headline() (string, page.Tone) {
	var worse []string
	rest := "no change found"
	for _, t := range v.tracks {
		for _, s := range slices.Backward(t.steps) {
			if slices.ContainsFunc(s.items, isWorse) {
				worse = append(worse, view.Join(" ", v.nameOf(t), t.version(s.index)))
			} else if len(s.Groups) > 0 {
				rest = "no step is shown to have broken or slowed anything"
			}
		}
	}
	title := "History by " + v.By + ": "
	switch {
	case len(v.Losses) > 0:
		return title + view.Plural(len(v.Losses), "lost device"), page.Bad
	case len(worse) > 0:
		return title + "something broke or got worse with " + strings.Join(view.FirstLines(worse, 6), ", "), page.Bad
	case !slices.ContainsFunc(v.Tracks, func(t *trend.Track) bool { return len(t.Points) > 1 }):
		return title + "nothing to compare, since no series has two points", page.Warn
	}
	return title + rest, ""
}

func isWorse(i group.Item) bool {
	return i.Verdict == verdict.Slower || i.Verdict == verdict.Broke || i.Verdict == verdict.Missing
}

// addSummary gives the answer for each point at which something changed. Each track's newest point comes first.
func (v historyView) addSummary(doc *page.Document) {
	var quiet, single, orders []string
	var runs []*record.Run
	for _, t := range v.tracks {
		versions := make([]string, len(t.Points))
		for i := range versions {
			versions[i] = t.version(i)
		}
		switch last := len(versions) - 1; {
		case last == 0:
			single = append(single, view.Join(" ", v.nameOf(t), versions[0]))
			continue
		case len(t.steps) == 0:
			quiet = append(quiet, view.Join(" ", v.nameOf(t), "from", versions[0], "to", versions[last]))
		case !t.Stepwise && last > 1:
			// The versions at which nothing changed have no section, and must not seem to be left out.
			orders = append(orders, view.Join(": ", v.nameOf(t), view.Join(" → ", versions...)))
		}
		runs = append(runs, t.Points[0].Runs...)
	}
	listed := func(opening string, texts []string) string {
		if len(texts) == 0 {
			return ""
		}
		return opening + view.Join("; ", view.FirstLines(texts, 6)...) + "."
	}
	doc.AddSummary("", page.AnswerWeight, page.Sentences(page.Texts(view.NoGPUText(runs),
		listed("No change was found: ", quiet), listed("There is nothing to compare with ", single), v.keptApart())))
	for _, t := range v.tracks {
		for _, s := range slices.Backward(t.steps) {
			before, p := t.Points[s.index-1], t.Points[s.index]
			sides := group.Sides{Old: t.version(s.index - 1), New: view.Join(" ", v.nameOf(t), t.version(s.index)), Runs: slices.Concat(p.Runs, before.Runs)}
			answer := s.Answer(sides)
			if p.Undecided > 0 && !t.Stepwise {
				answer = append(answer, fmt.Sprintf("Could not tell whether %d of %s changed.", p.Undecided, view.Plural(p.Compared, "figure")))
			}
			if pool.Runs(sides.Runs).Partial() {
				answer = append(answer, "A side is partial.")
			}
			doc.AddSummary(sides.New+", after "+sides.Old, 1, page.List(answer))
		}
	}
	doc.AddSummary("Compared in this order", 1, page.List(orders))
}

// nameOf names a track, and says where it was measured if another has the same name.
func (v historyView) nameOf(t trackView) string {
	if slices.ContainsFunc(v.tracks, func(other trackView) bool { return other.Track != t.Track && other.name() == t.name() }) {
		return view.Join(" on ", t.name(), view.Join(", ", t.Backend, t.Device, t.Machine))
	}
	return t.name()
}

func (v historyView) keptApart() string {
	devices := map[string]string{} // The first of each backend.
	for _, t := range v.Tracks {
		devices[t.Backend] = cmp.Or(devices[t.Backend], t.Device)
		if t.Machine != v.Tracks[0].Machine || t.Device != devices[t.Backend] {
			return "Machines and devices are kept apart; --merge joins them."
		}
	}
	return ""
}

// version returns the label of a point for use after the driver's name, which another tool's "driver:" line repeats.
func (t trackView) version(index int) string {
	label := t.Points[index].Label
	if rest, repeats := strings.CutPrefix(label, t.Driver); repeats && t.Driver != "" && !t.Stepwise {
		return strings.TrimLeft(rest, " _-")
	}
	return label
}

func (t trackView) labels() []string {
	return view.Map(t.Points, func(p trend.Point) string { return p.Label })
}

// name returns a short name for headings. Unlike title, it does not say where the track was measured.
func (t trackView) name() string { return cmp.Or(t.Driver, t.Backend) }

func (t trackView) title() string {
	device, machine := t.Device, t.Machine
	if cpu, software := strings.CutPrefix(device, "software on "); software && strings.Contains(machine, cpu) {
		device = "software device"
	} else if device == "" && slices.ContainsFunc(t.Points[0].Runs[0].Devices, func(d record.Device) bool { return d.Software && d.Backend != "host" }) {
		device = "software device"
	}
	title := cmp.Or(t.Driver, untitledTrack)
	if about := view.Join(", ", t.Backend, device); about != "" {
		title += " (" + about + ")"
	}
	return view.Join(" on ", title, machine)
}

func (t trackView) addTables(doc *page.Document) {
	var blocks []page.Block
	for _, s := range t.steps {
		heading := fmt.Sprintf("%s, after %s: %s.", view.Join(" ", t.Driver, t.version(s.index)), t.version(s.index-1), cmp.Or(group.Count(s.Changes(group.Any)), "no change found"))
		table := page.NewTable("what", "package", "name", "unit", "before", "after", "change", "note")
		for _, i := range s.items {
			what := view.VerdictCell(verdict.Judgement{Verdict: kindOf(i), Fails: isWorse(i)})
			unit, ratio := movedCells(i)
			table.Add(what, page.TextCell(i.Package), page.TextCell(i.Name), unit, i.Old, i.New, ratio, page.TextCell(i.Reason))
		}
		blocks = append(blocks, page.Paragraph(heading), table.WithoutBlankColumns(), otherDifferences(t.Points[s.index]))
	}
	doc.Add(t.title(), blocks...)
}

// movedCells are blank for an item whose value did not move.
func movedCells(i group.Item) (unit, ratio page.Cell) {
	if !i.Moved {
		return unit, ratio
	}
	return page.TextCell(i.Unit), page.NumberCell(i.Ratio, view.ChangeText(i.Ratio))
}

// otherDifferences lists what changed at p apart from the key that orders the runs. It may be the real cause.
func otherDifferences(p trend.Point) page.Paragraph {
	const limit = 6
	var changed []string
	for _, d := range p.Differences {
		if d.What != "date" && d.New != p.Label && !strings.HasSuffix(d.New, " "+p.Label) {
			old, new := view.Contrast(d)
			changed = append(changed, fmt.Sprintf("%s (%s → %s)", d.What, old, new))
		}
	}
	if len(changed) == 0 {
		return ""
	}
	return page.Paragraph("Also differs: " + strings.Join(view.FirstLines(changed, limit), "; "))
}
