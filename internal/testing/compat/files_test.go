package compat

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

func TestVersion1FilesOpenWhole(t *testing.T) {
	type contents struct {
		label, date, driver                string
		devices, cases, findings, outcomes int
		rows, samples                      int
		firstControl, lastControl          string
		controlRounds                      int
	}
	for _, want := range []contents{
		// This file has 1,369 values, but two belong to a row that was later found wrong.
		{"pocl-5.0", "2026-12-25T17:25:31Z", "PoCL 5.0", 2, 30, 166, 11, 94, 1367, "9.35775", "14.3232", 16},
		{"pocl-6.0", "2026-12-25T17:26:53Z", "PoCL 6.0", 2, 30, 166, 11, 94, 1361, "9.49744", "14.5017", 16},
	} {
		runs, _, err := record.Load("testdata/v1/"+want.label+".txt", nil)
		if err != nil || len(runs) != 1 {
			t.Fatalf("%s: %d runs, %v", want.label, len(runs), err)
		}
		run := runs[0]
		if run.Partial || len(run.Warnings) > 0 {
			t.Errorf("%s: partial %v, warnings %q", want.label, run.Partial, run.Warnings)
		}
		device := run.Device("Alloc/aligned/backend=opencl")
		got := contents{
			label: run.Label, date: run.Date.Format(time.RFC3339), driver: device.Driver + " " + device.Version,
			devices: len(run.Devices), cases: len(run.Cases), findings: len(run.Findings),
		}
		for _, row := range run.Results {
			if row.Outcome != record.OK {
				got.outcomes++
				continue
			}
			got.rows++
			got.samples += len(row.Samples)
			if row.Name == "Harness/control/backend=host/work=arithmetic" && row.Unit == record.Seconds {
				got.firstControl, got.lastControl, got.controlRounds = nanoseconds(row.Samples[0]), nanoseconds(row.Samples[len(row.Samples)-1]), len(row.Samples)
			}
		}
		if got != want {
			t.Errorf("got  %+v\nwant %+v", got, want)
		}
		finding := record.Finding{
			Name: "Alloc/alignment/backend=opencl/memory=usm_host", Status: record.Fail, Value: "honours 128B, ignores more",
			Detail: "expected a pointer aligned to 256B or a refusal, and got success with one aligned to 128B",
		}
		if !slices.ContainsFunc(run.Findings, func(f record.Finding) bool {
			return f.Name == finding.Name && f.Status == finding.Status && f.Value == finding.Value && f.Detail == finding.Detail
		}) {
			t.Errorf("%s lacks the finding %+v", want.label, finding)
		}
	}
}

// nanoseconds writes a time with the six digits that the files keep.
func nanoseconds(seconds float64) string { return strconv.FormatFloat(seconds*1e9, 'g', 6, 64) }

// These files have the records that the second release added, and rounds that are not independent.
func TestPairedFilesOfTheSecondReleaseOpenWholeAndCompare(t *testing.T) {
	open := func(label string, wantSamples int) []*record.Run {
		runs, _, err := record.Load("testdata/v1/paired-"+label+".txt.gz", nil)
		if err != nil || len(runs) != 1 {
			t.Fatalf("%s: %d runs, %v", label, len(runs), err)
		}
		run, samples := runs[0], 0
		for _, row := range run.Results {
			samples += len(row.Samples)
		}
		if run.Partial || len(run.Warnings) > 0 || len(run.Cases) != 29 || len(run.Findings) != 78 || samples != wantSamples {
			t.Errorf("%s: partial %v, warnings %q, %d cases, %d findings, %d samples", label, run.Partial, run.Warnings, len(run.Cases), len(run.Findings), samples)
		}
		return runs
	}
	c, err := verdict.Compare(open("pocl-6.0", 2227), open("pocl-7.1", 2230), verdict.Options{Threshold: verdict.DefaultThreshold})
	if err != nil {
		t.Fatal(err)
	}
	wrongKernel := func(f verdict.Finding) bool { return f.Fails && record.CaseOf(f.Name) == "Kernel/generated" }
	if c.Verdict != verdict.Fail || !slices.ContainsFunc(c.Findings, wrongKernel) {
		t.Errorf("the verdict is %s, and PoCL 7.1's wrong kernels must fail it", c.Verdict)
	}
}
