//go:build linux && cgo

package atomic

// #include "sharing.h"
import "C"

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/family"
	"github.com/accelbench/accelbench/kernels/catalog"
	"github.com/accelbench/accelbench/report/record"
)

var updateNames = [...]string{
	C.SHARE_ADD: "add", C.SHARE_EXCHANGE: "exchange", C.SHARE_CAS: "cas", C.SHARE_MIN: "min",
	C.SHARE_MAX: "max", C.SHARE_AND: "and", C.SHARE_OR: "or", C.SHARE_XOR: "xor",
}

func init() {
	var checks []sharingCheck
	for op, name := range updateNames {
		checks = append(checks,
			sharingCheck{"op=" + name + "/width=32", catalog.Lost32, 1, func(k sharingKernel) (record.Finding, error) {
				return checkLost(k, uint32(op), func(at int) atomicWord[uint32] { return (*atomic.Uint32)(unsafe.Pointer(&k.Words[at])) })
			}},
			sharingCheck{"op=" + name + "/width=64", catalog.Lost64, 2, func(k sharingKernel) (record.Finding, error) {
				return checkLost(k, uint32(op), func(at int) atomicWord[uint64] { return (*atomic.Uint64)(unsafe.Pointer(&k.Words[at])) })
			}})
	}
	family.Register("Atomic/lost", "updating one word from host and device", "whether an update is lost when host and device apply each atomic operation to one word",
		func(plan bench.Plan) []bench.Point { return sharingPoints(plan, driver.SharedAtomics, checks...) })
}

type atomicWord[T uint32 | uint64] interface {
	Load() T
	Add(T) T
	Swap(T) T
	And(T) T
	Or(T) T
	CompareAndSwap(old, new T) bool
}

// hostUpdate applies an operation, and returns the word before and after it.
func hostUpdate[T uint32 | uint64](word atomicWord[T], op uint32, operand T) (before, after T) {
	switch op {
	case C.SHARE_ADD:
		after = word.Add(operand)
		return after - operand, after
	case C.SHARE_EXCHANGE:
		return word.Swap(operand), operand
	case C.SHARE_AND:
		before = word.And(operand)
		return before, before & operand
	case C.SHARE_OR:
		before = word.Or(operand)
		return before, before | operand
	}
	for {
		switch before = word.Load(); op {
		case C.SHARE_MIN:
			after = min(before, operand)
		case C.SHARE_MAX:
			after = max(before, operand)
		case C.SHARE_XOR:
			after = before ^ operand
		default:
			after = operand
		}
		if word.CompareAndSwap(before, after) {
			return before, after
		}
	}
}

// scrambled computes the same as scramble in lost.h.
func scrambled[T uint32 | uint64](x T) T {
	x = (x ^ x>>15) * shareScatter
	return (x ^ x>>13) * shareScatter
}

// raceUpdates runs one launch. If every update is atomic, each starts from the value that another
// left, so the changes that both sides believe they made add up to the word's whole change. That
// holds for any operation, and values are scrambled first so that two losses do not cancel.
func raceUpdates[T uint32 | uint64](k sharingKernel, op, control uint32, wordAt func(int) atomicWord[T]) (overlapResult, error) {
	const burst, pauseScales = 256, 13
	k.Reset()
	word := wordAt(shareArea)
	var changes T
	updates := 0
	overlaps, err := k.countOverlaps(op, control, func() (overlaps int, more bool) {
		last := word.Load()
		for range burst / 2 {
			// The exchange keeps min, max, and and or from settling on a value that they cannot change.
			for _, op := range [...]uint32{op, C.SHARE_EXCHANGE} {
				before, after := hostUpdate(word, op, T(rand.Uint64()))
				if before != last {
					overlaps++
				}
				changes, last = changes+scrambled(after)-scrambled(before), after
			}
			// Pauses of nanoseconds to microseconds let a slow device's compare-exchange succeed.
			for range 1 << rand.N(pauseScales) {
				k.acquire(shareFlag)
			}
		}
		updates += burst
		return overlaps, true
	})
	if changes+wordAt(shareResult).Load() != scrambled(word.Load()) {
		return overlapResult{overlaps, fmt.Sprintf("expected each atomic %s to start from the value that the last update left, "+
			"but the device's results and those of the host's %d updates do not lead to the final %#x", updateNames[op], updates, word.Load())}, err
	}
	return overlapResult{overlaps: overlaps}, err
}

// checkLost first runs a control kernel that is not atomic. The real kernel passes only
// if it loses nothing in twice as many overlaps as it took to catch the control.
func checkLost[T uint32 | uint64](k sharingKernel, op uint32, wordAt func(int) atomicWord[T]) (record.Finding, error) {
	const atomically, asControl = 0, 1
	control, err := repeatLaunches(50*enoughOverlaps, func() (overlapResult, error) { return raceUpdates(k, op, asControl, wordAt) })
	if err != nil {
		return record.Finding{}, err
	}
	finding, err := overlapCheck(max(enoughOverlaps, 2*control.overlaps), "none lost", "updates lost or wrong",
		func(k sharingKernel) (overlapResult, error) { return raceUpdates(k, op, atomically, wordAt) })(k)
	if promised := k.Memory.SharedOps; finding.Status == record.Fail && promised != nil && !slices.Contains(promised, updateNames[op]) {
		finding.Status = record.Info
		finding.Detail = fmt.Sprintf("only %s are promised on this memory; %s", strings.Join(promised, ", "), finding.Detail)
	}
	if finding.Status != record.Pass {
		return finding, err
	}
	if control.broken == "" {
		return couldNotTell(fmt.Sprintf("a deliberately non-atomic kernel lost nothing either, in %d overlaps with the host", control.overlaps)), nil
	}
	finding.Detail += fmt.Sprintf("; a non-atomic control lost updates within %d", control.overlaps)
	return finding, nil
}
