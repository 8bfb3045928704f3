//go:build linux && cgo

package trace

import (
	"encoding/binary"

	"golang.org/x/sys/unix"
)

const (
	supported = true
	// The trap is trapSize bytes long, and the thread stops trapAdvance bytes after its start.
	trapSize, trapAdvance = 4, 0
	codeSize              = 4
)

func argument(r *unix.PtraceRegs) uint64       { return r.Regs[0] }
func comingSyscall(r *unix.PtraceRegs) uint64  { return r.Regs[8] }
func enteredSyscall(r *unix.PtraceRegs) uint64 { return r.Regs[8] }

func classify(code [codeSize]byte) instruction {
	switch word := binary.LittleEndian.Uint32(code[:]); {
	case word == 0xd4000001: // svc #0
		return systemCall
	case word&0x3fe00000 == 0x08400000, word&0xbfe00000 == 0x88600000: // ldxr and ldaxr; ldxp and ldaxp
		return exclusiveLoad
	}
	return ordinary
}

// swapReturnAddress makes a function that has just been entered return to another address.
func swapReturnAddress(pid int, r *unix.PtraceRegs, to uint64) (was uint64, err error) {
	const linkRegister = 30
	was, r.Regs[linkRegister] = r.Regs[linkRegister], to
	return was, unix.PtraceSetRegs(pid, r)
}

// These are DWARF's numbers for the stack pointer and the frame pointer.
const dwarfSP, dwarfFP = 31, 29

func frameOf(r *unix.PtraceRegs) frame {
	return frame{pc: r.Pc, sp: r.Sp, fp: r.Regs[29], link: r.Regs[30], hasFP: true}
}

// plainAddress removes the signature from a return address.
func plainAddress(address uint64) uint64 { return address & (1<<48 - 1) }

// hideInterruption can do nothing, since the result of a system call has replaced its first argument.
func hideInterruption(int, *unix.PtraceRegs) {}
