//go:build linux && cgo

// Package grid chooses the points of a case from a plan, and says why a device cannot run one.
package grid

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/mem"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
)

// OnHost reports whether the plan is for the host backend, which also runs the cases that need no driver.
func OnHost(p bench.Plan) bool { return p.Device.Backend == "host" }

// Fits returns an unsupported error if count buffers are more than the memory allows,
// or take more than a quarter of what is free, since other jobs may share the device.
func Fits(p bench.Plan, m driver.MemoryInfo, count int, size uint64) error {
	taken, err := mem.RoundUp(max(size, m.MinAlign), max(m.Granule, 1))
	switch total := uint64(count) * taken; {
	case err != nil:
		return driver.Unsupported(err.Error())
	case m.MaxSize != 0 && size > m.MaxSize:
		return driver.Unsupported(fmt.Sprintf("a buffer of %s memory holds at most %s", m.Name, mem.SizeName(m.MaxSize)))
	case m.MaxCount != 0 && count > m.MaxCount:
		return driver.Unsupported(fmt.Sprintf("%s memory allows at most %d buffers", m.Name, m.MaxCount))
	case total > p.Device.FreeMemory/4:
		return NotNow(fmt.Sprintf("%s is over a quarter of the device's free memory", mem.SizeName(total)))
	}
	return nil
}

// NotNow refuses a point because of the machine's state during this run. A comparison does not blame the driver for it.
func NotNow(reason string) error { return driver.Unsupported(harness.NotNow(reason)) }

// UnlessOffline leaves out a case that launches kernels when the plan is for an offline compiler.
func UnlessOffline(points func(bench.Plan) []bench.Point) func(bench.Plan) []bench.Point {
	return func(plan bench.Plan) []bench.Point {
		if plan.Target != "" {
			return nil
		}
		return points(plan)
	}
}

// Shared marks all of a case's points as Shared.
func Shared(points func(bench.Plan) []bench.Point) func(bench.Plan) []bench.Point {
	return func(plan bench.Plan) []bench.Point {
		all := points(plan)
		for i := range all {
			all[i].Shared = true
		}
		return all
	}
}

// KindPoints lists a case's points for one kind of memory.
type KindPoints func(bench.Plan, driver.MemoryInfo) []bench.Point

// BenchmarksOn measures the first kind of memory that has the capability, or every such kind in a full plan.
func BenchmarksOn(capability driver.Capability, points KindPoints) func(bench.Plan) []bench.Point {
	return func(plan bench.Plan) []bench.Point {
		return EachKind(plan, capability, plan.Full, AbsentBenchmark, points)
	}
}

// ChecksOn checks every kind of memory that has the capability.
func ChecksOn(capability driver.Capability, points KindPoints) func(bench.Plan) []bench.Point {
	return func(plan bench.Plan) []bench.Point { return EachKind(plan, capability, true, AbsentCheck, points) }
}

// OnKindsWith repeats one point on the kinds of memory that BenchmarksOn would choose.
func OnKindsWith(p bench.Plan, capability driver.Capability, point bench.Point) []bench.Point {
	return EachKind(p, capability, p.Full, point, func(bench.Plan, driver.MemoryInfo) []bench.Point { return []bench.Point{point} })
}

// EachKind gathers the points for the first kind of memory that has the capability, or for all
// such kinds. If the device has none, it returns the point absent, marked as unsupported.
func EachKind(p bench.Plan, capability driver.Capability, all bool, absent bench.Point, points KindPoints) []bench.Point {
	if p.Target != "" {
		return nil
	}
	var gathered []bench.Point
	why := ""
	for _, m := range p.Device.Memories {
		if !slices.Contains(m.Has, capability) {
			why = cmp.Or(why, m.WhyNot[capability])
			continue
		}
		for _, point := range points(p, m) {
			point.Memory = m.Name
			gathered = append(gathered, point)
		}
		if !all {
			break
		}
	}
	if gathered == nil {
		absent.Unsupported = driver.Unsupported(cmp.Or(why, fmt.Sprintf("no kind of memory has %s", capability)))
		return []bench.Point{absent}
	}
	return gathered
}

// These points stand for a benchmark and a check that the device cannot run.
var (
	AbsentBenchmark = bench.Point{}
	AbsentCheck     = bench.Point{Check: func(bench.Env) (record.Finding, error) { return record.Finding{}, errors.ErrUnsupported }}
)

// OnDrivers leaves out a case that means nothing without a driver's queues and memory.
func OnDrivers(points func(bench.Plan) []bench.Point) func(bench.Plan) []bench.Point {
	return UnlessOffline(func(plan bench.Plan) []bench.Point {
		if OnHost(plan) || len(plan.Device.Memories) == 0 {
			return nil
		}
		return points(plan)
	})
}

// Either returns the short list for a default plan, and the long one for a full plan.
func Either[T any](plan bench.Plan, short, full []T) []T {
	if plan.Full {
		return full
	}
	return short
}

// CanOverlap returns an unsupported error when host and device could only take turns.
func CanOverlap(p bench.Plan) error {
	if p.Device.Software && runtime.NumCPU() < 2 {
		return NotNow("a software device needs a second CPU to run beside the host")
	}
	return nil
}

// AllowsPeers returns an unsupported error if a second process cannot open the device.
func AllowsPeers(p bench.Plan) error {
	if p.Device.OneProcess {
		return driver.Unsupported("the device's compute mode allows one process at a time")
	}
	return nil
}
