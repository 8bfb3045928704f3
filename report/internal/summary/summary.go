// Package summary pools runs by driver and device, and reduces each benchmark to a few figures.
package summary

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/montanaflynn/stats"
	"golang.org/x/perf/benchmath"

	"github.com/accelbench/accelbench/internal/harness"
	"github.com/accelbench/accelbench/report/record"
)

// Confidence is the least chance that an interval holds the true median.
const Confidence = 0.95

// A Summary has one row for each name, unit, package and source, in the order first seen.
type Summary struct {
	Sources   []*Source
	Rows      []*Row
	Findings  []*Finding
	variables []string
}

// A Row is a pooled result. Its figures are NaN where the samples give none.
type Row struct {
	record.Result
	Source            *Source
	Median, Low, High float64
	// Spread is the interquartile range as a fraction of the median.
	Spread float64
}

// A Finding is the gravest answer that a source's runs gave.
type Finding struct {
	record.Finding
	Source *Source
}

// Of summarises runs, which it leaves unchanged.
func Of(runs []*record.Run) *Summary {
	type key struct {
		source          *Source
		name, pkg, unit string
	}
	s := &Summary{variables: steeringVariables(runs)}
	results := map[key][]*record.Result{}
	findings := map[key][]*record.Finding{}
	var resultOrder, findingOrder []key
	for _, run := range runs {
		byBackend := map[string]*Source{}
		sourceOf := func(name string) *Source {
			backend := record.Key(name, "backend")
			if byBackend[backend] == nil {
				byBackend[backend] = s.sourceOf(run, name)
			}
			if !harness.IsControl(name) {
				byBackend[backend].ControlsOnly = false
			}
			return byBackend[backend]
		}
		for i, r := range run.Results {
			k := key{sourceOf(r.Name), r.Name, r.Package, r.Unit}
			if results[k] = append(results[k], &run.Results[i]); len(results[k]) == 1 {
				resultOrder = append(resultOrder, k)
			}
		}
		for i, f := range run.Findings {
			k := key{source: sourceOf(f.Name), name: f.Name}
			if findings[k] = append(findings[k], &run.Findings[i]); len(findings[k]) == 1 {
				findingOrder = append(findingOrder, k)
			}
		}
	}
	rank := map[bool]int{false: 0, true: 1}
	slices.SortStableFunc(s.Sources, func(a, b *Source) int { return rank[a.ControlsOnly] - rank[b.ControlsOnly] })
	distinguish(s.Sources)
	for _, k := range resultOrder {
		s.Rows = append(s.Rows, newRow(poolResults(results[k]), k.source))
	}
	for _, k := range findingOrder {
		s.Findings = append(s.Findings, &Finding{poolFindings(findings[k]), k.source})
	}
	return s
}

// poolResults lets no good run hide a fault: a benchmark that was wrong once has no time.
func poolResults(results []*record.Result) record.Result {
	gravity := func(r *record.Result) int {
		if r.Outcome.Bad() {
			return 2
		}
		return slices.Index([]record.Outcome{record.Unsupported, record.OK}, r.Outcome)
	}
	pooled := *slices.MaxFunc(results, func(a, b *record.Result) int { return cmp.Compare(gravity(a), gravity(b)) })
	pooled.Samples = nil
	alike := 0
	for _, r := range results {
		if r.Outcome == pooled.Outcome {
			alike++
			pooled.Samples = append(pooled.Samples, r.Samples...)
		}
	}
	if alike < len(results) {
		pooled.Reason = qualify(pooled.Reason, string(pooled.Outcome), alike, len(results))
	}
	return pooled
}

func poolFindings(findings []*record.Finding) record.Finding {
	gravity := func(f *record.Finding) int {
		return slices.Index([]record.Status{record.NotChecked, record.Pass, record.Info, record.Fail}, f.Status)
	}
	pooled := *slices.MaxFunc(findings, func(a, b *record.Finding) int { return cmp.Compare(gravity(a), gravity(b)) })
	alike := 0
	for _, f := range findings {
		if f.Status == pooled.Status && (f.Value == pooled.Value || pooled.Varies) {
			alike++
		}
	}
	if alike < len(findings) {
		pooled.Detail = qualify(pooled.Detail, "this answer", alike, len(findings))
	}
	return pooled
}

func qualify(text, what string, some, all int) string {
	share := fmt.Sprintf("%s in %d of %d runs", what, some, all)
	if text == "" {
		return share
	}
	return text + " (" + share + ")"
}

func newRow(result record.Result, source *Source) *Row {
	nan := math.NaN()
	row := &Row{Result: result, Source: source, Median: nan, Low: nan, High: nan, Spread: nan}
	median, err := stats.Median(row.Samples)
	if err != nil {
		return row
	}
	row.Median = median
	// The interval lies between two order statistics, and so assumes no distribution.
	row.Low, row.High = Interval(row.Samples)
	lower, lowerErr := stats.Percentile(row.Samples, 25)
	upper, upperErr := stats.Percentile(row.Samples, 75)
	switch {
	case len(row.Samples) < 2 || lowerErr != nil || upperErr != nil:
	case upper == lower:
		row.Spread = 0
	case median != 0:
		row.Spread = (upper - lower) / math.Abs(median)
	}
	return row
}

// Interval returns the interval of the samples' median, or NaNs if they are too few.
func Interval(samples []float64) (low, high float64) {
	if len(samples) > 0 {
		sample := benchmath.NewSample(slices.Clone(samples), &benchmath.DefaultThresholds)
		if interval := benchmath.AssumeNothing.Summary(sample, Confidence); !math.IsInf(interval.Hi-interval.Lo, 0) {
			return interval.Lo, interval.Hi
		}
	}
	return math.NaN(), math.NaN()
}

// Measured reports whether the row has a median.
func (r *Row) Measured() bool { return !math.IsNaN(r.Median) }
