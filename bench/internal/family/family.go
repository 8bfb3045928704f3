//go:build linux && cgo

// Package family describes a family of cases, and turns its benchmarks into reproducers.
package family

import (
	"cmp"
	"embed"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/reproducer"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/mem"
	"github.com/accelbench/accelbench/report/record"
)

// A Family is what package families knows of a family, whose cases register themselves.
type Family struct {
	// Name starts the name of each of its cases.
	Name string
	// Reproducers holds the plans by the name of a case, or of the whole family.
	Reproducers map[string]ReproducerPlan
	// Templates holds the files reproducers/TEMPLATE.c.txt that the plans name.
	Templates embed.FS
}

// Register adds a case at version 1. A case that says more about itself calls bench.Register.
func Register(name, title, summary string, points func(bench.Plan) []bench.Point) {
	bench.Register(bench.Case{Case: record.Case{Name: name, Title: title, Version: 1}, Summary: summary, Points: points})
}

// RegisterCore is like Register, for a case that a report's first picture shows.
func RegisterCore(name, title, summary string, points func(bench.Plan) []bench.Point) {
	bench.Register(bench.Case{Case: record.Case{Name: name, Title: title, Version: 1, Core: true}, Summary: summary, Points: points})
}

// RegisterConcurrent is like Register, for a case whose checks may run beside others.
func RegisterConcurrent(name, title, summary string, points func(bench.Plan) []bench.Point) {
	bench.Register(bench.Case{Case: record.Case{Name: name, Title: title, Version: 1}, Summary: summary, Points: points, Concurrent: true})
}

// A ReproducerPlan fills in the constants of a benchmark, whose name, device and memory are set. It returns the name of a template.
type ReproducerPlan func(bench.Plan, *reproducer.Subject) (template string, err error)

// Reproducer returns the case's part of a standalone C program that does what the named benchmark does.
func (f Family) Reproducer(plan bench.Plan, name string) (reproducer.Subject, error) {
	subject := reproducer.Subject{Name: name, Device: plan.Device, Constants: map[string]uint64{}}
	fill := f.Reproducers[subject.Case()]
	if fill == nil {
		fill = f.Reproducers[f.Name]
	}
	kind := slices.IndexFunc(plan.Device.Memories, func(m driver.MemoryInfo) bool { return cmp.Or(subject.Key("memory"), m.Name) == m.Name })
	switch {
	case fill == nil:
		return subject, driver.Unsupported(fmt.Sprintf("the case %s has no reproducer", subject.Case()))
	case subject.Key("soak") != "":
		return subject, driver.Unsupported("a soak watches a process from outside, so it has no reproducer")
	case kind < 0:
		return subject, driver.Unsupported("a reproducer needs a device with this benchmark's memory")
	}
	subject.Memory = plan.Device.Memories[kind]
	template, err := fill(plan, &subject)
	if err != nil {
		return subject, err
	}
	text, err := f.Templates.ReadFile("reproducers/" + template + ".c.txt")
	subject.Template = string(text)
	return subject, err
}

// NoReproducer is the plan of a case that has none, for a reason.
func NoReproducer(reason string) ReproducerPlan {
	return func(bench.Plan, *reproducer.Subject) (string, error) { return "", driver.Unsupported(reason) }
}

// WithKeys is the plan of a case that needs only some numbers from the benchmark's name.
func WithKeys(template string, keys ...string) ReproducerPlan {
	return func(_ bench.Plan, subject *reproducer.Subject) (string, error) {
		return template, TakeKeys(subject, keys...)
	}
}

// TakeKeys makes a constant of each key of the benchmark's name, which is a count or a size as SizeName writes it.
func TakeKeys(subject *reproducer.Subject, keys ...string) error {
	for _, key := range keys {
		text := subject.Key(key)
		digits := strings.TrimRight(text, "KMiB")
		number, err := strconv.ParseUint(digits, 10, 64)
		unit := map[string]uint64{"": 1, "B": 1, "KiB": mem.KiB, "MiB": mem.MiB}[text[len(digits):]]
		if err != nil || unit == 0 {
			return driver.Unsupported(fmt.Sprintf("the benchmark has no %s that a reproducer can use", key))
		}
		subject.Constants[strings.ToUpper(key)] = number * unit
	}
	return nil
}
