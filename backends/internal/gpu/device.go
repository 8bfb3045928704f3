//go:build linux && cgo

package gpu

// #include <stdlib.h>
// #include "gpu.h"
import "C"

import (
	"errors"
	"runtime/cgo"
	"slices"
	"time"
	"unsafe"

	"github.com/accelbench/accelbench/backends/driver"
)

// A device is a card that is current on the opening thread.
type device struct {
	runtime  *Runtime
	card     *Card
	context  Context
	calls    *C.ab_gpu
	memories map[string]*driver.Memory
	// peer is the second GPU of the device's table, once that has been used, and peerErr its last error.
	peer    *device
	peerErr error
	// keepsFreed is set at the first use of virtual memory.
	keepsFreed *bool
}

func (r *Runtime) open(index int, options driver.Options) (*device, error) {
	card, err := r.describe(index, options)
	if err != nil {
		return nil, err
	}
	context, err := r.platform.Enter(card)
	if err != nil {
		return nil, err
	}
	if card.FreeMemory, err = r.FreeMemory(); err != nil {
		return nil, errors.Join(err, context.Leave())
	}
	card.capFreeMemory()
	d := &device{runtime: r, card: card, context: context, calls: (*C.ab_gpu)(C.malloc(C.sizeof_ab_gpu)), memories: map[string]*driver.Memory{}}
	*d.calls = *r.calls
	d.calls.device, d.calls.granule, d.calls.go_device = C.int(card.Handle), C.size_t(card.granule), C.uintptr_t(cgo.NewHandle(d))
	for _, kind := range card.Memories {
		ops := (*C.ab_ops)(C.calloc(1, C.sizeof_ab_ops))
		fillOps(d.calls, kind.Name, ops)
		if !slices.Contains(kind.Has, driver.Exportable) {
			ops.export_handle, ops.open_handle, ops.close_handle, ops.compare = nil, nil, nil, nil
		}
		d.memories[kind.Name] = &driver.Memory{MemoryInfo: kind, Ops: unsafe.Pointer(ops), Explain: r.explain, Available: r.FreeMemory}
	}
	return d, nil
}

func (d *device) Info() driver.Info { return d.card.Info }

func (d *device) DeviceOps() (unsafe.Pointer, func(int64) error) {
	table := new(C.ab_device_ops)
	C.ab_gpu_device_table(d.calls, flag(d.card.Graphs), flag(d.card.Pools), table)
	return unsafe.Pointer(table), func(status int64) error {
		if status == C.AB_PEER_FAILED {
			return d.peerErr
		}
		return d.runtime.explain(status)
	}
}

func flag(set bool) C.int {
	if set {
		return 1
	}
	return 0
}

func (d *device) Memory(name string) (*driver.Memory, error) {
	memory, ok := d.memories[name]
	if !ok {
		return nil, driver.NoSuchMemory(name)
	}
	if d.keepsFreed == nil && slices.Contains(memory.Has, driver.Reserved) {
		d.keepsFreed = new(keepsFreed(memory))
	}
	if slices.Contains(memory.Has, driver.Reserved) && *d.keepsFreed {
		return nil, errors.New("the driver never gets back virtual memory that is freed, so using it would fill the device")
	}
	return memory, nil
}

// keepsFreed reports whether each of a few buffers lowers the free memory for good, as under ROCm 6.2.
func keepsFreed(m *driver.Memory) bool {
	const buffers, settling = 4, 100 * time.Millisecond
	size := max(m.Granule, 2<<20)
	first, err := m.Available()
	if err != nil {
		return false
	}
	// Each buffer must cost its own size, since another process may take much at any one time.
	before := first
	for range buffers {
		if b, err := m.Alloc(size, 0); err != nil || m.Free(b) != nil {
			return false
		}
		left, err := m.Available()
		if err != nil || left+size > before {
			return false
		}
		before = left
	}
	time.Sleep(settling) // A driver may free in the background.
	left, err := m.Available()
	return err == nil && left+buffers*size <= first
}

func (d *device) Close() (err error) {
	if d.memories == nil {
		return nil
	}
	if d.peer != nil {
		err = d.peer.Close()
	}
	if d.calls.shared_pool != nil {
		err = errors.Join(err, d.runtime.check(C.ab_gpu_pool_destroy(d.calls, d.calls.shared_pool)))
	}
	for _, memory := range d.memories {
		C.free(memory.Ops)
	}
	cgo.Handle(d.calls.go_device).Delete()
	C.free(unsafe.Pointer(d.calls))
	d.memories = nil
	return errors.Join(err, d.context.Leave())
}
