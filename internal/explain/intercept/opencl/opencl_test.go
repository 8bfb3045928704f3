//go:build linux && cgo

package opencl

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/accelbench/accelbench/internal/explain/intercept"
	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/testing/testenv"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestCallsHaveTheLoadersOrder(t *testing.T) {
	testenv.SystemFile(t, "/usr/include/CL/cl_icd.h", "opencl-c-headers")
	if output, err := testenv.CC("-fsyntax-only", "testdata/dispatch.c"); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func TestSmallValuesHaveDigestsOfTheirOwn(t *testing.T) {
	program := filepath.Join(t.TempDir(), "digests")
	if output, err := testenv.CC("-o", program, "testdata/digests.c"); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	check(t, exec.Command(program).Run())
}

// A job is stages.c under PoCL, with a kernel cache that lasts.
type job struct {
	testing.TB
	binary, sources string
	env             []string
	ways            []intercept.Way
}

func newJob(t testing.TB) *job {
	if testenv.Sanitized() {
		t.Skip("a binary with a sanitizer cannot be loaded into another program")
	}
	testenv.SystemFile(t, "/usr/include/CL/cl.h", "opencl-c-headers")
	j := &job{TB: t, binary: filepath.Join(t.TempDir(), "stages"), sources: filepath.Join(testenv.Root(), "internal/explain/testdata")}
	if output, err := testenv.CC("-o", j.binary, j.sources+"/stages.c", "-l:libOpenCL.so.1"); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	j.env = append(os.Environ(), "OCL_ICD_VENDORS="+testenv.Prefix(t, "pocl-7.1")+"/etc/OpenCL/vendors", "POCL_CACHE_DIR="+t.TempDir())
	var err error
	j.ways, err = API{}.Install(t.TempDir())
	check(t, err)
	return j
}

// run returns what the job printed. It is not intercepted if way is nil.
func (j *job) run(way intercept.Way, room int64, args ...string) (printed string, r *intercept.Recording, dir string) {
	dir = j.TempDir()
	variable, err := API{}.Begin(dir, room)
	check(j, err)
	cmd := exec.Command(j.binary, append([]string{j.sources}, args...)...)
	if cmd.Env = j.env; way != nil {
		cmd.Env = measure.Extend(j.env, way(j.env), variable)
	}
	output, err := cmd.Output()
	check(j, err)
	r, err = API{}.Read(dir)
	check(j, err)
	return string(output), r, dir
}

func kernelNamed(t *testing.T, r *intercept.Recording, name string) *intercept.Kernel {
	t.Helper()
	at := slices.IndexFunc(r.Kernels, func(k *intercept.Kernel) bool { return k.Name == name })
	if at < 0 {
		t.Fatalf("no kernel %s in %+v", name, r)
	}
	return r.Kernels[at]
}

func TestRecordingIsBoundedAndChangesNothing(t *testing.T) {
	j := newJob(t)
	const steps = 5000
	args := []string{strconv.Itoa(steps), "event"}
	want, _, _ := j.run(nil, 0, args...)
	for i, way := range j.ways {
		for _, room := range []int64{0, 200 << 10, 1 << 30} {
			got, r, dir := j.run(way, room, args...)
			k := kernelNamed(t, r, "mix_up")
			if got != want || k.Count != steps || !slices.ContainsFunc(r.Calls, func(c intercept.Cost) bool { return c.Name == "clEnqueueNDRangeKernel" && c.Count == steps+4 }) {
				t.Errorf("way %d with room %d: the job printed %q and not %q, or was miscounted: %+v %+v", i, room, got, want, k.Cost, r.Calls)
			}
			var used int64
			files, _ := os.ReadDir(dir)
			for _, file := range files {
				if info, _ := file.Info(); file.Name() != "tally" {
					used += info.Size()
				}
			}
			const firstAndPowersOfTwo = 16 + 8
			switch {
			case used > room:
				t.Errorf("way %d took %d bytes of %d", i, used, room)
			case room == 0 && (k.Seconds <= 0 || len(r.Builds) != 1 || !strings.Contains(r.Builds[0].Name, "mix_up, read_clock")):
				t.Errorf("way %d timed %+v and the builds %+v", i, k.Cost, r.Builds)
			case room == 1<<30 && (len(k.Launches) != firstAndPowersOfTwo || !strings.Contains(kernelNamed(t, r, "fill").Unrecorded, "user event")):
				t.Errorf("way %d recorded %d launches, or one that waits for a user event", i, len(k.Launches))
			case room == 200<<10 && (!strings.Contains(k.Unrecorded, "no room") || len(kernelNamed(t, r, "to_integers").Launches) != 1):
				t.Errorf("way %d left the last kernel no room, or does not say what it left out: %q", i, k.Unrecorded)
			}
		}
	}
}

// BenchmarkTimingOverhead reports what timing by call adds to a job of small launches. It should be at most 10%.
func BenchmarkTimingOverhead(b *testing.B) {
	j := newJob(b)
	took := func(way intercept.Way, steps string) float64 {
		start := time.Now()
		j.run(way, 0, steps)
		return time.Since(start).Seconds()
	}
	took(nil, "1")
	var added []float64
	for b.Loop() {
		// The job's start is left out, since it would hide the cost of a launch.
		plain := took(nil, "100001") - took(nil, "1")
		added = append(added, 100*((took(j.ways[0], "100001")-took(j.ways[0], "1"))/plain-1))
		b.ReportMetric(plain*1e9/100_000, "ns/launch")
	}
	slices.Sort(added)
	b.ReportMetric(added[len(added)/2], "%added")
}
