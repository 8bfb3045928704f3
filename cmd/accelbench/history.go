package main

import (
	"errors"

	"github.com/spf13/pflag"

	"github.com/accelbench/accelbench/report"
)

var historyCommand = command{
	name:     "history",
	operands: "PATH...",
	summary:  "say which driver version, or which day, changed what",
	help: `
Lines up many results and writes release notes: what got slower or faster, broke, was fixed
or changed its bits, and where. A PATH is a result file, a folder of them, or "-".

By driver, neighbouring versions are compared as "accelbench compare" does. By time or file,
steps are found in the series as a whole: a lone spike is no step, and a change in the newest
run alone is unconfirmed. Any "key: value" line of the files can be the order too.
Different machines, devices and drivers stay separate series. This is no gate: it exits with 0.

Examples:
  accelbench history results/reference/software -o pictures
  accelbench history nightly/ --by time
  accelbench history ci-logs/ --by file --merge --format json
`,
	define: func(flags *pflag.FlagSet) action {
		var options report.HistoryOptions
		flags.StringVar(&options.By, "by", "", "order by driver, time, file or a `KEY` (default: the first of these that the files allow)")
		flags.BoolVar(&options.Merge, "merge", false, "join the series of different machines and devices")
		threshold := defineThreshold(flags)
		out := defineOutput(flags, tableFormats)
		return func(std streams, paths []string) (err error) {
			if options.Threshold, err = threshold.fraction(); err != nil {
				return err
			}
			return history(std, out, options, paths)
		}
	},
}

func history(std streams, out *output, options report.HistoryOptions, paths []string) error {
	if len(paths) == 0 {
		return errors.New(`history needs result files, or a folder of them; see "accelbench history --help"`)
	}
	if err := out.prepare(); err != nil {
		return err
	}
	runs, err := loadRuns(std, paths...)
	if err != nil {
		return err
	}
	r, err := report.History(runs, options)
	if err != nil {
		return err
	}
	return out.emit(std, r)
}
