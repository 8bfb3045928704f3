//go:build linux && cgo

package selftest

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/pattern"
)

// leastShare is below what any healthy card reaches, and above what a kernel reaches that is bound by something else.
const leastShare = 0.5

// peaks pairs each detail in which a device gives a peak with the benchmark that should come near it.
var peaks = []struct {
	detail, benchmarks, unit string
	// most is the largest share that can be true. More from memory came from a cache, but cores may run above their stated clock.
	most float64
}{
	{record.PeakBandwidth, "^Kernel$/^bandwidth$", "B/s", 1},
	{record.PeakFlops, "^Kernel$/^peak$//^type=float32$", "flop/s", 1.25},
}

// holdAgainstPeaks checks the best rates of a run, which may be nil, against those that the device gives as its peaks.
func holdAgainstPeaks(device record.Device, run *record.Run) result {
	r := result{outcome: pass}
	for _, p := range peaks {
		peak, err := strconv.ParseFloat(device.Details[p.detail], 64)
		if err != nil || !(peak > 0) {
			continue
		}
		name, best := bestRate(run, p.benchmarks, p.unit)
		if name == "" && r.outcome == pass {
			r.outcome = fail
			if run == nil || run.Partial {
				r.outcome = cut
			}
		}
		if name == "" {
			r.details = append(r.details, "no rate was measured to hold against "+p.detail)
			continue
		}
		line := fmt.Sprintf("%s: %.0f G%s, %.0f%% of the peak", name, best/1e9, p.unit, 100*best/peak)
		if best < leastShare*peak || best > p.most*peak {
			r.outcome, line = fail, line+fmt.Sprintf("; it should be %.0f%% to %.0f%%", 100*leastShare, 100*p.most)
		}
		r.details = append(r.details, line)
	}
	if r.details == nil {
		return because(skip, "the driver gives no peak rates")
	}
	return r
}

func bestRate(run *record.Run, benchmarks, unit string) (name string, best float64) {
	if run == nil {
		return "", 0
	}
	selected, _ := pattern.Compile(benchmarks)
	for _, r := range run.Results {
		if r.Unit == unit && len(r.Samples) > 0 && selected.Match(r.Name) && slices.Max(r.Samples) > best {
			name, best = r.Name, slices.Max(r.Samples)
		}
	}
	return name, best
}
