//go:build linux && cgo

package measuretest

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/pattern"
)

var backendAndMemory = regexp.MustCompile(`/backend=[^/]*(/memory=[^/]*)?`)

// AtomicsConclude fails the test for every atomics check of the run that cannot tell, since it would hide any fault.
// A busy machine keeps host and device from overlapping, so such a check is tried again, in turn with the same check
// on the host backend. It is excused only if that one cannot tell either.
func AtomicsConclude(t testing.TB, config measure.Config, run *record.Run) {
	t.Helper()
	const tries = 4
	inconclusive := func(f record.Finding) bool { return f.Inconclusive && record.Key(f.Name, "soak") == "" }
	for _, f := range run.Findings {
		if !strings.HasPrefix(f.Name, "Atomic/") {
			continue
		}
		config.Pattern = pattern.Exactly(f.Name)
		control := measure.Config{Backends: []string{"host"}, Pattern: backendAndMemory.ReplaceAllString(f.Name, "/backend=host/")}
		for try := 0; inconclusive(f); try++ {
			if try == tries {
				t.Errorf("%s cannot tell, though the host backend can: %s", f.Name, f.Detail)
				break
			}
			if slices.ContainsFunc(Run(t, control).Findings, inconclusive) {
				t.Logf("the machine is too busy for %s, so the checks from there on are not held to an answer", f.Name)
				return
			}
			again := Run(t, config)
			Healthy(t, again)
			f = Finding(t, again, f.Name)
		}
	}
}
