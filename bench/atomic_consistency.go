//go:build linux && cgo

package bench

// #include "sharing.h"
import "C"

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/internal/catalog"
	"github.com/accelbench/accelbench/report/record"
)

const (
	bytesEach = C.SHARE_BYTES_EACH
	itemsEach = C.SHARE_ITEMS_EACH
	haystack  = C.SHARE_HAYSTACK
)

func init() {
	judged := func(need int, kept, broken string, launch func(*duet) (encounter, error)) func(*duet) (record.Finding, error) {
		return func(d *duet) (record.Finding, error) {
			return judgeMeetings(need, kept, broken, func() (encounter, error) { return launch(d) })
		}
	}
	table := func(bins uint32) sharingCheck {
		return sharingCheck{fmt.Sprintf("check=hash/bins=%d", bins), catalog.HashTable, int(bins) + 2*(2*itemsEach+1),
			judged(enoughMeetings, "every item found once", "table corrupt", func(d *duet) (encounter, error) { return fillTable(d, bins) })}
	}
	const searches = 4
	bytes := sharingCheck{"check=bytes", catalog.OddBytes, 2 * bytesEach / 4, judged(enoughMeetings, "none lost", "bytes lost", interleaveBytes)}
	publish := sharingCheck{"check=publish", catalog.Publish, 2 * haystack, judged(searches, "seen before the end", "finds wrong or late", watchSearch)}
	Register(Case{
		Case:    record.Case{Name: "Atomic/consistency", Version: 1},
		Summary: "interleaved bytes, a lock-free hash table, finds published by a running kernel, and linked lists in shared memory",
		Points: func(plan Plan) []Point {
			lists := Point{Keys: "check=lists", Check: checkLists}
			return slices.Concat(
				plan.sharingPoints(driver.Coherent, bytes, publish),
				plan.sharingPoints(driver.SharedAtomics, table(4), table(4096)),
				plan.eachKind(driver.HostVisible, plan.Full, lists, func(driver.MemoryInfo) []Point { return []Point{lists} }))
		},
	})
}

// interleaveBytes counts upward in the even bytes of a cache line. A side that writes
// back more than its own byte puts an old count into the other's.
func interleaveBytes(d *duet) (e encounter, err error) {
	const sweepsInStretch = 128
	d.reset()
	area := unsafe.Slice((*byte)(unsafe.Pointer(&d.words[shareArea])), 2*bytesEach)
	expect := func(at int, want byte) {
		if got := area[at]; got != want {
			e.broken = fmt.Sprintf("expected byte %d to keep the %d that its only writer stored, but it held %d", at, want, got)
		}
	}
	var sweep byte
	e.meetings, err = d.meet(0, 0, func() (meetings int, more bool) {
		progressed := d.progressed()
		for range sweepsInStretch {
			for at := 0; at < len(area); at += 2 {
				expect(at, sweep)
				area[at] = sweep + 1
			}
			sweep++
			meetings += progressed()
		}
		return meetings, true
	})
	for i := range bytesEach {
		expect(2*i, sweep)
		expect(2*i+1, byte((int(d.words[shareProgress])+bytesEach-1-i)/bytesEach))
	}
	if overwritten := d.words[shareResult]; overwritten != 0 {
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

// audit walks every chain, and says what is amiss given how many items each side inserted.
func (t chainedTable) audit(byDevice, byHost uint32) string {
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

func fillTable(d *duet, bins uint32) (encounter, error) {
	const stretch = 512
	d.reset()
	table := chainedTable{d.words[shareArea:][:bins], d.words[shareArea+bins:]}
	var inserted uint32
	meetings, err := d.meet(bins, 0, func() (meetings int, more bool) {
		progressed := d.progressed()
		for range stretch {
			inserted++
			table.insert(itemsEach + inserted)
			meetings += progressed()
		}
		return meetings, inserted < itemsEach
	})
	return encounter{meetings, table.audit(d.words[shareProgress], inserted)}, err
}

// watchSearch reads a kernel's finds as they come. Its one meeting is having them all while the kernel still runs.
func watchSearch(d *duet) (e encounter, err error) {
	const needle, kinds = 1, 16
	d.reset()
	var want []uint32
	for at := range uint32(haystack) {
		if d.words[shareArea+at] = rand.Uint32N(kinds); d.words[shareArea+at] == needle {
			want = append(want, at)
		}
	}
	finds := d.words[shareArea+haystack:]
	_, err = d.meet(needle, 0, func() (int, bool) {
		searched := d.acquire(shareProgress) != 0
		switch count := int(d.acquire(shareResult)); {
		case count > len(want) || searched && count != len(want):
			e.broken = fmt.Sprintf("expected %d finds, but the running kernel had published %d", len(want), count)
		case !slices.Equal(finds[:count], want[:count]):
			e.broken = fmt.Sprintf("expected the %d published finds to be visible with their count, but some were not", count)
		case searched && d.running():
			e.meetings = 1
		}
		return 0, !searched
	})
	return e, err
}
