package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/accelbench/accelbench/report"
	"github.com/accelbench/accelbench/report/wrap"
)

// The formats that each kind of command takes. The first is the default.
var (
	tableFormats = []string{"text", "json", "csv", "markdown"}
	gateFormats  = []string{"text", "json", "csv", "markdown", "junit"}
)

// An output says how to print a report and where to save it.
type output struct {
	format  report.Format
	allowed []string
	// dir receives the HTML page, its pictures and the other formats. If it is empty, nothing is saved.
	dir string
	// all asks for the whole text in place of one screen.
	all bool
	// linesAfter is the number of lines that the command prints after the report, which the screen must leave free.
	linesAfter int
}

// defineFormat declares --format and --all. A wrong format is refused while flags are parsed.
func defineFormat(cmd *cobra.Command, allowed []string) *output {
	o := &output{format: report.Format(allowed[0]), allowed: allowed}
	cmd.Flags().Var(o, "format", "print as "+o.choices())
	cmd.Flags().BoolVar(&o.all, "all", false, "print the tables in place of a summary on one screen")
	cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp))
	return o
}

// defineOutput declares --format and -o DIR.
func defineOutput(cmd *cobra.Command, allowed []string) *output {
	o := defineFormat(cmd, allowed)
	cmd.Flags().StringVarP(&o.dir, "output", "o", "", "save index.html, its pictures, and the report as Markdown, JSON and JUnit in `DIR`")
	return o
}

func (o *output) String() string { return string(o.format) }
func (o *output) Type() string   { return "FORMAT" }

func (o *output) Set(value string) error {
	if !slices.Contains(o.allowed, value) {
		return errors.New("choose " + o.choices())
	}
	o.format = report.Format(value)
	return nil
}

func (o *output) choices() string {
	last := len(o.allowed) - 1
	return strings.Join(o.allowed[:last], ", ") + " or " + o.allowed[last]
}

// prepare refuses a folder that emit could not save into. Call it before long work.
func (o *output) prepare() error {
	if o.dir == "" {
		return nil
	}
	return report.Prepare(o.dir)
}

// emit saves r if asked to, and prints it. Saving comes first, because writing to a
// closed pipe ends the process. If one of the two fails, the other is still done.
func (o *output) emit(std streams, r *report.Report) error {
	warnAtMost(std, "the report", r.Warnings, "warnings are not listed")
	if o.dir == "" {
		return o.print(std, r, 0)
	}
	notice := "pictures: open " + filepath.Join(o.dir, "index.html")
	if err := errors.Join(r.Save(o.dir), o.print(std, r, len(wrap.Lines(notice, "  ", columnsOf(std.out))))); err != nil {
		return err
	}
	fmt.Fprintln(std.err, notice)
	return nil
}

// print writes r in the chosen format. Text takes what is left of the screen, less the reserved lines.
func (o *output) print(std streams, r *report.Report, reserved int) error {
	if o.all || o.format != report.Text {
		return r.Write(std.out, o.format)
	}
	if log, ok := std.err.(*messageLog); ok {
		reserved += log.flush()
	}
	return r.WriteScreen(std.out, screenLines-reserved-o.linesAfter, columnsOf(std.out))
}
