// Package fuzz builds the report of "accelbench fuzz".
package fuzz

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/accelbench/accelbench/report/internal/page"
	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/record"
)

// A Target is a device that was searched.
type Target struct {
	Driver  string        `json:"driver"`
	Device  record.Device `json:"device"`
	Kernels int           `json:"kernels"`
	// Unreduced holds the seeds of further failures, which there was no time to reduce.
	Unreduced []uint64 `json:"unreduced,omitempty"`
}

// A Failure is a reduced kernel that a driver gets wrong.
type Failure struct {
	Driver  string         `json:"driver"`
	Backend string         `json:"backend"`
	Seed    uint64         `json:"seed"`
	Outcome record.Outcome `json:"outcome"`
	Reason  string         `json:"reason"`
	Lines   int            `json:"lines"`
	Kernel  string         `json:"kernel"`
	// Shape outlines the kernel. Failures with the same driver, backend, outcome and shape form a group.
	Shape      string `json:"shape"`
	Reproducer string `json:"reproducer"`
	// RightOn and FailsOn name the other drivers that the kernel was tried on.
	RightOn []string `json:"right_on,omitempty"`
	FailsOn []string `json:"fails_on,omitempty"`
}

// A groupedFailure has the number of its group, which counts from 1.
type groupedFailure struct {
	Failure
	Group int `json:"group"`
}

// group returns the failures that reduced alike. Wrong results come first, and short kernels before long ones.
func group(failures []Failure) [][]Failure {
	rank := func(f Failure) int { return slices.Index([]record.Outcome{record.Wrong}, f.Outcome) }
	sorted := slices.SortedStableFunc(slices.Values(failures), func(a, b Failure) int { return cmp.Or(rank(b)-rank(a), a.Lines-b.Lines) })
	return pool.GroupBy(sorted, func(f Failure) [4]string { return [4]string{f.Driver, f.Backend, string(f.Outcome), f.Shape} })
}

// New reports a search that started from seed.
func New(seed uint64, targets []Target, failures []Failure) *page.Document {
	tried, failing := 0, len(failures)
	for _, t := range targets {
		tried, failing = tried+t.Kernels, failing+len(t.Unreduced)
	}
	groups := group(failures)
	doc := &page.Document{Title: fmt.Sprintf("PASS: no failure in %s (--seed %d)", view.Plural(tried, "generated kernel"), seed), Tone: page.Good}
	if len(failures) > 0 {
		doc.Title, doc.Tone = fmt.Sprintf("FAIL: %d of %s failed (--seed %d)", failing, view.Plural(tried, "generated kernel"), seed), page.Bad
	}

	searched := view.Map(targets, describe)
	table := page.NewTable("group", "driver", "backend", "seed", "outcome", "lines", "reason", "reproducer")
	listed := []groupedFailure{}
	var summaries []string
	for i, g := range groups {
		summaries = append(summaries, summarize(g))
		for _, f := range g {
			listed = append(listed, groupedFailure{f, i + 1})
			table.Add(page.CountCell(i+1), page.TextCell(f.Driver), page.TextCell(f.Backend), page.TextCell(strconv.FormatUint(f.Seed, 10)),
				page.TextCell(string(f.Outcome)), page.CountCell(f.Lines), page.TextCell(f.Reason), page.TextCell(f.Reproducer))
		}
	}
	doc.AddDigest("Failures, grouped by how they reduced", 1, page.List(summaries))
	doc.AddDigest("Searched", 1, page.List(searched))
	doc.Add("Searched", page.List(searched))
	doc.Add("Failures", table)
	for i, g := range groups {
		doc.Add(fmt.Sprintf("Group %d", i+1), page.Paragraph(summaries[i]), page.Code(strings.ReplaceAll(g[0].Kernel, "\t", "    ")))
	}
	if len(groups) > 0 {
		doc.Next = page.Step{Purpose: "To build the first reproducer, whose kernel.txt holds the reduced kernel", Command: []string{"make", "-C", groups[0][0].Reproducer}}
	}
	doc.CSV = func() *page.Table { return table }
	doc.JSON = func(e *json.Encoder) error {
		return e.Encode(struct {
			Seed     uint64           `json:"seed"`
			Kernels  int              `json:"kernels"`
			Failures []groupedFailure `json:"failures"`
			Searched []Target         `json:"searched"`
		}{seed, tried, listed, targets})
	}
	return doc
}

func describe(t Target) string {
	text := fmt.Sprintf("%s: %s, %s", t.Driver, view.Plural(t.Kernels, "kernel"), view.DeviceText(t.Device))
	if len(t.Unreduced) > 0 {
		text += fmt.Sprintf("; no time to reduce %s, such as --seed %d", view.Plural(len(t.Unreduced), "failure"), t.Unreduced[0])
	}
	return text
}

// summarize speaks of a group by its shortest kernel.
func summarize(g []Failure) string {
	f := g[0]
	text := fmt.Sprintf("%s: %s; %s", f.Driver, f.Reason, view.Plural(f.Lines, "line"))
	if len(g) > 1 {
		text += fmt.Sprintf(", and %d more alike", len(g)-1)
	}
	if len(f.RightOn) > 0 {
		text += "; right on " + strings.Join(f.RightOn, ", ")
	}
	if len(f.FailsOn) > 0 {
		text += "; also fails on " + strings.Join(f.FailsOn, ", ")
	}
	return text + "; in " + f.Reproducer
}
