//go:build linux && cgo

package measure

import (
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/record"
)

func TestRecordedEnv(t *testing.T) {
	got := recordedEnv(
		[]string{"HOME=/h", "CUDA_VISIBLE_DEVICES=1", "LD_PRELOAD=a.so", "LD_PRELOADED=x", "AMD_API_TOKEN=t", "POCL_DEBUG=0", "NEO4J_URI=u"},
		[]string{"MY_KNOB=3", "POCL_DEBUG=1", "BYPASS=1", "OPT_PASSES=2", "DB_PASS=p", "PGPASSWORD=p"})
	want := map[string]string{"CUDA_VISIBLE_DEVICES": "1", "LD_PRELOAD": "a.so", "MY_KNOB": "3", "BYPASS": "1", "OPT_PASSES": "2", "POCL_DEBUG": "1", "DB_PASS": "p", "PGPASSWORD": "p"}
	if !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestPreloadKeepsTheInheritedOne(t *testing.T) {
	t.Setenv("LD_PRELOAD", "mine.so")
	env := System.Environ(driver.Selection{Env: []string{"LD_PRELOAD=driver.so"}})
	if got := Lookup(env, "LD_PRELOAD"); got != "driver.so:mine.so" {
		t.Errorf("LD_PRELOAD=%s", got)
	}
}

func TestPickDevice(t *testing.T) {
	devices := []driver.Info{
		{Device: record.Device{Name: "llvmpipe", Software: true}},
		{Device: record.Device{Name: "Card A", Details: map[string]string{"bus": "0000:17:00.0"}}},
		{Device: record.Device{Name: "Card B", Details: map[string]string{"bus": "0000:65:00.0"}}},
	}
	for _, c := range []struct {
		choice, localRank string
		want              int
	}{{"", "", 1}, {"", "1", 2}, {"", "2", 1}, {"0", "1", 0}, {"card b", "", 2}, {"17:00", "", 1}, {"3", "", -1}, {"65", "", -1}, {"Card C", "", -1}} {
		t.Setenv("OMPI_COMM_WORLD_LOCAL_RANK", c.localRank)
		got, err := pickDevice(devices, c.choice)
		if err != nil {
			got = -1
		}
		if got != c.want {
			t.Errorf("--device %q as local rank %q: got %d, want %d", c.choice, c.localRank, got, c.want)
		}
	}
}

func TestMedianPair(t *testing.T) {
	batches := func(times ...time.Duration) (all []worker.Batch) {
		for _, elapsed := range times {
			all = append(all, worker.Batch{Batch: bench.Batch{Ops: 1, Elapsed: elapsed}})
		}
		return all
	}
	// The machine slows both sides from the third batch on, and interrupts one side once.
	a, b := batches(50, 100, 100, 200, 900, 200), batches(70, 109, 112, 220, 222, 224)
	if forward, backward := medianPair(a, b), medianPair(b, a); forward != 3 || backward != 3 {
		t.Errorf("got batches %d and %d, want the one with a ratio of 1.1", forward, backward)
	}
}

func TestLaunchOf(t *testing.T) {
	for variables, want := range map[string]Launch{
		"": {Node: "n7.site"},
		"SLURMD_NODENAME=alias SLURM_PROCID=5 SLURM_LOCALID=1":                    {"alias", "5", 1},
		"SLURMD_NODENAME=n7 SLURM_PROCID=5 PMIX_RANK=5":                           {"n7", "5", 0},
		"SLURMD_NODENAME=n1 SLURM_PROCID=0 PMI_RANK=6 MPI_LOCALRANKID=2":          {"n7.site", "6", 2},
		"SLURMD_NODENAME=n SLURM_LOCALID=0 PMI_RANK=6 FLUX_TASK_LOCAL_ID=3":       {"n7.site", "6", 3},
		"SLURMD_NODENAME=n1 SLURM_PROCID=0 FLUX_TASK_RANK=4 FLUX_TASK_LOCAL_ID=1": {"n7.site", "4", 1},
	} {
		env := func(key string) string { return Lookup(strings.Fields(variables), key) }
		if got := launchOf(env, "n7.site"); got != want {
			t.Errorf("%s: got %+v, want %+v", variables, got, want)
		}
	}
}

func TestMeanLeavesOutOtherProcessesOnly(t *testing.T) {
	batch := func(elapsed, waited time.Duration) worker.Batch {
		return worker.Batch{Batch: bench.Batch{Ops: 1, Elapsed: elapsed * time.Second}, Wall: elapsed, Waited: waited}
	}
	// The second batch stalled, the third was interrupted, and the driver's own thread ran during the fourth.
	batches := []worker.Batch{batch(4, 0), batch(16, 0), batch(32, 28), batch(4, 3)}
	if alone, twoSided := mean(batches, false), mean(batches, true); alone != 7 || twoSided != 14 {
		t.Errorf("got %v, and %v for a two-sided task", alone, twoSided)
	}
}

func TestInterruptedPairsAreLeftOut(t *testing.T) {
	old, new := &Measurement{}, &Measurement{}
	clean, preempted := worker.Batch{Wall: 100}, worker.Batch{Wall: 900, Waited: 800}
	active := []*Measurement{old, new}
	kept := uninterruptedTurns(map[*Measurement][]worker.Batch{old: {preempted, clean, clean}, new: {clean, preempted, clean}}, active)
	if len(kept[old]) != 1 || len(kept[new]) != 1 || kept[old][0].Wall != 100 || kept[new][0].Wall != 100 {
		t.Errorf("got %v", kept)
	}
	if kept = uninterruptedTurns(map[*Measurement][]worker.Batch{old: {preempted}, new: {clean}}, active); len(kept[old]) != 1 {
		t.Errorf("with no clean pair: got %v", kept)
	}
}

func TestDriversShareOneBatchSizeUnlessOneIsFarSlower(t *testing.T) {
	for _, c := range []struct {
		slow time.Duration
		want [2]int
	}{{time.Microsecond, [2]int{250, 250}}, {5 * time.Microsecond, [2]int{250, 250}}, {100 * time.Microsecond, [2]int{250, 20}}} {
		a, b := &Measurement{}, &Measurement{}
		s := &taskSampler{task: &Task{}, active: []*Measurement{a, b}, aim: batchTime, sizes: map[*Measurement]int{a: 1, b: 1}}
		batch := func(m *Measurement, perOp time.Duration) worker.Batch {
			elapsed := time.Duration(s.sizes[m]) * perOp
			return worker.Batch{Batch: bench.Batch{Ops: s.sizes[m], Elapsed: elapsed}, Wall: elapsed}
		}
		for s.grow(map[*Measurement]worker.Batch{a: batch(a, time.Microsecond), b: batch(b, c.slow)}) {
		}
		if got := [2]int{s.sizes[a], s.sizes[b]}; got != c.want {
			t.Errorf("beside a driver of %v: got sizes %v", c.slow, got)
		}
	}
}

func TestASampleGoesOnWhileItsBatchesGetFaster(t *testing.T) {
	timed := func(times ...time.Duration) (batches []worker.Batch) {
		for _, elapsed := range times {
			batches = append(batches, worker.Batch{Batch: bench.Batch{Ops: 1, Elapsed: elapsed}})
		}
		return batches
	}
	for _, c := range []struct {
		old, new []worker.Batch
		want     bool
	}{
		{timed(2190, 1762, 1186), timed(250, 250, 250), true},
		{timed(401, 268, 279), timed(250, 250, 250), false},
		{timed(250, 300, 280), timed(250, 250, 250), false},
		{timed(2190), timed(250), false},
	} {
		if got := stillSpeedingUp(map[*Measurement][]worker.Batch{new(Measurement): c.old, new(Measurement): c.new}); got != c.want {
			t.Errorf("got %v for %v and %v", got, c.old, c.new)
		}
	}
}
