//go:build linux && cgo

package trace

import (
	"runtime"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// counted is the event behind Usage.Instructions. A test replaces it, since few virtual machines offer this one.
var counted = unix.PerfEventAttr{Type: unix.PERF_TYPE_HARDWARE, Config: unix.PERF_COUNT_HW_INSTRUCTIONS}

// countedCPU is the only CPU on which the event counts, or -1 for any. A test sets it to imitate a processor with two kinds of core.
var countedCPU = -1

// openCounter returns a descriptor that counts this thread's instructions in user space, or -1.
// The counter is pinned, so it is never shared with another event and scaled.
func openCounter() int {
	event := counted
	event.Size = uint32(unsafe.Sizeof(event))
	event.Bits = unix.PerfBitExcludeKernel | unix.PerfBitExcludeHv | unix.PerfBitPinned
	event.Read_format = unix.PERF_FORMAT_TOTAL_TIME_ENABLED | unix.PERF_FORMAT_TOTAL_TIME_RUNNING
	fd, err := unix.PerfEventOpen(&event, 0, countedCPU, -1, unix.PERF_FLAG_FD_CLOEXEC)
	if err != nil {
		return -1
	}
	return fd
}

// HasCounter reports whether the kernel lets a thread count its own instructions in hardware.
var HasCounter = sync.OnceValue(func() bool {
	fd := openCounter()
	return fd >= 0 && unix.Close(fd) == nil
})

// Counter names the way in which this machine counts instructions. Counts are comparable only if it is the same.
func Counter() string {
	if HasCounter() {
		return "hardware/" + runtime.GOARCH
	}
	return "stepping/" + runtime.GOARCH
}
