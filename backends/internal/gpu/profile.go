//go:build linux && cgo

package gpu

// #include "gpu.h"
import "C"

import (
	"bytes"
	"debug/elf"
	"errors"
	"strings"
	"time"

	"github.com/accelbench/accelbench/backends/driver"
)

// Time brackets the launch with two events, so it includes the device's wait for the launch to arrive.
func (k *kernel) Time(_ *driver.Memory, buffer *driver.Buffer, groups uint32, args [4]uint32) (time.Duration, error) {
	r := k.runtime
	for len(k.events) < 2 {
		var event C.ab_event
		if err := r.check(C.ab_gpu_event_create(r.calls, &event, 0)); err != nil {
			return 0, err
		}
		k.events = append(k.events, event)
	}
	err := errors.Join(
		r.check(C.ab_gpu_event_record(r.calls, k.events[0], nil)),
		k.start(buffer, groups, args),
		r.check(C.ab_gpu_event_record(r.calls, k.events[1], nil)),
		k.Wait())
	if err != nil {
		return 0, err
	}
	var milliseconds C.float
	err = r.check(C.ab_gpu_elapsed(r.calls, &milliseconds, k.events[0], k.events[1]))
	return time.Duration(float64(milliseconds) * float64(time.Millisecond)), err
}

func (k *kernel) TimeRepeat(memory *driver.Memory, buffer *driver.Buffer, groups uint32, args [4]uint32) (time.Duration, error) {
	if err := k.start(buffer, groups, args); err != nil {
		return 0, err
	}
	return k.Time(memory, buffer, groups, args)
}

func (d *device) Clock() driver.Clock { return d.runtime.platform.Clock(d.card) }

func (k *kernel) Code() (driver.Code, error) {
	r := k.runtime
	binary, err := k.Binary()
	code := r.vendor.code(binary)
	var groups C.int
	if r.has.Occupancy && C.ab_gpu_occupancy(r.calls, &groups, k.bound.function, C.int(k.bound.group_size), 0) == 0 {
		code.Occupancy = int(groups)
	}
	if err != nil || r.vendor.API == HIP {
		return code, err
	}
	// CUDA's Binary is compiled apart from the loaded module, so the driver is asked about the latter.
	var registers, local C.int
	err = errors.Join(
		r.check(C.ab_gpu_function_fact(r.calls, &registers, C.AB_REGISTERS, k.bound.function)),
		r.check(C.ab_gpu_function_fact(r.calls, &local, C.AB_LOCAL_BYTES, k.bound.function)))
	code.Registers, code.SpillBytes = int(registers), int(local)
	return code, err
}

// code describes a compiled module of one kernel. Of a module that is no ELF file, such as PTX, nothing is told.
func (v *Vendor) code(binary []byte) driver.Code {
	file, err := elf.NewFile(bytes.NewReader(binary))
	if err != nil {
		return driver.Code{Bytes: driver.Untold, Registers: driver.Untold, SpillBytes: driver.Untold}
	}
	var code driver.Code
	for _, section := range file.Sections {
		if strings.HasPrefix(section.Name, ".text") {
			code.Bytes += int(section.Size)
		}
	}
	var data []byte
	if section := file.Section(v.ResourceSection); section != nil {
		data, _ = section.Data()
	}
	code.Registers, code.SpillBytes = v.Resources(data)
	return code
}
