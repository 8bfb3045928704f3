//go:build linux && cgo

package gpu

// #include "gpu.h"
import "C"

import (
	"os"
	"slices"

	"github.com/accelbench/accelbench/backends/driver"
)

const (
	deviceMemory     = "device"
	pinnedMemory     = "pinned"
	registeredMemory = "registered"
	virtualMemory    = "vmm"
	managedMemory    = "managed"
	// These two are exported as file descriptors.
	sharedVirtualMemory = "vmm_fd"
	sharedPoolMemory    = "pool_fd"
)

const (
	// Pinned memory cannot be paged out, so it is taken from every job on the node.
	maxPinnedSize = 1 << 30
	// Migration of managed memory takes locks that every job on the node shares.
	maxManagedSize  = 16 << 20
	maxManagedCount = 1024
	maxVirtualCount = 1024
)

func (c *Card) memories(managed bool) []driver.MemoryInfo {
	kinds := []driver.MemoryInfo{c.deviceKind()}
	if c.MapsHost {
		kinds = append(kinds, c.hostKind(pinnedMemory, true, c.NoHostAtomics))
	}
	if c.MapsHost && c.Registers {
		kind := c.hostKind(registeredMemory, c.RegisteredCoherent, c.NoHostAtomics)
		kind.Has = append(kind.Has, driver.Pinnable)
		page := uint64(os.Getpagesize())
		kind.MinAlign, kind.MaxAlign, kind.Granule = page, page, page
		kinds = append(kinds, kind)
	}
	if c.granule != 0 {
		kind := c.virtualKind(virtualMemory)
		kind.WhyNot[driver.Exportable] = "mapped memory can be exported only if it was made for that"
		kinds = append(kinds, kind)
	}
	if c.granule != 0 && c.SharedVirtual {
		// The handle holds the buffer's id.
		kinds = append(kinds, c.exportable(c.virtualKind(sharedVirtualMemory), driver.StableHandles, driver.UniqueHandles))
	}
	if c.SharedPools {
		kinds = append(kinds, c.exportable(plainKind(sharedPoolMemory)))
	}
	if managed && c.Managed {
		kind := c.hostKind(managedMemory, c.ManagedCoherent, c.NoManagedAtomics)
		kind.MaxSize, kind.MaxCount = maxManagedSize, maxManagedCount
		kinds = append(kinds, kind)
	}
	return kinds
}

func plainKind(name string) driver.MemoryInfo {
	return driver.MemoryInfo{
		Name:     name,
		Has:      []driver.Capability{driver.Addressed, driver.Queryable},
		WhyNot:   map[driver.Capability]string{},
		MinAlign: C.AB_PLAIN_ALIGNMENT,
		MaxAlign: C.AB_PLAIN_ALIGNMENT,
	}
}

// offer gives the kind a capability, unless there is a reason why not.
func offer(kind *driver.MemoryInfo, capability driver.Capability, whyNot string) bool {
	if whyNot == "" {
		kind.Has = append(kind.Has, capability)
	} else {
		kind.WhyNot[capability] = whyNot
	}
	return whyNot == ""
}

// exportable gives a kind IPC handles and the capabilities that rest on them, if the card admits a second process.
func (c *Card) exportable(kind driver.MemoryInfo, more ...driver.Capability) driver.MemoryInfo {
	if offer(&kind, driver.Exportable, c.NoIPC) {
		kind.Has = append(kind.Has, more...)
		offer(&kind, driver.NeighborOpens, c.unreached)
	}
	return kind
}

// Both vendors document a new handle after free. Neither promises equal handles for one buffer.
func (c *Card) deviceKind() driver.MemoryInfo {
	kind := plainKind(deviceMemory)
	if c.NoDeviceIPC == "" {
		kind = c.exportable(kind, driver.UniqueHandles, driver.InteriorExport)
	} else {
		kind.WhyNot[driver.Exportable] = c.NoDeviceIPC
	}
	kind.Has = append(kind.Has, driver.Identified)
	return kind
}

func (c *Card) virtualKind(name string) driver.MemoryInfo {
	kind := plainKind(name)
	kind.Has = append(kind.Has, driver.Reserved)
	kind.MinAlign, kind.MaxAlign, kind.Granule = c.granule, 0, c.granule
	kind.MaxCount = int(max(1, min(maxVirtualCount, c.FreeMemory/4/c.granule)))
	return kind
}

func (c *Card) hostKind(name string, coherent bool, noAtomics string) driver.MemoryInfo {
	kind := plainKind(name)
	kind.Has = append(kind.Has, driver.HostVisible)
	kind.MaxSize = maxPinnedSize
	incoherent := ""
	if at := slices.IndexFunc(c.BlockingVariables, isSet); at >= 0 {
		incoherent = c.BlockingVariables[at] + " keeps the host from running beside a kernel"
	} else if !coherent {
		incoherent = "the driver does not promise that a running kernel and the host can share " + name + " memory"
	}
	if !offer(&kind, driver.Coherent, incoherent) {
		noAtomics = incoherent
	}
	if offer(&kind, driver.SharedAtomics, noAtomics) {
		kind.SharedOps = c.SharedOps
	}
	return kind
}

func isSet(variable string) bool { return os.Getenv(variable) != "" && os.Getenv(variable) != "0" }

func fillOps(gpu *C.ab_gpu, name string, ops *C.ab_ops) {
	switch name {
	case deviceMemory:
		C.ab_gpu_device_ops(gpu, ops)
	case pinnedMemory:
		C.ab_gpu_pinned_ops(gpu, ops)
	case registeredMemory:
		C.ab_gpu_registered_ops(gpu, ops)
	case virtualMemory:
		C.ab_gpu_virtual_ops(gpu, ops)
	case sharedVirtualMemory:
		C.ab_gpu_shared_virtual_ops(gpu, ops)
	case sharedPoolMemory:
		C.ab_gpu_shared_pool_ops(gpu, ops)
	case managedMemory:
		C.ab_gpu_managed_ops(gpu, ops)
	}
}
