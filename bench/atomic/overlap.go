//go:build linux && cgo

package atomic

/*
#define _GNU_SOURCE
#include <sched.h>
#include "sharing.h"
*/
import "C"

import (
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/grid"
	"github.com/accelbench/accelbench/bench/internal/persistent"
	"github.com/accelbench/accelbench/kernels"
	"github.com/accelbench/accelbench/report/record"
)

// A check on shared memory proves nothing unless host and device worked at the same time. So the
// checks count overlaps: the times that the host saw the device act between two steps of its own.
const (
	enoughOverlaps = 2000
	// Two threads that take turns on one CPU also seem to overlap, but at most twice in a burst.
	minOverlapsInBurst = 3
	maxLaunchTime      = 10 * time.Millisecond
	// Across PCIe, each of a kernel's loads and stores takes a microsecond or two.
	maxGPULaunchTime = 250 * time.Millisecond

	longOverlapTimeout, shortOverlapTimeout = 4 * time.Second, 400 * time.Millisecond
)

// overlapTimeout is how long a check waits for enough overlaps. It is short after a check
// has timed out, so that an overloaded machine does not hold up every later check.
var overlapTimeout = longOverlapTimeout

// The words of handshake.h and sharing.h.
const (
	handshakeStarted = C.HANDSHAKE_STARTED
	handshakeAbort   = C.HANDSHAKE_ABORT
	handshakeEnded   = C.HANDSHAKE_ENDED

	shareProgress = C.SHARE_PROGRESS
	shareResult   = C.SHARE_RESULT
	shareFlag     = C.SHARE_FLAG
	shareArea     = C.SHARE_AREA
	shareScatter  = C.SHARE_SCATTER
)

// An overlapResult is the outcome of running a kernel beside the host, once or several times.
type overlapResult struct {
	overlaps int
	// broken says what was expected and what was seen, if a promise was broken.
	broken string
}

// A sharingCheck is a check in which the host works beside a running kernel.
type sharingCheck struct {
	keys    string
	program *kernels.Program
	// area is the number of words from shareArea on.
	area int
	run  func(sharingKernel) (record.Finding, error)
}

// sharingPoints returns the checks on the first kind of memory that has the capability, or on each in a full plan.
func sharingPoints(p bench.Plan, capability driver.Capability, checks ...sharingCheck) (points []bench.Point) {
	for _, c := range checks {
		point := bench.Point{Keys: c.keys, Unsupported: p.Device.CanRun(c.program), Check: func(env bench.Env) (record.Finding, error) {
			if err := grid.CanOverlap(p); err != nil {
				return couldNotTell(err.Error()), nil
			}
			k, err := persistent.New(env, env.Memory(), c.program, shareArea-C.HANDSHAKE_DATA+c.area)
			if err != nil {
				return record.Finding{}, err
			}
			return c.run(sharingKernel{k})
		}}
		points = append(points, grid.OnKindsWith(p, capability, point)...)
	}
	return points
}

func couldNotTell(why string) record.Finding {
	return record.Finding{Status: record.NotChecked, Inconclusive: true, Value: "could not tell", Detail: why}
}

// A sharingKernel is a running kernel whose words are laid out as in sharing.h.
type sharingKernel struct{ *persistent.Kernel }

func (k sharingKernel) acquire(word int) uint32 { return atomic.LoadUint32(&k.Words[word]) }
func (k sharingKernel) running() bool           { return k.acquire(handshakeEnded) == 0 }

// countOverlaps launches the kernel and calls burst, which does some microseconds of the host's work, until
// burst has no more to do or the launch is over. It returns the number of overlaps.
func (k sharingKernel) countOverlaps(a1, a2 uint32, burst func() (overlaps int, more bool)) (total int, err error) {
	limit := maxLaunchTime
	if !k.Software {
		limit = maxGPULaunchTime
	}
	err = k.RunBeside(a1, a2, 0, func(unsafe.Pointer) {
		for start := time.Now(); total < enoughOverlaps && k.running() && time.Since(start) < limit; {
			overlaps, more := burst()
			// A GPU never takes turns with the host on a CPU, and may take only one step during a burst.
			if overlaps >= minOverlapsInBurst || !k.Software {
				total += overlaps
			} else {
				yieldCPU()
			}
			if !more {
				return
			}
		}
	})
	return total, err
}

// yieldCPU is called when the host saw no overlap, since a software device's thread may be waiting for this CPU.
// A busy machine's scheduler would keep the two together, so half the time this thread moves to another CPU. Otherwise it sleeps.
func yieldCPU() {
	var allowed unix.CPUSet
	if here := int(C.sched_getcpu()); rand.N(2) == 0 && here >= 0 && unix.SchedGetaffinity(0, &allowed) == nil {
		elsewhere := allowed
		elsewhere.Clear(here)
		if unix.SchedSetaffinity(0, &elsewhere) == nil && unix.SchedSetaffinity(0, &allowed) == nil {
			return
		}
	}
	unix.Nanosleep(&unix.Timespec{Nsec: 1000}, nil)
}

// progressed returns a function that counts 1 when the kernel has moved on since the call before.
func (k sharingKernel) progressed() func() int {
	last := k.acquire(shareProgress)
	return func() int {
		before := last
		if last = k.acquire(shareProgress); last != before {
			return 1
		}
		return 0
	}
}

// repeatLaunches repeats launch until a promise is broken, it has seen need overlaps, or it times out.
func repeatLaunches(need int, launch func() (overlapResult, error)) (sum overlapResult, err error) {
	for deadline := (time.Time{}); deadline.IsZero() || time.Now().Before(deadline); {
		next, err := launch()
		sum = overlapResult{sum.overlaps + next.overlaps, next.broken}
		if err != nil || sum.broken != "" || sum.overlaps >= need {
			overlapTimeout = longOverlapTimeout
			return sum, err
		}
		if next.overlaps == 0 {
			yieldCPU()
		}
		if deadline.IsZero() { // the first launch may have compiled the kernel
			deadline = time.Now().Add(overlapTimeout)
		}
	}
	overlapTimeout = shortOverlapTimeout
	return sum, nil
}

// overlapCheck returns a check whose finding has the value kept or broken. The check passes only after need overlaps.
func overlapCheck(need int, kept, broken string, launch func(sharingKernel) (overlapResult, error)) func(sharingKernel) (record.Finding, error) {
	return func(k sharingKernel) (record.Finding, error) {
		e, err := repeatLaunches(need, func() (overlapResult, error) { return launch(k) })
		seen := fmt.Sprintf("the host overlapped with the running kernel %d times", e.overlaps)
		switch {
		case err != nil:
			return record.Finding{}, err
		case e.broken != "":
			return record.Finding{Status: record.Fail, Value: broken, Detail: e.broken}, nil
		case e.overlaps < need:
			return couldNotTell(fmt.Sprintf("%s of the %d needed; the machine may be overloaded", seen, need)), nil
		}
		return record.Finding{Status: record.Pass, Value: kept, Detail: seen}, nil
	}
}
