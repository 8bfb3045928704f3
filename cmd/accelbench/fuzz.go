//go:build linux && cgo

package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/accelbench/accelbench/internal/fuzz"
	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/version"
	"github.com/accelbench/accelbench/kernels/kernelgen"
	"github.com/accelbench/accelbench/report"
)

func init() { definitions["fuzz"] = defineFuzz }

func defineFuzz(cmd *cobra.Command) action {
	cmd.Long = `Runs random kernels whose answers are known, for as long as the budget allows. It reduces each
one that gives a wrong result, fails to build, crashes or hangs, and writes a standalone reproducer.
With several drivers, it also tries each reduced kernel on the others.

OpenCL, HIP and, where NVRTC is installed, CUDA can be searched. The other backends take compiled
kernels, and run only the fixed set: "accelbench run --bench Kernel/generated".

The exit status is 1 if it found a failure, 0 if not, 2 for bad usage or a driver that cannot be
searched, and 3 if the budget ended before a driver had run a kernel.

Examples:
  accelbench fuzz --budget 10m
  accelbench fuzz --driver /opt/pocl-6.0 --driver /opt/pocl-7.1 -o failures`
	m, flags := &measurement{cmd: cmd}, cmd.Flags()
	drivers := flags.StringArray("driver", []string{"system"}, "search `DRIVER`: system, an install prefix, an ICD file or a shared library (repeatable)")
	flags.StringSliceVar(&m.Backends, "backend", nil, "use only backend `NAME`: opencl, cuda, hip, or host for the C compiler")
	cmd.RegisterFlagCompletionFunc("backend", cobra.FixedCompletions([]string{"opencl", "cuda", "hip", "host"}, cobra.ShellCompDirectiveNoFileComp))
	flags.StringVar(&m.Device, "device", "", "pick a `DEVICE` by its index in \"accelbench devices\", or part of its name or bus id")
	seedText := flags.String("seed", "", "start with the kernel of seed `N`, which also decides the later ones (default random)")
	flags.DurationVar(&m.Budget, "budget", time.Minute, "stop after this `DURATION`")
	dir := flags.StringP("output", "o", "", "write the reproducers into `DIR` (default a new folder in results/)")
	printer := defineFormat(cmd, tableFormats)
	return func(std streams, operands []string) (err error) {
		if len(operands) > 0 {
			return fmt.Errorf("fuzz takes no operand; did you mean --driver %s?", operands[0])
		}
		seed := uint64(rand.Uint32())
		if flags.Changed("seed") {
			if seed, err = strconv.ParseUint(*seedText, 10, 53); err != nil {
				return fmt.Errorf("--seed takes a whole number from 0 to %d", uint64(1<<53-1))
			}
		}
		if err := m.prepare(std, *drivers); err != nil {
			return err
		}
		folder, err := fuzzFolder(*dir)
		if err != nil {
			return err
		}
		if *dir == "" {
			defer os.Remove(folder) // This fails, as it should, if the folder holds a reproducer.
		}
		return interruptible(std, func(ctx context.Context) error { return search(ctx, std, m.Config, seed, folder, printer) })
	}
}

// fuzzFolder makes the folder for reproducers, and refuses one that cannot be written before any time is spent.
func fuzzFolder(dir string) (string, error) {
	if dir == "" {
		return newFolder("results", "fuzz")
	}
	return dir, makeWritable(dir)
}

// search writes each reproducer as soon as it is found, and prints the report even after an interruption.
func search(ctx context.Context, std streams, config measure.Config, seed uint64, folder string, printer *output) error {
	var failures []report.FuzzFailure
	var unsaved error
	save := func(f fuzz.Found) {
		failure, err := saveFailure(f, folder)
		failures, unsaved = append(failures, failure), errors.Join(unsaved, err)
	}
	targets, err := fuzz.Run(ctx, config, seed, save)
	var searched []report.FuzzTarget
	for _, t := range targets {
		left := t.Unreduced
		if len(left) > 0 && !slices.ContainsFunc(failures, func(f report.FuzzFailure) bool { return f.Driver == t.Driver.Label }) {
			// A long reproducer is better than none.
			save(fuzz.Found{Failure: left[0], Target: t})
			left = left[1:]
		}
		target := report.FuzzTarget{Driver: t.Driver.Label, Device: t.Device, Kernels: t.Tried}
		for _, f := range left {
			target.Unreduced = append(target.Unreduced, f.Kernel.Seed)
		}
		searched = append(searched, target)
	}
	idle := slices.IndexFunc(searched, func(t report.FuzzTarget) bool { return t.Kernels == 0 })
	switch {
	case len(failures) > 0:
		if err := errors.Join(printer.emit(std, report.Fuzz(seed, searched, failures)), unsaved, err); err != nil {
			return err
		}
		return exitFailed
	case interrupted(err) && len(searched) > 0 && idle < 0:
		return errors.Join(printer.emit(std, report.Fuzz(seed, searched, nil)), err)
	case err != nil:
		return err
	case idle >= 0:
		fmt.Fprintf(std.err, "accelbench: %s ran no kernel within --budget %v; allow more time\n", searched[idle].Driver, config.Budget)
		return exitUndecided
	}
	return printer.emit(std, report.Fuzz(seed, searched, nil))
}

// saveFailure writes a reproducer into a new folder inside parent.
func saveFailure(f fuzz.Found, parent string) (report.FuzzFailure, error) {
	k, device, label := f.Kernel, f.Target.Device, f.Target.Driver.Label
	repro, err := f.Target.Reproducer(fmt.Sprintf("%s %s on %s:\n%s.\n\naccelbench %s reduced this kernel from seed %d of generator version %d. An interpreter\n"+
		"gave the answer, and found no race, divergent barrier, undefined behaviour or rounding.\n",
		device.Driver, device.Version, device.Name, f.Reason, version.String(), k.Seed, kernelgen.Version), k)
	if err != nil {
		return report.FuzzFailure{}, err
	}
	stem := filepath.Join(parent, fmt.Sprintf("%s-%d", safeName(label), k.Seed))
	dir, err := stem, repro.Write(stem)
	for n := 2; errors.Is(err, fs.ErrExist); n++ {
		dir = fmt.Sprintf("%s-%d", stem, n)
		err = repro.Write(dir)
	}
	return report.FuzzFailure{
		Driver: label, Backend: device.Backend, Seed: k.Seed, Outcome: f.Outcome, Reason: f.Reason,
		Lines: k.Lines(), Kernel: k.Text(), Shape: k.Shape(), Reproducer: dir, RightOn: f.RightOn, FailsOn: f.FailsOn,
	}, err
}
