//go:build linux && cgo

package launch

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
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/grid"
	"github.com/accelbench/accelbench/bench/internal/loops"
	"github.com/accelbench/accelbench/bench/internal/stepper"
	"github.com/accelbench/accelbench/kernels/catalog"
	"github.com/accelbench/accelbench/report/record"
)

func init() {
	registerTwoSided("Launch/empty", "launching a kernel", "submit a kernel that only counts itself and wait for it, alone and many at once", grid.Shared(emptyPoints))
	registerTwoSided("Launch/chain", "launching a chain of kernels", "submit a chain of small kernels, each of which needs the one before, and wait for it", grid.Shared(chainPoints))
	registerTwoSided("Launch/graph", "launching kernels as a graph", "build that chain as a graph or command buffer, and replay it", grid.Shared(graphPoints))
}

// registerTwoSided adds a case in which the host waits for a driver's threads or for the device.
func registerTwoSided(name, title, summary string, points func(bench.Plan) []bench.Point) {
	bench.Register(bench.Case{Case: record.Case{Name: name, Title: title, Version: 1, TwoSided: true}, Summary: summary, Points: grid.OnDrivers(points)})
}

func cArgs(args [][4]uint32) *C.ab_kernel_args { return (*C.ab_kernel_args)(unsafe.Pointer(&args[0])) }

func emptyPoints(plan bench.Plan) (points []bench.Point) {
	for _, count := range grid.Either(plan, []int{1, 100}, []int{1, 10, 100, 1000}) {
		points = append(points, bench.Point{
			Keys: fmt.Sprintf("until=waited/launches=%d", count),
			Time: func(env bench.Env) (bench.Loop, error) { return emptyLoop(env, count) },
		})
	}
	if plan.Full {
		points = append(points, bench.Point{Keys: "until=started/launches=1", Time: untilStartedLoop})
		seen := bench.Point{Keys: "until=seen/launches=1", Unsupported: grid.CanOverlap(plan), Time: untilSeenLoop}
		points = append(points, grid.EachKind(plan, driver.Coherent, false, seen, func(bench.Plan, driver.MemoryInfo) []bench.Point { return []bench.Point{seen} })...)
	}
	return points
}

// emptyLoop counts each launch as one operation.
func emptyLoop(env bench.Env, count int) (bench.Loop, error) {
	s, err := stepper.New(env, 1)
	args := [][4]uint32{stepper.CountArgs(0)}
	return func(n int) (bench.Batch, error) {
		waits := max(n/count, 1)
		timed := C.time_launches(cTable(s.Ops), s.Stream.Handle, s.Bound, cArgs(args), 0, C.size_t(count), C.int64_t(waits))
		return loops.VerifiedBatch(s.Ops, waits*count, reportOf(timed), s.Counted(waits*count))
	}, err
}

// untilStartedLoop adds up the driver's own figures, so no timed region encloses it.
func untilStartedLoop(env bench.Env) (bench.Loop, error) {
	s, err := stepper.New(env, 1)
	if err != nil {
		return nil, err
	}
	kernel, err := env.Kernel(catalog.Step)
	timer, ok := kernel.(driver.StartTimer)
	if err == nil && !ok {
		err = driver.Unsupported("the API does not stamp the time at which a launch was queued")
	}
	return func(n int) (bench.Batch, error) {
		start := func() (time.Duration, error) { return timer.TimeToStart(s.Memory, s.Buffer, 1, stepper.CountArgs(0)) }
		return loops.RepeatedRuns(start, s.Counted(n))(n)
	}, err
}

func untilSeenLoop(env bench.Env) (bench.Loop, error) {
	s, err := stepper.New(env, 1)
	args := [][4]uint32{stepper.CountArgs(0)}
	return func(n int) (bench.Batch, error) {
		timed := C.time_until_seen(cTable(s.Ops), s.Stream.Handle, s.Bound, cArgs(args), s.Buffer.Host, C.uint32_t(s.Want[0]), C.int64_t(n))
		if timed.status == 0 && int(timed.observed) != n {
			return bench.Batch{}, bench.Wrong("a kernel's store was not seen before its stream was waited for")
		}
		return loops.VerifiedBatch(s.Ops, n, reportOf(timed), s.Counted(n))
	}, err
}

func chainLengths(plan bench.Plan) []int { return grid.Either(plan, []int{16}, []int{2, 16, 256}) }

func chainPoints(plan bench.Plan) (points []bench.Point) {
	for _, length := range chainLengths(plan) {
		points = append(points, bench.Point{Keys: fmt.Sprintf("length=%d", length), Time: func(env bench.Env) (bench.Loop, error) {
			c, err := newChain(env, length)
			return c.launch, err
		}})
	}
	return points
}

// A chain is a series of dependent launches. One operation runs, builds or replays all of it.
type chain struct {
	*stepper.Stepper
	args [][4]uint32
}

func newChain(env bench.Env, length int, needs ...driver.Group) (chain, error) {
	s, err := stepper.New(env, stepper.ChainGroups, needs...)
	if err != nil {
		return chain{}, err
	}
	return chain{s, stepper.ChainArgs(length)}, s.Seed()
}

func (c chain) launch(n int) (bench.Batch, error) {
	timed := C.time_launches(cTable(c.Ops), c.Stream.Handle, c.Bound, cArgs(c.args), 1, C.size_t(len(c.args)), C.int64_t(n))
	return loops.VerifiedBatch(c.Ops, n, reportOf(timed), c.Chained(c.args, n, "a chain of plain launches gave other words than the host"))
}

func graphPoints(plan bench.Plan) (points []bench.Point) {
	for _, step := range []struct {
		name string
		loop func(bench.Env, chain) (bench.Loop, error)
	}{{"build", graphBuildLoop}, {"replay", graphReplayLoop}} {
		for _, length := range chainLengths(plan) {
			points = append(points, bench.Point{Keys: fmt.Sprintf("step=%s/length=%d", step.name, length), Time: func(env bench.Env) (bench.Loop, error) {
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

func graphBuildLoop(_ bench.Env, c chain) (bench.Loop, error) {
	return func(n int) (bench.Batch, error) {
		timed := C.time_graph_build(cTable(c.Ops), c.Stream.Handle, c.Bound, cArgs(c.args), C.size_t(len(c.args)), C.int64_t(n))
		return loops.VerifiedBatch(c.Ops, n, reportOf(timed), c.Chained(c.args, 1, graphDiffers))
	}, nil
}

func graphReplayLoop(env bench.Env, c chain) (bench.Loop, error) {
	graph, err := c.Stream.NewGraph(c.Bound, c.args)
	if err != nil {
		return nil, err
	}
	env.Cleanup(graph.Close)
	return func(n int) (bench.Batch, error) {
		timed := C.time_graph_replay(cTable(c.Ops), c.Stream.Handle, graph.Handle, C.int64_t(n))
		return loops.VerifiedBatch(c.Ops, n, reportOf(timed), c.Chained(c.args, n, graphDiffers))
	}, nil
}
