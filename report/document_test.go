package report

import (
	"encoding/csv"
	"encoding/xml"
	"errors"
	"math"
	"strings"
	"testing"
)

// awkward is a name that means something in every format.
const awkward = "=1+1 <img src=x> | `a` [b](c) \x1b[2J\r\n\u202e]]> &"

func awkwardReport() *Report {
	t := newTable("name", "value")
	t.add(textCell(awkward), numberCell(-1.5, "-1.5"))
	r := &Report{title: awkward, summary: []string{awkward}, csv: func() *table { return t }, junit: func() []testCase {
		return []testCase{
			{class: "c", name: awkward, failure: awkward}, {name: "skips", skipped: "why"}, {name: "passes"},
		}
	}}
	r.add(awkward, paragraph(awkward), list{awkward}, t)
	return r
}

func TestNoFormatCarriesControlCharacters(t *testing.T) {
	r := awkwardReport()
	r.add("log", code(awkward))
	for _, format := range []Format{Text, Markdown, CSV, JUnit} {
		if out := written(t, r, format); strings.ContainsAny(out, "\x1b\r\u202e") {
			t.Errorf("%s has control characters: %q", format, out)
		}
	}
}

func TestMarkdownKeepsNamesAsText(t *testing.T) {
	r := awkwardReport()
	r.add("log", code("```\n# heading"), paragraph("1. first"), paragraph("---"))
	out := written(t, r, Markdown)
	for _, markup := range []string{"<img", " `a`", " [b]", "\n1. ", "\n---"} {
		if strings.Contains(out, markup) {
			t.Errorf("%q survives in %s", markup, out)
		}
	}
	for _, want := range []string{"| =1+1 &lt;img src=x&gt; \\| ", "|---|--:|\n", "``````\n```\n# heading\n``````\n"} {
		if !strings.Contains(out, want) {
			t.Errorf("%q is not in %s", want, out)
		}
	}
}

func TestCSVHasNoFormulas(t *testing.T) {
	records, err := csv.NewReader(strings.NewReader(written(t, awkwardReport(), CSV))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	if row := records[1]; !strings.HasPrefix(row[0], "'=1+1") || row[1] != "-1.5" {
		t.Errorf("got %q", row)
	}
}

func TestJUnitCountsAndParses(t *testing.T) {
	var got struct {
		Suite junitSuite `xml:"testsuite"`
	}
	if err := xml.Unmarshal([]byte(written(t, awkwardReport(), JUnit)), &got); err != nil {
		t.Fatal(err)
	}
	if s := got.Suite; s.Tests != 3 || s.Failures != 1 || s.Skipped != 1 || s.Cases[0].Name != oneLine(awkward) || s.Cases[2].Failure != nil {
		t.Errorf("got %+v", s)
	}
}

type fullDisk struct{}

var errFullDisk = errors.New("no space left")

func (fullDisk) Write([]byte) (int, error) { return 0, errFullDisk }

func TestWriteReportsErrors(t *testing.T) {
	r := reportOf(timing("A", 1))
	for _, format := range []Format{Text, JSON, CSV, Markdown} {
		if err := r.Write(fullDisk{}, format); !errors.Is(err, errFullDisk) {
			t.Errorf("%s: got %v", format, err)
		}
	}
	if err := r.Write(&strings.Builder{}, JUnit); err == nil {
		t.Error("results, which are no gate, were written as JUnit")
	}
}

func TestFormatValue(t *testing.T) {
	for _, c := range []struct {
		value      float64
		unit, want string
	}{
		{1.2e-6, "sec/op", "1.2 µs"}, {999.7e-9, "sec/op", "1 µs"}, {2.5e-10, "p99-sec/op", "0.25 ns"}, {4000, "sec/op", "4000 s"},
		{0, "sec/op", "0 ns"}, {-3e-3, "sec/op", "-3 ms"}, {4096, "text-bytes", "4 KiB"}, {1000, "B/op", "1000 B"},
		{3.5e9, "B/s", "3.5 GB/s"}, {12500, "allocs/op", "12.5k"}, {math.NaN(), "sec/op", "–"},
	} {
		if got := formatValue(c.value, c.unit); got != c.want {
			t.Errorf("%g %s: got %q, want %q", c.value, c.unit, got, c.want)
		}
	}
}
