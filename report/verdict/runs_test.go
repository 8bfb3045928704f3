package verdict

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
)

type side = []*record.Run

var defaults = Options{Threshold: DefaultThreshold}

func timed(name string, samples ...float64) record.Result {
	return record.Result{Name: name, Unit: record.Seconds, Outcome: record.OK, Samples: samples}
}

// steady returns 20 samples within 1% of level, whose halves agree.
func steady(name string, level float64) record.Result {
	r := timed(name)
	for i := range 20 {
		r.Samples = append(r.Samples, level*(1+0.002*(float64(i%10)-4.5)))
	}
	return r
}

func ended(name string, outcome record.Outcome) record.Result {
	return record.Result{Name: name, Unit: record.Seconds, Outcome: outcome, Reason: "why"}
}

func control(work string, level float64) record.Result {
	return steady("Harness/control/backend=host/work="+work, level)
}

func runOf(results ...record.Result) *record.Run {
	return &record.Run{Header: record.Header{Method: harness.Method}, Results: results}
}

func rowName(i int) string { return fmt.Sprintf("Alloc/aligned/size=%d", i) }

func mustCompare(t *testing.T, old, new *record.Run, options Options) *Comparison {
	t.Helper()
	return mustCompareSides(t, side{old}, side{new}, options)
}

func mustCompareSides(t *testing.T, old, new side, options Options) *Comparison {
	t.Helper()
	c, err := Compare(old, new, options)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// expect checks the gate, and the verdicts of the rows and then the findings, given as words.
func expect(t *testing.T, c *Comparison, gate Gate, verdicts string) {
	t.Helper()
	var got []string
	for _, row := range c.Rows {
		got = append(got, string(row.Verdict))
	}
	for _, f := range c.Findings {
		got = append(got, string(f.Verdict))
	}
	if c.Verdict != gate || strings.Join(got, " ") != verdicts {
		t.Errorf("got %s %v, want %s [%s]", c.Verdict, got, gate, verdicts)
	}
}

func expectReason(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("%q does not say %q", got, want)
	}
}

func count(c *Comparison, verdict Verdict) (n int) {
	for _, row := range c.Rows {
		if row.Verdict == verdict {
			n++
		}
	}
	return n
}

// noisy returns a factor with the given spread, which one time in 40 is wild.
func noisy(random *rand.Rand, spread float64) float64 {
	if random.IntN(40) == 0 {
		return 1 + 2*random.Float64()
	}
	return math.Exp(spread * random.NormFloat64())
}
