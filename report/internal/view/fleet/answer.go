package fleet

import (
	"fmt"
	"math"
	"strings"

	"github.com/accelbench/accelbench/report/internal/fleet"
	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/internal/view/group"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
	"github.com/accelbench/accelbench/report/verdict"
)

// maxSentences limits each kind of sentence in a survey's answer.
const maxSentences = 4

// unchanged returns an item for each benchmark and check, so that a sentence counts its share of the whole case.
func unchanged(s *fleet.Survey, runs []*record.Run) []group.Item {
	all := view.Map(s.Rows, func(r fleet.Row) group.Item {
		return group.Item{Subject: verdict.Subject{Name: r.Name, Package: r.Package}}
	})
	seen := map[string]bool{}
	for _, run := range runs {
		for _, f := range run.Findings {
			if !seen[f.Name] {
				seen[f.Name], all = true, append(all, group.Item{Subject: verdict.Subject{Name: f.Name}, Check: true})
			}
		}
	}
	return view.Filter(all, func(i group.Item) bool { return !harness.Owns(i.Name) })
}

// faultLines tells of the faults of each set of nodes, in plain words and by name.
func faultLines(s *fleet.Survey, runs []*record.Run) (answer, named []string) {
	all := unchanged(s, runs)
	for _, same := range pool.GroupBy(s.Faults, func(f fleet.Fault) string { return strings.Join(nodeNames(f.Nodes), " ") }) {
		set := group.Find(view.Map(same, func(f fleet.Fault) group.Item {
			if f.Check != nil {
				return group.OfFailed(f.Check.Finding, f.Check.Fault)
			}
			return group.OfFault(f.Name, record.Outcome(f.State), f.Reason)
		}), all...)
		few, many := someNodes(same[0].Nodes, maxRowsPerNode), someNodes(same[0].Nodes, maxNamedNodes)
		if same[0].Everywhere {
			few, many = "every node", "every node"
		}
		answer = append(answer, set.Answer(group.Sides{New: "On " + few + ", the driver", Runs: runs})...)
		named = append(named, view.Map(set.Titles(group.Any), func(title string) string { return "On " + many + ": " + title })...)
	}
	return answer, named
}

// answer says in plain words which nodes have faults, which are slower or faster than similar ones, and which are set up otherwise.
func answer(s *fleet.Survey, faults []string, runs []*record.Run) []string {
	var outliers, odd []string
	all := unchanged(s, runs)
	for _, rows := range byNode(s.Outliers) {
		set := group.Find(view.Map(rows, func(o fleet.Outlier) group.Item {
			return group.Moved(verdict.Subject{Name: o.Row.Name, Package: o.Row.Package}, o.Row.Unit, group.Change{Verdict: directionOf(o)}, o.Ratio, math.NaN(), math.NaN())
		}), all...)
		outliers = append(outliers, fmt.Sprintf("On %s, against similar nodes: %s.", rows[0].Node, set.Topics(set.Changes(group.Any), runs)))
	}
	if len(outliers) == 0 && len(s.Unjudged) < len(s.Nodes) {
		outliers = []string{"No node is slower or faster than similar ones."}
	}
	for _, same := range pool.GroupBy(s.Differences, func(d fleet.Difference) string { return someNodes(d.Nodes, maxRowsPerNode) }) {
		what := view.FirstLines(view.Map(same, func(d fleet.Difference) string { return d.What }), 3)
		odd = append(odd, fmt.Sprintf("Unlike most nodes: %s, in %s.", someNodes(same[0].Nodes, maxRowsPerNode), view.Join(", ", what...)))
	}
	sentences := append(append(view.FirstLines(faults, maxSentences), view.FirstLines(outliers, maxSentences)...), view.FirstLines(odd, maxSentences)...)
	if n := len(view.Distinct(append(nodeNames(s.Unjudged), nodeNames(s.Unfinished)...))); n > 0 {
		sentences = append(sentences, fmt.Sprintf("Could not tell for %d of %s.", n, view.Plural(len(s.Nodes), "node")))
	}
	return append(sentences, driverCounts(s), view.NoGPUText(runs))
}
