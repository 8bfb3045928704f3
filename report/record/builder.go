package record

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// A builder collects one run while its input is being read.
type builder struct {
	run *Run
	table
	facts unitMetadata
	// outcomes wait for the end of the input, when it is known how their names are spelled in the table.
	outcomes []pendingOutcome
}

// A pendingOutcome is an outcome that has been read but not yet attached to its benchmark.
type pendingOutcome struct {
	outcomeRecord
	pkg string
	// printed is set for the testing package's "--- FAIL" and "--- SKIP", which it repeats for each parent.
	printed bool
}

func (d *builder) finish(suffix string, rd *reader) *Run {
	d.applyOutcomes(suffix, rd.names)
	run := d.run
	run.Results = d.results(d.facts, rd.directions, suffix)
	if run.Format > 0 {
		// Every unit of accelbench's own cases is a rate or a cost. A user's program chooses its own.
		for i := range run.Results {
			r := &run.Results[i]
			r.GuessedDirection = r.GuessedDirection && len(run.Command) > 0 && (Key(r.Name, "metric") != "" || Key(r.Name, "bench") != "")
		}
		run.detachEvidence()
		if len(run.Command) > 0 {
			run.attachSteps()
		}
	}
	run.Node = cmp.Or(run.Node, run.Config["node"])
	run.Label = cmp.Or(run.Label, run.Config["driver"])
	if run.Date.IsZero() {
		run.Date = parseDate(run.Config["date"])
	}
	run.describeMachine("cpu", run.Config["cpu"])
	run.describeMachine("gomaxprocs", strings.TrimPrefix(suffix, "-"))
	return run
}

func (d *builder) applyOutcomes(suffix string, names interner) {
	type key struct{ pkg, name string }
	explained := map[key]bool{}
	explain := func(pkg, name string, itself bool) {
		explained[key{pkg, name}] = explained[key{pkg, name}] || itself
		for i := range min(len(name), maxShortLine) {
			if name[i] == '/' {
				explained[key{pkg, name[:i]}] = true
			}
		}
	}
	for _, e := range d.outcomes {
		if e.Outcome.Bad() {
			explain(e.pkg, e.Name, !e.printed)
		}
	}
	for _, f := range d.run.Findings {
		if f.Status == Fail {
			explain("", f.Name, true)
		}
	}
	for _, e := range d.outcomes {
		name := e.Name
		if e.printed {
			name = strings.TrimSuffix(name, suffix)
			if explained[key{e.pkg, name}] {
				continue
			}
		}
		d.lookup(e.pkg, []byte(name+suffix), names).end(e.outcomeRecord)
	}
}

// describeMachine adds a fact that the header did not give.
func (r *Run) describeMachine(key, value string) {
	if value == "" || r.Machine[key] != "" {
		return
	}
	if r.Machine == nil {
		r.Machine = map[string]string{}
	}
	r.Machine[key] = value
}

// dateLayouts leave out 01/02/2024, which means two different days.
var dateLayouts = []string{
	time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", "2006-01-02T15:04",
	"2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05 -0700", "2006-01-02 15:04:05 -0700 MST", time.DateTime, "2006-01-02 15:04",
	time.DateOnly, "2006/01/02 15:04:05", "2006/01/02", "20060102T150405Z0700", "20060102T150405", "20060102",
	time.UnixDate, time.ANSIC, time.RFC1123Z, time.RFC1123,
}

// parseDate returns the zero time for what is not a date.
func parseDate(text string) time.Time {
	if text != "" {
		for _, layout := range dateLayouts {
			if date, err := time.Parse(layout, text); err == nil {
				return date
			}
		}
	}
	return time.Time{}
}

func checkDate(text string) error {
	if text != "" && parseDate(text).IsZero() {
		return fmt.Errorf("cannot order runs by the date %s: write it as 2006-01-02 or 2006-01-02T15:04:05Z", excerpt(text))
	}
	return nil
}
