// Package view holds the wording that the commands share: how names, values
// and verdicts are written. Each package below it builds one command's [page.Document].
//
// A view only presents: pooling and statistics belong to other packages. It names
// no case and no vendor. A document's title and summary give the answer, and its other sections the detail.
package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
)

// A Parameter is one part of a name after its case: "size=4KiB", or "4096" with no key.
type Parameter struct{ Key, Value, Text string }

func FamilyName(name string) string {
	family, _, _ := strings.Cut(name, "/")
	return family
}

// CaseName returns the part of a name before its first key, such as "Family/case". If it has no key, that is its first part.
func CaseName(name string) string {
	if before := record.CaseOf(name); before != name {
		return before
	}
	return cmp.Or(FamilyName(name), name)
}

// Parameters returns the parts of a name that follow its case, except for the backend and the omitted keys.
func Parameters(name string, omit ...string) []Parameter {
	var all []Parameter
	for i, part := range strings.Split(strings.TrimPrefix(name, CaseName(name)), "/")[1:] {
		p := Parameter{fmt.Sprint("argument ", i+1), part, part}
		if at := strings.IndexAny(part, "=:"); at > 0 {
			p.Key, p.Value = part[:at], part[at+1:]
		}
		if p.Key != "backend" && !slices.Contains(omit, p.Key) {
			all = append(all, p)
		}
	}
	return all
}

// ValueOf returns the value of one of a name's [Parameters], or "".
func ValueOf(name, key string) string {
	for _, p := range Parameters(name) {
		if p.Key == key {
			return p.Value
		}
	}
	return ""
}

// Topic says what a benchmark or check is about: its case's title in the first of the runs that has one, or else its case's name.
func Topic(name string, runs []*record.Run) string {
	if harness.IsLoad(name) {
		return "using the " + record.Key(name, "backend") + " device"
	}
	// What a program printed is a part of it, and must not be taken for the whole.
	part := cmp.Or(record.Key(name, "bench"), record.Key(name, "metric"))
	title := ""
	for _, run := range runs {
		// A run that lacks the case can give only its family's title.
		if c := run.Case(name); c.Title != "" && c.Version > 0 {
			return Join(" in ", part, c.Title)
		} else if title == "" {
			title = c.Title
		}
	}
	return Join(" in ", part, cmp.Or(title, CaseName(name)))
}

// ByFamily groups the items by the family of their names. Those from other tools, which have no backend, are one group.
func ByFamily[T any](items []T, name func(T) string) map[string][]T {
	families := map[string][]T{}
	for _, item := range items {
		family := "Benchmarks"
		if record.Key(name(item), "backend") != "" {
			family = FamilyName(name(item))
		}
		families[family] = append(families[family], item)
	}
	return families
}

// ParameterText joins the [Parameters] of a name with spaces, as in "touch=no size=4KiB".
func ParameterText(name string, omit ...string) string {
	return strings.Join(Map(Parameters(name, omit...), func(p Parameter) string { return p.Text }), " ")
}

func WithoutKey(name, key string) string {
	return strings.Replace(name, "/"+key+"="+record.Key(name, key), "", 1)
}

const NotRun = "compiled, not run"

// DeviceCaveat returns the label that warns that a device's figures are not those of a GPU. It returns "" for a GPU.
func DeviceCaveat(d record.Device) string {
	switch {
	case d.Type == "offline":
		return NotRun
	case d.Backend == "host":
		return "CPU"
	case d.Software || d.Type == "cpu":
		return "software device"
	}
	return ""
}

// DeviceName adds the caveat to a device's name.
func DeviceName(d record.Device) string { return Join(" ", d.Name, Parenthesised(DeviceCaveat(d))) }

// DeviceText names a device and its driver.
func DeviceText(d record.Device) string {
	return Join(" on ", pool.DriverName(d.Driver, d.Version), DeviceName(d))
}

// NoGPUText warns in a sentence of the backends among runs that had no GPU, or returns "".
func NoGPUText(runs []*record.Run) string {
	var backends []string
	for _, run := range runs {
		for _, d := range run.Devices {
			if DeviceCaveat(d) != "" && d.Backend != "host" && !slices.Contains(backends, d.Backend) {
				backends = append(backends, d.Backend)
			}
		}
	}
	if backends == nil {
		return ""
	}
	return "The results for " + Series(backends, " and ") + " are not from a GPU."
}
