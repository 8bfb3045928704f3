package record

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"
)

func mustRead(t *testing.T, text string) []*Run {
	t.Helper()
	runs, err := Read(strings.NewReader(text), "f")
	if err != nil {
		t.Fatal(err)
	}
	return runs
}

// describe gives each row as "package name unit samples-or-outcome", and parts runs with "--".
func describe(runs []*Run) string {
	var lines []string
	for i, run := range runs {
		if i > 0 {
			lines = append(lines, "--")
		}
		if run.Rank != "" {
			lines = append(lines, "rank "+run.Rank)
		}
		if run.Partial {
			lines = append(lines, "partial")
		}
		for _, r := range run.Results {
			line := fmt.Sprint(r.Package, " ", r.Name, " ", r.Unit, " ", r.Samples)
			if r.Outcome != OK {
				line += fmt.Sprintf(" %s %q", r.Outcome, r.Reason)
			}
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return strings.Join(lines, "\n")
}

// A readCase expects exactly these rows, and one warning that contains each of warnings.
type readCase struct {
	name, text, rows string
	warnings         []string
}

func checkReads(t *testing.T, cases []readCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			runs := mustRead(t, c.text)
			if got := describe(runs); got != c.rows {
				t.Errorf("rows:\n%s\nwant:\n%s", got, c.rows)
			}
			var warnings []string
			for _, run := range runs {
				warnings = append(warnings, run.Warnings...)
			}
			if len(warnings) != len(c.warnings) {
				t.Fatalf("warnings %q, want %q", warnings, c.warnings)
			}
			for i, want := range c.warnings {
				if !strings.Contains(warnings[i], want) {
					t.Errorf("warning %q lacks %q", warnings[i], want)
				}
			}
		})
	}
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	w.Write([]byte(text))
	w.Close()
	return packed.String()
}

func prefixed(prefix, text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		b.WriteString(prefix + line)
	}
	return b.String()
}
