package fleet

import (
	"cmp"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/record/harness"
)

// A Difference is a driver, setting, outcome or finding in which some nodes differ from most of their peers.
type Difference struct {
	// What is the name of a setting, benchmark or finding.
	What string
	// Value is what Nodes have, and Usual what the majority has. Either may be empty, for "absent".
	Value, Usual string
	Nodes        []Node
}

// differences compares each node with those of the same hardware. A node with
// too few of those, as when its GPU has dropped off the bus, is compared with all.
func differences(members []*member) []Difference {
	var found []Difference
	var rare []*member
	for _, group := range pool.GroupBy(members, (*member).Hardware) {
		if len(group) < fewestPeers {
			rare = append(rare, group...)
		} else {
			found = append(found, minorities(group, group, (*member).Setup)...)
			finished := slices.DeleteFunc(slices.Clone(group), (*member).Partial)
			found = append(found, minorities(finished, finished, (*member).behaviour)...)
		}
	}
	found = append(found, minorities(rare, members, (*member).Setup)...)
	for _, d := range found {
		slices.SortFunc(d.Nodes, compareNodes)
	}
	slices.SortFunc(found, func(a, b Difference) int {
		return cmp.Or(strings.Compare(a.What, b.What), compareNodes(a.Nodes[0], b.Nodes[0]))
	})
	return found
}

// unknown is the value of a fact that a node could not establish.
const unknown = "\x00"

// minorities returns the facts in which the judged nodes differ from a strict majority of their peers.
// What differs on every node, such as a serial number, has no majority.
func minorities(judged, peers []*member, factsOf func(*member) map[string]string) []Difference {
	if len(judged) == 0 {
		return nil
	}
	holders := map[string]map[string]int{}
	for _, m := range peers {
		for what, value := range factsOf(m) {
			if holders[what] == nil {
				holders[what] = map[string]int{"": len(peers)}
			}
			holders[what][""]--
			holders[what][value]++
		}
	}
	majority := map[string]string{}
	for what, counts := range holders {
		known := len(peers) - counts[unknown]
		for value, count := range counts {
			if value != unknown && 2*count > known && count < known {
				majority[what] = value
			}
		}
	}
	if len(majority) == 0 {
		return nil
	}
	differing := map[[2]string][]Node{}
	for _, m := range judged {
		facts := factsOf(m)
		for what, usual := range majority {
			if key := [2]string{what, facts[what]}; facts[what] != usual && facts[what] != unknown {
				differing[key] = append(differing[key], m.Node)
			}
		}
	}
	var found []Difference
	for key, nodes := range differing {
		found = append(found, Difference{key[0], key[1], majority[key[0]], nodes})
	}
	return found
}

// behaviour returns the outcome of each benchmark and the answer of each finding.
func (m *member) behaviour() map[string]string {
	facts := make(map[string]string, len(m.levels))
	table := m.table()
	for _, s := range table.Series {
		if cell := s.Cells[0]; harness.IsNotNow(cell.Reason) {
			facts[s.Name] = unknown
		} else {
			facts[s.Name] = string(cell.Outcome)
		}
	}
	for _, c := range table.Checks {
		switch a := &c.Answers[0]; {
		case a.Inconclusive:
			facts[c.Name] = unknown
		case a.Varies || a.Value == "":
			facts[c.Name] = string(a.Status)
		default:
			facts[c.Name] = string(a.Status) + ": " + a.Value
		}
	}
	return facts
}
