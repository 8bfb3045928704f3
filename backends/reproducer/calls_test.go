//go:build linux && cgo

package reproducer_test

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/accelbench/accelbench/backends"
	"github.com/accelbench/accelbench/backends/reproducer"
	"github.com/accelbench/accelbench/bench/families"
	"github.com/accelbench/accelbench/internal/explain/trace"
	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/testing/gpudouble"
	"github.com/accelbench/accelbench/internal/testing/measuretest"
	"github.com/accelbench/accelbench/internal/testing/testenv"
)

// ownNames turn what a library calls a function, or one of its aliases, into the API's name.
var (
	ownNames = strings.NewReplacer("POcl", "cl", "lvp_", "vk", "vk_common_", "vk", "_v2", "", "cfree", "free")
	aliases  = map[string]string{"memalign": "aligned_alloc"}
	memcpy   = regexp.MustCompile(`^__mem(cpy|move)_.*`)
)

// occasional holds the calls that a reproducer has in its timed part, but makes only the first time or in another state, as its backend does.
var occasional = strings.Fields(`cuMemPoolCreate clSetKernelArg
	vkCreateFence vkCreateCommandPool vkAllocateCommandBuffers vkCreateBuffer vkGetBufferMemoryRequirements2 vkAllocateMemory vkBindBufferMemory vkMapMemory
	vkCmdPipelineBarrier vkEndCommandBuffer vkQueueSubmit vkWaitForFences vkResetFences`)

// bookkeeping holds the calls by which a backend frees its own record of a buffer.
var bookkeeping = map[string][]string{"shm": {"free"}}

// timedCalls steps through one operation of a benchmark, and returns the API's functions that it entered. It returns false if that cannot be told.
func timedCalls(t *testing.T, d *measure.Device, name string, api *regexp.Regexp) (calls []string, ok bool) {
	w, err := d.Start(t.Context(), time.Minute)
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	w.Allow(time.Minute)
	if err := w.Begin(name); errors.Is(err, errors.ErrUnsupported) {
		return nil, false
	} else if err != nil {
		t.Fatal(err)
	}
	if batch, err := w.Account(0, 1); err != nil {
		return nil, false
	} else if batch.Usage.Regions == 0 {
		w.TracePeer(batch.Peer)
	}
	stepped, _, err := w.Trace(1, 1, trace.Step, trace.Limits{Stops: 20_000})
	if errors.Is(err, trace.ErrForbidden) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	symbols, err := trace.SymbolsOf(w.Traced())
	if err != nil {
		t.Fatal(err)
	}
	for address := range stepped.Entries {
		f, first := symbols.Lookup(address)
		call := memcpy.ReplaceAllString(ownNames.Replace(f.Symbol), "memcpy")
		if alias := aliases[call]; alias != "" {
			call = alias
		}
		if first && api.MatchString(call) {
			calls = append(calls, call)
		}
	}
	return calls, stepped.Regions > 0 && stepped.Incomplete == ""
}

func TestReproducersTimeTheCallsThatTheirBenchmarksDo(t *testing.T) {
	for backend, driver := range map[string]func(*testing.T) measure.Driver{
		"host":   func(*testing.T) measure.Driver { return measure.System },
		"opencl": func(t *testing.T) measure.Driver { return prefix(t, "pocl-5.0") },
		"vulkan": func(t *testing.T) measure.Driver { return prefix(t, "lavapipe-26.2.3") },
		"cuda":   func(t *testing.T) measure.Driver { return measuretest.Driver(t, gpudouble.Double{}.Build(t))[0] },
		"hip":    func(t *testing.T) measure.Driver { return measuretest.Driver(t, gpudouble.Double{ROCm: 5}.Build(t))[0] },
	} {
		t.Run(backend, func(t *testing.T) {
			pattern := "^(Alloc|IPC|Launch|Copy)$"
			if backend != "host" && backend != "opencl" {
				testenv.NeedFull(t)
			} else if !testenv.Full() {
				pattern = "^Alloc$/crowded///alive=0"
			}
			b, _ := backends.Named(backend)
			job, operations, compared := plan(t, backend, pattern, driver(t)), b.(reproducer.Backend).Operations(), 0
			for _, name := range shapes(job.Names()) {
				r, d := job.Task(name), job.Sides[0].DeviceOf(backend)
				if !r.Timed() || r.Point.Once || r.Point.Unsupported != nil {
					continue
				}
				var program *reproducer.Program
				subject, err := families.Reproducer(d.Session.Plan, name)
				if err == nil {
					program, err = reproducer.Compose(subject, operations)
				}
				if errors.Is(err, errors.ErrUnsupported) {
					continue
				} else if err != nil {
					t.Fatal(err)
				}
				made, whole := timedCalls(t, d, name, operations.Calls)
				only := func(these, others []string) []string {
					return slices.DeleteFunc(slices.Clone(these), func(call string) bool { return slices.Contains(others, call) })
				}
				if lacking, extra := only(only(made, program.Calls), bookkeeping[r.Point.Memory]), only(only(program.Calls, made), occasional); len(lacking) > 0 || whole && len(extra) > 0 {
					t.Errorf("the reproducer of %s lacks %v, and adds %v", name, lacking, extra)
				} else if whole {
					compared++
				}
			}
			if t.Logf("%d benchmarks make the same calls", compared); compared == 0 {
				t.Error("no benchmark was compared")
			}
		})
	}
}
