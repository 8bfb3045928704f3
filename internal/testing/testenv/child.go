package testenv

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/backends/drivertest/testproc"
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
	output, err := testproc.Again(t, append([]string{childVariable + "=" + t.Name()}, env...)...).CombinedOutput()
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
