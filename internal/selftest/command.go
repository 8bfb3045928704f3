//go:build linux && cgo

package selftest

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// stopped is the status of a command that ran out of time, or that a signal asked to end.
const stopped = -1

// An ending is how one of accelbench's commands ended.
type ending struct {
	status   int
	out, err []string
}

// failure describes an ending that the step has no better words for.
func (e ending) failure() result {
	if e.status == stopped {
		return result{outcome: cut}
	}
	return result{fail, slices.Concat([]string{fmt.Sprint("exit status ", e.status)}, e.out, e.err[max(len(e.err)-3, 0):])}
}

// path returns the name of a file or folder of the present step.
func (s *subject) path(suffix string) string { return filepath.Join(s.folder, s.name+suffix) }

// driver returns the argument that selects the driver.
func (s *subject) driver() string { return cmp.Or(s.config.Drivers[0].Path, "system") }

// measure runs a command on the subject's device.
func (s *subject) measure(ctx context.Context, args ...string) ending {
	args = append(args, "--backend", s.device.Info.Backend, "--device", strconv.Itoa(s.device.Session.Index))
	if s.config.Managed && args[0] != "fuzz" {
		args = append(args, "--managed")
	}
	return s.command(ctx, args...)
}

// command runs the running binary, and adds what it printed to the step's log.
func (s *subject) command(ctx context.Context, args ...string) (e ending) {
	// The parent-death signal comes when the thread that started a child ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	self, err := os.Executable()
	var out, errOut bytes.Buffer
	c := exec.CommandContext(ctx, self, args...)
	c.Stdout, c.Stderr, c.WaitDelay = &out, &errOut, stopTime
	c.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	c.Cancel = func() error { return c.Process.Signal(syscall.SIGTERM) }
	if err == nil {
		err = c.Run()
	}
	switch e.status = c.ProcessState.ExitCode(); {
	case e.status == 128+int(syscall.SIGTERM), e.status < 0 && ctx.Err() != nil:
		e.status = stopped
	case e.status < 0:
		e.status = 128
		fmt.Fprintln(&errOut, err)
	}
	// Paths are given as they are in the archive.
	lines := func(text string) []string {
		return strings.FieldsFunc(strings.ReplaceAll(text, s.folder+"/", ""), func(r rune) bool { return r == '\n' })
	}
	e.out, e.err = lines(out.String()), lines(errOut.String())
	s.log(slices.Concat(lines("$ accelbench "+strings.Join(args, " ")), e.err, e.out))
	return e
}

// log adds lines to the step's log. A folder that cannot be written shows when the summary is saved.
func (s *subject) log(lines []string) {
	if file, err := os.OpenFile(s.path(".log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666); err == nil {
		fmt.Fprintln(file, strings.Join(lines, "\n"))
		file.Close()
	}
}
