// Package group is the one model of a change that reports show. It gathers the rows and findings that changed alike,
// and describes them twice: in plain words for the answer, and by their names and keys.
//
// Groups come from the names and the figures alone: the package knows no case, driver or cause.
// Every change is in exactly one group, and a sentence never claims a row that is not in its group.
package group

import (
	"cmp"
	"math"
	"slices"

	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

// A Group is a set of items that changed alike.
type Group struct {
	Change
	Title string
	// Items has one item for each benchmark or check, the largest change first.
	// Of several units that moved together, it holds the one that the title speaks of.
	Items []Item
}

// A Set is all the items of one comparison. Its Groups have the worst first.
type Set struct {
	Groups []Group
	// names holds the distinct names of each kin.
	names map[kin][]string
	// These are set if a sentence must say which backend, or which Go package, it means.
	ManyBackends, ManyPackages bool
}

// Find groups the items that changed. The others only add to the counts of their cases.
func Find(items []Item, others ...Item) Set {
	items = slices.Concat(items, others)
	s := Set{names: map[kin][]string{}}
	backends, packages := map[string]bool{}, map[string]bool{}
	for _, same := range pool.GroupBy(items, Item.kin) {
		k := same[0].kin()
		s.names[k] = view.Distinct(view.Map(same, func(i Item) string { return i.Name }))
		if backends[k.backend] = true; !k.check {
			packages[k.place.Package] = true
		}
	}
	s.ManyBackends, s.ManyPackages = len(backends) > 1, len(packages) > 1
	changes := oneUnitEach(view.Filter(items, func(i Item) bool { return i.What != "" }))
	slices.SortStableFunc(changes, largestFirst)
	blame(changes, items)
	for _, alike := range pool.GroupBy(changes, likeness(changes)) {
		for _, members := range splitBySize(alike) {
			s.Groups = append(s.Groups, Group{members[0].Change, s.describe(members), members})
		}
	}
	slices.SortStableFunc(s.Groups, func(a, b Group) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), largestFirst(a.Items[0], b.Items[0]), cmp.Compare(len(b.Items), len(a.Items)))
	})
	return s
}

// blame sets the culprits of the changes that span a node. What is not confirmed has no say in those of the rest.
func blame(changes, all []Item) {
	type class struct {
		kin
		moved, better bool
	}
	classOf := func(i Item) class {
		k := i.family()
		k.check = false
		return class{k, i.Moved, i.Verdict == verdict.Faster || i.Verdict == verdict.Fixed}
	}
	onNode, nameOf := func(i Item) bool { return record.DevicesOf(i.Name) != nil }, func(i Item) string { return i.Name }
	for _, alike := range pool.GroupBy(view.Filter(changes, onNode), classOf) {
		class := classOf(alike[0])
		names := view.Map(view.Filter(all, func(i Item) bool { return classOf(i).kin == class.kin }), nameOf)
		culprits := map[bool]map[string]string{
			false: pool.Culprits(view.Map(view.Filter(alike, func(i Item) bool { return !i.Unconfirmed }), nameOf), names),
			true:  pool.Culprits(view.Map(alike, nameOf), names),
		}
		for at, i := range changes {
			if classOf(i) == class {
				changes[at].culprit = culprits[i.Unconfirmed][i.Name]
			}
		}
	}
}

// Any wants every group.
func Any(Group) bool { return true }

// Titles returns the titles of the groups that are wanted.
func (s Set) Titles(wanted func(Group) bool) []string {
	return view.Map(view.Filter(s.Groups, wanted), func(g Group) string { return g.Title })
}

// Changes returns the items of the groups that are wanted.
func (s Set) Changes(wanted func(Group) bool) []Item {
	return slices.Concat(view.Map(view.Filter(s.Groups, wanted), func(g Group) []Item { return g.Items })...)
}

func (c Change) rank() int {
	if c.Minor {
		return math.MaxInt
	}
	if c.Verdict == verdict.Broke && c.Symptom == wrongAnswers && !c.Waived {
		return math.MinInt
	}
	// A fault in something new matters as much as a changed answer, but less than a regression.
	if c.Bad && !c.WasBad && c.Verdict != verdict.Broke {
		c.Verdict = verdict.Changed
	}
	return view.Severity(verdict.Judgement{Verdict: c.Verdict, Fails: c.Fails})
}

// size is how far the value moved in either direction, as a factor of at least 1. It is 0 if that is not known.
func (i Item) size() float64 {
	if !i.Moved || math.IsNaN(i.Ratio) {
		return 0
	}
	return max(i.Ratio, 1/max(i.Ratio, 0))
}

func largestFirst(a, b Item) int { return cmp.Compare(b.size(), a.size()) }

// A kin is the items that a sentence may set against each other.
type kin struct {
	// place has no Name.
	place         verdict.Subject
	backend, name string
	check         bool
}

// kin holds the item's case, and family its whole family.
func (i Item) kin() kin {
	k := kin{i.Subject, record.Key(i.Name, "backend"), view.CaseName(i.Name), i.Check}
	k.place.Name = ""
	return k
}

func (i Item) family() kin {
	k := i.kin()
	k.name = view.FamilyName(i.Name)
	return k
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
		if i.Moved {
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
	kin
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
		case i.culprit != "":
			return groupKey{i.Change, i.family(), i.culprit + i.inUnit()}
		case i.Moved:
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

// Names returns the names of the group's benchmarks or checks.
func (g Group) Names() []string { return view.Map(g.Items, func(i Item) string { return i.Name }) }
