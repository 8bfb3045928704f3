//go:build linux && cgo

package reproducer_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/backends/reproducer"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/internal/explain"
	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/testing/gpudouble"
	"github.com/accelbench/accelbench/internal/testing/measuretest"
	"github.com/accelbench/accelbench/internal/testing/testenv"
	"github.com/accelbench/accelbench/internal/worker"
)

func TestMain(m *testing.M) {
	worker.ServeIfChild()
	os.Exit(m.Run())
}

const crowded = "Alloc/crowded/backend=opencl/memory=svm_coarse/alive=1000"

func plan(t testing.TB, backend, pattern string, drivers ...measure.Driver) *measure.Job {
	t.Helper()
	testenv.Tool(t, "make", "make")
	job, err := measure.Plan(t.Context(), measure.Config{Drivers: drivers, Backends: []string{backend}, Pattern: pattern, SkipSoak: true, Plan: bench.Plan{Small: true}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(job.Close)
	return job
}

func prefix(t testing.TB, name string) measure.Driver {
	return measuretest.Driver(t, testenv.Prefix(t, name))[0]
}

// reproduce returns a benchmark's result and folder.
func reproduce(t testing.TB, job *measure.Job, name string) (*reproducer.Result, string) {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "ticket")
	result, err := explain.Reproduce(t.Context(), job, name, dir)
	wantBuilt(t, name, result, err)
	return result, dir
}

func wantBuilt(t testing.TB, name string, result *reproducer.Result, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	if result.NotBuilt != "" {
		t.Fatalf("%s was not built: %s", name, result.NotBuilt)
	}
}

func TestTheCrowdedAllocationIsShortAndStandsAlone(t *testing.T) {
	result, dir := reproduce(t, plan(t, "opencl", crowded+"$", prefix(t, "pocl-5.0"), prefix(t, "pocl-6.0")), crowded)
	if !slices.Equal(result.Calls, []string{"clSVMAlloc", "clSVMFree"}) || len(result.Runs) != 2 {
		t.Fatalf("got %+v", result)
	}
	for _, run := range result.Runs {
		if run.Exit != 0 || run.NsPerOp <= 0 {
			t.Errorf("%s %s:\n%s", run.Label, run.Ended, run.Output)
		}
	}
	if files, _ := os.ReadDir(dir); len(files) != 2 {
		t.Errorf("the folder holds %v, and should hold only repro.c and a Makefile", files)
	}
	source, _ := os.ReadFile(filepath.Join(dir, "repro.c"))
	if lines := strings.Count(string(source), "\n"); lines >= 100 || strings.Contains(string(source), "accelbench") {
		t.Errorf("repro.c has %d lines, or names accelbench:\n%s", lines, source)
	}
}

// BenchmarkCrowdedRegression checks that the reproducer shows the list search that PoCL 6.0 added.
func BenchmarkCrowdedRegression(b *testing.B) {
	job := plan(b, "opencl", crowded+"$", prefix(b, "pocl-5.0"), prefix(b, "pocl-6.0"))
	for b.Loop() {
		result, _ := reproduce(b, job, crowded)
		old, new := result.Runs[0].NsPerOp, result.Runs[1].NsPerOp
		b.ReportMetric(old, "old-ns")
		b.ReportMetric(new, "new-ns")
		if !(old > 0 && new >= 3*old) {
			b.Errorf("6.0 takes %g ns and 5.0 takes %g ns; want at least 3 times as long", new, old)
		}
	}
}

// expectEach runs the reproducer of one benchmark of each shape, and wants that exit status.
func expectEach(t *testing.T, job *measure.Job, exit int) {
	ran := 0
	for _, name := range shapes(job.Names()) {
		t.Run(name, func(t *testing.T) {
			result, err := explain.Reproduce(t.Context(), job, name, filepath.Join(t.TempDir(), "ticket"))
			if errors.Is(err, errors.ErrUnsupported) {
				t.Skip(err)
			}
			wantBuilt(t, name, result, err)
			ran++
			exit := exit
			if testenv.KnownFault(job.Sides[0].Label, name) != nil {
				exit = 1
			}
			run, isCheck := result.Runs[0], strings.Contains(name, "check=") || strings.Contains(name, "/alignment/")
			if run.Exit != exit || exit == 0 && isCheck == (run.NsPerOp > 0) || exit == 1 && !strings.Contains(run.Output, "FAIL: ") {
				t.Errorf("it %s:\n%s", run.Ended, run.Output)
			}
		})
	}
	if ran == 0 {
		t.Error("no benchmark has a reproducer")
	}
}

func TestReproducersPassOnRealDrivers(t *testing.T) {
	for backend, quick := range map[string]string{"host": "IPC/open///open=again", "opencl": "Copy/device", "vulkan": "Launch/graph//step=replay"} {
		t.Run(backend, func(t *testing.T) {
			headerFlags(t, backend)
			d := measure.System
			if backend != "host" {
				d = prefix(t, map[string]string{"opencl": "pocl-7.1", "vulkan": "lavapipe-26.2.3"}[backend])
			}
			if testenv.Full() {
				quick = reproduced
			}
			expectEach(t, plan(t, backend, quick, d), 0)
		})
	}
}

func TestReproducersPassOnTheDoubles(t *testing.T) {
	testenv.NeedFull(t)
	for backend, double := range map[string]gpudouble.Double{"cuda": {}, "hip": {ROCm: 5}} {
		t.Run(backend, func(t *testing.T) {
			library := double.Build(t)
			if err := os.Symlink(library, strings.TrimRight(library, ".0123456789")); err != nil {
				t.Fatal(err)
			}
			t.Setenv("CPPFLAGS", strings.Join(headerFlags(t, backend), " "))
			t.Setenv("LDFLAGS", "-L"+filepath.Dir(library))
			expectEach(t, plan(t, backend, reproduced, measuretest.Driver(t, library)...), 0)
		})
	}
}

func TestPoCL3ReplaysCommandBuffersWrongly(t *testing.T) {
	testenv.NeedFull(t)
	old := measuretest.Driver(t, testenv.SystemFile(t, "/usr/lib/*/libpocl.so.2.10.0", "pocl-opencl-icd 3.1"))
	expectEach(t, plan(t, "opencl", "Launch/graph", old...), 1)
}

func TestAMisalignedAddressExitsWith1(t *testing.T) {
	source := filepath.Join(t.TempDir(), "crooked.c")
	if err := os.WriteFile(source, []byte(`#include <stdlib.h>
int posix_memalign(void **out, size_t align, size_t size) {
	do
		*out = malloc(size);
	while (align > 16 && (size_t)*out % align == 0);
	return 0;
}`), 0o666); err != nil {
		t.Fatal(err)
	}
	if testenv.Sanitized() {
		t.Skip("the sanitizer replaces the allocator")
	}
	crooked := measuretest.Driver(t, testenv.SharedLibrary(t, "libcrooked.so", source))
	expectEach(t, plan(t, "host", "Alloc/(crowded|alignment)//posix_memalign", crooked...), 1)
}

// The planted library spoils one byte of each copy to the host, which is how copies and kernels are checked.
func TestAWrongByteExitsWith1(t *testing.T) {
	source := filepath.Join(t.TempDir(), "spoil.c")
	if err := os.WriteFile(source, []byte(`#define _GNU_SOURCE
#include <CL/cl.h>
#include <dlfcn.h>
cl_int clEnqueueSVMMemcpy(cl_command_queue q, cl_bool blocking, void *to, const void *from, size_t size, cl_uint n, const cl_event *after, cl_event *e) {
	__typeof__(clEnqueueSVMMemcpy) *real = dlsym(RTLD_NEXT, "clEnqueueSVMMemcpy");
	cl_int status = real(q, CL_TRUE, to, from, size, n, after, e);
	((char *)to)[size - 1] += 0x20;
	return status;
}`), 0o666); err != nil {
		t.Fatal(err)
	}
	d := prefix(t, "pocl-7.1")
	d.Env = []string{"LD_PRELOAD=" + testenv.SharedLibrary(t, "libspoil.so", append(headerFlags(t, "opencl"), source)...)}
	expectEach(t, plan(t, "opencl", "(Copy|Kernel)/(device|sort)//(svm_coarse|check)", d), 1)
}
