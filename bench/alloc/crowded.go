//go:build linux && cgo

package alloc

import (
	"fmt"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/family"
	"github.com/accelbench/accelbench/bench/internal/grid"
	"github.com/accelbench/accelbench/bench/internal/mem"
)

// The question is how many buffers are alive, not how large they are.
var crowdedAllocation = allocation{align: mem.CacheLine, size: mem.CacheLine}

func init() {
	family.Register("Alloc/crowded", "allocating beside many buffers", "allocate and free 64 B while 0, 1,000 or 10,000 other such buffers are alive", crowdedPoints)
}

func crowdedPoints(plan bench.Plan) (points []bench.Point) {
	for i, m := range plan.Device.Memories {
		// Alloc/aligned already shows the other kinds with an empty heap.
		counts := []int{1000}
		if i == 0 || plan.Full {
			counts = []int{0, 1000, 10000}
		}
		for _, alive := range counts {
			anchors := max(anchors(plan, crowdedAllocation)-alive, 0)
			points = append(points, bench.Point{
				Memory:      m.Name,
				Keys:        fmt.Sprintf("alive=%d", alive),
				Unsupported: grid.Fits(plan, m, alive+anchors+1, crowdedAllocation.size),
				// The other buffers are never freed, and go when the worker exits. A driver that searches
				// a list on every free would take longer to free them than to run everything else. Nor can it
				// follow other benchmarks, whose gaps in the heap scatter a driver's list and make it five times slower.
				Alone: alive > 0,
				Time: func(env bench.Env) (bench.Loop, error) {
					if err := allocateMany(env.Memory(), alive); err != nil {
						return nil, err
					}
					return allocLoop(env, crowdedAllocation, anchors)
				},
			})
		}
	}
	return points
}

// crowd keeps the buffers within reach, or a sanitizer would report them as leaked.
var crowd []*driver.Buffer

func allocateMany(m *driver.Memory, count int) error {
	for alive := range count {
		buffer, err := m.Alloc(crowdedAllocation.size, crowdedAllocation.align)
		if err != nil {
			return fmt.Errorf("with %d buffers alive: %w", alive, err)
		}
		if buffer.Address%crowdedAllocation.align != 0 {
			return bench.Wrong(fmt.Sprintf("asked for an alignment of %d, and got %#x", crowdedAllocation.align, buffer.Address))
		}
		crowd = append(crowd, buffer)
	}
	return nil
}
