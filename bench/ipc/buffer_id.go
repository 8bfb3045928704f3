//go:build linux && cgo

package ipc

/*
#include "device_ops.h"
#include "timing.h"

// Both loops observe how often the answer was the expected one.
AB_LOOP ab_timed time_buffer_id(const ab_device_ops *ops, uint64_t address, uint64_t expected, int64_t n) {
	uint64_t right = 0;
	return AB_TIME(right, for (; n > 0; n--) {
		uint64_t id = ~expected;
		AB_TRY("query buffer id", ops->buffer_id(ops->context, address, &id));
		right += id == expected;
	});
}

AB_LOOP ab_timed time_address_range(const ab_device_ops *ops, uint64_t address, uint64_t expected, int64_t n) {
	uint64_t right = 0;
	return AB_TIME(right, for (; n > 0; n--) {
		uint64_t base = 0, size;
		AB_TRY("query address range", ops->address_range(ops->context, address, &base, &size));
		right += base == expected;
	});
}
*/
import "C"

import (
	"fmt"
	"slices"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/grid"
	"github.com/accelbench/accelbench/bench/internal/loops"
	"github.com/accelbench/accelbench/bench/internal/mem"
	"github.com/accelbench/accelbench/report/record"
)

// This file holds the points of IPC/query and IPC/identity that tell buffers apart by asking the driver, and not by their handles.

// identifiedPoints gives no point, rather than an unsupported one, where the API has no buffer ids.
func identifiedPoints(plan bench.Plan, points grid.KindPoints) []bench.Point {
	return supportedOnly(grid.EachKind(plan, driver.Identified, false, grid.AbsentBenchmark, points))
}

func bufferQueryPoints(bench.Plan, driver.MemoryInfo) []bench.Point {
	point := func(ask string) bench.Point {
		return bench.Point{Keys: "ask=" + ask, Shared: true, Time: func(env bench.Env) (bench.Loop, error) { return bufferQueryLoop(env, ask == "id") }}
	}
	return []bench.Point{point("id"), point("range")}
}

func bufferQueryLoop(env bench.Env, askID bool) (bench.Loop, error) {
	buffer, err := mem.Allocate(env, env.Memory(), ipcSize)
	if err != nil {
		return nil, err
	}
	ops := driver.OpsOf(env.Device())
	first, err := identify(ops, buffer.Address)
	table, inside := (*C.ab_device_ops)(ops.Ops), C.uint64_t(buffer.Address+ipcSize/2)
	return func(n int) (bench.Batch, error) {
		var timed C.ab_timed
		if askID {
			timed = C.time_buffer_id(table, inside, C.uint64_t(first.id), C.int64_t(n))
		} else {
			timed = C.time_address_range(table, inside, C.uint64_t(buffer.Address), C.int64_t(n))
		}
		if err := ops.Err(C.GoString(timed.failed), int64(timed.status)); err != nil {
			return bench.Batch{}, err
		}
		return loops.CheckedBatch(nil, n, reportOf(timed), "the number of answers that named the buffer", uint64(n))
	}, err
}

// A bufferIdentity is what the driver says of the buffer that holds an address.
type bufferIdentity struct{ id, base, size uint64 }

func identify(ops driver.DeviceOps, address uint64) (b bufferIdentity, err error) {
	if b.id, err = ops.BufferID(address); err == nil {
		b.base, b.size, err = ops.AddressRange(address)
	}
	return b, err
}

var bufferPairs = []struct{ name, what string }{
	{"interior", "a buffer and a pointer into it"},
	{"other", "two live buffers"},
	{"reallocated", "a freed buffer and its successor"},
}

func bufferIdentityPoints(bench.Plan, driver.MemoryInfo) (points []bench.Point) {
	for _, pair := range bufferPairs {
		for _, rule := range []string{"id", "range"} {
			points = append(points, bench.Point{Keys: fmt.Sprintf("buffers=%s/rule=%s", pair.name, rule), Check: func(env bench.Env) (record.Finding, error) {
				a, b, err := identifyPair(env, pair.name)
				equal := a.id == b.id
				if rule == "range" {
					equal = a.base == b.base && a.size == b.size
				}
				// A later buffer may take a freed one's range, which is why libraries ask for the id too.
				promised := rule == "id" || pair.name != "reallocated"
				finding := judgeIdentity(fmt.Sprintf("the %ss of %s", rule, pair.what), equal, pair.name == "interior", promised)
				finding.Varies = !promised
				return finding, err
			}})
		}
	}
	return points
}

func identifyPair(env bench.Env, pair string) (a, b bufferIdentity, err error) {
	m, ops := env.Memory(), driver.OpsOf(env.Device())
	first, err := m.Alloc(ipcSize, 0)
	if err != nil {
		return a, b, err
	}
	a, err = identify(ops, first.Address)
	if pair != "reallocated" {
		env.Cleanup(func() error { return m.Free(first) })
	} else if freeing := m.Free(first); err == nil {
		err = freeing
	}
	address := first.Address + ipcSize - 1
	if err == nil && pair != "interior" {
		var second *driver.Buffer
		second, err = mem.Allocate(env, m, ipcSize)
		address = second.Address
	}
	if err == nil {
		b, err = identify(ops, address)
	}
	return a, b, err
}

// supportedOnly drops the point that stands for a case on a device with no fitting kind of memory.
func supportedOnly(points []bench.Point) []bench.Point {
	return slices.DeleteFunc(points, func(p bench.Point) bool { return p.Memory == "" })
}
