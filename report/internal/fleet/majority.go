package fleet

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/report/record"
)

// A Difference is a driver, setting, outcome or finding in which some nodes part from the majority of their like.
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
	var strays []*member
	for _, group := range groupBy(members, (*member).hardware) {
		if len(group) < fewestPeers {
			strays = append(strays, group...)
		} else {
			found = append(found, dissent(group, group, (*member).settings)...)
			finished := slices.DeleteFunc(slices.Clone(group), (*member).unfinished)
			found = append(found, dissent(finished, finished, (*member).behaviour)...)
		}
	}
	found = append(found, dissent(strays, members, (*member).settings)...)
	for _, d := range found {
		slices.SortFunc(d.Nodes, compareNodes)
	}
	slices.SortFunc(found, func(a, b Difference) int {
		return cmp.Or(strings.Compare(a.What, b.What), compareNodes(a.Nodes[0], b.Nodes[0]))
	})
	return found
}

// noOpinion is the value of a fact that a node could not establish.
const noOpinion = "\x00"

// dissent returns where the judged part from a strict majority of the voters.
// What differs on every node, such as a serial number, has no majority.
func dissent(judged, voters []*member, factsOf func(*member) map[string]string) []Difference {
	if len(judged) == 0 {
		return nil
	}
	votes := map[string]map[string]int{}
	for _, m := range voters {
		for what, value := range factsOf(m) {
			if votes[what] == nil {
				votes[what] = map[string]int{"": len(voters)}
			}
			votes[what][""]--
			votes[what][value]++
		}
	}
	disputed := map[string]string{}
	for what, counts := range votes {
		cast := len(voters) - counts[noOpinion]
		for value, count := range counts {
			if value != noOpinion && 2*count > cast && count < cast {
				disputed[what] = value
			}
		}
	}
	if len(disputed) == 0 {
		return nil
	}
	dissenters := map[[2]string][]Node{}
	for _, m := range judged {
		facts := factsOf(m)
		for what, usual := range disputed {
			if key := [2]string{what, facts[what]}; facts[what] != usual && facts[what] != noOpinion {
				dissenters[key] = append(dissenters[key], m.Node)
			}
		}
	}
	var found []Difference
	for key, nodes := range dissenters {
		found = append(found, Difference{key[0], key[1], disputed[key[0]], nodes})
	}
	return found
}

func (m *member) hardware() string {
	kinds := map[string]bool{}
	for _, run := range m.runs {
		kinds[cpuOf(run)] = true
		for _, device := range run.Devices {
			kinds[device.Backend+" "+kindOf(run, &device)] = true
		}
	}
	return strings.Join(slices.Sorted(maps.Keys(kinds)), "\n")
}

func (m *member) settings() map[string]string {
	facts := map[string]string{}
	for _, run := range m.runs {
		if run.Format == 0 {
			maps.Copy(facts, run.Config)
		}
		maps.Copy(facts, run.Machine)
		for name, value := range run.Env {
			facts["$"+name] = value
		}
		facts["accelbench"] = run.Tool
		for _, device := range run.Devices {
			facts[device.Backend+" device"] = device.Type + " " + device.ID
			facts[device.Backend+" driver"] = strings.TrimSpace(device.Driver + " " + device.Version)
			for key, value := range device.Details {
				if key != "bus" {
					facts[device.Backend+" "+key] = value
				}
			}
		}
	}
	// These say which run it was, not how the node is set up.
	for _, key := range []string{"node", "date", "rank"} {
		delete(facts, key)
	}
	return facts
}

func (m *member) behaviour() map[string]string {
	facts := make(map[string]string, len(m.levels))
	for _, run := range m.runs {
		for _, result := range run.Results {
			if facts[result.Name] == "" || result.Outcome != record.OK {
				facts[result.Name] = string(result.Outcome)
			}
		}
		for _, finding := range run.Findings {
			switch {
			case finding.Inconclusive:
				facts[finding.Name] = cmp.Or(facts[finding.Name], noOpinion)
			case strings.HasPrefix(facts[finding.Name], string(record.Fail)):
				// One run's failure is not undone by another's pass.
			case finding.Varies || finding.Value == "":
				facts[finding.Name] = string(finding.Status)
			default:
				facts[finding.Name] = string(finding.Status) + ": " + finding.Value
			}
		}
	}
	return facts
}
