package testenv

import (
	"os"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/backends/drivertest/testproc"
)

// The test is its own subject: run again with a role, it misbehaves, and its parent reads the outcome.
func TestOutcomesReachTheParent(t *testing.T) {
	if role := os.Getenv("ROLE"); role != "" {
		if InChild(t) {
			map[string]func(){"passes": func() {}, "fails": t.Fail, "exits": func() { os.Exit(3) }, "lacks": func() { Prefix(t, "absent") }}[role]()
		}
		return
	}
	for _, c := range []struct{ role, required, want string }{
		{"passes", "", "PASS"}, {"fails", "", "FAIL"}, {"exits", "", "FAIL"}, {"lacks", "", "SKIP"}, {"lacks", "1", "FAIL"},
	} {
		output, _ := testproc.Again(t, "ROLE="+c.role, "ACCELBENCH_REQUIRE_DRIVERS="+c.required).CombinedOutput()
		if !strings.Contains(string(output), "\n--- "+c.want+": ") || c.role == "lacks" && !strings.Contains(string(output), "install-drivers absent") {
			t.Errorf("%+v: got\n%s", c, output)
		}
	}
}
