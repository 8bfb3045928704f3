//go:build linux && cgo

package driver

/*
#include "device_ops.h"

static ab_status call_wait_idle(ab_device_ops *o) { return o->wait_idle(o->context); }
static ab_status call_buffer_id(ab_device_ops *o, uint64_t address, uint64_t *id) { return o->buffer_id(o->context, address, id); }
static ab_status call_address_range(ab_device_ops *o, uint64_t address, uint64_t *base, uint64_t *size) {
	return o->address_range(o->context, address, base, size);
}
*/
import "C"

import (
	_ "embed"
	"fmt"
	"unsafe"
)

// Go's build cache does not see a header in another package's folder. Embedding
// the headers makes an edit to one rebuild every package that imports this one.
var (
	//go:embed ops.h
	_ string
	//go:embed device_ops.h
	_ string
)

// A DeviceOpsProvider is a Device that offers the table of device_ops.h. It is optional.
// Cases reach the table through [OpsOf].
type DeviceOpsProvider interface {
	// DeviceOps returns a pointer to an ab_device_ops, which the caller copies, and a function
	// that turns its non-zero statuses into errors, as Memory.Explain does.
	DeviceOps() (table unsafe.Pointer, explain func(status int64) error)
}

// DeviceOps is a copy of a device's table. It is valid until the device is closed.
type DeviceOps struct {
	// Ops points to an ab_device_ops for a timed C loop. An entry that the backend lacks is NULL.
	Ops     unsafe.Pointer
	explain func(status int64) error
}

// OpsOf returns the device's table. For a device that offers none, every entry is absent.
func OpsOf(d Device) DeviceOps {
	ops := DeviceOps{Ops: unsafe.Pointer(new(C.ab_device_ops))}
	if provider, ok := d.(DeviceOpsProvider); ok {
		var table unsafe.Pointer
		if table, ops.explain = provider.DeviceOps(); table != nil {
			*ops.c() = *(*C.ab_device_ops)(table)
		}
	}
	return ops
}

func (o DeviceOps) c() *C.ab_device_ops { return (*C.ab_device_ops)(o.Ops) }

// Err returns nil for status 0, and otherwise says which operation failed and why.
func (o DeviceOps) Err(operation string, status int64) error {
	return statusError(operation, status, o.explain)
}

// WaitIdle waits for all work on the device, or returns an unsupported error if the backend cannot.
func (o DeviceOps) WaitIdle() error {
	if o.c().wait_idle == nil {
		return Unsupported("the backend has no call that waits for the whole device")
	}
	return o.Err("wait for the device", int64(C.call_wait_idle(o.c())))
}

// A Group is a set of the table's entries that a backend fills together.
type Group string

// The groups, which device_ops.h describes. Each one's value completes "the backend has no …".
const (
	Streams       Group = "streams"
	Launches      Group = "launches on streams"
	Events        Group = "events"
	Graphs        Group = "graphs or command buffers"
	Copies        Group = "asynchronous copies"
	PinnedMemory  Group = "pinned memory"
	Pools         Group = "stream-ordered pools"
	PeerMemory    Group = "copies between two GPUs"
	BufferIDs     Group = "buffer ids"
	AddressRanges Group = "query for a buffer's address range"
)

// has reports whether a group's entries are all present, with those of the groups that it needs.
func (o DeviceOps) has(g Group) bool {
	switch t := o.c(); g {
	case Streams:
		return t.stream_create != nil && t.stream_destroy != nil && t.stream_flush != nil && t.stream_wait != nil
	case Launches:
		return t.launch != nil && o.has(Streams)
	case Events:
		return t.event_create != nil && t.event_destroy != nil && t.event_record != nil && t.event_wait != nil && o.has(Streams)
	case Graphs:
		return t.graph_build != nil && t.graph_launch != nil && t.graph_destroy != nil && o.has(Launches)
	case Copies:
		return t.copy != nil && o.has(Streams)
	case PinnedMemory:
		return t.pinned_alloc != nil && t.pinned_free != nil && o.has(Copies)
	case Pools:
		return t.pool_alloc != nil && t.pool_free != nil && o.has(Copies)
	case PeerMemory:
		return t.peer_alloc != nil && t.peer_free != nil && o.has(Copies)
	case BufferIDs:
		return t.buffer_id != nil
	case AddressRanges:
		return t.address_range != nil
	}
	return false
}

// Need returns an unsupported error for the first group that is absent. A C loop
// may call the entries of a group only after Need has accepted it.
func (o DeviceOps) Need(groups ...Group) error {
	for _, g := range groups {
		if !o.has(g) {
			return Unsupported(fmt.Sprintf("the backend has no %s on this device", g))
		}
	}
	return nil
}

// call makes a call into a group that may be absent.
func (o DeviceOps) call(g Group, operation string, entry func() C.ab_status) error {
	if err := o.Need(g); err != nil {
		return err
	}
	return o.Err(operation, int64(entry()))
}

// BufferID returns the driver's id for the buffer that holds address.
func (o DeviceOps) BufferID(address uint64) (uint64, error) {
	var id C.uint64_t
	err := o.call(BufferIDs, "query buffer id", func() C.ab_status { return C.call_buffer_id(o.c(), C.uint64_t(address), &id) })
	return uint64(id), err
}

// AddressRange returns the start and size of the allocation that holds address.
func (o DeviceOps) AddressRange(address uint64) (base, size uint64, err error) {
	var b, s C.uint64_t
	err = o.call(AddressRanges, "query address range", func() C.ab_status { return C.call_address_range(o.c(), C.uint64_t(address), &b, &s) })
	return uint64(b), uint64(s), err
}
