//go:build linux && cgo

package trace

import (
	"encoding/binary"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/accelbench/accelbench/bench"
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
	var count [24]byte // with two times after it
	if _, err := unix.Read(fd, count[:]); err != nil {
		t.Fatal(err)
	}
	if got := binary.NativeEndian.Uint64(count[:]); got < pages || got > 2*pages {
		t.Errorf("counted %d faults for %d pages", got, pages)
	}
}

func TestARegionThatLeavesTheCountersCoreHasNoCount(t *testing.T) {
	runtime.LockOSThread() // for good, since the thread's affinity changes
	var allowed unix.CPUSet
	var cpus []int
	unix.SchedGetaffinity(0, &allowed)
	for cpu := 0; len(cpus) < allowed.Count(); cpu++ {
		if allowed.IsSet(cpu) {
			cpus = append(cpus, cpu)
		}
	}
	defer func(was unix.PerfEventAttr) { counted, countedCPU = was, -1 }(counted)
	counted, countedCPU = unix.PerfEventAttr{Type: unix.PERF_TYPE_SOFTWARE, Config: unix.PERF_COUNT_SW_TASK_CLOCK}, cpus[0]
	if fd := openCounter(); len(cpus) < 2 || fd < 0 || unix.Close(fd) != nil {
		t.Skip("this needs two CPUs, and perf_event_open")
	}
	moveTo := func(cpu int) error {
		var one unix.CPUSet
		one.Set(cpu)
		return unix.SchedSetaffinity(0, &one)
	}
	for end, want := range []bool{true, false} {
		moveTo(cpus[0])
		used := Marked(Account, func() { bench.TimeCall(func() error { return moveTo(cpus[end]) }) })
		if used.Regions != 1 || (used.Instructions > 0) != want {
			t.Errorf("a region from CPU %d to CPU %d used %+v", cpus[0], cpus[end], used)
		}
	}
}
