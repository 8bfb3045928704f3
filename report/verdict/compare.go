package verdict

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/stats"
	"github.com/accelbench/accelbench/report/record"
)

// Compare judges every row and finding of new against old. Each side is one run,
// or several that stand for the same thing. It does not modify the runs.
func Compare(old, new []*record.Run, options Options) (*Comparison, error) {
	if !(options.Threshold >= 0) || math.IsInf(options.Threshold, 0) {
		return nil, fmt.Errorf("the threshold must be a finite number that is not negative, not %v", options.Threshold)
	}
	c := matchRows(old, new)
	method, drift := c.test(options)
	result, err := c.comparison()
	if err != nil {
		return nil, err
	}
	result.Threshold, result.Method, result.Drift = options.Threshold, method, math.Expm1(drift)
	result.Warnings = slices.Concat(result.Warnings, GuessWarnings(result.Rows), c.warnings(result))
	result.Conclude(c.old, c.new, options)
	return result, nil
}

// test gives a verdict to each row that has samples on both sides.
func (c *matching) test(options Options) (method Method, drift float64) {
	paired := pool.Paired(c.old, c.new)
	var noisy []*match
	canFail := 0
	for _, m := range slices.Concat(c.rows, c.controls) {
		m.Threshold = pool.Threshold(m.Unit, options.ThresholdOf(m.Name))
		m.Old.Median, m.New.Median = stats.Median(m.Old.Samples), stats.Median(m.New.Samples)
		switch {
		case m.Verdict != "" || m.control && !m.comparable():
			continue
		case m.unusable && m.Exact && m.constant():
			m.Verdict, m.Ratio, m.Low, m.High = Same, 1, 1, 1
			continue
		case m.unusable:
			m.Verdict, m.Reason = Undecided, "a negative or infinite value has no ratio; compare the values by eye"
			continue
		case m.Exact:
			m.judgeExact()
			m.doubtGuess()
			continue
		case paired:
			m.estimatePaired()
		default:
			m.estimateSeparate()
		}
		if m.Ratio = math.Exp(m.estimate.Size); !m.control {
			noisy = append(noisy, m)
		}
		if !m.control && !m.Advisory && !m.constant() {
			canFail++
		}
	}
	if method = Paired; !paired {
		method, drift = c.addRunEffects(noisy)
	}
	for _, m := range noisy {
		m.Decide(m.estimate, canFail)
		if (m.Verdict == Slower || m.Verdict == Faster) && !m.Secondary && m.series.Drifts() {
			m.Reason = c.table.Counts(oldSide, m.series.Subject).Moved(c.table.Counts(newSide, m.series.Subject), m.Verdict == Slower, m.Threshold)
		}
	}
	return method, drift
}

func (c *matching) warnings(result *Comparison) []string {
	var warnings []string
	if result.Method == SamplesOnly && slices.ContainsFunc(c.rows, func(m *match) bool { return m.comparable() && m.series.Drifts() }) {
		warnings = append(warnings, fmt.Sprintf("drift is unknown: with no controls and under %d timed benchmarks, a change in the machine looks like a change in the code", fewestRows))
	}
	if old, new := c.old[0].Counter, c.new[0].Counter; old != new && old != "" && new != "" {
		warnings = append(warnings, fmt.Sprintf("counts are not compared, since the old side's are by %s and the new side's by %s", old, new))
	}
	// The names match only because their suffixes were dropped, so the user has to be told.
	for _, d := range result.Differences {
		if d.What == "gomaxprocs" && d.Old != "" && d.New != "" {
			warnings = append(warnings, fmt.Sprintf("GOMAXPROCS differs: %s on the old side and %s on the new", d.Old, d.New))
		}
	}
	if !c.scope.Drivers {
		for _, s := range []pool.Runs{c.old, c.new} {
			if labels := s.Labels(); len(labels) > 1 {
				warnings = append(warnings, "one side pools runs of different drivers: "+strings.Join(labels, ", "))
			}
		}
	}
	return warnings
}
