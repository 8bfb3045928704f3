//go:build !linux || !cgo

package main

import (
	"errors"

	"github.com/spf13/pflag"
)

// This build analyses result files only.
var (
	devicesCommand = cannotMeasure("devices", devicesSummary)
	listCommand    = cannotMeasure("list", listSummary)
	runCommand     = cannotMeasure("run", runSummary)
	abCommand      = cannotMeasure("ab", abSummary)
)

func serveIfWorker() {}

func cannotMeasure(name, summary string) command {
	const why = "measuring needs Linux and cgo (CGO_ENABLED=1 and gcc); this build can only analyse result files, with report, compare, history and fleet"
	return command{
		name:    name,
		summary: summary + " (needs Linux and cgo)",
		help:    "Not available: " + why + ".",
		define: func(flags *pflag.FlagSet) action {
			flags.ParseErrorsAllowlist.UnknownFlags = true
			return func(streams, []string) error { return errors.New(why) }
		},
	}
}
