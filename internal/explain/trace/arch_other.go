//go:build linux && cgo && !amd64 && !arm64

package trace

import "golang.org/x/sys/unix"

// Follow refuses to start on this architecture, so nothing else in this file is reached.
const (
	supported                       = false
	trapSize, trapAdvance, codeSize = 0, 0, 0
)

func argument(*unix.PtraceRegs) uint64       { return 0 }
func comingSyscall(*unix.PtraceRegs) uint64  { return 0 }
func enteredSyscall(*unix.PtraceRegs) uint64 { return 0 }
func classify([codeSize]byte) instruction    { return ordinary }

func swapReturnAddress(int, *unix.PtraceRegs, uint64) (uint64, error) { return 0, ErrForbidden }

const dwarfSP, dwarfFP = 0, 1

func frameOf(*unix.PtraceRegs) frame         { return frame{} }
func plainAddress(address uint64) uint64     { return address }
func hideInterruption(int, *unix.PtraceRegs) {}
