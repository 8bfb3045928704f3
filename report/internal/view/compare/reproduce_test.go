package compare

import (
	"strings"
	"testing"

	"github.com/accelbench/accelbench/report/internal/page"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

// shown returns the screen, the text and the Markdown of a comparison.
func shown(t *testing.T, old, new *record.Run) string {
	t.Helper()
	doc, err := New([]*record.Run{old}, []*record.Run{new}, verdict.Options{Threshold: verdict.DefaultThreshold})
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	for _, err := range []error{doc.WriteScreen(&out, 40, 100), doc.Write(&out, page.Text), doc.Write(&out, page.Markdown)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	return out.String()
}

func TestAWrongGeneratedKernelLeadsToItsReproducer(t *testing.T) {
	for backend, want := range map[string]string{
		"opencl": "  accelbench fuzz --driver b --device=1 --backend opencl --seed 70\n",
		"cuda":   "  accelbench explain a b --device=1 --backend cuda --bench ",
	} {
		side := func(driver string, seeds ...string) *record.Run {
			run := timedSide(driver, 20, 1, 1)
			finding := record.Finding{Name: "Kernel/generated/backend=" + backend + "/kernels=narrow", Status: record.Fail, Value: "some fail"}
			for _, seed := range seeds {
				finding.Failed = append(finding.Failed, record.FailedItem{Name: "seed " + seed, Reason: "wrong"})
			}
			run.Flags, run.Findings = []string{"--full", "--device=1"}, []record.Finding{finding}
			return run
		}
		if got := shown(t, side("a", "64"), side("b", "64", "70")); !strings.Contains(got, want) {
			t.Errorf("want %q in:\n%s", want, got)
		}
	}
}

func TestACommandThatCannotBePastedIsNotShown(t *testing.T) {
	for value, want := range map[string]bool{"rm a; job": true, "rm a\njob": false, record.Hidden("12"): false} {
		new := timedSide("b", 20, 3, 3)
		new.Env = map[string]string{"K": value}
		got := shown(t, timedSide("a", 20, 1, 1), new)
		for _, text := range []string{"To see why", "accelbench explain", "accelbench run"} {
			if strings.Contains(got, text) != want {
				t.Errorf("with %q, showing %q is %v:\n%s", value, text, !want, got)
			}
		}
	}
}
