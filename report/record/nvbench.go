package record

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// nvbenchUnits are the summaries that become rows. The rest describe the spread within one process, or the workload.
var nvbenchUnits = map[string]string{
	"nv/cold/time/gpu/mean":                  Seconds,
	"nv/cold/time/cpu/mean":                  "cpu-" + Seconds,
	"nv/batch/time/gpu/mean":                 "batch-" + Seconds,
	"nv/cpu_only/time/cpu/mean":              Seconds,
	"nv/cold/bw/item_rate":                   "items/s",
	"nv/cpu_only/bw/item_rate":               "items/s",
	"nv/cold/bw/global/bytes_per_second":     "B/s",
	"nv/cpu_only/bw/global/bytes_per_second": "B/s",
}

// nvbenchSampleTags are the summaries that name the file of the times behind a state's mean in Seconds.
var nvbenchSampleTags = []string{"nv/json/bin:nv/cold/sample_times", "nv/json/bin:nv/cpu_only/sample_times"}

// nvbench records an exception as a skip whose reason starts so.
const nvbenchError = "Unexpected error"

const nvbenchVersion = 1

type nvbenchField struct {
	Name  string
	Value json.RawMessage
}

type nvbenchState struct {
	Name      string
	Axes      []nvbenchField `json:"axis_values"`
	Skipped   bool           `json:"is_skipped"`
	Reason    string         `json:"skip_reason"`
	Summaries []struct {
		Tag  string
		Data []nvbenchField
	}
}

func (doc *document) nvbenchMeta(section json.RawMessage) {
	var meta struct {
		Version struct{ JSON struct{ Major int } }
	}
	if json.Unmarshal(section, &meta) == nil && meta.Version.JSON.Major > nvbenchVersion {
		doc.fail(errNewer("nvbench's JSON format", meta.Version.JSON.Major, nvbenchVersion))
	}
}

func (doc *document) nvbenchDevices(section json.RawMessage) {
	var devices []struct {
		ID   int
		Name string
	}
	if json.Unmarshal(section, &devices) != nil {
		return // not nvbench's; the entries will tell
	}
	doc.gpus = map[string]string{}
	for _, d := range devices {
		doc.gpus[strconv.Itoa(d.ID)] = d.Name
	}
}

// splitByGPU returns a run for each model of GPU that has results. An index says only where
// a GPU sat that day, and the file also lists those that were not used.
func (doc *document) splitByGPU(run *Run) (runs []*Run) {
	results := map[string][]Result{}
	var models []string
	for _, r := range run.Results {
		index, _, _ := strings.Cut(Key(r.Name, "Device"), "#")
		model := doc.gpus[index]
		if results[model] = append(results[model], r); len(results[model]) == 1 && model != "" {
			models = append(models, model)
		}
	}
	if len(models) < 2 {
		run.describeMachine("gpu", strings.Join(models, ""))
		return []*Run{run}
	}
	if results[""] != nil {
		models = append(models, "")
	}
	for _, model := range models {
		part := *run
		part.Results, part.Machine = results[model], maps.Clone(run.Machine)
		part.describeMachine("gpu", model)
		runs, run.Warnings = append(runs, &part), nil // The first part tells them.
	}
	return runs
}

// nvbenchEntry gives each state one sample: its mean is what one process measured.
// [document.useSampleFiles] may replace it.
func (doc *document) nvbenchEntry(text json.RawMessage, index int) error {
	var entry struct {
		Name   string
		States []nvbenchState
	}
	if err := json.Unmarshal(text, &entry); err != nil {
		return err
	}
	for i, state := range entry.States {
		name := doc.uniqueName(entry.Name+state.path(), benchmarkID{index, i})
		switch {
		case state.Skipped && strings.HasPrefix(state.Reason, nvbenchError):
			doc.addOutcome(name, Failed, state.Reason)
		case state.Skipped:
			doc.addOutcome(name, Unsupported, state.Reason)
		case !doc.nvbenchSummaries(name, state):
			doc.warn(doc.run, doc.line, fmt.Sprintf("skipped %s, which has no mean time", excerpt(name)))
		}
	}
	return nil
}

// path turns "Device=0 T=long long" into "/Device=0/T=long long".
func (state nvbenchState) path() string {
	if state.Name == "" {
		return ""
	}
	path := "/" + state.Name
	for _, axis := range state.Axes[:min(len(state.Axes), maxMetrics)] {
		path = strings.Replace(path, " "+axis.Name+"=", "/"+axis.Name+"=", 1)
	}
	return path
}

func (doc *document) nvbenchSummaries(name string, state nvbenchState) (found bool) {
	for _, summary := range state.Summaries {
		unit := nvbenchUnits[summary.Tag]
		at := slices.IndexFunc(summary.Data, func(f nvbenchField) bool { return f.Name == "value" })
		if unit != "" && at >= 0 {
			doc.addNumber(name, unit, summary.Data[at].Value)
			found = true
		}
		if slices.Contains(nvbenchSampleTags, summary.Tag) {
			count, _ := strconv.ParseInt(nvbenchString(summary.Data, "size"), 10, 64) // a bad count gets its warning later
			doc.sampleFiles[name] = newSampleFile(nvbenchString(summary.Data, "filename"), count)
		}
	}
	return found
}

// nvbenchString returns the value of the named field, or "". nvbench writes its numbers as strings too.
func nvbenchString(fields []nvbenchField, name string) (value string) {
	for _, f := range fields {
		if f.Name == name && json.Unmarshal(f.Value, &value) == nil {
			break
		}
	}
	return value
}
