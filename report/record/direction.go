package record

import (
	"regexp"
	"slices"
)

// unitMetadata holds the "key=value" words of "Unit" lines, by normal unit.
type unitMetadata map[string][]string

// advisoryRole marks a unit whose rows are shown, and never fail a gate.
const advisoryRole = "role=advisory"

// Advisory declares that the rows in a unit never fail a gate.
func (w *Writer) Advisory(unit string) { w.declare(oneField(unit), advisoryRole) }

func (m unitMetadata) declare(written string, words []string) {
	name := newUnit(written).name
	for _, word := range words {
		known := word == "assume=exact" || word == "better=higher" || word == "better=lower" || word == advisoryRole
		if known && !slices.Contains(m[name], word) {
			m[name] = append(m[name], word)
		}
	}
}

// A unitMeaning says how to read a change in a unit's values.
type unitMeaning struct{ higherIsBetter, guessed, exact, advisory bool }

// meaning takes a unit that it knows nothing about for a cost, as benchstat does, and marks that as a guess.
func (m unitMetadata) meaning(u string, byName unitDirections) unitMeaning {
	meaning := unitMeaning{exact: slices.Contains(m[u], "assume=exact"), advisory: slices.Contains(m[u], advisoryRole)}
	switch {
	case slices.Contains(m[u], "better=lower"):
	case slices.Contains(m[u], "better=higher"):
		meaning.higherIsBetter = true
	default:
		d := byName.of(u)
		meaning.higherIsBetter, meaning.guessed = d == rate, d == unknownDirection
	}
	return meaning
}

// A direction is what a unit's name says about which way is better.
type direction int

const (
	unknownDirection direction = iota
	rate
	cost
)

var (
	// perTime matches anything divided by a time, such as "B/s" and "rows_per_sec".
	perTime = regexp.MustCompile(`(?i)(/|[_-]per[_-])(s|sec|second|[mµun]s|min|minute|h|hr|hour|day)$`)
	// perSimulatedTime matches what a simulation spends on a span of its own time, such as "hour/ns".
	perSimulatedTime = regexp.MustCompile(`(?i)^(sec|min|minute|h|hr|hour|day)s?(/|[_-]per[_-])[mµunpf]s$`)
	// rateWord matches the usual abbreviations of rates. A plain "ops" is left out, since it may be a count.
	rateWord = regexp.MustCompile(`(?i)(^|[_-])([qtrfpe]ps|[kmgt]?i?bps|[kmgtp]ops|[kmg]?iops|mips|gups|throughput|bandwidth|speedup|occupancy|overlap-%)$|flops$|iops$`)
	// costWord matches times, sizes, and anything spent on one operation.
	costWord = regexp.MustCompile(`(^|[_-])(sec|B|bytes)(/|$)|/op$|(?i:(^|[_-])(time|runtime|elapsed|latency|seconds|[mµun]sec)$)`)
)

func directionOf(unit string) direction {
	switch {
	case perSimulatedTime.MatchString(unit):
		return cost
	case perTime.MatchString(unit), rateWord.MatchString(unit):
		return rate
	case costWord.MatchString(unit):
		return cost
	}
	return unknownDirection
}

// unitDirections remembers the result of directionOf, which a large file would ask for on every row.
type unitDirections map[string]direction

func (known unitDirections) of(unit string) direction {
	d, ok := known[unit]
	if !ok {
		if d = directionOf(unit); len(known) < maxInterned {
			known[unit] = d
		}
	}
	return d
}
