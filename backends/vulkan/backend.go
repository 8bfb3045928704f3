//go:build linux && cgo

// Package vulkan is the backend for Vulkan 1.2 compute, through the system's loader.
//
// Its names are no promise: other programs reach it through backends.Named.
package vulkan

/*
#cgo CFLAGS: -O2 -Wall -Wextra -Wno-unused-parameter -I${SRCDIR}/../driver
#include "state.h"
*/
import "C"

import (
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/internal/dl"
	"github.com/accelbench/accelbench/backends/internal/startup"
)

const (
	loaderName  = "libvulkan.so.1"
	maxAdapters = 64
)

// New returns the backend named "vulkan".
func New() driver.Backend { return new(backend) }

type backend struct {
	// instance is never destroyed, since that unloads drivers which leave threads behind.
	instance C.VkInstance
}

func (*backend) Name() string { return "vulkan" }

func (*backend) EnvPrefixes() []string {
	// Not all of INTEL_, which would include the address of a licence server.
	return strings.Fields("VK_ MESA_ NIR_ RADV_ ACO_ ANV_ INTEL_DEBUG INTEL_SIMD_DEBUG INTEL_PRECISE_TRIG INTEL_NO_HW NVK_ NAK_ LP_ GALLIVM_")
}

func (b *backend) Devices(options driver.Options) ([]driver.Info, error) {
	if options.Target != "" {
		adapter, err := b.offlineAdapter(options)
		if err != nil {
			return nil, err
		}
		return []driver.Info{describeOffline(adapter, options.Target)}, nil
	}
	adapters, err := b.adapters(options)
	var infos []driver.Info
	for i := range adapters {
		if infos = append(infos, describe(&adapters[i])); !options.Brief {
			describeLimits(&adapters[i], &infos[i].Device)
		}
	}
	if err == nil {
		startup.NoteMissingGPU(infos, func() startup.Drivers { return driversWith(options.Library) })
	}
	return infos, err
}

func (b *backend) Open(index int, options driver.Options) (driver.Device, error) {
	if options.Target != "" {
		return b.openOffline(index, options)
	}
	adapters, err := b.adapters(options)
	if err != nil {
		return nil, err
	}
	if index < 0 || index >= len(adapters) {
		return nil, fmt.Errorf("there is no Vulkan device %d: the last is %d", index, len(adapters)-1)
	}
	d, err := open(&adapters[index], describe(&adapters[index]))
	if err != nil {
		return nil, err
	}
	return d, nil
}

// enumerate lists every device, usable or not.
func (b *backend) enumerate(library string) ([]C.abvk_adapter, error) {
	if err := b.start(library); err != nil {
		return nil, err
	}
	all, count := make([]C.abvk_adapter, maxAdapters), C.uint32_t(maxAdapters)
	if status := C.abvk_enumerate(b.instance, &all[0], &count); status != 0 {
		return nil, startError("list devices", status, library)
	}
	if count == 0 {
		return nil, driversWith(library).NoDevice("no driver lists a device", remedy)
	}
	return all[:count], nil
}

// adapters lists the usable devices, with hardware before software.
func (b *backend) adapters(options driver.Options) ([]C.abvk_adapter, error) {
	all, err := b.enumerate(options.Library)
	if err != nil {
		return nil, err
	}
	var hardware, software []C.abvk_adapter
	reasons := []string{"no usable device"}
	for _, a := range all {
		switch {
		case !bool(a.computes):
			reasons = append(reasons, fmt.Sprintf("%s has Vulkan %s, and compute in 1.2 is needed",
				text(a.properties.deviceName), apiVersion(a.properties.apiVersion)))
		case !bool(a.has_memory):
			reasons = append(reasons, text(a.properties.deviceName)+" lacks device-local or host-coherent memory")
		case isSoftware(&a):
			software = append(software, a)
		default:
			hardware = append(hardware, a)
		}
	}
	if len(hardware)+len(software) == 0 {
		return nil, driver.Unsupported(strings.Join(append(reasons, remedy), "; "))
	}
	return slices.Concat(hardware, software), nil
}

func (b *backend) start(library string) error {
	if b.instance != nil {
		return nil
	}
	loader, err := dl.Open(loaderName)
	if err == nil {
		err = loader.Bind(unsafe.Pointer(&C.abvk), symbols())
	}
	if err != nil {
		return startup.LoaderError(err, "the Vulkan loader (libvulkan1 or vulkan-loader)")
	}
	restore, err := useManifestFor(library)
	if err != nil {
		return err
	}
	defer restore()
	var instance C.VkInstance
	if status := C.abvk_create_instance(&instance); status != 0 {
		return startError("create instance", status, library)
	}
	b.instance = instance
	return nil
}

func symbols() []string { return strings.Fields(C.GoString(C.abvk_symbols)) }

const remedy = "install the GPU's Vulkan driver, or mesa-vulkan-drivers for a software one"

// startError explains a call that found no device. The loader gives the same two results whether its drivers are absent, idle or broken.
func startError(operation string, status C.ab_status, library string) error {
	err := check(operation, status)
	if status == C.VK_ERROR_INCOMPATIBLE_DRIVER || status == C.VK_ERROR_INITIALIZATION_FAILED {
		return driversWith(library).NoDevice(err.Error(), remedy)
	}
	return fmt.Errorf("%w; reinstall the driver, and check the layers that VK_INSTANCE_LAYERS names", err)
}
