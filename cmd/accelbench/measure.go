//go:build linux && cgo

package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/accelbench/accelbench/backends"
	_ "github.com/accelbench/accelbench/cmd/accelbench/internal/memlimit" // This explains a memory limit that is too low to start under.
	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/program"
	"github.com/accelbench/accelbench/internal/version"
	"github.com/accelbench/accelbench/internal/worker"
)

func serveIfWorker() { worker.ServeIfChild() }

// A measurement holds the flags that the measuring commands share.
type measurement struct {
	measure.Config
	cmd   *cobra.Command
	force bool
	// resume is the folder of a comparison to continue, or "".
	resume string
	// program is the Config's, or nil.
	program *program.Program
	// kernelFiles are all the files that --kernel reads.
	kernelFiles []string
	// noRoundLog keeps progress out of a log. A terminal still shows it.
	noRoundLog bool
}

// defineSelection declares the flags that decide which benchmarks there are.
func defineSelection(cmd *cobra.Command) *measurement {
	m, flags := &measurement{cmd: cmd}, cmd.Flags()
	flags.StringVar(&m.Pattern, "bench", "", "select benchmarks and checks by `PATTERN`, as go test -bench does")
	flags.Var((*only)(&m.Only), "only", "keep only the checks, or only the timings")
	cmd.RegisterFlagCompletionFunc("only", cobra.FixedCompletions([]string{string(measure.OnlyChecks), string(measure.OnlyTimings)}, cobra.ShellCompDirectiveNoFileComp))
	var names []string
	for _, b := range backends.All() {
		names = append(names, b.Name())
	}
	flags.StringSliceVar(&m.Backends, "backend", nil, "use only backend `NAME`: "+strings.Join(names, ", ")+" (repeatable)")
	cmd.RegisterFlagCompletionFunc("backend", cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp))
	flags.StringVar(&m.Device, "device", "", "pick a `DEVICE` by its index in \"accelbench devices\", or part of its name or bus id")
	flags.StringArrayVar(&m.Targets, "target", nil, "compile offline for `TARGET` (sm_90, gfx90a, pvc) in place of using a device")
	flags.BoolVar(&m.Plan.Full, "full", false, "measure the whole grid of sizes, alignments and kinds of memory")
	flags.BoolVar(&m.Managed, "managed", false, "also measure a little CUDA or HIP managed memory")
	flags.StringVar(&m.Plan.Matrix, "matrix", "", "run the sparse workloads on a Matrix Market `FILE`")
	flags.StringArrayVar(&m.Plan.Kernels, "kernel", nil, "also measure the OpenCL kernel that a JSON `FILE` describes (repeatable)")
	return m
}

func defineMeasurement(cmd *cobra.Command) *measurement {
	m, flags := defineSelection(cmd), cmd.Flags()
	flags.DurationVar(&m.Budget, "budget", 0, "take this `DURATION`, such as 90s, checks included")
	flags.Var((*decimal)(&m.Rounds), "rounds", "take `N` rounds, each on fresh processes")
	flags.DurationVar(&m.Timeout, "timeout", measure.DefaultTimeout, "give up on a benchmark that takes this `DURATION` in one round")
	m.Plan.Repeats = measure.DefaultRepeats
	flags.Var((*decimal)(&m.Plan.Repeats), "repeats", "repeat each reproducibility workload `N` times")
	flags.BoolVar(&m.Plan.KeepObjects, "keep-objects", false, "store the workloads' outputs, so that compare can give distances in ULP")
	flags.BoolVar(&m.Anonymize, "anonymize", false, "leave node, user and folder names out of the results")
	flags.BoolVar(&m.KeepValues, "keep-values", false, "store all arguments and variables, and a failing program's output, though they may hold secrets")
	flags.BoolVar(&m.force, "force", false, "overwrite existing result files")
	return m
}

// A decimal is a flag for a positive count. An int flag of pflag would read 010 as 8.
type decimal int

func (d *decimal) String() string { return strconv.Itoa(int(*d)) }
func (d *decimal) Type() string   { return "N" }

func (d *decimal) Set(text string) error {
	const limit = 1_000_000
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > limit {
		return fmt.Errorf("give a whole number from 1 to %d", limit)
	}
	*d = decimal(n)
	return nil
}

// An only is the flag --only.
type only measure.Only

func (o *only) String() string { return string(*o) }
func (o *only) Type() string   { return "checks|timings" }

func (o *only) Set(text string) error {
	if kind := measure.Only(text); kind != measure.OnlyChecks && kind != measure.OnlyTimings {
		return errors.New("choose checks or timings")
	}
	*o = only(text)
	return nil
}

// prepare checks the flags and adds the drivers.
func (m *measurement) prepare(std streams, drivers []string) (err error) {
	m.Version, m.Warn = version.String(), std.warn
	switch {
	case m.cmd.Flags().Changed("budget") && m.Budget <= 0:
		return errors.New("--budget must be above zero, such as --budget 30s")
	case m.cmd.Flags().Changed("timeout") && m.Timeout <= 0:
		return errors.New("--timeout must be above zero, such as --timeout 30s")
	case m.Anonymize && m.KeepValues:
		return errors.New("--keep-values cannot go with --anonymize, nor with explain, whose ticket is always anonymous")
	case m.cmd.Flags().Changed("repeats") && m.Plan.Repeats < 2:
		return errors.New("--repeats must be at least 2: a single run has nothing to be compared with")
	}
	if m.kernelFiles, err = m.ResolveInputs(); err != nil {
		return err
	}
	for _, text := range drivers {
		d, err := m.parseDriver(text)
		if err != nil {
			return err
		}
		m.Drivers = append(m.Drivers, d)
	}
	return nil
}

func (m *measurement) parseDriver(text string) (measure.Driver, error) {
	if m.program != nil {
		return measure.ParseProgramDriver(text)
	}
	return measure.ParseDriver(text)
}

// plan waits until no other rank is measuring on this node, and then plans the job.
// The caller must call finish when the job is done.
func (m *measurement) plan(ctx context.Context, std streams) (job *measure.Job, finish func(), err error) {
	launch := measure.ThisLaunch()
	release, err := launch.AwaitTurn(ctx, func() {
		fmt.Fprintf(std.err, "rank %s waits for another rank on %s to finish\n", launch.Rank, launch.Node)
	})
	if err != nil {
		return nil, nil, err
	}
	status := newProgress(std.err)
	if !m.noRoundLog || status.width > 0 {
		m.Progress = status.show
	}
	m.Warn = func(message string) {
		status.clear()
		std.warn(message)
	}
	if job, err = measure.Plan(ctx, m.Config); err != nil {
		release()
		return nil, nil, err
	}
	return job, func() {
		status.clear()
		job.Close()
		release()
	}, nil
}
