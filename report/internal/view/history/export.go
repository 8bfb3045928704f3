package history

import (
	"encoding/json"
	"time"

	"github.com/accelbench/accelbench/report/internal/page"
	"github.com/accelbench/accelbench/report/internal/trend"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/internal/view/group"
	"github.com/accelbench/accelbench/report/verdict"
)

type historyJSON struct {
	By       string       `json:"by"`
	Series   []seriesJSON `json:"series"`
	Events   []eventJSON  `json:"events"`
	Warnings []string     `json:"warnings,omitempty"`
}

type trackedJSON struct {
	view.SubjectJSON
	Machine string `json:"machine,omitempty"`
}

type seriesJSON struct {
	trackedJSON
	Unit        string          `json:"unit"`
	Labels      []string        `json:"labels"`
	Medians     []view.Nullable `json:"medians"`
	Changes     []changeJSON    `json:"changes"`
	Unconfirmed []changeJSON    `json:"unconfirmed"`
	Creep       *changeJSON     `json:"creep"`
}

type changeJSON struct {
	Index   int             `json:"index"`
	Label   string          `json:"label"`
	Ratio   view.Nullable   `json:"ratio"`
	Verdict verdict.Verdict `json:"verdict"`
	Reason  string          `json:"reason,omitempty"`
}

// An eventJSON is a change in an outcome or a finding.
type eventJSON struct {
	trackedJSON
	Index   int             `json:"index"`
	Label   string          `json:"label"`
	Verdict verdict.Verdict `json:"verdict"`
	Old     string          `json:"old"`
	New     string          `json:"new"`
	Reason  string          `json:"reason,omitempty"`
}

func (t trackView) tracked(name, pkg string) trackedJSON {
	return trackedJSON{view.SubjectJSON{Name: name, Package: pkg, Driver: t.Driver, Device: t.Device}, t.Machine}
}

func (t trackView) seriesJSON(s *trend.Series) seriesJSON {
	encode := func(changes ...trend.Change) []changeJSON {
		return view.Map(changes, func(c trend.Change) changeJSON {
			return changeJSON{c.Index, t.Points[c.Index].Label, view.Nullable(c.Ratio()), directionOf(s, c), c.Reason}
		})
	}
	out := seriesJSON{
		trackedJSON: t.tracked(s.Name, s.Package), Unit: s.Unit, Labels: t.labels(),
		Changes: encode(s.Changes...), Unconfirmed: encode(s.Unconfirmed...),
		Medians: view.Map(s.Medians, func(median float64) view.Nullable { return view.Nullable(median) }),
	}
	if s.Creep != nil {
		out.Creep = &encode(*s.Creep)[0]
	}
	return out
}

func (v historyView) encode(encoder *json.Encoder) error {
	out := historyJSON{By: v.By, Series: []seriesJSON{}, Events: []eventJSON{}, Warnings: v.Warnings}
	for _, t := range v.tracks {
		for _, s := range t.Series {
			out.Series = append(out.Series, t.seriesJSON(s))
		}
		for _, s := range t.steps {
			for _, i := range view.Filter(s.items, func(i group.Item) bool { return !i.Moved }) {
				out.Events = append(out.Events, eventJSON{t.tracked(i.Name, i.Package), s.index, t.Points[s.index].Label, i.Verdict, i.Old.Text, i.New.Text, i.Reason})
			}
		}
	}
	return encoder.Encode(out)
}

// csvTable holds every change.
func (v historyView) csvTable() *page.Table {
	out := page.NewTable("name", "unit", "index", "label", "verdict", "ratio", "old", "new", "package", "driver", "device", "machine", "reason")
	for _, t := range v.tracks {
		for _, s := range t.steps {
			for _, i := range s.items {
				unit, ratio := movedCells(i)
				out.Add(page.TextCell(i.Name), unit, page.CountCell(s.index), page.TextCell(t.Points[s.index].Label), page.TextCell(string(kindOf(i))),
					ratio, i.Old, i.New, page.TextCell(i.Package), page.TextCell(t.Driver), page.TextCell(t.Device), page.TextCell(t.Machine), page.TextCell(i.Reason))
			}
		}
	}
	return out
}

// runTable says which files stand behind each point.
func (v historyView) runTable() *page.Table {
	out := page.NewTable("series", "index", "label", "file", "date", "kernel", "state")
	for _, t := range v.tracks {
		for i, p := range t.Points {
			for _, run := range p.Runs {
				var date, state page.Cell
				if !run.Date.IsZero() {
					date = page.TextCell(run.Date.UTC().Format(time.DateTime))
				}
				if run.Partial {
					state = page.TextCell("partial").WithTone(page.Warn)
				}
				out.Add(page.TextCell(t.title()), page.CountCell(i), page.TextCell(p.Label), page.TextCell(run.Source), date, page.TextCell(run.Machine["kernel"]), state)
			}
		}
	}
	return out.WithoutBlankColumns()
}
