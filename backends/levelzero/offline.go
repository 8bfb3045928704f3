//go:build linux && cgo

package levelzero

import (
	"fmt"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/internal/offline"
	"github.com/accelbench/accelbench/kernels"
	"github.com/accelbench/accelbench/kernels/spirv"
)

// offlineDevices finds the target's features by compiling. Open does not, since that would warm the compiler before a timed build.
func offlineDevices(options driver.Options) ([]driver.Info, error) {
	o, err := openOffline(options)
	if err != nil {
		return nil, err
	}
	// The conformance programs are embedded as SPIR-V, which their name alone selects.
	compiles := func(program string) error {
		_, err := o.Build(&kernels.Program{Name: program}, driver.BuildOptions{})
		return err
	}
	if err := compiles("conform_plain"); err != nil {
		return nil, driver.Unsupported(fmt.Sprintf("cannot compile for %s: %v", options.Target, err))
	}
	info := o.Info()
	info.Features = features(compiles("conform_float64") == nil, compiles("conform_atomics64") == nil)
	return []driver.Info{info}, nil
}

func openOffline(options driver.Options) (driver.Device, error) {
	compiler, err := loadCompiler(options.Library)
	if err != nil {
		return nil, err
	}
	version, err := compiler.version()
	if err != nil {
		return nil, err
	}
	info := driver.Info{
		Device: offline.Identify(name, options.Target, "ocloc", version), Features: features(true, true), SPIRV: kernels.OpenCLSPIRV,
		CacheVariables: cacheVariables,
	}
	return offline.DescribingDevice(info, describeCode, func(p *kernels.Program, build driver.BuildOptions) ([]byte, error) {
		module, err := moduleFor(info, p, build)
		if err != nil {
			return nil, err
		}
		// ocloc takes no constants, and compiles a module's defaults as if they were set.
		var constants []spirv.Constant
		for _, c := range build.Constants {
			constants = append(constants, spirv.Constant(c))
		}
		if module, err = spirv.SetDefaults(module, constants...); err != nil {
			return nil, err
		}
		code, err := compiler.compile(module, options.Target, buildFlags(p, build))
		if err != nil {
			return nil, fmt.Errorf("build %s: %w", p.Name, err)
		}
		return code, nil
	}), nil
}
