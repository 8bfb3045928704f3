package compare

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/accelbench/accelbench/report/internal/page"
	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
	"github.com/accelbench/accelbench/report/record/pattern"
	"github.com/accelbench/accelbench/report/verdict"
)

// reproduction gives the command that measures each regression again.
func (v *View) reproduction() []page.Block {
	commands := view.Distinct(view.Map(v.failures(), func(f failure) string { return page.ShellLine(v.reproduce(f)) }))
	commands = view.Filter(commands, func(command string) bool { return command != "" })
	blocks := []page.Block{page.Code(strings.Join(commands, "\n"))}
	if len(commands) > 0 && v.Method != verdict.Paired {
		blocks = append(blocks, page.Paragraph("These measure the new side. Repeat them on the old side, and compare the two."))
	}
	return blocks
}

// reproduce returns the command that measures f again, or nil if the results came from an unknown tool.
func (v *View) reproduce(f failure) []string {
	old, new := cmp.Or(f.old, v.old[0]), cmp.Or(f.new, v.new[0])
	var command []string
	switch {
	case new.Format == 0 && f.Package != "":
		return []string{"go", "test", "-run", "^$", "-bench", pattern.Exactly("Benchmark" + f.Name), "-count", "10", f.Package}
	case new.Format == 0:
		return nil
	case v.Method == verdict.Paired:
		command = []string{"accelbench", "ab", cmp.Or(old.Driver, "system"), cmp.Or(new.Driver, "system")}
		command = slices.Concat(command, assignments(old.Env, "--old-env"), assignments(new.Env, "--new-env"))
		// With another threshold, ab would stop at another time and might give another verdict.
		if v.Threshold != verdict.DefaultThreshold {
			command = append(command, "--threshold", strconv.FormatFloat(100*v.Threshold, 'g', 6, 64))
		}
	default:
		command = []string{"accelbench", "run", "--driver", cmp.Or(new.Driver, "system")}
		if len(new.Env) > 0 {
			command = slices.Concat([]string{"env"}, assignments(new.Env), command)
		}
	}
	command = append(command, slices.DeleteFunc(slices.Clone(new.Flags), pool.IsBackendFlag)...)
	if backend := record.Key(f.Name, "backend"); backend != "" {
		command = append(command, "--backend", backend)
	}
	if len(new.Command) > 0 {
		return slices.Concat(command, []string{"--"}, new.Command)
	}
	if harness.IsLoad(f.Name) {
		return command
	}
	return append(command, "--bench", pattern.Exactly(f.Name))
}

// assignments returns KEY=VALUE for each variable, with the flag, if there is one, before each.
func assignments(env map[string]string, flag ...string) []string {
	var words []string
	for _, key := range slices.Sorted(maps.Keys(env)) {
		words = append(append(words, flag...), key+"="+env[key])
	}
	return words
}
