//go:build linux && cgo

package levelzero

// #include <stdlib.h>
// #include "state.h"
import "C"

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"time"
	"unsafe"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/internal/neo"
	"github.com/accelbench/accelbench/backends/internal/signals"
	"github.com/accelbench/accelbench/kernels"
	"github.com/accelbench/accelbench/kernels/spirv"
)

type kernel struct {
	device *device
	c      *C.abze_kernel // in C memory, since Bind hands it out
}

// moduleFor returns the SPIR-V to build, for a device or an offline compiler.
func moduleFor(info driver.Info, p *kernels.Program, options driver.BuildOptions) ([]byte, error) {
	if err := info.CanRun(p); err != nil {
		return nil, err
	}
	switch {
	case info.SPIRV == "":
		return nil, driver.Unsupported("the device takes no SPIR-V")
	case options.Scope != "":
		return nil, driver.Unsupported("Level Zero offers no choice of memory scope")
	case options.Module == nil:
		var err error
		if options.Module, err = p.Compiled(kernels.OpenCLSPIRV); err != nil {
			return nil, err
		}
	}
	// A compiler may crash on a malformed module, so it is checked first.
	_, err := spirv.IDs(options.Module)
	return options.Module, err
}

// buildFlags repeats the fast-math option, since the module does not choose the elementary functions.
func buildFlags(p *kernels.Program, options driver.BuildOptions) string {
	var flags []string
	if p.FastMath {
		flags = append(flags, "-cl-fast-relaxed-math")
	}
	if options.Unoptimized {
		flags = append(flags, "-ze-opt-disable")
	}
	return strings.Join(flags, " ")
}

func (d *device) Build(p *kernels.Program, options driver.BuildOptions) (driver.Kernel, error) {
	module, err := moduleFor(d.info, p, options)
	if err != nil {
		return nil, err
	}
	var ids []C.uint32_t
	var values []C.uint64_t
	for _, c := range options.Constants {
		ids, values = append(ids, C.uint32_t(c.ID)), append(values, C.uint64_t(c.Bits))
	}
	var pinned runtime.Pinner
	defer pinned.Unpin()
	args := C.abze_build_args{
		module: (*C.uint8_t)(pin(&pinned, module)), size: C.size_t(len(module)),
		entry: pinText(&pinned, p.Entry()), flags: pinText(&pinned, buildFlags(p, options)),
		group_size: C.uint32_t(p.GroupSize), constant_count: C.uint32_t(len(ids)),
		ids: pin(&pinned, ids), values: pin(&pinned, values),
	}
	k := &kernel{d, (*C.abze_kernel)(C.calloc(1, C.sizeof_abze_kernel))}
	var log *C.char
	err = check("build "+p.Name, C.abze_build(d.c, k.c, args, &log))
	if text := strings.TrimSpace(C.GoString(log)); text != "" {
		err = fmt.Errorf("%w\n%s", err, text)
	}
	C.free(unsafe.Pointer(log))
	// Loading the compiler may have replaced the SIGSEGV handler.
	if err = errors.Join(err, signals.AdoptFaultHandler()); err != nil {
		return nil, errors.Join(err, k.Close())
	}
	return k, nil
}

// pin pins a slice so that a C structure can point to it, and returns its first element, or nil.
func pin[T byte | C.uint32_t | C.uint64_t](pinned *runtime.Pinner, values []T) *T {
	if len(values) == 0 {
		return nil
	}
	pinned.Pin(&values[0])
	return &values[0]
}

func pinText(pinned *runtime.Pinner, text string) *C.char {
	return (*C.char)(unsafe.Pointer(pin(pinned, []byte(text+"\x00"))))
}

func (k *kernel) bind(buffer *driver.Buffer, groups uint32) error {
	if k.device.simulated {
		return neo.ErrSimulated
	}
	return check("set the kernel's buffer", C.abze_bind(k.c, (*C.ab_buffer)(unsafe.Pointer(buffer)), C.uint32_t(groups)))
}

func (k *kernel) Bind(_ *driver.Memory, buffer *driver.Buffer, groups uint32) (unsafe.Pointer, error) {
	return unsafe.Pointer(k.c), errors.Join(k.bind(buffer, groups), k.device.adoptFaultHandler())
}

func (k *kernel) Launch(_ *driver.Memory, buffer *driver.Buffer, groups uint32, args [4]uint32) error {
	if err := k.bind(buffer, groups); err != nil {
		return err
	}
	return errors.Join(check("launch", C.abze_launch(k.device.c, k.c, (*C.uint32_t)(&args[0]), nil)), k.device.adoptFaultHandler())
}

func (k *kernel) Time(_ *driver.Memory, buffer *driver.Buffer, groups uint32, args [4]uint32) (time.Duration, error) {
	if err := k.bind(buffer, groups); err != nil {
		return 0, err
	}
	var nanoseconds C.uint64_t
	err := check("timed launch", C.abze_time(k.device.c, k.c, (*C.uint32_t)(&args[0]), &nanoseconds))
	return time.Duration(nanoseconds), errors.Join(err, k.device.adoptFaultHandler())
}

func (k *kernel) Code() (driver.Code, error) {
	binary, err := k.Binary()
	if err != nil {
		return driver.Code{}, err
	}
	var spilled C.uint32_t
	code, err := describeCode(binary), check("zeKernelGetProperties", C.abze_spill_bytes(k.c, &spilled))
	code.SpillBytes, code.Occupancy = int(spilled), int(C.abze_occupancy(k.c))
	return code, err
}

func (k *kernel) Wait() error { return check("wait", C.abze_wait_idle(unsafe.Pointer(k.device.c))) }

func (k *kernel) Binary() ([]byte, error) {
	var size C.size_t
	if err := check("zeModuleGetNativeBinary", C.abze_binary(k.c, &size, nil)); err != nil {
		return nil, err
	}
	if size == 0 {
		return nil, driver.Unsupported("the driver's native binary is empty")
	}
	data := make([]byte, size)
	return data, check("zeModuleGetNativeBinary", C.abze_binary(k.c, &size, (*C.uint8_t)(&data[0])))
}

func (k *kernel) Close() error {
	c := k.c
	if c == nil {
		return nil
	}
	if err := k.Wait(); err != nil {
		return err
	}
	k.c = nil
	defer C.free(unsafe.Pointer(c))
	return check("destroy kernel", C.abze_destroy_kernel(c))
}
