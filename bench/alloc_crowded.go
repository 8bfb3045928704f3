//go:build linux && cgo

package bench

import (
	"fmt"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/report/record"
)

var crowdedAllocation = allocation{align: cacheLine, size: 4 * kib}

func init() {
	Register(Case{
		Case:    record.Case{Name: "Alloc/crowded", Version: 1},
		Summary: "allocate and free 4 KiB while 0, 1,000 or 10,000 other buffers are alive",
		Points:  crowdedPoints,
	})
}

func crowdedPoints(plan Plan) (points []Point) {
	for i, m := range plan.Device.Memories {
		// The empty heap of the other kinds is already a row of Alloc/aligned.
		crowds := []int{1000}
		if i == 0 || plan.Full {
			crowds = []int{0, 1000, 10000}
		}
		for _, alive := range crowds {
			points = append(points, Point{
				Memory:      m.Name,
				Keys:        fmt.Sprintf("alive=%d", alive),
				Unsupported: plan.fits(m, alive+1, crowdedAllocation.size),
				Time: func(env Env) (Loop, error) {
					if err := crowd(env, alive); err != nil {
						return nil, err
					}
					return allocLoop(env.Memory(), crowdedAllocation)
				},
			})
		}
	}
	return points
}

func crowd(env Env, count int) error {
	m := env.Memory()
	var alive []*driver.Buffer
	// Oldest first: a driver that keeps a list finds those soonest.
	env.Cleanup(func() error {
		for _, buffer := range alive {
			if err := m.Free(buffer); err != nil {
				return err
			}
		}
		return nil
	})
	for range count {
		buffer, err := m.Alloc(crowdedAllocation.size, crowdedAllocation.align)
		if err != nil {
			return fmt.Errorf("with %d buffers alive: %w", len(alive), err)
		}
		alive = append(alive, buffer)
		if buffer.Address%crowdedAllocation.align != 0 {
			return wrong(fmt.Sprintf("asked for an alignment of %d, and got %#x", crowdedAllocation.align, buffer.Address))
		}
	}
	return nil
}
