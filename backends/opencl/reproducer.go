//go:build linux && cgo

package opencl

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/reproducer"
	"github.com/accelbench/accelbench/kernels"
)

//go:embed reproducer.c.txt
var reproducerC string

// Operations returns the backend's part of a reproducer.
func (backend) Operations() reproducer.Operations {
	return reproducer.Operations{
		Template: reproducerC, Calls: regexp.MustCompile(`^cl[A-Z]`), ByName: true, Code: reproducerCode,
		Flags: reproducer.Flags{Preprocessor: "-DCL_TARGET_OPENCL_VERSION=300", Libraries: "-l:libOpenCL.so.1"},
	}
}

// reproducerCode gives the options of Build, except -cl-std, which the program chooses by the device.
func reproducerCode(p *kernels.Program, info driver.Info) (reproducer.Code, error) {
	if p.FromSPIRV && info.SPIRV != "" {
		return reproducer.Code{}, driver.Unsupported("a reproducer builds OpenCL kernels from source, and this one is built from SPIR-V")
	}
	code := reproducer.Code{File: "kernel.cl", Data: []byte(p.Source(kernels.OpenCL))}
	if scope := info.Details["scope"]; p.UsesAtomics() && scope != "" {
		code.Options = []string{"-cl-std=%s", "-DAB_SCOPE=memory_scope_" + strings.Replace(scope, allDevices, "all_svm_devices", 1)}
	} else if slices.Contains(p.Needs, kernels.SubGroups) {
		code.Options = []string{"-cl-std=%s"}
	}
	if p.FastMath {
		code.Options = append(code.Options, "-cl-fast-relaxed-math")
	}
	return code, nil
}
