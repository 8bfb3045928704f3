// Package group gathers the rows and findings that changed alike, and describes each group in a sentence.
//
// Groups come from the names and the figures alone: the package knows no case, driver or cause.
// Every change is in exactly one group, and a sentence never claims a row that is not in its group.
package group

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/report/internal/page"
	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

// An Item is one row or finding, changed or not. The unchanged ones show what sets a group apart.
type Item struct {
	verdict.Subject
	// Check is set for a finding. Unit is set for a row.
	Check bool
	Unit  string
	Change
	// Ratio is new over old for an item whose value moved, and otherwise 0.
	Ratio float64
	// Detail is the evidence, such as "2 µs → 5 µs" or a driver's error.
	Detail string
}

// A Change is what the items of a group have in common.
type Change struct {
	Verdict verdict.Verdict
	// What says what happened, as in "slower" or "now crashes". An item without it joins no group.
	What string
	// Fails is set if the change fails the gate. WasBad and Bad are set for a fault on the old and the new side.
	Fails, WasBad, Bad bool
	// Waived is set if a rule keeps the change from failing the gate.
	Waived bool
	// Minor is set for a change that is only evidence, such as a count's. It comes after all others.
	Minor bool
	// Remark qualifies the change, as in "unconfirmed".
	Remark string
}

// A Group is a set of items that changed alike.
type Group struct {
	Change
	Title string
	// Items has one item for each benchmark or check, the largest change first.
	// Of several units that moved together, it holds the one that the title speaks of.
	Items []Item
}

// Find returns the groups among items, worst first.
func Find(items []Item) []Group {
	changes := oneUnitEach(view.Filter(items, func(i Item) bool { return i.What != "" }))
	slices.SortStableFunc(changes, func(a, b Item) int { return cmp.Compare(b.size(), a.size()) })
	relatives := map[family][]Item{}
	for _, item := range items {
		relatives[item.family()] = append(relatives[item.family()], item)
	}
	var groups []Group
	for _, alike := range pool.GroupBy(changes, likeness(changes)) {
		for _, members := range splitBySize(alike) {
			groups = append(groups, Group{members[0].Change, describe(members, relatives[members[0].family()]), members})
		}
	}
	slices.SortStableFunc(groups, func(a, b Group) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(b.Items[0].size(), a.Items[0].size()), cmp.Compare(len(b.Items), len(a.Items)))
	})
	return groups
}

// Lines returns the titles of the groups that are wanted, or of all if wanted is nil.
func Lines(groups []Group, wanted func(Group) bool) []page.Line {
	var lines []page.Line
	for _, g := range groups {
		if wanted == nil || wanted(g) {
			lines = append(lines, page.Line{Text: g.Title, Results: len(g.Items)})
		}
	}
	return lines
}

func (c Change) rank() int {
	if c.Minor {
		return math.MaxInt
	}
	// A fault in something new matters as much as a changed answer, but less than a regression.
	if c.Bad && !c.WasBad && c.Verdict != verdict.Broke {
		c.Verdict = verdict.Changed
	}
	return view.Severity(verdict.Judgement{Verdict: c.Verdict, Fails: c.Fails})
}

// size is how far the value moved in either direction, as a factor of at least 1. It is 0 if no value moved.
func (i Item) size() float64 {
	if i.Ratio == 0 {
		return 0
	}
	return max(i.Ratio, 1/i.Ratio)
}

// A family is the items that a sentence may set against each other.
type family struct {
	// place has no Name.
	place         verdict.Subject
	backend, name string
	check         bool
}

func (i Item) family() family {
	f := family{i.Subject, record.Key(i.Name, "backend"), view.FamilyName(i.Name), i.Check}
	f.place.Name = ""
	return f
}

// oneUnitEach keeps one item for the units of a benchmark that moved together: its usual time, if that is among them.
func oneUnitEach(changes []Item) []Item {
	type key struct {
		verdict.Subject
		check bool
		Change
	}
	together := pool.GroupBy(changes, func(i Item) key {
		k := key{i.Subject, i.Check, i.Change}
		if i.Ratio != 0 {
			k.What = ""
		}
		return k
	})
	return view.Map(together, func(units []Item) Item {
		return units[max(0, slices.IndexFunc(units, func(i Item) bool { return i.Unit == record.Seconds }))]
	})
}

type groupKey struct {
	Change
	family
	topic string
}

// likeness returns the key that the items of a group share. Rows group by family, and checks by case.
// Changes that give the same evidence in several families, as when a driver does not load, are one group.
func likeness(changes []Item) func(Item) groupKey {
	byEvidence := func(i Item) groupKey {
		k := groupKey{i.Change, i.family(), i.Detail}
		k.name = ""
		return k
	}
	widespread := map[groupKey]bool{}
	for _, same := range pool.GroupBy(changes, byEvidence) {
		widespread[byEvidence(same[0])] = slices.ContainsFunc(same, func(i Item) bool { return i.family() != same[0].family() })
	}
	return func(i Item) groupKey {
		switch {
		case i.Ratio != 0:
			return groupKey{i.Change, i.family(), i.Unit}
		case widespread[byEvidence(i)]:
			return byEvidence(i)
		case i.Check:
			return groupKey{i.Change, i.family(), view.CaseName(i.Name)}
		}
		return groupKey{i.Change, i.family(), ""}
	}
}

// splitBySize splits sorted items where one moved over three times as far as the next, which one cause seldom does.
func splitBySize(items []Item) [][]Item {
	var parts [][]Item
	start := 0
	for i := 1; i < len(items); i++ {
		if items[i-1].size() > 3*items[i].size() {
			parts, start = append(parts, items[start:i]), i
		}
	}
	return append(parts, items[start:])
}

// Moved returns the item for a value that went from before to after.
func Moved(s verdict.Subject, unit string, c Change, ratio, before, after float64) Item {
	rose, words := ratio > 1, [2]string{"lower in " + unit, "higher in " + unit}
	switch {
	case unit == record.Seconds:
		words = [2]string{"faster", "slower"}
	case pool.IsTime(unit):
		words = [2]string{"faster in " + unit, "slower in " + unit}
	case pool.IsBytes(unit):
		words = [2]string{"smaller in " + unit, "larger in " + unit}
	}
	if c.What = words[0]; rose {
		c.What = words[1]
	}
	switch {
	case math.IsNaN(ratio):
		c.What, ratio = "different in "+unit, 0
	case ratio <= 0:
		ratio = math.SmallestNonzeroFloat64 // A fall to zero is endlessly large, and 0 would mean that nothing moved.
	}
	return Item{Subject: s, Unit: unit, Change: c, Ratio: ratio, Detail: view.FormatValue(before, unit) + " → " + view.FormatValue(after, unit)}
}

// Fault says what a benchmark or check with this outcome does, as in "crashes".
func Fault(o record.Outcome) string {
	return cmp.Or(map[record.Outcome]string{record.Wrong: "gives a wrong result", record.Crashed: "crashes", record.Timeout: "times out"}[o], "fails")
}

// Ended is like Fault, but in the past tense, as in "crashed".
func Ended(o record.Outcome) string {
	return cmp.Or(map[record.Outcome]string{record.Wrong: "was wrong", record.Crashed: "crashed", record.Timeout: "timed out"}[o], "failed")
}

// OfOutcome returns the item for a row whose value did not move. It is in no group unless it broke, was fixed, came or went, or has a fault.
func OfOutcome(row *verdict.Row) Item {
	item := Item{Subject: row.Subject, Unit: row.Unit, Change: ChangeOf(row.Judgement), Detail: row.New.Reason}
	item.WasBad, item.Bad = row.Old.Outcome.Bad(), row.New.Outcome.Bad()
	item.What = item.happening(row.New.Outcome)
	return item
}

// OfFinding returns the item for a compared finding.
func OfFinding(f *verdict.Finding) Item {
	item := Item{Subject: f.Subject, Check: true, Change: ChangeOf(f.Judgement)}
	item.WasBad, item.Bad = f.Old.Bad(), f.New.Bad()
	item.What = item.happening(f.New.Fault)
	switch {
	case f.Verdict == verdict.Changed && f.New.Content != nil && f.Reason != "":
		item.What, item.Detail = "gives other output", f.Reason
	case f.Verdict == verdict.Broke && f.New.Content != nil:
		item.What, item.Detail = item.happening(record.Wrong), f.Reason
	case f.Verdict == verdict.Changed && f.Reason != "" && len(f.New.Objects) > 0:
		item.What = "gives other bits"
	case f.Verdict == verdict.Changed:
		item.What, item.Detail = "gives another answer", view.AnswerText(f.Old)+" → "+view.AnswerText(f.New)
	case f.Verdict == verdict.Broke || f.Verdict == verdict.Missing:
		item.Detail = cmp.Or(f.Reason, f.New.Value)
	case f.New.Bad():
		item.Detail = cmp.Or(f.New.Value, f.New.Detail)
	}
	return item
}

// ChangeOf returns the change that a judgement stands for, without its What.
func ChangeOf(j verdict.Judgement) Change {
	c := Change{Verdict: j.Verdict, Fails: j.Fails, Waived: j.Waiver != ""}
	if c.Waived {
		c.Remark = "waived: " + j.Waiver
	}
	return c
}

func (c Change) happening(o record.Outcome) string {
	fault := Fault(o)
	switch v := c.Verdict; {
	case v == verdict.Broke && c.WasBad:
		return fault + " in a new way"
	case v == verdict.Broke:
		return "now " + fault
	case v == verdict.Missing:
		return "no longer runs"
	case v == verdict.Fixed && c.Bad:
		return "is partly mended"
	case v == verdict.Fixed:
		return "now works"
	case v == verdict.New && c.Bad:
		return "is new, and " + Ended(o)
	case v == verdict.New:
		return "is new"
	case c.Bad && c.WasBad:
		return "still " + fault
	case c.Bad:
		return fault
	}
	return ""
}

// Names returns the names of the group's benchmarks or checks.
func (g Group) Names() []string { return view.Map(g.Items, func(i Item) string { return i.Name }) }

// series joins words as in "a, b or c".
func series(words []string, conjunction string) string {
	last := len(words) - 1
	return view.Join(conjunction, strings.Join(words[:last], ", "), words[last])
}
