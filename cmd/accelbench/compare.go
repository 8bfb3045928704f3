package main

import (
	"errors"

	"github.com/spf13/pflag"

	"github.com/accelbench/accelbench/report"
)

var compareCommand = command{
	name:     "compare",
	operands: "OLD NEW",
	summary:  "say what changed between two results, and fail on a regression",
	help: `
Compares timings and behaviour. OLD and NEW are each a result file, a folder of runs of
one driver, or "-". Plain "go test -bench" output works too.

The machine may have moved between the runs, so a change that drift could explain is
undecided. Several runs a side show that drift best. Where two drivers can be loaded side
by side, "accelbench ab" finds far smaller changes; compare knows its files for paired.
` + gateHelp + `
Examples:
  accelbench compare before.txt after.txt
  accelbench compare last-week/ today/ --threshold 10 -o pictures
  accelbench compare before.txt after.txt --rules rules.txt --format markdown
`,
	define: func(flags *pflag.FlagSet) action {
		g := defineGate(flags)
		return func(std streams, operands []string) error {
			if len(operands) != 2 {
				return errors.New(`compare needs two paths, OLD and NEW; see "accelbench compare --help"`)
			}
			return g.judgePaths(std, report.Compare, operands[0], operands[1])
		}
	},
}
