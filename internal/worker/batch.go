//go:build linux && cgo

package worker

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/internal/explain/trace"
	"github.com/accelbench/accelbench/report/record"
)

// A BatchPlan says how to run one batch.
type BatchPlan struct {
	// N is about how many operations to do.
	N int
	// CPU is where to start, unless it is negative.
	CPU int
	// WarmUp operations run first and are not timed. They refill the caches, which other processes have used since the last batch.
	WarmUp int `json:",omitempty"`
	// Spread divides a batch of many operations evenly among the offsets of the heap and the stack. It keeps 4 KiB of the heap.
	Spread bool `json:",omitempty"`
	// Marker is in force during the batch, but not during its warm-up. With Spread, each part has a warm-up.
	Marker trace.Marker `json:",omitempty"`
	// Peer, if it is the process id of the shared peer, moves the marker from the worker to that peer.
	Peer int `json:",omitempty"`
}

// A Batch is what a case measured.
type Batch struct {
	bench.Batch
	// Usage is set under the marker trace.Account.
	Usage trace.Usage `json:",omitzero"`
	// Peer is the process id of the point's shared peer. It is set under any marker.
	Peer int `json:",omitempty"`
	// Wall is the time of the whole batch, its untimed work included. For Waited of that time, other
	// work had the thread's CPU. If the thread also slept, that cannot be told, and Waited is 0.
	Wall, Waited time.Duration
	record.Yardstick
}

// Undisturbed returns the elapsed time less its share of the wait for a CPU. Time for which the driver slept stays in it.
func (b Batch) Undisturbed() time.Duration {
	if b.Waited <= 0 || b.Waited >= b.Wall {
		return b.Elapsed
	}
	return time.Duration(float64(b.Elapsed) * float64(b.Wall-b.Waited) / float64(b.Wall))
}

// minSpread is the least size of a timed batch that is divided. In a smaller one the operations take
// microseconds, so the offsets matter less than a fourfold cost of calling the loop would.
const minSpread = 64

func (s *server) batch(plan BatchPlan) (b Batch, err error) {
	if s.current == nil || s.current.loop == nil || plan.N < 1 {
		return b, errors.New("a batch needs a begun benchmark and a count")
	}
	loop := checked(s.current.loop)
	moveTo(plan.CPU)
	if plan.Marker != 0 {
		loop = s.marked(loop, plan, &b)
	} else if plan.WarmUp > 0 {
		if _, err := loop(plan.WarmUp); err != nil {
			return b, err
		}
	}
	if plan.Spread && (plan.N >= minSpread || plan.Marker != 0 && plan.N >= layouts) {
		loop = spread(loop)
	}
	before := readYardsticks()
	sleeps, ran := threadUsage()
	start := time.Now()
	b.Batch, err = loop(plan.N)
	b.Wall = time.Since(start)
	if sleepsAfter, ranAfter := threadUsage(); sleepsAfter == sleeps {
		b.Waited = max(b.Wall-(ranAfter-ran), 0)
	}
	b.Yardstick = yardstickOf(b, before, readYardsticks())
	return b, err
}

// checked returns a loop that fails if the case reports what cannot have been measured.
func checked(loop bench.Loop) bench.Loop {
	return func(n int) (bench.Batch, error) {
		batch, err := loop(n)
		if err == nil && (batch.Ops < 1 || batch.Elapsed < 0) {
			err = fmt.Errorf("the case reported %d operations in %v", batch.Ops, batch.Elapsed)
		}
		for _, m := range batch.Metrics {
			if err == nil && (math.IsNaN(m.Value) || math.IsInf(m.Value, 0)) {
				err = fmt.Errorf("the case reported %v %s", m.Value, m.Unit)
			}
		}
		return batch, err
	}
}

// spread returns a loop that does an equal part of its operations in each layout, and averages the parts' metrics.
func spread(loop bench.Loop) bench.Loop {
	return func(n int) (total bench.Batch, err error) {
		for i := range layouts {
			var part bench.Batch
			if inLayout(i, func() { part, err = loop((n + i) / layouts) }); err != nil {
				return total, err
			}
			total.Ops, total.Elapsed = total.Ops+part.Ops, total.Elapsed+part.Elapsed
			for _, m := range part.Metrics {
				if at := slices.IndexFunc(total.Metrics, func(other bench.Metric) bool { return other.Unit == m.Unit }); at < 0 {
					total.Metrics = append(total.Metrics, m)
				} else {
					total.Metrics[at].Value += (m.Value - total.Metrics[at].Value) / float64(i+1)
				}
			}
		}
		return total, nil
	}
}

// threadUsage returns how often this thread has slept, and for how long it has run.
func threadUsage() (sleeps int64, ran time.Duration) {
	var used unix.Rusage
	var clock unix.Timespec
	unix.Getrusage(unix.RUSAGE_THREAD, &used)
	unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &clock)
	return int64(used.Nvcsw), time.Duration(clock.Nano())
}
