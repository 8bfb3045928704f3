//go:build linux && cgo

package main

import (
	"slices"

	"github.com/spf13/pflag"

	"github.com/accelbench/accelbench/report/suggest"
	"github.com/accelbench/accelbench/report/wrap"
)

// typed returns the setup that the user typed for two drivers, less the flags that are named.
// It holds the user's own words, and so must not reach a file unfiltered.
func (m *measurement) typed(old, new string, except ...string) suggest.Setup {
	setup := suggest.Setup{Old: suggest.Side{Driver: old}, New: suggest.Side{Driver: new}}
	m.cmd.Flags().Visit(func(f *pflag.Flag) {
		values := []string{f.Value.String()}
		if list, ok := f.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			setup.Flags = append(setup.Flags, "--"+f.Name+"="+value)
		}
	})
	if m.program != nil {
		setup.Program = m.program.Argv
	}
	return setup.Keeping(func(name string) bool { return !slices.Contains(except, name) })
}

// howToResume says how to add rounds to the comparison that ab saved in dir.
func (m *measurement) howToResume(old, new, dir string) string {
	if line := wrap.ShellLine(m.typed(old, new, "output", "force", "resume").Pair("ab", "--resume", dir)); line != "" {
		return "To add rounds:\n  " + line
	}
	return "The same command adds rounds if --resume names the folder " + dir + "."
}
