// Package history builds the report of "accelbench history": release notes,
// timelines and heat maps for the changes that package trend finds.
package history

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/report/internal/page"
	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/trend"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

const (
	// maxNotesPerKind limits the notes of one kind that are printed for a point. The HTML page lists all of them.
	maxNotesPerKind = 12
	maxMinorNotes   = 4
)

// untitledTrack is the title used when the files name no driver.
const untitledTrack = "Results"

// A note's kind is a verdict or one of these.
const (
	unconfirmed verdict.Verdict = "unconfirmed"
	creep       verdict.Verdict = "creep"
)

// A note is one line of the release notes.
type note struct {
	kind                verdict.Verdict
	index               int
	name, pkg, unit     string
	before, after, text string
	// change is set if the note is about a series. Otherwise its ratio is NaN.
	change trend.Change
}

// A trackView is a track with its notes. They are sorted by point, and then worst first.
type trackView struct {
	*trend.Track
	notes []note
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
	v := historyView{h, view.Map(h.Tracks, func(t *trend.Track) trackView { return trackView{t, notesOf(t)} })}
	doc := &page.Document{Warnings: h.Warnings, JSON: v.encode, CSV: v.csvTable}
	doc.Title, doc.Tone = v.headline(func(n note) note { return n })
	doc.BriefTitle, _ = v.headline(note.inWords)
	doc.Summary, doc.Brief = v.introduction(), v.brief()
	for _, t := range v.tracks {
		t.addNotes(doc)
	}
	v.addPictures(doc)
	doc.AddDetail("All changes", v.csvTable().WithoutBlankColumns())
	doc.AddDetail("Runs", v.runTable())
	return doc, nil
}

func notesOf(t *trend.Track) []note {
	var notes []note
	for _, s := range t.Series {
		add := func(kind verdict.Verdict, c trend.Change) {
			notes = append(notes, note{kind, c.Index, s.Name, s.Package, s.Unit, view.FormatValue(c.Before, s.Unit), view.FormatValue(c.After, s.Unit), c.Reason, c})
		}
		for _, c := range s.Changes {
			add(directionOf(s, c), c)
		}
		for _, c := range s.Unconfirmed {
			add(unconfirmed, c)
		}
		if s.Creep != nil {
			add(creep, *s.Creep)
		}
	}
	none := trend.Change{Before: math.NaN(), After: math.NaN()}
	outcome := func(m verdict.Measurement) string { return cmp.Or(string(m.Outcome), "absent") }
	for i, p := range t.Points {
		for _, row := range p.Outcomes {
			notes = append(notes, note{row.Verdict, i, row.Name, row.Package, "", outcome(row.Old), outcome(row.New), cmp.Or(row.New.Reason, row.Old.Reason), none})
		}
		for _, f := range p.Findings {
			notes = append(notes, note{f.Verdict, i, f.Name, "", "", view.AnswerText(f.Old), view.AnswerText(f.New), f.Reason, none})
		}
	}
	order := slices.Concat(view.VerdictOrder, []verdict.Verdict{unconfirmed, creep})
	slices.SortStableFunc(notes, func(a, b note) int {
		return cmp.Or(cmp.Compare(a.index, b.index), cmp.Compare(slices.Index(order, a.kind), slices.Index(order, b.kind)), cmp.Compare(b.size(), a.size()))
	})
	return notes
}

func directionOf(s *trend.Series, c trend.Change) verdict.Verdict {
	if s.Worse(c) {
		return verdict.Slower
	}
	return verdict.Faster
}

func (n note) size() float64 { return math.Abs(math.Log(n.change.Ratio())) }

func (n note) timed() bool { return !math.IsNaN(n.change.Before) }

func (n note) inWords() note {
	n.kind = view.InWords(n.kind, n.unit)
	return n
}

func (v historyView) headline(word func(note) note) (string, page.Tone) {
	notes := slices.Concat(view.Map(v.tracks, func(t trackView) []note { return t.notes })...)
	title := "History by " + v.By + ": "
	if len(v.Losses) > 0 {
		return title + view.Join(", ", view.Plural(len(v.Losses), "lost device"), countNotes(view.Map(notes, word))), page.Bad
	}
	if !slices.ContainsFunc(v.Tracks, func(t *trend.Track) bool { return len(t.Points) > 1 }) {
		return title + "nothing to compare, since no series has two points", page.Warn
	}
	return title + cmp.Or(countNotes(view.Map(notes, word)), "no change found"), ""
}

func countNotes(notes []note) string {
	other := func(kind verdict.Verdict, word string) string {
		return view.Tally(view.Filter(notes, func(n note) bool { return n.kind == kind }), func(note) string { return word })
	}
	verdicts := view.CountVerdicts(notes, func(n note) verdict.Verdict { return n.kind })
	return view.Join(", ", verdicts, other(unconfirmed, "unconfirmed"), other(creep, "crept"))
}

func (v historyView) introduction() []string {
	const maxTracks, maxLabels = 12, 8
	var followed, single []string
	for _, t := range v.tracks {
		labels := t.labels()
		switch {
		case len(labels) == 1:
			single = append(single, fmt.Sprintf("%s: only %s, so nothing to compare.", t.title(), labels[0]))
		case len(labels) > maxLabels:
			followed = append(followed, fmt.Sprintf("%s: %d points, from %s to %s.", t.title(), len(labels), labels[0], labels[len(labels)-1]))
		default:
			followed = append(followed, fmt.Sprintf("%s: %s.", t.title(), strings.Join(labels, " → ")))
		}
	}
	lines := view.FirstLines(slices.Concat(followed, single), maxTracks)
	if apart := v.keptApart(); apart != "" {
		lines = append(lines, apart)
	}
	return append(lines, fmt.Sprintf("Changes under %s are left out.", view.ThresholdText(v.Threshold)))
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

func (t trackView) addNotes(doc *page.Document) {
	if len(t.Points) < 2 {
		return
	}
	var blocks []page.Block
	notesAt := map[int][]note{}
	for _, n := range t.notes {
		if n.kind != creep {
			notesAt[n.index] = append(notesAt[n.index], n)
		}
	}
	for i, p := range t.Points[1:] {
		notes := notesAt[i+1]
		if t.Stepwise && len(notes) == 0 {
			continue
		}
		heading := fmt.Sprintf("%s, after %s: %s.", view.Join(" ", t.Driver, t.version(i+1)), t.version(i), cmp.Or(countNotes(notes), "no change found"))
		if t.Stepwise {
			heading = fmt.Sprintf("At %s (point %d): %s.", p.Label, i+1, countNotes(notes))
		} else if p.Undecided > 0 {
			heading += fmt.Sprintf(" %d of %s undecided.", p.Undecided, view.Plural(p.Compared, "row"))
		}
		if slices.Concat(t.Points[i].Runs, p.Runs).Partial() {
			heading += " A side is partial."
		}
		blocks = append(blocks, page.Paragraph(heading), noteTable(notes), otherDifferences(p))
	}
	if crept := view.Filter(t.notes, func(n note) bool { return n.kind == creep }); len(crept) > 0 {
		blocks = append(blocks, page.Paragraph(fmt.Sprintf("Creep since %s, beyond what the decided changes account for:", t.Points[0].Label)), noteTable(crept))
	}
	if len(blocks) == 0 {
		blocks = append(blocks, page.Paragraph(fmt.Sprintf("No step in %d series over %s.", len(t.Series), view.Plural(len(t.Points), "point"))))
	}
	doc.Add(t.title(), blocks...)
}

func noteTable(notes []note) *page.Table {
	t := page.NewTable("what", "package", "name", "unit", "before", "after", "change", "note")
	packages := slices.ContainsFunc(notes, func(n note) bool { return n.pkg != notes[0].pkg })
	for _, group := range pool.GroupBy(notes, func(n note) verdict.Verdict { return n.kind }) {
		kind, limit := group[0].kind, maxNotesPerKind
		if kind == verdict.New || kind == verdict.Undecided || kind == unconfirmed {
			limit = maxMinorNotes
		}
		what := view.VerdictCell(verdict.Judgement{Verdict: kind, Fails: kind == verdict.Slower || kind == verdict.Broke || kind == verdict.Missing})
		for _, n := range view.First(group, limit) {
			var pkg, change page.Cell
			if packages {
				pkg = page.TextCell(n.pkg)
			}
			if n.timed() {
				change = page.NumberCell(n.change.Ratio(), view.ChangeText(n.change.Ratio()))
			}
			t.Add(what, pkg, page.TextCell(n.name), page.TextCell(n.unit), page.TextCell(n.before), page.TextCell(n.after), change, page.TextCell(n.text))
		}
		if rest := len(group) - limit; rest > 0 {
			t.Add(what, page.Cell{}, page.TextCell(fmt.Sprintf("and %d more; --format csv lists all", rest)), page.Cell{}, page.Cell{}, page.Cell{}, page.Cell{}, page.Cell{})
		}
	}
	return t.WithoutBlankColumns()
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
