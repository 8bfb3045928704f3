//go:build linux && cgo

package main

import (
	"fmt"

	"github.com/accelbench/accelbench/internal/program"
)

// programHelp is part of the help of the commands that compare drivers on a user's program.
const programHelp = `After "--" comes a program of your own, to measure in place of accelbench's benchmarks: its wall
time, CPU time and peak memory, any benchmark results that it prints, and whether its output changed.
Any install prefix is a driver for it: its bin and lib come first. {label} and {driver} stand for the side.
Of its arguments, result files keep the names of flags and numbers, unless you give --keep-values.

`

// programFlags describe the user's own program, which follows "--".
type programFlags struct {
	*measurement
	metrics, files           *[]string
	tolerance                *float64
	setup, beforeEach, input *string
}

func defineProgram(m *measurement) *programFlags {
	flags := m.cmd.Flags()
	return &programFlags{m,
		flags.StringArray("metric", nil, "take a number from COMMAND's output by `NAME=REGEXP`; write NAME:higher if more is better (repeatable)"),
		flags.StringArray("check-file", nil, "fail if COMMAND writes another `FILE[:TYPE]`; as float32, float64, text or .npy, it may differ by rounding (repeatable)"),
		flags.Float64("tolerance", 0, "allow an output's values to differ by this share `X` of the largest (default 1e-4; 1e-9 for float64)"),
		flags.String("setup", "", "run the shell command `CMD` once under each driver, as to build job-{label}"),
		flags.String("prepare", "", "run the shell command `CMD` before each run of COMMAND"),
		flags.String("input", "", "give each run of COMMAND this `FILE` as standard input"),
	}
}

// take makes the operands after "--" the measurement's command, and returns the others.
// If fewer than drivers operands come before it, "--" only ends the flags, as it does elsewhere.
func (p *programFlags) take(std streams, operands []string, drivers int) ([]string, error) {
	dash := p.cmd.ArgsLenAtDash()
	if dash < drivers || dash == len(operands) {
		for _, flag := range []string{"metric", "check-file", "tolerance", "setup", "prepare", "input"} {
			if p.cmd.Flags().Changed(flag) {
				return nil, fmt.Errorf(`flags such as --%s need a program to run; add "-- COMMAND" at the end`, flag)
			}
		}
		return operands, nil
	}
	for _, flag := range []string{"only", "full", "managed", "target", "matrix", "kernel", "repeats", "keep-objects", "device"} {
		if p.cmd.Flags().Changed(flag) {
			return nil, fmt.Errorf("--%s is for accelbench's own benchmarks, and has no effect on %s", flag, operands[dash])
		}
	}
	if path := program.RedirectedInput(std.in); path != "" && *p.input == "" {
		p.cmd.Flags().Set("input", path)
	}
	c := &program.Program{Argv: operands[dash:], Setup: *p.setup, Prepare: *p.beforeEach, Input: *p.input, Stdin: std.in}
	if p.cmd.Flags().Changed("tolerance") {
		c.Tolerance = p.tolerance
	}
	if err := c.Watch(*p.metrics, *p.files); err != nil {
		return nil, err
	}
	if p.cmd.Flags().Changed("timeout") {
		c.Timeout = p.Timeout
	}
	told := map[string]bool{}
	c.Loaded = func(label, library string) {
		if !told[label] {
			told[label] = true
			fmt.Fprintf(std.err, "%s: the program loaded %s\n", label, library)
		}
	}
	p.program, p.Program = c, c
	return operands[:dash], nil
}
