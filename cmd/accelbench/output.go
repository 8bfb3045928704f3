package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/accelbench/accelbench/report"
)

// The formats that each kind of command takes. The first is the default.
var (
	plainFormats = []report.Format{report.Text, report.JSON}
	tableFormats = slices.Concat(plainFormats, []report.Format{report.CSV, report.Markdown})
	gateFormats  = slices.Concat(tableFormats, []report.Format{report.JUnit})
)

// An output says how to print a report and where to save it.
type output struct {
	format  report.Format
	allowed []report.Format
	// dir receives the pictures and the page; empty means that they are not wanted.
	dir string
}

// defineFormat declares --format. A wrong value is refused while flags are parsed.
func defineFormat(flags *pflag.FlagSet, allowed []report.Format) *output {
	o := &output{format: allowed[0], allowed: allowed}
	flags.Var(o, "format", "print as "+o.choices())
	return o
}

// defineOutput declares --format and -o DIR.
func defineOutput(flags *pflag.FlagSet, allowed []report.Format) *output {
	o := defineFormat(flags, allowed)
	flags.StringVarP(&o.dir, "output", "o", "", "draw the PNG pictures and index.html into `DIR`")
	return o
}

func (o *output) String() string { return string(o.format) }
func (o *output) Type() string   { return "FORMAT" }

func (o *output) Set(value string) error {
	if !slices.Contains(o.allowed, report.Format(value)) {
		return errors.New("choose " + o.choices())
	}
	o.format = report.Format(value)
	return nil
}

func (o *output) choices() string {
	names := make([]string, len(o.allowed))
	for i, format := range o.allowed {
		names[i] = string(format)
	}
	last := len(names) - 1
	return strings.Join(names[:last], ", ") + " or " + names[last]
}

// prepare refuses a folder that emit could not save into. Call it before long work.
func (o *output) prepare() error {
	if o.dir == "" {
		return nil
	}
	return report.Prepare(o.dir)
}

// emit saves r if asked to, and prints it. Saving comes first, since a closed
// pipe ends the process; a failure of either does not cost the other.
func (o *output) emit(std streams, r *report.Report) error {
	warnOfSome(std, "the report", r.Warnings, "warnings are not listed")
	if o.dir == "" {
		return r.Write(std.out, o.format)
	}
	if err := errors.Join(r.Save(o.dir), r.Write(std.out, o.format)); err != nil {
		return err
	}
	fmt.Fprintf(std.err, "pictures are in %s; open %s\n", o.dir, filepath.Join(o.dir, "index.html"))
	return nil
}
