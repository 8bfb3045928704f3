//go:build linux && cgo

package gpu_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/testing/measuretest"
	"github.com/accelbench/accelbench/report"
	"github.com/accelbench/accelbench/report/record"
)

// The double's second GPU is throttled, and says that its memory does 16 GB/s.
func TestKernelsAreRatedByTheDevicesTimerAndClock(t *testing.T) {
	run := measuretest.Run(t, measure.Config{
		Drivers: measuretest.Driver(t, double{}.build(t), "DOUBLE_KILOHERTZ=1000000"), Device: "1", Pattern: "Kernel/bandwidth", Only: measure.OnlyTimings, Rounds: 2, Plan: bench.Plan{Small: true},
	})
	measuretest.Healthy(t, run)
	first := map[string]float64{}
	for _, r := range run.Results {
		if strings.HasPrefix(r.Name, "Kernel/") && len(r.Samples) > 0 {
			first[r.Unit] = r.Samples[0]
		}
	}
	if read := first["B/s"] * first["device-sec/op"]; math.Abs(read/(128<<10)-1) > 0.01 {
		t.Errorf("the rate and the device's time make %g bytes of 128 KiB", read)
	}
	if _, isRow := first[record.ClockUnit]; isRow || !slices.Equal(run.Clocks["cuda"].Hertz, []float64{1005e6, 1005e6}) {
		t.Errorf("the units are %v, and the clocks %+v", first, run.Clocks["cuda"])
	}
	var screen strings.Builder
	must(t, report.Results([]*record.Run{run}).WriteScreen(&screen, 60, 120))
	for _, want := range []string{"throttled (power cap) in 2 of 2 samples", "% of 16 GB/s"} {
		if !strings.Contains(strings.Join(strings.Fields(screen.String()), " "), want) {
			t.Errorf("the report does not say %q:\n%s", want, &screen)
		}
	}
}

func TestACopyIsLargerThanAGPUsCacheByDefault(t *testing.T) {
	const name = "Copy/device/backend=cuda/memory=device/size=256MiB"
	config := measure.Config{Drivers: measuretest.Driver(t, double{}.build(t)), Device: "1", Pattern: "Copy/device///size=256MiB", SkipSoak: true}
	job := get(measure.Plan(t.Context(), config))(t)
	defer job.Close()
	if job.Task(name) == nil {
		t.Errorf("a default run has only %q", job.Names())
	}
	config.Plan.Full = true
	run := measuretest.Run(t, config)
	if timed, check := measuretest.Result(t, run, name), measuretest.Finding(t, run, name+"/check=bytes"); timed.Outcome != record.OK || check.Status != record.Pass {
		t.Errorf("got %+v and %+v", timed, check)
	}
}
