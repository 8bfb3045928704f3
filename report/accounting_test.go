package report_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/internal/testing/simulated"
	"github.com/accelbench/accelbench/report"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
	"github.com/accelbench/accelbench/report/verdict"
)

var usualGate = verdict.Options{Threshold: verdict.DefaultThreshold}

// wantOnScreen checks a report's verdict and its first screen with the warnings, however that breaks its lines.
func wantOnScreen(t *testing.T, r *report.Report, err error, gate verdict.Gate, texts ...string) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	var screen strings.Builder
	if err := r.WriteScreen(&screen, 24, 100); err != nil {
		t.Fatal(err)
	}
	screen.WriteString(strings.Join(r.Warnings, "\n"))
	for _, text := range texts {
		if r.Verdict != gate || !strings.Contains(strings.Join(strings.Fields(screen.String()), " "), text) {
			t.Errorf("want %q and %q, got %q and:\n%s", gate, text, r.Verdict, &screen)
		}
	}
}

func TestFleetAccountsForEveryNodesDevice(t *testing.T) {
	const nodes, upgraded = 10, 6
	software := func(run *record.Run) {
		run.Devices[0].Type, run.Devices[0].ID, run.Devices[0].Software = "cpu", "Simulated CPU", true
	}
	unload := func(run *record.Run) {
		run.Devices, run.Results = []record.Device{{Backend: "host", Type: "cpu", ID: "Simulated CPU", Software: true}}, nil
	}
	for name, c := range map[string]struct {
		alter func(old, new []*record.Run)
		gate  verdict.Gate
		want  string
	}{
		"an upgraded node fell back": {func(_, new []*record.Run) { software(new[1]) }, verdict.Fail, "on 1 of 10 nodes (sim0001): the device fell back"},
		"a control fell back":        {func(_, new []*record.Run) { software(new[8]) }, verdict.Fail, "on 1 of 10 nodes (sim0008): the device fell back"},
		"no driver is left":          {func(_, new []*record.Run) { unload(new[1]) }, verdict.Fail, "no longer runs"},
		"a driver crashes as it loads": {func(_, new []*record.Run) {
			unload(new[1])
			new[1].Results = []record.Result{{Name: harness.LoadRow("cuda"), Unit: record.Seconds, Outcome: record.Crashed}}
		}, verdict.Fail, "now crashes"},
		"two ranks fell back": {func(old, new []*record.Run) {
			for i := range 2 {
				old[i].Node, new[i].Node, old[i].Devices[0].Details = "twin", "twin", map[string]string{"bus": fmt.Sprint(i)}
				software(new[i])
			}
		}, verdict.Fail, "the device fell back"},
		"only checks, all gone": {func(old, new []*record.Run) {
			old[1].Results, old[1].Findings, new[1].Results = nil, []record.Finding{{Name: "IPC/check/backend=cuda", Status: record.Pass}}, nil
		}, verdict.Fail, "IPC/check"},
		"a control lost one of its GPUs": {func(old, new []*record.Run) {
			old[8].Devices[0].Details, new[8].Devices[0].Details = map[string]string{harness.DeviceCount: "8"}, map[string]string{harness.DeviceCount: "7"}
		}, verdict.Fail, "(sim0008): the driver lists 7 of its 8 devices"},
		"a unit is gone": {func(old, _ []*record.Run) {
			for _, run := range old {
				tail := run.Results[0]
				tail.Unit = "p99-sec/op"
				run.Results = append(run.Results, tail)
			}
		}, verdict.Pass, "p99-sec/op is not compared"},
		"only the kernel module of a few is new": {func(old, new []*record.Run) {
			for i := range new {
				old[i].Devices[0].Details, new[i].Devices[0].Details = map[string]string{"kernel driver": "6.8"}, map[string]string{"kernel driver": "6.8"}
				if new[i].Devices[0].Version = "1"; i < 2 {
					new[i].Devices[0].Details["kernel driver"] = "6.10"
					for round := range new[i].Results[0].Samples {
						new[i].Results[0].Samples[round] *= 3
					}
				}
			}
		}, verdict.Fail, "3 times slower"},
		"another GPU": {func(_, new []*record.Run) { new[2].Devices[0].ID = "other" }, verdict.Pass, "and is accelerator other, on sim0002"},
		"the controls moved too": {func(_, new []*record.Run) {
			for _, run := range new {
				for i := range run.Results[0].Samples {
					run.Results[0].Samples[i] *= 3
				}
			}
		}, verdict.Pass, "The control nodes moved too, on 1 row"},
	} {
		t.Run(name, func(t *testing.T) {
			f, level := simulated.Typical(1, nodes, 2, 10), func(int) float64 { return 1 }
			var old, new []*record.Run
			for node := range nodes {
				version := map[bool]string{true: "2", false: "1"}[node < upgraded]
				old, new = append(old, f.Run(node, 0, "1", level)), append(new, f.Run(node, 1, version, level))
			}
			c.alter(old, new)
			r, err := report.Rollout(old, new, usualGate)
			wantOnScreen(t, r, err, c.gate, c.want)
		})
	}
}

// nvbenchRuns reads a file with one state on each GPU, in the order of their indexes. The model Slow takes ten times as long.
func nvbenchRuns(t *testing.T, source string, models ...string) []*record.Run {
	var devices, states []string
	for i, model := range models {
		time := map[bool]int{true: 10, false: 1}[model == "Slow"]
		devices = append(devices, fmt.Sprintf(`{"id": %d, "name": %q}`, i, model))
		states = append(states, fmt.Sprintf(`{"name": "Device=%d", "summaries": [{"tag": "nv/cold/time/gpu/mean", "data": [{"name": "value", "value": "%d"}]}]}`, i, time))
	}
	text := fmt.Sprintf(`{"benchmarks": [{"name": "scan", "states": [%s]}], "devices": [%s]}`, strings.Join(states, ","), strings.Join(devices, ","))
	runs, err := record.Read(strings.NewReader(text), source)
	if err != nil {
		t.Fatal(err)
	}
	return runs
}

func TestAGPUIsKnownByItsModel(t *testing.T) {
	for models, want := range map[string]string{
		"Slow Fast":  "Fast 1, Slow 1",
		"Fast Other": "Fast 1, Other new, Slow missing",
		"Other Fast": "Fast 1, Other new, Slow missing",
		"Slow":       "Fast missing, Slow 1",
	} {
		c, err := verdict.Compare(nvbenchRuns(t, "old", "Fast", "Slow"), nvbenchRuns(t, "new", strings.Fields(models)...), usualGate)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, row := range c.Rows {
			if row.Verdict == verdict.Undecided {
				row.Verdict = verdict.Verdict(fmt.Sprint(row.Ratio))
			}
			got = append(got, row.Device+" "+string(row.Verdict))
		}
		if slices.Sort(got); strings.Join(got, ", ") != want {
			t.Errorf("against %s: got %q, want %q", models, got, want)
		}
	}

	r, err := report.Compare(nvbenchRuns(t, "old", "Slow"), nvbenchRuns(t, "new", "Fast"), usualGate)
	wantOnScreen(t, r, err, verdict.Inconclusive, "The gpu was Slow, and is Fast")

	var nights []*record.Run
	for night := range 12 {
		nights = append(nights, nvbenchRuns(t, fmt.Sprint(night), map[bool]string{true: "Fast", false: "Slow"}[night < 6])...)
	}
	r, err = report.History(nights, report.HistoryOptions{Threshold: verdict.DefaultThreshold})
	wantOnScreen(t, r, err, "", "no change found", "devices are kept apart")
}

func TestHistoryNamesALostDevice(t *testing.T) {
	vulkan := record.Device{Backend: "vulkan", Name: "Big GPU", Type: "gpu", ID: "1:1", Driver: "Other"}
	for name, c := range map[string]struct {
		alter func(night int, run *record.Run)
		want  []string
	}{
		"the system lost it": {func(_ int, run *record.Run) { run.Driver = "system" }, []string{"1 lost device", "night3, after night2: on vulkan, there is no device in place of Big GPU"}},
		"a prefix lost it":   {func(night int, run *record.Run) { run.Driver = fmt.Sprint("/opt/v", night) }, []string{"1 lost device"}},
		"another node":       {func(night int, run *record.Run) { run.Node = fmt.Sprint(night / 3) }, []string{"no change found"}},
		"left out":           {func(night int, run *record.Run) { run.Flags = []string{"--backend=cuda"}[:night/3] }, []string{"no change found"}},
		"another vendor": {func(night int, run *record.Run) {
			run.Driver, run.Devices[0].Driver = fmt.Sprint("/opt/", night/3), fmt.Sprint("Vendor", night/3)
		}, []string{"no change found"}},
	} {
		t.Run(name, func(t *testing.T) {
			var nights []*record.Run
			for night := range 6 {
				run := simulated.Fleet{Rows: 1, Rounds: 8}.Run(0, night, "1", func(int) float64 { return 1 })
				if run.Source = fmt.Sprint("night", night); night < 3 {
					run.Devices = append(run.Devices, vulkan)
				}
				c.alter(night, run)
				nights = append(nights, run)
			}
			r, err := report.History(nights, report.HistoryOptions{Threshold: verdict.DefaultThreshold})
			wantOnScreen(t, r, err, "", c.want...)
		})
	}
}

func TestHistoryPutsPreReleasesFirst(t *testing.T) {
	var text strings.Builder
	for _, v := range []struct {
		version string
		time    float64
	}{{"4.3", 200}, {"4.2.0", 200}, {"4.2.0b2", 100}, {"4.3-SNAPSHOT", 200}, {"4.1.0", 100}} {
		fmt.Fprintln(&text, "driver: example", v.version)
		for i := range 10 {
			fmt.Fprintln(&text, "BenchmarkOpen 1", v.time+float64(i)/10, "ns/op")
		}
	}
	runs, err := record.Read(strings.NewReader(text.String()), "runs")
	if err != nil {
		t.Fatal(err)
	}
	r, err := report.History(runs, report.HistoryOptions{By: "driver", Threshold: verdict.DefaultThreshold})
	wantOnScreen(t, r, err, "", "got worse with example 4.2.0 example 4.2.0, after 4.2.0b2:", "example: 4.1.0 → 4.2.0b2 → 4.2.0 → 4.3-SNAPSHOT → 4.3")
}

func TestBisectListsWhatIsWaived(t *testing.T) {
	rules, err := verdict.ParseRules("rules", "waive Simulated/case0//size=64$ until 2999-01-01 known")
	if err != nil {
		t.Fatal(err)
	}
	side := func(driver int) []*record.Run {
		run := simulated.Fleet{Rows: 2, Rounds: 32, RoundNoise: 0.005}.Run(0, driver, "1", func(row int) float64 { return float64(1 + driver*(1-row)) })
		run.Pair = "pair"
		return []*record.Run{run}
	}
	r, err := report.Bisect(report.Bisection{
		Labels: []string{"a", "b", "c"},
		Loads:  func(int) (bool, error) { return true, nil },
		Compare: func(old, new int, _ []string) (*verdict.Comparison, error) {
			return verdict.Compare(side(old), side(new), verdict.Options{Threshold: verdict.DefaultThreshold, Rules: rules})
		},
	})
	wantOnScreen(t, r, err, verdict.Pass, "apart from 1 waived change", "3 times slower with size=64 (waived: known")
	var out strings.Builder
	if err := r.Write(&out, report.JSON); err != nil || !strings.Contains(out.String(), `"reason": "waived: known`) {
		t.Errorf("%v:\n%s", err, &out)
	}
}

func TestBisectionOrder(t *testing.T) {
	const refused = "refused"
	for given, want := range map[string]string{
		"driver-1 driver-10 driver-2":                   "driver-1 driver-2 driver-10",
		"system d-1.10 d-1.9 mine":                      "system d-1.9 d-1.10 mine",
		"4.2.0 4.2.0b2":                                 "4.2.0b2 4.2.0",
		"/a1b2c3d/v10/lib.so /a1b2c3d/v9/lib.so system": "/a1b2c3d/v9/lib.so /a1b2c3d/v10/lib.so system",
		"v1 v2 v10":                                     "v1 v2 v10",
		"new old":                                       "new old",
		"pocl-7 intel-2024 mesa-3":                      "pocl-7 intel-2024 mesa-3",
		"b-9fa1b2c b-7654321 b-1234567":                 "b-9fa1b2c b-7654321 b-1234567",
		"v3 v2 v1":                                      refused,
		"v1 v3 v2":                                      refused,
	} {
		labels := strings.Fields(given)
		order, err := report.BisectionOrder(labels)
		var got []string
		for _, i := range order {
			got = append(got, labels[i])
		}
		if err != nil {
			got = []string{refused}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q (%v), want %s", given, got, err, want)
		}
	}
}
