package testenv

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/accelbench/accelbench/report/record/pattern"
)

const childVariable = "ACCELBENCH_TEST_CHILD"

// InChild runs the calling test again in a process of its own, with a driver's Selection.Env
// added, since two drivers cannot share a process. It returns true in that process. In the
// parent it takes on the child's outcome and returns false. Code before the call runs in both.
//
//	if !testenv.InChild(t, selection.Env...) {
//		return
//	}
func InChild(t *testing.T, env ...string) bool {
	t.Helper()
	if os.Getenv(childVariable) == t.Name() {
		return true
	}
	output, err := Again(t, append([]string{childVariable + "=" + t.Name()}, env...)...).CombinedOutput()
	ended := func(how string) bool { return bytes.Contains(output, []byte("--- "+how+": "+t.Name()+" (")) }
	// Indented, the child's lines are not taken for this process's own.
	log := "| " + strings.ReplaceAll(strings.TrimSpace(string(output)), "\n", "\n| ")
	switch {
	case err == nil && ended("SKIP"):
		t.Skip(log)
	case err != nil || !ended("PASS"):
		t.Fatalf("the test's own process did not pass (%v):\n%s", err, log)
	}
	t.Log(log)
	return false
}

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
