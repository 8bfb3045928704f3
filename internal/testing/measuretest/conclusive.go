//go:build linux && cgo

package measuretest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/testing/testenv"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
	"github.com/accelbench/accelbench/report/record/pattern"
)

var backendAndMemory = regexp.MustCompile(`/backend=[^/]*(/memory=[^/]*)?`)

// AtomicsConclude fails the test for every atomics check of the run that cannot tell, since it would hide any fault.
// A busy machine keeps host and device from overlapping, so such a check is tried again, in turn with the same check
// on the host backend. It is skipped only if that one cannot tell either, and CI fails if most are.
func AtomicsConclude(t *testing.T, config measure.Config, run *record.Run) {
	t.Helper()
	var unanswered []string
	asked := 0
	for _, f := range run.Findings {
		if !strings.HasPrefix(f.Name, "Atomic/") || harness.IsSoak(f.Name) || f.Status == record.NotChecked && !f.Inconclusive {
			continue
		}
		if asked++; tooBusy(t, config, f) {
			unanswered = append(unanswered, f.Name)
		}
	}
	if len(unanswered) > 0 {
		t.Run("atomics", func(t *testing.T) {
			if 2*len(unanswered) > asked {
				testenv.Missing(t, "a machine with two idle CPUs", fmt.Sprintf("%d of %d checks cannot tell", len(unanswered), asked))
			}
			t.Skipf("the machine is too busy for %q", unanswered)
		})
	}
}

func tooBusy(t *testing.T, config measure.Config, f record.Finding) bool {
	t.Helper()
	const tries = 4
	inconclusive := func(f record.Finding) bool { return f.Inconclusive }
	config.Pattern = pattern.Exactly(f.Name)
	control := measure.Config{Backends: []string{"host"}, Pattern: backendAndMemory.ReplaceAllString(f.Name, "/backend=host/")}
	for try := 0; f.Inconclusive; try++ {
		if try == tries {
			t.Errorf("%s cannot tell, though the host backend can: %s", f.Name, f.Detail)
			break
		}
		if slices.ContainsFunc(Run(t, control).Findings, inconclusive) {
			return true
		}
		again := Run(t, config)
		Healthy(t, again)
		f = Finding(t, again, f.Name)
	}
	return false
}
