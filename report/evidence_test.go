package report

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/accelbench/accelbench/report/internal/fleet"
	"github.com/accelbench/accelbench/report/internal/trend"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
	"github.com/accelbench/accelbench/report/verdict"
)

// An imagined run has one row of interest, three that never change, and the controls. Nothing in it was measured.
// A factor that is left zero is 1.
type imagined struct {
	header record.Header
	rounds int
	// clock is how much slower the core runs. A neighbour adds 60% to busy samples in every ten.
	clock float64
	busy  int
	// time and instructions are factors of the row of interest.
	time, instructions float64
	syscalls           float64
	// uncounted is set for a row that other threads help with. plain is set for a run of the first release, with no yardsticks or counts.
	uncounted, plain bool
	// gpu puts the rows on a GPU, whose time does not follow the CPU's clock.
	gpu bool
	// controls holds factors by kind of work.
	controls map[string]float64
}

const ofInterest = "Some/case/backend=api/row=0"

func (im imagined) run(t *testing.T, seed uint64) *record.Run {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 15))
	one := func(factor float64) float64 { return cmp.Or(factor, 1) }
	var file bytes.Buffer
	if !im.plain {
		im.header.Method, im.header.Counter = harness.Method, cmp.Or(im.header.Counter, "stepping/amd64")
	}
	w := record.NewWriter(&file, im.header)
	w.Device(record.Device{Backend: "host", Type: "cpu", Software: true})
	w.Device(record.Device{Backend: "api", Type: "cpu", Software: !im.gpu, Driver: "Imagined", Version: cmp.Or(im.header.Label, "1")})
	for round := range cmp.Or(im.rounds, 20) {
		sample := func(name string, factor float64) {
			y := record.Yardstick{Chain: 2e-6 * one(im.clock), Contention: 1.2}
			if !im.gpu || strings.Contains(name, "backend=host") {
				factor *= one(im.clock)
			}
			if round%10 < im.busy {
				y.Contention, factor = 1.6*y.Contention, 1.6*factor
			}
			y.Chain *= math.Exp(0.005 * random.NormFloat64())
			values := []record.Value{{Value: 1e-6 * factor * math.Exp(0.005*random.NormFloat64()), Unit: record.Seconds}}
			if !im.plain {
				values = append(values, y.Values()...)
			}
			w.Sample(name, 100, values...)
		}
		for _, work := range []string{"arithmetic", "memory", "syscall", "pagefault", "pingpong"} {
			sample("Harness/control/backend=host/work="+work, one(im.controls[work]))
		}
		if im.gpu {
			sample("Harness/control/backend=api/work=device", one(im.controls["device"]))
		}
		sample(ofInterest, one(im.time))
		for row := 1; row <= 3; row++ {
			sample(fmt.Sprint("Some/case/backend=api/row=", row), 1)
		}
	}
	for range 2 {
		if !im.plain && !im.uncounted {
			w.Sample(ofInterest, 1, record.Value{Value: 1000 * one(im.instructions), Unit: record.Instructions, Exact: true},
				record.Value{Value: im.syscalls, Unit: record.Syscalls, Exact: true}, record.Value{Unit: record.Faults, Exact: true})
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	runs, err := record.Read(&file, fmt.Sprintf("run%03d", seed))
	if err != nil || len(runs[0].Warnings) > 0 {
		t.Fatal(err, runs)
	}
	return runs[0]
}

var fivePercent = verdict.Options{Threshold: verdict.DefaultThreshold}

func rowOf(rows []verdict.Row, unit string) verdict.Row {
	if at := slices.IndexFunc(rows, func(r verdict.Row) bool { return r.Name == ofInterest && r.Unit == unit }); at >= 0 {
		return rows[at]
	}
	return verdict.Row{}
}

func TestCompareWeighsYardsticksAndCounts(t *testing.T) {
	type factors = map[string]float64
	drifting := factors{"memory": 1.3, "syscall": 1.3}
	for name, c := range map[string]struct {
		old, new imagined
		want     verdict.Verdict
		gate     verdict.Gate
		reason   string
	}{
		"a neighbour is no change":                  {old: imagined{busy: 3}, new: imagined{busy: 7}, want: verdict.Same, gate: verdict.Pass},
		"nor is a slower clock beside it":           {old: imagined{busy: 3}, new: imagined{clock: 1.2, busy: 7}, want: verdict.Same, gate: verdict.Pass},
		"nor do they hide one":                      {old: imagined{clock: 1.05, busy: 7}, new: imagined{time: 1.15, busy: 3}, want: verdict.Slower},
		"a run that was never quiet is not trusted": {new: imagined{busy: 10}, want: verdict.Undecided, gate: verdict.Inconclusive},
		"the same instructions can take longer":     {new: imagined{time: 1.2}, want: verdict.Slower, gate: verdict.Fail},
		"more instructions in the same time pass":   {new: imagined{instructions: 1.5}, want: verdict.Same, gate: verdict.Pass},
		"a count explains":                          {new: imagined{time: 1.2, instructions: 1.2}, want: verdict.Slower, reason: "instructions/op rose from 1000 to 1200"},
		"so does a new system call":                 {new: imagined{time: 1.2, syscalls: 1}, want: verdict.Slower, reason: "syscalls/op rose"},
		"and one that fell":                         {old: imagined{time: 1.2, instructions: 1.2}, want: verdict.Faster, reason: "fell"},
		"but none outweighs drift":                  {new: imagined{time: 1.2, instructions: 1.2, controls: drifting}, want: verdict.Undecided, gate: verdict.Inconclusive},
		"counts from another method":                {new: imagined{header: record.Header{Counter: "hardware/amd64"}, instructions: 1.2}, want: verdict.Same},
		"the placing of cores is no drift":          {new: imagined{controls: factors{"pingpong": 3}}, want: verdict.Same},
		"three samples far apart":                   {old: imagined{rounds: 3}, new: imagined{rounds: 3, time: 1.4}, want: verdict.Slower},
		"a hot GPU moves the count of a driver that spins": {old: imagined{gpu: true}, new: imagined{gpu: true, time: 1.08, instructions: 1.08, controls: factors{"device": 1.08}},
			want: verdict.Undecided, reason: "the machine itself moved"},
		"a GPU that kept its speed":        {old: imagined{gpu: true, uncounted: true}, new: imagined{gpu: true, uncounted: true, time: 1.08}, want: verdict.Slower},
		"a change of method is no alarm":   {old: imagined{plain: true}, new: imagined{time: 1.18}, want: verdict.Undecided, gate: verdict.Inconclusive},
		"and does not hide a large change": {old: imagined{plain: true}, new: imagined{time: 2}, want: verdict.Slower},
		"yardsticks of two CPU models": {old: imagined{header: record.Header{Machine: map[string]string{"cpu": "other"}}}, new: imagined{clock: 1.2},
			want: verdict.Undecided},
	} {
		got, err := verdict.Compare([]*record.Run{c.old.run(t, 1)}, []*record.Run{c.new.run(t, 2)}, fivePercent)
		if err != nil {
			t.Fatal(err)
		}
		row := rowOf(got.Rows, record.Seconds)
		if row.Verdict != c.want || got.Verdict != cmp.Or(c.gate, got.Verdict) || !strings.Contains(row.Reason, c.reason) {
			t.Errorf("%s: the row is %s (%s) and the gate %s; want %s (%s) and %q", name, row.Verdict, row.Reason, got.Verdict, c.want, c.reason, c.gate)
		}
		if row.Verdict == verdict.Slower && row.Low <= 1 || math.Abs(row.New.Median/row.Old.Median-row.Ratio) > 1e-9 {
			t.Errorf("%s: the figures disagree with each other: %+v", name, row)
		}
		if count := rowOf(got.Rows, record.Instructions); count.Fails || count.Verdict != "" && c.new.header.Counter != "" {
			t.Errorf("%s: the count is %+v", name, count.Judgement)
		}
	}
}

func changesOf(t *testing.T, runs []*record.Run, by string) (changes []trend.Change) {
	t.Helper()
	history, err := trend.Follow(runs, trend.Options{By: by, Threshold: 0.05})
	if err != nil {
		t.Fatal(err)
	}
	for _, track := range history.Tracks {
		for _, s := range track.Series {
			if changes = append(changes, s.Changes...); len(s.Changes) > 0 && (s.Name != ofInterest || s.Unit != record.Seconds) {
				t.Errorf("%s changed in %s: %+v", s.Name, s.Unit, s.Changes)
			}
		}
	}
	return changes
}

func TestAHistoryShowsTheRatiosThatItsVerdictsUsed(t *testing.T) {
	var runs []*record.Run
	// The second version is faster, though a neighbour makes its plain median the higher.
	for version, im := range []imagined{{busy: 3}, {busy: 7, time: 0.8}, {busy: 4, time: 0.8}} {
		im.header.Label = fmt.Sprint(version + 1)
		runs = append(runs, im.run(t, uint64(version)))
	}
	history, err := trend.Follow(runs, trend.Options{By: trend.ByDriver, Threshold: 0.05})
	if err != nil {
		t.Fatal(err)
	}
	s := history.Tracks[0].Series[0]
	low, high := s.Interval(1)
	if len(s.Changes) != 1 || s.Changes[0].Ratio() != s.Medians[1]/s.Medians[0] || math.Abs(s.Medians[2]/s.Medians[0]-0.8) > 0.02 || low >= s.Medians[1] || high >= s.Medians[0] {
		t.Errorf("%s has the medians %v, the interval %v to %v, and the changes %+v", s.Name, s.Medians, low, high, s.Changes)
	}
}

func TestALongHistoryAnswersToTheControls(t *testing.T) {
	for name, c := range map[string]struct {
		later imagined
		from  int
		want  int
	}{
		"a lasting step":                       {imagined{time: 1.1}, 10, 1},
		"a slower clock makes none":            {imagined{clock: 1.3}, 10, 0},
		"and hides no large one":               {imagined{clock: 1.1, time: 2}, 10, 1},
		"a count does not outweigh a control":  {imagined{time: 1.2, instructions: 1.2, controls: map[string]float64{"memory": 1.2}}, 10, 0},
		"the newest run alone is not believed": {imagined{time: 1.2, instructions: 1.2}, 19, 0},
	} {
		var runs []*record.Run
		for day := range 20 {
			var today imagined
			if day >= c.from {
				today = c.later
			}
			today.header.Date = time.Date(2030, 1, 1+day, 0, 0, 0, 0, time.UTC)
			runs = append(runs, today.run(t, uint64(day)))
		}
		if changes := changesOf(t, runs, trend.ByTime); len(changes) != c.want || c.want > 0 && changes[0].Index != c.from {
			t.Errorf("%s: got %+v, want %d at %d", name, changes, c.want, c.from)
		}
	}
}

func TestAFleetAnswersToTheControls(t *testing.T) {
	drifting := map[string]float64{"memory": 1.3}
	for name, c := range map[string]struct {
		after imagined
		want  verdict.Verdict
	}{
		"a slower row":                 {imagined{time: 1.08}, verdict.Slower},
		"more instructions alone":      {imagined{instructions: 1.5}, verdict.Same},
		"drift":                        {imagined{time: 1.2, controls: drifting}, verdict.Undecided},
		"drift, and a count that rose": {imagined{time: 1.2, instructions: 1.2, controls: drifting}, verdict.Undecided},
	} {
		var sides [2][]*record.Run
		for node := range 8 {
			for side, im := range []imagined{{}, c.after} {
				im.header = record.Header{Node: fmt.Sprint("n", node), Label: fmt.Sprint(side + 1)}
				sides[side] = append(sides[side], im.run(t, uint64(2*node+side)))
			}
		}
		got, err := fleet.Compare(sides[0], sides[1], fivePercent)
		if err != nil {
			t.Fatal(err)
		}
		if row := rowOf(got.Rows, record.Seconds); row.Verdict != c.want || (got.Verdict == verdict.Fail) != (c.want == verdict.Slower) {
			t.Errorf("%s: the row is %+v and the gate %s, want %s", name, row.Judgement, got.Verdict, c.want)
		}
	}
}
