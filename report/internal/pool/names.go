package pool

import (
	"regexp"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/report/record"
)

// Respell returns the groups with one name for each benchmark that other tools spell in several ways, or whose devices were numbered in several.
// Names that agree already stay as they are, and the given runs are not modified.
func Respell(groups ...Runs) []Runs {
	matched := MatchDevices(slices.Concat(groups...))
	groups = mapRuns(groups, func(int, *record.Run) (run *record.Run) {
		run, matched = matched[0], matched[1:]
		return run
	})
	return unifySettings(restoreSuffixes(groups))
}

// RespellEach is Respell for runs that each stand alone.
func RespellEach(runs Runs) Runs {
	groups := make([]Runs, len(runs))
	for i := range runs {
		groups[i] = runs[i : i+1]
	}
	return slices.Concat(Respell(groups...)...)
}

// restoreSuffixes gives back the "-N" that the reader dropped from all of a run's names, where another run
// has the name with it. Either that run has several values of GOMAXPROCS, or N was part of the name, as in "SHA-256".
func restoreSuffixes(groups []Runs) []Runs {
	suffixes := map[string]bool{}
	for _, run := range slices.Concat(groups...) {
		suffixes[run.Machine["gomaxprocs"]] = true
	}
	if len(suffixes) < 2 {
		return groups
	}
	// holders gives, for each name, the suffixes that the runs which have it have lost.
	holders := map[string][]string{}
	for _, run := range slices.Concat(groups...) {
		for _, r := range run.Results {
			if procs := run.Machine["gomaxprocs"]; !slices.Contains(holders[r.Name], procs) {
				holders[r.Name] = append(holders[r.Name], procs)
			}
		}
	}
	return mapRuns(groups, func(_ int, run *record.Run) *record.Run {
		procs := run.Machine["gomaxprocs"]
		writtenElsewhere := func(r record.Result) bool {
			// A run's own "A-8" beside its "A" is another benchmark, and so is no evidence.
			others := holders[r.Name+"-"+procs]
			return len(others) > 0 && !slices.Contains(others, procs)
		}
		if procs == "" || run.Format > 0 || !slices.ContainsFunc(run.Results, writtenElsewhere) {
			return run
		}
		return renamed(run, func(name string) string { return name + "-" + procs })
	})
}

// setting matches the parts of a name that do not change what is measured: Google Benchmark's
// settings for how long to measure, and nvbench's index of the GPU.
var setting = regexp.MustCompile(`/(?:repeats|iterations|min_time|min_warmup_time):[\d.]+|/Device=\d+`)

// unifySettings gives the first group's name to benchmarks whose names differ only in settings. Where a group
// has several such benchmarks, as with two GPUs of one model, they are paired in order, and only if all groups have equally many.
func unifySettings(groups []Runs) []Runs {
	if !slices.ContainsFunc(slices.Concat(groups...), func(run *record.Run) bool {
		return run.Format == 0 && slices.ContainsFunc(run.Results, func(r record.Result) bool { return hasSetting(r.Name) })
	}) {
		return groups
	}
	// A GPU is known by its model, whatever its index.
	type bareName struct{ gpu, name string }
	// spellings holds each group's names under the name without settings.
	spellings := make([]map[bareName][]string, len(groups))
	first, ambiguous := map[bareName][]string{}, map[bareName]bool{}
	for g, runs := range groups {
		spellings[g] = map[bareName][]string{}
		for _, run := range runs {
			for _, r := range run.Results {
				if bare := (bareName{GPUOf(run), withoutSettings(r.Name)}); !slices.Contains(spellings[g][bare], r.Name) {
					spellings[g][bare] = append(spellings[g][bare], r.Name)
				}
			}
		}
		for bare, names := range spellings[g] {
			if first[bare] == nil {
				first[bare] = names
			}
			// With a name in common, the others are benchmarks that were added or removed.
			overlap := !slices.Equal(names, first[bare]) && slices.ContainsFunc(names, func(name string) bool { return slices.Contains(first[bare], name) })
			ambiguous[bare] = ambiguous[bare] || overlap || len(names) != len(first[bare])
		}
	}
	return mapRuns(groups, func(g int, run *record.Run) *record.Run {
		return renamed(run, func(name string) string {
			if bare := (bareName{GPUOf(run), withoutSettings(name)}); !ambiguous[bare] {
				return first[bare][slices.Index(spellings[g][bare], name)]
			}
			return name
		})
	})
}

func hasSetting(name string) bool {
	// The pattern is slow beside the rest of a comparison, and most names have neither of these.
	return (strings.Contains(name, ":") || strings.Contains(name, "/Device=")) && setting.MatchString(name)
}

func withoutSettings(name string) string {
	if !hasSetting(name) {
		return name
	}
	return setting.ReplaceAllString(name, "")
}

func mapRuns(groups []Runs, change func(group int, run *record.Run) *record.Run) []Runs {
	changed := make([]Runs, len(groups))
	for g, runs := range groups {
		for _, run := range runs {
			changed[g] = append(changed[g], change(g, run))
		}
	}
	return changed
}

// renamed returns a copy of the run whose results have other names.
func renamed(run *record.Run, rename func(string) string) *record.Run {
	copied := *run
	copied.Results = slices.Clone(run.Results)
	for i, r := range copied.Results {
		copied.Results[i].Name = rename(r.Name)
	}
	return &copied
}
