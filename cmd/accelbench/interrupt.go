//go:build linux && cgo

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/accelbench/accelbench/internal/worker"
)

// An interruption is a signal that ended the measuring.
type interruption struct{ signal syscall.Signal }

func (i interruption) Error() string { return "stopped by a signal (" + i.signal.String() + ")" }

func interrupted(err error) bool { return errors.As(err, new(interruption)) }

// interruptible runs work, and cancels it on Ctrl-C or a scheduler's signal.
// The exit status is then 128 plus the signal's number, as in a shell. No process that work starts outlives it.
func interruptible(std streams, work func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	signals := make(chan os.Signal, 1)
	for _, s := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(s) { // A signal that is ignored, as under nohup, stays ignored.
			signal.Notify(signals, s)
		}
	}
	defer signal.Stop(signals)
	// Measuring must go on if the reader of a pipe exits early, as head does.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		select {
		case s := <-signals:
			cancel(interruption{s.(syscall.Signal)})
		case <-ctx.Done():
		}
	}()
	defer worker.AdoptOrphans()()
	err := work(ctx)
	if stopped, ok := errors.AsType[interruption](err); ok {
		fmt.Fprintln(std.err, "accelbench:", err)
		return exitStatus(128 + stopped.signal)
	}
	return err
}
