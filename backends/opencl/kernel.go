//go:build linux && cgo

package opencl

/*
#include <stdlib.h>
#include "opencl.h"

// These take an address through a second pointer, which Go may not pass.
static ab_cl_program from_source(ab_cl_context c, const char *text, int32_t *status) { return clCreateProgramWithSource(c, 1, &text, NULL, status); }
static int32_t read_binary(ab_cl_program p, void *to) { return clGetProgramInfo(p, CL_PROGRAM_BINARIES, sizeof to, &to, NULL); }
*/
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/internal/neo"
	"github.com/accelbench/accelbench/backends/internal/signals"
	"github.com/accelbench/accelbench/kernels"
)

type kernel struct {
	device    *device
	groupSize C.size_t
	program   C.ab_cl_program
	kernel    C.ab_cl_kernel
	// event belongs to the launch that has not been waited for.
	event C.ab_cl_event
	// handlers are the signal handlers, saved during a launch that may replace them.
	handlers *signals.Handlers
	launched bool
	// timed is the queue of launches that the device times. It is made when first needed, because timing slows a queue.
	timed C.ab_cl_queue
	// bound is made by the first Bind.
	bound *C.ab_cl_bound
}

func (d *device) Build(p *kernels.Program, options driver.BuildOptions) (_ driver.Kernel, err error) {
	fromSPIRV := options.Module != nil || len(options.Constants) > 0
	switch err := d.about.CanRun(p); {
	case err != nil:
		return nil, err
	case options.Scope != "" && !slices.Contains(d.about.Scopes, options.Scope):
		return nil, driver.Unsupported(fmt.Sprintf("the device advertises no scope %q", options.Scope))
	case options.Scope != "" && fromSPIRV:
		return nil, driver.Unsupported("a SPIR-V module's scope cannot be changed")
	case options.Module != nil && d.about.SPIRV == "":
		return nil, driver.Unsupported("the device takes no SPIR-V")
	case len(options.Constants) > 0 && !slices.Contains(d.about.Features, kernels.Constants):
		return nil, driver.Unsupported(fmt.Sprintf("the device has no %s", kernels.Constants))
	}
	defer restoreSignals(signals.Save(), &err)
	k := &kernel{device: d, groupSize: C.size_t(p.GroupSize)}
	var flags []string
	if fromSPIRV || p.FromSPIRV && d.about.SPIRV != "" && options.Scope == "" {
		err = k.loadSPIRV(p, options)
	} else {
		err = k.loadSource(p.Source(kernels.OpenCL))
		if p.UsesAtomics() && cmp.Or(options.Scope, d.about.scope) != "" {
			// Every version of OpenCL C knows the widest scope by its 2.0 name.
			scope := strings.Replace(cmp.Or(options.Scope, d.about.scope), allDevices, "all_svm_devices", 1)
			flags = append(flags, "-cl-std="+d.about.atomics, "-DAB_SCOPE=memory_scope_"+scope)
		} else if slices.Contains(p.Needs, kernels.SubGroups) && d.about.atomics != "" {
			flags = append(flags, "-cl-std="+d.about.atomics)
		}
	}
	if p.FastMath {
		flags = append(flags, "-cl-fast-relaxed-math")
	}
	if options.Unoptimized {
		flags = append(flags, "-cl-opt-disable")
	}
	if err == nil {
		err = k.compile(p.Entry(), strings.Join(append(flags, options.Flags...), " "))
	}
	if err != nil {
		return nil, errors.Join(err, k.Close())
	}
	return k, nil
}

func (k *kernel) loadSource(text string) error {
	var status C.int32_t
	k.program = C.from_source(k.device.context, cString(text), &status)
	return check("clCreateProgramWithSource", status)
}

func (k *kernel) loadSPIRV(p *kernels.Program, options driver.BuildOptions) (err error) {
	module := options.Module
	if module == nil {
		if module, err = p.Compiled(kernels.OpenCLSPIRV); err != nil {
			return err
		}
	}
	var status C.int32_t
	k.program = C.clCreateProgramWithIL(k.device.context, unsafe.Pointer(unsafe.SliceData(module)), C.size_t(len(module)), &status)
	if err := check("clCreateProgramWithIL", status); err != nil {
		return err
	}
	for _, c := range options.Constants {
		if c.Size < 1 || c.Size > 8 {
			return fmt.Errorf("constant %d cannot have %d bytes", c.ID, c.Size)
		}
		status := C.clSetProgramSpecializationConstant(k.program, C.uint32_t(c.ID), C.size_t(c.Size), unsafe.Pointer(&c.Bits))
		if err := check(fmt.Sprintf("clSetProgramSpecializationConstant of id %d", c.ID), status); err != nil {
			return err
		}
	}
	return nil
}

func (k *kernel) compile(entry, flags string) error {
	target := k.device.about.device
	if err := check("clBuildProgram", C.clBuildProgram(k.program, 1, &target, cString(flags), nil, nil)); err != nil {
		log := infoQuery(func(room C.size_t, value unsafe.Pointer, size *C.size_t) C.int32_t {
			return C.clGetProgramBuildInfo(k.program, target, C.CL_PROGRAM_BUILD_LOG, room, value, size)
		})
		return fmt.Errorf("%w\n%s", err, log.text())
	}
	var status C.int32_t
	k.kernel = C.clCreateKernel(k.program, cString(entry), &status)
	return check("clCreateKernel of "+entry, status)
}

func (k *kernel) Launch(memory *driver.Memory, buffer *driver.Buffer, groups uint32, args [4]uint32) error {
	if err := k.setArguments(memory, buffer, args); err != nil {
		return err
	}
	return k.enqueue(k.device.queue, k.rangeOf(groups))
}

// An ndRange is the number of work-items in each dimension: of a launch, and of a group unless the driver is to choose.
type ndRange struct{ all, group []C.size_t }

func (k *kernel) rangeOf(groups uint32) ndRange {
	return ndRange{[]C.size_t{C.size_t(groups) * k.groupSize}, []C.size_t{k.groupSize}}
}

// prepare waits for the last launch, and saves the signal handlers if the next one, on m, may replace them.
func (k *kernel) prepare(m *C.ab_cl_memory) error {
	if err := k.Wait(); err != nil {
		return err
	}
	// Some drivers run their code generator at the first launch. Intel's installs its handler anew when it moves memory.
	if !k.launched || driverOwnsFaults && m.kind == C.AB_CL_USM_SHARED {
		k.launched, k.handlers = true, signals.Save()
	}
	return nil
}

func (k *kernel) setArguments(memory *driver.Memory, buffer *driver.Buffer, args [4]uint32) error {
	m := k.device.memories[memory.Name]
	if m == nil {
		return driver.NoSuchMemory(memory.Name)
	}
	if err := k.prepare(m); err != nil {
		return err
	}
	status := C.ab_cl_set_buffer(m, k.kernel, 0, (*C.ab_buffer)(unsafe.Pointer(buffer)))
	for i := 0; i < len(args) && status == 0; i++ {
		status = C.clSetKernelArg(k.kernel, C.uint32_t(i+1), 4, unsafe.Pointer(&args[i]))
	}
	return check("setting the kernel's arguments", status)
}

func (k *kernel) enqueue(queue C.ab_cl_queue, r ndRange) error {
	if k.device.about.simulated {
		return neo.ErrSimulated
	}
	var event C.ab_cl_event
	if err := check("clEnqueueNDRangeKernel", C.clEnqueueNDRangeKernel(queue, k.kernel, C.uint32_t(len(r.all)), nil, &r.all[0], unsafe.SliceData(r.group), 0, nil, &event)); err != nil {
		return err
	}
	k.event = event
	return check("clFlush", C.clFlush(queue))
}

func (k *kernel) Wait() (err error) {
	if k.event != nil {
		if status := C.ab_cl_finish(k.event); status != 0 {
			err = fmt.Errorf("the kernel did not run: %w", explain(int64(status)))
		}
		k.event = nil
	}
	if k.handlers != nil {
		restoreSignals(k.handlers, &err)
		k.handlers = nil
	}
	return err
}

func (k *kernel) Binary() (_ []byte, err error) {
	defer restoreSignals(signals.Save(), &err)
	var size C.size_t
	status := C.clGetProgramInfo(k.program, C.CL_PROGRAM_BINARY_SIZES, C.sizeof_size_t, unsafe.Pointer(&size), nil)
	if err := check("clGetProgramInfo", status); err != nil {
		return nil, err
	}
	if size == 0 {
		return nil, driver.Unsupported("the driver keeps no binary of this program")
	}
	binary := make([]byte, size)
	return binary, check("clGetProgramInfo", C.read_binary(k.program, unsafe.Pointer(&binary[0])))
}

func (k *kernel) Close() error {
	err := k.Wait()
	if k.kernel != nil {
		err = errors.Join(err, check("clReleaseKernel", C.clReleaseKernel(k.kernel)))
	}
	if k.program != nil {
		err = errors.Join(err, check("clReleaseProgram", C.clReleaseProgram(k.program)))
	}
	if k.timed != nil {
		err = errors.Join(err, check("clReleaseCommandQueue", C.clReleaseCommandQueue(k.timed)))
	}
	C.free(unsafe.Pointer(k.bound))
	k.kernel, k.program, k.timed, k.bound = nil, nil, nil, nil
	return err
}
