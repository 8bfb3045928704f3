//go:build linux && cgo

package cuda

import (
	"fmt"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/kernels"
)

// sourceCapability is the oldest architecture that NVRTC 13 compiles for.
const sourceCapability = 75

// fromSource has NVRTC turn a program into PTX, which leaves the machine code to the driver under test.
func (p *platform) fromSource(capability int, program *kernels.Program, options driver.BuildOptions) ([]byte, error) {
	nvrtc, err := p.nvrtc()
	if err != nil {
		return nil, fmt.Errorf("kernel %s has no PTX, and there is no compiler for its source: %w", program.Name, err)
	}
	level, err := p.Version()
	if err != nil {
		return nil, err
	}
	var major, minor int
	fmt.Sscanf(nvrtc.Version(), "%d.%d", &major, &minor)
	if 1000*major+10*minor > level {
		return nil, driver.Unsupported(fmt.Sprintf("a driver for CUDA %s refuses the PTX of NVRTC %s; name a toolkit that is no newer in CUDA_HOME, and take this one off the library path",
			p.level, nvrtc.Version()))
	}
	return compile(nvrtc, fmt.Sprint(virtualTarget, min(capability, sourceCapability)), program, options)
}
