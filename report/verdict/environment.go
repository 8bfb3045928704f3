package verdict

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/accelbench/accelbench/report/record"
)

// A Difference is a fact about the circumstances that is not the same on both
// sides. A side whose runs disagree lists all their values; one that lacks it is "".
type Difference struct {
	What, Old, New string
}

func differences(old, new side) []Difference {
	before, after := old.facts(), new.facts()
	all := maps.Clone(before)
	maps.Copy(all, after)
	var list []Difference
	for _, what := range slices.Sorted(maps.Keys(all)) {
		// A case that one side did not run shows as missing or new rows.
		if strings.HasPrefix(what, caseFact) && (before[what] == nil || after[what] == nil) {
			continue
		}
		if d := (Difference{what, joinValues(before[what]), joinValues(after[what])}); d.Old != d.New {
			list = append(list, d)
		}
	}
	return list
}

const caseFact = "version of case "

type valueSet map[string]bool

func joinValues(values valueSet) string {
	return strings.Join(slices.Sorted(maps.Keys(values)), ", ")
}

func (s side) facts() map[string]valueSet {
	facts := map[string]valueSet{}
	note := func(what, value string) {
		if value == "" {
			return
		}
		if facts[what] == nil {
			facts[what] = valueSet{}
		}
		facts[what][value] = true
	}
	noteAll := func(prefix string, values map[string]string) {
		for key, value := range values {
			note(prefix+key, value)
		}
	}
	for _, run := range s {
		note("accelbench", run.Tool)
		note("node", run.Node)
		note("flags", strings.Join(run.Flags, " "))
		noteAll("", run.Config)
		noteAll("", run.Machine)
		noteAll("$", run.Env)
		for _, d := range run.Devices {
			note(d.Backend+" device", d.Name)
			note(d.Backend+" device id", deviceKind(&d))
			note(d.Backend+" driver", strings.TrimSpace(d.Driver+" "+d.Version))
			noteAll(d.Backend+" ", d.Details)
		}
		for _, c := range run.Cases {
			note(caseFact+c.Name, strconv.Itoa(c.Version))
		}
	}
	return facts
}

func sameLibraries(old, new side) bool {
	before := old.libraries()
	return len(before) > 0 && maps.Equal(before, new.libraries())
}

// libraries identifies each library by its build where that is known, wherever it is installed.
func (s side) libraries() map[record.Library]bool {
	set := map[record.Library]bool{}
	for _, run := range s {
		for _, device := range run.Devices {
			for _, library := range device.Libraries {
				if library.Build != "" {
					library.Path = ""
				}
				set[library] = true
			}
		}
	}
	return set
}
