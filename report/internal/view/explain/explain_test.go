package explain

import (
	"fmt"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/report/evidence"
	"github.com/accelbench/accelbench/report/internal/page"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

// side returns one run of a pair. Its rows take the given time, and nine tenths of that on the device if onDevice is set.
func side(label string, rows int, seconds float64, onDevice bool) *record.Run {
	run := &record.Run{Header: record.Header{Format: 1, Label: label, Pair: "pair"}, Source: label}
	add := func(name, unit string, value float64) {
		row := record.Result{Name: name, Unit: unit, Outcome: record.OK}
		for i := range 30 {
			row.Samples = append(row.Samples, value*(1+float64((i*len(label))%7)/1000))
		}
		run.Results = append(run.Results, row)
	}
	for i := range rows {
		name := fmt.Sprintf("Some/case/backend=b/row=%d", i)
		if add(name, record.Seconds, seconds); onDevice {
			add(name, deviceSeconds, 0.9*seconds)
		}
	}
	return run
}

// screen returns the words of the screen, separated by single spaces.
func screen(t *testing.T, old, new *record.Run, profiles ...evidence.Profile) string {
	t.Helper()
	doc, ticket, err := New(Inquiry{Sides: Sides{Old: old, New: new}, Options: verdict.Options{Threshold: verdict.DefaultThreshold},
		Examine: func(string) (evidence.Evidence, error) {
			return evidence.Evidence{Profiles: evidence.Pair[evidence.Profile](profiles)}, nil
		}})
	if err != nil {
		t.Fatal(err)
	}
	var text, rest strings.Builder
	for _, err := range []error{doc.WriteScreen(&text, 39, 100), doc.Write(&rest, page.JSON), doc.Write(&rest, page.CSV), ticket.Write(&rest, page.Markdown)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	return strings.Join(strings.Fields(text.String()), " ")
}

func counts(library string, symbols map[string]float64) map[evidence.Function]float64 {
	all := map[evidence.Function]float64{}
	for symbol, n := range symbols {
		all[evidence.Function{Library: library, Symbol: symbol, Unnamed: strings.Contains(symbol, "+0x")}] = n
	}
	return all
}

func TestTheScreenNamesTheCause(t *testing.T) {
	stepped := func(library string, symbols map[string]float64) evidence.Profile {
		return evidence.Profile{Timed: true, Instructions: counts(library, symbols), Syscalls: map[string]float64{}}
	}
	for name, c := range map[string]struct {
		old, new     evidence.Profile
		onDevice     bool
		want, forbid string
	}{
		"a library's file name changed": {
			old: stepped("libLLVM-15.so.1", map[string]float64{"big": 900, "grew": 100}), new: stepped("libLLVM.so.18.1", map[string]float64{"big": 900, "grew": 600}),
			want: "runs 1500 instructions, where it ran 1000. 100% of the difference is in grew, in libLLVM.so.18.1.", forbid: "+900"},
		"unnamed functions moved": {
			old: stepped("libd.so.1", map[string]float64{"init+0x10": 900}), new: stepped("libd.so.2", map[string]float64{"init+0x20": 1800}),
			want: "100% of the difference is in libd.so.2.", forbid: "is in init"},
		"the same instructions": {
			old: stepped("libd.so", map[string]float64{"f": 900}), new: stepped("libd.so", map[string]float64{"f": 900}),
			want: "about the same instructions", forbid: "of the difference"},
		"waiting": {
			old: evidence.Profile{Timed: true}, new: evidence.Profile{Timed: true, Waiting: 0.6},
			want: "spent waiting, not working: the calling thread sleeps for 1.8", forbid: "on the device"},
		"the device": {
			old: evidence.Profile{Timed: true, Waiting: 0.9, Code: map[string]float64{"registers": 32}}, new: evidence.Profile{Timed: true, Waiting: 0.9, Code: map[string]float64{"registers": 96}},
			onDevice: true, want: "by its own timer. - The kernel's code: registers 32 → 96.", forbid: "spent waiting"},
		"samples": {
			old:  evidence.Profile{Timed: true, Samples: counts("libd.so", map[string]float64{"f": 1000})},
			new:  evidence.Profile{Timed: true, Samples: counts("libd.so", map[string]float64{"f": 100, "g": 200})},
			want: "By sampling, 100% of the change in time is in g, in libd.so.", forbid: "instructions"},
	} {
		got := screen(t, side("one", 1, 1e-6, c.onDevice), side("next", 1, 3e-6, c.onDevice), c.old, c.new)
		if !strings.Contains(got, "is 3.0 times slower under next") || !strings.Contains(got, c.want) || strings.Contains(got, c.forbid) {
			t.Errorf("%s: want %q and not %q in:\n%s", name, c.want, c.forbid, got)
		}
	}
}

func TestOnlyTheWorstAreExamined(t *testing.T) {
	old, new := side("one", 20, 1e-6, false), side("next", 20, 1e-6, false)
	new.Results[17] = side("next", 20, 2e-6, false).Results[17]
	got := screen(t, old, new, evidence.Profile{}, evidence.Profile{})
	if !strings.HasPrefix(got, "Some/case/backend=b/row=17 is") || !strings.Contains(got, "the other 14 (14 same)") {
		t.Error(got)
	}
}
