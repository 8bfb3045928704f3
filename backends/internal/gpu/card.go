//go:build linux && cgo

package gpu

// #include "gpu.h"
import "C"

import (
	"errors"
	"strings"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/internal/facts"
	"github.com/accelbench/accelbench/backends/machine"
	"github.com/accelbench/accelbench/kernels"
	"github.com/accelbench/accelbench/report/record"
)

// A Card is one of a runtime's devices.
type Card struct {
	driver.Info
	Traits
	// Handle is the runtime's name for the device.
	Handle int
	Slot   facts.Slot
	// Architecture is a compiler's target, such as "sm_90".
	Architecture string

	granule uint64
	// neighbor is the index of another device, or -1. unreached says why it cannot reach this one's memory; "" if it can.
	neighbor  int
	unreached string
}

// optionalCalls has a field for each list in api.h that a driver or a card may lack.
type optionalCalls struct{ Virtual, Graphs, Pools, SharedPools, Occupancy bool }

// Traits decide which kinds of memory a card has, and what they promise.
type Traits struct {
	Virtual, Graphs, Pools       bool
	MapsHost, Registers, Managed bool
	// SharedVirtual and SharedPools say whether that kind of memory can be exported as a file descriptor.
	SharedVirtual, SharedPools bool
	// RegisteredCoherent and ManagedCoherent say whether a running kernel and the host can share that kind.
	RegisteredCoherent, ManagedCoherent bool
	// NoHostAtomics and NoManagedAtomics say why read-modify-write is not atomic with the host; "" if it is.
	NoHostAtomics, NoManagedAtomics string
	// SharedOps is as in driver.MemoryInfo.
	SharedOps []string
	// NoIPC says why no second process can open a handle; "" if one can.
	NoIPC string
	// NoDeviceIPC says why plain device memory has no handles, though other kinds may; "" if it has.
	NoDeviceIPC string
	// BlockingVariables are the environment variables that make launches wait.
	BlockingVariables []string
}

// scopes are the memory scopes of both APIs, narrowest first.
var scopes = []string{"block", "device", defaultScope}

const defaultScope = "system"

var features = []kernels.Feature{
	kernels.Atomics32, kernels.Atomics64, kernels.Float64, kernels.Float64Math, kernels.Constants, kernels.SmallIntegers, kernels.SubGroups,
}

func (r *Runtime) describe(index int, options driver.Options) (*Card, error) {
	var handle C.int
	if err := r.check(C.ab_gpu_device_at(r.calls, &handle, C.int(index))); err != nil {
		return nil, err
	}
	var name, bus [256]C.char
	var total C.size_t
	if err := errors.Join(
		r.check(C.ab_gpu_device_name(r.calls, &name[0], C.int(len(name)-1), handle)),
		r.check(C.ab_gpu_device_bus(r.calls, &bus[0], C.int(len(bus)-1), handle)),
		r.check(C.ab_gpu_device_memory(r.calls, &total, handle)),
	); err != nil {
		return nil, err
	}
	card := &Card{Handle: int(handle), Slot: facts.Slot(strings.ToLower(C.GoString(&bus[0]))), Info: driver.Info{
		Device: record.Device{
			Backend: r.vendor.Name(), Name: C.GoString(&name[0]), Type: "gpu",
			Details: map[string]string{"scope": defaultScope},
		},
		Features: features, Scopes: scopes, FreeMemory: uint64(total),
		Accuracy: r.vendor.Accuracy, CacheVariables: r.vendor.CacheVariables, Precompiled: r.vendor.API == HIP,
	}}
	card.ID = card.Slot.ID()
	card.Slot.Describe(card.Details)
	if err := r.platform.Describe(card, options.Brief); err != nil {
		return nil, err
	}
	if !options.Brief {
		r.describeLimits(card, uint64(total))
	}
	card.capFreeMemory()
	card.SetDetail("architecture", card.Architecture)
	var granule C.size_t
	if card.Virtual && r.has.Virtual && C.ab_gpu_granule(r.calls, handle, &granule) == 0 {
		card.granule = uint64(granule)
	}
	card.Graphs, card.Pools = card.Graphs && r.has.Graphs, card.Pools && r.has.Pools
	card.SharedPools = card.SharedPools && card.Pools && r.has.SharedPools
	r.findNeighbor(card, index)
	card.Memories = card.memories(options.Managed)
	return card, nil
}

// SetDetail records a detail, unless it is empty.
func (c *Card) SetDetail(key, value string) {
	if value != "" {
		c.Details[key] = value
	}
}

// capFreeMemory caps the free memory at the host's, because three kinds of memory and every workload's data live on the host.
func (c *Card) capFreeMemory() { c.FreeMemory = min(c.FreeMemory, machine.FreeMemory()) }
