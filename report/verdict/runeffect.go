package verdict

import (
	"maps"
	"math"
	"slices"

	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/stats"
	"github.com/accelbench/accelbench/report/record"
)

// This file measures what separate runs add to a row's change, beyond the noise of its samples.

const (
	// fewestRows is the least number of timed benchmarks from which the scatter of all is estimated.
	fewestRows = 10
	// unseenShare is the run effect, as a share of a round's spread, that a row can have while the others have none, as when
	// another tenant holds the shared cache for a whole run. It is what the tail of the study's unchanged runs shows.
	unseenShare = 0.3
)

// addRunEffects completes the estimates of the timed rows. It returns how it knew, and how far the machine moved.
func (c *matching) addRunEffects(rows []*match) (Method, float64) {
	method, drift := SamplesOnly, pool.Drift{}
	for _, m := range c.controls {
		if e := m.estimate; m.comparable() && drift.Observe(m.Name, m.Unit, max(math.Abs(e.Size)-e.ownMargin((1-stats.Confidence)/2), 0)) {
			method = ByControls
		}
	}
	others := witnesses(rows)
	// Without controls, what moved most rows alike is taken for the machine.
	common := 0.0
	if method == SamplesOnly && len(others) >= fewestRows {
		method, common = ByRows, medianOf(others, func(m *match) float64 { return m.worse(m.estimate.Size) })
		drift.CPU = math.Abs(common)
	}
	// Most rows did not change, so their scatter shows how many times its own error a row moves from run to run.
	scatter := math.Inf(1)
	if len(others) >= fewestRows {
		scatter = stats.MADScale * medianOf(others, func(m *match) float64 {
			if distance := math.Abs(m.worse(m.estimate.Size) - common); distance > 0 {
				return distance / m.estimate.Error
			}
			return 0
		})
	}

	runs := (1/float64(len(c.old)) + 1/float64(len(c.new))) / 2
	allowance := pool.MethodAllowance(slices.Concat(c.old, c.new))
	for _, m := range rows {
		if !m.series.Drifts() {
			continue
		}
		e := &m.estimate
		effect := 0.0
		switch seen := e.Error * math.Sqrt(max(scatter*scatter-1, 0)); {
		case e.Error == 0:
		case method == ByControls:
			// A round redraws all that a run does, so a run's effect is at most a round's spread, however many rows the driver changed.
			spread := m.spread * math.Sqrt(runs)
			effect = min(max(seen, unseenShare*spread), spread)
		case method == ByRows:
			effect = seen
		}
		if effect > e.RunError {
			e.RunError, e.RunFreedom = effect, 0
		}
		e.Drift, e.Allowance = drift.Of(record.Key(m.Name, "backend")), allowance
	}
	return method, drift.CPU
}

// witnesses returns one row for each benchmark that follows the machine: its time, if it has one. Its other units are no further evidence.
func witnesses(rows []*match) []*match {
	chosen := map[Subject]*match{}
	for _, m := range rows {
		if m.series.Drifts() && !m.Secondary && m.estimate.Freedom > 0 && (chosen[m.Subject] == nil || m.Unit == record.Seconds) {
			chosen[m.Subject] = m
		}
	}
	return slices.Collect(maps.Values(chosen))
}

func medianOf(rows []*match, value func(*match) float64) float64 {
	values := make([]float64, len(rows))
	for i, m := range rows {
		values[i] = value(m)
	}
	return stats.Median(values)
}
