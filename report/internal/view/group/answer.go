package group

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
	"github.com/accelbench/accelbench/report/verdict"
)

// Sides holds what the sentences call the two sides, and the runs whose cases have the titles, newest first.
// Old is empty where nothing is compared.
type Sides struct {
	Old, New string
	Runs     []*record.Run
}

// maxTopics is how many topics a sentence names before it counts the rest.
const maxTopics = 3

// Answer says in plain words what became of the items, with one sentence for each kind of change, worst first.
func (s Set) Answer(sides Sides) (sentences []string) {
	for _, alike := range pool.GroupBy(s.Changes(func(g Group) bool { return !g.Minor }), sides.opening) {
		if opening := sides.opening(alike[0]); opening != "" {
			sentences = append(sentences, opening+": "+s.Topics(alike, sides.Runs)+".")
		}
	}
	return sentences
}

// opening returns the start of the sentence for items of this kind, or "" if they are no news.
func (s Sides) opening(i Item) string {
	text := ""
	switch {
	case i.Unconfirmed:
		text = "Not confirmed"
	case i.Gradual:
		text = "Over all steps, some too small to confirm"
	case i.Moved:
		text = strings.ToUpper(i.word()[:1]) + i.word()[1:]
	case i.Verdict == verdict.Broke && s.Old != "":
		text = fmt.Sprintf("%s %s where %s did not", s.New, i.Symptom, s.Old)
	case i.Verdict == verdict.Broke:
		text = s.New + " " + i.Symptom
	case i.Verdict == verdict.Missing:
		text = fmt.Sprintf("%s no longer runs what %s did", s.New, s.Old)
	case i.Verdict == verdict.Changed:
		text = "Other answers, which need not be wrong"
	case i.Verdict == verdict.Fixed:
		text = "Fewer faults"
	case i.Bad && i.WasBad:
		text = "Wrong on both sides"
	case i.Bad:
		text = fmt.Sprintf("%s %s where %s has no result to compare", s.New, i.Symptom, s.Old)
	}
	if i.Waived && text != "" {
		text += " (waived)"
	}
	return text
}

// Topics says what changed items are about, as in "allocating memory takes 12% to 25% longer (13 of 30 benchmarks)".
func (s Set) Topics(items []Item, runs []*record.Run) string {
	type topic struct {
		title, what string
		place       verdict.Subject
	}
	topicOf := func(i Item) topic {
		t := topic{title: view.Topic(i.Name, runs), place: i.kin().place}
		if i.culprit != "" {
			t.title = "the work with " + i.culprit
		}
		if backend := record.Key(i.Name, "backend"); s.ManyBackends && backend != "" && !harness.IsLoad(i.Name) {
			t.title += " on " + backend
		}
		if i.Moved {
			t.what = i.What + i.PlainUnit()
		}
		return t
	}
	var texts []string
	topics := pool.GroupBy(items, topicOf)
	for _, members := range view.First(topics, maxTopics) {
		slices.SortStableFunc(members, largestFirst)
		texts = append(texts, view.Join(" ", topicOf(members[0]).title, movement(members), view.Parenthesised(s.Share(members))))
	}
	if len(topics) > maxTopics {
		texts = append(texts, fmt.Sprintf("and %d more", len(slices.Concat(topics[maxTopics:]...))))
	}
	return strings.Join(texts, "; ")
}

// movement says how sorted members moved, as in "takes 2.4 to 3.2 times as long".
func movement(members []Item) string {
	first, by := members[0], amount(members)
	times := strings.HasSuffix(by, "times")
	switch {
	case !first.Moved:
		return ""
	case first.Unit != record.Seconds || by == "" || math.IsNaN(first.Ratio):
		return view.Join(" ", "is", by, first.What, first.PlainUnit())
	case first.Ratio > 1 && times:
		return "takes " + by + " as long"
	case first.Ratio > 1:
		return "takes " + by + " longer"
	case times:
		return "is " + by + " as fast"
	}
	return "takes " + by + " less time"
}

// Count counts items by their word, in their order, as in "1 broke, 2 slower".
func Count(items []Item) string {
	return strings.Join(view.Map(pool.GroupBy(items, Item.word), func(same []Item) string { return view.Tally(same, Item.word) }), ", ")
}

// word says what became of an item. A size or a count cannot be slower.
func (i Item) word() string {
	isAmount := pool.IsBytes(i.Unit) || pool.IsCount(i.Unit, true) || pool.IsFootprint(i.Unit)
	switch {
	case i.Unconfirmed:
		return "unconfirmed"
	case i.Gradual:
		return "gradual"
	case i.Verdict == verdict.Slower && isAmount:
		return "larger"
	case i.Verdict == verdict.Faster && isAmount:
		return "smaller"
	}
	return string(i.Verdict)
}
