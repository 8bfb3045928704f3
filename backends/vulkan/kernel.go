//go:build linux && cgo

package vulkan

// #include <stdlib.h>
// #include "state.h"
import "C"

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/kernels"
	"github.com/accelbench/accelbench/kernels/spirv"
)

type kernel struct {
	device *device
	c      *C.abvk_kernel // in C memory, since Bind hands it out
	// The program and its options are kept for Code, which builds them again.
	program *kernels.Program
	options driver.BuildOptions
}

func (d *device) Build(p *kernels.Program, options driver.BuildOptions) (driver.Kernel, error) {
	k, err := d.build(p, options, 0)
	if err != nil {
		return nil, err
	}
	return k, nil
}

func (d *device) build(p *kernels.Program, options driver.BuildOptions, flags C.uint32_t) (*kernel, error) {
	module, err := d.module(p, options)
	if err != nil {
		return nil, err
	}
	if options.Unoptimized {
		flags |= C.VK_PIPELINE_CREATE_DISABLE_OPTIMIZATION_BIT
	}
	var entries []C.VkSpecializationMapEntry
	var values []C.uint64_t
	for i, c := range options.Constants {
		if c.Size < 1 || c.Size > C.sizeof_uint64_t {
			return nil, fmt.Errorf("constant %d has %d bytes", c.ID, c.Size)
		}
		entries = append(entries, C.VkSpecializationMapEntry{
			constantID: C.uint32_t(c.ID), offset: C.uint32_t(i * C.sizeof_uint64_t), size: C.size_t(c.Size),
		})
		values = append(values, C.uint64_t(c.Bits))
	}
	k := &kernel{d, (*C.abvk_kernel)(C.calloc(1, C.sizeof_abvk_kernel)), p, options}
	status := C.abvk_build(d.c, k.c, unsafe.Pointer(&module[0]), C.size_t(len(module)),
		unsafe.SliceData(entries), unsafe.SliceData(values), C.uint32_t(len(entries)), flags)
	if err := check("build "+p.Name, status); err != nil {
		return nil, errors.Join(err, k.Close())
	}
	return k, nil
}

// module returns the program's SPIR-V, after checking that the device can run it, since a driver may crash on a module that it cannot.
func (d *device) module(p *kernels.Program, options driver.BuildOptions) ([]byte, error) {
	if err := d.info.CanRun(p); err != nil {
		return nil, err
	}
	limits := &d.c.adapter.properties.limits
	switch largest := uint32(min(limits.maxComputeWorkGroupSize[0], limits.maxComputeWorkGroupInvocations)); {
	case p.FastMath:
		return nil, driver.Unsupported("Vulkan has no fast-math mode")
	case options.Scope != "":
		return nil, driver.Unsupported("Vulkan offers no choice of memory scope")
	case p.GroupSize > largest:
		return nil, driver.Unsupported(fmt.Sprintf("the device's groups hold at most %d work-items", largest))
	}
	module := options.Module
	if module == nil {
		var err error
		if module, err = p.Compiled(kernels.VulkanSPIRV); err != nil {
			return nil, err
		}
	}
	declared, err := spirv.Capabilities(module)
	if err != nil {
		return nil, err
	}
	has := d.c.adapter.features
	optional := map[uint32]struct {
		feature string
		present C.bool
	}{
		10: {"shaderFloat64", has.float64}, 11: {"shaderInt64", has.int64}, 12: {"shaderBufferInt64Atomics", has.atomics64},
		22: {"shaderInt16", has.int16}, 39: {"shaderInt8", has.int8}, 4448: {"storageBuffer8BitAccess", has.storage8},
		4433: {"storageBuffer16BitAccess", has.storage16}, 65: {"subgroup shuffles", has.shuffles},
	}
	for _, capability := range declared {
		if o, ok := optional[capability]; ok && !bool(o.present) {
			return nil, driver.Unsupported("the device has no " + o.feature)
		}
	}
	return module, nil
}

func (k *kernel) Bind(_ *driver.Memory, buffer *driver.Buffer, groups uint32) (unsafe.Pointer, error) {
	return unsafe.Pointer(k.c), check("launch", C.abvk_bind(k.device.c, k.c, (*C.ab_buffer)(unsafe.Pointer(buffer)), C.uint32_t(groups)))
}

func (k *kernel) Launch(memory *driver.Memory, buffer *driver.Buffer, groups uint32, args [4]uint32) error {
	if _, err := k.Bind(memory, buffer, groups); err != nil {
		return err
	}
	return check("launch", C.abvk_launch(k.device.c, k.c, (*C.uint32_t)(&args[0])))
}

func (k *kernel) Wait() error { return check("wait", C.abvk_wait(k.device.c, &k.c.job)) }

// Binary returns the pipeline's cache, because Vulkan has no call that returns the machine code.
func (k *kernel) Binary() ([]byte, error) {
	// An empty cache still has a header of 32 bytes, and often a few more of the driver's.
	const emptyCache = 128
	var size C.size_t
	if err := check("size pipeline cache", C.abvk_cache_data(k.device.c, k.c, &size, nil)); err != nil {
		return nil, err
	}
	if size <= emptyCache {
		return nil, driver.Unsupported("the driver's pipeline cache holds no code")
	}
	data := make([]byte, size)
	if err := check("read pipeline cache", C.abvk_cache_data(k.device.c, k.c, &size, unsafe.Pointer(&data[0]))); err != nil {
		return nil, err
	}
	return data[:size], nil
}

func (k *kernel) Close() error {
	if k.c == nil {
		return nil
	}
	err := k.Wait()
	C.abvk_destroy_kernel(k.device.c, k.c)
	C.free(unsafe.Pointer(k.c))
	k.c = nil
	return err
}
