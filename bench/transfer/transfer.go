//go:build linux && cgo

// Package transfer holds the family Copy: copies to, from, within and between devices.
//
// Its API is no promise, and may change in any release.
package transfer

/*
#cgo CFLAGS: -O2 -Wall -Wextra -Wno-unused-parameter -I${SRCDIR}/.. -I${SRCDIR}/../../backends/driver -I${SRCDIR}/../../kernels/src
#include <string.h>

#include "device_ops.h"
#include "timing.h"

// Copies n times through the blocking calls. An upload may return before its bytes are on the device, so the batch ends with a wait.
AB_LOOP ab_timed time_blocking(const ab_ops *memory, const ab_device_ops *ops, ab_buffer device, void *host, int upload, size_t size, int64_t n) {
	return AB_TIME(0, {
		for (; n > 0; n--) {
			if (upload && memory->write)
				AB_TRY("write", memory->write(memory->context, &device, 0, host, size));
			else if (!upload && memory->read)
				AB_TRY("read", memory->read(memory->context, &device, 0, host, size));
			else
				memcpy(upload ? device.host : host, upload ? host : device.host, size);
			__asm__ volatile("" ::: "memory");
		}
		if (upload && ops->wait_idle)
			AB_TRY("wait for the device", ops->wait_idle(ops->context));
	});
}
*/
import "C"

import (
	"embed"
	"slices"
	"unsafe"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/copying"
	"github.com/accelbench/accelbench/bench/internal/family"
	"github.com/accelbench/accelbench/bench/internal/grid"
	"github.com/accelbench/accelbench/bench/internal/loops"
	"github.com/accelbench/accelbench/bench/internal/mem"
	"github.com/accelbench/accelbench/report/record"
)

//go:embed reproducers
var templates embed.FS

// Family is for the list in package families.
var Family = family.Family{Name: "Copy", Templates: templates, Reproducers: map[string]family.ReproducerPlan{"Copy": family.WithKeys("copy", "size")}}

func cOps(m *driver.Memory) *C.ab_ops              { return (*C.ab_ops)(m.Ops) }
func cBuffer(b *driver.Buffer) *C.ab_buffer        { return (*C.ab_buffer)(unsafe.Pointer(b)) }
func cTable(ops driver.DeviceOps) *C.ab_device_ops { return (*C.ab_device_ops)(ops.Ops) }
func reportOf(t C.ab_timed) loops.Report           { return *(*loops.Report)(unsafe.Pointer(&t)) }

func init() {
	registerCopy("Copy/host", "copying between host and device", "copy to the device, from it and both ways at once: pageable, pinned and a mapped file, blocking and asynchronous", grid.UnlessOffline(hostCopyPoints))
	registerCopy("Copy/device", "copying within the device", "copy within the device", grid.OnDrivers(deviceCopyPoints))
	registerCopy("Copy/peer", "copying between GPUs", "copy between two GPUs", grid.OnDrivers(peerCopyPoints))
}

// registerCopy adds a case that is two-sided, because the host waits for a copy engine or for a thread of the driver.
func registerCopy(name, title, summary string, points func(bench.Plan) []bench.Point) {
	bench.Register(bench.Case{Case: record.Case{Name: name, Title: title, Version: 1, TwoSided: true, Tradeoff: record.Tradeoff{Kind: record.BandwidthTradeoff}}, Summary: summary, Points: points})
}

// A default run draws a rough curve for the fastest path, and takes a latency and a bandwidth from the others.
var (
	curveSizes   = []uint64{8, 32 * mem.KiB, 512 * mem.KiB, 8 * mem.MiB}
	endSizes     = []uint64{8, 2 * mem.MiB}
	allCopySizes = []uint64{8, 512, 4 * mem.KiB, 32 * mem.KiB, 128 * mem.KiB, 512 * mem.KiB, 2 * mem.MiB, 8 * mem.MiB, 32 * mem.MiB, 128 * mem.MiB, 256 * mem.MiB}
)

// A route is where one copy goes to and comes from.
type route struct{ to, from endMaker }

// rateSize is larger than a GPU's last cache, and its copy takes far longer than submitting it.
const rateSize = 256 * mem.MiB

// withRate adds rateSize on hardware.
func withRate(plan bench.Plan, sizes ...uint64) []uint64 {
	if plan.Device.Software || plan.Small {
		return sizes
	}
	return append(slices.Clone(sizes), rateSize)
}

// copyPoints lists one curve. Its loop gets a transfer for each route.
func copyPoints(plan bench.Plan, m driver.MemoryInfo, keys string, sizes []uint64, loop func(bench.Env, []*transfer) (bench.Loop, error), routes ...route) (points []bench.Point) {
	for _, size := range grid.Either(plan, sizes, allCopySizes) {
		// The loop checks that much of each chunk.
		checking := func(piece uint64) func(bench.Env) (bench.Loop, error) {
			return func(env bench.Env) (bench.Loop, error) {
				transfers := make([]*transfer, len(routes))
				for i, r := range routes {
					var err error
					if transfers[i], err = newTransfer(env, r.to, r.from, size, piece); err != nil {
						return nil, err
					}
				}
				timed, err := loop(env, transfers)
				return verifiedCopies(timed, transfers), err
			}
		}
		point := bench.Point{
			Memory: m.Name, Keys: keys + "size=" + mem.SizeName(size), Shared: true, Time: checking(copying.Chunk),
			// Both ends count, since they may well be in the same memory.
			Unsupported: grid.Fits(plan, m, 2*len(routes), size),
		}
		// Writing and reading all its bytes would take a hundred times as long as such a copy on a GPU, so that is done once.
		if size >= rateSize && !plan.Device.Software {
			check := point
			check.Keys, check.Time, check.Check = point.Keys+"/check=bytes", nil, checkOnce(point.Time)
			point.Time, point.NoSoak = checking(4*mem.KiB), true
			points = append(points, check)
		}
		points = append(points, point)
	}
	return points
}

func checkOnce(begin func(bench.Env) (bench.Loop, error)) func(bench.Env) (record.Finding, error) {
	return func(env bench.Env) (record.Finding, error) {
		loop, err := begin(env)
		if err == nil {
			_, err = loop(1)
		}
		return record.Finding{Status: record.Pass, Value: "every byte arrived"}, err
	}
}

// verifiedCopies gives the sources new bytes before each batch, and checks the targets after it.
func verifiedCopies(timed bench.Loop, transfers []*transfer) bench.Loop {
	return func(n int) (bench.Batch, error) {
		for _, t := range transfers {
			if err := t.renew(); err != nil {
				return bench.Batch{}, err
			}
		}
		batch, err := timed(n)
		for _, t := range transfers {
			if err == nil {
				err = t.verify()
			}
		}
		return batch, err
	}
}

// copyMemories returns the first kind of memory. An API with both addressed and opaque device memory copies them with
// different calls, so the first kind of the other sort follows. A default run takes only a few sizes from that.
func copyMemories(plan bench.Plan) []driver.MemoryInfo {
	all := plan.Device.Memories
	addressed := func(m driver.MemoryInfo) bool { return m.Need(driver.Addressed) == nil }
	other := slices.IndexFunc(all, func(m driver.MemoryInfo) bool {
		return addressed(m) != addressed(all[0]) && m.Need(driver.HostVisible) != nil
	})
	if other > 0 {
		return []driver.MemoryInfo{all[0], all[other]}
	}
	return all[:min(len(all), 1)]
}

func hostCopyPoints(plan bench.Plan) (points []bench.Point) {
	for i, m := range copyMemories(plan) {
		onFirst := func(sizes []uint64) []uint64 {
			if i > 0 {
				return nil
			}
			return sizes
		}
		if grid.OnHost(plan) { // Every copy there is the C library's memcpy.
			return copyPoints(plan, m, "direction=to/host=pageable/mode=blocking/", curveSizes, blockingLoop, route{deviceEnd, copying.PageableEnd})
		}
		for _, way := range []struct {
			keys  string
			host  endMaker
			loop  func(bench.Env, []*transfer) (bench.Loop, error)
			sizes []uint64
		}{
			{"host=pinned/mode=async/", copying.PinnedEnd, asyncLoop, onFirst(withRate(plan, curveSizes...))},
			{"host=pinned/mode=blocking/", copying.PinnedEnd, blockingLoop, nil},
			{"host=pageable/mode=async/", copying.PageableEnd, asyncLoop, nil},
			{"host=pageable/mode=blocking/", copying.PageableEnd, blockingLoop, endSizes},
		} {
			points = slices.Concat(points,
				copyPoints(plan, m, "direction=to/"+way.keys, way.sizes, way.loop, route{deviceEnd, way.host}),
				copyPoints(plan, m, "direction=from/"+way.keys, way.sizes, way.loop, route{way.host, deviceEnd}))
		}
		points = append(points, copyPoints(plan, m, "direction=both/host=pinned/mode=async/", onFirst(withRate(plan, endSizes[1])), asyncLoop, route{deviceEnd, copying.PinnedEnd}, route{copying.PinnedEnd, deviceEnd})...)
		points = append(points, copyPoints(plan, m, "direction=to/host=file/mode=blocking/", onFirst([]uint64{8 * mem.MiB}), blockingLoop, route{deviceEnd, fileEnd})...)
	}
	return points
}

func deviceCopyPoints(plan bench.Plan) (points []bench.Point) {
	for i, m := range copyMemories(plan) {
		sizes := [][]uint64{withRate(plan, 8, 8*mem.MiB), {8 * mem.MiB}}[i]
		points = append(points, copyPoints(plan, m, "", sizes, asyncLoop, route{deviceEnd, deviceEnd})...)
	}
	return points
}

func peerCopyPoints(plan bench.Plan) []bench.Point {
	if plan.Device.Software {
		return nil
	}
	m := plan.Device.Memories[0]
	points := slices.Concat(
		copyPoints(plan, m, "direction=to/", withRate(plan, 8, 8*mem.MiB), asyncLoop, route{peerEnd, deviceEnd}),
		copyPoints(plan, m, "direction=from/", nil, asyncLoop, route{deviceEnd, peerEnd}),
		copyPoints(plan, m, "direction=both/", nil, asyncLoop, route{peerEnd, deviceEnd}, route{deviceEnd, peerEnd}))
	for i := range points {
		points[i].Shared = false // Access between two GPUs makes every later allocation slower.
	}
	return points
}

func blockingLoop(env bench.Env, transfers []*transfer) (bench.Loop, error) {
	m, ops, t := env.Memory(), driver.OpsOf(env.Device()), transfers[0]
	device, host, upload := t.from, t.to, C.int(0)
	if t.to.Host == nil {
		device, host, upload = t.to, t.from, 1
	}
	return func(n int) (bench.Batch, error) {
		return loops.Batch(m, n, reportOf(C.time_blocking(cOps(m), cTable(ops), *cBuffer(&device.Place.Buffer), host.Place.Buffer.Host, upload, C.size_t(t.Size), C.int64_t(n))))
	}, nil
}

func asyncLoop(env bench.Env, transfers []*transfer) (bench.Loop, error) {
	var copies []copying.Lane
	for _, t := range transfers {
		copies = append(copies, copying.Lane{To: t.to.Place, From: t.from.Place, Size: t.Size})
	}
	return copying.Overlapping(env, copies)
}
