//go:build linux && cgo

package main

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/accelbench/accelbench/report"
	"github.com/accelbench/accelbench/report/record"
)

func init() { definitions["run"] = defineRun }

func defineRun(cmd *cobra.Command) action {
	cmd.Long = `Measures every benchmark and check on each available backend, saves one result file for each
driver, and prints a summary. Several drivers run interleaved. A DRIVER is "system", an install
prefix, an ICD file or a shared library. Ctrl-C keeps the finished rounds.

Examples:
  accelbench run -o before.txt
  accelbench run --backend cuda --bench 'IPC|Alloc/crowded' --budget 1m
  accelbench run --driver old=/opt/pocl-5.0 --driver new=/opt/pocl-6.0 -o results
  srun accelbench run -o /shared/before
  accelbench run -o before.txt -- ./my-job --steps 100

Exit status: 0 when done; 1 when a benchmark or check was wrong, failed, crashed or timed out;
2 for bad usage.`
	drivers := cmd.Flags().StringArray("driver", nil, "measure `[LABEL=]DRIVER` in place of the system's (repeatable)")
	m := defineMeasurement(cmd)
	program := defineProgram(m)
	output := cmd.Flags().StringP("output", "o", "results", "save to `FILE.txt|DIR`; in a folder each run gets a new file")
	printer := defineFormat(cmd, tableFormats)
	return func(std streams, operands []string) error {
		operands, err := program.take(std, operands, 0)
		if err != nil {
			return err
		}
		if len(operands) > 0 {
			return fmt.Errorf("run takes no operand; did you mean --bench, --driver or -o %s?", operands[0])
		}
		if err := m.prepare(std, *drivers); err != nil {
			return err
		}
		return interruptible(std, func(ctx context.Context) error {
			runs, err := measureRuns(ctx, std, m, *output)
			if err != nil {
				return err
			}
			printer.linesAfter = 2 * len(runs)
			err = printer.emit(std, report.Results(runs))
			// The tables are long, so the file names and the failures are repeated after them.
			for _, run := range runs {
				faults, failed := countFailures(run)
				fmt.Fprintln(std.err, "saved", run.Source)
				if faults+failed > 0 {
					fmt.Fprintf(std.err, "%s: benchmarks with a fault: %d; failed findings: %d\n", run.Label, faults, failed)
				}
				if err == nil && faults+failed > 0 {
					err = exitFailed
				}
			}
			return err
		})
	}
}

func measureRuns(ctx context.Context, std streams, m *measurement, output string) ([]*record.Run, error) {
	job, finish, err := m.plan(ctx, std)
	if err != nil {
		return nil, err
	}
	defer finish()
	files, err := createRunFiles(output, job.Labels(), m)
	if err != nil {
		return nil, err
	}
	var writers []io.Writer
	for _, f := range files {
		writers = append(writers, f)
	}
	return files.finish(job.Run(ctx, writers))
}

func countFailures(run *record.Run) (faults, failedFindings int) {
	faulty := map[string]bool{} // A benchmark has a row for each unit, but counts once.
	for _, r := range run.Results {
		if r.Outcome.Bad() {
			faulty[r.Name] = true
		}
	}
	for _, f := range run.Findings {
		// A check that crashed has a row too, for its log.
		if f.Status == record.Fail || faulty[f.Name] {
			failedFindings++
			delete(faulty, f.Name)
		}
	}
	return len(faulty), failedFindings
}
