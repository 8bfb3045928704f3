// Package pool is the model of runs that report, compare, history and fleet share.
// It decides what the same driver and the same kind of device are, which results
// pool into one series, which settings differ, how far the controls drifted, and
// what a unit means.
//
// It does not say whether anything changed: packages verdict, trend and fleet test
// its series. Nothing here modifies a run, and results may share memory with the runs.
package pool

import (
	"maps"
	"slices"

	"github.com/accelbench/accelbench/report/record"
)

// Runs are runs that stand for one thing, such as a side of a comparison, a version or a node.
type Runs []*record.Run

// Partial reports whether any run was cut short.
func (runs Runs) Partial() bool {
	return slices.ContainsFunc(runs, func(r *record.Run) bool { return r.Partial })
}

// Labels returns the user's names for the runs' drivers, sorted and once each.
func (runs Runs) Labels() []string {
	return runs.distinct(func(r *record.Run) string { return r.Label })
}

func (runs Runs) distinct(of func(*record.Run) string) []string {
	values := make([]string, len(runs))
	for i, run := range runs {
		values[i] = of(run)
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// Paired reports whether each run was interleaved with exactly one run of the other side.
func Paired(old, new Runs) bool {
	pair := func(r *record.Run) string { return r.Pair }
	pairs := old.distinct(pair)
	return len(pairs) > 0 && pairs[0] != "" && len(pairs) == len(old) && len(old) == len(new) &&
		slices.Equal(pairs, new.distinct(pair))
}

// LockStep reports whether the sides are those of ab, which asks the same of both drivers.
func LockStep(old, new Runs) bool { return Paired(old, new) && !old[0].Interleaved }

// CaseOf returns the first description that the runs give of the named row's case, or the zero Case.
func CaseOf(name string, runs ...*record.Run) record.Case {
	name = record.CaseOf(name)
	for _, run := range runs {
		if at := slices.IndexFunc(run.Cases, func(c record.Case) bool { return c.Name == name }); at >= 0 {
			return run.Cases[at]
		}
	}
	return record.Case{}
}

// GroupBy gathers the items that share a key, in the order in which the keys first appear.
func GroupBy[T any, K comparable](items []T, key func(T) K) [][]T {
	var groups [][]T
	index := map[K]int{}
	for _, item := range items {
		k := key(item)
		at, known := index[k]
		if !known {
			at, index[k], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], item)
	}
	return groups
}

// Keys returns the keys that either map has, in order.
func Keys[A, B any](a map[string]A, b map[string]B) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b)))))
}
