//go:build linux && cgo

package ipc

/*
#include "timing.h"

// Observes how often the rule called the handles different.
AB_LOOP ab_timed time_compare(ab_compare rule, const ab_handle *first, const ab_handle *second, int64_t n) {
	// Where a handle straddles cache lines would otherwise vary from run to run.
	_Alignas(64) ab_handle a = *first, b = *second;
	AB_OPAQUE(rule);
	uint64_t different = 0;
	return AB_TIME(different, for (; n > 0; n--) different += rule(&a, &b) != 0);
}

static int apply(ab_compare rule, const ab_handle *a, const ab_handle *b) { return rule(a, b); }
*/
import "C"

import (
	"cmp"
	"fmt"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/family"
	"github.com/accelbench/accelbench/bench/internal/grid"
	"github.com/accelbench/accelbench/bench/internal/loops"
)

// A rule orders two handles, as MPI libraries do to find out whether a cached mapping is still good.
type rule struct {
	name     string
	function C.ab_compare
}

var (
	wholeRule = rule{"whole", C.ab_compare(C.ab_compare_whole)}
	rocmRule  = rule{"rocm", C.ab_compare(C.ab_compare_rocm)}
)

func ownRule(m *driver.Memory) rule { return rule{"own", cOps(m).compare} }

func (r rule) order(a, b *driver.Handle) int {
	return cmp.Compare(int(C.apply(r.function, cHandle(a), cHandle(b))), 0)
}

// A handleChange is a synthetic second handle: the first with one byte changed.
type handleChange struct {
	name string
	at   int // negative for none
	// seenByROCm is set if the ROCm rule must notice the change.
	seenByROCm bool
}

var handleChanges = []handleChange{
	{"equal", -1, false},
	{"early", 0, true},
	{"late", C.AB_HANDLE_BYTES - 1, false},
	{"pid", C.AB_ROCM_PID_AT, true},
	{"offset", C.AB_ROCM_OFFSET_AT, false},
}

func init() {
	family.RegisterCore("IPC/compare", "comparing memory handles", "compare two handles by the whole-handle rule, the ROCm rule, and the backend's own", grid.Shared(comparePoints))
}

func comparePoints(plan bench.Plan) (points []bench.Point) {
	if grid.OnHost(plan) {
		points = syntheticComparisons()
	}
	return append(points, grid.BenchmarksOn(driver.Exportable, realComparisons)(plan)...)
}

func syntheticComparisons() (points []bench.Point) {
	for _, r := range []rule{wholeRule, rocmRule} {
		for _, change := range handleChanges {
			points = append(points, bench.Point{
				Keys: "rule=" + r.name + "/handles=" + change.name,
				Time: func(bench.Env) (bench.Loop, error) {
					var a driver.Handle
					for i := range a.Bytes {
						a.Bytes[i] = byte(i + 1)
					}
					b := a
					if change.at >= 0 {
						b.Bytes[change.at]++
					}
					return compareLoop(r, &a, &b, change.seenByROCm || r == wholeRule && change.at >= 0)
				},
			})
		}
	}
	return points
}

func realComparisons(bench.Plan, driver.MemoryInfo) []bench.Point {
	point := func(name string, different bool) bench.Point {
		return bench.Point{Keys: "rule=own/handles=" + name, Time: func(env bench.Env) (bench.Loop, error) {
			first, second, err := sharePair(env, different)
			if err != nil {
				return nil, err
			}
			return compareLoop(ownRule(env.Memory()), first.handle, second.handle, different)
		}}
	}
	return []bench.Point{point("equal", false), point("other", true)}
}

func compareLoop(r rule, a, b *driver.Handle, different bool) (bench.Loop, error) {
	if forward, backward := r.order(a, b), r.order(b, a); forward != -backward {
		return nil, bench.Wrong(fmt.Sprintf("the %s rule gives %d one way round and %d the other", r.name, forward, backward))
	}
	return func(n int) (bench.Batch, error) {
		var want uint64
		if different {
			want = uint64(n)
		}
		timed := C.time_compare(r.function, cHandle(a), cHandle(b), C.int64_t(n))
		return loops.CheckedBatch(nil, n, reportOf(timed), `the number of "different" answers`, want)
	}, nil
}
