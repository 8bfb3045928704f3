//go:build linux && cgo

package worker

import (
	"cmp"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/accelbench/accelbench/bench"
)

func init() {
	if os.Getenv(roleVariable) != roleWorker {
		return
	}
	// Driver contexts belong to a thread. Locking during start-up makes it the main thread every
	// time; glibc gives any other thread a different kind of heap, with different timings.
	runtime.LockOSThread()

	// A driver's crash should end a worker by its signal, as in a C program, so that the parent can
	// name it. Go's handler would exit with status 2, after a dump of goroutines that pushes the
	// driver's own messages out of the log. Setting GOTRACEBACK brings the dump back.
	if os.Getenv("GOTRACEBACK") == "none" {
		const maskSize = 8
		var defaultAction [4]uint64 // This is the kernel's struct sigaction, in which zero is SIG_DFL.
		for _, fatal := range []unix.Signal{unix.SIGSEGV, unix.SIGBUS, unix.SIGILL, unix.SIGFPE, unix.SIGABRT} {
			unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(fatal), uintptr(unsafe.Pointer(&defaultAction)), 0, maskSize, 0, 0)
		}
	}
}

// ServeIfChild never returns in a process that this package started. Call it
// first in main or TestMain, once every case, kernel and backend is registered.
func ServeIfChild() {
	role := os.Getenv(roleVariable)
	if role == "" {
		return
	}
	os.Unsetenv(roleVariable)
	// A compiler that the driver starts must not keep the socket open after a crash.
	unix.CloseOnExec(childSocket)
	parent := &conn{fd: childSocket}
	var err error
	if role == roleCleaner {
		err = ownScratch(parent)
	} else {
		err = serve(parent)
	}
	status := 0
	if err != nil {
		fmt.Fprintf(os.Stderr, "accelbench %s: %v\n", role, err)
		status = 1
	}
	exitAsC(status)
}

// NewScratch makes a temporary folder that is removed by remove, or when this
// process ends in any other way: a separate process owns it, and cleans up even after kill -9.
func NewScratch() (dir string, remove func(), err error) {
	if err := cmp.Or(checkProc(), checkFolder("TMPDIR", os.TempDir(), false)); err != nil {
		return "", nil, err
	}
	cleaner, err := spawn(roleCleaner, os.Environ(), nil, &syscall.SysProcAttr{Setpgid: true})
	if err != nil {
		return "", nil, err
	}
	var rep reply
	if err = cleaner.receive(&rep); err == nil && rep.Fault != nil {
		err = rep.Fault
	}
	if err != nil {
		cleaner.kill()
		return "", nil, fmt.Errorf("make a temporary folder (TMPDIR says where): %w", err)
	}
	return string(rep.Message.Data), func() { cleaner.stop(exitTimeout) }, nil
}

func ownScratch(parent *conn) error {
	// A scheduler signals every process of a job.
	signal.Ignore(unix.SIGINT, unix.SIGTERM, unix.SIGHUP)
	dir, err := os.MkdirTemp("", "accelbench-")
	if err != nil {
		return parent.send(&reply{Fault: FaultOf(err)})
	}
	if parent.send(&reply{Message: &bench.Message{Data: []byte(dir)}}) == nil {
		parent.await(unix.POLLIN)
	}
	// Workers that die with the parent may write for a moment longer.
	for range 20 {
		if err = os.RemoveAll(dir); err == nil {
			break
		}
		time.Sleep(50 * time.Millisecond)
	}
	return err
}
