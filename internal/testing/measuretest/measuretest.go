//go:build linux && cgo

// Package measuretest runs cases through real workers, for tests. The test
// binary is the worker, so its TestMain must call worker.ServeIfChild first.
package measuretest

import (
	"bytes"
	"io"
	"slices"
	"testing"

	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/testing/testenv"
	"github.com/accelbench/accelbench/report/record"
)

// Run is like RunWithSoaks, but saves the time of the soaks.
func Run(t testing.TB, config measure.Config) *record.Run {
	t.Helper()
	config.SkipSoak = true
	return RunWithSoaks(t, config)
}

// RunWithSoaks measures one driver, for one round unless config says otherwise, and returns the file as it reads back.
func RunWithSoaks(t testing.TB, config measure.Config) *record.Run {
	t.Helper()
	config.Plan.Small = true
	if config.Rounds == 0 && config.Budget == 0 {
		config.Rounds = 1
	}
	job, err := measure.Plan(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	defer job.Close()
	var file bytes.Buffer
	if err := job.Run(t.Context(), []io.Writer{&file}); err != nil {
		t.Fatal(err)
	}
	runs, err := record.Read(&file, "the run")
	if err != nil {
		t.Fatal(err)
	}
	if len(runs) != 1 {
		t.Fatalf("the file holds %d runs", len(runs))
	}
	if runs[0].Partial || len(runs[0].Warnings) > 0 {
		t.Fatalf("the run is not whole: partial %v, warnings %q", runs[0].Partial, runs[0].Warnings)
	}
	return runs[0]
}

// Driver returns a Config.Drivers that holds the driver at path, with KEY=VALUE entries for its workers.
func Driver(t testing.TB, path string, env ...string) []measure.Driver {
	t.Helper()
	d, err := measure.ParseDriver(path)
	if err != nil {
		t.Fatal(err)
	}
	d.Env = env
	return []measure.Driver{d}
}

// Healthy fails the test for every bad outcome and every failed finding.
func Healthy(t testing.TB, run *record.Run) {
	t.Helper()
	for _, r := range run.Results {
		if r.Outcome.Bad() {
			t.Errorf("%s: %s: %s\n%s", r.Name, r.Outcome, r.Reason, r.Log)
		}
	}
	for _, f := range run.Findings {
		if f.Status == record.Fail {
			t.Errorf("%s: %s: %s", f.Name, f.Value, f.Detail)
		}
	}
}

// LessKnownFaults requires each check of the run to fail that its pinned driver is known to fail, and returns the run without those.
func LessKnownFaults(t testing.TB, run *record.Run) *record.Run {
	t.Helper()
	rest := *run
	rest.Findings = slices.DeleteFunc(slices.Clone(run.Findings), func(f record.Finding) bool {
		known := testenv.KnownFault(run.Label, f.Name)
		sameItem := func(item record.FailedItem, name string) bool { return item.Name == name }
		if known != nil && (f.Status != record.Fail || !slices.EqualFunc(f.Failed, known.Items, sameItem)) {
			t.Errorf("got %+v, want the known fault %+v", f, *known)
		}
		return known != nil
	})
	return &rest
}

// Result returns the first row with that name.
func Result(t testing.TB, run *record.Run, name string) record.Result {
	t.Helper()
	for _, r := range run.Results {
		if r.Name == name {
			return r
		}
	}
	t.Fatalf("the run has no row %s", name)
	return record.Result{}
}

// Finding returns the finding with that name.
func Finding(t testing.TB, run *record.Run, name string) record.Finding {
	t.Helper()
	for _, f := range run.Findings {
		if f.Name == name {
			return f
		}
	}
	t.Fatalf("the run has no finding %s", name)
	return record.Finding{}
}
