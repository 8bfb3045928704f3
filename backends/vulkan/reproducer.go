//go:build linux && cgo

package vulkan

import (
	_ "embed"
	"regexp"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/reproducer"
	"github.com/accelbench/accelbench/kernels"
)

//go:embed reproducer.c.txt
var reproducerC string

// Operations returns the backend's part of a reproducer.
func (*backend) Operations() reproducer.Operations {
	return reproducer.Operations{
		Template: reproducerC, Calls: regexp.MustCompile(`^vk[A-Z]`), ByName: true, Flags: reproducer.Flags{Libraries: "-lvulkan"},
		Code: func(p *kernels.Program, _ driver.Info) (reproducer.Code, error) {
			if p.FastMath {
				return reproducer.Code{}, driver.Unsupported("Vulkan has no fast-math mode")
			}
			module, err := p.Compiled(kernels.VulkanSPIRV)
			return reproducer.Code{File: "kernel.spv", Data: module}, err
		},
	}
}
