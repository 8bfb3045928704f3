//go:build linux && cgo

package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/accelbench/accelbench/backends/machine"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/internal/explain"
	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/report"
	"github.com/accelbench/accelbench/report/evidence"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

func init() { definitions["explain"] = defineExplain }

// These are what explain adds to a report's folder. Only a finished inquiry writes ticketFile, and the others are numbered.
const ticketFile, partialTicket, reproducerFolder = "ticket.md", "ticket-partial", "reproducer"

func defineExplain(cmd *cobra.Command) action {
	cmd.Long = `With a program after "--", says which of its OpenCL kernels is the first to give other results from the
same inputs, and where its time went: by kernel and call for OpenCL, and by library and function for any API.
The program needs no change. {label} and {driver} stand for the side.

With --bench, compares two drivers as "ab" does, and says where the extra time of the six benchmarks that
changed most goes: instructions by library and function, system calls, page faults, waiting, and the device.

Neither needs root, perf or a compiler. With -o it writes a folder to attach to a report to the vendor:
ticket.md, pictures, and standalone C programs, which it also runs if it finds a C compiler and the API's
headers. The folder holds no local paths or node names, but it does hold your kernel's code and data.

Examples:
  accelbench explain /opt/pocl-6.0 /opt/pocl-7.1 -o ticket -- ./my-job --steps 100
  accelbench explain /opt/pocl-5.0 /opt/pocl-6.0 --bench 'Alloc/crowded//svm_coarse/alive=1000$'

Exit status: 0 when it ran, whatever it found; 2 for bad usage.`
	x := &inquiry{}
	oldEnv := cmd.Flags().StringArray("old-env", nil, "set `KEY=VALUE` for the old side (repeatable)")
	newEnv := cmd.Flags().StringArray("new-env", nil, "set `KEY=VALUE` for the new side (repeatable)")
	x.m, x.output = defineMeasurement(cmd), defineOutput(cmd, tableFormats)
	program := defineProgram(x.m)
	x.recordLimit = explain.DefaultRecordLimit >> 20
	cmd.Flags().Var(&x.recordLimit, "record-limit", "record at most `N` MiB of a program's kernels and memory, in TMPDIR")
	cmd.Flags().Lookup("output").Usage = "write the ticket, pictures and reproducers into `DIR`"
	cmd.Flags().Lookup("budget").Usage = "compare the times for at most about this `DURATION`"
	// It always anonymizes, and never overwrites.
	cmd.Flags().MarkHidden("anonymize")
	cmd.Flags().MarkHidden("keep-values")
	cmd.Flags().MarkHidden("force")
	// These are taken so that a command of bisect's needs no editing. It is the kernels that are compared here.
	cmd.Flags().MarkHidden("metric")
	cmd.Flags().MarkHidden("check-file")
	return func(std streams, operands []string) error {
		operands, err := program.take(std, operands, 2)
		switch {
		case err != nil:
			return err
		case len(operands) != 2 || x.m.Pattern == "" && x.m.program == nil:
			return errors.New("explain needs two drivers and --bench or a program, as in: accelbench explain system /opt/new-driver -- ./my-job")
		case x.m.program != nil && x.m.Pattern != "":
			return errors.New("explain takes --bench or a program, not both: it looks into the whole program")
		}
		x.m.Anonymize = true
		if err := x.m.prepare(std, operands); err != nil {
			return err
		}
		if err := errors.Join(x.m.Pair(*oldEnv, *newEnv), x.prepare()); err != nil {
			return err
		}
		x.m.noRoundLog, x.m.SkipSoak = true, !strings.Contains(x.m.Pattern, "soak")
		return interruptible(std, func(ctx context.Context) error { return x.run(ctx, std, operands) })
	}
}

// An inquiry is one use of the explain command.
type inquiry struct {
	m *measurement
	*output
	recordLimit decimal
	// stopped is what ended the inquiry early, such as Ctrl-C. What was finished by then is still shown.
	stopped error
}

// prepare refuses a folder in which something would be overwritten.
func (x *inquiry) prepare() error {
	path := filepath.Join(x.dir, ticketFile)
	if _, err := os.Lstat(path); err == nil && x.dir != "" {
		return fmt.Errorf("%s exists, and explain overwrites nothing; move it away or choose another -o", path)
	}
	return x.output.prepare()
}

func (x *inquiry) run(ctx context.Context, std streams, operands []string) error {
	explanation, ticket, err := x.measure(ctx, std, operands)
	if err != nil {
		return cmp.Or(x.stopped, err)
	}
	if x.dir == "" {
		return errors.Join(x.emit(std, explanation), x.stopped)
	}
	path := filepath.Join(x.dir, ticketFile)
	if x.stopped != nil {
		path = numbered(filepath.Join(x.dir, partialTicket), ".md")
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err == nil {
		err = errors.Join(ticket.Write(file, report.Markdown), file.Close())
	}
	if err == nil {
		fmt.Fprintln(std.err, "saved", path)
	}
	return errors.Join(err, x.emit(std, explanation), x.stopped)
}

func (x *inquiry) measure(ctx context.Context, std streams, operands []string) (explanation, ticket *report.Report, err error) {
	job, finish, err := x.m.plan(ctx, std)
	if err != nil {
		return nil, nil, err
	}
	defer finish()
	var next []string
	if x.dir == "" {
		next = x.m.typed(operands[0], operands[1], "format", "all").Pair("explain", "-o", "ticket")
	}
	if x.m.program != nil {
		return x.examineProgram(ctx, job, next)
	}
	q := report.Inquiry{Options: verdict.Options{Threshold: verdict.DefaultThreshold}, Summaries: map[string]string{}, Next: next}
	var old, new bytes.Buffer
	if x.stopped = job.RunPair(ctx, &old, &new, q.Options); x.stopped != nil && (!interrupted(x.stopped) || new.Len() == 0) {
		return nil, nil, x.stopped
	}
	runs, err := record.Read(io.MultiReader(&old, &new), "the comparison")
	if err != nil || len(runs) < 2 {
		return nil, nil, cmp.Or(err, x.stopped)
	}
	q.Sides = report.Sides{Old: runs[0], New: runs[1], Distribution: machine.Distribution()}
	for _, c := range bench.Cases() {
		q.Summaries[c.Name] = c.Summary
	}
	q.Examine = func(name string) (evidence.Evidence, error) { return x.examine(ctx, job, q.Sides, name), nil }
	return report.Explain(q)
}

func (x *inquiry) options() explain.Options {
	options := explain.Options{RecordLimit: int64(x.recordLimit) << 20}
	if x.dir != "" {
		options.Folder = func() string { return numbered(filepath.Join(x.dir, reproducerFolder), "") }
	}
	return options
}

func (x *inquiry) examineProgram(ctx context.Context, job *measure.Job, next []string) (explanation, ticket *report.Report, err error) {
	p := x.m.program
	if _, _, err := p.WarmUp(ctx, job); err != nil {
		return nil, nil, err
	}
	first, _ := p.WarmedUp(0)
	if second, _ := p.WarmedUp(1); first.Outcome.Bad() && second.Outcome.Bad() {
		return nil, nil, fmt.Errorf("%s fails under both drivers, so there is no change to explain: %s\n%s", p.Argv[0], first.Reason, first.Log())
	}
	old, new := record.NewFollower(), record.NewFollower()
	if err := job.OpenFiles(record.NewWriter, []io.Writer{old, new}); err != nil {
		return nil, nil, err
	}
	q := report.JobInquiry{Sides: report.Sides{Old: old.Run(), New: new.Run(), Distribution: machine.Distribution()}, Next: next}
	if q.Job, x.stopped = explain.ExamineProgram(ctx, job, p, x.options()); x.stopped != nil && (!interrupted(x.stopped) || q.Rounds+len(q.Kernels) == 0) {
		return nil, nil, x.stopped
	} else if x.stopped != nil {
		q.Gaps = append(q.Gaps, "This is incomplete, because explain was stopped.")
	}
	explanation, ticket = report.ExplainJob(q)
	return explanation, ticket, nil
}

func (x *inquiry) examine(ctx context.Context, job *measure.Job, sides report.Sides, name string) (found evidence.Evidence) {
	if x.stopped == nil {
		found, x.stopped = explain.Examine(ctx, job, name)
	}
	if x.stopped != nil {
		return evidence.Evidence{Gaps: []string{"It was not examined, because explain was stopped."}}
	}
	if x.dir != "" {
		if x.stopped = explain.Attach(ctx, job, evidence.Pair[*record.Run]{sides.Old, sides.New}, name, x.options(), &found); x.stopped != nil {
			found.Reproducer, found.Kernel = &evidence.Reproducer{Missing: "explain was stopped"}, nil
		}
	}
	return found
}
