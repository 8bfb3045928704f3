//go:build linux && cgo

package accelbench

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/internal/testing/measuretest"
	"github.com/accelbench/accelbench/internal/testing/testenv"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

func TestMain(m *testing.M) {
	ServeIfWorker()
	os.Exit(m.Run())
}

// buildExample builds an example as a module of its own, so that it can import nothing
// internal. It returns a function that runs the example and returns its output.
func buildExample(t *testing.T, name string) func(args ...string) []byte {
	const module = "github.com/accelbench/accelbench"
	root, err := os.Getwd()
	dir := t.TempDir()
	if err := errors.Join(err, os.CopyFS(dir, os.DirFS("examples/"+name))); err != nil {
		t.Fatal(err)
	}
	run := func(program string, args ...string) []byte {
		t.Helper()
		command := exec.CommandContext(t.Context(), program, args...)
		command.Dir = dir
		output, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", command, err, output)
		}
		return output
	}
	// Our own requirements and sums spare the test a download.
	run("cp", filepath.Join(root, "go.mod"), filepath.Join(root, "go.sum"), ".")
	run("go", "mod", "edit", "-module=example.com/"+name, "-require="+module+"@v0.0.0", "-replace="+module+"="+root)
	run("go", "build", "-o", name)
	return func(args ...string) []byte { return run("./"+name, args...) }
}

func TestExampleIsAnOutsideProgram(t *testing.T) {
	output := buildExample(t, "owncase")("host")
	if !regexp.MustCompile(`(?m)^Copy/upload/backend=host/memory=shm/size=1MiB: [1-9][\d.]* µs for each copy, the median of 3$`).Match(output) {
		t.Errorf("the example printed:\n%s", output)
	}
}

// The example checks what its kernel computed, so a ratio means that the kernel ran correctly under both drivers.
func TestOutsideKernelIsComparedOnTwoDrivers(t *testing.T) {
	old, new := testenv.SystemFile(t, "/etc/OpenCL/vendors/pocl.icd", "pocl-opencl-icd"), testenv.Prefix(t, "pocl-7.1")
	output := buildExample(t, "ownkernel")(old, new)
	if !regexp.MustCompile(`(?m)^Own/add/backend=opencl/memory=\w+: (same|slower|faster|undecided), \S+ → \S+ sec/op, new/old = \d+\.\d\d$`).Match(output) {
		t.Errorf("the example printed:\n%s", output)
	}
}

// Scripted/delay reports the time that its worker's environment sets, so that verdicts are certain.
func init() {
	point := bench.Point{Time: func(bench.Env) (bench.Loop, error) {
		perOp, err := time.ParseDuration(cmp.Or(os.Getenv("DELAY"), "100ns"))
		return func(n int) (bench.Batch, error) {
			return bench.Batch{Ops: n, Elapsed: time.Duration(n) * perOp}, nil
		}, err
	}}
	bench.Register(bench.Case{Case: record.Case{Name: "Scripted/delay", Version: 1}, Points: func(bench.Plan) []bench.Point { return []bench.Point{point} }})
}

func TestCompareAgreesWithTheFilesThatItWrites(t *testing.T) {
	var files [2]bytes.Buffer
	old, new := Side{File: &files[0]}, Side{Env: []string{"DELAY=150ns"}, File: &files[1]}
	gate := verdict.Options{Threshold: verdict.DefaultThreshold}
	returned, err := Compare(t.Context(), old, new, Options{Bench: "Scripted", Backends: []string{"host"}, Rounds: 50}, gate)
	if err != nil {
		t.Fatal(err)
	}
	oldRun, newRun := readRun(t, &files[0]), readRun(t, &files[1])
	if oldRun.Label != "system-old" || newRun.Label != "system-new" || newRun.Env["DELAY"] != "150ns" {
		t.Errorf("the files are of %s and %s, with the environment %v", oldRun.Label, newRun.Label, newRun.Env)
	}
	saved, err := verdict.Compare([]*record.Run{oldRun}, []*record.Run{newRun}, gate)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []*verdict.Comparison{returned, saved} {
		if c.Verdict != verdict.Fail || c.Method != verdict.Paired || c.Rows[0].Unit != record.Seconds || c.Rows[0].Verdict != verdict.Slower || math.Abs(c.Rows[0].Ratio-1.5) > 1e-6 {
			t.Errorf("got %+v, want a paired row that is 1.5 times slower", c)
		}
	}
}

func TestDeviceAndBudgetReachTheRun(t *testing.T) {
	var file bytes.Buffer
	// The budget is spent before the first round ends, so that round is the only one.
	if err := Run(t.Context(), &file, Options{Bench: "Scripted", Backends: []string{"host"}, Device: "0", Budget: time.Nanosecond}); err != nil {
		t.Fatal(err)
	}
	run := readRun(t, &file)
	if samples := measuretest.Result(t, run, "Scripted/delay/backend=host").Samples; len(samples) != 1 || !slices.Contains(run.Flags, "--device=0") {
		t.Errorf("got %d samples and the flags %q", len(samples), run.Flags)
	}
}

func readRun(t *testing.T, file io.Reader) *record.Run {
	t.Helper()
	runs, err := record.Read(file, "the file")
	if err != nil || len(runs) != 1 || runs[0].Partial {
		t.Fatalf("got %v, %v; want one whole run", runs, err)
	}
	return runs[0]
}

func TestBadComparisonsAreRefused(t *testing.T) {
	for _, c := range []struct {
		want      string
		new       Side
		options   Options
		threshold float64
	}{
		{want: "no such file", new: Side{Driver: "absent"}},
		{want: "sets no variable", new: Side{Env: []string{"DELAY"}}},
		{want: "Options.Driver", options: Options{Driver: "system"}},
		{want: "threshold", threshold: -0.05},
		{want: "threshold", threshold: math.NaN()},
	} {
		if _, err := Compare(t.Context(), Side{}, c.new, c.options, verdict.Options{Threshold: c.threshold}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	for want, options := range map[string]Options{
		"unknown backend":  {Backends: []string{"opengl"}},
		"matches nothing":  {Backends: []string{"host"}, Bench: "Nothing"},
		"no such file":     {Driver: "absent"},
		"negative":         {Rounds: -1},
		"Budget must not":  {Budget: -time.Second},
		"matches --device": {Backends: []string{"host"}, Device: "7"},
		"Only must":        {Only: "both"},
		"Repeats must":     {Repeats: 1},
		"--matrix":         {Matrix: "absent.mtx"},
		"needs a Command":  {Program: &Program{}},
		"two points named": {Backends: []string{"host"}, Bench: "Twice"},
	} {
		if err := Run(t.Context(), io.Discard, options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", options, err, want)
		}
	}
}

func init() {
	bench.Register(bench.Case{Case: record.Case{Name: "Twice/named", Version: 1}, Points: func(bench.Plan) []bench.Point {
		return slices.Repeat([]bench.Point{{Unsupported: errors.ErrUnsupported}}, 2)
	}})
}

func TestOptionsSayWhatAFileKeeps(t *testing.T) {
	t.Setenv("ACCELBENCH_KEY", "for tests")
	t.Setenv("MALLOC_SITE", "swordfish")
	for _, options := range []Options{{}, {KeepValues: true}, {Anonymize: true}} {
		options.Bench, options.Backends, options.Rounds = "Harness/empty", []string{"host"}, 1
		var file strings.Builder
		if err := Run(t.Context(), &file, options); err != nil {
			t.Fatal(err)
		}
		if text := file.String(); strings.Contains(text, "swordfish") != options.KeepValues || strings.Contains(text, `"node":`) == options.Anonymize {
			t.Errorf("%+v wrote:\n%s", options, text)
		}
	}
}

func TestAComparisonOfAProgramCanBeResumed(t *testing.T) {
	old, new := Side{Env: []string{"WORK=100"}}, Side{Env: []string{"WORK=300"}}
	options := Options{Rounds: 2, Backends: []string{"host"}, Program: &Program{Command: []string{"sh", "-c", "echo work $WORK"}, Metrics: []string{`work=work (\d+)`}}}
	for _, samples := range []int{2, 4} {
		var files [2]bytes.Buffer
		old.File, new.File = &files[0], &files[1]
		c, err := Compare(t.Context(), old, new, options, verdict.Options{Threshold: verdict.DefaultThreshold})
		if err != nil {
			t.Fatal(err)
		}
		row := c.Rows[slices.IndexFunc(c.Rows, func(row verdict.Row) bool { return row.Unit == "work" })]
		if len(row.New.Samples) != samples || math.Abs(row.Ratio-3) > 1e-6 {
			t.Errorf("got %+v, want %d samples and a ratio of 3", row, samples)
		}
		old.Saved, new.Saved = files[0].Bytes(), files[1].Bytes()
	}
}

func TestRunAllWritesAFileForEachDriver(t *testing.T) {
	var files [2]bytes.Buffer
	sides := []Side{{Driver: "a=system", File: &files[0]}, {Driver: "b=system", File: &files[1]}}
	if err := RunAll(t.Context(), sides, Options{Bench: "Scripted", Backends: []string{"host"}, Only: "timings", Full: true, Rounds: 1}); err != nil {
		t.Fatal(err)
	}
	a, b := readRun(t, &files[0]), readRun(t, &files[1])
	if a.Label != "a" || b.Label != "b" || !b.Interleaved || !slices.Contains(b.Flags, "--full") {
		t.Errorf("got %+v and %+v", a.Header, b.Header)
	}
}
