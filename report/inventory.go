package report

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/report/record"
)

// An Inventory is one backend's devices, or the reason why it has none.
type Inventory struct {
	Backend string
	Devices []record.Device
	Reason  string
}

type deviceJSON struct {
	Backend   string            `json:"backend"`
	Name      string            `json:"name"`
	Driver    string            `json:"driver"`
	Available bool              `json:"available"`
	Reason    string            `json:"reason"`
	Software  bool              `json:"software"`
	Index     *int              `json:"index,omitempty"`
	Type      string            `json:"type,omitempty"`
	ID        string            `json:"id,omitempty"`
	Details   map[string]string `json:"details,omitempty"`
}

// Devices shows what each backend can run on.
func Devices(backends []Inventory) *Report {
	all := newTable("backend", "index", "kind", "name", "driver", "reason")
	r := &Report{title: "Devices", csv: func() *table { return all }}
	present := newTable("backend", "index", "kind", "name", "driver")
	var absent, details list
	var entries []deviceJSON
	for _, b := range backends {
		if len(b.Devices) == 0 {
			absent = append(absent, b.Backend+": "+b.Reason)
			entries = append(entries, deviceJSON{Backend: b.Backend, Reason: b.Reason})
			all.add(textCell(b.Backend), cell{}, cell{}, cell{}, cell{}, textCell(b.Reason))
		}
		for i, d := range b.Devices {
			kind, driver := d.Type, strings.TrimSpace(d.Driver+" "+d.Version)
			if d.Software {
				kind = "software (CPU)"
			}
			row := []cell{textCell(b.Backend), countCell(i), textCell(kind), textCell(d.Name), textCell(driver)}
			present.add(row...)
			all.add(append(row, cell{})...)
			entries = append(entries, deviceJSON{b.Backend, d.Name, driver, true, "", d.Software, &i, d.Type, d.ID, d.Details})
			var facts []string
			for _, key := range slices.Sorted(maps.Keys(d.Details)) {
				facts = append(facts, key+" "+d.Details[key])
			}
			if facts != nil {
				details = append(details, b.Backend+" "+countCell(i).text+": "+strings.Join(facts, "; "))
			}
		}
	}
	r.add("Available", present)
	r.add("Details", details)
	r.add("Not available", absent)
	r.json = func(e *json.Encoder) error {
		return e.Encode(map[string][]deviceJSON{"devices": entries})
	}
	return r
}

// A Listing is one case, with the benchmarks and checks that it has on this machine.
type Listing struct {
	Name       string   `json:"name"`
	Summary    string   `json:"summary"`
	Benchmarks []string `json:"benchmarks"`
}

// List shows what can be measured.
func List(cases []Listing) *Report {
	names := newTable("name")
	r := &Report{title: "Cases and benchmarks", csv: func() *table { return names }}
	summaries := newTable("case", "here", "measures")
	for _, c := range cases {
		summaries.add(textCell(c.Name), countCell(len(c.Benchmarks)), textCell(c.Summary))
		for _, name := range c.Benchmarks {
			names.add(textCell(name))
		}
	}
	r.add("Benchmarks and checks on this machine", names)
	r.add("Cases", summaries)
	r.json = func(e *json.Encoder) error { return e.Encode(map[string][]Listing{"cases": cases}) }
	return r
}
