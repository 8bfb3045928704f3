//go:build linux && cgo

package spec

import (
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/builds"
	"github.com/accelbench/accelbench/bench/internal/peers"
	"github.com/accelbench/accelbench/bench/internal/workload"
	"github.com/accelbench/accelbench/kernels/catalog"
	"github.com/accelbench/accelbench/report/record"
)

func init() {
	bench.Register(bench.Case{
		Case:       record.Case{Name: "Spec/size", Title: "a specialized kernel's code", Version: 1, Tradeoff: record.Tradeoff{Kind: record.SizeTradeoff, Baseline: "variant=argument"}},
		Summary:    "bytes of code in the sanitizer-style kernel, with the device type as an argument, a constant or a define",
		Concurrent: true,
		Points:     specSizePoints,
	})
}

func specSizePoints(plan bench.Plan) (points []bench.Point) {
	for _, device := range []struct {
		name     string
		variants []shadowVariant
	}{
		{"cpu", shadowVariants(workload.CPU, catalog.ShadowDefineCPU)},
		{"pvc", shadowVariants(workload.PVC, catalog.ShadowDefinePVC)},
	} {
		for _, v := range device.variants {
			points = append(points, bench.Point{
				Keys:        builds.TargetKey(plan) + "type=" + device.name + "/variant=" + v.name,
				Unsupported: v.canCompile(plan),
				Count: func(env bench.Env) ([]bench.Metric, error) {
					// A driver's binary may include whatever its cache holds from earlier launches.
					reply, err := builds.AskWithColdCache(env)
					if err != nil {
						return nil, err
					}
					return []bench.Metric{builds.CodeSize(reply.Data)}, nil
				},
				Peer: peers.AnswerWith(func(env bench.Env) (bench.Message, error) { return v.verifiedBinary(env, plan) }),
			})
		}
	}
	return points
}

func (v shadowVariant) verifiedBinary(env bench.Env, plan bench.Plan) (bench.Message, error) {
	kernel, _, err := v.build(env)
	if err != nil {
		return bench.Message{}, err
	}
	binary, err := kernel.Binary()
	if err == nil && plan.Target == "" {
		_, err = v.launchOnce(env, kernel)
	}
	return bench.Message{Data: binary}, err
}
