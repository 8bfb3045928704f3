//go:build linux && cgo

package atomic

import (
	"cmp"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/grid"
	"github.com/accelbench/accelbench/bench/internal/persistent"
	"github.com/accelbench/accelbench/kernels/catalog"
	"github.com/accelbench/accelbench/report/record"
)

func init() {
	bench.Register(bench.Case{
		Case:    record.Case{Name: "Atomic/pingpong", Title: "signalling a running kernel", Core: true, Version: 1, TwoSided: true},
		Summary: "a flag's round trip from the host to a running kernel and back, with its p99",
		Points:  grid.Shared(grid.BenchmarksOn(driver.Coherent, pingPongPoints)),
	})
}

func pingPongPoints(plan bench.Plan, _ driver.MemoryInfo) []bench.Point {
	return []bench.Point{{
		Unsupported: cmp.Or(plan.Device.CanRun(catalog.PingPong), grid.CanOverlap(plan)),
		Time:        func(env bench.Env) (bench.Loop, error) { return persistent.PingPongLoop(env, env.Memory()) },
	}}
}
