//go:build linux && cgo

package gpu

// #include "gpu.h"
import "C"

import (
	"errors"
	"fmt"
	"runtime/cgo"
	"unsafe"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/report/record/harness"
)

const noSecondGPU = "the process sees no second GPU"

// findNeighbor picks another of the runtime's devices, preferring one that can reach the card's memory.
// It starts with the one beside it, so that on most nodes each card has a neighbor of its own, by the same kind of link.
func (r *Runtime) findNeighbor(card *Card, index int) {
	card.neighbor, card.unreached = -1, noSecondGPU
	for distance := 1; distance < 2*r.count; distance++ {
		var handle C.int
		other := index ^ distance
		if other >= r.count || C.ab_gpu_device_at(r.calls, &handle, C.int(other)) != 0 {
			continue
		}
		if r.reaches(int(handle), card.Handle) {
			card.neighbor, card.unreached = other, ""
			return
		}
		if card.neighbor < 0 {
			card.neighbor, card.unreached = other, "no other GPU has peer access to this one"
		}
	}
}

// OpenNeighbor makes the neighbor current until it is closed. That GPU may be another job's, so a failure is a refusal.
func (d *device) OpenNeighbor() (driver.Device, error) {
	neighbor, err := d.openNeighbor()
	if err != nil {
		return nil, err
	}
	return neighbor, nil
}

func (d *device) openNeighbor() (*device, error) {
	if d.card.neighbor < 0 {
		return nil, driver.Unsupported(noSecondGPU)
	}
	neighbor, err := d.runtime.open(d.card.neighbor, driver.Options{Brief: true})
	if err != nil {
		return nil, driver.Unsupported(harness.NotNow(fmt.Sprintf("the second GPU does not open: %v", err)))
	}
	neighbor.calls.is_neighbor = 1
	return neighbor, nil
}

// onPeer calls work with the second GPU current. That GPU stays open until the device is closed.
func (d *device) onPeer(work func() error) (err error) {
	if d.peer == nil {
		if d.peer, err = d.openNeighbor(); err != nil {
			return err
		}
		if d.card.unreached == "" {
			err = errors.Join(d.peer.context.Reach(d.context), d.context.Use(), d.context.Reach(d.peer.context))
		}
	}
	if err == nil {
		err = d.peer.context.Use()
	}
	if err == nil {
		err = work()
	}
	return errors.Join(err, d.context.Use())
}

// peerCall serves an entry of the device's table, and keeps its error for explain.
func peerCall(gpu unsafe.Pointer, work func(*device) error) C.ab_status {
	d := cgo.Handle((*C.ab_gpu)(gpu).go_device).Value().(*device)
	if err := d.onPeer(func() error { return work(d.peer) }); err != nil {
		d.peerErr = err
		return C.AB_PEER_FAILED
	}
	return 0
}

//export ab_gpu_peer_alloc
func ab_gpu_peer_alloc(gpu unsafe.Pointer, size C.size_t, out *C.ab_buffer) C.ab_status {
	return peerCall(gpu, func(peer *device) error {
		if uint64(size) > peer.card.FreeMemory/4 {
			return driver.Unsupported(harness.NotNow(fmt.Sprintf("%d bytes are over a quarter of the second GPU's free memory", size)))
		}
		buffer, err := peer.memories[deviceMemory].Alloc(uint64(size), 0)
		*(*driver.Buffer)(unsafe.Pointer(out)) = *buffer
		return err
	})
}

//export ab_gpu_peer_free
func ab_gpu_peer_free(gpu unsafe.Pointer, buffer *C.ab_buffer) C.ab_status {
	return peerCall(gpu, func(peer *device) error {
		return peer.memories[deviceMemory].Free((*driver.Buffer)(unsafe.Pointer(buffer)))
	})
}
