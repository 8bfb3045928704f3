//go:build linux && cgo

package gpu

import (
	"fmt"
	"strings"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/internal/dl"
	"github.com/accelbench/accelbench/kernels"
	"github.com/accelbench/accelbench/report/record"
)

// An offline device is a compiler with a target.
type offline struct {
	info    driver.Info
	compile Compile
}

func (v *Vendor) openOffline(options driver.Options) (*offline, error) {
	if !v.takes(options.Target) {
		return nil, driver.Unsupported(fmt.Sprintf("%s compiles for targets that start with %s, not for %s",
			v.API, strings.Join(v.Targets, " or "), options.Target))
	}
	var beside *Library
	if options.Library != "" {
		library, err := dl.Open(options.Library)
		if err != nil {
			return nil, driver.Unsupported(err.Error())
		}
		beside = &Library{library, options.Library}
	} else {
		beside, _ = v.Runtime.Load("") // ROCm 5 may keep its compiler there
	}
	compiler, err := v.loadCompiler(beside)
	if err != nil {
		return nil, err
	}
	compile, err := v.Offline(compiler, options.Target)
	if err != nil {
		return nil, err
	}
	return &offline{compile: compile, info: driver.Info{
		Device: record.Device{
			Backend: v.Name(), Name: options.Target, Type: "offline", ID: options.Target,
			Driver: compiler.Name, Version: compiler.Version(),
		},
		Features: features, Scopes: Scopes,
	}}, nil
}

func (o *offline) Info() driver.Info { return o.info }
func (o *offline) Close() error      { return nil }

func (o *offline) Memory(name string) (*driver.Memory, error) { return nil, driver.NoSuchMemory(name) }

func (o *offline) Build(p *kernels.Program, options driver.BuildOptions) (driver.Kernel, error) {
	if err := settle(o.info, p, &options); err != nil {
		return nil, err
	}
	code, err := o.compile(p, options)
	if err != nil {
		return nil, err
	}
	return compiled(code), nil
}

// compiled is a kernel that has no device to run on.
type compiled []byte

var errOffline = driver.Unsupported("an offline compiler runs nothing")

func (compiled) Launch(*driver.Memory, *driver.Buffer, uint32, [4]uint32) error { return errOffline }

func (compiled) Wait() error               { return errOffline }
func (c compiled) Binary() ([]byte, error) { return c, nil }
func (compiled) Close() error              { return nil }
