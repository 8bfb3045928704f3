//go:build linux && cgo

package worker

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/report/record"
)

// A Fault says why a request gave no result.
type Fault struct {
	Outcome record.Outcome
	Reason  string
	// Log is the end of what the worker printed.
	Log string
	// Harness is set if accelbench itself lacked processes, descriptors, memory or a folder. Such a fault
	// says nothing about the driver, and must end the run in place of being recorded.
	Harness bool `json:",omitempty"`
	// Stopped is set if accelbench was stopped during the request, so that a case's own deadline may have passed.
	Stopped bool `json:"-"`
}

func (f *Fault) Error() string { return f.Reason }

// Describe returns the fault as one line, with the last thing that the driver printed.
func (f *Fault) Describe() string {
	if f.Log == "" {
		return f.Reason
	}
	const shown = 200
	return fmt.Sprintf("%s; its output ended %q", f.Reason, f.Log[max(0, len(f.Log)-shown):])
}

// Is lets errors.Is recognize an error that came from another process.
func (f *Fault) Is(target error) bool {
	switch f.Outcome {
	case record.Unsupported:
		return target == errors.ErrUnsupported
	case record.Wrong:
		return target == bench.ErrWrong
	case record.Crashed:
		return target == bench.ErrCrashed
	}
	return false
}

// FaultOf classifies an error.
func FaultOf(err error) *Fault {
	fault := &Fault{Outcome: record.Failed, Reason: err.Error()}
	var inner *Fault
	switch {
	case errors.Is(err, bench.ErrWrong):
		// The outcome already says that the result is wrong.
		fault.Outcome, fault.Reason = record.Wrong, strings.TrimPrefix(fault.Reason, bench.ErrWrong.Error()+": ")
	case errors.As(err, &inner):
		fault.Outcome, fault.Log, fault.Harness, fault.Stopped = inner.Outcome, inner.Log, inner.Harness, inner.Stopped
	case errors.Is(err, errors.ErrUnsupported):
		fault.Outcome = record.Unsupported
	}
	return fault
}

// connectionFault describes a child whose connection broke with err. The ending is what kill returned.
func connectionFault(who string, err error, ending string) *Fault {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, unix.EPIPE) || errors.Is(err, unix.ECONNRESET) {
		if ending == "signal: killed" {
			ending += ", as happens at a memory limit"
		}
		return &Fault{Outcome: record.Crashed, Reason: fmt.Sprintf("the %s ended: %s", who, ending)}
	}
	return &Fault{Outcome: record.Failed, Reason: fmt.Sprintf("talking to the %s: %v", who, err)}
}

const limitsHint = `see the limits in "ulimit -a" and those of the job`

// startFault describes a process that could not be started.
func startFault(role string, err error) *Fault {
	return &Fault{Outcome: record.Failed, Harness: true, Reason: fmt.Sprintf("cannot start a %s: %v; %s", role, err, limitsHint)}
}

var (
	// machineShortage matches what Go's runtime says when it gets no thread or memory, and what the whole machine can run out of.
	machineShortage = regexp.MustCompile(`runtime: failed to create new OS thread|runtime/cgo: pthread_create failed|` +
		`fatal error: .*(out of memory|(cannot|failed to) (allocate|reserve))|(?i:too many open files in system)`)
	// descriptorShortage includes the wording of the dynamic loader and of Go's runtime.
	descriptorShortage = regexp.MustCompile(`(?i:too many open files)|shared object file: Error 24|runtime: \w+ failed with 24`)
)

// usualDescriptors is Linux's default limit. A driver that exhausts so many is leaking them.
const usualDescriptors = 1024

// blameShortage marks a fault that a lack of resources explains.
func (f *Fault) blameShortage() {
	text := f.Reason + "\n" + f.Log
	cause := machineShortage.FindString(text)
	var limit unix.Rlimit
	if cause == "" && descriptorShortage.MatchString(text) && unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) == nil && limit.Max < usualDescriptors {
		cause = fmt.Sprintf("too many open files, with a limit of %d", limit.Max)
	}
	if cause != "" && !f.Harness {
		f.Harness, f.Reason = true, fmt.Sprintf("a worker ran out of resources: %s; %s", cause, limitsHint)
	}
}
