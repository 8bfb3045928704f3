package compare

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/accelbench/accelbench/report/internal/page"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/internal/view/group"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
	"github.com/accelbench/accelbench/report/record/pattern"
	"github.com/accelbench/accelbench/report/suggest"
	"github.com/accelbench/accelbench/report/verdict"
	"github.com/accelbench/accelbench/report/wrap"
)

// reproduction gives the command that measures each regression again.
func (v *View) reproduction() []page.Block {
	failures := v.Changes(fails)
	all := view.Distinct(view.Map(failures, func(f group.Item) string { return wrap.ShellLine(v.reproduce(f)) }))
	commands := view.Filter(all, func(command string) bool { return command != "" })
	blocks := []page.Block{page.Code(strings.Join(commands, "\n"))}
	if len(commands) > 0 && v.Method != verdict.Paired {
		blocks = append(blocks, page.Paragraph("These measure the new side. Repeat them on the old side, and compare the two."))
	}
	if len(failures) > 0 && len(commands) == 0 && v.new[0].Format > 0 {
		blocks = append(blocks, page.Paragraph("Repeat the command that made these files. They leave out part of it, or it cannot be shown exactly."))
	}
	return blocks
}

func (v *View) runsOf(f group.Item) (old, new *record.Run) {
	return cmp.Or(f.OldRun, v.old[0]), cmp.Or(f.NewRun, v.new[0])
}

// reproduce returns the command that measures f again, or nil if that is not known.
func (v *View) reproduce(f group.Item) []string {
	old, new := v.runsOf(f)
	switch {
	case new.Format == 0 && f.Package != "":
		return []string{"go", "test", "-run", "^$", "-bench", pattern.Exactly("Benchmark" + f.Name), "-count", "10", f.Package}
	case new.Format == 0:
		return nil
	case v.lostItsDevice(f):
		return suggest.Setup{New: suggest.Recorded(old, new).New}.Single("devices")
	}
	setup := suggest.Recorded(old, new).Keeping(func(flag string) bool { return flag != "backend" })
	var more []string
	if backend := record.Key(f.Name, "backend"); backend != "" {
		more = append(more, "--backend", backend)
	}
	if len(setup.Program) == 0 {
		more = append(more, "--bench", pattern.Exactly(f.Name))
	}
	if v.Method != verdict.Paired {
		return setup.Single("run", more...)
	}
	// With another threshold, ab would stop at another time and might give another verdict.
	if v.Threshold != verdict.DefaultThreshold {
		more = append(more, "--threshold", strconv.FormatFloat(100*v.Threshold, 'g', 6, 64))
	}
	return setup.Pair("ab", more...)
}

// lostItsDevice reports whether f failed because the new driver has lost a device. Measuring again would then be refused, or show no more.
func (v *View) lostItsDevice(f group.Item) bool {
	load := harness.LoadRow(record.Key(f.Name, "backend"))
	return f.Name == load || slices.ContainsFunc(v.Findings, func(other verdict.Finding) bool { return other.Name == load })
}

// fuzzed are the backends that take kernels as source, which fuzz needs in order to reduce one.
var fuzzed = []string{"opencl", "hip", "host"}

// stepFor returns what helps most with a failure that is not a slowdown to explain.
func (v *View) stepFor(f group.Item) page.Step {
	old, new := v.runsOf(f)
	backend, failedBefore := record.Key(f.Name, "backend"), failedSeeds(old, f.Name)
	seeds := view.Filter(failedSeeds(new, f.Name), func(seed string) bool { return !slices.Contains(failedBefore, seed) })
	setup := suggest.Recorded(old, new).Keeping(func(flag string) bool { return flag == "device" })
	switch {
	case v.lostItsDevice(f):
		return page.Step{Purpose: "To see which devices the new driver has, or why it has none", Command: v.reproduce(f)}
	case len(seeds) == 0:
		return page.Step{Purpose: "To run the worst one again", Command: v.reproduce(f)}
	case !slices.Contains(fuzzed, backend):
		// If the old driver has been replaced, both sides load the new one, and the kernel fails on both.
		return page.Step{Purpose: "To write a ticket with the kernel's reproducer", Command: setup.Pair("explain", "--backend", backend, "--bench", pattern.Exactly(f.Name), "-o", "ticket")}
	}
	return page.Step{Purpose: "To reduce the first kernel that broke, and write its reproducer", Command: setup.Single("fuzz", "--backend", backend, "--seed", seeds[0])}
}

// failedSeeds returns the generated kernels that a run's finding lists as failed.
func failedSeeds(run *record.Run, name string) (seeds []string) {
	for _, finding := range run.Findings {
		for _, item := range finding.Failed {
			if seed, ok := strings.CutPrefix(item.Name, "seed "); ok && finding.Name == name {
				seeds = append(seeds, seed)
			}
		}
	}
	return seeds
}

// nextStep returns the one command that would tell the user most.
func (v *View) nextStep() page.Step {
	old, new := v.old[0], v.new[0]
	setup := suggest.Recorded(old, new)
	// Two runs of one DRIVER, taken before and after an upgrade, cannot be loaded side by side.
	loadable := old.Format > 0 && new.Format > 0 && (v.Method == verdict.Paired || setup.Old.Driver != setup.New.Driver)
	loadable = loadable && len(new.Command) == 0 // These commands are for accelbench's own benchmarks.
	groups := v.Groups
	if len(groups) > 0 && groups[0].Fails {
		worst := groups[0].Items[0]
		if loadable && worst.Verdict == verdict.Slower {
			return page.Step{Purpose: "To see why the worst one changed", Command: setup.Pair("explain", "--bench", v.selecting(worst.Name))}
		}
		return v.stepFor(worst)
	}
	if !loadable || v.Method == verdict.Paired || len(v.Unresolved) == 0 {
		return page.Step{}
	}
	step := page.Step{Purpose: "To decide the rest, measure both drivers side by side", Command: setup.Pair("ab")}
	if at := slices.IndexFunc(groups, isUnconfirmed); at >= 0 {
		cases := view.Distinct(view.Map(groups[at].Names(), func(name string) string { return v.selecting(record.CaseOf(name)) }))
		step.Purpose, step.Command = "To confirm the worst, measure both drivers side by side", setup.Pair("ab", "--bench", view.Join("|", cases...))
	}
	return step
}

// selecting returns a pattern for name. That is the name itself, which is easier to read, unless it would select other rows too.
func (v *View) selecting(name string) string {
	plain, err := pattern.Compile(name)
	exact, _ := pattern.Compile(pattern.Exactly(name))
	if err != nil || slices.ContainsFunc(v.Rows, func(row verdict.Row) bool { return plain.Match(row.Name) != exact.Match(row.Name) }) {
		return pattern.Exactly(name)
	}
	return name
}
