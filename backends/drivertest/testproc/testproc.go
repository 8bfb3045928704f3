// Package testproc starts the running test binary again, and says how it was built.
//
// Its API is no promise, and may change in any release.
package testproc

import (
	"context"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/accelbench/accelbench/report/record/pattern"
)

// Again returns a command that runs the calling test alone, with KEY=VALUE entries added as
// a driver's Selection asks. The process is killed when the test ends or is about to time out.
func Again(t *testing.T, env ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	ctx := t.Context()
	if deadline, ok := t.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline.Add(-time.Second))
		t.Cleanup(cancel)
	}
	command := exec.CommandContext(ctx, self, "-test.v", "-test.run="+pattern.Exactly(t.Name()))
	command.WaitDelay = time.Second
	// The race detector otherwise sleeps for a second before each exit.
	command.Env = append(os.Environ(), "GORACE=atexit_sleep_ms=0 "+os.Getenv("GORACE"))
	for _, entry := range env {
		key, _, _ := strings.Cut(entry, "=")
		if inherited := os.Getenv(key); inherited != "" && (key == "LD_PRELOAD" || key == "LD_LIBRARY_PATH") {
			entry += ":" + inherited
		}
		command.Env = append(command.Env, entry)
	}
	return command
}

// Sanitized reports whether the binary has a sanitizer, which replaces the C allocator.
func Sanitized() bool { return BuiltWith("-asan") || BuiltWith("-msan") }

// BuiltWith reports whether the binary was built with a flag such as -race.
func BuiltWith(flag string) bool {
	build, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(build.Settings, debug.BuildSetting{Key: flag, Value: "true"})
}
