//go:build linux && cgo

package measuretest

import (
	"slices"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/report/record"
)

// OnlyRefusals fails the test for every row or check that is unsupported for a reason that holds none of
// the given texts. It accepts a check that was inconclusive, as on a busy machine.
func OnlyRefusals(t testing.TB, run *record.Run, allowed ...string) {
	t.Helper()
	check := func(name, reason string) {
		t.Helper()
		if !slices.ContainsFunc(allowed, func(part string) bool { return strings.Contains(reason, part) }) {
			t.Errorf("%s is unsupported: %s", name, reason)
		}
	}
	for _, r := range run.Results {
		if r.Outcome == record.Unsupported {
			check(r.Name, r.Reason)
		}
	}
	for _, f := range run.Findings {
		if f.Status == record.NotChecked && !f.Inconclusive {
			check(f.Name, f.Detail)
		}
	}
}
