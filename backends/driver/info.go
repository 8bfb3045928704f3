//go:build linux && cgo

package driver

import (
	"fmt"
	"slices"

	"github.com/accelbench/accelbench/kernels"
	"github.com/accelbench/accelbench/report/record"
)

// Info describes a device and what it can do. It is plain data, so cases can plan without loading a driver.
type Info struct {
	// Device is the part that is stored in the result file. The worker fills in its Libraries.
	record.Device
	// Memories come in a fixed order. The first is the kind that programs use
	// most: workloads and costly benchmarks run on it.
	Memories []MemoryInfo
	// Features lists the optional kernel features that the device has.
	Features []kernels.Feature
	// SPIRV is the dialect of SPIR-V that the device builds, if any.
	SPIRV kernels.Format
	// Scopes are the memory scopes that the driver advertises for atomics.
	Scopes []string
	// FreeMemory is the device's free bytes, capped at the host's. No benchmark takes more than a quarter of it.
	FreeMemory uint64
	// ComputeUnits is the count of the device's processors, as its API gives it. 0 means unknown.
	ComputeUnits int
	// Accuracy is what the API promises of "float32" and of "float64".
	Accuracy map[string]Accuracy
	// CacheVariables are the environment variables, besides XDG_CACHE_HOME, that name the folder of the driver's compiled kernels.
	CacheVariables []string
	// Precompiled is set if programs bring their machine code, so that the compiler behind Build is no part of their start.
	Precompiled bool
	// OneProcess is set if no second process can open the device while one has it open.
	OneProcess bool
	// Links names, by index, the link to each device whose IPC handles this one can open, such as "NVLink". Only Backend.Devices sets it.
	Links map[int]string `json:",omitempty"`
}

// LinkTo returns the way that a copy takes to another process, on the device with that index.
func (i Info) LinkTo(index int) string {
	if i.Links[index] == "" || len(i.Memories) == 0 || i.Memories[0].Need(Exportable) != nil {
		return record.ThroughHost
	}
	return i.Links[index]
}

// impliedBy names the feature that includes a weaker one, which a device then need not list.
var impliedBy = map[kernels.Feature]kernels.Feature{kernels.RelaxedCAS32: kernels.Atomics32, kernels.RelaxedCAS64: kernels.Atomics64}

// CanRun returns an unsupported error if the device lacks a feature that p needs.
func (i Info) CanRun(p *kernels.Program) error {
	for _, feature := range p.Needs {
		if !slices.Contains(i.Features, feature) && !slices.Contains(i.Features, impliedBy[feature]) {
			return Unsupported(fmt.Sprintf("the device has no %s", feature))
		}
	}
	return nil
}

// MemoryInfo describes one kind of memory.
type MemoryInfo struct {
	// Name is the value of memory= in benchmark names.
	Name string
	// Has lists the capabilities that the driver promises for this kind of memory.
	Has []Capability
	// WhyNot may give the driver's reason for an absent capability.
	WhyNot map[Capability]string
	// MinAlign is the alignment that the API promises when none is asked for.
	MinAlign uint64
	// MaxAlign is the largest alignment that the API lets a caller ask for. 0 is no limit.
	MaxAlign uint64
	// MaxSize limits the size of one buffer, and MaxCount the number that exist at once. 0 means no limit.
	MaxSize  uint64
	MaxCount int
	// Granule is the unit in which the driver takes memory for a buffer, however small. 0 means unknown.
	Granule uint64
	// Lazy is set where the driver may put off allocating until a buffer's first use, so that
	// the time of an allocation that is never touched is bookkeeping only.
	Lazy bool
	// SharedOps limits SharedAtomics to some of "add", "exchange", "cas", "min", "max", "and",
	// "or" and "xor". It is nil where all are promised.
	SharedOps []string
}

// A Capability is something that a kind of memory offers.
type Capability string

// The capabilities. Each one's value completes "the memory has no …".
const (
	// HostVisible memory can be used through Buffer.Host while no kernel runs.
	HostVisible Capability = "direct host access"
	// Coherent memory lets the host and a running kernel see each other's atomic stores.
	Coherent Capability = "coherence with a running kernel"
	// SharedAtomics makes read-modify-write atomic between host and device.
	SharedAtomics Capability = "read-modify-write atomics shared with the host"
	// Addressed memory has a Buffer.Address.
	Addressed Capability = "visible address"
	// Exportable memory fills the table's export, open, close and compare.
	Exportable Capability = "IPC handles"
	// InteriorExport means that Memory.Export accepts a non-zero offset.
	InteriorExport Capability = "export of an interior pointer"
	// StableHandles promises that Memory.Compare finds two exports of one buffer equal.
	StableHandles Capability = "promise of equal handles for one buffer"
	// UniqueHandles promises that Memory.Compare tells a freed buffer's released
	// handle from that of a later buffer.
	UniqueHandles Capability = "promise that handles are never reused"
	// OpenAfterFree means that the API defines opening a handle whose buffer was freed.
	OpenAfterFree Capability = "defined open after free"
	// NeighborOpens means that another GPU of the node can open the handles. The device is a NeighborOpener.
	NeighborOpens Capability = "second GPU that can open its handles"
	// Identified memory is known to buffer_id and address_range in the device's table. No id is ever reused in a process.
	Identified Capability = "buffer ids"
	// Reserved memory rounds a size and an alignment up to the Granule, and any alignment goes with any size.
	Reserved Capability = "reservation of addresses"
	// Queryable memory fills the table's query.
	Queryable Capability = "pointer query"
	// Pinnable memory fills the table's pin and unpin.
	Pinnable Capability = "pinning of host memory"
)

// Need returns an unsupported error for the first capability that is absent.
func (m MemoryInfo) Need(capabilities ...Capability) error {
	for _, c := range capabilities {
		if slices.Contains(m.Has, c) {
			continue
		}
		if why := m.WhyNot[c]; why != "" {
			return Unsupported(why)
		}
		return Unsupported(fmt.Sprintf("%s memory has no %s", m.Name, c))
	}
	return nil
}
