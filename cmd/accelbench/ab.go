//go:build linux && cgo

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/accelbench/accelbench/report"
	"github.com/accelbench/accelbench/report/record"
)

func init() { definitions["ab"] = defineAB }

func defineAB(cmd *cobra.Command) action {
	cmd.Long = `Measures two drivers in alternation, on fresh processes each round, and says what changed. It stops
sampling a benchmark once its verdict is clear. Any other gets 16 rounds, or as many as fit in 30 s, and
up to 64 while it looks worse. It saves old.txt and new.txt in the -o folder, or else in a new folder in
results/. "accelbench compare" gives the same verdict on those, and --resume adds rounds to them.

This is for user-space drivers, libraries and settings. A kernel driver, such as NVIDIA's, cannot
be loaded beside another version: "run" before and after the upgrade, and use "compare".

Examples:
  accelbench ab /opt/pocl-5.0 /opt/pocl-6.0 -o pocl
  accelbench ab system /usr/lib/x86_64-linux-gnu/libjemalloc.so.2 --bench Alloc
  accelbench ab system system --new-env MALLOC_MMAP_THRESHOLD_=4096 --backend host
  accelbench ab /opt/pocl-5.0 /opt/pocl-6.0 -- ./my-job --steps 100

` + programHelp + gateHelp
	oldEnv := cmd.Flags().StringArray("old-env", nil, "set `KEY=VALUE` for the old side (repeatable)")
	newEnv := cmd.Flags().StringArray("new-env", nil, "set `KEY=VALUE` for the new side (repeatable)")
	m := defineMeasurement(cmd)
	cmd.Flags().StringVar(&m.resume, "resume", "", "add rounds to the comparison that the same command saved in `DIR`")
	program := defineProgram(m)
	g := defineGate(cmd)
	return func(std streams, operands []string) error {
		operands, err := program.take(std, operands, 2)
		if err != nil {
			return err
		}
		if len(operands) != 2 {
			return errors.New("ab needs two drivers, as in: accelbench ab system /opt/new-driver")
		}
		if err := m.prepare(std, operands); err != nil {
			return err
		}
		if err := m.Pair(*oldEnv, *newEnv); err != nil {
			return err
		}
		if _, err := os.Stat(filepath.Join(m.resume, "index.html")); err == nil && m.resume != "" {
			g.dir = cmp.Or(g.dir, m.resume) // Its pictures would otherwise show the earlier verdict.
		}
		if err := g.prepare(); err != nil {
			return err
		}
		return interruptible(std, func(ctx context.Context) error {
			runs, err := measurePair(ctx, std, m, g, func() (string, error) { return resultFolder(cmp.Or(m.resume, g.dir), "ab") })
			if err != nil {
				return err
			}
			fmt.Fprintln(std.err, "saved", runs[0].Source, "and", runs[1].Source)
			g.ifUndecided = m.howToResume(operands[0], operands[1], filepath.Dir(runs[0].Source))
			if m.Anonymize { // The page names the files.
				runs[0].Source, runs[1].Source = filepath.Base(runs[0].Source), filepath.Base(runs[1].Source)
			}
			return g.judge(std, report.Compare, runs[:1], runs[1:])
		})
	}
}

// measurePair saves the two runs in a folder that it asks for only once the drivers have loaded.
func measurePair(ctx context.Context, std streams, m *measurement, g *gate, folder func() (string, error)) ([]*record.Run, error) {
	job, finish, err := m.plan(ctx, std)
	if err != nil {
		return nil, err
	}
	defer finish()
	dir, err := folder()
	if err != nil {
		return nil, err
	}
	if g.dir == "" && m.resume == "" {
		defer os.Remove(dir) // This succeeds only if nothing was saved.
	}
	paths := []string{filepath.Join(dir, "old.txt"), filepath.Join(dir, "new.txt")}
	if err := refuseInputs(paths, append(m.inputs(), g.rulesFile)); err != nil {
		return nil, err
	}
	var files resultFiles
	if m.resume != "" {
		files, err = resumeFiles(paths, job)
	} else {
		files, err = createFiles(paths, m.force)
	}
	if err != nil {
		return nil, err
	}
	runs, err := files.finish(job.RunPair(ctx, files[0], files[1], g.options))
	if m.program != nil {
		lines, notKept := m.program.KeepEvidence(dir)
		for _, line := range lines {
			fmt.Fprintln(std.err, line)
		}
		if notKept != nil {
			std.warn(notKept.Error())
		}
	}
	return runs, err
}
