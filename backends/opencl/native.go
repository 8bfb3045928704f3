//go:build linux && cgo

package opencl

// #include "opencl.h"
import "C"

import (
	"errors"
	"fmt"
	"time"
	"unsafe"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/internal/signals"
)

// A nativeKernel is a user's kernel, whose arguments are set once.
type nativeKernel struct {
	built  *kernel
	memory *C.ab_cl_memory
	items  ndRange
}

func (d *device) BuildNative(p driver.NativeProgram) (_ driver.NativeKernel, err error) {
	n := &nativeKernel{built: &kernel{device: d}, memory: d.memories[p.Memory.Name], items: ndRange{sizes(p.Global), sizes(p.Local)}}
	if n.memory == nil {
		return nil, driver.NoSuchMemory(p.Memory.Name)
	}
	defer restoreSignals(signals.Save(), &err)
	if err = n.built.loadSource(p.Source); err == nil {
		err = n.built.compile(p.Entry, flagsOf(p))
	}
	if err == nil {
		err = n.checkArguments(p)
	}
	if err == nil {
		err = n.setArguments(p.Args)
	}
	if err != nil {
		return nil, errors.Join(err, n.Close())
	}
	return n, nil
}

func sizes(values []uint64) (converted []C.size_t) {
	for _, v := range values {
		converted = append(converted, C.size_t(v))
	}
	return converted
}

func flagsOf(p driver.NativeProgram) string { return "-cl-kernel-arg-info " + p.Flags }

func (n *nativeKernel) setArguments(args []driver.Argument) error {
	for i, arg := range args {
		var status C.int32_t
		switch handle, index := n.built.kernel, C.uint32_t(i); {
		case arg.Value != nil:
			status = C.clSetKernelArg(handle, index, C.size_t(len(arg.Value)), unsafe.Pointer(&arg.Value[0]))
		case arg.LocalBytes != 0:
			status = C.clSetKernelArg(handle, index, C.size_t(arg.LocalBytes), nil)
		default:
			status = C.ab_cl_set_buffer(n.memory, handle, index, (*C.ab_buffer)(unsafe.Pointer(arg.Buffer)))
		}
		if err := check(fmt.Sprintf("setting argument %d", i), status); err != nil {
			return err
		}
	}
	return nil
}

func (n *nativeKernel) Run() error {
	if err := n.built.prepare(n.memory); err != nil {
		return err
	}
	return errors.Join(n.explainLaunch(n.built.enqueue(n.built.device.queue, n.items)), n.built.Wait())
}

func (n *nativeKernel) Time() (time.Duration, error) {
	if err := n.built.prepare(n.memory); err != nil {
		return 0, err
	}
	return n.built.timeLaunch(n.items)
}

func (n *nativeKernel) Close() error { return n.built.Close() }
