package compare

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/report/internal/chart"
	"github.com/accelbench/accelbench/report/internal/page"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

// comparedSide is an invented run. With a factor above 1 it is slower, crashes and changes its bits.
func comparedSide(driver, pair string, factor float64) []*record.Run {
	row := func(name string, level float64) record.Result {
		r := record.Result{Name: name, Unit: record.Seconds, Outcome: record.OK}
		for i := range 30 {
			r.Samples = append(r.Samples, level*(1+0.01*math.Sin(float64(i)*factor)))
		}
		return r
	}
	var data []byte
	for i := range 400 {
		data = binary.LittleEndian.AppendUint32(data, 0x3f800000+uint32((factor-1)*float64(i%20*(i%7))))
	}
	run := &record.Run{
		Header:  record.Header{Format: 1, Label: filepath.Base(driver), Driver: driver, Pair: pair, Flags: []string{"--full"}},
		Devices: []record.Device{{Backend: "opencl", Name: "Invented", Type: "cpu", Software: true}},
		Results: []record.Result{
			row("Alloc/aligned/backend=opencl/size=1.5", 1e-6*factor), row("Alloc/crowded/backend=opencl", 1e-3),
			row("IPC/open/backend=opencl", 1e-5), row("IPC/export/backend=opencl", 1e-5),
			{Name: "Spec/size/backend=opencl", Unit: "code-bytes", Exact: true, Outcome: record.OK, Samples: []float64{(factor - 1) * 100}},
		},
		Findings: []record.Finding{
			{Name: "Repro/math/backend=opencl", Status: record.Info, Value: "stable", Objects: []record.Object{{Name: "y", Element: "float32", Size: len(data), Data: data}}},
			{Name: "Atomic/order/backend=opencl", Status: record.Pass},
		},
	}
	if factor > 1 {
		run.Results[2] = record.Result{Name: run.Results[2].Name, Unit: record.Seconds, Outcome: record.Crashed, Reason: "SIGSEGV"}
		run.Env = map[string]string{"K": "a b"}
		run.Results[3].Samples = run.Results[3].Samples[:2]
		run.Findings[1].Status, run.Findings[1].Inconclusive = record.NotChecked, true
	}
	return []*record.Run{run}
}

func comparisonReport(t *testing.T, pair string) *page.Document {
	t.Helper()
	old, new := comparedSide("/opt/one", pair, 1), comparedSide("/opt/it's two", pair, 1.5)
	r, err := New(old, new, verdict.Options{Threshold: verdict.DefaultThreshold})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestComparisonFormats(t *testing.T) {
	const bench = ` --full --backend opencl --bench '^Alloc$/^aligned$/^backend=opencl$/^size=1\.5$'`
	for _, c := range []struct {
		pair   string
		format string
		want   []string
	}{
		{"", page.Text, []string{
			"FAIL: 1 broke, 1 slower\n", "it's two crashes where one did not: sharing memory between processes (1 benchmark).",
			"IPC/open on opencl: now crashes (SIGSEGV)", "opencl are not from a GPU", "(software device)",
			`object "y" differs from offset 8 in 322 of 400 elements, by at most 57 ULP`,
			`accelbench run --driver '/opt/it'\''s two'` + bench,
		}},
		{"p", page.Markdown, []string{"# FAIL", "took turns", "<details>"}},
		{"p", page.Text, []string{`accelbench ab /opt/one '/opt/it'\''s two' --new-env 'K=a b'` + bench}},
		{"", page.JUnit, []string{`tests="7" failures="2" errors="0" skipped="3"`}},
		{"", page.CSV, []string{"IPC/open/backend=opencl,sec/op,broke,,,,", "Atomic/order/backend=opencl,,undecided,,,,pass,inconclusive,"}},
	} {
		var out strings.Builder
		if err := comparisonReport(t, c.pair).Write(&out, c.format); err != nil {
			t.Fatal(err)
		}
		for _, want := range c.want {
			if !strings.Contains(out.String(), want) {
				t.Errorf("%s lacks %q:\n%s", c.format, want, &out)
			}
		}
		if c.format == page.Text && strings.Contains(out.String(), "crowded") {
			t.Errorf("an unchanged row was not folded:\n%s", &out)
		}
	}
}

func TestComparisonJSON(t *testing.T) {
	var out strings.Builder
	if err := comparisonReport(t, "").Write(&out, page.JSON); err != nil {
		t.Fatal(err)
	}
	var got struct {
		Verdict string
		Results []struct {
			Verdict          string
			Ratio, Low, High *float64
		}
		Findings []struct{ Name, Verdict, Old, New string }
	}
	if err := json.Unmarshal([]byte(out.String()), &got); err != nil {
		t.Fatal(err)
	}
	slower, few, fromZero := got.Results[0], got.Results[3], got.Results[4]
	if got.Verdict != "fail" || slower.Verdict != "slower" || math.Abs(*slower.Ratio-1.5) > 0.01 || *slower.Low > 1.5 || *slower.High < 1.5 ||
		few.Ratio == nil || few.Low != nil || fromZero.Ratio != nil || got.Findings[0].Verdict != "changed" || got.Findings[0].Old != "stable" {
		t.Errorf("got %s", &out)
	}
}

func TestComparisonPictures(t *testing.T) {
	dir := t.TempDir()
	if err := comparisonReport(t, "p").Save(dir); err != nil {
		t.Fatal(err)
	}
	entries, err := os.ReadDir(dir)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if want := []string{"changes.png", "index.html", "junit.xml", "ratios-alloc.png", "report.json", "report.md", "ulp-repro-math-backend-opencl.png"}; !slices.Equal(names, want) {
		t.Errorf("got %v (%v), want %v", names, err, want)
	}
}

func TestTheFirstPictureHasFaultsOnTopAndMarksWhatIsUnresolved(t *testing.T) {
	sections := comparisonReport(t, "p").Sections
	at := slices.IndexFunc(sections, func(s page.Section) bool { _, drawn := s.Blocks[0].(page.Picture); return drawn })
	var got []string
	for _, g := range sections[at].Blocks[0].(page.Picture).Draw().(chart.Dots).Groups {
		for _, row := range g.Rows {
			_, text, _ := strings.Cut(row.Dots[0].Text, "%, ")
			got = append(got, row.Dots[0].Label+" "+cmp.Or(text, row.Dots[0].Text))
		}
	}
	want := []string{"IPC/open crashes in 1 benchmark", "Alloc/aligned slower: 1 benchmark", "IPC/export could not tell: 1 benchmark", "Alloc/crowded no slower: 1 benchmark"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
