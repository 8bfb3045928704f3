//go:build linux && cgo

package trace

import (
	"encoding/binary"

	"golang.org/x/sys/unix"
)

const (
	supported = true
	// The trap is trapSize bytes long, and the thread stops trapAdvance bytes after its start.
	trapSize, trapAdvance = 1, 1
	codeSize              = 2
)

func argument(r *unix.PtraceRegs) uint64       { return r.Rdi }
func comingSyscall(r *unix.PtraceRegs) uint64  { return r.Rax }
func enteredSyscall(r *unix.PtraceRegs) uint64 { return r.Orig_rax }

func classify(code [codeSize]byte) instruction {
	if code == [codeSize]byte{0x0f, 0x05} {
		return systemCall
	}
	return ordinary
}

// swapReturnAddress makes a function that has just been entered return to another address.
func swapReturnAddress(pid int, r *unix.PtraceRegs, to uint64) (was uint64, err error) {
	var word [8]byte
	if _, err := unix.PtracePeekData(pid, uintptr(r.Rsp), word[:]); err != nil {
		return 0, err
	}
	_, err = unix.PtracePokeData(pid, uintptr(r.Rsp), binary.LittleEndian.AppendUint64(nil, to))
	return binary.LittleEndian.Uint64(word[:]), err
}

// These are DWARF's numbers for the stack pointer and the frame pointer.
const dwarfSP, dwarfFP = 7, 6

func frameOf(r *unix.PtraceRegs) frame { return frame{pc: r.Rip, sp: r.Rsp, fp: r.Rbp, hasFP: true} }

// plainAddress would remove a signature from a return address.
func plainAddress(address uint64) uint64 { return address }

// hideInterruption restarts a system call, such as epoll_wait, that the kernel would fail because its thread was stopped.
func hideInterruption(tid int, r *unix.PtraceRegs) {
	const restartUnlessHandled = 514
	if int64(r.Orig_rax) >= 0 && int64(r.Rax) == -int64(unix.EINTR) {
		r.Rax = 1<<64 - restartUnlessHandled
		unix.PtraceSetRegs(tid, r)
	}
}
