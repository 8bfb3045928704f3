package report

import (
	"encoding/json"

	"github.com/accelbench/accelbench/report/internal/fleet"
	"github.com/accelbench/accelbench/report/verdict"
)

type outlierJSON struct {
	Node string `json:"node"`
	Bus  string `json:"bus,omitempty"`
	subjectJSON
	Unit  string     `json:"unit"`
	Ratio nullable   `json:"ratio"`
	When  fleet.When `json:"when,omitempty"`
}

type dissentJSON struct {
	What  string   `json:"what"`
	Value string   `json:"value"`
	Usual string   `json:"usual"`
	Nodes []string `json:"nodes"`
}

// nodesJSON is what both forms of the command say of nodes.
type nodesJSON struct {
	Outliers   []outlierJSON `json:"outliers"`
	Minorities []dissentJSON `json:"minorities"`
	Unfinished []string      `json:"unfinished"`
	Unjudged   []string      `json:"unjudged"`
}

type surveyJSON struct {
	Verdict verdict.Gate      `json:"verdict"`
	Results []comparedRowJSON `json:"results"`
	Nodes   int               `json:"nodes"`
	Drivers map[string]int    `json:"drivers"`
	nodesJSON
	Warnings []string `json:"warnings,omitempty"`
}

type rolloutJSON struct {
	comparisonJSON
	nodesJSON
	Upgraded     int      `json:"upgraded_nodes"`
	ControlNodes int      `json:"control_nodes"`
	Missing      []string `json:"missing"`
	Added        []string `json:"added"`
	Idle         []string `json:"not_compared"`
}

func describeNodes(s *fleet.Survey, suspects []fleet.Suspect) nodesJSON {
	out := nodesJSON{[]outlierJSON{}, []dissentJSON{}, nodeNames(s.Unfinished), nodeNames(s.Unjudged)}
	for _, o := range suspects {
		subject := subjectJSON{Name: o.Row.Name, Package: o.Row.Package, Device: o.Row.Device}
		out.Outliers = append(out.Outliers, outlierJSON{o.Node.Name, o.Node.Bus, subject, o.Row.Unit, nullable(o.Ratio), o.When})
	}
	for _, d := range s.Differences {
		out.Minorities = append(out.Minorities, dissentJSON{d.What, d.Value, d.Usual, nodeNames(d.Nodes)})
	}
	return out
}

func surveyEncoder(s *fleet.Survey, suspects []fleet.Suspect) func(*json.Encoder) error {
	return func(encoder *json.Encoder) error {
		answer := verdict.Pass
		if len(s.Unjudged) == len(s.Nodes) || len(s.Unfinished) > 0 {
			answer = verdict.Inconclusive
		}
		return encoder.Encode(surveyJSON{answer, []comparedRowJSON{}, len(s.Nodes), s.Drivers, describeNodes(s, suspects), s.Warnings})
	}
}

func rolloutEncoder(r *fleet.Rollout, v *comparisonView) func(*json.Encoder) error {
	return func(encoder *json.Encoder) error {
		out := rolloutJSON{
			v.data(), describeNodes(r.New, r.Suspects),
			len(r.Upgraded), len(r.Kept), nodeNames(r.Missing), nodeNames(r.Added), nodeNames(r.Idle),
		}
		out.Unfinished = nodeNames(r.Unfinished)
		for _, c := range r.Circumstances {
			out.Differences = append(out.Differences, differenceJSON(c.Difference))
		}
		return encoder.Encode(out)
	}
}

func suspectCSV(suspects []fleet.Suspect) *table {
	t := newTable("node", "bus", "name", "unit", "ratio", "verdict", "when", "package", "device")
	for _, s := range suspects {
		t.add(textCell(s.Node.Name), textCell(s.Node.Bus), textCell(s.Row.Name), textCell(s.Row.Unit), numberCell(s.Ratio, changeText(s.Ratio)),
			sideCell(s.Outlier), textCell(string(s.When)), textCell(s.Row.Package), textCell(s.Row.Device))
	}
	return t
}
