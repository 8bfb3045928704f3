package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/accelbench/accelbench/report"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
	"github.com/accelbench/accelbench/report/record/pattern"
	"github.com/accelbench/accelbench/report/verdict"
)

// A benchFilter is the --bench flag of a command that reads results. A bad pattern is refused while flags are parsed.
type benchFilter struct {
	text    string
	pattern pattern.Pattern
}

func defineFilter(cmd *cobra.Command) *benchFilter {
	f := &benchFilter{}
	cmd.Flags().Var(f, "bench", "use only the benchmarks and checks that match `PATTERN`, and the controls")
	return f
}

func (f *benchFilter) String() string { return f.text }
func (f *benchFilter) Type() string   { return "PATTERN" }

func (f *benchFilter) Set(text string) (err error) {
	f.text = text
	f.pattern, err = pattern.Compile(text)
	return err
}

// apply removes what the pattern does not match from the runs. The controls stay, since they show
// the machine's drift, and so does the row that says that a driver did not load.
func (f *benchFilter) apply(runs []*record.Run) error {
	if f.text == "" {
		return nil
	}
	matched := false
	unwanted := func(name string) bool {
		match := f.pattern.Match(name)
		matched = matched || match
		return !match && !harness.IsControl(name) && name != harness.LoadRow(record.Key(name, "backend"))
	}
	for _, run := range runs {
		run.Results = slices.DeleteFunc(run.Results, func(r record.Result) bool { return unwanted(r.Name) })
		run.Findings = slices.DeleteFunc(run.Findings, func(found record.Finding) bool { return unwanted(found.Name) })
	}
	if !matched {
		return fmt.Errorf("--bench %q matches no benchmark or check in these results", f.text)
	}
	return nil
}

// load is like loadRuns, but applies the filter.
func (f *benchFilter) load(std streams, paths ...string) ([]*record.Run, error) {
	runs, err := loadRuns(std, paths...)
	if err != nil {
		return nil, err
	}
	return runs, f.apply(runs)
}

// before returns an analysis that applies the filter to both sides first.
func (f *benchFilter) before(analyse analysis) analysis {
	return func(old, new []*record.Run, options verdict.Options) (*report.Report, error) {
		if err := f.apply(slices.Concat(old, new)); err != nil {
			return nil, err
		}
		return analyse(old, new, options)
	}
}
