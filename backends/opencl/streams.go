//go:build linux && cgo

package opencl

/*
#include <stdlib.h>
#include "opencl.h"
*/
import "C"

import (
	"unsafe"

	"github.com/accelbench/accelbench/backends/driver"
)

func (d *device) DeviceOps() (unsafe.Pointer, func(int64) error) {
	if d.streams == nil {
		d.streams = (*C.ab_cl_streams)(C.calloc(1, C.sizeof_ab_cl_streams))
		*d.streams = C.ab_cl_streams{device: d.about.device, context: d.context, queue: d.queue, graph: d.about.graphCalls()}
		C.ab_cl_fill_device_ops(d.streams)
		if d.about.simulated { // Nothing would run, so the table has no streams.
			d.streams.ops = C.ab_device_ops{context: d.streams.ops.context, wait_idle: d.streams.ops.wait_idle}
		}
	}
	return unsafe.Pointer(&d.streams.ops), explain
}

// graphCalls returns the functions for command buffers, or none if a plain in-order queue cannot replay one.
func (d *description) graphCalls() (calls C.ab_cl_graph_table) {
	if !d.has("cl_khr_command_buffer") || d.deviceInfo(C.CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR).number() != 0 ||
		!d.bindExtension(unsafe.Pointer(&calls), C.ab_cl_graph_symbols()) {
		return C.ab_cl_graph_table{}
	}
	return calls
}

func (k *kernel) Bind(memory *driver.Memory, buffer *driver.Buffer, groups uint32) (unsafe.Pointer, error) {
	if err := k.setArguments(memory, buffer, [4]uint32{}); err != nil {
		return nil, err
	}
	if k.bound == nil {
		k.bound = (*C.ab_cl_bound)(C.malloc(C.sizeof_ab_cl_bound))
	}
	*k.bound = C.ab_cl_bound{kernel: k.kernel, all: C.size_t(groups) * k.groupSize, group: k.groupSize}
	return unsafe.Pointer(k.bound), nil
}
