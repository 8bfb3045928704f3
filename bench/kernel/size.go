//go:build linux && cgo

package kernel

import (
	"cmp"
	"runtime"

	"github.com/accelbench/accelbench/bench"
)

const (
	// largeGPU is about the compute units of one. It stands for a count that the API does not give.
	largeGPU = 128
	// maxUnits keeps a launch within the groups that every API accepts. Level Zero counts units that are far smaller than the others'.
	maxUnits                   = 512
	smallGroups, checkedGroups = 4, 8
)

// A launchSize is the groups of a launch, and the passes that each makes over its tile.
type launchSize struct {
	groups uint32
	passes int
}

func units(p bench.Plan) int {
	if p.Device.Software {
		return min(runtime.NumCPU(), largeGPU) // Drivers count the same CPUs differently, and must get the same work.
	}
	return min(cmp.Or(p.Device.ComputeUnits, largeGPU), maxUnits)
}

// scaled returns the groups that fill the device as so many fill two compute units.
func scaled(p bench.Plan, groups uint32) uint32 {
	if p.Small {
		return min(groups, smallGroups)
	}
	return groups * uint32((units(p)+1)/2)
}

func checkedSize(plan bench.Plan) launchSize { return launchSize{scaled(plan, checkedGroups), 1} }

// timedSize gives a small GPU fewer passes, since its units are slower too. On a CPU, one pass outweighs the launch and the memory.
func (w kernelWorkload) timedSize(plan bench.Plan) launchSize {
	switch {
	case w.fixedSize:
		return launchSize{w.groups, 1}
	case plan.Small:
		return launchSize{scaled(plan, w.groups), 3}
	case plan.Device.Software:
		return launchSize{scaled(plan, w.groups), 1}
	case plan.Device.ComputeUnits == 0:
		// It may be the smallest of GPUs, on which a large one's launch would take a second.
		return launchSize{scaled(plan, w.groups), max(w.passes/8, 1)}
	}
	return launchSize{scaled(plan, w.groups), max(w.passes*min(units(plan), largeGPU)/largeGPU, 1)}
}
