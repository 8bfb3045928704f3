//go:build linux && cgo

package measure_test

import (
	"bytes"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/internal/gotest"
	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/testing/measuretest"
	"github.com/accelbench/accelbench/internal/testing/measuretest/planted"
	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
	"github.com/accelbench/accelbench/report/verdict"
)

func TestMain(m *testing.M) {
	worker.ServeIfChild()
	os.Exit(m.Run())
}

func TestAFaultCostsOneBenchmark(t *testing.T) {
	config := planted.Config("unruly", "Alloc/aligned//posix_memalign/touch=no")
	config.Rounds, config.Timeout = 2, 5*time.Second
	var warnings []string
	config.Warn = func(message string) { warnings = append(warnings, message) }
	run := measuretest.Run(t, config)

	faults := map[string]struct {
		outcome     record.Outcome
		reason, log string
	}{
		"align=64B/size=64B":   {record.Crashed, "segmentation fault", "the driver's last words"},
		"align=64B/size=64KiB": {record.Timeout, "no result within 5s", ""},
		"align=64B/size=64MiB": {record.Crashed, "exit status 7", ""},
		"align=4KiB/size=4KiB": {record.Wrong, "aligned to 128B only", ""},
		"align=2MiB/size=4KiB": {record.Wrong, "aligned to 128B only", ""},
	}
	const prefix = "Alloc/aligned/backend=planted/memory=posix_memalign/touch=no/"
	for keys, want := range faults {
		got := measuretest.Result(t, run, prefix+keys)
		if got.Outcome != want.outcome || !strings.Contains(got.Reason, want.reason) || !strings.Contains(got.Log, want.log) || len(got.Samples) > 0 {
			t.Errorf("%s: got %+v, want %+v and no samples", keys, got, want)
		}
	}
	for _, keys := range []string{"align=8B/size=4KiB", "align=64B/size=4KiB", "align=64B/size=1MiB"} {
		if got := measuretest.Result(t, run, prefix+keys); got.Outcome != record.OK || len(got.Samples) != 2 {
			t.Errorf("%s: got %+v, want two samples", keys, got)
		}
	}
	if len(warnings) != len(faults) {
		t.Errorf("a faulty benchmark is tried once, but the warnings are %q", warnings)
	}
}

func TestADriverThatCrashesOnLoadIsRecorded(t *testing.T) {
	run := measuretest.Run(t, planted.Config(planted.CrashOnLoad, "Alloc"))
	if got := measuretest.Result(t, run, "Harness/load/backend=planted"); got.Outcome != record.Crashed {
		t.Errorf("got %+v", got)
	}
}

func TestControlsAlwaysRun(t *testing.T) {
	run := measuretest.Run(t, measure.Config{Backends: []string{"host"}, Pattern: "BenchmarkAtomic/op///op=add32", Rounds: 3})
	var names []string
	for _, r := range run.Results {
		if r.Advisory {
			continue
		}
		if r.Unit != harness.Mean {
			names = append(names, strings.Replace(r.Name, "/backend=host", "", 1))
		}
		if r.Outcome == record.OK && len(r.Samples) != 3 {
			t.Errorf("%s has %d samples", r.Name, len(r.Samples))
		}
	}
	want := []string{"Atomic/op/memory=shm/op=add32"}
	for _, work := range []string{"arithmetic", "memory", "pagefault", "pingpong", "syscall"} {
		want = append(want, harness.Controls+"/work="+work)
	}
	if slices.Sort(names); !slices.Equal(names, want) {
		t.Errorf("got %q, want %q", names, want)
	}
}

// Test/scripted reports the time that its side's environment dictates, so that verdicts are certain.
func init() {
	point := func(keys, variable string) bench.Point {
		return bench.Point{Keys: keys, Time: func(bench.Env) (bench.Loop, error) {
			perOp, err := time.ParseDuration(os.Getenv(variable))
			return func(n int) (bench.Batch, error) {
				return bench.Batch{Ops: n, Elapsed: time.Duration(n) * perOp}, nil
			}, err
		}}
	}
	bench.Register(bench.Case{
		Case: record.Case{Name: "Test/scripted", Version: 1},
		Points: func(bench.Plan) []bench.Point {
			return []bench.Point{point("row=steady", "STEADY"), point("row=moving", "MOVING")}
		},
	})
}

func TestPairStopsOnceDecided(t *testing.T) {
	old, new := measure.System, measure.System
	old.Env, new.Env = []string{"STEADY=100ns", "MOVING=100ns"}, []string{"STEADY=101ns", "MOVING=120ns"}
	const maxRounds = 200
	job, err := measure.Plan(t.Context(), measure.Config{
		Drivers: []measure.Driver{old, new}, Backends: []string{"host"}, Pattern: "Test", Paired: true, Rounds: maxRounds,
	})
	if err != nil {
		t.Fatal(err)
	}
	defer job.Close()
	var files [2]bytes.Buffer
	options := verdict.Options{Threshold: verdict.DefaultThreshold}
	if err := job.RunPair(t.Context(), &files[0], &files[1], options); err != nil {
		t.Fatal(err)
	}
	var sides [2][]*record.Run
	for i := range files {
		if sides[i], err = record.Read(&files[i], "side"); err != nil {
			t.Fatal(err)
		}
	}
	comparison, err := verdict.Compare(sides[0], sides[1], options)
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]verdict.Verdict{"Test/scripted/backend=host/row=steady": verdict.Same, "Test/scripted/backend=host/row=moving": verdict.Slower}
	for _, row := range comparison.Rows {
		if v, ok := want[row.Name]; ok && row.Verdict == v {
			delete(want, row.Name)
			if n := len(measuretest.Result(t, sides[1][0], row.Name).Samples); n > maxRounds/4 {
				t.Errorf("%s took %d rounds", row.Name, n)
			}
		}
	}
	if len(want) > 0 || comparison.Verdict != verdict.Fail {
		t.Errorf("verdict %s; these were not reached: %v", comparison.Verdict, want)
	}
}

// Other/company takes the time in PER_OP for each operation, and 2 µs more for each call, as cold caches would.
func init() {
	company := bench.Point{Time: func(bench.Env) (bench.Loop, error) {
		perOp, err := time.ParseDuration(os.Getenv("PER_OP"))
		return func(n int) (bench.Batch, error) {
			return bench.Batch{Ops: n, Elapsed: time.Duration(n)*perOp + 2*time.Microsecond}, nil
		}, err
	}}
	bench.Register(bench.Case{Case: record.Case{Name: "Other/company"}, Points: func(bench.Plan) []bench.Point { return []bench.Point{company} }})
}

func TestASlowDriverDoesNotShortenAnothersBatches(t *testing.T) {
	fast, slow := measure.System, measure.System
	fast.Env, slow.Env = []string{"PER_OP=1us"}, []string{"PER_OP=200us"}
	job, err := measure.Plan(t.Context(), measure.Config{Drivers: []measure.Driver{fast, slow}, Backends: []string{"host"}, Pattern: "Other/company", Rounds: 1, SkipSoak: true})
	if err != nil {
		t.Fatal(err)
	}
	defer job.Close()
	var file bytes.Buffer
	if err := job.Run(t.Context(), []io.Writer{&file, io.Discard}); err != nil {
		t.Fatal(err)
	}
	runs, err := record.Read(&file, "fast")
	if err != nil {
		t.Fatal(err)
	}
	// In the slow driver's batches of one, it would take 3 µs.
	if got := measuretest.Result(t, runs[0], "Other/company/backend=host").Samples[0]; got > 1.15e-6 {
		t.Errorf("got %v s, want about 1 µs", got)
	}
}

func init() {
	size := bench.Point{Count: func(bench.Env) ([]bench.Metric, error) {
		return []bench.Metric{{Unit: "code-bytes", Value: 7, Exact: true}}, nil
	}}
	bench.Register(bench.Case{Case: record.Case{Name: "Other/size"}, Points: func(bench.Plan) []bench.Point { return []bench.Point{size} }})
}

func TestGoTestDeclaresExactUnits(t *testing.T) {
	job, err := measure.Plan(t.Context(), measure.Config{Backends: []string{"host"}, Pattern: "Other/size"})
	if err != nil {
		t.Fatal(err)
	}
	defer job.Close()
	var output bytes.Buffer
	tasks, err := gotest.Start(job, &output)
	if err != nil {
		t.Fatal(err)
	}
	for _, task := range tasks.Family("Other") {
		task.Measure(1, noTimer{})
		task.Measure(1, noTimer{})
	}
	if text := output.String(); strings.Count(text, "\nUnit code-bytes assume=exact\n") != 1 || !strings.Contains(text, `"flags":["--backend=host"]`) {
		t.Errorf("want the unit declared once, and the backend among the flags:\n%s", text)
	}
}

type noTimer struct{}

func (noTimer) StartTimer() {}
func (noTimer) StopTimer()  {}

// Other/counted takes the time in PER_OP for each operation, and reports how many its process had done before the batch.
func init() {
	counted := bench.Point{Time: func(bench.Env) (bench.Loop, error) {
		perOp, err := time.ParseDuration(os.Getenv("PER_OP"))
		done := 0
		return func(n int) (bench.Batch, error) {
			done += n
			return bench.Batch{Ops: n, Elapsed: time.Duration(n) * perOp, Metrics: []bench.Metric{{Unit: "calls", Value: float64(done - n)}}}, nil
		}, err
	}}
	bench.Register(bench.Case{Case: record.Case{Name: "Other/counted", Version: 1}, Points: func(bench.Plan) []bench.Point { return []bench.Point{counted} }})
}

func TestPairedDriversMakeEquallyManyCalls(t *testing.T) {
	fast, slow := measure.System, measure.System
	fast.Env, slow.Env = []string{"PER_OP=1us"}, []string{"PER_OP=5us"}
	job, err := measure.Plan(t.Context(), measure.Config{
		Drivers: []measure.Driver{fast, slow}, Backends: []string{"host"}, Pattern: "Other/counted", Paired: true, Rounds: 5, SkipSoak: true,
	})
	if err != nil {
		t.Fatal(err)
	}
	defer job.Close()
	var files [2]bytes.Buffer
	if err := job.RunPair(t.Context(), &files[0], &files[1], verdict.Options{}); err != nil {
		t.Fatal(err)
	}
	var calls [2][]float64
	for i := range files {
		runs, err := record.Read(&files[i], "side")
		if err != nil {
			t.Fatal(err)
		}
		for _, r := range runs[0].Results {
			if r.Unit == "calls" {
				calls[i] = r.Samples
			}
		}
	}
	// An interruption can change one round's warm-up, but a size of a driver's own would change them all.
	for round := range calls[0] {
		if calls[0][round] == calls[1][round] {
			return
		}
	}
	t.Errorf("the drivers had made %v and %v calls", calls[0], calls[1])
}
