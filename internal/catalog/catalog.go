// Package catalog lists the device programs that accelbench's cases and its conformance suite run.
package catalog

import (
	"slices"
	"strings"

	"github.com/accelbench/accelbench/kernels"
)

var programs []*kernels.Program

func define(p kernels.Program) *kernels.Program {
	programs = append(programs, &p)
	return &p
}

// All returns every program, sorted by name.
func All() []*kernels.Program {
	return slices.SortedFunc(slices.Values(programs), func(a, b *kernels.Program) int { return strings.Compare(a.Name, b.Name) })
}

// Named returns the program with that name, or nil.
func Named(name string) *kernels.Program {
	if at := slices.IndexFunc(programs, func(p *kernels.Program) bool { return p.Name == name }); at >= 0 {
		return programs[at]
	}
	return nil
}
