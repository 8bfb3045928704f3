//go:build linux && cgo

package host

/*
#cgo CFLAGS: -O2 -Wall -Wextra -Wno-unused-parameter
#include "memory.h"

enum { heap_alignment = _Alignof(max_align_t) };
*/
import "C"

import (
	"errors"
	"fmt"
	"math"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/machine"
)

// memories lists the kinds of memory. Transparent huge pages are left out where they are switched off.
func memories(hugePageMode string) []*driver.Memory {
	kind := func(name string, ops *C.ab_ops, align uint64, more ...driver.Capability) *driver.Memory {
		has := append([]driver.Capability{driver.HostVisible, driver.Addressed}, more...)
		return &driver.Memory{MemoryInfo: driver.MemoryInfo{Name: name, Has: has, MinAlign: align}, Ops: unsafe.Pointer(ops), Explain: explain}
	}
	page := uint64(os.Getpagesize())
	all := []*driver.Memory{
		kind("posix_memalign", &C.ab_host_posix_memalign, C.heap_alignment),
		kind("aligned_alloc", &C.ab_host_aligned_alloc, C.heap_alignment),
		kind("mmap", &C.ab_host_mmap, page, driver.Pinnable),
	}
	if huge := machine.HugePageSize(); huge != 0 && hugePageMode != "never" {
		C.ab_host_huge_page = C.size_t(huge)
		all = append(all, kind("thp", &C.ab_host_thp, huge))
	}
	for _, private := range all {
		why := fmt.Sprintf("the host backend measures sharing on shm memory, not on %s", private.Name)
		private.WhyNot = map[driver.Capability]string{driver.Coherent: why, driver.SharedAtomics: why}
	}
	shared := kind("shm", &C.ab_host_shm, page, driver.Coherent, driver.SharedAtomics, driver.Exportable, driver.InteriorExport,
		driver.StableHandles, driver.UniqueHandles, driver.OpenAfterFree, driver.Queryable)
	// Each buffer holds a descriptor, and the process needs some for itself.
	shared.MaxCount = int(min(softLimit(unix.RLIMIT_NOFILE), math.MaxInt32) * 3 / 4)
	return append(all, shared)
}

func softLimit(resource int) uint64 {
	var limit unix.Rlimit
	unix.Getrlimit(resource, &limit) // fails only for an unknown resource
	return limit.Cur
}

func explain(status int64) error {
	switch status {
	case C.AB_HOST_PIN_LIMIT:
		return driver.Unsupported(fmt.Sprintf("mlock refused: RLIMIT_MEMLOCK is %d bytes; raise it with ulimit -l", softLimit(unix.RLIMIT_MEMLOCK)))
	case C.AB_HOST_STALE_HANDLE:
		return errors.New("the handle's buffer was freed, or its exporter has ended")
	case C.AB_HOST_FOREIGN_HANDLE:
		return errors.New("not a handle of the host backend")
	case int64(unix.EINVAL):
		return driver.Unsupported("EINVAL (invalid argument)")
	}
	return fmt.Errorf("%s (%w)", unix.ErrnoName(unix.Errno(status)), unix.Errno(status))
}
