//go:build linux

// Study measures the figures that the docs quote. Run it from the repository's root, on an idle machine:
//
//	go run ./scripts/study NAME [flags] [ARGUMENT...]
//
// It exits with 1 if a figure misses its study's requirement, and with 2 if the study could not be made.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

// studies has a line for each study.
var studies = []study{
	{"verdicts FOLDER", "the false alarms, false passes and power of compare, on runs that the folder keeps", 8, verdicts},
	{"paired [unchanged|slower|pocl...]", "the same for ab", 40, paired},
	{"harness", "times beside Google Benchmark's, which must agree within 10% or 1 ns", 60, harness},
	{"peaks [DRIVER...]", "peak rates, which must reach 90% of clpeak's", 3, peaks},
	{"transfers [DRIVER...]", "copies and launches beside clpeak's, which must agree within 15%", 5, transfers},
	{"read", "the time and memory of compare beside benchstat's", 3, read},
	{"fuzz [DRIVER...]", "whether fuzz finds and reduces the known faults of OpenCL drivers", 3, fuzz},
	{"double", "the time and contexts of run and ab on the CUDA test double", 1, double},
	{"programs", "how often ab is right about a program, beside hyperfine", 20, programs},
	{"bisect", "how often bisect names the right driver", 10, bisect},
}

// A study is one subcommand.
type study struct {
	// usage is the name and then the arguments, if it takes any.
	usage, summary string
	// trials is the default of --trials.
	trials int
	run    func(l *lab, args []string)
}

var errMissed = errors.New("a figure misses its requirement")

func main() {
	root := &cobra.Command{Use: "study", SilenceUsage: true, CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true}}
	for _, s := range studies {
		command := &cobra.Command{Use: s.usage, Short: s.summary}
		if command.Name() == s.usage {
			command.Args = cobra.NoArgs
		}
		trials := command.Flags().Int("trials", s.trials, "how many times to measure each figure")
		command.RunE = func(c *cobra.Command, args []string) error { return s.conduct(c.Context(), *trials, args) }
		root.AddCommand(command)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := root.ExecuteContext(ctx); errors.Is(err, errMissed) {
		os.Exit(1)
	} else if err != nil {
		os.Exit(2)
	}
}

// conduct runs the study in a fresh lab, with accelbench built from this tree.
func (s study) conduct(ctx context.Context, trials int, args []string) (err error) {
	if trials < 1 {
		return fmt.Errorf("--trials is %d, and must be at least 1", trials)
	}
	dir, err := os.MkdirTemp("", "study")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	defer func() {
		if value := recover(); value != nil {
			stopped, ok := value.(abort)
			if !ok {
				panic(value)
			}
			err = stopped.error
		}
	}()
	l := &lab{ctx: ctx, dir: dir, trials: trials}
	l.run("go", "build", "-o", dir, "./cmd/accelbench")
	s.run(l, args)
	if l.missed {
		return errMissed
	}
	return nil
}
