package verdict

import (
	"math"
	"slices"

	"github.com/accelbench/accelbench/report/record"
)

// A match is a row while it is being judged.
type match struct {
	Row
	// old and new hold the samples run by run.
	old, new []part
	// unusable is set when a sample is negative or not finite, and so has no ratio.
	unusable bool
}

type part struct {
	run     *record.Run
	samples []float64
}

type rowKey struct {
	Subject
	unit string
}

// matchRows lines up the results of both sides.
func (c *comparer) matchRows() []*match {
	var matches []*match
	index := map[rowKey]*match{}
	listed := map[Subject]bool{}
	find := func(subject Subject, unit string, exact bool) *match {
		m := index[rowKey{subject, unit}]
		if m == nil {
			m = &match{Row: Row{Subject: subject, Unit: unit, Exact: exact}}
			index[rowKey{subject, unit}], listed[subject] = m, true
			matches = append(matches, m)
		}
		return m
	}
	runs := slices.Concat(c.old, c.new)
	for i, run := range runs {
		for j := range run.Results {
			if r := &run.Results[j]; r.Outcome == record.OK {
				find(c.apart.subject(run, r.Name, r.Package), r.Unit, r.Exact).add(i < len(c.old), run, r)
			}
		}
	}
	// A benchmark that did not work has no units of its own. Its outcome stands
	// for every unit that it has elsewhere, and makes a row only if there is none.
	// A check that did not work is judged as a finding.
	for _, run := range runs {
		for _, f := range run.Findings {
			listed[c.apart.subject(run, f.Name, "")] = true
		}
	}
	for _, run := range runs {
		for j := range run.Results {
			if r := &run.Results[j]; r.Outcome != record.OK {
				if subject := c.apart.subject(run, r.Name, r.Package); !listed[subject] {
					find(subject, r.Unit, r.Exact)
				}
			}
		}
	}
	for _, m := range matches {
		m.Old, m.New = pool(m.old, c.oldEndings.of(m.Subject), &c.oldSorter), pool(m.new, c.newEndings.of(m.Subject), &c.newSorter)
		m.Ratio, m.Low, m.High = math.NaN(), math.NaN(), math.NaN()
		if m.comparable() {
			m.Ratio = ratio(m.Old.Median, m.New.Median)
		}
	}
	return matches
}

func (m *match) add(isOld bool, run *record.Run, r *record.Result) {
	m.HigherIsBetter = m.HigherIsBetter || r.HigherIsBetter
	m.Exact = m.Exact && r.Exact
	m.unusable = m.unusable || slices.ContainsFunc(r.Samples, func(v float64) bool { return !(v >= 0 && v <= math.MaxFloat64) })
	if isOld {
		m.old = append(m.old, part{run, r.Samples})
	} else {
		m.new = append(m.new, part{run, r.Samples})
	}
}

// pool sums up one side of a row. A fault in any run outweighs the others' samples.
func pool(parts []part, fault Measurement, s *sorter) Measurement {
	if len(parts) == 0 || faulty(fault) {
		fault.Median = math.NaN()
		return fault
	}
	samples := slices.Clip(parts[0].samples)
	for _, p := range parts[1:] {
		samples = append(samples, p.samples...)
	}
	return Measurement{Run: parts[0].run, Outcome: record.OK, Median: s.median(samples), Samples: samples}
}

// comparable reports whether both sides have samples with a ratio.
func (m *match) comparable() bool {
	return len(m.Old.Samples) > 0 && len(m.New.Samples) > 0 && !m.unusable
}

// constant reports whether all the samples of both sides are equal.
func (m *match) constant() bool {
	differs := func(v float64) bool { return v != m.Old.Samples[0] }
	return !slices.ContainsFunc(m.Old.Samples, differs) && !slices.ContainsFunc(m.New.Samples, differs)
}
