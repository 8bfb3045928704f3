//go:build linux && cgo

package gpu

/*
#include <stdlib.h>
#include "gpu.h"

#define CUDA_SYMBOLS AB_GPU_ALL_CALLS(AB_CUDA_SYMBOL)
#define HIP_SYMBOLS AB_GPU_ALL_CALLS(AB_HIP_SYMBOL)
*/
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"unsafe"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/internal/dl"
	"github.com/accelbench/accelbench/backends/internal/facts"
	"github.com/accelbench/accelbench/backends/internal/startup"
)

// A KernelDriver is the part of a vendor's driver that runs in the kernel.
type KernelDriver struct {
	// Module is its name, File its control file in /dev, and PCIVendor the maker of its GPUs, such as "0x10de".
	Module, File, PCIVendor string
	// Access says how a user usually gains the right to open File.
	Access string
}

// start returns a runtime that has a device. The error is an unsupported one only if there is no library or no device.
func (v *Vendor) start(options driver.Options) (*Runtime, error) {
	if r, ok := v.started.Load(options.Library); ok {
		return r.(*Runtime), nil
	}
	if options.Library != "" && !dl.Exports(options.Library, v.Runtime.Symbol) && dl.Exports(options.Library, v.Compiler.Symbol) {
		return nil, driver.Unsupported(options.Library + " is a compiler and has no device; name an architecture with --target")
	}
	r, err := v.load(options.Library)
	if err == nil {
		r.platform, err = v.Start(r)
	}
	if err == nil {
		err = r.countDevices()
	}
	if err != nil {
		if remedy := v.repair(err); remedy != "" {
			return nil, fmt.Errorf("%v; %s", err, remedy)
		}
		return nil, driver.Unsupported(fmt.Sprintf("%v; %s", err, v.Remedy))
	}
	v.started.Store(options.Library, r)
	return r, nil
}

// repair returns the usual remedy for a driver that would not start, or "" if the machine just has no driver or no GPU.
func (v *Vendor) repair(err error) string {
	var call *callError
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return ""
	case !errors.As(err, &call):
		return "the library is damaged or too old, so install the driver again: " + v.Remedy
	case call.result == C.AB_NO_DEVICE:
		return v.Kernel.fault()
	case call.result == v.StubResult && !v.Kernel.present():
		return ""
	}
	return cmp.Or(v.Repairs[call.result], v.Kernel.fault(), "read the kernel's log (dmesg), and reload the "+v.Kernel.Module+" module or reboot")
}

func (k KernelDriver) present() bool {
	return !errors.Is(startup.Access(filepath.Join(startup.Dev, k.File)), fs.ErrNotExist)
}

// fault says what keeps the runtime from a GPU that the machine has, or returns "". Both vendors report that as no device.
func (k KernelDriver) fault() string {
	file := filepath.Join(startup.Dev, k.File)
	switch err := startup.Access(file); {
	case errors.Is(err, fs.ErrNotExist):
		if _, err := os.Stat(filepath.Join(facts.Sysfs, "module", k.Module)); err != nil && k.hasGPU() {
			return fmt.Sprintf("the machine has a GPU, but the %s module is not loaded: build it for this kernel and load it", k.Module)
		}
	case errors.Is(err, syscall.EACCES): // and not EPERM, by which a scheduler hides the devices that a job was not given
		return fmt.Sprintf("there is no permission for %s: %s", file, k.Access)
	}
	return ""
}

// hasGPU reports whether the bus has one of the vendor's GPUs that is not set aside for a virtual machine.
func (k KernelDriver) hasGPU() bool {
	const display, accelerator = "0x03", "0x12"
	for _, path := range dl.Glob(facts.Sysfs, "bus/pci/devices/*") {
		slot := facts.Slot(filepath.Base(path))
		bound, _ := os.Readlink(filepath.Join(path, "driver"))
		if slot.Read("vendor") != k.PCIVendor || filepath.Base(bound) == "vfio-pci" {
			continue
		}
		if class := slot.Read("class"); strings.HasPrefix(class, display) || strings.HasPrefix(class, accelerator) {
			return true
		}
	}
	return false
}

func (v *Vendor) load(selected string) (*Runtime, error) {
	library, err := v.Runtime.Load(selected)
	if err != nil {
		return nil, err
	}
	r := &Runtime{
		Library: library,
		vendor:  v,
		symbols: v.API.choose(C.CUDA_SYMBOLS, C.HIP_SYMBOLS),
		calls:   (*C.ab_gpu)(C.calloc(1, C.sizeof_ab_gpu)),
	}
	r.calls.page, r.calls.rocm_handles = C.size_t(os.Getpagesize()), flag(v.API == HIP)
	bind := func(first, end int) error {
		return r.Bind(unsafe.Add(unsafe.Pointer(r.calls), uintptr(first)*unsafe.Sizeof(uintptr(0))), r.symbols[first:end])
	}
	r.has.Virtual = bind(C.AB_CALL_granularity, C.AB_CALL_capture_begin) == nil
	r.has.Graphs = bind(C.AB_CALL_capture_begin, C.AB_CALL_pool_alloc) == nil
	r.has.Pools = bind(C.AB_CALL_pool_alloc, C.AB_CALL_pool_create) == nil
	r.has.SharedPools = v.API == CUDA && bind(C.AB_CALL_pool_create, C.AB_CALL_occupancy) == nil
	r.has.Occupancy = bind(C.AB_CALL_occupancy, C.AB_CALL_query) == nil
	return r, bind(0, C.AB_CALL_granularity)
}

func (r *Runtime) countDevices() error {
	var count C.int
	if err := r.check(C.ab_gpu_device_count(r.calls, &count)); err != nil {
		return err
	}
	if r.count = int(count); count == 0 {
		return &callError{r.symbols[C.AB_CALL_device_count] + " reports no device", C.AB_NO_DEVICE}
	}
	return nil
}
