//go:build linux && cgo

package program

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/private"
)

// A Program is the user's own, which a job measures in place of accelbench's cases. It is a [measure.Program].
type Program struct {
	Argv    []string
	Metrics []Metric
	// Files are outputs of the program, whose contents become findings.
	Files []string
	// Timeout limits one run of the program. If it is zero, the limit follows from the warm-up.
	Timeout time.Duration
	// Loaded, which may be nil, is told which library of each driver the program loaded.
	Loaded func(label, library string)

	// These belong to the job of the latest WarmUp.
	config *measure.Config
	filter *private.Filter
	sides  []*side
	limit  time.Duration
}

// Begin writes what the warm-up showed.
func (p *Program) Begin() {
	for _, s := range p.sides {
		s.recordWarmUp()
	}
}

// Sample runs the program once under each driver, in random order.
func (p *Program) Sample(ctx context.Context) error {
	results, digests := make([]*Result, len(p.sides)), make([][]digest, len(p.sides))
	for _, i := range rand.Perm(len(p.sides)) {
		s := p.sides[i]
		// A run that was held up is repeated, but a job that is suspended all the time must still end.
		for tries := 3; tries > 0 && !s.hopeless && (results[i] == nil || results[i].Suspended); tries-- {
			var watches []Watch
			for _, path := range p.Files {
				watches = append(watches, WatchFile(path))
			}
			var err error
			if results[i], err = Run(ctx, p.Argv, s.env, p.limit); err != nil {
				return err
			}
			if err := s.ownTrouble(results[i]); err != nil {
				return err
			}
			digests[i] = digestsOf(watches)
		}
	}
	// Nothing is written before all have run, so that an interruption leaves the sides in step.
	for i, s := range p.sides {
		if results[i] != nil {
			s.record(results[i], digests[i])
		}
	}
	return nil
}

// ownTrouble returns an error if the run failed for a reason that is not the driver's.
func (s *side) ownTrouble(r *Result) error {
	if !r.Outcome.Bad() {
		return nil
	}
	return s.driver.CheckFolders(s.env)
}

// Ended reports whether the program has never worked under any driver.
func (p *Program) Ended() bool {
	return !slices.ContainsFunc(p.sides, func(s *side) bool { return !s.hopeless })
}

// A digest describes what a run left in a file.
type digest struct {
	sum  string
	size int64
	err  error
}

func digestsOf(watches []Watch) []digest {
	digests := make([]digest, len(watches))
	for i, watch := range watches {
		digests[i].sum, digests[i].size, digests[i].err = watch.Digest()
	}
	return digests
}
