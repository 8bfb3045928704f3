//go:build linux && cgo

package trace

import (
	"encoding/binary"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"
)

// The kernel counts page faults through the same interface on any machine, so they stand in for instructions.
func TestTheCounterCountsThisThread(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer func(was unix.PerfEventAttr) { counted = was }(counted)
	counted = unix.PerfEventAttr{Type: unix.PERF_TYPE_SOFTWARE, Config: unix.PERF_COUNT_SW_PAGE_FAULTS}
	fd := openCounter()
	if fd < 0 {
		t.Skip("perf_event_open is forbidden here")
	}
	defer unix.Close(fd)
	const pages = 100
	memory, err := unix.Mmap(-1, 0, pages*unix.Getpagesize(), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		t.Fatal(err)
	}
	defer unix.Munmap(memory)
	for page := range pages {
		memory[page*unix.Getpagesize()] = 1
	}
	var count [8]byte
	if _, err := unix.Read(fd, count[:]); err != nil {
		t.Fatal(err)
	}
	if got := binary.NativeEndian.Uint64(count[:]); got < pages || got > 2*pages {
		t.Errorf("counted %d faults for %d pages", got, pages)
	}
}
