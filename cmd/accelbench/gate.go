package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/spf13/pflag"

	"github.com/accelbench/accelbench/report"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

// gateHelp ends the help of every gate.
const gateHelp = `
Exit status: 0 when nothing regressed; 1 when something is slower, broke or is missing;
2 for bad input; 3 when under half of the rows were decided or a side is partial.
`

// A gate holds the flags of the commands that judge new results against old.
type gate struct {
	*output
	// options are complete once prepare has succeeded.
	options   verdict.Options
	threshold *threshold
	rulesFile string
}

func defineGate(flags *pflag.FlagSet) *gate {
	g := &gate{threshold: defineThreshold(flags)}
	flags.BoolVar(&g.options.Strict, "strict", false, "exit with 3 if anything is undecided")
	flags.StringVar(&g.rulesFile, "rules", "", "read thresholds by pattern, and waivers, from `FILE`")
	flags.BoolVar(&g.options.FailOnChanged, "fail-on-changed", false, "fail when a finding's value or bits changed")
	g.output = defineOutput(flags, gateFormats)
	return g
}

// A threshold is the text of --threshold.
type threshold string

func defineThreshold(flags *pflag.FlagSet) *threshold {
	return (*threshold)(flags.String("threshold", fmt.Sprint(100*verdict.DefaultThreshold), "the smallest change that matters, in `PERCENT`"))
}

func (t *threshold) fraction() (float64, error) {
	fraction, err := verdict.ParseThreshold(string(*t))
	if err != nil {
		return 0, fmt.Errorf("--threshold: %w", err)
	}
	return fraction, nil
}

// prepare checks the flags, the rules and the output folder. Call it before long work.
func (g *gate) prepare() (err error) {
	if g.options.Threshold, err = g.threshold.fraction(); err != nil {
		return err
	}
	if g.rulesFile != "" {
		text, err := os.ReadFile(g.rulesFile)
		if err != nil {
			return fmt.Errorf("--rules: %w", err)
		}
		if g.options.Rules, err = verdict.ParseRules(g.rulesFile, string(text)); err != nil {
			return err
		}
	}
	return g.output.prepare()
}

// load prepares the gate and reads its two sides.
func (g *gate) load(std streams, oldPath, newPath string) (old, new []*record.Run, err error) {
	if oldPath == "-" && newPath == "-" {
		return nil, nil, errors.New(`only one side can come from standard input ("-")`)
	}
	if err = g.prepare(); err != nil {
		return nil, nil, err
	}
	// The sides load at once; the new side's warnings wait for the old side's.
	var (
		loaded   []*record.Run
		newErr   error
		warnings bytes.Buffer
		loading  sync.WaitGroup
	)
	loading.Go(func() { loaded, newErr = loadRuns(streams{in: std.in, err: &warnings}, newPath) })
	if old, err = loadRuns(std, oldPath); err != nil {
		return nil, nil, err
	}
	loading.Wait()
	warnings.WriteTo(std.err)
	return old, loaded, newErr
}

// An analysis judges new runs against old.
type analysis func(old, new []*record.Run, options verdict.Options) (*report.Report, error)

// judge prints and saves the analysis of the sides, and returns the exit status.
func (g *gate) judge(std streams, analyse analysis, old, new []*record.Run) error {
	r, err := analyse(old, new, g.options)
	if err != nil {
		return err
	}
	if err := g.emit(std, r); err != nil {
		return err
	}
	switch r.Verdict {
	case verdict.Pass:
		return nil
	case verdict.Fail:
		return exitFailed
	}
	return exitUndecided
}

// judgePaths is judge for the results at two paths.
func (g *gate) judgePaths(std streams, analyse analysis, oldPath, newPath string) error {
	old, new, err := g.load(std, oldPath, newPath)
	if err != nil {
		return err
	}
	return g.judge(std, analyse, old, new)
}
