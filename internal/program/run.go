//go:build linux && cgo

// Package program measures a user's own program: what it cost, what it printed and which
// libraries it loaded. It changes nothing in the program. When [Command.Run] returns,
// or accelbench dies, the program and all its descendants have ended.
package program

/*
#cgo CFLAGS: -O2 -Wall -Wextra
#include "supervisor.h"
*/
import "C"

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/record"
)

// A Result describes one run of a program.
type Result struct {
	// Outcome is OK, Failed for an exit status other than 0, Crashed or Timeout. Reason explains the last three.
	Outcome record.Outcome
	Reason  string
	// CPU is the user and system time of the program and its descendants.
	Wall, CPU time.Duration
	// PeakBytes is the largest resident size of any one of those processes.
	PeakBytes int64
	// Suspended is set if accelbench was stopped meanwhile, which may have held the program up.
	Suspended bool

	// Unfinished names a process that the program left in the background for too long, for which the run has Failed.
	// Daemon names one that had a session of its own, and was killed without a wait.
	Unfinished, Daemon string

	Stdout, Stderr *Output
}

// exitWait is how long a killed program gets to end. One that is stuck in a kernel driver never does.
const exitWait = 5 * time.Second

// execute is Run without the preparation.
func (c Command) execute(ctx context.Context, moreEnv ...string) (*Result, error) {
	argv, limit := c.Argv, c.Limit
	input, err := openInput(c.Input)
	if err != nil {
		return nil, err
	}
	defer input.Close()
	result := &Result{Stdout: newOutput(), Stderr: newOutput()}
	supervisor, socket, err := startSupervisor(argv, measure.Extend(c.Env, moreEnv...), input, result)
	if err != nil {
		return nil, fmt.Errorf("cannot start %s: %w", argv[0], err)
	}
	defer socket.Close()
	if c.Started != nil {
		c.Started(supervisor.Process.Pid)
	}

	var report C.ab_program_report
	reported := make(chan error, 1)
	go func() {
		_, err := io.ReadFull(socket, unsafe.Slice((*byte)(unsafe.Pointer(&report)), unsafe.Sizeof(report)))
		supervisor.Wait()
		reported <- err
	}()
	ended, err := result.await(ctx, reported, limit)
	if !ended {
		// The supervisor takes this as the order to kill.
		unix.Shutdown(int(socket.Fd()), unix.SHUT_WR)
		result.Outcome, result.Reason = record.Timeout, fmt.Sprintf("no result within %v", limit)
		select {
		case <-reported:
		case <-time.After(exitWait):
			// Its output may still be written to, and so cannot be read.
			result = &Result{Outcome: record.Timeout, Reason: result.Reason + ", and it cannot be killed", Stdout: newOutput(), Stderr: newOutput()}
		}
	}
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case !ended:
		return result, nil
	case err != nil:
		return nil, fmt.Errorf("the process that watches %s ended early: %v", argv[0], supervisor.ProcessState)
	case report.start_error != 0:
		return nil, c.cannotStart(syscall.Errno(report.start_error))
	case syscall.WaitStatus(report.status).ExitStatus() == notFound && hasWindowsLineEnds(c.path()):
		return nil, c.cannotStart(syscall.ENOENT) // The script names its interpreter through env.
	}
	result.Wall, result.CPU, result.PeakBytes = time.Duration(report.wall_ns), time.Duration(report.cpu_ns), int64(report.peak_bytes)
	result.Outcome, result.Reason = outcomeOf(syscall.WaitStatus(report.status))
	result.Unfinished, result.Daemon = C.GoString(&report.unfinished[0]), C.GoString(&report.daemon[0])
	if result.Unfinished != "" {
		result.Outcome, result.Reason = record.Failed, fmt.Sprintf("the program ended, and %d s later it still had a process in the background", C.AB_LINGER_SECONDS)
	}
	return result, nil
}

// notFound is the exit status by which env and shells report a missing program.
const notFound = 127

func startSupervisor(argv, env []string, input *os.File, result *Result) (*exec.Cmd, *os.File, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, nil, err
	}
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	ours, theirs := os.NewFile(uintptr(fds[0]), "socket"), os.NewFile(uintptr(fds[1]), "socket")
	defer theirs.Close()
	cmd := &exec.Cmd{
		Path: self, Args: append([]string{C.AB_SUPERVISOR_NAME}, argv...), Env: []string{},
		Stdin: input, Stdout: result.Stdout, Stderr: result.Stderr, ExtraFiles: []*os.File{theirs},
		// In a session of its own, the program gets no Ctrl-C and cannot wait for the terminal.
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
		WaitDelay:   exitWait / 2,
	}
	for _, entry := range env {
		cmd.Env = append(cmd.Env, string(rune(C.AB_ENV_PREFIX))+entry)
	}
	if err := cmd.Start(); err != nil {
		ours.Close()
		return nil, nil, err
	}
	return cmd, ours, nil
}

// await waits for the supervisor's report, and gives up when the limit has passed or ctx is cancelled.
func (r *Result) await(ctx context.Context, reported <-chan error, limit time.Duration) (ended bool, err error) {
	realStart, start := time.Now(), worker.Now()
	for left := limit; left > 0 && !ended && ctx.Err() == nil; left = limit - worker.Now().Sub(start) {
		select {
		case <-ctx.Done():
		case err = <-reported:
			ended = true
		case <-time.After(left):
		}
	}
	r.Suspended = time.Since(realStart)-worker.Now().Sub(start) > time.Second
	return ended, err
}

func outcomeOf(status syscall.WaitStatus) (record.Outcome, string) {
	switch {
	case status.Signaled():
		return record.Crashed, fmt.Sprintf("the program ended: signal: %v", status.Signal())
	case status.ExitStatus() != 0:
		return record.Failed, fmt.Sprintf("the program ended: exit status %d", status.ExitStatus())
	}
	return record.OK, ""
}
