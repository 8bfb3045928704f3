//go:build linux && cgo

package measure

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/record"
)

func TestAnonymizer(t *testing.T) {
	t.Setenv("HOME", "/home/Ada Byron")
	t.Setenv("USER", "ada")
	host, _ := os.Hostname()
	clean := anonymizer(record.Header{Node: "nid0042", Driver: "/opt/site drivers/pocl-7.1"})
	for text, want := range map[string]string{
		"/opt/site drivers/pocl-7.1/lib/libpocl.so.2":  "libpocl.so.2",
		"/home/Ada Byron/x/a.so:/usr/lib/b.so":         "a.so:b.so",
		"open ../secret/cache/k.bin: denied for ada":   "open k.bin: denied for anonymous",
		"--matrix=/scratch/project7/m.mtx":             "--matrix=m.mtx",
		"on nid0042, also known as " + host:            "on anonymous, also known as anonymous",
		"GPU-8932f937-d72c-4106-c12f-20bd9faed9f6":     "GPU-anonymous",
		"Alloc/aligned/memory=svm_fine took 3 sec/op":  "Alloc/aligned/memory=svm_fine took 3 sec/op",
		"adapter 0 has 2 / 4 lanes and a load of 1/10": "adapter 0 has 2 / 4 lanes and a load of 1/10",
	} {
		if got := clean(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestRecordedEnv(t *testing.T) {
	got := recordedEnv(
		[]string{"HOME=/h", "CUDA_VISIBLE_DEVICES=1", "LD_PRELOAD=a.so", "LD_PRELOADED=x", "AMD_API_TOKEN=t", "POCL_DEBUG=0", "NEO4J_URI=u"},
		[]string{"MY_KNOB=3", "POCL_DEBUG=1", "BYPASS=1", "OPT_PASSES=2", "DB_PASS=p", "PGPASSWORD=p"})
	want := map[string]string{"CUDA_VISIBLE_DEVICES": "1", "LD_PRELOAD": "a.so", "MY_KNOB": "3", "BYPASS": "1", "OPT_PASSES": "2", "POCL_DEBUG": "1"}
	if !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestPreloadKeepsTheInheritedOne(t *testing.T) {
	t.Setenv("LD_PRELOAD", "mine.so")
	env := System.Environ(driver.Selection{Env: []string{"LD_PRELOAD=driver.so"}})
	if got := lookup(env, "LD_PRELOAD"); got != "driver.so:mine.so" {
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

// simulateSchedule runs the default schedule on made-up costs, and returns how many rounds each row got.
func simulateSchedule(costs []time.Duration, limits []int) []int {
	return watchSchedule(costs, limits, func(int, time.Duration, time.Duration) {})
}

// watchSchedule is simulateSchedule, and tells watch before each round what has been spent and what is said to be left.
func watchSchedule(costs []time.Duration, limits []int, watch func(done int, spent, left time.Duration)) []int {
	var spent time.Duration
	j := &Job{started: worker.Now(), runs: []*Side{{}}}
	var rows []*Row
	for _, limit := range limits {
		rows = append(rows, &Row{point: bench.Point{Rounds: limit}, measurements: []*Measurement{{}}})
	}
	plan := newFixedSchedule(j)
	for done := 0; ; done++ {
		chosen, _, _ := plan.next(done, rows)
		if len(chosen) == 0 {
			break
		}
		watch(done, spent, plan.left())
		for i, r := range rows {
			if slices.Contains(chosen, r) {
				spent += costs[i]
				r.rounds, r.last = r.rounds+1, costs[i]
				plan.end, plan.limit = plan.end.Add(-costs[i]), plan.limit.Add(-costs[i])
			}
		}
	}
	var rounds []int
	for _, r := range rows {
		rounds = append(rounds, r.rounds)
	}
	return rounds
}

func TestDefaultRounds(t *testing.T) {
	const ms = time.Millisecond
	if got := simulateSchedule([]time.Duration{10 * ms, 20 * ms}, []int{0, 5}); !slices.Equal(got, []int{defaultRounds, defaultRounds}) {
		t.Errorf("cheap rows got %v rounds", got)
	}
	if got := simulateSchedule([]time.Duration{10 * ms, 3000 * ms, 2000 * ms}, []int{0, 0, 5}); !slices.Equal(got, []int{16, 10, 5}) {
		t.Errorf("a cheap row and two costly ones got %v rounds", got)
	}
	// Rounds of 1.5 s go on past the least number, until the time for them is used.
	if got := simulateSchedule(slices.Repeat([]time.Duration{15 * ms}, 100), make([]int, 100)); got[0] < 21 || got[0] > 25 {
		t.Errorf("a hundred rows got %d rounds", got[0])
	}
}

func TestDefaultRunKeepsToItsLimit(t *testing.T) {
	const ms = time.Millisecond
	costs := slices.Concat(slices.Repeat([]time.Duration{10 * ms}, 200), slices.Repeat([]time.Duration{150 * ms}, 40), []time.Duration{3000 * ms})
	rounds := simulateSchedule(costs, make([]int, len(costs)))
	var total time.Duration
	for i, cost := range costs {
		total += cost * time.Duration(rounds[i])
	}
	if total > 2*time.Minute || total < time.Minute*3/2 || rounds[0] != minRounds || slices.Min(rounds) < fewestRounds {
		t.Errorf("the run took %v, with %d rounds for a cheap row and %d at least", total, rounds[0], slices.Min(rounds))
	}
}

func TestTimeLeftAllowsForRowsThatSkipRounds(t *testing.T) {
	const ms = time.Millisecond
	costs := slices.Concat(slices.Repeat([]time.Duration{15 * ms}, 100), slices.Repeat([]time.Duration{2500 * ms}, 5))
	limits := slices.Concat(make([]int, 100), slices.Repeat([]int{5}, 5))
	ends := map[int]time.Duration{}
	var total time.Duration
	for i, rounds := range watchSchedule(costs, limits, func(done int, spent, left time.Duration) { ends[done] = spent + left }) {
		total += costs[i] * time.Duration(rounds)
	}
	for done := 2; done < minRounds; done++ {
		if (ends[done] - total).Abs() > total/10 {
			t.Errorf("after %d rounds the run was to end at %v, and it took %v", done, ends[done], total)
		}
	}
}

func TestAWorkersStartDoesNotMakeARowCostly(t *testing.T) {
	r := &Row{rounds: 2, last: time.Millisecond, start: time.Second, measurements: []*Measurement{{}}}
	f := newFixedSchedule(&Job{started: worker.Now(), runs: []*Side{{}}})
	if got := f.roundsFor(r, f.allowance([]*Row{r})); got != minRounds {
		t.Errorf("got %d rounds", got)
	}
}

func TestAQuickBuildInASlowProcessIsCostly(t *testing.T) {
	r := &Row{point: bench.Point{Once: true, Rounds: 5}, rounds: 2, last: time.Millisecond, start: 300 * time.Millisecond, measurements: []*Measurement{{}}}
	f := newFixedSchedule(&Job{started: worker.Now(), runs: []*Side{{}}})
	if got := f.roundsFor(r, f.allowance([]*Row{r})); got != 5 {
		t.Errorf("got %d rounds", got)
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
		env := func(key string) string { return lookup(strings.Fields(variables), key) }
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
		t.Errorf("got %v, and %v for a two-sided row", alone, twoSided)
	}
}

func TestOpeningAGPUExtendsOnlyADefaultBudget(t *testing.T) {
	for _, c := range []struct {
		software    bool
		given, want time.Duration
	}{{false, 0, 10 * time.Second}, {true, 0, 0}, {false, 10 * time.Second, 0}} {
		j := &Job{config: Config{Paired: true, Budget: c.given}}
		sched := &pairedSchedule{budget: newBudget(j, 10*time.Second)}
		before := sched.end
		r := &Row{measurements: []*Measurement{{device: &Device{info: record.Device{Software: c.software}}}}}
		for range 3 {
			j.excuseStart(sched, r, 4*time.Second)
		}
		if got := sched.end.Sub(before); got != c.want {
			t.Errorf("%+v: the budget grew by %v", c, got)
		}
	}
}

func TestInterruptedPairsAreLeftOut(t *testing.T) {
	old, new := &Measurement{}, &Measurement{}
	clean, preempted := worker.Batch{Wall: 100}, worker.Batch{Wall: 900, Waited: 800}
	active := []*Measurement{old, new}
	kept := keepTurns(map[*Measurement][]worker.Batch{old: {preempted, clean, clean}, new: {clean, preempted, clean}}, active, uninterrupted)
	if len(kept[old]) != 1 || len(kept[new]) != 1 || kept[old][0].Wall != 100 || kept[new][0].Wall != 100 {
		t.Errorf("got %v", kept)
	}
	if kept = keepTurns(map[*Measurement][]worker.Batch{old: {preempted}, new: {clean}}, active, uninterrupted); len(kept[old]) != 1 {
		t.Errorf("with no clean pair: got %v", kept)
	}
}

func TestEqualDriversEndWithOneBatchSize(t *testing.T) {
	lucky, unlucky := &Measurement{batchSize: 80}, &Measurement{batchSize: 4}
	s := &rowSampler{pool: &workerPool{config: &Config{}}, row: &Row{}, active: []*Measurement{lucky, unlucky}}
	of := func(n int, perOp time.Duration) worker.Batch {
		return worker.Batch{Batch: bench.Batch{Ops: n, Elapsed: time.Duration(n) * perOp}, Wall: time.Duration(n) * perOp}
	}
	s.resize(map[*Measurement][]worker.Batch{lucky: {of(80, 3000)}, unlucky: {of(4, 900_000), of(4, 3000)}})
	if a, b := s.sizeOf(lucky), s.sizeOf(unlucky); a != 80 || b != 80 {
		t.Errorf("got sizes %d and %d", a, b)
	}
}

func TestPairedDriversShareOneBatchSize(t *testing.T) {
	for _, c := range []struct{ small, large, want int }{{118, 389, 389}, {1, 6, 6}, {2, 250, 16}} {
		a, b := &Measurement{batchSize: c.small}, &Measurement{batchSize: c.large}
		s := &rowSampler{pool: &workerPool{config: &Config{Paired: true}}, row: &Row{}, active: []*Measurement{a, b}}
		if s.sizeOf(a) != c.want || s.sizeOf(b) != c.want {
			t.Errorf("%+v: got sizes %d and %d", c, s.sizeOf(a), s.sizeOf(b))
		}
	}
}
