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
	"slices"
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
	cmd.Long = `Compares two drivers as "ab" does, and says where the extra time of the selected benchmarks goes:
instructions by library and function, system calls, page faults, waiting against working, and the
device. For a check or a benchmark that broke, it gives each driver's answer. It examines the six
that changed most, and needs neither root nor perf.

With -o it writes a folder to attach to a report to the vendor: ticket.md, pictures, and a
standalone C program for each result. The folder holds no local paths or node names.

Examples:
  accelbench explain /opt/pocl-5.0 /opt/pocl-6.0 --bench 'Alloc/crowded//svm_coarse/alive=1000$'
  accelbench explain system /opt/new-driver --bench Kernel/fft -o ticket

Exit status: 0 when it ran, whatever it found; 2 for bad usage.`
	x := &inquiry{}
	oldEnv := cmd.Flags().StringArray("old-env", nil, "set `KEY=VALUE` for the old side (repeatable)")
	newEnv := cmd.Flags().StringArray("new-env", nil, "set `KEY=VALUE` for the new side (repeatable)")
	x.m, x.output = defineMeasurement(cmd), defineOutput(cmd, tableFormats)
	cmd.Flags().Lookup("output").Usage = "write the ticket, pictures and reproducers into `DIR`"
	cmd.Flags().Lookup("budget").Usage = "compare the times for at most about this `DURATION`"
	// It always anonymizes, and never overwrites.
	cmd.Flags().MarkHidden("anonymize")
	cmd.Flags().MarkHidden("keep-values")
	cmd.Flags().MarkHidden("force")
	return func(std streams, operands []string) error {
		if len(operands) != 2 || x.m.Pattern == "" {
			return errors.New("explain needs two drivers and --bench, as in: accelbench explain system /opt/new-driver --bench Alloc/crowded")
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
	q := report.Inquiry{Options: verdict.Options{Threshold: verdict.DefaultThreshold}, Distribution: machine.Distribution(), Summaries: map[string]string{}}
	var old, new bytes.Buffer
	if x.stopped = job.RunPair(ctx, &old, &new, q.Options); x.stopped != nil && (!interrupted(x.stopped) || new.Len() == 0) {
		return nil, nil, x.stopped
	}
	runs, err := record.Read(io.MultiReader(&old, &new), "the comparison")
	if err != nil || len(runs) < 2 {
		return nil, nil, cmp.Or(err, x.stopped)
	}
	q.Old, q.New = runs[0], runs[1]
	for _, c := range bench.Cases() {
		q.Summaries[c.Name] = c.Summary
	}
	q.Examine = func(name string) (evidence.Evidence, error) { return x.examine(ctx, job, name), nil }
	if x.dir == "" {
		q.Next = x.m.typed(operands[0], operands[1], "format", "all").Pair("explain", "-o", "ticket")
	}
	return report.Explain(q)
}

func (x *inquiry) examine(ctx context.Context, job *measure.Job, name string) (found evidence.Evidence) {
	if x.stopped == nil {
		found, x.stopped = explain.Examine(ctx, job, name)
	}
	if x.stopped != nil {
		return evidence.Evidence{Gaps: []string{"It was not examined, because explain was stopped."}}
	}
	if x.dir != "" {
		if found.Reproducer, x.stopped = x.reproduce(ctx, job, name); x.stopped != nil {
			found.Reproducer = &evidence.Reproducer{Missing: "explain was stopped"}
		}
	}
	return found
}

func (x *inquiry) reproduce(ctx context.Context, job *measure.Job, name string) (*evidence.Reproducer, error) {
	dir := numbered(filepath.Join(x.dir, reproducerFolder), "")
	if !slices.Contains(job.Names(), name) {
		return &evidence.Reproducer{Missing: "this is a fault of the driver as a whole"}, nil
	}
	result, err := explain.Reproduce(ctx, job, name, dir)
	if errors.Is(err, errors.ErrUnsupported) {
		return &evidence.Reproducer{Missing: err.Error()}, nil
	} else if err != nil {
		return nil, err
	}
	filtered := job.Sides[0].Out.Text
	r := &evidence.Reproducer{Dir: dir, Missing: filtered(result.NotBuilt), Calls: result.Calls}
	for side, run := range result.Runs {
		r.Runs[side] = evidence.Run{Ended: filtered(run.Ended), Output: filtered(run.Output), Seconds: run.NsPerOp / 1e9}
	}
	return r, nil
}
