package fleet

import (
	"encoding/json"

	"github.com/accelbench/accelbench/report/internal/fleet"
	"github.com/accelbench/accelbench/report/internal/page"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/internal/view/compare"
	"github.com/accelbench/accelbench/report/verdict"
)

type outlierJSON struct {
	Node string `json:"node"`
	Bus  string `json:"bus,omitempty"`
	view.SubjectJSON
	Unit  string        `json:"unit"`
	Ratio view.Nullable `json:"ratio"`
	When  fleet.When    `json:"when,omitempty"`
}

type minorityJSON struct {
	What  string   `json:"what"`
	Value string   `json:"value"`
	Usual string   `json:"usual"`
	Nodes []string `json:"nodes"`
}

type faultJSON struct {
	Name   string   `json:"name"`
	State  string   `json:"state"`
	Reason string   `json:"reason"`
	Nodes  []string `json:"nodes"`
}

// nodesJSON holds the fields about nodes that a survey and a roll-out have in common.
type nodesJSON struct {
	Outliers   []outlierJSON  `json:"outliers"`
	Minorities []minorityJSON `json:"minorities"`
	Unfinished []string       `json:"unfinished"`
	Unjudged   []string       `json:"unjudged"`
	Faults     []faultJSON    `json:"faults"`
}

type surveyJSON struct {
	Verdict verdict.Gate      `json:"verdict"`
	Results []compare.RowJSON `json:"results"`
	Nodes   int               `json:"nodes"`
	Drivers map[string]int    `json:"drivers"`
	nodesJSON
	Warnings []string `json:"warnings,omitempty"`
}

type rolloutJSON struct {
	compare.JSON
	nodesJSON
	Upgraded     int      `json:"upgraded_nodes"`
	ControlNodes int      `json:"control_nodes"`
	Missing      []string `json:"missing"`
	Added        []string `json:"added"`
	Idle         []string `json:"not_compared"`
}

func describeNodes(s *fleet.Survey, outliers []fleet.Outlier) nodesJSON {
	entries := view.Map(outliers, func(o fleet.Outlier) outlierJSON {
		subject := view.SubjectJSON{Name: o.Row.Name, Package: o.Row.Package, Device: o.Row.Device}
		return outlierJSON{o.Node.Name, o.Node.Bus, subject, o.Row.Unit, view.Nullable(o.Ratio), o.When}
	})
	minorities := view.Map(s.Differences, func(d fleet.Difference) minorityJSON {
		return minorityJSON{d.What, d.Value, d.Usual, nodeNames(d.Nodes)}
	})
	faults := view.Map(s.Faults, func(f fleet.Fault) faultJSON { return faultJSON{f.Name, f.State, f.Reason, nodeNames(f.Nodes)} })
	return nodesJSON{entries, minorities, nodeNames(s.Unfinished), nodeNames(s.Unjudged), faults}
}

func surveyEncoder(s *fleet.Survey) func(*json.Encoder) error {
	return func(encoder *json.Encoder) error {
		answer := verdict.Pass
		if len(s.Unjudged) == len(s.Nodes) || len(s.Unfinished) > 0 {
			answer = verdict.Inconclusive
		}
		return encoder.Encode(surveyJSON{answer, []compare.RowJSON{}, len(s.Nodes), s.Drivers, describeNodes(s, s.Outliers), s.Warnings})
	}
}

func rolloutEncoder(r *fleet.Rollout, v *compare.View) func(*json.Encoder) error {
	return func(encoder *json.Encoder) error {
		out := rolloutJSON{
			v.Data(), describeNodes(r.New, r.Outliers),
			len(r.Upgraded), len(r.Kept), nodeNames(r.Missing), nodeNames(r.Added), nodeNames(r.Idle),
		}
		out.Unfinished = nodeNames(r.Unfinished)
		for _, c := range r.SettingChanges {
			out.Differences = append(out.Differences, compare.DifferenceJSON(c.Difference))
		}
		return encoder.Encode(out)
	}
}

func outlierCSV(outliers []fleet.Outlier) *page.Table {
	t := page.NewTable("node", "bus", "name", "unit", "ratio", "verdict", "when", "package", "device")
	for _, s := range outliers {
		t.Add(page.TextCell(s.Node.Name), page.TextCell(s.Node.Bus), page.TextCell(s.Row.Name), page.TextCell(s.Row.Unit), page.NumberCell(s.Ratio, view.ChangeText(s.Ratio)),
			directionCell(s), page.TextCell(string(s.When)), page.TextCell(s.Row.Package), page.TextCell(s.Row.Device))
	}
	return t
}
