// Package inventory builds the reports of "accelbench devices" and "accelbench list".
package inventory

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/report/internal/page"
	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/record"
)

// A Backend lists the devices of one backend, or the reason why it has none.
type Backend struct {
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
func Devices(backends []Backend) *page.Document {
	all := page.NewTable("backend", "index", "kind", "name", "driver", "reason")
	doc := &page.Document{Title: "Devices", CSV: func() *page.Table { return all }}
	present := page.NewTable("backend", "index", "kind", "name", "driver")
	var absent, details page.List
	var entries []deviceJSON
	for _, b := range backends {
		if len(b.Devices) == 0 {
			absent = append(absent, b.Backend+": "+b.Reason)
			entries = append(entries, deviceJSON{Backend: b.Backend, Reason: b.Reason})
			all.Add(page.TextCell(b.Backend), page.Cell{}, page.Cell{}, page.Cell{}, page.Cell{}, page.TextCell(b.Reason))
		}
		for i, d := range b.Devices {
			kind, driver := d.Type, pool.DriverName(d.Driver, d.Version)
			if d.Software {
				kind = "software (CPU)"
			}
			row := []page.Cell{page.TextCell(b.Backend), page.CountCell(i), page.TextCell(kind), page.TextCell(d.Name), page.TextCell(driver)}
			present.Add(row...)
			all.Add(append(row, page.Cell{})...)
			entries = append(entries, deviceJSON{b.Backend, d.Name, driver, true, "", d.Software, &i, d.Type, d.ID, d.Details})
			facts := view.Map(slices.Sorted(maps.Keys(d.Details)), func(key string) string { return key + " " + d.Details[key] })
			if len(facts) > 0 {
				details = append(details, b.Backend+" "+page.CountCell(i).Text+": "+strings.Join(facts, "; "))
			}
		}
	}
	doc.Add("Available", present)
	doc.Add("Details", details)
	doc.Add("Not available", absent)
	doc.JSON = func(e *json.Encoder) error { return e.Encode(map[string][]deviceJSON{"devices": entries}) }
	return doc
}

// A Case is one case, with the benchmarks and checks that it has on this machine.
type Case struct {
	Name       string   `json:"name"`
	Summary    string   `json:"summary"`
	Benchmarks []string `json:"benchmarks"`
}

// List shows what can be measured.
func List(cases []Case) *page.Document {
	names := page.NewTable("name")
	doc := &page.Document{Title: "Cases and benchmarks", CSV: func() *page.Table { return names }}
	summaries := page.NewTable("case", "here", "measures")
	for _, c := range cases {
		summaries.Add(page.TextCell(c.Name), page.CountCell(len(c.Benchmarks)), page.TextCell(c.Summary))
		for _, name := range c.Benchmarks {
			names.Add(page.TextCell(name))
		}
	}
	doc.Add("Benchmarks and checks on this machine", names)
	doc.Add("Cases", summaries)
	title, digest := listDigest(cases)
	doc.AddDigest(title, 1, digest)
	doc.JSON = func(e *json.Encoder) error { return e.Encode(map[string][]Case{"cases": cases}) }
	return doc
}

// listDigest names the benchmarks if they fit a screen, or else their cases, or else their families.
func listDigest(cases []Case) (title string, b page.Block) {
	const room = 30
	cases = view.Filter(cases, func(c Case) bool { return len(c.Benchmarks) > 0 })
	names := slices.Concat(view.Map(cases, func(c Case) []string { return c.Benchmarks })...)
	if title = fmt.Sprintf("%d benchmarks and checks on this machine", len(names)); len(names) <= room {
		return title, page.Sentences(names)
	}
	title += "; --bench narrows the list"
	counted := func(c Case) string { return fmt.Sprintf("%s (%d)", c.Name, len(c.Benchmarks)) }
	if len(cases) <= room/2 {
		return title, page.List(view.Map(cases, func(c Case) string { return counted(c) + ": " + c.Summary }))
	}
	return title, page.List(view.Map(pool.GroupBy(cases, func(c Case) string { return view.FamilyName(c.Name) }), func(family []Case) string {
		return view.FamilyName(family[0].Name) + ": " + strings.Join(view.Map(family, counted), ", ")
	}))
}
