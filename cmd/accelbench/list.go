//go:build linux && cgo

package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/report"
)

func init() { definitions["list"] = defineList }

func defineList(cmd *cobra.Command) action {
	cmd.Long = `Lists every case, and the names of the benchmarks and checks that "run" would measure on this
machine with the same flags. Nothing is measured.

Examples:
  accelbench list
  accelbench list --backend host --bench Alloc --full`
	drivers := cmd.Flags().StringArray("driver", nil, "list for `DRIVER` in place of the system's (repeatable)")
	m := defineSelection(cmd)
	printer := defineFormat(cmd, tableFormats)
	return func(std streams, operands []string) error {
		if len(operands) > 0 {
			return fmt.Errorf("list takes no operand; did you mean --bench %s?", operands[0])
		}
		if err := m.prepare(std, *drivers); err != nil {
			return err
		}
		return interruptible(std, func(ctx context.Context) error {
			job, err := measure.Plan(ctx, m.Config)
			if err != nil {
				return err
			}
			defer job.Close()
			return printer.emit(std, report.List(listings(job.Names())))
		})
	}
}

func listings(names []string) []report.Listing {
	var all []report.Listing
	for _, c := range bench.Cases() {
		listing := report.Listing{Name: c.Name, Summary: c.Summary, Benchmarks: []string{}}
		for _, name := range names {
			if strings.HasPrefix(name, c.Name+"/") {
				listing.Benchmarks = append(listing.Benchmarks, name)
			}
		}
		all = append(all, listing)
	}
	return all
}
