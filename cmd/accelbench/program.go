//go:build linux && cgo

package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/accelbench/accelbench/internal/program"
)

// programHelp is part of the help of the commands that compare drivers on a user's program.
const programHelp = `After "--" comes a program of your own, to measure in place of accelbench's benchmarks: its wall
time, CPU time and peak memory, any benchmark results that it prints, and whether its output changed.
Of its arguments, result files keep the names of flags and numbers, unless you give --keep-values.

`

// programFlags describe the user's own program, which follows "--".
type programFlags struct {
	*measurement
	metrics, files *[]string
}

func defineProgram(m *measurement) *programFlags {
	flags := m.cmd.Flags()
	return &programFlags{m,
		flags.StringArray("metric", nil, "take a number from COMMAND's output by `NAME=REGEXP`; write NAME:higher if more is better (repeatable)"),
		flags.StringArray("check-file", nil, "see whether the `FILE` that COMMAND writes has the same bytes under each driver (repeatable)"),
	}
}

// take makes the operands after "--" the measurement's command, and returns the others.
// If fewer than drivers operands come before it, "--" only ends the flags, as it does elsewhere.
func (p *programFlags) take(std streams, operands []string, drivers int) ([]string, error) {
	dash := p.cmd.ArgsLenAtDash()
	if dash < drivers || dash == len(operands) {
		if len(*p.metrics)+len(*p.files) > 0 {
			return nil, errors.New(`--metric and --check-file need a program to run; add "-- COMMAND" at the end`)
		}
		return operands, nil
	}
	for _, flag := range []string{"only", "full", "managed", "target", "matrix", "kernel", "repeats", "keep-objects", "device"} {
		if p.cmd.Flags().Changed(flag) {
			return nil, fmt.Errorf("--%s is for accelbench's own benchmarks, and has no effect on %s", flag, operands[dash])
		}
	}
	c := &program.Program{Argv: operands[dash:], Files: *p.files}
	for _, text := range *p.metrics {
		metric, err := program.ParseMetric(text)
		if err != nil {
			return nil, fmt.Errorf("--metric: %w", err)
		}
		if slices.ContainsFunc(c.Metrics, func(other program.Metric) bool { return other.Name == metric.Name }) {
			return nil, fmt.Errorf("--metric: two are named %s", metric.Name)
		}
		c.Metrics = append(c.Metrics, metric)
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
