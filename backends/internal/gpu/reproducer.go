//go:build linux && cgo

package gpu

import (
	_ "embed"
	"errors"
	"regexp"
	"strings"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/reproducer"
	"github.com/accelbench/accelbench/kernels"
)

//go:embed reproducer.c.txt
var reproducerC string

//go:embed api.h
var apiHeader string

var (
	// apiEntry matches a type, a constant or a call of api.h, and gives our name, CUDA's and HIP's.
	apiEntry = regexp.MustCompile(`(?:AB_TYPE\((ab_\w+), [^,]+|X\((AB_\w+), \d+|X\(([a-z_]+)), (\w+?)(?:_v2)?, (\w+)`)
	ourName  = regexp.MustCompile(`\b(ab|AB)_\w+`)
)

// Operations returns the backend's part of a reproducer. The template has the names that the
// tables use, and api.h turns them into the vendor's, so that both make the same calls.
func (v *Vendor) Operations() reproducer.Operations {
	names := map[string]string{}
	// HIP's types and constants look like its calls, so the calls are listed.
	calls := []string{"cuPointerGetAttributes", "hipPointerGetAttributes", "hiprtcCompileProgram"}
	for _, entry := range apiEntry.FindAllStringSubmatch(apiHeader, -1) {
		ours := entry[1] + entry[2]
		if ours == "" {
			ours = "ab_gpu_" + entry[3]
		}
		if names[ours] != "" { // The compiler's calls come last, and reuse some names.
			continue
		}
		if names[ours] = entry[4]; v.API == HIP {
			names[ours] = entry[5]
		}
		if entry[3] != "" {
			calls = append(calls, names[ours])
		}
	}
	text := ourName.ReplaceAllStringFunc(reproducerC, func(ours string) string { return names[ours] })
	return reproducer.Operations{
		Template: `{{$cuda := eq .Device.Backend "cuda"}}` + text,
		Calls:    regexp.MustCompile("^(" + strings.Join(calls, "|") + ")$"),
		Code:     v.reproducerCode,
		Flags:    v.ReproducerFlags,
	}
}

func (v *Vendor) reproducerCode(p *kernels.Program, _ driver.Info) (reproducer.Code, error) {
	if v.API == CUDA {
		ptx, err := p.Compiled(kernels.PTX)
		if errors.Is(err, errors.ErrUnsupported) { // NVRTC is no part of the driver, and so is used only where there is no PTX.
			return reproducer.Code{File: "kernel.cu", Data: []byte("#define AB_SCOPE \"sys\"\n" + p.Source(kernels.CUDA)), Libraries: " -L/usr/local/cuda/lib64 -lnvrtc"}, nil
		}
		return reproducer.Code{File: "kernel.ptx", Data: ptx}, err
	}
	code := reproducer.Code{File: "kernel.hip", Options: []string{"-O3"}}
	code.Data = []byte("#define AB_SCOPE __HIP_MEMORY_SCOPE_SYSTEM\n" + FixConstants(nil) + p.Source(kernels.CUDA))
	if p.FastMath {
		code.Options = append(code.Options, "-ffast-math")
	}
	if p.NoContraction {
		code.Options = append(code.Options, "-ffp-contract=off")
	}
	return code, nil
}
