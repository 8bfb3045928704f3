//go:build linux && cgo

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/accelbench/accelbench/backends"
	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/selftest"
)

func init() { definitions["selftest"] = defineSelftest }

const exitOutOfTime exitStatus = 4

func defineSelftest(cmd *cobra.Command) action {
	cmd.Long = `Tries accelbench on one GPU of each backend, before you trust its numbers there: the conformance
suite, every check and benchmark, rates against the card's peak, "ab" and "compare" of the driver
against itself, "explain" and "fuzz". A software device is tried if --backend or --driver names it.

It ends within the budget. The logs and results go into one archive, which is packed anew after
each step, and so is whole even if the job is killed.

Examples:
  accelbench selftest
  accelbench selftest --backend cuda --budget 4m -o node17.tar.gz

Exit status: 0 when nothing failed; 1 when something did; 2 for bad usage; 3 when there is no GPU;
4 when nothing failed, but the time ran out.`
	m, flags := &measurement{cmd: cmd}, cmd.Flags()
	driver := flags.String("driver", "system", "try `DRIVER`: system, an install prefix, an ICD file or a shared library")
	flags.StringSliceVar(&m.Backends, "backend", nil, "try only backend `NAME` (repeatable)")
	cmd.RegisterFlagCompletionFunc("backend", cobra.FixedCompletions(measure.System.Backends(), cobra.ShellCompDirectiveNoFileComp))
	flags.StringVar(&m.Device, "device", "", "pick a `DEVICE` by its index in \"accelbench devices\", or part of its name or bus id")
	flags.BoolVar(&m.Managed, "managed", false, "also try a little CUDA or HIP managed memory")
	flags.DurationVar(&m.Budget, "budget", 8*time.Minute, "end within this `DURATION`")
	archive := flags.StringP("output", "o", "", "save to `FILE.tar.gz` (default a new file in results/)")
	return func(std streams, operands []string) error {
		if len(operands) > 0 {
			return fmt.Errorf("selftest takes no operand; did you mean --backend, --driver or -o %s?", operands[0])
		}
		if m.Budget < selftest.MinBudget {
			return fmt.Errorf("--budget must be at least %v", selftest.MinBudget)
		}
		if err := m.prepare(std, []string{*driver}); err != nil {
			return err
		}
		for _, name := range m.Backends {
			if _, err := backends.Named(name); err != nil {
				return err
			}
		}
		path, err := selftestArchive(*archive)
		if err != nil {
			return err
		}
		return interruptible(std, func(ctx context.Context) error {
			verdict, err := selftest.Run(ctx, m.Config, path, std.out)
			if _, absent := os.Stat(path); absent == nil {
				fmt.Fprintln(std.err, "saved", path)
			}
			switch {
			case err != nil || verdict == selftest.Passed:
				return err
			case verdict == selftest.NoGPU:
				return exitUndecided
			case verdict == selftest.OutOfTime:
				return exitOutOfTime
			}
			return exitFailed
		})
	}
}

// selftestArchive returns the path of an archive that does not exist yet, in a folder that does.
func selftestArchive(path string) (string, error) {
	if path == "" {
		launch := measure.ThisLaunch()
		stem := "selftest-" + safeName(launch.Node) + "-" + timestamp()
		if launch.Rank != "" {
			stem += "-rank" + safeName(launch.Rank)
		}
		path = numbered(filepath.Join("results", stem), selftest.Suffix)
	}
	if name, ok := strings.CutSuffix(filepath.Base(path), selftest.Suffix); !ok || strings.Trim(name, ".") == "" || strings.HasSuffix(path, "/") {
		return "", fmt.Errorf("-o takes a file such as node17%s, and not %s", selftest.Suffix, path)
	}
	if _, err := os.Lstat(path); err == nil {
		return "", fmt.Errorf("%s exists, and selftest overwrites nothing; move it away or choose another -o", path)
	}
	return path, makeWritable(filepath.Dir(path))
}
