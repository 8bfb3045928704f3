//go:build linux && cgo

// Package trace finds out what one thread does inside the timed regions of a batch. It needs
// no privilege, and uses a hardware counter only where there is one.
//
// The measuring thread runs its batch inside [Marked]. With [Account] it adds up its own page
// faults and CPU time. With [Trap] it stops at each edge of a region, for a parent that has called
// [Follow] and that steps through the region, lists its system calls, or samples it.
//
// The package sees one thread, in user space. The process must run the same binary as its parent.
package trace

/*
#cgo CFLAGS: -O2 -Wall -Wextra -Wno-unused-parameter
#include "mark.h"
*/
import "C"

import (
	"time"

	"golang.org/x/sys/unix"
)

// A Marker says what a thread does at the edges of a timed region. The zero Marker does nothing.
type Marker int

const (
	// Account adds up a Usage. It takes a few microseconds for each region.
	Account Marker = iota + 1
	// Trap stops for the parent. It ends a process that is not being followed.
	Trap
)

const (
	markEnter = C.AB_TRACE_ENTER
	markLeave = C.AB_TRACE_LEAVE
)

// ownTrap is the address of the markers' trap in this process.
var ownTrap = uint64(uintptr(C.ab_trace_trap))

// A Usage is what a thread used inside timed regions.
type Usage struct {
	// Regions is 0 if the batch was not timed on this thread.
	Regions int64
	// Faults counts page faults, and Sleeps how often the thread gave up its CPU to wait.
	Faults, Sleeps int64
	// Working is the thread's CPU time, in the kernel too. Waiting is the time that it slept,
	// which leaves out the time that it was ready but had no CPU.
	Working, Waiting time.Duration
	// Others is the CPU time of the process's other threads.
	Others time.Duration
	// Instructions is 0 unless the machine [HasCounter], and that ran throughout. It includes a fixed number for each region.
	Instructions int64
}

// Add adds more to u.
func (u *Usage) Add(more Usage) {
	*u = Usage{u.Regions + more.Regions, u.Faults + more.Faults, u.Sleeps + more.Sleeps, u.Working + more.Working, u.Waiting + more.Waiting, u.Others + more.Others, u.Instructions + more.Instructions}
}

// Marked runs batch with the marker in force. The goroutine must be locked to its thread,
// and only one in a process may be marked. The Usage is zero unless the marker is Account.
func Marked(marker Marker, batch func()) Usage {
	if marker == 0 {
		batch()
		return Usage{}
	}
	trapping, counter := 0, -1
	if marker == Trap {
		trapping = 1
	} else if counter = openCounter(); counter >= 0 {
		defer unix.Close(counter)
	}
	C.ab_trace_arm(C.int(trapping), C.int(counter))
	batch()
	u := C.ab_trace_disarm()
	return Usage{int64(u.regions), int64(u.faults), int64(u.sleeps), time.Duration(u.working), time.Duration(max(u.waiting, 0)), time.Duration(max(u.others, 0)), int64(u.instructions)}
}
