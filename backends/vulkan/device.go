//go:build linux && cgo

package vulkan

// #include <stdlib.h>
// #include "state.h"
import "C"

import (
	"unsafe"

	"github.com/accelbench/accelbench/backends/driver"
)

type device struct {
	info driver.Info
	c    *C.abvk_device // in C memory, since the tables point into it
}

func open(adapter *C.abvk_adapter, info driver.Info) (*device, error) {
	c := (*C.abvk_device)(C.calloc(1, C.sizeof_abvk_device))
	c.adapter = *adapter
	if err := check("create device", C.abvk_open(c)); err != nil {
		C.free(unsafe.Pointer(c))
		return nil, err
	}
	return &device{info, c}, nil
}

func (d *device) Info() driver.Info { return d.info }

func (d *device) DeviceOps() (unsafe.Pointer, func(int64) error) {
	ops := &C.ab_device_ops{context: unsafe.Pointer(d.c), wait_idle: (*[0]byte)(C.abvk_wait_idle)}
	C.abvk_add_streams(ops)
	return unsafe.Pointer(ops), explain
}

// available returns a function that reads the budget of a kind's own heap, or nil. A software device's budget is the whole machine's memory.
func (d *device) available(m driver.MemoryInfo) func() (uint64, error) {
	if !bool(d.c.adapter.has_budget) || d.info.Software {
		return nil
	}
	return func() (uint64, error) {
		C.abvk_read_memory(&d.c.adapter)
		if m.Need(driver.HostVisible) == nil {
			return uint64(d.c.adapter.free_coherent), nil
		}
		return uint64(d.c.adapter.free_local), nil
	}
}

func (d *device) Memory(name string) (*driver.Memory, error) {
	for _, m := range d.info.Memories {
		if m.Name == name {
			return &driver.Memory{MemoryInfo: m, Ops: unsafe.Pointer(&d.c.ops[kinds[name]]), Explain: explain, Available: d.available(m)}, nil
		}
	}
	return nil, driver.NoSuchMemory(name)
}

func (d *device) Close() error {
	if d.c == nil {
		return nil
	}
	err := check("close device", C.abvk_wait_idle(unsafe.Pointer(d.c)))
	d.destroy()
	return err
}

func (d *device) destroy() {
	if d.c != nil {
		C.abvk_destroy(d.c)
		C.free(unsafe.Pointer(d.c))
		d.c = nil
	}
}
