package main

import (
	"errors"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/accelbench/accelbench/report"
)

func init() { definitions["compare"] = defineCompare }

func defineCompare(cmd *cobra.Command) action {
	cmd.Long = `Compares timings and behaviour. OLD and NEW are each a result file, a folder of runs of
one driver, or "-". Plain "go test -bench" output works too.

The machine's speed may have drifted between the runs, so a change that drift could explain is
undecided. Several runs on each side measure the drift best. If both drivers can be loaded side by
side, "accelbench ab" finds far smaller changes, and compare treats the files it saves as paired.

` + gateHelp + `

Examples:
  accelbench compare before.txt after.txt
  accelbench compare last-week/ today/ --threshold 10 -o pictures
  accelbench compare before.txt after.txt --rules rules.txt --format markdown`
	bench := defineFilter(cmd)
	g := defineGate(cmd)
	return func(std streams, operands []string) error {
		if len(operands) != 2 {
			return errors.New(`compare needs two paths, OLD and NEW; see "accelbench compare --help"`)
		}
		// Samples hold no pointers, so collecting often is cheap, and keeps the peak near the samples' own size.
		defer debug.SetGCPercent(debug.SetGCPercent(10))
		return g.judgePaths(std, bench.before(report.Compare), operands[0], operands[1])
	}
}
