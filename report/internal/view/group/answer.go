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
		text = "Little by little"
	case i.Moved:
		word := string(view.InWords(i.Verdict, i.Unit))
		text = strings.ToUpper(word[:1]) + word[1:]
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
			t.what = i.What
		}
		return t
	}
	var texts []string
	topics := pool.GroupBy(items, topicOf)
	for _, members := range view.First(topics, maxTopics) {
		slices.SortStableFunc(members, largestFirst)
		var shares []string
		for _, kind := range pool.GroupBy(members, func(i Item) bool { return i.Check }) {
			shares = append(shares, s.Share(kind))
		}
		texts = append(texts, view.Join(" ", topicOf(members[0]).title, movement(members), view.Parenthesised(view.Join(", ", shares...))))
	}
	if len(topics) > maxTopics {
		texts = append(texts, fmt.Sprintf("and %d more", len(slices.Concat(topics[maxTopics:]...))))
	}
	return strings.Join(texts, "; ")
}

var plainUnits = strings.NewReplacer(
	"in "+harness.Mean, "on average", "in text-bytes", "in size", "in binary-bytes", "in size", "in resident-bytes", "in memory", "in peak-bytes", "in memory")

// movement says how sorted members moved, as in "takes 2.4 to 3.2 times as long".
func movement(members []Item) string {
	first, by := members[0], amount(members)
	times := strings.HasSuffix(by, "times")
	switch {
	case !first.Moved:
		return ""
	case first.Unit != record.Seconds || by == "" || math.IsNaN(first.Ratio):
		return view.Join(" ", "is", by, plainUnits.Replace(first.What))
	case first.Ratio > 1 && times:
		return "takes " + by + " as long"
	case first.Ratio > 1:
		return "takes " + by + " longer"
	case times:
		return "is " + by + " as fast"
	}
	return "takes " + by + " less time"
}

// Count counts items by their word, worst first, as in "1 broke, 2 slower".
func Count(items []Item) string {
	count := func(word string, wanted func(Item) bool) string {
		return view.Tally(view.Filter(items, wanted), func(Item) string { return word })
	}
	judged := view.Filter(items, func(i Item) bool { return !i.Unconfirmed && !i.Gradual })
	return view.Join(", ", view.CountVerdicts(judged, func(i Item) verdict.Verdict { return view.InWords(i.Verdict, i.Unit) }),
		count("unconfirmed", func(i Item) bool { return i.Unconfirmed }), count("gradual", func(i Item) bool { return i.Gradual }))
}
