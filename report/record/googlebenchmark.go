package record

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// googleUnits are the units of the counters that Google Benchmark itself defines.
var googleUnits = map[string]string{
	"bytes_per_second": "B/s",
	"items_per_second": "items/s",
	"allocs_per_iter":  "allocs/op",
	"max_bytes_used":   "peak-B",
}

// googleFields are the numbers of an entry that are not counters.
var googleFields = []string{
	"family_index", "per_family_instance_index", "repetitions", "repetition_index",
	"threads", "iterations", "real_time", "cpu_time",
}

// googleNotes holds what a document had that gave no sample.
type googleNotes struct {
	counters map[string]bool
	// aggregates holds each benchmark's median, or else its mean.
	aggregates map[string]googleTimes
}

// googleTimes is an entry that has a valid time.
type googleTimes struct {
	unit   string
	fields map[string]json.RawMessage
}

func (doc *document) googleContext(section json.RawMessage) {
	var context map[string]json.RawMessage
	if json.Unmarshal(section, &context) != nil {
		return // not Google Benchmark's; the entries will tell
	}
	doc.run.Config = map[string]string{}
	for key, raw := range context {
		// Strings include the user's own --benchmark_context=key=value.
		var value string
		if json.Unmarshal(raw, &value) == nil && value != "" {
			doc.run.Config[key] = value
		}
	}
	if err := checkDate(doc.run.Config["date"]); err != nil {
		doc.warn(doc.run, doc.line, err.Error())
	}
	doc.run.Node = cmp.Or(doc.run.Config["node"], doc.run.Config["host_name"])
	doc.run.describeMachine("cpus", string(context["num_cpus"]))
}

func (doc *document) googleEntry(text json.RawMessage, fields map[string]json.RawMessage) error {
	var entry struct {
		Name         string
		RunName      string `json:"run_name"`
		RunType      string `json:"run_type"`
		Family       int    `json:"family_index"`
		Instance     int    `json:"per_family_instance_index"`
		TimeUnit     string `json:"time_unit"`
		Errored      bool   `json:"error_occurred"`
		ErrorMessage string `json:"error_message"`
		Skipped      bool
		SkipMessage  string `json:"skip_message"`
	}
	if err := json.Unmarshal(text, &entry); err != nil {
		return err
	}
	name, timeUnit := entry.Name, cmp.Or(entry.TimeUnit, "ns")
	_, isTime := timeScales[timeUnit]
	unique := func(name string) string { return doc.uniqueName(name, benchmarkID{entry.Family, entry.Instance}) }
	switch {
	case name == "":
		return errors.New("it has no name")
	case entry.Errored:
		doc.addOutcome(unique(cmp.Or(entry.RunName, name)), Failed, entry.ErrorMessage)
	case entry.Skipped:
		doc.addOutcome(unique(cmp.Or(entry.RunName, name)), Unsupported, entry.SkipMessage)
	case fields["big_o"] != nil || fields["rms"] != nil && fields["real_time"] == nil:
		// A complexity fit is over a whole family, whose members have entries of their own.
	case entry.RunType == "aggregate" && !strings.HasSuffix(name, "_mean") && !strings.HasSuffix(name, "_median"):
		// It describes the spread, which the samples show or else nothing can use.
	case entry.RunType == "" && aggregatedName(name) != name && doc.byPackage[""][aggregatedName(name)] != nil:
		// Files from before run_type mark an aggregate by its name alone.
	case fields["real_time"] == nil:
		return fmt.Errorf("%s has no real_time", excerpt(name))
	case !isTime:
		return fmt.Errorf("%s has the unknown time_unit %s", excerpt(name), excerpt(timeUnit))
	case entry.RunType == "aggregate":
		owner := unique(cmp.Or(entry.RunName, aggregatedName(name)))
		if _, seen := doc.google.aggregates[owner]; !seen || strings.HasSuffix(name, "_median") {
			doc.google.aggregates[owner] = googleTimes{timeUnit, fields}
		}
	default:
		doc.addGoogleSample(unique(name), googleTimes{timeUnit, fields})
	}
	return nil
}

func (doc *document) addGoogleSample(name string, t googleTimes) {
	doc.addNumber(name, t.unit+"/op", t.fields["real_time"])
	if cpu := t.fields["cpu_time"]; cpu != nil {
		doc.addNumber(name, "cpu-"+t.unit+"/op", cpu)
	}
	doc.googleCounters(name, t.fields)
}

// ownClock matches the name of a benchmark that asked to be measured by its manual or real time.
var ownClock = regexp.MustCompile(`/(manual|real)_time(/|#|$)`)

// markAdvisory marks the CPU time of such benchmarks, which is mostly that of a thread that waits.
func markAdvisory(results []Result) {
	for i, r := range results {
		results[i].Advisory = r.Advisory || r.Unit == "cpu-"+Seconds && ownClock.MatchString(r.Name)
	}
}

func aggregatedName(name string) string {
	for _, suffix := range []string{"_mean", "_median", "_stddev", "_cv"} {
		if stem, ok := strings.CutSuffix(name, suffix); ok {
			return stem
		}
	}
	return name
}

// googleCounters reads a counter only if its name says which way is better.
// The file does not, and a guess would report a gain as a regression.
func (doc *document) googleCounters(name string, fields map[string]json.RawMessage) {
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		number := fields[key]
		switch {
		case slices.Contains(googleFields, key):
		case googleUnits[key] != "":
			doc.addNumber(name, googleUnits[key], number)
		case doc.directions.of(key) == rate:
			doc.addNumber(name, oneField(key), number)
		case isDigit(number[0]) || number[0] == '-':
			doc.google.counters[key] = true
		}
	}
}

// useGoogleAggregates gives one sample to each benchmark that has nothing but aggregates,
// and warns of them and of the counters that were left out.
func (doc *document) useGoogleAggregates() {
	var alone []string
	for _, name := range slices.Sorted(maps.Keys(doc.google.aggregates)) {
		if doc.byPackage[""][name] == nil {
			alone = append(alone, name)
			doc.addGoogleSample(name, doc.google.aggregates[name])
		}
	}
	if len(alone) > 0 {
		doc.warn(doc.run, 0, fmt.Sprintf("only aggregates for %s, which count as one sample: run without --benchmark_report_aggregates_only", excerpt(strings.Join(alone, ", "))))
	}
	if counters := slices.Sorted(maps.Keys(doc.google.counters)); len(counters) > 0 {
		doc.warn(doc.run, 0, fmt.Sprintf(`skipped the counters %s, which do not say whether more is better; a name that ends in "/s" or "_per_second" does`, excerpt(strings.Join(counters, ", "))))
	}
}
