//go:build linux && cgo

package trace

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/elastic/go-seccomp-bpf/arch"
	"golang.org/x/sys/unix"
)

// A Method is a way to follow a thread.
type Method int

const (
	// Step counts every instruction and system call, at some tens of thousands of instructions a second.
	Step Method = iota
	// Syscalls counts only system calls, and lets the code between them run at full speed.
	Syscalls
	// Sample notes where the thread is, awake or asleep, a few thousand times a second.
	Sample
)

// Limits bound the following of one batch. Zero means no limit. Past a limit the batch runs on at full speed.
type Limits struct {
	// Stops is how often the thread may be stopped inside regions: once for each instruction, when stepping.
	Stops int
	Time  time.Duration
}

// ErrForbidden is wrapped by the error of a Follow that this machine does not allow.
var ErrForbidden = errors.New("tracing is not possible here")

const (
	samplePeriod = 200 * time.Microsecond
	// nudge makes the thread stop. Go's runtime sends it too, and ignores one that it did not ask for.
	nudge = unix.SIGURG
	// syscallStop is how PTRACE_O_TRACESYSGOOD reports the start or the end of a system call.
	syscallStop = unix.SIGTRAP | 0x80
)

// Follow traces the main thread of the child pid while batch runs. In batch the caller has the child
// run a loop marked with Trap, and waits for it. If the child cannot be traced, batch is not called.
// A child that ends is left for the caller to reap.
func Follow(pid int, method Method, limits Limits, batch func()) (*Trace, error) {
	if !supported {
		return nil, fmt.Errorf("%w: accelbench traces only on amd64 and arm64", ErrForbidden)
	}
	mappings, err := readMappings(pid)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrForbidden, err)
	}
	t := &tracer{pid: pid, method: method, limits: limits, mappings: mappings, kinds: map[uint64]instruction{},
		Trace: *newTrace()}
	results := make(chan error)
	go func() {
		// Only the thread that attached may use ptrace.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := ptrace(unix.PTRACE_SEIZE, pid, unix.PTRACE_O_TRACESYSGOOD)
		if results <- err; err == nil {
			results <- t.run()
		}
	}()
	if err := <-results; err != nil {
		return nil, fmt.Errorf("%w: ptrace: %w; a debugger, a container's seccomp profile or kernel.yama.ptrace_scope can forbid it", ErrForbidden, err)
	}
	if method == Sample {
		go t.nudgeUntilDone()
	}
	batch()
	t.done.Store(true)
	unix.Tgkill(pid, pid, nudge)
	return &t.Trace, <-results
}

// An instruction is what the tracer must know of the one that it is about to step over.
type instruction int

const (
	ordinary instruction = iota
	systemCall
	// An exclusiveLoad starts a sequence that fails whenever it is interrupted, and so would be retried for ever.
	exclusiveLoad
)

// A tracer is the state of one Follow.
type tracer struct {
	Trace
	pid      int
	method   Method
	limits   Limits
	mappings []mapping
	done     atomic.Bool

	regs unix.PtraceRegs
	// trap is the address of the markers' trap, program the code around it, and vdso the kernel's library.
	trap          uint64
	program, vdso mapping
	// inside is set within a region, and inSyscall between the two stops of a system call.
	inside, inSyscall bool
	// returnTo is where a call into the vDSO would have returned. It is 0 outside such a call.
	returnTo uint64
	previous uint64
	kinds    map[uint64]instruction
	stops    int
	deadline time.Time
}

func (t *tracer) nudgeUntilDone() {
	period := unix.NsecToTimespec(samplePeriod.Nanoseconds())
	for !t.done.Load() {
		unix.Tgkill(t.pid, t.pid, nudge)
		unix.Nanosleep(&period, nil) // Go's timers are too coarse.
	}
}

func (t *tracer) run() error {
	if t.method == Step {
		defer shareCPU(t.pid)()
	}
	for {
		signal, err := t.wait()
		if err == nil && t.done.Load() {
			// The signal is passed on, in case the runtime asked for one that was held back.
			if err = ptrace(unix.PTRACE_DETACH, t.pid, int(signal&0x7f)); err == nil {
				return nil
			}
		}
		if err == nil {
			signal, err = t.stopped(signal)
		}
		if err == nil {
			err = ptrace(t.resumption(), t.pid, int(signal))
		}
		switch {
		case err == unix.ECHILD, err == unix.ESRCH:
			t.Incomplete = "the process ended"
			return nil
		case err != nil:
			// The next marker would end the process in any case.
			unix.Kill(t.pid, unix.SIGKILL)
			return fmt.Errorf("tracing process %d: %w", t.pid, err)
		}
	}
}

// wait returns the signal for which the thread has stopped, or 0 if job control stopped it.
// It does not ask for exits, which would reap the child. One that has ended gives ECHILD.
func (t *tracer) wait() (unix.Signal, error) {
	const statusOffset = 24
	var info unix.Siginfo
	err := error(unix.EINTR)
	for err == unix.EINTR {
		err = unix.Waitid(unix.P_PID, t.pid, &info, unix.WSTOPPED|unix.WALL, nil)
	}
	status := *(*int32)(unsafe.Add(unsafe.Pointer(&info), statusOffset))
	if status>>8 == unix.PTRACE_EVENT_STOP {
		status = 0
	}
	return unix.Signal(status), err
}

func (t *tracer) following() bool { return t.inside && t.Incomplete == "" }
func (t *tracer) stepping() bool  { return t.following() && t.method == Step && t.returnTo == 0 }

func (t *tracer) resumption() int {
	switch {
	case t.stepping():
		return unix.PTRACE_SINGLESTEP
	case t.following() && t.method != Sample:
		return unix.PTRACE_SYSCALL
	}
	return unix.PTRACE_CONT
}

// stopped handles one stop, and returns the signal to deliver.
func (t *tracer) stopped(signal unix.Signal) (deliver unix.Signal, err error) {
	if err := unix.PtraceGetRegs(t.pid, &t.regs); err != nil {
		return 0, err
	}
	switch {
	case signal == nudge:
		// A signal that came during the stop at a marker says nothing of the region.
		if t.following() && t.method == Sample && t.regs.PC() != t.trap+trapSize {
			t.count(t.regs.PC())
		}
	case signal == syscallStop:
		if t.inSyscall = !t.inSyscall; t.inSyscall {
			t.countSyscall(enteredSyscall(&t.regs))
		}
	case signal != unix.SIGTRAP:
		return signal, nil
	case t.stepping():
		err = t.step()
	case t.returnTo != 0:
		err = t.jump(t.returnTo)
		if t.returnTo = 0; err == nil && t.stepping() {
			err = t.step()
		}
	case argument(&t.regs) == markEnter, argument(&t.regs) == markLeave:
		t.findTrap(t.regs.PC() - trapAdvance)
		err = t.mark()
	default:
		return signal, nil
	}
	t.checkLimits()
	return 0, err
}

func (t *tracer) findTrap(address uint64) {
	if t.trap != 0 {
		return
	}
	t.trap, t.deadline = address, time.Now().Add(t.limits.Time)
	for _, m := range t.mappings {
		if m.holds(address) {
			t.program = m
		} else if m.path == vdsoName {
			t.vdso = m
		}
	}
}

// mark enters or leaves a region, and moves the thread past the trap.
func (t *tracer) mark() error {
	if t.inside = argument(&t.regs) == markEnter; t.inside {
		t.Regions++
	}
	return t.jump(t.trap + trapSize)
}

func (t *tracer) jump(address uint64) error {
	t.regs.SetPC(address)
	return unix.PtraceSetRegs(t.pid, &t.regs)
}

// step counts the instruction that the thread is about to run.
func (t *tracer) step() (err error) {
	pc, previous := t.regs.PC(), t.previous
	t.previous = pc
	switch {
	case pc == t.trap:
		return t.mark()
	case pc == previous:
		return nil // A string instruction stops once for each repetition.
	case t.vdso.holds(pc):
		// The clock starts again whenever a timer tick interrupts it, so it runs freely and returns to the trap.
		t.returnTo, err = swapReturnAddress(t.pid, &t.regs, t.trap)
		return err
	}
	kind, known := t.kinds[pc]
	if !known {
		var code [codeSize]byte
		unix.PtracePeekText(t.pid, uintptr(pc), code[:]) // Code that cannot be read is taken for ordinary.
		kind = classify(code)
		t.kinds[pc] = kind
	}
	switch kind {
	case systemCall:
		t.countSyscall(comingSyscall(&t.regs))
	case exclusiveLoad:
		t.Incomplete = "it has an exclusive load and store, which cannot be stepped through"
	}
	if t.program.holds(previous) && !t.program.holds(pc) {
		t.Entries[pc]++
	}
	if t.goFunction(pc) == nil {
		t.count(pc)
	}
	return nil
}

func (t *tracer) count(pc uint64) {
	t.Addresses[pc]++
	t.Total++
}

// goFunction returns the Go function at an address of the child, or nil. Both processes run one binary.
func (t *tracer) goFunction(pc uint64) *runtime.Func {
	if !t.program.holds(pc) {
		return nil
	}
	return runtime.FuncForPC(uintptr(pc - t.trap + ownTrap))
}

func (t *tracer) countSyscall(number uint64) {
	if f := t.goFunction(t.regs.PC()); f != nil && strings.HasPrefix(f.Name(), "runtime.") {
		return
	}
	name := "syscall " + strconv.FormatUint(number, 10)
	if table, err := arch.GetInfo(""); err == nil && table.SyscallNumbers[int(number)] != "" {
		name = table.SyscallNumbers[int(number)]
	}
	t.Syscalls[name]++
}

func (t *tracer) checkLimits() {
	if !t.following() {
		return
	}
	if t.stops++; t.limits.Stops > 0 && t.stops > t.limits.Stops {
		t.Incomplete = fmt.Sprintf("it takes more than %d steps", t.limits.Stops)
	} else if t.limits.Time > 0 && time.Now().After(t.deadline) {
		t.Incomplete = fmt.Sprintf("following it takes more than %v", t.limits.Time)
	}
}

// shareCPU binds this thread and the child's to one CPU, which saves waking another at each step.
// Failing costs only speed.
func shareCPU(pid int) (restore func()) {
	var ours, theirs, one unix.CPUSet
	var cpu uint32
	unix.RawSyscall(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&cpu)), 0, 0)
	if unix.SchedGetaffinity(0, &ours) != nil || unix.SchedGetaffinity(pid, &theirs) != nil {
		return func() {}
	}
	one.Set(int(cpu))
	earlier := threadsOf(pid)
	unix.SchedSetaffinity(0, &one)
	unix.SchedSetaffinity(pid, &one)
	return func() {
		unix.SchedSetaffinity(0, &ours)
		unix.SchedSetaffinity(pid, &theirs)
		// A thread that the child started meanwhile has inherited the one CPU.
		for _, thread := range threadsOf(pid) {
			var now unix.CPUSet
			if !slices.Contains(earlier, thread) && unix.SchedGetaffinity(thread, &now) == nil && now == one {
				unix.SchedSetaffinity(thread, &theirs)
			}
		}
	}
}

func threadsOf(pid int) (ids []int) {
	entries, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	for _, entry := range entries {
		id, _ := strconv.Atoi(entry.Name())
		ids = append(ids, id)
	}
	return ids
}

func ptrace(request, pid, data int) error {
	if _, _, errno := unix.RawSyscall6(unix.SYS_PTRACE, uintptr(request), uintptr(pid), 0, uintptr(data), 0, 0); errno != 0 {
		return errno
	}
	return nil
}
