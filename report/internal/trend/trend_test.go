package trend

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
)

const (
	row     = "Alloc/crowded/backend=opencl"
	hostRow = "Alloc/crowded/backend=host"
	control = "Harness/control/backend=host/work=arithmetic"
)

func timed(name string, level float64) record.Result {
	samples := noisy(rand.New(rand.NewPCG(uint64(len(name)), uint64(1e6*level))), 20, 0.003)
	scale(samples, level/100)
	return record.Result{Name: name, Unit: record.Seconds, Outcome: record.OK, Samples: samples}
}

// invented returns a run in which row takes level. The device's name follows the version, as real ones may.
func invented(driver, version string, level float64) *record.Run {
	return &record.Run{
		Header: record.Header{Format: 1, Method: harness.Method, Machine: map[string]string{"cpu": "X"}},
		Source: driver + "-" + version + ".txt",
		Devices: []record.Device{
			{Backend: "host", Type: "cpu", ID: "X", Driver: "libc", Version: "2"},
			{Backend: "opencl", Name: "cpu-" + version, Type: "cpu", ID: "X", Software: true, Driver: driver, Version: version},
		},
		Results: []record.Result{timed(row, level), timed(hostRow, 1), timed(control, 1)},
	}
}

func nightly(levels ...float64) []*record.Run {
	var runs []*record.Run
	for day, level := range levels {
		run := invented("A", "1", level)
		run.Date, run.Source = time.Date(2030, 1, 1+day, 0, 0, 0, 0, time.UTC), fmt.Sprint(day, ".txt")
		runs = append(runs, run)
	}
	return runs
}

// story tells each track with several points, as in "A 1,2: ×2.0@2 ?×0.5@3".
func story(t *testing.T, runs []*record.Run, options Options) string {
	t.Helper()
	options.Threshold = 0.05
	h, err := Follow(runs, options)
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, track := range h.Tracks {
		if len(track.Points) < 2 || track.Backend == "host" {
			continue
		}
		line := fmt.Sprintf("%s %s..%s:", track.Driver, track.Points[0].Label, track.Points[len(track.Points)-1].Label)
		tell := func(prefix string, changes ...Change) {
			for _, c := range changes {
				line += fmt.Sprintf(" %s×%.1f@%s", prefix, c.Ratio(), track.Points[c.Index].Label)
			}
		}
		for _, s := range track.Series {
			tell("", s.Changes...)
			tell("?", s.Unconfirmed...)
			if s.Creep != nil {
				tell("creep", *s.Creep)
			}
		}
		for _, p := range track.Points {
			for _, outcome := range p.Outcomes {
				line += fmt.Sprintf(" %s@%s", outcome.Verdict, p.Label)
			}
			for _, finding := range p.Findings {
				line += fmt.Sprintf(" check-%s@%s", finding.Verdict, p.Label)
			}
		}
		lines = append(lines, strings.TrimSpace(line))
	}
	return strings.Join(lines, "; ")
}

func TestHistories(t *testing.T) {
	altered := func(runs []*record.Run, alter func(i int, run *record.Run)) []*record.Run {
		for i, run := range runs {
			alter(i, run)
		}
		return runs
	}
	versions := func(levels ...float64) []*record.Run {
		return altered(nightly(levels...), func(i int, run *record.Run) { run.Devices[1].Version = fmt.Sprint(i + 1) })
	}
	twoNodes := func() []*record.Run {
		return altered(versions(1, 1, 2, 2), func(i int, run *record.Run) { run.Node = fmt.Sprint("n", i/2) })
	}
	keyed := func(labels ...string) []*record.Run {
		return altered(nightly(1, 1, 2), func(i int, run *record.Run) { run.Config = map[string]string{"key": labels[i]} })
	}
	reversed := nightly(1, 1, 1, 2, 2, 2)
	slices.Reverse(reversed)

	for name, test := range map[string]struct {
		runs    []*record.Run
		options Options
		want    string
	}{
		"versions are numbers": {
			runs: []*record.Run{invented("A", "580.105", 2), invented("A", "580.9", 1), invented("A", "580.65", 6)},
			want: "A 580.9..580.105: ×6.0@580.65 ×0.3@580.105",
		},
		"drivers are no versions of each other": {
			runs: []*record.Run{invented("A", "1", 1), invented("B", "2", 9), invented("A", "3", 1), invented("B", "4", 18)},
			want: "A 1..3:; B 2..4: ×2.0@4",
		},
		"runs of one version are pooled": {
			runs: []*record.Run{invented("A", "1", 1), invented("A", "2", 2), invented("A", "1", 1.001)},
			want: "A 1..2: ×2.0@2",
		},
		"builds of one version are not": {
			runs: altered(versions(1, 1, 2), func(i int, run *record.Run) {
				run.Devices[1].Version, run.Devices[1].Libraries = fmt.Sprint(min(i+1, 2)), []record.Library{{Path: "a.so", Build: fmt.Sprint("b", 9-i)}}
			}),
			want: "A 1..2 (build b7): ×2.0@2 (build b7)",
		},
		"hashes go by date": {runs: keyed("f00ba12", "9876543", "0abc123"), options: Options{By: "key"}, want: "A f00ba12..0abc123: ×2.0@0abc123"},
		"or else as listed": {
			runs:    altered(keyed("f00ba12", "9876543", "0abc123"), func(_ int, run *record.Run) { run.Date = time.Time{} }),
			options: Options{By: "key"}, want: "A f00ba12..0abc123: ×2.0@0abc123",
		},
		"words go by date":    {runs: keyed("zesty", "artful", "bionic"), options: Options{By: "key"}, want: "A zesty..bionic: ×2.0@bionic"},
		"versions do not":     {runs: keyed("1.10", "1.11", "1.9"), options: Options{By: "key"}, want: "A 1.9..1.11: ×0.5@1.10"},
		"machines stay apart": {runs: twoNodes(), want: "A 1..2:; A 3..4:"},
		"unless merged":       {runs: twoNodes(), options: Options{Merge: true}, want: "A 1..4: ×2.0@3"},
		"or ordered by node":  {runs: twoNodes(), options: Options{By: "node"}, want: "A n0..n1: ×2.0@n1"},
		"devices stay apart": {
			runs: altered(versions(1, 1, 2, 2), func(i int, run *record.Run) { run.Devices[1].ID = fmt.Sprint(i / 2) }),
			want: "A 1..2:; A 3..4:",
		},
		"creep over versions": {runs: versions(1, 1.03, 1.06, 1.09, 1.12), want: "A 1..5: creep×1.1@5"},
		"the machine moved between versions": {
			runs: altered(versions(1, 2), func(i int, run *record.Run) { run.Results[2] = timed(control, float64(1+i)) }),
			want: "A 1..2: ?×2.0@2",
		},
		"outcomes and findings": {
			runs: altered(versions(1, 1, 1), func(i int, run *record.Run) {
				run.Findings = []record.Finding{{Name: "Repro/sum/backend=opencl", Status: record.Info, Value: fmt.Sprint(i / 2)}}
				if i == 1 {
					run.Results[0] = record.Result{Name: row, Outcome: record.Crashed}
				}
			}),
			want: "A 1..3: broke@2 fixed@3 check-changed@3",
		},
		"time is the default for one version": {runs: reversed, want: "A 2030-01-01..2030-01-06: ×2.0@2030-01-04"},
		"files are numbers": {
			runs: nightly(1, 1, 1, 3, 1, 1, 1, 1, 1, 2, 2, 2, 1), options: Options{By: ByFile},
			want: "A 0.txt..12.txt: ×2.0@9.txt ?×0.5@12.txt",
		},
		"a gap keeps its index": {
			runs: altered(nightly(1, 1, 1, 1, 2, 2, 2), func(i int, run *record.Run) {
				if i == 1 {
					run.Results[0] = record.Result{Name: row, Outcome: record.Timeout}
				}
			}),
			options: Options{By: ByFile}, want: "A 0.txt..6.txt: ×2.0@4.txt broke@1.txt fixed@2.txt",
		},
		"the machine stepped too": {
			runs:    altered(nightly(1, 1, 1, 2, 2, 2), func(i int, run *record.Run) { run.Results[2] = timed(control, float64(1+i/3)) }),
			options: Options{By: ByFile}, want: "A 0.txt..5.txt: ?×2.0@3.txt",
		},
		"the case was redefined": {
			runs:    altered(nightly(1, 1, 1, 2, 2, 2), func(i int, run *record.Run) { run.Cases = []record.Case{{Name: "Alloc/crowded", Version: 1 + i/3}} }),
			options: Options{By: ByFile}, want: "A 0.txt..5.txt: ?×2.0@3.txt",
		},
		"another tool's files": {
			runs: altered(nightly(1, 9, 2, 9), func(i int, run *record.Run) {
				run.Devices, run.Config = nil, map[string]string{"driver": []string{"pocl-9", "intel 1", "pocl-10", "intel 2"}[i]}
			}),
			want: "intel intel 1..intel 2:; pocl pocl-9..pocl-10: ×2.0@pocl-10",
		},
	} {
		t.Run(name, func(t *testing.T) {
			if got := story(t, test.runs, test.options); got != test.want {
				t.Errorf("got  %s\nwant %s", got, test.want)
			}
		})
	}
}

func TestRunsWithoutTheKeyAreNamed(t *testing.T) {
	runs := nightly(1, 1, 1)
	runs[1].Date = time.Time{}
	h, err := Follow(runs, Options{By: ByTime})
	if err != nil || len(h.Warnings) != 1 || !strings.HasPrefix(h.Warnings[0], "1.txt: ") {
		t.Errorf("got %+v, %v; want a warning about 1.txt", h, err)
	}
	if _, err := Follow(runs, Options{By: "colour"}); err == nil || !strings.Contains(err.Error(), "cpu, driver, file, time") {
		t.Errorf("an unknown key gives %v; want the known ones", err)
	}
}

// An earlier release wrote such a note.
func TestANoteOnNoiseIsNoResultWithoutAVersion(t *testing.T) {
	runs := []*record.Run{invented("A", "1", 1), invented("A", "2", 1)}
	runs[0].Findings = []record.Finding{{Name: "Harness/noise", Status: record.Info}}
	h, err := Follow(runs, Options{})
	if err != nil || slices.ContainsFunc(h.Warnings, func(w string) bool { return strings.Contains(w, "left out") }) {
		t.Errorf("got %+v, %v", h, err)
	}
}

func TestAVersionThatDidNotLoadIsNamed(t *testing.T) {
	broken := invented("A", "2", 1)
	broken.Devices = broken.Devices[:1]
	broken.Results = []record.Result{timed(control, 1), {Name: "Harness/load/backend=opencl", Outcome: record.Crashed, Reason: "why"}}
	h, err := Follow([]*record.Run{invented("A", "1", 1), broken, invented("A", "3", 1)}, Options{})
	if err != nil || !slices.Contains(h.Warnings, "A-2.txt: opencl did not load: why") {
		t.Errorf("got %+v, %v", h, err)
	}
}
