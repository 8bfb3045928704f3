package testenv

import (
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/cpu"
)

// A Fault is a check that a pinned driver is known to fail.
type Fault struct {
	// Drivers are prefixes in .drivers. The system's drivers are never here, since an update may mend them.
	Drivers []string
	// OnThisCPU is set if the code that the drivers generate for this processor has the fault.
	OnThisCPU bool
	// Check is the start of the names that fail, and Items are their parts that do, if they list any.
	Check string
	Items []string
}

const x86 = runtime.GOARCH == "amd64"

// faults are all that tests may require of a driver. docs/figures.md describes them.
var faults = []Fault{
	{[]string{"lavapipe-26.2.3"}, x86 && !cpu.X86.HasAVX512F, "Kernel/builtins/backend=vulkan/type=float64/math=default/", []string{"rint"}},
	{[]string{"intel-2024.2.1", "intel-2026.2.0"}, x86, "Kernel/fft/backend=opencl/type=float32/check=result", nil},
	{[]string{"intel-2024.2.1", "intel-2026.2.0"}, x86, "Kernel/fft/backend=opencl/type=float64/check=result", nil},
	// PoCL ignores alignments above 128 bytes.
	{[]string{"pocl-5.0", "pocl-6.0", "pocl-7.1"}, true, "Alloc/alignment/backend=opencl/memory=usm_", nil},
}

// KnownFault returns the fault for which the named check fails on a pinned driver, or nil.
func KnownFault(driver, check string) *Fault {
	for i, f := range faults {
		if f.OnThisCPU && slices.Contains(f.Drivers, driver) && strings.HasPrefix(check, f.Check) {
			return &faults[i]
		}
	}
	return nil
}
