//go:build linux && cgo

package bench

import (
	"bytes"
	"debug/elf"
	"regexp"

	"github.com/accelbench/accelbench/bench/internal/workload"
	"github.com/accelbench/accelbench/kernels/catalog"
	"github.com/accelbench/accelbench/report/record"
)

func init() {
	Register(Case{
		Case:    record.Case{Name: "Spec/size", Version: 1, Tradeoff: record.Tradeoff{Kind: record.SizeTradeoff, Baseline: "variant=argument"}},
		Summary: "bytes of code in the sanitizer-style kernel, with the device type as an argument, a constant or a define",
		Points:  specSizePoints,
	})
}

func specSizePoints(plan Plan) (points []Point) {
	for _, device := range []struct {
		name     string
		variants []shadowVariant
	}{
		{"cpu", shadowVariants(workload.CPU, catalog.ShadowDefineCPU)},
		{"pvc", shadowVariants(workload.PVC, catalog.ShadowDefinePVC)},
	} {
		for _, v := range device.variants {
			points = append(points, Point{
				Keys:        targetKey(plan) + "type=" + device.name + "/variant=" + v.name,
				Unsupported: v.canCompile(plan),
				Count: func(env Env) ([]Metric, error) {
					// A driver's binary may include whatever its cache holds from earlier launches.
					reply, err := askWithColdCache(env)
					if err != nil {
						return nil, err
					}
					return []Metric{codeSize(reply.Data)}, nil
				},
				Peer: answerWith(func(env Env) (Message, error) { return v.verifiedBinary(env, plan) }),
			})
		}
	}
	return points
}

func (v shadowVariant) verifiedBinary(env Env, plan Plan) (Message, error) {
	kernel, _, err := v.build(env)
	if err != nil {
		return Message{}, err
	}
	binary, err := kernel.Binary()
	if err == nil && plan.Target == "" {
		_, err = v.launchOnce(env, kernel)
	}
	return Message{Data: binary}, err
}

const textBytes = "text-bytes"

// textSection includes .ltext, which is LLVM's .text in the large code model.
var textSection = regexp.MustCompile(`^\.l?text(\.|$)`)

// codeSize adds up the .text sections of every ELF object in a driver's binary, however
// it is wrapped. A binary that shows none is measured whole, in a unit that says so.
func codeSize(binary []byte) Metric {
	var text uint64
	for rest := binary; ; rest = rest[len(elf.ELFMAG):] {
		start := bytes.Index(rest, []byte(elf.ELFMAG))
		if start < 0 {
			break
		}
		rest = rest[start:]
		object, err := elf.NewFile(bytes.NewReader(rest))
		if err != nil {
			continue // the four bytes were chance
		}
		for _, section := range object.Sections {
			if textSection.MatchString(section.Name) {
				text += section.Size
			}
		}
	}
	if text == 0 {
		return Metric{Unit: "binary-bytes", Value: float64(len(binary)), Exact: true}
	}
	return Metric{Unit: textBytes, Value: float64(text), Exact: true}
}
