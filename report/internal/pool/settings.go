package pool

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/accelbench/accelbench/report/internal/stats"
	"github.com/accelbench/accelbench/report/record"
)

const loadedClock = " clock under load"

// settings returns the settings that describe both a node and a comparison's side, by the name that is shown.
func settings(run *record.Run) map[string]string {
	all := map[string]string{"accelbench": run.Tool}
	maps.Copy(all, run.Machine)
	for name, value := range run.Env {
		all["$"+name] = value
	}
	for _, d := range run.Devices {
		all[d.Backend+" driver"] = DriverName(d.Driver, d.Version)
		if d.Node != nil {
			all[d.Backend+" pairs of devices"] = LinkTally(d.Node)
		}
		for key, value := range d.Details {
			all[d.Backend+" "+key] = value
		}
		if clocks := run.Clocks[d.Backend]; clocks != nil && len(clocks.Hertz) > 0 {
			all[d.Backend+loadedClock] = fmt.Sprintf("%.1f GHz", stats.Median(clocks.Hertz)/1e9)
		}
	}
	return all
}

// Setup returns the settings that nodes of one kind are expected to share. It leaves out
// those that only tell one node or run from another. A later run overrides an earlier one.
func (runs Runs) Setup() map[string]string {
	all := map[string]string{}
	for _, run := range runs {
		if run.Format == 0 {
			maps.Copy(all, run.Config)
		}
		maps.Copy(all, settings(run))
		for _, d := range run.Devices {
			all[d.Backend+" device"] = deviceID(&d)
			delete(all, d.Backend+" bus")
			delete(all, d.Backend+" "+record.NearCPUs)
			delete(all, d.Backend+loadedClock)
		}
	}
	maps.DeleteFunc(all, func(key, _ string) bool { return key == "node" || key == "date" || key == "rank" })
	return all
}

// A Difference is a setting that is not the same on two sides. A side whose runs
// disagree lists all their values, and a side that lacks the setting has "".
type Difference struct {
	What, Old, New string
}

const caseVersion = "version of case "

// Differences returns the settings that differ between two sides, sorted by name.
func Differences(old, new Runs) []Difference {
	// A case that one side did not run already shows as missing or new rows.
	return slices.DeleteFunc(old.values().against(new.values()), func(d Difference) bool { return strings.HasPrefix(d.What, caseVersion) && d.oneSided() })
}

func (d Difference) oneSided() bool { return d.Old == "" || d.New == "" }

// A settingValues holds every value that each setting takes in some runs.
type settingValues map[string]valueSet

func (s settingValues) add(what, value string) {
	if value != "" && s[what] == nil {
		s[what] = valueSet{value: true}
	} else if value != "" {
		s[what][value] = true
	}
}

func (s settingValues) against(new settingValues) (list []Difference) {
	for _, what := range Keys(s, new) {
		if !maps.Equal(s[what], new[what]) {
			list = append(list, Difference{what, s[what].String(), new[what].String()})
		}
	}
	return list
}

// IsBackendFlag reports whether one of a run's flags selects a backend.
func IsBackendFlag(flag string) bool { return strings.HasPrefix(flag, "--backend=") }

type valueSet map[string]bool

func (s valueSet) String() string { return strings.Join(slices.Sorted(maps.Keys(s)), ", ") }

func (runs Runs) values() settingValues {
	values := settingValues{}
	for _, run := range runs {
		// The choice of backends shows as missing or new rows, and does not change the others.
		flags := slices.DeleteFunc(slices.Clone(run.Flags), IsBackendFlag)
		more := map[string]string{"node": run.Node, "flags": strings.Join(flags, " "), "command": strings.Join(run.Command, " ")}
		for _, d := range run.Devices {
			more[d.Backend+" device"], more[d.Backend+" device id"] = d.Name, deviceID(&d)
			more[d.Backend+" order of devices"] = deviceOrder(d.Node)
		}
		for _, c := range run.Cases {
			more[caseVersion+c.Name] = strconv.Itoa(c.Version)
		}
		for _, source := range []map[string]string{run.Config, settings(run), more} {
			for what, value := range source {
				values.add(what, value)
			}
		}
	}
	return values
}
