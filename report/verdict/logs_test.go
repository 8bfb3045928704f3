package verdict

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/report/record"
)

// A logWriter writes a tool's log of 16 values, given each as a cost.
type logWriter func(cost func(i int) float64) string

func ncclLog(cost func(int) float64) string {
	text := "# Collective test starting: all_reduce_perf\n# size count type redop root time algbw busbw #wrong time algbw busbw #wrong\n"
	for i := range 8 {
		out, in := cost(2*i), cost(2*i+1)
		text += fmt.Sprintf("%d 1 float sum -1 %.2f %.2f %.2f 0 %.2f %.2f %.2f 0\n", 1024<<i, 30*out, 5/out, 9/out, 30*in, 5/in, 9/in)
	}
	return text + "# Out of bounds values : 0 OK\n"
}

func nvbandwidthLog(cost func(int) float64) string {
	text := "nvbandwidth Version: v0.8\nRunning peer_ce.\nmemcpy CE GPU(row) -> GPU(column) bandwidth (GB/s)\n 0 1 2 3\n"
	for i := range 4 {
		text += fmt.Sprintf("%d %.2f %.2f %.2f %.2f\n", i, 50/cost(4*i), 50/cost(4*i+1), 50/cost(4*i+2), 50/cost(4*i+3))
	}
	return text + "SUM peer_ce 800\n"
}

// readLogs returns so many logs with 1% of noise, in which value 6 costs more by a factor.
func readLogs(t *testing.T, write logWriter, count int, seed uint64, factor float64) (runs []*record.Run) {
	random := rand.New(rand.NewPCG(seed, 0))
	for range count {
		read, err := record.Read(strings.NewReader(write(func(i int) float64 {
			cost := 1 + 0.01*random.NormFloat64()
			if i == 6 {
				cost *= factor
			}
			return cost
		})), "log")
		if err != nil {
			t.Fatal(err)
		}
		runs = append(runs, read...)
	}
	return runs
}

func TestALossInOneRowOfALogIsNamed(t *testing.T) {
	for want, write := range map[string]logWriter{
		"NCCL/all_reduce/type=float/op=sum/place=out/size=8KiB": ncclLog,
		"nvbandwidth/peer_ce/from=1/to=2":                       nvbandwidthLog,
	} {
		old := readLogs(t, write, 8, 1, 1)
		c := compareLogs(t, old, readLogs(t, write, 8, 2, 1.2))
		var failing []string
		for _, row := range c.Rows {
			if row.Fails {
				failing = append(failing, row.Name)
			}
		}
		if c.Verdict != Fail || !slices.Equal(failing, []string{want}) {
			t.Errorf("%s for %q, want a failure for %s", c.Verdict, failing, want)
		}
		if c := compareLogs(t, old, readLogs(t, write, 8, 2, 1)); c.Verdict != Pass {
			t.Errorf("%s with no change: %s", c.Verdict, c.Reason)
		}
		if c := compareLogs(t, old[:1], readLogs(t, write, 1, 2, 1.2)); c.Verdict != Inconclusive || !strings.Contains(c.Rows[0].Reason, "3 samples a side") {
			t.Errorf("%s with one log a side: %s", c.Verdict, c.Rows[0].Reason)
		}
	}
}

func TestOneAbortAmongGoodLogsFails(t *testing.T) {
	aborted := func(cost func(int) float64) string {
		return strings.Replace(ncclLog(cost), "# Out of bounds values : 0 OK", "n1: Test CUDA failure a.cu:1 'x'", 1)
	}
	new := slices.Concat(readLogs(t, ncclLog, 4, 2, 1), readLogs(t, aborted, 1, 3, 1), readLogs(t, ncclLog, 3, 4, 1))
	if c := compareLogs(t, readLogs(t, ncclLog, 8, 1, 1), new); c.Verdict != Fail || c.Findings[0].Verdict != Broke {
		t.Errorf("%s, with the findings %+v", c.Verdict, c.Findings)
	}
}

func compareLogs(t *testing.T, old, new []*record.Run) *Comparison {
	t.Helper()
	c, err := Compare(old, new, defaults)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestTheLastPrintedDigitIsNoChange(t *testing.T) {
	logs := func(latency string) (runs []*record.Run) {
		for range 8 {
			read, err := record.Read(strings.NewReader("# OSU MPI Latency Test\n# Size Latency (us)\n1 "+latency+"\n4096 9.00\n"), "log")
			if err != nil {
				t.Fatal(err)
			}
			runs = append(runs, read...)
		}
		return runs
	}
	for _, c := range []struct {
		old, new string
		row      Verdict
		gate     Gate
	}{
		{"0.15", "0.16", Undecided, Pass}, {"0.150", "0.160", Slower, Fail}, {"0.15", "0.18", Slower, Fail},
		{"0.05", "0.05", Undecided, Pass}, {"1.50", "1.50", Same, Pass}, {"0.00", "0.01", Undecided, Inconclusive},
	} {
		if got := compareLogs(t, logs(c.old), logs(c.new)); got.Rows[0].Verdict != c.row || got.Verdict != c.gate {
			t.Errorf("%s to %s is %s (%s), and the gate %s", c.old, c.new, got.Rows[0].Verdict, got.Rows[0].Reason, got.Verdict)
		}
	}
}
