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
	// A sentence stays readable with this many conditions, and this many values in each.
	maxConditions, maxValues = 2, 3
	maxDetail                = 110
)

// describe writes the sentence for members, with their names and keys.
func (s Set) describe(members []Item) string {
	first := members[0]
	text, keys := s.subject(members)+": "+view.Join(" ", amount(members), first.whatIn(nil)), view.ParameterText(first.Name)
	if first.culprit != "" {
		text += " in " + s.Share(members) + ", with " + first.culprit
	} else if len(members) > 1 {
		text = view.Join(", ", text+" in "+s.Share(members), strings.Join(s.conditions(members), " and "))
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

// conditions returns what sets members apart from most of their relatives, as in "all with memory=svm" or "none with touch=yes".
func (s Set) conditions(members []Item) (texts []string) {
	names := view.Map(members, func(i Item) string { return i.Name })
	for rest := s.relatives(members); len(texts) < maxConditions; {
		text, kept := "", rest
		for _, p := range view.Parameters(names[0]) {
			valueOf := func(name string) string { return view.ValueOf(name, p.Key) }
			own := view.Distinct(view.Map(names, valueOf))
			meet := view.Filter(rest, func(name string) bool { return slices.Contains(own, valueOf(name)) })
			opening, values := "all with ", own
			if len(own) > maxValues {
				opening, values = "none with ", view.Filter(view.Distinct(view.Map(rest, valueOf)), func(value string) bool { return !slices.Contains(own, value) })
			}
			if len(meet) < len(kept) && len(values) <= maxValues && !slices.Contains(values, "") {
				text, kept = opening+strings.TrimSuffix(p.Text, p.Value)+view.Series(values, " or "), meet
			}
		}
		if text == "" {
			break
		}
		texts, rest = append(texts, text), kept
	}
	return texts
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
