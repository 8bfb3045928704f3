package explain

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/accelbench/accelbench/report/evidence"
	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

// A change is an amount for each operation, under the old driver and the new.
type change struct {
	name     string
	old, new float64
	// library and unnamed are those of a function.
	library string
	unnamed bool
	// unit is that of a total, where the lines of a table differ in it.
	unit string
}

func (c change) growth() float64 { return c.new - c.old }

const (
	instructions  = "instructions/op"
	deviceSeconds = "device-" + record.Seconds
)

// costs sets the profiles of two drivers side by side. Each list has the largest growth first.
type costs struct {
	// unit is that of functions and libraries: instructions if they were counted, and otherwise the time by sampling.
	unit                 string
	functions, libraries []change
	sampled, syscalls    []change
	// These are zero if they were not measured. totals holds those that were.
	time, waiting, others, device, steps, calls, faults change
	totals                                              []change
	code                                                []change
}

// costsOf divides the time of the paired runs by the profiles' shares. They were taken at other moments, and so their own times would not add up to it.
func costsOf(profiles evidence.Pair[evidence.Profile], rows []*verdict.Row) (c costs) {
	old, new := profiles[0], profiles[1]
	add := func(name, unit string, old, new float64) change {
		c.totals = append(c.totals, change{name: name, old: old, new: new, unit: unit})
		return c.totals[len(c.totals)-1]
	}
	c.time = add("time", record.Seconds, rows[0].Old.Median, rows[0].New.Median)
	if old.Timed && new.Timed {
		add("calling thread working", record.Seconds, c.time.old*(1-old.Waiting), c.time.new*(1-new.Waiting))
		c.waiting = add("calling thread waiting", record.Seconds, c.time.old*old.Waiting, c.time.new*new.Waiting)
		const noticeable = 0.2 // Go's own threads can take a tenth.
		if max(old.Others, new.Others) > noticeable {
			c.others = add("other threads working", record.Seconds, c.time.old*old.Others, c.time.new*new.Others)
		}
	}
	for _, row := range rows {
		if row.Unit == deviceSeconds && !math.IsNaN(row.Ratio) {
			c.device = add("on the device, by its timer", record.Seconds, row.Old.Median, row.New.Median)
		}
	}
	if old.Samples != nil && new.Samples != nil {
		c.sampled = poolSmall(matchFunctions(scaled(old.Samples, c.time.old), scaled(new.Samples, c.time.new)), c.time)
		c.unit, c.functions = record.Seconds, c.sampled
	}
	if old.Instructions != nil && new.Instructions != nil {
		c.unit, c.functions = instructions, matchFunctions(old.Instructions, new.Instructions)
		c.steps = add("instructions", "", sum(old.Instructions), sum(new.Instructions))
	}
	c.libraries = byLibrary(c.functions)
	if old.Syscalls != nil && new.Syscalls != nil {
		c.syscalls = match(old.Syscalls, new.Syscalls)
		c.calls = add("system calls", "", sum(old.Syscalls), sum(new.Syscalls))
	}
	if old.Timed && new.Timed {
		// The first touches of a batch would otherwise show as a ten-thousandth of a fault.
		c.faults = add("page faults", "", math.Round(old.Faults*100)/100, math.Round(new.Faults*100)/100)
	}
	for _, unit := range slices.Sorted(maps.Keys(new.Code)) {
		if before, ok := old.Code[unit]; ok {
			c.code = append(c.code, add("kernel's "+unit, unit, before, new.Code[unit]))
		}
	}
	return c
}

func sum[K comparable](amounts map[K]float64) (all float64) {
	for _, n := range slices.Sorted(maps.Values(amounts)) {
		all += n
	}
	return all
}

// scaled returns the amounts in proportion, so that they add up to whole.
func scaled(amounts map[evidence.Function]float64, whole float64) map[evidence.Function]float64 {
	factor, parts := whole/sum(amounts), map[evidence.Function]float64{}
	for f, n := range amounts {
		parts[f] = n * factor
	}
	return parts
}

func match(old, new map[string]float64) (changes []change) {
	for _, name := range pool.Keys(old, new) {
		changes = append(changes, change{name: name, old: old[name], new: new[name]})
	}
	return byGrowth(changes)
}

// matchFunctions pairs functions by their symbols and their libraries' stems. A library goes by its newer name.
func matchFunctions(old, new map[evidence.Function]float64) (changes []change) {
	files := map[string]string{}
	amounts := map[evidence.Function]evidence.Pair[float64]{}
	for side, counts := range []map[evidence.Function]float64{old, new} {
		for f, n := range counts {
			stem := evidence.LibraryStem(f.Library)
			files[stem], f.Library = f.Library, stem
			pair := amounts[f]
			pair[side] += n
			amounts[f] = pair
		}
	}
	for f, pair := range amounts {
		changes = append(changes, change{f.Symbol, pair[0], pair[1], files[f.Library], f.Unnamed, ""})
	}
	return byGrowth(changes)
}

// poolSmall adds up, for each library, the functions whose few samples would show only noise.
func poolSmall(functions []change, whole change) []change {
	const least = 0.01
	small := func(f change) bool { return f.old < least*whole.old && f.new < least*whole.new }
	kept := view.Filter(functions, func(f change) bool { return !small(f) })
	for _, library := range byLibrary(view.Filter(functions, small)) {
		kept = append(kept, change{name: "(other functions)", old: library.old, new: library.new, library: library.name})
	}
	return byGrowth(kept)
}

func byLibrary(functions []change) []change {
	old, new := map[string]float64{}, map[string]float64{}
	for _, f := range functions {
		old[f.library] += f.old
		new[f.library] += f.new
	}
	return match(old, new)
}

func byGrowth(changes []change) []change {
	slices.SortFunc(changes, func(a, b change) int {
		return cmp.Or(cmp.Compare(b.growth(), a.growth()), cmp.Compare(b.new, a.new), cmp.Compare(a.name, b.name), cmp.Compare(a.library, b.library))
	})
	return changes
}

// unmatched reports whether f has no name, and may be one of the old build's functions at another offset.
func unmatched(f change, all []change) bool {
	return f.unnamed && f.old*f.new == 0 && slices.ContainsFunc(all, func(other change) bool {
		return other.unnamed && other.library == f.library && other.old*other.new == 0 && (other.old == 0) != (f.old == 0)
	})
}
