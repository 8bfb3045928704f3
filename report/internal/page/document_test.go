package page

import (
	"encoding/csv"
	"encoding/xml"
	"strings"
	"testing"
)

// awkward is a name that means something in every format.
const awkward = "=1+1 <img src=x> | `a` [b](c) \x1b[2J\r\n\u202e]]> &"

func awkwardReport() *Document {
	t := NewTable("name", "value")
	t.Add(TextCell(awkward), NumberCell(-1.5, "-1.5"))
	r := &Document{Title: awkward, CSV: func() *Table { return t }, JUnit: func() []TestCase {
		return []TestCase{
			{Class: "c", Name: awkward, Failure: awkward}, {Name: "skips", Skipped: "why"}, {Name: "passes"},
		}
	}}
	r.AddSummary("", 1, Sentences{awkward})
	r.Add(awkward, Paragraph(awkward), List{awkward}, t)
	return r
}

func TestNoFormatCarriesControlCharacters(t *testing.T) {
	r := awkwardReport()
	r.Add("log", Code(awkward))
	for _, format := range []string{Text, Markdown, CSV, JUnit} {
		if out := written(t, r, format); strings.ContainsAny(out, "\x1b\r\u202e") {
			t.Errorf("%s has control characters: %q", format, out)
		}
	}
}

func TestMarkdownKeepsNamesAsText(t *testing.T) {
	r := awkwardReport()
	r.Add("log", Code("```\n# heading"), Paragraph("1. first"), Paragraph("---"))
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

func TestMarkdownHasTheWarningsAndNoLocalPaths(t *testing.T) {
	libraries := NewTable("library")
	libraries.Add(TextCell("/home/ann/lib/libx.so (1f)"))
	r := &Document{
		Title: "From /home/ann/old.txt", Warnings: []string{"~/ann/rules.txt:3: /aligned/backend=x matches nothing"},
		Next: Step{"Next", []string{"accelbench", "ab", "/home/ann/a", "b"}},
	}
	r.AddSummary("", 1, Sentences{"Alloc/aligned/backend=x, K=/home/ann/k:/home/ann/l"})
	r.Add("Tables", libraries, Code("accelbench run --driver /home/ann/b"))
	r.Add("Reproduce", Code("accelbench run --driver b --bench '^Alloc$/^aligned$'"))
	out := written(t, r, Markdown)
	open, folded, _ := strings.Cut(out, "<details>")
	if strings.Contains(out, "ann") || !strings.Contains(open, "…/rules.txt:3: /aligned/backend=x matches") || !strings.Contains(open, "Alloc/aligned/backend=x, K=…/k:…/l") ||
		!strings.Contains(folded, "…/libx.so (1f)") || !strings.Contains(folded, "'^Alloc$/^aligned$'") || strings.Contains(out, "accelbench ab") {
		t.Errorf("got:\n%s", out)
	}
	if text := written(t, r, Text); !strings.Contains(text, "/home/ann/lib") {
		t.Errorf("writing Markdown changed the document:\n%s", text)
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
	if s := got.Suite; s.Tests != 3 || s.Failures != 1 || s.Skipped != 1 || s.Cases[0].Name != OneLine(awkward) || s.Cases[2].Failure != nil {
		t.Errorf("got %+v", s)
	}
}

func written(t *testing.T, d *Document, format string) string {
	t.Helper()
	var out strings.Builder
	mustSucceed(t, d.Write(&out, format))
	return out.String()
}
