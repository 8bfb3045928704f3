//go:build linux && cgo

package trace

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// This file finds the threads of a program and its descendants, and reads their state.

type process struct {
	pid, parent int
	threads     map[int]*thread
	// program is the executable's path. It is "" until the process has run one of its own.
	program  string
	mappings []mapping
	mapped   time.Time
}

type thread struct {
	tid int
	// state is the file in which the kernel tells a blocked thread's system call, stack pointer and instruction.
	state int
	// asleep is what that file and the top of the stack held when the thread was last found waiting, at that place.
	asleep  []byte
	place   place
	counted bool
}

// A family is the descendants of one process.
type family struct {
	root      int
	processes map[int]*process
	// parents holds that of each process on the machine, and newest is the id that the kernel gave out last.
	parents map[int]int
	newest  string
	// unchanged counts the updates since newest changed.
	unchanged int
}

func numbersIn(dir string) (all []int) {
	file, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer file.Close()
	names, _ := file.Readdirnames(0)
	for _, name := range names {
		if n, err := strconv.Atoi(name); err == nil {
			all = append(all, n)
		}
	}
	return all
}

func parentOf(pid int) int {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	// The program's name may hold anything. Its state and its parent follow.
	if fields := strings.Fields(string(text[bytes.LastIndexByte(text, ')')+1:])); len(fields) > 1 {
		parent, _ := strconv.Atoi(fields[1])
		return parent
	}
	return 0
}

// update adds the new processes and threads. It seldom looks for them while the kernel makes none.
func (f *family) update() (denied error) {
	load, _ := os.ReadFile("/proc/loadavg")
	newest := strings.TrimSpace(string(load[bytes.LastIndexByte(load, ' ')+1:]))
	if f.unchanged++; newest != f.newest {
		f.unchanged = 0
	}
	// An id is given out a moment before its thread shows, and some sandboxes report none. So it also looks now and then.
	const patience = 16
	if f.unchanged > 1 && f.unchanged%patience != 0 && len(f.processes) > 0 {
		return nil
	}
	parents := map[int]int{}
	for _, pid := range numbersIn("/proc") {
		parent, known := f.parents[pid]
		if !known {
			parent = parentOf(pid)
		}
		parents[pid] = parent
	}
	f.parents, f.newest = parents, newest
	for grew := true; grew; {
		grew = false
		for pid, parent := range parents {
			if f.processes[pid] == nil && (parent == f.root || f.processes[parent] != nil) {
				f.processes[pid], grew = &process{pid: pid, parent: parent, threads: map[int]*thread{}}, true
			}
		}
	}
	for _, p := range f.processes {
		for _, tid := range numbersIn(fmt.Sprintf("/proc/%d/task", p.pid)) {
			if p.threads[tid] != nil {
				continue
			}
			if state, err := unix.Open(fmt.Sprintf("/proc/%d/task/%d/syscall", p.pid, tid), unix.O_RDONLY|unix.O_CLOEXEC, 0); err == nil {
				p.threads[tid] = &thread{tid: tid, state: state}
			} else {
				denied = fmt.Errorf("reading a thread's system call in /proc: %w", err)
			}
		}
	}
	return denied
}

func (f *family) drop(p *process, t *thread) {
	unix.Close(t.state)
	delete(p.threads, t.tid)
}

func (f *family) close() {
	for _, p := range f.processes {
		for _, t := range p.threads {
			f.drop(p, t)
		}
	}
}

func (f *family) readMappings(p *process) {
	p.mappings, _ = readMappings(p.pid)
	p.program, _ = os.Readlink(fmt.Sprintf("/proc/%d/exe", p.pid))
	own, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", p.pid))
	if root, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", f.root)); bytes.Equal(own, root) {
		p.program, p.mappings = "", nil
	}
	p.mapped = time.Now()
}

// readMemory returns as much of buffer as the process has mapped from the address on.
func readMemory(pid int, address uint64, buffer []byte) []byte {
	local := unix.Iovec{Base: &buffer[0]}
	local.SetLen(len(buffer))
	n, _ := unix.ProcessVMReadv(pid, []unix.Iovec{local}, []unix.RemoteIovec{{Base: uintptr(address), Len: len(buffer)}}, 0)
	return buffer[:max(n, 0)]
}

// A wait is where a blocked thread is. Its call is -1 outside a system call, as in a page fault.
type wait struct {
	call int
	frame
}

// parseWait reads a thread's state. It returns false for one that runs.
func parseWait(state []byte) (w wait, ok bool) {
	fields := strings.Fields(string(state))
	if len(fields) < 3 {
		return w, false
	}
	w.call, _ = strconv.Atoi(fields[0])
	w.sp, _ = strconv.ParseUint(fields[len(fields)-2], 0, 64)
	w.pc, _ = strconv.ParseUint(fields[len(fields)-1], 0, 64)
	return w, true
}

// snapshot stops a thread for as long as it takes to copy its registers and its stack. No thread stays traced between
// samples, so the program's signals, forks and exits never wait for accelbench. The goroutine must be locked to its thread.
func snapshot(tid int, buffer []byte) (frame, stack, error) {
	if err := ptrace(unix.PTRACE_SEIZE, tid, 0); err != nil {
		return frame{}, stack{}, fmt.Errorf("ptrace: %w", err)
	}
	ptrace(unix.PTRACE_INTERRUPT, tid, 0)
	var status unix.WaitStatus
	err := error(unix.EINTR)
	for err == unix.EINTR {
		_, err = unix.Wait4(tid, &status, unix.WALL, nil)
	}
	if err != nil || !status.Stopped() {
		return frame{}, stack{}, unix.ESRCH
	}
	var regs unix.PtraceRegs
	err = unix.PtraceGetRegs(tid, &regs)
	f, signal := frameOf(&regs), status.StopSignal()
	s := stack{f.sp, readMemory(tid, f.sp, buffer)}
	if status>>16 == unix.PTRACE_EVENT_STOP {
		signal = 0
		hideInterruption(tid, &regs)
	}
	if ptrace(unix.PTRACE_DETACH, tid, int(signal)) != nil {
		// It was killed meanwhile, and its parent hears of that only after its tracer has.
		for _, err := unix.Wait4(tid, &status, unix.WALL, nil); err == unix.EINTR; _, err = unix.Wait4(tid, &status, unix.WALL, nil) {
		}
	}
	return f, s, err
}
