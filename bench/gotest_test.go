//go:build linux && cgo

package bench_test

import (
	"bytes"
	"go/build"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/internal/gotest"
	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/testing/measuretest"
	"github.com/accelbench/accelbench/internal/testing/testenv"
	"github.com/accelbench/accelbench/report/record"
)

// The count is far more than one batch of a two-sided task, whose every batch starts a kernel.
func TestGoTestOutputIsAResultFile(t *testing.T) {
	const pattern = "Atomic/op///op=add64|Atomic/contended///layout=same|Alloc/alignment//mmap|Spec/run//variant=constant"
	output, err := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^$", "-test.bench="+pattern,
		"-test.benchtime=200000x", "-test.count=2", "-test.benchmem", "-backend=host").Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	runs, err := record.Read(bytes.NewReader(output), "output")
	if err != nil || len(runs) != 1 || runs[0].Partial || len(runs[0].Warnings) > 0 {
		t.Fatalf("not one whole run: %v\n%s", err, output)
	}
	run := runs[0]
	measuretest.Healthy(t, run)
	if run.Case("Atomic/op").Version == 0 || run.Case("IPC/open").Version != 0 || len(run.Devices) != 1 || bytes.Count(output, []byte("-benchmem cannot see the driver")) != 1 {
		t.Errorf("want records only for what ran, and one note on -benchmem:\n%s", output)
	}
	if got := measuretest.Result(t, run, "Atomic/op/backend=host/memory=shm/op=add64"); len(got.Samples) != 2 || got.Samples[0] <= 0 {
		t.Errorf("got %+v, want two samples", got)
	}
	if got := measuretest.Result(t, run, "Spec/run/backend=host/variant=constant"); got.Outcome != record.Unsupported {
		t.Errorf("got %+v, want a refusal", got)
	}
	if got := measuretest.Finding(t, run, "Alloc/alignment/backend=host/memory=mmap"); got.Status != record.Pass {
		t.Errorf("got %+v, want a pass", got)
	}
}

func TestGoTestFailsWithTheDriver(t *testing.T) {
	if testenv.Sanitized() {
		t.Skip("a sanitizer brings its own allocator")
	}
	const check = "Alloc/alignment/backend=host/memory=posix_memalign"
	goTest := func(more string) (*record.Run, string) {
		source := filepath.Join(t.TempDir(), "allocator.c")
		text := "#include <stdlib.h>\nint posix_memalign(void **out, size_t align, size_t size) { (void)align; return !(*out = malloc(size)); }\n"
		if err := os.WriteFile(source, []byte(text+more), 0o600); err != nil {
			t.Fatal(err)
		}
		library := testenv.SharedLibrary(t, "allocator.so", source)
		output, failed := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^$", "-test.bench="+check, "-driver="+library).CombinedOutput()
		runs, err := record.Read(bytes.NewReader(output), "output")
		if failed == nil || err != nil {
			t.Fatalf("want a failure and a result file, got %v and %v:\n%s", failed, err, output)
		}
		return runs[0], string(output)
	}
	if run, output := goTest(""); measuretest.Finding(t, run, check).Status != record.Fail || len(run.Results) > 0 || run.Partial {
		t.Errorf("want a whole run with the failed finding alone, got %+v from:\n%s", run.Results, output)
	}
	if _, output := goTest("__attribute__((constructor)) static void load(void) { abort(); }\n"); !strings.Contains(output, "host did not load") {
		t.Errorf("a driver that crashes as it loads gives:\n%s", output)
	}
}

type stopwatch struct {
	running bool
	starts  int
}

func (s *stopwatch) StartTimer() { s.running, s.starts = true, s.starts+1 }
func (s *stopwatch) StopTimer()  { s.running = false }

func TestGoTestTimerLeavesOutSetUp(t *testing.T) {
	job, err := measure.Plan(t.Context(), measure.Config{Backends: []string{"host"}, Pattern: "Atomic/op///op=add64"})
	if err != nil {
		t.Fatal(err)
	}
	defer job.Close()
	tasks, err := gotest.Start(job, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	timer := &stopwatch{running: true}
	for _, task := range tasks.Family("Atomic") {
		if _, fault := task.Measure(1, timer); fault != nil {
			t.Fatal(fault)
		}
	}
	if timer.running || timer.starts != 1 {
		t.Errorf("got %+v, want the timer started for the one batch and stopped after it", *timer)
	}
}

// The testing package runs only the functions that it can see, so bench_test.go has one for each family.
func TestGoTestRunsEveryFamily(t *testing.T) {
	output, err := exec.CommandContext(t.Context(), os.Args[0], "-test.list=^Benchmark").Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range bench.Cases() {
		if name, _, _ := strings.Cut(c.Name, "/"); !slices.Contains(strings.Fields(string(output)), "Benchmark"+name) {
			t.Fatalf("go test -bench leaves out %s; add Benchmark%s to bench_test.go", c.Name, name)
		}
	}
}

func TestEveryFolderIsAListedFamily(t *testing.T) {
	list, err := build.ImportDir("families", 0)
	if err != nil {
		t.Fatal(err)
	}
	sources, _ := filepath.Glob("*/*.go")
	for _, source := range sources {
		folder := filepath.Dir(source)
		if folder != "families" && folder != "usage" && !slices.Contains(list.Imports, "github.com/accelbench/accelbench/bench/"+folder) {
			t.Fatalf("nothing runs the cases in %s; add its Family to families/families.go", folder)
		}
	}
}

func TestEveryCaseHasATitle(t *testing.T) {
	for _, c := range bench.Cases() {
		if !strings.Contains(c.Title, " ") || len(c.Title) > 40 {
			t.Errorf("%s needs a title of a few words, not %q", c.Name, c.Title)
		}
	}
}
