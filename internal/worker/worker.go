//go:build linux && cgo

package worker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/report/record"
)

// A Worker is the parent's handle on a child process. Its methods fail with a *Fault, or with
// the context's error. Any fault other than an unsupported operation ends the child.
type Worker struct {
	child *process // nil once ended
	ctx   context.Context
	// unwatch stops the context's watcher.
	unwatch func()
	log     outputLog
	// allowed is the time limit in force, and left what remains of it.
	allowed, left time.Duration
	// env and device say which folders the driver writes to.
	env    []string
	device driver.Info
	// tracedPeer is the process id that TracePeer set, or 0.
	tracedPeer int
}

// Start starts a worker with the whole environment env. Cancelling ctx interrupts its calls.
func Start(ctx context.Context, env []string) (*Worker, error) {
	w := &Worker{ctx: ctx, env: env}
	// In a group of its own, it does not get the terminal's Ctrl-C, and its peers die with it.
	child, err := spawn(roleWorker, env, &w.log, &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL})
	if err != nil {
		return nil, err
	}
	w.child = child
	interrupted := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		unix.Shutdown(child.fd, unix.SHUT_RDWR)
		close(interrupted)
	})
	w.unwatch = func() {
		if !stop() {
			<-interrupted // The descriptor must stay open while the watcher uses it.
		}
	}
	return w, nil
}

// Allow gives the calls that follow a total time limit. Time between calls is not
// counted, since other workers run then. Zero means no limit.
func (w *Worker) Allow(limit time.Duration) { w.allowed, w.left = limit, limit }

// Alive reports whether the worker can take another call.
func (w *Worker) Alive() bool { return w.child != nil }

// Pid returns the process id of a worker that is Alive.
func (w *Worker) Pid() int { return w.child.cmd.Process.Pid }

// Close ends the worker and every process that it started, whether or not they exit normally.
func (w *Worker) Close() { w.Exit(exitTimeout) }

// Exit lets the worker close its device and exit as a C program does. It returns a
// fault if the worker then crashes, fails, or takes longer than limit.
func (w *Worker) Exit(limit time.Duration) error {
	if w.child == nil {
		return nil
	}
	w.unwatch()
	// The limit is waited for in parts, so that cancelling need not wait for a worker that hangs.
	unix.Shutdown(w.child.fd, unix.SHUT_WR)
	for end := Now().Add(limit); w.ctx.Err() == nil && Now().Before(end); {
		if w.child.deadline = Now().Add(min(limit, clockTick)); !errors.Is(w.child.await(unix.POLLIN), os.ErrDeadlineExceeded) {
			break
		}
	}
	ending, hung := w.child.stop(time.Millisecond)
	w.child = nil
	switch {
	case ending == normalExit:
		return nil
	case hung:
		return w.settle(&Fault{Outcome: record.Timeout, Reason: fmt.Sprintf("the worker had not exited %v after its work was done", limit)})
	}
	return w.settle(&Fault{Outcome: record.Crashed, Reason: "the worker did not exit normally after its work was done: " + ending})
}

// Output returns the start of what the worker and its peers have printed, and the size of all of it.
func (w *Worker) Output() (start string, size int64) { return w.log.start() }

var terminationSignal = regexp.MustCompile(`signal: (terminated|interrupt|hangup)`)

var errEnded = errors.New("the worker has ended")

func (w *Worker) do(req request) (reply, error) {
	if w.child == nil {
		return reply{}, errEnded
	}
	start := Now()
	_, stoppedBefore := look()
	w.child.deadline = time.Time{}
	if w.allowed > 0 {
		w.child.deadline = start.Add(w.left)
	}
	rep, err := w.child.exchange(req)
	w.left -= Now().Sub(start)

	fault := rep.Fault
	switch {
	case err != nil:
		w.unwatch()
		ending := w.child.kill()
		w.child, fault = nil, connectionFault("worker", err, ending)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			fault = &Fault{Outcome: record.Timeout, Reason: fmt.Sprintf("no result within %v (%s)", w.allowed, ending)}
		}
	case fault == nil:
		return rep, nil
	case fault.Outcome != record.Unsupported:
		w.Close() // The driver's state can no longer be trusted.
	}
	_, stopped := look()
	fault.Stopped = stopped > stoppedBefore
	return reply{}, w.settle(fault)
}

// settle completes a fault with what the worker printed. If the run is being cancelled, it returns that cause instead.
func (w *Worker) settle(fault *Fault) error {
	if fault.Outcome == record.Crashed && terminationSignal.MatchString(fault.Reason) {
		// A scheduler signals every process of a job, and may not have reached this one yet. Wait
		// for that, because recording a crash would discard the benchmark's finished rounds.
		select {
		case <-w.ctx.Done():
		case <-time.After(exitTimeout):
		}
	}
	if w.ctx.Err() != nil {
		return context.Cause(w.ctx)
	}
	if fault.Outcome.Bad() {
		fault.Log = w.log.end()
	}
	fault.blameShortage()
	if fault.Outcome.Bad() && fault.Outcome != record.Wrong && !fault.Harness {
		if err := CheckFolders(w.env, w.device); err != nil {
			return err
		}
	}
	return fault
}

func (p *process) exchange(req request) (rep reply, err error) {
	if err = p.send(&req); err == nil {
		err = p.receive(&rep)
	}
	return rep, err
}

// Devices lists the devices of the session's backend.
func (w *Worker) Devices(s Session) ([]driver.Info, error) {
	rep, err := w.do(request{Op: opDevices, Session: &s})
	return rep.Devices, err
}

// Open opens the session's device, which the calls below use.
func (w *Worker) Open(s Session) error {
	w.device = s.Plan.Device
	_, err := w.do(request{Op: opOpen, Session: &s})
	return err
}

// Libraries lists the shared objects that the worker has loaded.
func (w *Worker) Libraries() ([]record.Library, error) {
	rep, err := w.do(request{Op: opLibraries})
	return rep.Libraries, err
}

// Begin sets up the named timed point.
func (w *Worker) Begin(point string) error { return w.BeginOn(point, -1) }

// BeginOn is like Begin, but starts on a CPU unless that is negative, so that the point's memory lies near it.
func (w *Worker) BeginOn(point string, cpu int) error {
	_, err := w.do(request{Op: opBegin, Point: point, Batch: BatchPlan{CPU: cpu}})
	return err
}

// Batch does about n operations of the begun point, starting on the given CPU unless that is negative.
func (w *Worker) Batch(n, cpu int) (Batch, error) { return w.RunBatch(BatchPlan{N: n, CPU: cpu}) }

// RunBatch runs a batch of the begun point as planned.
func (w *Worker) RunBatch(plan BatchPlan) (Batch, error) {
	rep, err := w.do(request{Op: opBatch, Batch: plan})
	return rep.Batch, err
}

// Holdings returns what the worker holds for the begun point.
func (w *Worker) Holdings() (Holdings, error) {
	rep, err := w.do(request{Op: opHoldings})
	return rep.Holdings, err
}

// End cleans up after the begun point.
func (w *Worker) End() error {
	_, err := w.do(request{Op: opEnd})
	return err
}

// Count measures the named point's exact metrics.
func (w *Worker) Count(point string) ([]bench.Metric, error) {
	rep, err := w.do(request{Op: opCount, Point: point})
	return rep.Batch.Metrics, err
}

// Check runs the named check and returns its finding.
func (w *Worker) Check(point string) (record.Finding, error) {
	rep, err := w.do(request{Op: opCheck, Point: point})
	if err == nil && rep.Finding.Status == record.Fail {
		// Some checks count a failed build as their answer.
		err = CheckFolders(w.env, w.device)
	}
	return rep.Finding, err
}

// Vet tries the user's input that the named point measures.
func (w *Worker) Vet(point string) error {
	_, err := w.do(request{Op: opVet, Point: point})
	return err
}
