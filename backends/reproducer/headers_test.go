//go:build linux && cgo

package reproducer_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/backends"
	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/reproducer"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/families"
	"github.com/accelbench/accelbench/internal/testing/testenv"
	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/record"
)

const reproduced = "^(Alloc|IPC|Launch|Copy|Kernel)$"

// kinds lists each backend's kinds of memory, with a letter for each capability that chooses benchmarks:
// addressed, exportable, identified, pinnable, queryable and coherent.
var kinds = map[string]string{
	"host":      "posix_memalign:a aligned_alloc:a mmap:ap thp:a shm:ae",
	"opencl":    "svm_coarse:a svm_fine:a svm_atomics:ac usm_host:aq usm_device:aq usm_shared:aq buffer:",
	"vulkan":    "device: coherent:ac exportable:e imported:ap",
	"cuda":      "device:aeiq pinned:aqc registered:apq vmm:aq vmm_fd:aeq pool_fd:aeq managed:aq",
	"hip":       "device:aeiq pinned:aqc registered:apq vmm:aq vmm_fd:aeq managed:aq",
	"levelzero": "device:aeiq host:apqc shared:aq",
}

func imaginedPlan(backend string) bench.Plan {
	letters := map[rune]driver.Capability{
		'a': driver.Addressed, 'e': driver.Exportable, 'i': driver.Identified, 'p': driver.Pinnable, 'q': driver.Queryable, 'c': driver.Coherent,
	}
	info := driver.Info{Device: record.Device{Backend: backend}, FreeMemory: 1 << 40}
	for kind := range strings.FieldsSeq(kinds[backend]) {
		name, has, _ := strings.Cut(kind, ":")
		m := driver.MemoryInfo{Name: name, MinAlign: 4096, Granule: 4096}
		for _, letter := range has {
			m.Has = append(m.Has, letters[letter])
		}
		info.Memories = append(info.Memories, m)
	}
	return bench.Plan{Device: info, Full: true}
}

var (
	numbers      = regexp.MustCompile(`=[1-9]\d*(B|KiB|MiB)?`)
	apiCall      = regexp.MustCompile(`\b((cu|hip|vk|zex?)[A-Z]|m(em)?[a-z_]*\(|posix_|aligned_|pthread_)`)
	otherKernels = regexp.MustCompile(`^Harness/|^Kernel/(?:[^cfs]|s[^o])`)
)

// shapes keeps one of the benchmarks that differ only in numbers, and three kernels: an integer one, a real one, and the one whose build is timed.
func shapes(names []string) (kept []string) {
	seen := map[string]bool{}
	for _, name := range names {
		if shape := numbers.ReplaceAllString(name, ""); !seen[shape] && !otherKernels.MatchString(name) {
			seen[shape], kept = true, append(kept, name)
		}
	}
	return kept
}

func headerFlags(t *testing.T, backend string) []string {
	switch backend {
	case "opencl":
		testenv.SystemFile(t, "/usr/include/CL/cl_ext.h", "opencl-c-headers")
		return []string{"-DCL_TARGET_OPENCL_VERSION=300"}
	case "vulkan":
		testenv.SystemFile(t, "/usr/include/vulkan/vulkan.h", "libvulkan-dev")
	case "levelzero":
		testenv.SystemFile(t, "/usr/include/level_zero/ze_api.h", "libze-dev")
	case "hip":
		testenv.SystemFile(t, "/usr/include/hip/hip_runtime_api.h", "libamdhip64-dev")
		return []string{"-D__HIP_PLATFORM_AMD__"}
	case "cuda":
		return []string{"-isystem", testenv.SystemFile(t, testenv.Prefix(t, "cuda-13.0")+"/targets/*/include", "cuda-13.0")}
	}
	return nil
}

// Unless the slow checks are wanted, a program is compiled only if it has a call that no earlier one had.
// On OpenCL any new line counts, which covers the cases' own C.
func TestEveryBackendCompilesAgainstItsVendorsHeaders(t *testing.T) {
	for _, b := range backends.All() {
		t.Run(b.Name(), func(t *testing.T) {
			t.Parallel()
			flags, plan := append(headerFlags(t, b.Name()), "-fsyntax-only"), imaginedPlan(b.Name())
			var names []string
			for _, c := range bench.Cases() {
				if family, _, _ := strings.Cut(c.Name, "/"); regexp.MustCompile(reproduced).MatchString(family) {
					for _, p := range c.Points(plan) {
						names = append(names, worker.PointName(c, b.Name(), p))
					}
				}
			}
			root, seen, covered := t.TempDir(), map[string]bool{}, map[string]bool{}
			for i, name := range shapes(names) {
				var program *reproducer.Program
				subject, err := families.Reproducer(plan, name)
				if err == nil {
					program, err = reproducer.Compose(subject, b.(reproducer.Backend).Operations())
				}
				if errors.Is(err, errors.ErrUnsupported) {
					continue
				} else if err != nil {
					t.Fatalf("%s: %v", name, err)
				}
				family, _, _ := strings.Cut(name, "/")
				covered[family] = true
				if len(program.Calls) == 0 && !strings.Contains(name, "/lanes/") && !strings.Contains(name, "/host/") {
					t.Errorf("%s names no call", name)
				}
				before := len(seen)
				for _, line := range strings.Split(program.Source, "\n")[1:] {
					if apiCall.MatchString(line) || b.Name() == "opencl" && !strings.HasPrefix(line, "#define") {
						seen[line] = true
					}
				}
				if len(seen) == before && !testenv.Full() {
					continue
				}
				dir := filepath.Join(root, fmt.Sprint(i))
				if err := program.Write(dir); err != nil {
					t.Fatal(err)
				}
				if output, err := testenv.CC(append(flags, filepath.Join(dir, "repro.c"))...); err != nil {
					t.Errorf("%s: %v\n%s", name, err, output)
				}
			}
			if want := map[bool]int{true: 4, false: 5}[b.Name() == "host"]; len(covered) != want {
				t.Errorf("only these families have reproducers: %v", covered)
			}
		})
	}
}

// The tests that run reproducers pass over a benchmark that has none, so this one holds each case to having them.
func TestOnlyTheListedCasesHaveNoReproducer(t *testing.T) {
	without := []string{"Alloc/edge", "IPC/compare", "IPC/cache", "IPC/identity", "IPC/lifetime", "Kernel/generated", "Kernel/user"}
	plan := imaginedPlan("cuda")
	for _, c := range bench.Cases() {
		if family, _, _ := strings.Cut(c.Name, "/"); !regexp.MustCompile(reproduced).MatchString(family) || slices.Contains(without, c.Name) {
			continue
		}
		if !slices.ContainsFunc(c.Points(plan), func(p bench.Point) bool {
			_, err := families.Reproducer(plan, worker.PointName(c, "cuda", p))
			return err == nil
		}) {
			t.Errorf("no benchmark of %s has a reproducer", c.Name)
		}
	}
}
