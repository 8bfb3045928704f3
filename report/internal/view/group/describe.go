package group

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/wrap"
)

const (
	// A sentence stays readable with this many values of a key, and this much evidence.
	maxValues, maxDetail = 3, 110
)

// describe writes the sentence for members, with their names and keys.
func (s Set) describe(members []Item) string {
	first := members[0]
	text, keys := s.subject(members)+": "+view.Join(" ", amount(members), first.What, first.inUnit()), view.ParameterText(first.Name)
	if first.culprit != "" {
		text += " in " + s.Share(members) + ", with " + first.culprit
	} else if len(members) > 1 {
		text = view.Join(", ", text+" in "+s.Share(members), s.condition(members))
	} else if keys != "" {
		text += " with " + keys
	}
	detail := wrap.Cut(first.Detail, maxDetail)
	switch {
	case len(members) > 1 && first.Moved:
		detail = ""
		if typical := amount(members[len(members)/2:][:1]); len(members) > 4 && first.size() > 1.5*members[len(members)-1].size() && typical != "" {
			detail = "typically " + typical
		}
	case detail != "" && slices.ContainsFunc(members, func(i Item) bool { return i.Detail != first.Detail }):
		detail = "for example, " + detail
	}
	return view.Join(" ", text, view.Parenthesised(view.Join("; ", first.Remark, detail)))
}

// relatives returns the names of all items in the members' cases.
func (s Set) relatives(members []Item) []string {
	return slices.Concat(view.Map(view.Distinct(view.Map(members, Item.kin)), func(k kin) []string { return s.names[k] })...)
}

// Share counts members among their relatives, as in "2 benchmarks, 3 of 16 checks".
func (s Set) Share(members []Item) string {
	return strings.Join(view.Map(pool.GroupBy(members, func(i Item) bool { return i.Check }), func(kind []Item) string {
		noun, all := map[bool]string{false: "benchmark", true: "check"}[kind[0].Check], len(s.relatives(kind))
		if all <= len(kind) {
			return view.Plural(len(kind), noun)
		}
		return fmt.Sprintf("%d of %s", len(kind), view.Plural(all, noun))
	}), ", ")
}

// condition returns the key that best sets members apart from their relatives, as in "all with memory=svm" or "none with touch=yes".
func (s Set) condition(members []Item) (text string) {
	relatives := s.relatives(members)
	fewest := len(relatives)
	for _, p := range view.Parameters(members[0].Name) {
		valueOf := func(name string) string { return view.ValueOf(name, p.Key) }
		own := view.Distinct(view.Map(members, func(i Item) string { return valueOf(i.Name) }))
		others := view.Filter(view.Map(relatives, valueOf), func(value string) bool { return !slices.Contains(own, value) })
		opening, values := "all with ", own
		if len(own) > maxValues {
			opening, values = "none with ", view.Distinct(others)
		}
		if meet := len(relatives) - len(others); meet < fewest && len(values) <= maxValues && !slices.Contains(values, "") {
			text, fewest = opening+strings.TrimSuffix(p.Text, p.Value)+view.Series(values, " or "), meet
		}
	}
	return text
}

// subject names the case, family or families of members, and where they ran.
func (s Set) subject(members []Item) string {
	names := view.Distinct(view.Map(members, func(i Item) string { return view.CaseName(i.Name) }))
	if len(names) > 2 {
		names = view.Distinct(view.Map(names, view.FamilyName))
	}
	slices.Sort(names)
	f := members[0].family()
	text := view.Join(" on ", view.Series(view.FirstLines(names, 8), " and "), view.Join(" ", f.backend, f.place.Driver, f.place.Device))
	if !s.ManyPackages {
		return text
	}
	return view.Join(" in ", text, f.place.Package)
}

// amount says how far sorted members moved, as in "2.4 to 3.2 times" or "26%".
func amount(members []Item) string {
	largest, smallest := members[0], members[len(members)-1]
	if largest.size() == 0 || math.IsInf(largest.size(), 0) {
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
