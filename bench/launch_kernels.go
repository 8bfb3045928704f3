//go:build linux && cgo

package bench

/*
#include "await.h"
#include "device_ops.h"

// Submits count launches and waits for them, n times. The i-th takes args[i * stride].
AB_LOOP ab_timed time_launches(const ab_device_ops *ops, void *stream, void *bound, const ab_kernel_args *args, size_t stride, size_t count, int64_t n) {
	return AB_TIME(0, for (; n > 0; n--) {
		for (size_t i = 0; i < count; i++)
			AB_TRY("launch", ops->launch(ops->context, stream, bound, &args[i * stride]));
		AB_TRY("wait for stream", ops->stream_wait(ops->context, stream));
	});
}

// Times each launch until the host sees word 0 count up. Observes how many it saw in time.
AB_LOOP ab_timed time_until_seen(const ab_device_ops *ops, void *stream, void *bound, const ab_kernel_args *args, void *words, uint32_t count, int64_t n) {
	int64_t seen = 0, deadline = ab_now() + INT64_C(10000000000);
	return AB_TIME(seen, for (int64_t i = 0; i < n && seen == i; i++) {
		AB_TRY("launch", ops->launch(ops->context, stream, bound, args));
		AB_TRY("flush stream", ops->stream_flush(ops->context, stream));
		seen += ab_await(words, 0, ++count, deadline);
		AB_UNTIMED(AB_TRY("wait for stream", ops->stream_wait(ops->context, stream)));
	});
}

// Builds and destroys n graphs. The last is replayed once, outside the time.
AB_LOOP ab_timed time_graph_build(const ab_device_ops *ops, void *stream, void *bound, const ab_kernel_args *args, size_t count, int64_t n) {
	return AB_TIME(0, for (; n > 0; n--) {
		void *graph;
		AB_TRY("build graph", ops->graph_build(ops->context, stream, bound, args, count, &graph));
		if (n == 1)
			AB_UNTIMED(AB_TRY("replay graph", ops->graph_launch(ops->context, stream, graph));
			           AB_TRY("wait for stream", ops->stream_wait(ops->context, stream)));
		AB_TRY("destroy graph", ops->graph_destroy(ops->context, graph));
	});
}

AB_LOOP ab_timed time_graph_replay(const ab_device_ops *ops, void *stream, void *graph, int64_t n) {
	return AB_TIME(0, for (; n > 0; n--) {
		AB_TRY("replay graph", ops->graph_launch(ops->context, stream, graph));
		AB_TRY("wait for stream", ops->stream_wait(ops->context, stream));
	});
}
*/
import "C"

import (
	"fmt"
	"time"
	"unsafe"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/kernels/catalog"
	"github.com/accelbench/accelbench/report/record"
)

func init() {
	registerTwoSided("Launch/empty", "submit a kernel that only counts itself and wait for it, alone and many at once", shared(emptyPoints))
	registerTwoSided("Launch/chain", "submit a chain of small kernels, each of which needs the one before, and wait for it", shared(chainPoints))
	registerTwoSided("Launch/graph", "build that chain as a graph or command buffer, and replay it", shared(graphPoints))
}

// registerTwoSided adds a case in which the host waits for a driver's threads or for the device.
func registerTwoSided(name, summary string, points func(Plan) []Point) {
	Register(Case{Case: record.Case{Name: name, Version: 1, TwoSided: true}, Summary: summary, Points: onDrivers(points)})
}

// either returns the short list for a default plan, and the long one for a full plan.
func either[T any](plan Plan, short, full []T) []T {
	if plan.Full {
		return full
	}
	return short
}

func cArgs(args [][4]uint32) *C.ab_kernel_args { return (*C.ab_kernel_args)(unsafe.Pointer(&args[0])) }

func emptyPoints(plan Plan) (points []Point) {
	for _, count := range either(plan, []int{1, 100}, []int{1, 10, 100, 1000}) {
		points = append(points, Point{
			Keys: fmt.Sprintf("until=waited/launches=%d", count),
			Time: func(env Env) (Loop, error) { return emptyLoop(env, count) },
		})
	}
	if plan.Full {
		points = append(points, Point{Keys: "until=started/launches=1", Time: untilStartedLoop})
		seen := Point{Keys: "until=seen/launches=1", Unsupported: plan.canOverlap(), Time: untilSeenLoop}
		points = append(points, plan.eachKind(driver.Coherent, false, seen, func(Plan, driver.MemoryInfo) []Point { return []Point{seen} })...)
	}
	return points
}

// emptyLoop counts each launch as one operation.
func emptyLoop(env Env, count int) (Loop, error) {
	s, err := newStepper(env, 1)
	args := [][4]uint32{countArgs(0)}
	return func(n int) (Batch, error) {
		waits := max(n/count, 1)
		timed := C.time_launches(cTable(s.ops), s.stream.Handle, s.bound, cArgs(args), 0, C.size_t(count), C.int64_t(waits))
		return tableBatch(s.ops, waits*count, timed, s.counted(waits*count))
	}, err
}

// untilStartedLoop adds up the driver's own figures, so no timed region encloses it.
func untilStartedLoop(env Env) (Loop, error) {
	s, err := newStepper(env, 1)
	if err != nil {
		return nil, err
	}
	kernel, err := env.Kernel(catalog.Step)
	timer, ok := kernel.(driver.StartTimer)
	if err == nil && !ok {
		err = driver.Unsupported("the API does not stamp the time at which a launch was queued")
	}
	return func(n int) (Batch, error) {
		start := func() (time.Duration, error) { return timer.TimeToStart(s.memory, s.buffer, 1, countArgs(0)) }
		return repeatedRuns(start, s.counted(n))(n)
	}, err
}

func untilSeenLoop(env Env) (Loop, error) {
	s, err := newStepper(env, 1)
	args := [][4]uint32{countArgs(0)}
	return func(n int) (Batch, error) {
		timed := C.time_until_seen(cTable(s.ops), s.stream.Handle, s.bound, cArgs(args), s.buffer.Host, C.uint32_t(s.want[0]), C.int64_t(n))
		if timed.status == 0 && int(timed.observed) != n {
			return Batch{}, wrong("a kernel's store was not seen before its stream was waited for")
		}
		return tableBatch(s.ops, n, timed, s.counted(n))
	}, err
}

func chainLengths(plan Plan) []int { return either(plan, []int{16}, []int{2, 16, 256}) }

func chainPoints(plan Plan) (points []Point) {
	for _, length := range chainLengths(plan) {
		points = append(points, Point{Keys: fmt.Sprintf("length=%d", length), Time: func(env Env) (Loop, error) {
			c, err := newChain(env, length)
			return c.launch, err
		}})
	}
	return points
}

// A chain is a series of dependent launches. One operation runs, builds or replays all of it.
type chain struct {
	*stepper
	args [][4]uint32
}

func newChain(env Env, length int, needs ...driver.Group) (chain, error) {
	s, err := newStepper(env, chainGroups, needs...)
	if err != nil {
		return chain{}, err
	}
	return chain{s, chainArgs(length)}, s.seed()
}

func (c chain) launch(n int) (Batch, error) {
	timed := C.time_launches(cTable(c.ops), c.stream.Handle, c.bound, cArgs(c.args), 1, C.size_t(len(c.args)), C.int64_t(n))
	return tableBatch(c.ops, n, timed, c.chained(c.args, n, "a chain of plain launches gave other words than the host"))
}

func graphPoints(plan Plan) (points []Point) {
	for _, step := range []struct {
		name string
		loop func(Env, chain) (Loop, error)
	}{{"build", graphBuildLoop}, {"replay", graphReplayLoop}} {
		for _, length := range chainLengths(plan) {
			points = append(points, Point{Keys: fmt.Sprintf("step=%s/length=%d", step.name, length), Time: func(env Env) (Loop, error) {
				c, err := newChain(env, length, driver.Graphs)
				if err == nil {
					_, err = c.launch(1) // Once plain launches agree with the host, the host can stand for them.
				}
				if err != nil {
					return nil, err
				}
				return step.loop(env, c)
			}})
		}
	}
	return points
}

const graphDiffers = "a replayed graph gave other words than plain launches"

func graphBuildLoop(_ Env, c chain) (Loop, error) {
	return func(n int) (Batch, error) {
		timed := C.time_graph_build(cTable(c.ops), c.stream.Handle, c.bound, cArgs(c.args), C.size_t(len(c.args)), C.int64_t(n))
		return tableBatch(c.ops, n, timed, c.chained(c.args, 1, graphDiffers))
	}, nil
}

func graphReplayLoop(env Env, c chain) (Loop, error) {
	graph, err := c.stream.NewGraph(c.bound, c.args)
	if err != nil {
		return nil, err
	}
	env.Cleanup(graph.Close)
	return func(n int) (Batch, error) {
		timed := C.time_graph_replay(cTable(c.ops), c.stream.Handle, graph.Handle, C.int64_t(n))
		return tableBatch(c.ops, n, timed, c.chained(c.args, n, graphDiffers))
	}, nil
}
