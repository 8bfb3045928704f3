//go:build linux && cgo

package ipc

/*
#include "cache.h"

// Looks up n times, offering the two handles in turn. It observes how many lookups went as expected.
AB_LOOP ab_timed time_lookups(const ab_ops *ops, cache *c, uint64_t address, const ab_handle *handles, uint64_t expected, int64_t n) {
	uint64_t right = 0;
	return AB_TIME(right, for (int64_t i = 0; i < n; i++) {
		if (expected == CACHE_MISS) // A miss needs an empty slot, but emptying it is not part of the miss.
			AB_UNTIMED({
				ab_timed emptied = cache_unmap(ops, cache_slot(c, address));
				if (emptied.status != 0)
					return emptied;
				cache_slot(c, address)->address = 0;
			});
		AB_OPAQUE(address);
		ab_timed got = cache_get(ops, c, address, &handles[i & 1]);
		if (got.status != 0)
			return got;
		right += got.observed == expected;
	});
}
*/
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"unsafe"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/grid"
	"github.com/accelbench/accelbench/bench/internal/loops"
	"github.com/accelbench/accelbench/bench/internal/peers"
	"github.com/accelbench/accelbench/report/record"
)

// remoteAddress is the key under which every buffer is offered: the worst case,
// in which the exporter's allocator reuses an address each time.
const remoteAddress = 0x7f00_0020_0000

func init() {
	bench.Register(bench.Case{
		Case: record.Case{Name: "IPC/cache", Title: "looking up a cached handle", Version: 1,
			Tradeoff: record.Tradeoff{Kind: record.HitRateTradeoff, Baseline: "lookup=hit", Setup: "IPC/open/open=again/size=1MiB"}},
		Summary: "a cache of opened handles: the time of a hit, a miss and a stale eviction, and whether it can serve a stale mapping",
		Points:  grid.BenchmarksOn(driver.Exportable, cachePoints),
	})
}

func cachePoints(bench.Plan, driver.MemoryInfo) []bench.Point {
	return []bench.Point{
		lookupPoint("hit", C.CACHE_HIT),
		lookupPoint("miss", C.CACHE_MISS),
		lookupPoint("stale", C.CACHE_STALE),
		{Keys: "check=fresh", Check: checkCacheIsFresh, Peer: cachingReceiver},
	}
}

// A handleCache is the C cache in a peer.
type handleCache struct {
	memory *driver.Memory
	c      *C.cache
}

func newHandleCache(env bench.Env) handleCache {
	cache := handleCache{env.Memory(), new(C.cache)}
	env.Cleanup(cache.unmap)
	return cache
}

func (h handleCache) entry() *C.cache_entry { return C.cache_slot(h.c, remoteAddress) }

func (h handleCache) unmap() error {
	_, err := loops.Batch(h.memory, 1, reportOf(C.cache_unmap(cOps(h.memory), h.entry())))
	return err
}

// get looks up a handle, and returns CACHE_HIT, CACHE_MISS or CACHE_STALE.
func (h handleCache) get(r receivedBuffer) (uint64, error) {
	got := C.cache_get(cOps(h.memory), h.c, remoteAddress, cHandle(r.handle))
	_, err := loops.Batch(h.memory, 1, reportOf(got))
	return uint64(got.observed), err
}

func (h handleCache) verify(r receivedBuffer) error {
	return r.verify(h.memory, (*driver.Buffer)(unsafe.Pointer(&h.entry().opened)))
}

func lookupPoint(name string, expected uint64) bench.Point {
	return bench.Point{
		Keys: "lookup=" + name,
		Peer: func(env bench.Env) (bench.Handler, error) { return lookupTimer(env, expected), nil },
		Time: func(env bench.Env) (bench.Loop, error) {
			first, second, err := sharePair(env, expected == C.CACHE_STALE)
			if err != nil {
				return nil, err
			}
			peer, err := soundPeer(env, func(peer bench.Peer) error {
				if _, err := peer.Call(first.message("hold", 0)); err != nil {
					return err
				}
				_, err := peer.Call(second.message("hold", 0))
				return err
			})
			return func(n int) (bench.Batch, error) {
				elapsed, err := peers.TimeIn(peer.Call(bench.Message{Words: []uint64{uint64(n)}}))
				return bench.Batch{Ops: n, Elapsed: elapsed}, err
			}, err
		},
	}
}

// lookupTimer is a peer that receives and verifies two handles, and then times lookups of them in turn.
func lookupTimer(env bench.Env, expected uint64) bench.Handler {
	cache := newHandleCache(env)
	var received []receivedBuffer
	return func(message bench.Message) (bench.Message, error) {
		if message.Op == "hold" {
			received = append(received, receivedIn(message))
			r := received[len(received)-1]
			opened, err := cache.memory.Open(r.handle)
			if err != nil {
				return bench.Message{}, err
			}
			return bench.Message{}, cmp.Or(r.verify(cache.memory, opened), cache.memory.Close(opened))
		}
		// The loop starts with the first handle, so the cache must hold the second.
		if _, err := cache.get(received[1]); err != nil {
			return bench.Message{}, err
		}
		n := int(message.Words[0])
		handles := [2]driver.Handle{*received[0].handle, *received[1].handle}
		timed := C.time_lookups(cOps(cache.memory), cache.c, remoteAddress, cHandle(&handles[0]), C.uint64_t(expected), C.int64_t(n))
		batch, err := loops.CheckedBatch(cache.memory, n, reportOf(timed), "the number of lookups that went as expected", uint64(n))
		if err != nil {
			return bench.Message{}, err
		}
		return peers.TimeReply(batch.Elapsed), cache.verify(received[(n-1)%2])
	}
}

// checkCacheIsFresh frees and reallocates a buffer many times. Each is new, so any hit is a stale one.
func checkCacheIsFresh(env bench.Env) (record.Finding, error) {
	const generations = 32
	m := env.Memory()
	peer, err := env.Peer()
	if err != nil {
		return record.Finding{}, err
	}
	stale := 0
	for range generations {
		s, err := share(m, ipcSize)
		if err != nil {
			return record.Finding{}, err
		}
		answer, err := peer.Call(s.message("get", 0))
		if err = cmp.Or(err, s.free()); errors.Is(err, bench.ErrWrong) {
			return opensOtherMemory(), nil
		} else if err != nil {
			return record.Finding{}, err
		}
		if answer.Words[0] == C.CACHE_HIT {
			stale++
		}
	}
	if stale == 0 {
		return record.Finding{Status: record.Pass, Value: "never stale", Detail: fmt.Sprintf("%d buffers in a row under one address", generations)}, nil
	}
	finding := record.Finding{
		Status: record.Fail,
		Value:  "serves stale mappings",
		Detail: fmt.Sprintf("expected each of %d new buffers to evict its freed predecessor, and %d were taken for it", generations, stale),
	}
	if m.Need(driver.UniqueHandles) != nil {
		finding.Status, finding.Detail = record.Info, finding.Detail+"; the API does not promise otherwise"
	}
	return finding, nil
}

// opensOtherMemory is the finding for a driver that gives a new buffer's handle the bytes of another.
func opensOtherMemory() record.Finding {
	return record.Finding{Status: record.Fail, Value: "opens other memory",
		Detail: "expected a new buffer's handle to show that buffer's bytes, and it showed others, as when the driver remembers an earlier buffer"}
}

// cachingReceiver is a peer that looks each handle up, and checks any new mapping's bytes.
func cachingReceiver(env bench.Env) (bench.Handler, error) {
	cache := newHandleCache(env)
	return func(message bench.Message) (bench.Message, error) {
		r := receivedIn(message)
		got, err := cache.get(r)
		if err == nil && got != C.CACHE_HIT {
			err = cache.verify(r)
		}
		// Some APIs forbid freeing a buffer that is still open elsewhere. The
		// entry stays, and that alone decides the next lookup.
		return bench.Message{Words: []uint64{got}}, cmp.Or(err, cache.unmap())
	}, nil
}
