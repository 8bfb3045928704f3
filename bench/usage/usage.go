//go:build linux

// Package usage reads what a process holds and how much it computes, and tells lasting growth
// from a pool that fills once. It has the one rule for leaks and the one for idleness, and knows nothing of drivers.
//
// Its API is no promise, and may change in any release.
package usage

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime/metrics"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// A Usage is what a process holds at one moment.
type Usage struct {
	// Resident and AddressSpace are in bytes.
	Resident, AddressSpace int64
	Descriptors, Threads   int64
	// CPU is the time that all its threads have run so far.
	CPU time.Duration
}

// Self returns the usage of this process. The count of descriptors includes the one that lists them.
// Go's own threads are left out, since it starts more of them whenever a call into C happens to last.
func Self() (Usage, error) {
	// Reading the usage can itself start a thread, so it is repeated until none started meanwhile.
	for {
		before := goThreads()
		u, err := Of(os.Getpid())
		if err != nil || goThreads() == before {
			u.Threads -= before
			u.Resident = cmp.Or(exactResident(), u.Resident)
			return u, err
		}
	}
}

// exactResident has the kernel walk the page tables, and returns 0 if it cannot. The quicker figure
// in statm may leave out a batch of pages for each CPU, which is megabytes on a large node.
func exactResident() (size int64) {
	rollup, _ := os.ReadFile("/proc/self/smaps_rollup")
	_, rest, _ := bytes.Cut(rollup, []byte("\nRss:"))
	fmt.Sscan(string(rest), &size)
	return size << 10
}

func goThreads() int64 {
	samples := []metrics.Sample{{Name: "/sched/threads/total:threads"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64())
}

// Of returns the usage of a process of the same user. Its resident size is approximate.
func Of(pid int) (u Usage, err error) {
	dir := fmt.Sprintf("/proc/%d/", pid)
	statm, err := os.ReadFile(dir + "statm")
	if err != nil {
		return u, err
	}
	if _, err := fmt.Sscan(string(statm), &u.AddressSpace, &u.Resident); err != nil {
		return u, fmt.Errorf("%sstatm: %w", dir, err)
	}
	descriptors, err := os.ReadDir(dir + "fd")
	if err != nil {
		return u, err
	}
	threads, err := os.ReadDir(dir + "task")
	if err != nil {
		return u, err
	}
	page := int64(os.Getpagesize())
	u.AddressSpace, u.Resident = u.AddressSpace*page, u.Resident*page
	u.Descriptors, u.Threads = int64(len(descriptors)), int64(len(threads))
	u.CPU, err = cpuTime(pid)
	return u, err
}

// cpuTime reads the clock that clock_getcpuclockid(3) names. The times in /proc count only whole ticks.
func cpuTime(pid int) (time.Duration, error) {
	const schedulerClock = 2
	var t unix.Timespec
	if err := unix.ClockGettime(int32(^pid<<3|schedulerClock), &t); err != nil {
		return 0, fmt.Errorf("read the CPU time of process %d: %w", pid, err)
	}
	return time.Duration(t.Nano()), nil
}

// IdleLimit is how long a process may spin after its last work. LLVM's OpenMP runtime does so for 200 ms.
const IdleLimit = time.Second

// StaysBusy watches a process that has been given nothing to do. It returns as soon as the process
// is quiet, since many runtimes spin for a while before they sleep. If that does not happen
// within IdleLimit, it reports true and the share of one CPU that the process used.
func StaysBusy(pid int) (share float64, busy bool, err error) {
	const window, quietShare = 20 * time.Millisecond, 0.1
	start := time.Now()
	first, err := cpuTime(pid)
	for before := first; err == nil; {
		from := time.Now()
		time.Sleep(window)
		var now time.Duration
		if now, err = cpuTime(pid); err != nil {
			break
		}
		// On a busy machine a spinning thread may get no CPU for a whole window, but it still asks for one.
		if float64(now-before) < quietShare*float64(time.Since(from)) && len(RunnableThreads(pid)) == 0 {
			return 0, false, nil
		}
		if watched := time.Since(start); watched >= IdleLimit {
			share = float64(now-first) / float64(watched)
			// A thread that only waited for a CPU all that time has not spun.
			return share, share > quietShare/10, nil
		}
		before = now
	}
	return 0, false, err
}

// RunnableThreads returns the ids of a process's threads that are running or waiting for a CPU.
func RunnableThreads(pid int) (tids []int) {
	files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/stat", pid))
	for _, file := range files {
		// The state follows the thread's name, which is in parentheses and may hold any character.
		stat, _ := os.ReadFile(file)
		if bytes.HasPrefix(stat[bytes.LastIndexByte(stat, ')')+1:], []byte(" R")) {
			tid, _ := strconv.Atoi(filepath.Base(filepath.Dir(file)))
			tids = append(tids, tid)
		}
	}
	return tids
}
