//go:build linux && cgo

package reproducer

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// A Result says what a reproducer calls, and what it showed.
type Result struct {
	// Calls are the API's functions that the timed part calls.
	Calls []string
	// NotBuilt says why the program was not built, and so not run. It is "" if it was.
	NotBuilt string
	// Runs has one run for each driver.
	Runs []Run
}

// A Run is what a reproducer did on one driver.
type Run struct {
	Label, Output string
	// Exit is the exit status, or -1 if the program did not end by itself or did not run on this driver.
	Exit int
	// Ended says the same in words.
	Ended string
	// NsPerOp is the time that it printed, or 0.
	NsPerOp float64
	// Loaded holds the paths of the libraries that it loaded.
	Loaded []string `json:"-"`
}

// buildLimit leaves room for a large kernel that is compiled into the program.
const buildLimit = 2 * time.Minute

// Build runs make in dir.
func Build(ctx context.Context, dir string) error {
	output, err := execute(ctx, dir, append(os.Environ(), "MAKEFLAGS=", "LC_ALL=C"), buildLimit, "make", "-s")
	if err == nil {
		return nil
	}
	// The first complaint names the missing compiler, header or library.
	if complaint := regexp.MustCompile(`(?m)^.*(error|cannot find|undefined|No such file|not found).*`).FindString(output); complaint != "" {
		err = errors.New(complaint)
	}
	return err
}

var (
	printedTime = regexp.MustCompile(`(?m)^([0-9.]+) ns/op$`)
	loadedFile  = regexp.MustCompile(`calling init: (.*)`)
)

// Execute runs the program that Build made, with env as its whole environment.
func Execute(ctx context.Context, dir string, env []string, limit time.Duration, args ...string) Run {
	log := filepath.Join(dir, "libraries")
	output, err := execute(ctx, dir, slices.Concat(env, []string{"LD_DEBUG=files", "LD_DEBUG_OUTPUT=" + log}), limit, "./repro", args...)
	run := Run{Output: output, Ended: "passed"}
	var exit *exec.ExitError
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		run.Exit, run.Ended = -1, fmt.Sprintf("timed out after %v", limit)
	case errors.As(err, &exit) && exit.ExitCode() == 1:
		run.Exit, run.Ended = 1, "gave a wrong result, or a call failed"
	case errors.As(err, &exit) && exit.Exited():
		run.Exit, run.Ended = exit.ExitCode(), "did not run: "+err.Error()
	case exit != nil:
		run.Exit, run.Ended = -1, "crashed: "+err.Error()
	case err != nil:
		run.Exit, run.Ended = -1, "did not run: "+err.Error()
	}
	if match := printedTime.FindStringSubmatch(output); match != nil {
		run.NsPerOp, _ = strconv.ParseFloat(match[1], 64)
	}
	// The dynamic linker writes one file for each process.
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if file := filepath.Join(dir, entry.Name()); strings.HasPrefix(file, log+".") {
			text, _ := os.ReadFile(file)
			for _, match := range loadedFile.FindAllSubmatch(text, -1) {
				run.Loaded = append(run.Loaded, string(match[1]))
			}
			os.Remove(file)
		}
	}
	return run
}

// execute runs a command, and kills it with its children at the limit.
func execute(ctx context.Context, dir string, env []string, limit time.Duration, name string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = dir, env, time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	output, err := cmd.CombinedOutput()
	if errors.Is(err, exec.ErrWaitDelay) {
		err = nil // The command ended well, and a driver's helper still holds its output.
	} else if err != nil && ctx.Err() != nil {
		err = ctx.Err()
	}
	return strings.TrimSpace(string(output)), err
}
