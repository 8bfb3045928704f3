//go:build linux && cgo

package atomic

// #include "sharing.h"
import "C"

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/family"
	"github.com/accelbench/accelbench/bench/internal/grid"
	"github.com/accelbench/accelbench/kernels/catalog"
)

const (
	bytesEach = C.SHARE_BYTES_EACH
	itemsEach = C.SHARE_ITEMS_EACH
	haystack  = C.SHARE_HAYSTACK
)

func init() {
	family.Register("Atomic/consistency", "sharing data structures with the device",
		"interleaved bytes, a lock-free hash table, finds published by a running kernel, and linked lists in shared memory", consistencyPoints)
}

func consistencyPoints(plan bench.Plan) []bench.Point {
	table := func(bins uint32) sharingCheck {
		return sharingCheck{fmt.Sprintf("check=hash/bins=%d", bins), catalog.HashTable, int(bins) + 2*(2*itemsEach+1),
			overlapCheck(enoughOverlaps, "every item found once", "table corrupt", func(k sharingKernel) (overlapResult, error) { return fillTable(k, bins) })}
	}
	const searches = 4
	bytes := sharingCheck{"check=bytes", catalog.OddBytes, 2 * bytesEach / 4, overlapCheck(enoughOverlaps, "none lost", "bytes lost", interleaveBytes)}
	publish := sharingCheck{"check=publish", catalog.Publish, 2 * haystack, overlapCheck(searches, "seen before the end", "finds wrong or late", watchSearch)}
	return slices.Concat(
		sharingPoints(plan, driver.Coherent, bytes, publish),
		sharingPoints(plan, driver.SharedAtomics, table(4), table(4096)),
		grid.OnKindsWith(plan, driver.HostVisible, bench.Point{Keys: "check=lists", Check: checkLists}))
}

// interleaveBytes counts upward in the even bytes of a cache line. A side that writes
// back more than its own byte puts an old count into the other's.
func interleaveBytes(k sharingKernel) (e overlapResult, err error) {
	const sweepsInBurst = 128
	k.Reset()
	area := unsafe.Slice((*byte)(unsafe.Pointer(&k.Words[shareArea])), 2*bytesEach)
	expect := func(at int, want byte) {
		if got := area[at]; got != want {
			e.broken = fmt.Sprintf("expected byte %d to keep the %d that its only writer stored, but it held %d", at, want, got)
		}
	}
	var sweep byte
	e.overlaps, err = k.countOverlaps(0, 0, func() (overlaps int, more bool) {
		progressed := k.progressed()
		for range sweepsInBurst {
			for at := 0; at < len(area); at += 2 {
				expect(at, sweep)
				area[at] = sweep + 1
			}
			sweep++
			overlaps += progressed()
		}
		return overlaps, true
	})
	for i := range bytesEach {
		expect(2*i, sweep)
		expect(2*i+1, byte((int(k.Words[shareProgress])+bytesEach-1-i)/bytesEach))
	}
	if overwritten := k.Words[shareResult]; overwritten != 0 {
		e.broken = fmt.Sprintf("expected the device's bytes to keep what it stored, but it found %d overwritten", overwritten)
	}
	return e, err
}

// A chainedTable is the area of hash_table.h.
type chainedTable struct{ heads, nodes []uint32 }

func (t chainedTable) place(item uint32) (key, bin uint32) {
	key = item * shareScatter
	return key, key >> 16 % uint32(len(t.heads))
}

func (t chainedTable) insert(item uint32) {
	key, bin := t.place(item)
	for {
		head := atomic.LoadUint32(&t.heads[bin])
		t.nodes[2*item], t.nodes[2*item+1] = key, head
		if atomic.CompareAndSwapUint32(&t.heads[bin], head, item) {
			return
		}
	}
}

// verify walks every chain, and describes the first error, or returns "". Its arguments are how many items each side inserted.
func (t chainedTable) verify(byDevice, byHost uint32) string {
	found, seen := uint32(0), make([]bool, 2*itemsEach+1)
	for chain, head := range t.heads {
		for item := head; item != 0; item = t.nodes[2*item+1] {
			key, bin := t.place(item)
			switch {
			case item > itemsEach+byHost || item > byDevice && item <= itemsEach:
				return fmt.Sprintf("expected only inserted items, but bin %d links to %d", chain, item)
			case seen[item]:
				return fmt.Sprintf("expected item %d once, but found it again in bin %d", item, chain)
			case t.nodes[2*item] != key || bin != uint32(chain):
				return fmt.Sprintf("expected item %d in bin %d with key %#x, but found it in bin %d with %#x", item, bin, key, chain, t.nodes[2*item])
			}
			found, seen[item] = found+1, true
		}
	}
	if found != byDevice+byHost {
		return fmt.Sprintf("expected the host's %d items and the device's %d, but found %d in all", byHost, byDevice, found)
	}
	return ""
}

func fillTable(k sharingKernel, bins uint32) (overlapResult, error) {
	const burst = 512
	k.Reset()
	table := chainedTable{k.Words[shareArea:][:bins], k.Words[shareArea+bins:]}
	var inserted uint32
	overlaps, err := k.countOverlaps(bins, 0, func() (overlaps int, more bool) {
		progressed := k.progressed()
		for range burst {
			inserted++
			table.insert(itemsEach + inserted)
			overlaps += progressed()
		}
		return overlaps, inserted < itemsEach
	})
	return overlapResult{overlaps, table.verify(k.Words[shareProgress], inserted)}, err
}

// watchSearch reads a kernel's finds as they come. It counts one overlap if it has them all while the kernel still runs.
func watchSearch(k sharingKernel) (e overlapResult, err error) {
	const needle, kinds = 1, 16
	k.Reset()
	var want []uint32
	for at := range uint32(haystack) {
		if k.Words[shareArea+at] = rand.Uint32N(kinds); k.Words[shareArea+at] == needle {
			want = append(want, at)
		}
	}
	finds := k.Words[shareArea+haystack:]
	_, err = k.countOverlaps(needle, 0, func() (int, bool) {
		searched := k.acquire(shareProgress) != 0
		switch count := int(k.acquire(shareResult)); {
		case count > len(want) || searched && count != len(want):
			e.broken = fmt.Sprintf("expected %d finds, but the running kernel had published %d", len(want), count)
		case !slices.Equal(finds[:count], want[:count]):
			e.broken = fmt.Sprintf("expected the %d published finds to be visible with their count, but some were not", count)
		case searched && k.running():
			e.overlaps = 1
		}
		return 0, !searched
	})
	return e, err
}
