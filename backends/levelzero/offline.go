//go:build linux && cgo

package levelzero

import (
	"fmt"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/internal/catalog"
	"github.com/accelbench/accelbench/internal/spirv"
	"github.com/accelbench/accelbench/kernels"
	"github.com/accelbench/accelbench/report/record"
)

// An offline device is ocloc with a target.
type offline struct {
	info     driver.Info
	compiler *ocloc
}

// offlineDevices asks the compiler what it can do with the target. Opening does not, since that would warm it.
func offlineDevices(options driver.Options) ([]driver.Info, error) {
	o, err := openOffline(options)
	if err != nil {
		return nil, err
	}
	trial := func(p *kernels.Program) error {
		_, err := o.Build(p, driver.BuildOptions{})
		return err
	}
	if err := trial(catalog.Conformance.Plain); err != nil {
		return nil, driver.Unsupported(fmt.Sprintf("cannot compile for %s: %v", options.Target, err))
	}
	info := o.Info()
	info.Features = features(trial(catalog.Conformance.Float64) == nil, trial(catalog.Conformance.Atomics64) == nil)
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
	identity := record.Device{Backend: name, Name: options.Target, Type: "offline", ID: options.Target, Driver: "ocloc", Version: version}
	return &offline{driver.Info{Device: identity, Features: features(true, true), SPIRV: kernels.OpenCLSPIRV}, compiler}, nil
}

func (o *offline) Info() driver.Info                        { return o.info }
func (*offline) Memory(name string) (*driver.Memory, error) { return nil, driver.NoSuchMemory(name) }
func (*offline) Close() error                               { return nil }

func (o *offline) Build(p *kernels.Program, options driver.BuildOptions) (driver.Kernel, error) {
	module, err := moduleFor(o.info, p, options)
	if err != nil {
		return nil, err
	}
	// ocloc takes no constants, and compiles a module's defaults as if they were set.
	var constants []spirv.Constant
	for _, c := range options.Constants {
		constants = append(constants, spirv.Constant(c))
	}
	if module, err = spirv.SetDefaults(module, constants...); err != nil {
		return nil, err
	}
	code, err := o.compiler.compile(module, o.info.ID, buildFlags(p))
	if err != nil {
		return nil, fmt.Errorf("build %s: %w", p.Name, err)
	}
	return object(code), nil
}

// An object is a kernel that has no device to run on.
type object []byte

var errNotRun = driver.Unsupported("an offline compiler runs nothing")

func (object) Launch(*driver.Memory, *driver.Buffer, uint32, [4]uint32) error { return errNotRun }

func (object) Wait() error               { return errNotRun }
func (o object) Binary() ([]byte, error) { return o, nil }
func (object) Close() error              { return nil }
