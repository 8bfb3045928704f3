//go:build linux && cgo

package levelzero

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
		Template: reproducerC, Calls: regexp.MustCompile(`^zex?[A-Z]`), Flags: reproducer.Flags{Libraries: "-lze_loader"},
		Code: func(p *kernels.Program, _ driver.Info) (reproducer.Code, error) {
			module, err := p.Compiled(kernels.OpenCLSPIRV)
			return reproducer.Code{File: "kernel.spv", Data: module, Options: []string{buildFlags(p, driver.BuildOptions{})}}, err
		},
	}
}
