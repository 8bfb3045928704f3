//go:build linux && cgo

// Package kernel holds the family Kernel: the results, speed and code of compiled kernels.
//
// Its API is no promise, and may change in any release.
package kernel

import (
	"embed"
	"path"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/reproducer"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/family"
	"github.com/accelbench/accelbench/bench/internal/workload"
)

//go:embed reproducers
var templates embed.FS

// Family is for the list in package families.
var Family = family.Family{Name: "Kernel", Templates: templates, Reproducers: map[string]family.ReproducerPlan{"Kernel": kernelReproducer}}

// kernelCases lists the workloads of each case of the family Kernel, by the case's name.
var kernelCases = map[string]func(bench.Plan) []kernelWorkload{
	"Kernel/compile": func(bench.Plan) []kernelWorkload { return []kernelWorkload{largeWorkload} },
}

func kernelReproducer(plan bench.Plan, subject *reproducer.Subject) (string, error) {
	if subject.Key("count") != "" {
		return "", driver.Unsupported("it reads the size of a kernel's code, and runs nothing")
	}
	if subject.Key("check") == "unoptimized" {
		return "", driver.Unsupported("a reproducer builds its kernel with the optimizer on")
	}
	caseName := subject.Case()
	if list := kernelCases[caseName]; list != nil {
		for _, w := range list(plan) {
			name := path.Join(caseName, "backend="+plan.Device.Backend, w.keys)
			size, ok := map[string]launchSize{name: w.timedSize(plan), name + "/check=result": checkedSize(plan), name + "/cache=cold": {groups: 1, passes: 1}}[subject.Name]
			if ok {
				w.describe(subject, size)
				return "kernel", nil
			}
		}
	}
	return "", driver.Unsupported("only accelbench's own kernels have reproducers")
}

// describe gives a benchmark the launch that load prepares.
func (w kernelWorkload) describe(subject *reproducer.Subject, size launchSize) {
	tiled := w.tiled(size.passes)
	input, output := tiled.TileSizes()
	answer := tiled.Answer()
	subject.Kernel, subject.Files = w.program, map[string][]byte{"input.bin": tiled.Period(), "answer.bin": answer.Data}
	subject.Constants = map[string]uint64{
		"GROUPS": uint64(size.groups), "INPUT_TILE": uint64(input), "OUTPUT_TILE": uint64(output), "REAL_SIZE": uint64(answer.Real.Size),
		"ARGUMENT1": uint64(tiled.Args[0]), "ARGUMENT2": uint64(tiled.Args[1]), "UNWRITTEN": workload.Unwritten, "CHECKS": checkedLaunches,
	}
}
