package compare

import (
	"strings"
	"testing"

	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
	"github.com/accelbench/accelbench/report/verdict"
)

// timedSide is a run of one benchmark with these levels of time and mean time, and an unchanged control.
func timedSide(driver string, samples int, time, mean float64) *record.Run {
	row := func(name, unit string, level float64) record.Result {
		r := record.Result{Name: name, Unit: unit, Outcome: record.OK}
		for i := range samples {
			r.Samples = append(r.Samples, level*(1+float64(i)/1e4))
		}
		return r
	}
	const name, control = "Alloc/a/backend=x", "Harness/control/backend=host/work=alu"
	return &record.Run{Header: record.Header{Format: 1, Label: driver, Driver: driver}, Results: []record.Result{
		row(name, record.Seconds, time), row(name, harness.Mean, mean), row(control, record.Seconds, 1), row(control, harness.Mean, 1),
	}}
}

func TestScreen(t *testing.T) {
	newFault := timedSide("b", 20, 1, 1)
	newFault.Findings = []record.Finding{{Name: "IPC/c/backend=x", Status: record.Fail, Value: "stale"}}
	for _, c := range []struct {
		new      *record.Run
		want     []string
		unwanted string
	}{
		{timedSide("b", 20, 3, 3), []string{"FAIL: 1 slower\n", "Slower: allocating memory takes 3 times as long (1 benchmark).", "- Alloc/a on x: 3 times slower (", "accelbench explain a b --bench Alloc/a/backend=x\n"}, "mean"},
		{timedSide("b", 20, 1, 3), []string{"FAIL: 1 slower\n", "3 times slower in mean-sec/op"}, "decided"},
		{timedSide("b", 2, 3, 3), []string{"UNDECIDED: Alloc/a", "is not measured enough", "accelbench ab a b\n"}, "3 times"},
		{timedSide("a", 20, 3, 3), []string{"accelbench run --driver a"}, "explain"},
		{newFault, []string{"PASS", "b misbehaves where a has no result to compare: sharing memory", "by name:\n- IPC/c on x: is new, and fails (stale)"}, "accelbench"},
	} {
		samples := len(c.new.Results[0].Samples)
		doc, err := New([]*record.Run{timedSide("a", samples, 1, 1)}, []*record.Run{c.new}, verdict.Options{Threshold: verdict.DefaultThreshold})
		if err != nil {
			t.Fatal(err)
		}
		var out strings.Builder
		if err := doc.WriteScreen(&out, 40, 100); err != nil {
			t.Fatal(err)
		}
		for _, want := range c.want {
			if !strings.Contains(out.String(), want) || strings.Contains(out.String(), c.unwanted) {
				t.Errorf("want %q, and no %q, in:\n%s", want, c.unwanted, &out)
			}
		}
	}
}
