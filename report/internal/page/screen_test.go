package page

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/report/wrap"
)

func randomText(r *rand.Rand) string {
	var words []string
	for range 1 + r.IntN(1+r.IntN(60)) {
		words = append(words, strings.Repeat("µ", 1+r.IntN(1+r.IntN(1+r.IntN(150)))))
	}
	return strings.Join(words, []string{" ", "\n", "  "}[r.IntN(3)])
}

var counted = regexp.MustCompile(`(?m)^(?:… and |There is no room for )(\d+) more`)

func TestAnyDocumentFitsAndCountsWhatItLeavesOut(t *testing.T) {
	for seed := range uint64(60) {
		r := rand.New(rand.NewPCG(seed, 0))
		doc, total := &Document{Title: randomText(r), Next: Step{"Next", []string{"accelbench", randomText(r)}}}, 0
		for range 1 + r.IntN(1+r.IntN(50)) {
			var list List
			table := NewTable("a", "b", randomText(r))
			for range r.IntN(12) {
				if total++; r.IntN(4) == 0 {
					table.Add(TextCell("@"), CountCell(total), TextCell(randomText(r)))
				} else {
					list = append(list, "@ "+randomText(r))
				}
			}
			doc.AddSummary("Part "+randomText(r), 1+r.IntN(4), list, table)
		}
		lines, columns := minLines+r.IntN(30), minColumns+r.IntN(100)
		var out strings.Builder
		if err := doc.WriteScreen(&out, lines, columns); err != nil {
			t.Fatal(err)
		}
		accounted := strings.Count(out.String(), "@")
		for _, match := range counted.FindAllStringSubmatch(out.String(), -1) {
			n, _ := strconv.Atoi(match[1])
			accounted += n
		}
		if n := strings.Count(out.String(), "\n"); n > lines || accounted != total {
			t.Fatalf("seed %d: %d lines of %d account for %d items of %d:\n%s", seed, n, lines, accounted, total, &out)
		}
		if seed < 8 {
			markdown := written(t, doc, Markdown)
			if open, _, _ := strings.Cut(markdown, "<summary>"); strings.Count(open, "\n") >= markdownLines || strings.Count(markdown, "@") < total {
				t.Fatalf("seed %d: the Markdown is too long, or lacks some of %d items:\n%s", seed, total, markdown)
			}
		}
		for line := range strings.SplitSeq(out.String(), "\n") {
			if wrap.Width(line) > columns {
				t.Fatalf("seed %d: wider than %d: %s", seed, columns, line)
			}
		}
	}
}

func TestADocumentWithoutASummaryShowsEachSection(t *testing.T) {
	doc := &Document{Title: "Title"}
	doc.Add("", Paragraph("Summary."))
	var long List
	for i := range 100 {
		long = append(long, fmt.Sprint("item ", i))
	}
	doc.Add("Long", long)
	doc.Add("Last", Paragraph("The end."))
	var out strings.Builder
	if err := doc.WriteScreen(&out, 12, 80); err != nil {
		t.Fatal(err)
	}
	const want = "Title\nSummary.\n\nLong:\n- item 0\n- item 1\n… and 98 more\n\nLast:\nThe end.\n\n--all prints the tables.\n"
	if out.String() != want {
		t.Errorf("got\n%s\nwant\n%s", &out, want)
	}
}
