//go:build linux && cgo

package levelzero

// #include <stdlib.h>
// #include "state.h"
import "C"

import (
	"errors"
	"slices"
	"unsafe"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/internal/signals"
)

type device struct {
	info driver.Info
	c    *C.abze_device // in C memory, since the tables point into it
	// adapters are all the devices, this one included.
	adapters []C.abze_adapter
	// simulated is set for a device that executes nothing.
	simulated bool
}

func open(adapters []C.abze_adapter, index int) (driver.Device, error) {
	adapter := &adapters[index]
	d := &device{describe(adapter), (*C.abze_device)(C.calloc(1, C.sizeof_abze_device)), adapters, isSimulated(adapter)}
	d.c.adapter = *adapter
	if err := check("zeContextCreate", C.abze_open(d.c)); err != nil {
		C.free(unsafe.Pointer(d.c))
		return nil, err
	}
	if err := signals.AdoptFaultHandler(); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

func (d *device) Info() driver.Info { return d.info }

func (d *device) DeviceOps() (unsafe.Pointer, func(int64) error) {
	ops := &C.ab_device_ops{context: unsafe.Pointer(d.c), wait_idle: (*[0]byte)(C.abze_wait_idle)}
	C.abze_add_identity(ops)
	if !d.simulated {
		C.abze_add_streams(ops)
	}
	return unsafe.Pointer(ops), explain
}

func (d *device) OpenNeighbor() (driver.Device, error) {
	if status := C.abze_reach_neighbor(d.c); status != 0 {
		return nil, explain(int64(status))
	}
	return open(d.adapters, slices.IndexFunc(d.adapters, func(a C.abze_adapter) bool { return a.handle == d.c.adapter.neighbor }))
}

// adoptFaultHandler follows each submission of a kernel. The driver installs its SIGSEGV handler
// as late as the first shared allocation, and again whenever it moves such memory to the device.
func (d *device) adoptFaultHandler() error {
	if !d.c.has_shared {
		return nil
	}
	return signals.AdoptFaultHandler()
}

func (d *device) Memory(name string) (*driver.Memory, error) {
	at := slices.IndexFunc(d.info.Memories, func(m driver.MemoryInfo) bool { return m.Name == name })
	if at < 0 {
		return nil, driver.NoSuchMemory(name)
	}
	return &driver.Memory{MemoryInfo: d.info.Memories[at], Ops: unsafe.Pointer(&d.c.ops[kinds[name]]), Explain: explain}, nil
}

func (d *device) Close() error {
	c := d.c
	if c == nil {
		return nil
	}
	d.c = nil
	defer C.free(unsafe.Pointer(c))
	return check("close device", C.abze_close(c))
}
