package main

import (
	"bytes"
	"errors"
	"sync"

	"github.com/accelbench/accelbench/report/record"
	"github.com/spf13/pflag"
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
		return func(std streams, operands []string) error { return compare(std, g, operands) }
	},
}

func compare(std streams, g *gate, operands []string) error {
	if len(operands) != 2 {
		return errors.New(`compare needs two paths, OLD and NEW; see "accelbench compare --help"`)
	}
	if operands[0] == "-" && operands[1] == "-" {
		return errors.New(`only one side can come from standard input ("-")`)
	}
	if err := g.prepare(); err != nil {
		return err
	}
	// The sides load at once; the new side's warnings wait for the old side's.
	var (
		new      []*record.Run
		newErr   error
		warnings bytes.Buffer
		loading  sync.WaitGroup
	)
	loading.Go(func() { new, newErr = loadRuns(streams{in: std.in, err: &warnings}, operands[1]) })
	old, err := loadRuns(std, operands[0])
	if err != nil {
		return err
	}
	loading.Wait()
	warnings.WriteTo(std.err)
	if newErr != nil {
		return newErr
	}
	return g.judge(std, old, new)
}
