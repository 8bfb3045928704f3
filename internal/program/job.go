//go:build linux && cgo

package program

import (
	"context"
	"io"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/private"
)

// A Program is the user's own, which a job measures in place of accelbench's cases. It is a [measure.Program].
type Program struct {
	// In Argv, Setup, Prepare, Input and Files, {label} and {driver} stand for the side.
	Argv []string
	// Setup is a shell command that runs once under each driver, and Prepare one that runs before each run. Neither is timed.
	Setup, Prepare string
	// Input is the file that each run gets as standard input, or "".
	Input string
	// Stdin is accelbench's own, or nil. It does not reach the program, so input that waits there is refused.
	Stdin   io.Reader
	Metrics []Metric
	// Files are outputs of the program, whose contents become findings.
	Files []File
	// Tolerance is that of the outputs, as a share of their largest magnitude, or nil for that of their type.
	Tolerance *float64
	// Timeout limits one run of the program. If it is zero, the limit follows from the warm-up.
	Timeout time.Duration
	// Loaded, which may be nil, is told which library of each driver the program loaded.
	Loaded func(label, library string)

	// These belong to the job of the latest WarmUp.
	config *measure.Config
	filter *private.Filter
	sides  []*side
}

// Under returns the program as it runs under driver i of the job. WarmUp must have succeeded.
func (p *Program) Under(i int) Command { return p.sides[i].command }

// WarmedUp returns the warm-up's result under driver i, and the libraries that it loaded.
func (p *Program) WarmedUp(i int) (*Result, []string) {
	return p.sides[i].warmUp, p.sides[i].loads.Libraries
}

// Paths returns the words that may name the program's files, under any of the drivers.
func (p *Program) Paths(drivers []measure.Driver) (paths []string) {
	words := append([]string{p.Input}, p.Argv...)
	for _, file := range p.Files {
		words = append(words, file.Path)
	}
	for _, d := range drivers {
		for _, word := range words {
			paths = append(paths, expand(word, d))
		}
	}
	return append(paths, words...)
}

// Begin writes what the warm-up showed.
func (p *Program) Begin() {
	for _, s := range p.sides {
		s.recordWarmUp()
	}
}

// Sample runs the program once under each driver, in random order.
func (p *Program) Sample(ctx context.Context) error {
	results, files := make([]*Result, len(p.sides)), make([][]written, len(p.sides))
	for _, i := range rand.Perm(len(p.sides)) {
		s := p.sides[i]
		// A run that was held up is repeated, but a job that is suspended all the time must still end.
		for tries := 3; tries > 0 && !s.hopeless && (results[i] == nil || results[i].Suspended); tries-- {
			err := s.command.prepare(ctx)
			if err != nil {
				return err
			}
			watches := s.watchFiles()
			if results[i], err = s.command.execute(ctx); err != nil {
				return err
			}
			if err := s.ownTrouble(results[i]); err != nil {
				return err
			}
			files[i] = readFiles(watches)
		}
	}
	// Nothing is written before all have run, so that an interruption leaves the sides in step.
	for i, s := range p.sides {
		if results[i] != nil {
			s.record(results[i], files[i])
		}
	}
	return nil
}

// ownTrouble returns an error if the run failed for a reason that is not the driver's.
func (s *side) ownTrouble(r *Result) error {
	if !r.Outcome.Bad() {
		return nil
	}
	return s.driver.CheckFolders(s.command.Env)
}

// Ended reports whether the program has never worked under any driver.
func (p *Program) Ended() bool {
	return !slices.ContainsFunc(p.sides, func(s *side) bool { return !s.hopeless })
}
