package results

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/report/internal/chart"
	"github.com/accelbench/accelbench/report/internal/page"
	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/record"
)

func written(t *testing.T, r *page.Document, format string) string {
	t.Helper()
	var out bytes.Buffer
	if err := r.Write(&out, format); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func timing(name string, samples ...float64) record.Result {
	return record.Result{Name: name, Unit: record.Seconds, Outcome: record.OK, Samples: samples}
}

func reportOf(results ...record.Result) *page.Document {
	return New([]*record.Run{{Source: "a.txt", Results: results}})
}

// chartsOf returns the report's charts by name.
func chartsOf(r *page.Document) map[string][]chart.Chart {
	charts := map[string][]chart.Chart{}
	for _, s := range r.Sections {
		for _, b := range s.Blocks {
			if p, ok := b.(page.Picture); ok {
				charts[p.Name] = append(charts[p.Name], p.Draw())
			}
		}
	}
	return charts
}

func TestResultsJSON(t *testing.T) {
	r := reportOf(timing("Six", 6, 1, 5, 2, 4, 3), timing("Five", 1, 2, 3, 4, 5),
		record.Result{Name: "None", Unit: record.Seconds, Outcome: record.Unsupported, Reason: "no IPC"})
	var got struct {
		Results  []map[string]json.RawMessage
		Findings json.RawMessage
	}
	if err := json.Unmarshal([]byte(written(t, r, page.JSON)), &got); err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{
		`"Six" "sec/op" "ok" "" 3.5 1 6 6`,
		`"Five" "sec/op" "ok" "" 3 null null 5`,
		`"None" "sec/op" "unsupported" "no IPC" null null null 0`,
	} {
		var fields []string
		for _, key := range strings.Fields("name unit outcome reason median low high samples") {
			fields = append(fields, string(got.Results[i][key]))
		}
		if row := strings.Join(fields, " "); row != want {
			t.Errorf("got %s, want %s", row, want)
		}
	}
	if string(got.Findings) != "[]" {
		t.Errorf("findings are %s, want []", got.Findings)
	}
}

func TestResultsCarryTheirCaveats(t *testing.T) {
	run := inventedRun("1.0", false)
	run.Partial = true
	run.Devices = append(run.Devices, record.Device{Backend: "cuda", Type: "offline", Name: "sm_90", Driver: "NVRTC"})
	run.Results = append(run.Results, timing("Spec/build/backend=cuda/target=sm_90/variant=define", 1))
	r := New([]*record.Run{run})
	for _, format := range []string{page.Text, page.Markdown, page.CSV} {
		for _, want := range []string{"partial", "software device", "compiled, not run", "unsupported"} {
			if !strings.Contains(written(t, r, format), want) {
				t.Errorf("%s lacks %q", format, want)
			}
		}
	}
	if !strings.HasPrefix(r.Title, "Partial") || !strings.Contains(written(t, r, page.JSON), `"partial": true`) {
		t.Errorf("the title %q, or the JSON, hides that the run is partial", r.Title)
	}
	want := "opencl, Invented 1.0 (software device) on cpu-some, 2026-03-04, partial"
	if caption := chartsOf(r)["Alloc/aligned"][0].(chart.Lines).Caption; !slices.Contains(caption, want) {
		t.Errorf("caption %q lacks %q", caption, want)
	}
}

func TestSweepsFollowTheData(t *testing.T) {
	panels := func(full bool) (names []string) {
		v := resultsView{Summary: pool.Summarize([]*record.Run{inventedRun("1.0", full)})}
		sweeps, rest := v.findSweeps(view.Filter(v.Rows, func(r *pool.Row) bool { return view.CaseName(r.Name) == "Alloc/aligned" }))
		if len(rest) > 0 {
			t.Errorf("%d rows are in no sweep", len(rest))
		}
		for _, s := range sweeps {
			names = append(names, s.key+" at "+s.title(s.rows[0]))
		}
		return names
	}
	cross := []string{"size at touch=no align=64B", "size at touch=yes align=64B", "align at touch=no size=4KiB"}
	if got := panels(false); !slices.Equal(got, cross) {
		t.Errorf("a cross gives %q, want %q", got, cross)
	}
	if got := panels(true); len(got) != 8 || slices.ContainsFunc(got, func(s string) bool { return !strings.HasPrefix(s, "size") }) {
		t.Errorf("a grid gives %q, want 8 sweeps of size", got)
	}
}

func TestUnsupportedIsNeverDrawnAsZero(t *testing.T) {
	gap := record.Result{Name: "A/b/backend=host/size=4KiB", Unit: record.Seconds, Outcome: record.Unsupported}
	r := reportOf(timing("A/b/backend=host/size=1MiB", 3), gap, timing("A/b/backend=host/size=64B", 1))
	panel := chartsOf(r)["A/b"][0].(chart.Lines).Panels[0]
	points := panel.Series[0].Points
	if points[0].X != 64 || points[0].Y != 1 || !math.IsNaN(points[1].Y) || points[2].X != 1<<20 {
		t.Errorf("points are %v", points)
	}
	if want := []string{"host: unsupported at 4KiB"}; !slices.Equal(panel.Notes, want) {
		t.Errorf("notes are %q, want %q", panel.Notes, want)
	}
}

// Whatever the names, each measured row appears in its case's pictures, and each picture draws.
func TestEveryRowIsDrawn(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	parts := []string{"", "size=0", "size=4KiB", "size=1e9", "size=huge", "n=1", "n=2", "n=3", "8", "64", "x:1", "memory=m", "backend=hip", "=", "日本"}
	for trial := range 200 {
		var results []record.Result
		for i := range 1 + random.IntN(25) {
			name := "Case"
			for range random.IntN(4) {
				name += "/" + parts[random.IntN(len(parts))]
			}
			row := timing(name, float64(i))
			if random.IntN(6) == 0 {
				row.Outcome, row.Samples = record.Crashed, nil
			}
			if !slices.ContainsFunc(results, func(r record.Result) bool { return r.Name == name }) {
				results = append(results, row)
			}
		}
		drawn := map[float64]bool{}
		for name, charts := range chartsOf(reportOf(results...)) {
			for _, c := range charts {
				if name != "Overview" {
					noteDrawnValues(c, drawn)
				}
				if trial < 3 {
					if err := c.PNG(io.Discard); err != nil {
						t.Fatal(err)
					}
				}
			}
		}
		for _, row := range results {
			if row.Outcome == record.OK && !drawn[row.Samples[0]] {
				t.Fatalf("%s is in no picture of %v", row.Name, results)
			}
		}
	}
}

func noteDrawnValues(c chart.Chart, drawn map[float64]bool) {
	lines, _ := c.(chart.Lines)
	for _, panel := range lines.Panels {
		for _, series := range panel.Series {
			for _, point := range series.Points {
				drawn[point.Y] = true
			}
		}
	}
	dots, _ := c.(chart.Dots)
	for _, group := range dots.Groups {
		for _, row := range group.Rows {
			for _, dot := range row.Dots {
				drawn[dot.Value] = true
			}
		}
	}
}

func TestFindingsLineUpAcrossBackends(t *testing.T) {
	charts := chartsOf(New([]*record.Run{{Findings: []record.Finding{
		{Name: "Atomic/lost/backend=host/memory=shm/op=add", Status: record.Pass, Value: "none lost"},
		{Name: "Atomic/lost/backend=hip/memory=pinned/op=add", Status: record.Pass, Value: "none lost"},
		{Name: "Atomic/lost/backend=hip/memory=pinned/op=xor", Status: record.Fail, Value: "lost"},
		{Name: "IPC/identity/backend=hip", Status: record.Info, ByteMap: "..x."},
	}}}))
	if cell := charts["Findings"][0].(chart.HeatMap).Cell(0, 1); cell.Text != "1 of 2 fail" || cell.Color != chart.Worse {
		t.Errorf("the case's cell is %+v", cell)
	}
	checks := charts["Findings: Atomic"][0].(chart.HeatMap)
	if !slices.Equal(checks.Rows, []string{"lost op=add", "lost op=xor"}) || checks.Cell(1, 0).Color != nil || checks.Cell(1, 1).Text != "fail: lost" {
		t.Errorf("the checks are %q, and xor gives %+v and %+v", checks.Rows, checks.Cell(1, 0), checks.Cell(1, 1))
	}
	if bytes := charts["Handle bytes"][0].(chart.HeatMap); len(bytes.Columns) != 4 || bytes.Cell(0, 2).Color != chart.Ink || bytes.Cell(0, 1).Color == chart.Ink {
		t.Error("the byte map does not mark byte 2 alone")
	}
}

func TestTheFirstPictureSetsDriversSideBySideOnTheCoreCases(t *testing.T) {
	run := func(label string, results ...record.Result) *record.Run {
		return &record.Run{Header: record.Header{Format: 1, Label: label}, Cases: []record.Case{{Name: "A/b", Title: "doing b", Core: true}}, Results: results}
	}
	r := New([]*record.Run{
		run("one", timing("A/b/backend=x/memory=m/n=1", 9), timing("A/b/backend=x/memory=m/n=2", 3), timing("A/b/backend=x/memory=k/n=2", 2), timing("A/c/backend=x", 1)),
		run("two", timing("A/b/backend=x/memory=m/n=2", 5)),
	})
	group := chartsOf(r)["Core"][0].(chart.Dots).Groups[0]
	if rows := group.Rows; group.Title != "doing b" || len(rows) != 1 || rows[0].Label != "n=2" || len(rows[0].Dots) != 2 || rows[0].Dots[0].Value != 2 || rows[0].Dots[1].Value != 5 {
		t.Errorf("got %+v", group)
	}
}

func TestACheckThatCrashedCountsOnce(t *testing.T) {
	const name = "A/c/backend=x/check=result"
	r := New([]*record.Run{{
		Results:  []record.Result{timing("A/b/backend=x", 1), {Name: name, Unit: record.Seconds, Outcome: record.Crashed}},
		Findings: []record.Finding{{Name: name, Status: record.NotChecked}},
	}})
	if want := "1 benchmark: 1 ok; 1 check: 1 crashed"; r.Title != want {
		t.Errorf("got %q, want %q", r.Title, want)
	}
}

func TestShrinkageIsRelativeToEachCompiler(t *testing.T) {
	size := func(name string, bytes float64) record.Result {
		return record.Result{Name: "Spec/size/" + name, Unit: "text-bytes", Exact: true, Outcome: record.OK, Samples: []float64{bytes}}
	}
	r := reportOf(size("backend=hip/variant=argument", 8000), size("backend=hip/variant=constant", 2000),
		size("backend=cuda/variant=argument", 100), size("backend=cuda/variant=constant", 50))
	rows := chartsOf(r)["Spec shrinkage"][0].(chart.Dots).Groups[0].Rows
	if len(rows) != 2 || rows[0].Dots[0].Value != 0.25 || rows[1].Dots[0].Value != 0.5 {
		t.Errorf("got %+v", rows)
	}
}

func TestBreakEvenAdmitsNoise(t *testing.T) {
	for want, launches := range map[string][]float64{
		" 50 ":                          {1, 1, 1, 1, 1, 1},
		"never":                         {4, 4, 4, 4, 4, 4},
		"100 (the saving may be noise)": {1, 2, 2, 2, 2, 4},
		"no saving seen":                {4},
	} {
		text := written(t, reportOf(timing("Spec/run/backend=hip/variant=argument", 3, 3, 3, 3, 3, 3),
			timing("Spec/run/backend=hip/variant=constant", launches...),
			timing("Spec/build/backend=hip/cache=cold/variant=constant", 100)), page.Text)
		if _, section, _ := strings.Cut(text, "When specializing pays"); !strings.Contains(section, want) {
			t.Errorf("launches of %v: want %q in %s", launches, want, section)
		}
	}
}

func TestCSVHoldsRawValues(t *testing.T) {
	records, err := csv.NewReader(strings.NewReader(written(t, reportOf(timing("A", 1.2345678e-6)), page.CSV))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	if got := records[1][slices.Index(records[0], "median")]; got != "1.2345678e-06" {
		t.Errorf("median is %s", got)
	}
}

// BenchmarkSaveResults draws whole reports of invented runs.
func BenchmarkSaveResults(b *testing.B) {
	for _, input := range []struct {
		name string
		runs []*record.Run
	}{
		{"default", []*record.Run{inventedRun("1.0", false)}},
		{"full", []*record.Run{inventedRun("1.0", true)}},
		{"full-four-drivers", []*record.Run{inventedRun("1", true), inventedRun("2.0", true), inventedRun("3.10", true), inventedRun("4.100", true)}},
		{"foreign-500", []*record.Run{foreignRun(500)}},
	} {
		b.Run(input.name, func(b *testing.B) {
			dir := b.TempDir()
			for b.Loop() {
				if err := New(input.runs).Save(dir); err != nil {
					b.Fatal(err)
				}
			}
			files, _ := os.ReadDir(dir)
			b.ReportMetric(float64(len(files)-1), "pictures")
		})
	}
}
