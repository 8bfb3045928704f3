//go:build linux && cgo

package worker

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A driver's crash should end a worker as it ends a C program: by the signal, which the
// parent can name. Go's handler would exit with status 2, after a dump of goroutines that
// pushes the driver's last words out of the log. Setting GOTRACEBACK brings the dump back.
func init() {
	if os.Getenv(roleVariable) != roleWorker || os.Getenv("GOTRACEBACK") != "none" {
		return
	}
	const maskSize = 8
	var defaultAction [4]uint64 // the kernel's struct sigaction; zero is SIG_DFL
	for _, fatal := range []unix.Signal{unix.SIGSEGV, unix.SIGBUS, unix.SIGILL, unix.SIGFPE, unix.SIGABRT} {
		unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(fatal), uintptr(unsafe.Pointer(&defaultAction)), 0, maskSize, 0, 0)
	}
}
