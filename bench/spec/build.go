//go:build linux && cgo

package spec

import (
	"time"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/builds"
	"github.com/accelbench/accelbench/bench/internal/family"
	"github.com/accelbench/accelbench/bench/internal/grid"
	"github.com/accelbench/accelbench/bench/internal/peers"
)

func init() {
	family.Register("Spec/build", "building a specialized kernel", "time to build the sanitizer-style kernel and launch it once, with cold and warm caches", specBuildPoints)
}

func specBuildPoints(plan bench.Plan) (points []bench.Point) {
	for _, cache := range []struct {
		name  string
		build func(bench.Env, string) (bench.Message, error)
	}{{"cold", builds.AskAndKeepCache}, {"warm", builds.AskWithWarmCache}} {
		for _, v := range timedShadowVariants {
			points = append(points, bench.Point{
				Keys:        builds.TargetKey(plan) + "cache=" + cache.name + "/variant=" + v.name,
				Unsupported: v.canCompile(plan),
				Once:        true,
				Shared:      true, // The build happens in a new process.
				Time: func(env bench.Env) (bench.Loop, error) {
					return func(int) (bench.Batch, error) {
						elapsed, err := peers.TimeIn(cache.build(env, v.name+"-"+plan.Target))
						return bench.Batch{Ops: 1, Elapsed: elapsed}, err
					}, nil
				},
				Peer: peers.AnswerWith(func(env bench.Env) (bench.Message, error) { return v.timeBuild(env, plan) }),
			})
		}
	}
	return points
}

func (v shadowVariant) canCompile(plan bench.Plan) error {
	if grid.OnHost(plan) {
		return driver.Unsupported("the host's kernels are compiled into accelbench")
	}
	return plan.Device.CanRun(v.program)
}

// timeBuild includes the first launch, because some drivers generate no code before it.
func (v shadowVariant) timeBuild(env bench.Env, plan bench.Plan) (bench.Message, error) {
	kernel, building, err := v.build(env)
	var launching time.Duration
	if err == nil && plan.Target == "" {
		launching, err = v.launchOnce(env, kernel)
	}
	return peers.TimeReply(building + launching), err
}
