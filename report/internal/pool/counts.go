package pool

import (
	"fmt"
	"slices"

	"github.com/accelbench/accelbench/report/internal/stats"
	"github.com/accelbench/accelbench/report/record"
)

var countUnits = [...]string{record.Instructions, record.Syscalls, record.Faults}

// IsCount reports whether a row is a count that accelbench took beside a benchmark's time.
// Another tool's row in the same unit is not advisory, and is judged as any other.
func IsCount(unit string, advisory bool) bool {
	return advisory && slices.Contains(countUnits[:], unit)
}

// Counts are what one operation of a benchmark does, in one group of runs. They are zero where it was not counted.
type Counts struct {
	// counter is the method. It is empty if the runs used several, whose counts do not compare.
	counter string
	// samples is indexed as countUnits.
	samples [len(countUnits)][]float64
}

// Counts returns the counts of a subject in one group.
func (t *Table) Counts(group int, subject Subject) (c Counts) {
	for _, s := range t.counts[subject] {
		if cell := s.Cells[group]; len(cell.Samples) > 0 {
			c.counter, c.samples[slices.Index(countUnits[:], s.Unit)] = cell.Run.Counter, cell.Samples
			if slices.ContainsFunc(cell.Parts, func(p Part) bool { return p.Run.Counter != c.counter }) {
				return Counts{}
			}
		}
	}
	return c
}

// ComparesWith reports whether both were counted in the same way.
func (c Counts) ComparesWith(other Counts) bool { return c.counter != "" && c.counter == other.counter }

// Moved describes a count that rose, or else fell, from c to new, or returns "". Every
// repeat must have moved beyond the threshold, and by half an event. A count that varies must have moved farther than it varies.
func (c Counts) Moved(new Counts, rose bool, threshold float64) string {
	for i, unit := range countUnits {
		lower, higher, word := c.samples[i], new.samples[i], "rose"
		if !rose {
			lower, higher, word = higher, lower, "fell"
		}
		if !c.ComparesWith(new) || len(lower) == 0 || len(higher) == 0 {
			continue
		}
		from, to := slices.Max(lower), slices.Min(higher)
		varies := max(from-slices.Min(lower), slices.Max(higher)-to)
		if to-from >= max(varies, 0.5) && stats.Log(to)-stats.Log(from) > stats.Limit(threshold) {
			return fmt.Sprintf("%s %s from %g to %g", unit, word, stats.Median(c.samples[i]), stats.Median(new.samples[i]))
		}
	}
	return ""
}
