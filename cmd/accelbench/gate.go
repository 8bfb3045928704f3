package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/spf13/cobra"

	"github.com/accelbench/accelbench/report"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
	"github.com/accelbench/accelbench/report/wrap"
)

// gateHelp is part of the help of every gate.
const gateHelp = `Exit status: 0 when nothing regressed; 1 when something is slower, broke or is missing;
2 for bad input; 3 when a benchmark looks worse but is not confirmed, no time (or not a program's own)
is shown to be within the threshold, or a side is partial.`

// A gate holds the flags of a command whose exit status says whether new results are worse than old.
type gate struct {
	*output
	// options are complete once prepare has succeeded.
	options   verdict.Options
	threshold *threshold
	rulesFile string
	// ifUndecided, unless it is empty, is the last that an undecided gate prints.
	ifUndecided string
}

func defineGate(cmd *cobra.Command) *gate { return defineGateWith(cmd, gateFormats) }

func defineGateWith(cmd *cobra.Command, formats []string) *gate {
	g := &gate{threshold: defineThreshold(cmd)}
	cmd.Flags().BoolVar(&g.options.Strict, "strict", false, "exit with 3 if anything is undecided")
	cmd.Flags().StringVar(&g.rulesFile, "rules", "", "read thresholds by pattern, and waivers, from `FILE`")
	cmd.Flags().BoolVar(&g.options.FailOnChanged, "fail-on-changed", false, "fail when a finding's value or bits changed")
	g.output = defineOutput(cmd, formats)
	return g
}

// A threshold is the text of --threshold.
type threshold string

func defineThreshold(cmd *cobra.Command) *threshold {
	return (*threshold)(cmd.Flags().String("threshold", fmt.Sprint(100*verdict.DefaultThreshold), "the smallest change that matters, in `PERCENT`"))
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

// judgePaths prepares the gate, reads the results at two paths, and judges them.
func (g *gate) judgePaths(std streams, analyse analysis, oldPath, newPath string) error {
	if oldPath == "-" && newPath == "-" {
		return errors.New(`only one side can come from standard input ("-")`)
	}
	if err := g.prepare(); err != nil {
		return err
	}
	// Both sides load at the same time. The new side's warnings are held back to keep the order fixed.
	var (
		new      []*record.Run
		newErr   error
		warnings bytes.Buffer
		loading  sync.WaitGroup
	)
	loading.Go(func() { new, newErr = loadRuns(streams{in: std.in, err: &warnings}, newPath) })
	old, err := loadRuns(std, oldPath)
	if err != nil {
		return err
	}
	loading.Wait()
	warnings.WriteTo(std.err)
	if newErr != nil {
		return newErr
	}
	return g.judge(std, analyse, old, new)
}

// An analysis compares new runs with old ones, as report.Compare does.
type analysis func(old, new []*record.Run, options verdict.Options) (*report.Report, error)

// judge prints and saves the analysis of the sides, and returns its verdict as an exit status.
func (g *gate) judge(std streams, analyse analysis, old, new []*record.Run) error {
	r, err := analyse(old, new, g.options)
	if err != nil {
		return err
	}
	return g.conclude(std, r)
}

// conclude prints and saves a report, and returns its verdict as an exit status.
func (g *gate) conclude(std streams, r *report.Report) error {
	if r.Verdict == verdict.Inconclusive && g.ifUndecided != "" {
		g.linesAfter = len(wrap.Lines(g.ifUndecided, "", columnsOf(std.out))) + 1
		defer fmt.Fprintln(unwrapped(std.err), g.ifUndecided)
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
