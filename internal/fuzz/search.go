//go:build linux && cgo

// Package fuzz searches for generated kernels that a driver gets wrong, and reduces them.
package fuzz

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench/kernel/tester"
	"github.com/accelbench/accelbench/kernels/kernelgen"
	"github.com/accelbench/accelbench/report/record"
)

// ShortEnough is the length in lines below which a search would rather find another failure than polish this one.
const ShortEnough = 30

// A Failure is a kernel that failed on its own, in a new process.
type Failure struct {
	Kernel *kernelgen.Kernel
	tester.Result
}

// A Search tries new kernels on one device.
type Search struct {
	Tester *tester.Tester
	// Seed decides which kernels are tried. The first is the kernel of that very seed.
	Seed uint64
	// Kinds are those that the device can run.
	Kinds []*kernelgen.Kind
	// Found is called with each reduced failure.
	Found func(Failure)

	// Tried counts the kernels that were given a result, apart from those tried while reducing.
	Tried int
	// Unreduced holds the failures that there was no time to reduce.
	Unreduced []Failure
}

// Run searches until ctx ends. It must have a deadline. The error is that of a driver that cannot be tested.
func (s *Search) Run(ctx context.Context) error {
	deadline, _ := ctx.Deadline()
	budget := time.Until(deadline)
	// A driver that fails on every kernel is badly installed, which says nothing of its compiler.
	if result := s.Tester.Alone(ctx, kernelgen.Trivial()); result.Outcome == record.Unsupported {
		return driver.Unsupported(result.Reason)
	} else if result.Outcome != record.OK && result.Outcome != "" {
		return fmt.Errorf("it cannot run even a kernel of one statement: %s", result.Reason)
	}
	for first, count := range s.blocks() {
		// The end of the budget also ends the tester, with an error that is none.
		if err := s.Tester.Err(); err != nil && !errors.Is(err, context.Cause(ctx)) {
			return err
		} else if ctx.Err() != nil {
			return nil
		}
		all := kernelgen.Series(first, count)
		var suspects []Failure
		for i, result := range s.Tester.Screen(ctx, all) {
			if result.Outcome != record.Unsupported {
				s.Tried++
			}
			if result.Outcome.Bad() {
				suspects = append(suspects, Failure{all[i], result})
			}
		}
		// A wrong result matters most, and is the quickest to reduce. A hang is the slowest.
		order := []record.Outcome{record.Wrong, record.Failed, record.Crashed, record.Timeout}
		slices.SortStableFunc(suspects, func(a, b Failure) int { return slices.Index(order, a.Outcome) - slices.Index(order, b.Outcome) })
		for _, suspect := range suspects {
			if result := s.Tester.Alone(ctx, suspect.Kernel); result.Outcome.Bad() {
				s.reduce(ctx, Failure{suspect.Kernel, result}, budget)
			}
		}
	}
	return nil
}

// blocks yields the first seed and the length of each series of kernels to try, taking the kinds in turn.
func (s *Search) blocks() iter.Seq2[uint64, int] {
	return func(yield func(uint64, int) bool) {
		if kind, _ := kernelgen.BlockOf(s.Seed); slices.Contains(s.Kinds, kind) && !yield(s.Seed, 1) {
			return
		}
		random := rand.New(rand.NewPCG(s.Seed, 0))
		for turn := 1; ; turn++ {
			first := uint64(random.Uint32()) / kernelgen.BlockSize * kernelgen.BlockSize
			for kind, _ := kernelgen.BlockOf(first); kind != s.Kinds[turn%len(s.Kinds)]; kind, _ = kernelgen.BlockOf(first) {
				first += kernelgen.BlockSize
			}
			if !yield(first, kernelgen.BlockSize) {
				return
			}
		}
	}
}

// reduce shrinks a failure while it keeps its outcome, and reports the smallest form that also fails on its own.
func (s *Search) reduce(ctx context.Context, f Failure, budget time.Duration) {
	deadline, _ := ctx.Deadline()
	reducing, cancel := context.WithDeadline(ctx, deadline.Add(-min(budget/10, 2*tester.LaunchLimit)))
	defer cancel()
	fails := func(candidates []*kernelgen.Kernel) iter.Seq[int] {
		return func(yield func(int) bool) {
			for i, result := range s.Tester.Screen(reducing, candidates) {
				if result.Outcome == f.Outcome && !yield(i) {
					return
				}
			}
		}
	}
	start := time.Now()
	var steps []*kernelgen.Kernel
	for k := range kernelgen.Reduce(reducing, f.Kernel, fails) {
		if steps = append(steps, k); k.Lines() <= ShortEnough && time.Since(start) > budget/3 {
			break
		}
	}
	for _, k := range slices.Backward(steps) {
		if result := s.Tester.Alone(ctx, k); result.Outcome == f.Outcome {
			f = Failure{k, result}
			break
		}
	}
	if f.Kernel.Lines() > ShortEnough && reducing.Err() != nil {
		s.Unreduced = append(s.Unreduced, f)
	} else {
		s.Found(f)
	}
}
