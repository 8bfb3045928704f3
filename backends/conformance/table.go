//go:build linux && cgo

package conformance

/*
#cgo CFLAGS: -O2 -Wall -Wextra -Wno-unused-parameter
#include "../driver/device_ops.h"

static ab_status call_touch(ab_ops *o, void *buffer) { return o->touch ? o->touch(o->context, buffer) : 0; }
*/
import "C"

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/accelbench/accelbench/backends/driver"
)

func has(m *driver.Memory, c driver.Capability) bool { return m.Need(c) == nil }

// checkTable makes sure that no later check calls through an empty entry.
func checkTable(m *driver.Memory) error {
	ops := (*C.ab_ops)(m.Ops)
	if ops == nil || m.Explain == nil || ops.alloc == nil || ops.free == nil {
		return errors.New("it lacks Ops, Explain, alloc or free")
	}
	if !has(m, driver.HostVisible) && (ops.touch == nil || ops.read == nil || ops.write == nil) {
		return errors.New("opaque memory lacks touch, read or write")
	}
	for _, rule := range []struct {
		capability driver.Capability
		met        bool
	}{
		{driver.Exportable, ops.export_handle != nil && ops.open_handle != nil && ops.close_handle != nil && ops.compare != nil},
		{driver.Queryable, ops.query != nil},
		{driver.Pinnable, ops.pin != nil && ops.unpin != nil},
		{driver.Coherent, has(m, driver.HostVisible)},
		{driver.SharedAtomics, has(m, driver.Coherent)},
		{driver.InteriorExport, has(m, driver.Exportable)},
		{driver.NeighborOpens, has(m, driver.Exportable)},
		{driver.Identified, has(m, driver.Addressed)},
		{driver.Reserved, m.Granule != 0},
		{driver.StableHandles, has(m, driver.Exportable)},
		{driver.UniqueHandles, has(m, driver.Exportable)},
		{driver.OpenAfterFree, has(m, driver.Exportable)},
	} {
		if has(m, rule.capability) && !rule.met {
			return fmt.Errorf("%q is advertised without what it rests on", rule.capability)
		}
	}
	return nil
}

func touch(m *driver.Memory, b *driver.Buffer) error {
	return m.Err("touch", int64(C.call_touch((*C.ab_ops)(m.Ops), unsafe.Pointer(b))))
}

// checkDeviceOps checks the entries of the device's table that are present. The kernel is that of plainTest.
func (s *suite) checkDeviceOps(k driver.Kernel, memories []*driver.Memory) {
	const where = "device table"
	if provider, ok := s.Device.(driver.DeviceOpsProvider); ok {
		if table, explain := provider.DeviceOps(); table == nil || explain == nil {
			s.record(where, errors.New("it lacks a table or a function that explains statuses"))
			return
		}
	}
	ops := driver.OpsOf(s.Device)
	if (*C.ab_device_ops)(ops.Ops).wait_idle == nil || !s.record(where, ops.WaitIdle()) {
		return
	}
	// Only a direct read shows that the launch has ended, because a copy would wait for it.
	if at := slices.IndexFunc(memories, func(m *driver.Memory) bool { return has(m, driver.HostVisible) }); at >= 0 {
		t := plainTest()
		t.beforeWait = func(b *driver.Buffer) {
			s.expect(!s.record(where, ops.WaitIdle()) || bytes.Equal(unsafe.Slice((*byte)(b.Host), b.Size), t.after), where, "wait_idle returned before a launch had ended")
		}
		s.record(where, t.run(k, memories[at]))
	}
}
