package results

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/accelbench/accelbench/report/internal/page"
	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/record"
)

// addEnvironment adds a line for each run. The HTML page also gets every setting that the runs recorded.
func (v resultsView) addEnvironment(doc *page.Document) {
	runs := page.NewTable("file", "driver", "node", "date", "cpu", "kernel", "governor", "note")
	var warnings page.List
	for _, run := range v.runs {
		var date, note string
		if !run.Date.IsZero() {
			date = run.Date.Format(time.RFC3339)
		}
		if run.Partial {
			note = "partial"
		}
		runs.Add(page.TextCell(run.Source), page.TextCell(run.Label), page.TextCell(run.Node), page.TextCell(date), page.TextCell(run.Machine["cpu"]),
			page.TextCell(run.Machine["kernel"]), page.TextCell(run.Machine["governor"]), page.TextCell(note).WithTone(page.Warn))
		warnings = append(warnings, run.Warnings...)
	}
	doc.Add("Environment", runs.WithoutBlankColumns())
	doc.AddDetail("Settings, devices and libraries", v.settingsTable())
	doc.AddDetail("Warnings from reading", warnings)
}

// settingsTable lists each distinct setting once, so that it stays short for thousands of similar nodes.
func (v resultsView) settingsTable() *page.Table {
	type setting struct{ scope, key, value, file string }
	var all []setting
	for _, run := range v.runs {
		eachSetting(run, func(scope, key, value string) { all = append(all, setting{scope, key, value, run.Source}) })
	}
	all = view.Filter(all, func(s setting) bool { return s.value != "" })
	t := page.NewTable("of", "setting", "value", "in")
	for _, same := range pool.GroupBy(all, func(s setting) [3]string { return [3]string{s.scope, s.key, s.value} }) {
		s, where := same[0], view.Plural(len(same), "run")
		if len(v.runs) == 1 {
			where = ""
		} else if len(same) <= 2 {
			where = strings.Join(view.Map(same, func(s setting) string { return s.file }), ", ")
		}
		t.Add(page.TextCell(s.scope), page.TextCell(s.key), page.TextCell(s.value), page.TextCell(where))
	}
	return t.WithoutBlankColumns()
}

func eachSetting(run *record.Run, note func(scope, key, value string)) {
	noteAll := func(scope string, settings map[string]string) {
		for _, key := range slices.Sorted(maps.Keys(settings)) {
			note(scope, key, settings[key])
		}
	}
	note("accelbench", "version", run.Tool)
	note("accelbench", "--driver", run.Driver)
	note("accelbench", "flags", strings.Join(run.Flags, " "))
	noteAll("machine", run.Machine)
	noteAll("environment", run.Env)
	noteAll("file", run.Config)
	for _, d := range run.Devices {
		note(d.Backend, "device", view.DeviceName(d))
		note(d.Backend, "id", d.ID)
		note(d.Backend, "driver", pool.DriverName(d.Driver, d.Version))
		noteAll(d.Backend, d.Details)
		for _, name := range slices.Sorted(maps.Keys(d.Limits)) {
			note(d.Backend, name, strconv.FormatUint(d.Limits[name], 10))
		}
		note(d.Backend, "extensions", strings.Join(d.Extensions, " "))
		for _, library := range d.Libraries {
			note(d.Backend, "library", view.Join(" ", library.Path, view.Parenthesised(library.Build)))
		}
	}
}
