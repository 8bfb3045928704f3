package report

import (
	"encoding/json"
	"time"

	"github.com/accelbench/accelbench/report/internal/trend"
	"github.com/accelbench/accelbench/report/verdict"
)

type historyJSON struct {
	By       string       `json:"by"`
	Series   []seriesJSON `json:"series"`
	Events   []eventJSON  `json:"events"`
	Warnings []string     `json:"warnings,omitempty"`
}

type trackedJSON struct {
	subjectJSON
	Machine string `json:"machine,omitempty"`
}

type seriesJSON struct {
	trackedJSON
	Unit        string       `json:"unit"`
	Labels      []string     `json:"labels"`
	Medians     []nullable   `json:"medians"`
	Changes     []changeJSON `json:"changes"`
	Unconfirmed []changeJSON `json:"unconfirmed"`
	Creep       *changeJSON  `json:"creep"`
}

type changeJSON struct {
	Index   int             `json:"index"`
	Label   string          `json:"label"`
	Ratio   nullable        `json:"ratio"`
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
	return trackedJSON{subjectJSON{Name: name, Package: pkg, Driver: t.Driver, Device: t.Device}, t.Machine}
}

func (t trackView) seriesJSON(s *trend.Series) seriesJSON {
	encode := func(changes ...trend.Change) []changeJSON {
		encoded := []changeJSON{}
		for _, c := range changes {
			encoded = append(encoded, changeJSON{c.Index, t.Points[c.Index].Label, nullable(c.Ratio()), directionOf(s, c), c.Reason})
		}
		return encoded
	}
	out := seriesJSON{
		trackedJSON: t.tracked(s.Name, s.Package), Unit: s.Unit, Labels: t.labels(),
		Changes: encode(s.Changes...), Unconfirmed: encode(s.Unconfirmed...),
	}
	for _, median := range s.Medians {
		out.Medians = append(out.Medians, nullable(median))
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
		for _, n := range t.notes {
			if !n.timed() {
				out.Events = append(out.Events, eventJSON{t.tracked(n.name, n.pkg), n.index, t.Points[n.index].Label, n.kind, n.before, n.after, n.text})
			}
		}
	}
	return encoder.Encode(out)
}

// csvTable holds every note.
func (v historyView) csvTable() *table {
	out := newTable("name", "unit", "index", "label", "verdict", "ratio", "old", "new", "package", "driver", "device", "machine", "reason")
	for _, t := range v.tracks {
		for _, n := range t.notes {
			ratio, before, after := cell{}, textCell(n.before), textCell(n.after)
			if c := n.change; n.timed() {
				ratio, before, after = numberCell(c.Ratio(), changeText(c.Ratio())), valueCell(c.Before, n.unit), valueCell(c.After, n.unit)
			}
			out.add(textCell(n.name), textCell(n.unit), countCell(n.index), textCell(t.Points[n.index].Label), textCell(string(n.kind)),
				ratio, before, after, textCell(n.pkg), textCell(t.Driver), textCell(t.Device), textCell(t.Machine), textCell(n.text))
		}
	}
	return out
}

// runTable says which files stand behind each point.
func (v historyView) runTable() *table {
	out := newTable("series", "index", "label", "file", "date", "kernel", "state")
	for _, t := range v.tracks {
		for i, p := range t.Points {
			for _, run := range p.Runs {
				var date, state cell
				if !run.Date.IsZero() {
					date = textCell(run.Date.UTC().Format(time.DateTime))
				}
				if run.Partial {
					state = textCell("partial").toned(toneWarn)
				}
				out.add(textCell(t.title()), countCell(i), textCell(p.Label), textCell(run.Source), date, textCell(run.Machine["kernel"]), state)
			}
		}
	}
	return out.withoutBlankColumns()
}
