package group

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/verdict"
	"github.com/accelbench/accelbench/report/wrap"
)

const (
	// A sentence stays readable with this many conditions, and this many values in each.
	maxConditions, maxValues = 2, 3
	maxDetail                = 110
)

// describe writes the sentence for members, which it sets against their relatives.
func describe(members, relatives []Item) string {
	first := members[0]
	text := subject(members) + ": " + view.Join(" ", amount(members), first.What)
	if len(members) == 1 {
		if keys := view.ParameterText(first.Name); keys != "" {
			text += " with " + keys
		}
	} else {
		text += " " + scopeOf(members, relatives).text(members)
	}
	detail := wrap.Cut(first.Detail, maxDetail)
	switch {
	case len(members) > 1 && first.Ratio != 0:
		detail = ""
		if typical := members[len(members)/2]; len(members) > 4 && first.size() > 1.5*members[len(members)-1].size() && amount([]Item{typical}) != "" {
			detail = "typically " + amount([]Item{typical})
		}
	case detail != "" && slices.ContainsFunc(members, func(i Item) bool { return i.Detail != first.Detail }):
		detail = "for one: " + detail
	}
	return view.Join(" ", text, view.Parenthesised(view.Join("; ", first.Remark, detail)))
}

// subject names the case, family or families of members, and where they ran.
func subject(members []Item) string {
	names := view.Distinct(view.Map(members, func(i Item) string { return view.CaseName(i.Name) }))
	if len(names) > 2 {
		names = view.Distinct(view.Map(names, view.FamilyName))
	}
	slices.Sort(names)
	f := members[0].family()
	text := view.Join(" on ", series(view.FirstLines(names, 8), " and "), view.Join(" ", f.backend, f.place.Driver, f.place.Device))
	return view.Join(" in ", text, f.place.Package)
}

// amount says how far sorted members moved, as in "2.4 to 3.2 times" or "26%".
func amount(members []Item) string {
	largest, smallest := members[0], members[len(members)-1]
	if largest.Ratio == 0 || math.IsInf(largest.size(), 0) {
		return ""
	}
	number, unit := func(i Item) string { return digits(i.size()) }, " times"
	// A little under twofold would round to "100%".
	if largest.size() < 1.995 {
		number, unit = func(i Item) string { return digits(100*math.Abs(i.Ratio-1)) + "%" }, ""
	} else if smallest.size() < 1.1 {
		number = func(i Item) string { return view.FormatNumber(i.size()) }
	}
	return strings.Join(slices.Compact([]string{number(smallest), number(largest)}), " to ") + unit
}

// digits keeps two significant digits, or all those before the point.
func digits(v float64) string {
	if v >= 10 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', 2, 64)
}

// A condition holds for the items whose key has one of some values.
type condition struct {
	key string
	// values are those of the members, and others those that only their relatives have.
	values, others []string
}

func valueOf(i Item, key string) (string, bool) {
	for _, p := range view.Parameters(i.Name) {
		if p.Key == key {
			return p.Value, true
		}
	}
	return "", false
}

func (c condition) holds(i Item) bool {
	value, ok := valueOf(i, c.key)
	return ok && slices.Contains(c.values, value)
}

func (c condition) String() string {
	switch {
	case len(c.values) > maxValues:
		return "any " + c.key + " but " + series(c.others, " or ")
	case strings.Contains(c.key, " "): // The name has a bare value there, and no key.
		return series(c.values, " or ")
	}
	return c.key + "=" + series(c.values, " or ")
}

// A scope is the conditions that all of a group's members meet, and most other items of their cases do not.
type scope struct {
	conditions []condition
	// inside are the other items that meet the conditions too, and outside those that do not.
	inside, outside []Item
}

func scopeOf(members, relatives []Item) scope {
	names, cases := map[string]bool{}, map[string]bool{}
	for _, m := range members {
		names[m.Name], cases[view.CaseName(m.Name)] = true, true
	}
	var s scope
	if slices.ContainsFunc(members, func(i Item) bool { return i.family() != members[0].family() }) {
		return s
	}
	others := view.Filter(relatives, func(i Item) bool {
		// With many cases the sentence names the whole family, so it must count the whole family.
		return !names[i.Name] && (len(cases) > 2 || cases[view.CaseName(i.Name)]) && (members[0].Ratio == 0 || i.Unit == members[0].Unit)
	})
	// A benchmark counts once, and as unchanged only if all its units are.
	s.inside = view.Map(pool.GroupBy(others, func(i Item) string { return i.Name }), func(units []Item) Item {
		return slices.MinFunc(units, func(a, b Item) int { return a.rank() - b.rank() })
	})
	for range maxConditions {
		best, excluded := s.bestCondition(members)
		if len(excluded) == 0 {
			break
		}
		s.conditions, s.inside, s.outside = append(s.conditions, best), view.Filter(s.inside, best.holds), append(s.outside, excluded...)
	}
	return s
}

// bestCondition returns the short condition that all members meet and that excludes the most of the items inside.
func (s scope) bestCondition(members []Item) (best condition, excluded []Item) {
	values := func(items []Item, key string) []string {
		return view.Filter(view.Distinct(view.Map(items, func(i Item) string {
			value, _ := valueOf(i, key)
			return value
		})), func(value string) bool { return value != "" })
	}
	for _, p := range view.Parameters(members[0].Name) {
		c := condition{key: p.Key, values: values(members, p.Key)}
		fails := func(i Item) bool { return !c.holds(i) }
		out := view.Filter(s.inside, fails)
		c.others = values(out, p.Key)
		short := len(c.values) <= maxValues || len(c.others) > 0 && len(c.others) <= maxValues
		// Of two conditions that exclude as much, the one with fewer values says more.
		if short && !slices.ContainsFunc(members, fails) && (len(out) > len(excluded) || len(out) == len(excluded) && len(c.values) < len(best.values)) {
			best, excluded = c, out
		}
	}
	return best, excluded
}

// text says which items changed, as in "in all 6 rows with memory=svm; 4 others are unchanged".
func (s scope) text(members []Item) string {
	noun, n := "benchmarks", len(members)
	if members[0].Check {
		noun = "checks"
	}
	text := fmt.Sprintf("in %d %s", n, noun)
	switch {
	case len(s.inside) > 0:
		text = fmt.Sprintf("in %d of the %d %s", n, n+len(s.inside), noun)
	case len(s.conditions) > 0:
		text = fmt.Sprintf("in the %d %s", n, noun)
	}
	text = view.Join(" with ", text, strings.Join(view.Map(s.conditions, condition.String), " and "))
	if len(s.outside) > 0 && !slices.ContainsFunc(slices.Concat(s.inside, s.outside), func(i Item) bool { return i.Verdict != verdict.Same }) &&
		members[0].Verdict != verdict.Same && members[0].Verdict != verdict.Undecided {
		text += "; the rest are unchanged"
	}
	return text
}
