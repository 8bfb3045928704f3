// Package suggest builds every command of accelbench that a report or a message offers to run next.
// A command has exactly the arguments and variables that were measured, or else it is nil. Package wrap quotes it.
//
// Its API is no promise, and may change in any release.
package suggest

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/report/record"
)

// A Setup is what a measurement was given.
type Setup struct {
	Old, New Side
	// Flags have the form --name or --name=value.
	Flags []string
	// Program is the user's own, with its arguments.
	Program []string
}

// A Side is a DRIVER argument with its KEY=VALUE entries.
type Side struct {
	Driver string
	Env    []string
	// altered is set if the record of the side is not what was given.
	altered bool
}

// Recorded returns the setup that two of accelbench's runs recorded.
func Recorded(old, new *record.Run) Setup {
	return Setup{Old: sideOf(old), New: sideOf(new), Flags: new.Flags, Program: new.Command}
}

func sideOf(run *record.Run) Side {
	side := Side{Driver: cmp.Or(run.Driver, "system"), altered: run.Anonymized()}
	for _, key := range slices.Sorted(maps.Keys(run.Env)) {
		side.Env = append(side.Env, key+"="+run.Env[key])
	}
	return side
}

// usable also refuses what would be taken for a flag, since a file may come from anyone.
func (s Side) usable() bool {
	isFlag := func(word string) bool { return strings.HasPrefix(word, "-") }
	return !s.altered && !isFlag(s.Driver) && !slices.ContainsFunc(s.Env, isFlag)
}

// Keeping returns the setup with only those flags whose name, such as "backend", is wanted.
func (s Setup) Keeping(wanted func(name string) bool) Setup {
	s.Flags = slices.DeleteFunc(slices.Clone(s.Flags), func(flag string) bool {
		name, _, _ := strings.Cut(strings.TrimPrefix(flag, "--"), "=")
		return !wanted(name)
	})
	return s
}

// Pair returns a command that takes both drivers, such as "ab", with more flags.
func (s Setup) Pair(command string, more ...string) []string {
	if !s.Old.usable() || !s.New.usable() {
		return nil
	}
	words := []string{"accelbench", command, s.Old.Driver, s.New.Driver}
	for _, entry := range s.Old.Env {
		words = append(words, "--old-env", entry)
	}
	for _, entry := range s.New.Env {
		words = append(words, "--new-env", entry)
	}
	return s.finish(words, more)
}

// Single returns a command that takes the new driver alone, such as "run", with more flags.
func (s Setup) Single(command string, more ...string) []string {
	if !s.New.usable() {
		return nil
	}
	words := []string{"accelbench", command, "--driver", s.New.Driver}
	if len(s.New.Env) > 0 {
		words = slices.Concat([]string{"env"}, s.New.Env, words)
	}
	return s.finish(words, more)
}

func (s Setup) finish(words, more []string) []string {
	if words = slices.Concat(words, s.Flags, more); len(s.Program) > 0 {
		words = slices.Concat(words, []string{"--"}, s.Program)
	}
	if slices.ContainsFunc(words, record.HasHidden) {
		return nil
	}
	return words
}
