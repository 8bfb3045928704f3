package report

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/accelbench/accelbench/report/record"
)

// addEnvironment adds a line for each run, and for the page all that the runs recorded.
func (v resultsView) addEnvironment(r *Report) {
	runs := newTable("file", "driver", "node", "date", "cpu", "kernel", "governor", "note")
	var warnings list
	for _, run := range v.runs {
		var date, note string
		if !run.Date.IsZero() {
			date = run.Date.Format(time.RFC3339)
		}
		if run.Partial {
			note = "partial"
		}
		runs.add(textCell(run.Source), textCell(run.Label), textCell(run.Node), textCell(date), textCell(run.Machine["cpu"]),
			textCell(run.Machine["kernel"]), textCell(run.Machine["governor"]), textCell(note).toned(toneWarn))
		warnings = append(warnings, run.Warnings...)
	}
	r.add("Environment", runs.withoutBlankColumns())
	r.addDetail("Settings, devices and libraries", v.settingsTable())
	r.addDetail("Warnings from reading", warnings)
}

// settingsTable lists each distinct setting once, so that it stays short for thousands of like nodes.
func (v resultsView) settingsTable() *table {
	type setting struct{ scope, key, value string }
	var order []setting
	holders := map[setting][]string{}
	for _, run := range v.runs {
		note := func(scope, key, value string) {
			if s := (setting{scope, key, value}); value != "" {
				if holders[s] = append(holders[s], run.Source); len(holders[s]) == 1 {
					order = append(order, s)
				}
			}
		}
		eachSetting(run, note)
	}
	t := newTable("of", "setting", "value", "in")
	for _, s := range order {
		where := plural(len(holders[s]), "run")
		if len(v.runs) == 1 {
			where = ""
		} else if len(holders[s]) <= 2 {
			where = strings.Join(holders[s], ", ")
		}
		t.add(textCell(s.scope), textCell(s.key), textCell(s.value), textCell(where))
	}
	return t.withoutBlankColumns()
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
		note(d.Backend, "device", joinWords(" ", d.Name, parenthesised(deviceCaveat(d))))
		note(d.Backend, "id", d.ID)
		note(d.Backend, "driver", joinWords(" ", d.Driver, d.Version))
		noteAll(d.Backend, d.Details)
		for _, library := range d.Libraries {
			note(d.Backend, "library", joinWords(" ", library.Path, parenthesised(library.Build)))
		}
	}
}
