//go:build linux && cgo

// Package families lists accelbench's own families. Importing it registers their cases.
//
// Its API is no promise, and may change in any release.
package families

import (
	"strings"

	"github.com/accelbench/accelbench/backends/reproducer"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/alloc"
	"github.com/accelbench/accelbench/bench/atomic"
	"github.com/accelbench/accelbench/bench/control"
	"github.com/accelbench/accelbench/bench/internal/family"
	"github.com/accelbench/accelbench/bench/ipc"
	"github.com/accelbench/accelbench/bench/kernel"
	"github.com/accelbench/accelbench/bench/launch"
	"github.com/accelbench/accelbench/bench/node"
	"github.com/accelbench/accelbench/bench/process"
	"github.com/accelbench/accelbench/bench/repro"
	"github.com/accelbench/accelbench/bench/spec"
	"github.com/accelbench/accelbench/bench/transfer"
)

// all has the order in which cases are listed and reported.
var all = []family.Family{
	control.Family,
	ipc.Family,
	alloc.Family,
	atomic.Family,
	spec.Family,
	repro.Family,
	kernel.Family,
	launch.Family,
	transfer.Family,
	process.Family,
	node.Family,
}

func init() {
	var names []string
	for _, f := range all {
		names = append(names, f.Name)
	}
	bench.OrderFamilies(names)
}

// Reproducer returns the case's part of a standalone C program that does what the named benchmark does.
// The error wraps errors.ErrUnsupported, and gives the reason, for a benchmark that has none.
func Reproducer(plan bench.Plan, name string) (reproducer.Subject, error) {
	for _, f := range all {
		if strings.HasPrefix(name, f.Name+"/") {
			return f.Reproducer(plan, name)
		}
	}
	return family.Family{}.Reproducer(plan, name)
}
