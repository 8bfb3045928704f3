//go:build linux && cgo

package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/program"
	"github.com/accelbench/accelbench/report"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
	"github.com/accelbench/accelbench/report/record/pattern"
	"github.com/accelbench/accelbench/report/suggest"
	"github.com/accelbench/accelbench/report/verdict"
)

func init() { definitions["bisect"] = defineBisect }

func defineBisect(cmd *cobra.Command) action {
	cmd.Long = `Finds the first bad version of everything that is worse under the last driver than under the first.
Give the drivers oldest first; a glob, which lists 10 before 2, is put in order, and any other
disorder is refused. Each step compares two of them as "ab" does, on what is still open,
and each answer is confirmed on its two neighbours. A driver that does not load is skipped.
The result files of every step are kept in the -o folder, or else in a new folder in results/.

Examples:
  accelbench bisect /opt/pocl-3.1 /opt/pocl-5.0 /opt/pocl-6.0 /opt/pocl-7.1 --bench Alloc/crowded
  accelbench bisect /opt/driver-* -- ./my-job --steps 100

` + programHelp + `Exit status: 0 when nothing is worse; 1 when it found a bad version; 2 for bad usage; 3 when it
could not tell.`
	oldEnv := cmd.Flags().StringArray("old-env", nil, "set `KEY=VALUE` for the first driver (repeatable)")
	newEnv := cmd.Flags().StringArray("new-env", nil, "set `KEY=VALUE` for all the others (repeatable)")
	m := defineMeasurement(cmd)
	cmd.Flags().Lookup("budget").Usage = "take at most about this `DURATION` for each comparison"
	b := &bisection{runs: map[int]*record.Run{}, programFlags: defineProgram(m), gate: defineGateWith(cmd, tableFormats)}
	return func(std streams, operands []string) (err error) {
		if b.operands, err = b.take(std, operands, 2); err != nil {
			return err
		}
		if len(b.operands) < 2 {
			return errors.New("bisect needs two drivers or more, oldest first, as in: accelbench bisect /opt/v1 /opt/v2 /opt/v3")
		}
		if err := errors.Join(m.prepare(std, nil), b.gate.prepare(), b.parseDrivers()); err != nil {
			return err
		}
		if err := b.putInOrder(std); err != nil {
			return err
		}
		for i := range b.drivers {
			b.drivers[i].Env = *newEnv
		}
		b.drivers[0].Env = *oldEnv
		b.std, b.folder = std, sync.OnceValues(func() (string, error) { return resultFolder(b.gate.dir, "bisect") })
		return interruptible(std, func(ctx context.Context) error {
			b.ctx = ctx
			r, err := report.Bisect(report.Bisection{Labels: b.labels, Loads: b.loads, Compare: b.compare, Next: b.next})
			if err != nil {
				return err
			}
			folder, _ := b.folder()
			fmt.Fprintln(std.err, "saved every step in", folder)
			return b.gate.conclude(std, r)
		})
	}
}

// A bisection measures what the search asks for.
type bisection struct {
	*programFlags
	gate   *gate
	ctx    context.Context
	std    streams
	folder func() (string, error)

	operands, labels []string
	drivers          []measure.Driver
	steps            int
	// runs holds the latest run of each driver that has been measured.
	runs map[int]*record.Run
}

// parseDrivers accepts a path that holds no driver, since a failed build is one more version that does not load.
func (b *bisection) parseDrivers() error {
	uses := map[string]int{}
	for _, text := range b.operands {
		d, err := b.parseDriver(text)
		if err != nil && !errors.Is(err, measure.ErrNoDriver) {
			return err
		}
		b.drivers, b.labels, uses[d.Label] = append(b.drivers, d), append(b.labels, d.Label), uses[d.Label]+1
	}
	if b.Anonymize {
		b.drivers = measure.AnonymousLabels(b.drivers)
		for i, d := range b.drivers {
			b.labels[i] = d.Label
		}
		return nil
	}
	// Versions of one library have the same file name, and only their paths tell them apart.
	for i, label := range b.labels {
		if uses[label] > 1 {
			b.drivers[i].Label, b.labels[i] = b.operands[i], b.operands[i]
		}
	}
	return nil
}

// putInOrder keeps the search from taking a version in the middle for the last, under which nothing may be worse.
func (b *bisection) putInOrder(std streams) error {
	order, err := report.BisectionOrder(b.labels)
	if err != nil || slices.IsSorted(order) {
		return err
	}
	operands, labels, drivers := slices.Clone(b.operands), slices.Clone(b.labels), slices.Clone(b.drivers)
	for place, i := range order {
		b.operands[place], b.labels[place], b.drivers[place] = operands[i], labels[i], drivers[i]
	}
	std.warn("the versions were put in order: " + strings.Join(b.labels, " "))
	return nil
}

func (b *bisection) loads(i int) (bool, error) {
	config := b.Config
	config.Drivers = b.drivers
	reason, err := measure.WhyNotLoaded(b.ctx, config, i)
	if reason != "" {
		b.std.warn(fmt.Sprintf("skipped %s, which does not load: %s", b.labels[i], reason))
	}
	return reason == "", err
}

func (b *bisection) compare(old, new int, names []string) (*verdict.Comparison, error) {
	m := *b.measurement
	m.Drivers, m.noRoundLog = []measure.Driver{b.drivers[old], b.drivers[new]}, true
	if names != nil && m.Program == nil {
		patterns := make([]string, len(names))
		for i, name := range names {
			if patterns[i] = pattern.Exactly(name); harness.IsLoad(name) {
				// Any comparison shows a lost device, and the controls are the cheapest.
				patterns[i], m.Only = harness.Controls, ""
			}
		}
		m.Pattern, m.SkipSoak = strings.Join(patterns, "|"), !slices.ContainsFunc(names, harness.IsSoak)
	}
	if err := m.Pair(b.drivers[old].Env, b.drivers[new].Env); err != nil {
		return nil, err
	}
	b.steps++
	fmt.Fprintf(b.std.err, "step %d: %s against %s\n", b.steps, b.labels[old], b.labels[new])
	runs, err := measurePair(b.ctx, b.std, &m, b.gate, func() (string, error) {
		folder, err := b.folder()
		step := filepath.Join(folder, fmt.Sprintf("%02d-%s-%s", b.steps, safeName(b.labels[old]), safeName(b.labels[new])))
		if !b.force {
			step = numbered(step, "") // An interrupted search has left its steps.
		}
		return step, err
	})
	if errors.Is(err, program.ErrDriverUnused) && names != nil {
		b.std.warn(err.Error())
		return &verdict.Comparison{}, nil // The search goes round this driver.
	}
	if err != nil {
		return nil, err
	}
	b.runs[old], b.runs[new] = runs[0], runs[1]
	comparison, err := verdict.Compare(runs[:1], runs[1:], b.gate.options)
	if errors.Is(err, verdict.ErrNothingInCommon) && names != nil {
		return &verdict.Comparison{}, nil // This driver says nothing of those names, and the search goes round it.
	}
	return comparison, err
}

// next returns the explain command for a benchmark or a program.
func (b *bisection) next(old, new int, name string) []string {
	if b.Anonymize {
		return nil // The page holds the command, and the command holds paths.
	}
	setup := b.typed(b.operands[old], b.operands[new]).Keeping(func(flag string) bool {
		return slices.Contains([]string{"device", "target", "full", "managed", "matrix", "kernel", "repeats", "setup", "prepare", "input", "tolerance"}, flag)
	})
	setup.Old.Env, setup.New.Env = b.storedEnv(old), b.storedEnv(new)
	if harness.IsLoad(name) {
		return suggest.Setup{New: setup.New}.Single("devices")
	}
	if b.Program != nil && b.gate.dir == "" { // No page is written, so the user's own words may be shown.
		setup.Old.Env, setup.New.Env = b.drivers[old].Env, b.drivers[new].Env
		return setup.Pair("explain")
	} else if b.Program != nil {
		stored := suggest.Recorded(b.runs[old], b.runs[new])
		setup.Flags, setup.Program = stored.Keeping(func(flag string) bool { return flag != "metric" && flag != "check-file" }).Flags, stored.Program
		return setup.Pair("explain")
	}
	return setup.Pair("explain", "--bench", pattern.Exactly(name))
}

// storedEnv returns the variables that the user set for a driver as its result files have them, since the page holds them too.
func (b *bisection) storedEnv(driver int) (entries []string) {
	for _, entry := range b.drivers[driver].Env {
		key, _, _ := strings.Cut(entry, "=")
		value, stored := b.runs[driver].Env[key]
		if !stored {
			key, value = record.Hidden("name"), record.Hidden("value")
		}
		entries = append(entries, key+"="+value)
	}
	return entries
}
