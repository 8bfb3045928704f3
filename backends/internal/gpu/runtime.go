//go:build linux && cgo

package gpu

// #include "gpu.h"
import "C"

import (
	"errors"
	"fmt"
	"strings"
	"unsafe"

	"github.com/accelbench/accelbench/backends/driver"
)

// A Runtime is a loaded libcuda or libamdhip64.
type Runtime struct {
	*Library
	// ErrorName returns the vendor's name for a result, or "". The vendor's Start sets it.
	ErrorName func(result uint32) string

	vendor   *Vendor
	platform Platform
	// symbols are in the order of gpu.h's slots.
	symbols []string
	calls   *C.ab_gpu
	// has says which of the optional lists of calls the library defines.
	has   optionalCalls
	count int
}

// Conventions are the arguments and calls in which the vendors differ.
type Conventions struct {
	// PinnedFlags ask for mapped, coherent host memory; OpenFlags go with opening an IPC handle.
	PinnedFlags, OpenFlags uint32
	// ArgumentsEnd ends a launch's list of options.
	ArgumentsEnd uintptr
	// DescriptorByAddress is set if importing virtual memory takes a pointer to the descriptor, and not its value.
	DescriptorByAddress bool
	// Query is a C function of gpu.h's type ab_query. It is given OwnCalls, and calls QuerySymbol.
	Query, OwnCalls unsafe.Pointer
	QuerySymbol     string
}

// SetConventions sets the vendor's conventions. The vendor's Start calls it.
func (r *Runtime) SetConventions(c Conventions) {
	r.calls.pinned_flags, r.calls.open_flags = C.uint(c.PinnedFlags), C.uint(c.OpenFlags)
	r.calls.arguments_end = C.uintptr_t(c.ArgumentsEnd)
	r.calls.descriptor_by_address = flag(c.DescriptorByAddress)
	r.calls.query, r.calls.own_calls = C.ab_query(c.Query), c.OwnCalls
	r.symbols = append(r.symbols, c.QuerySymbol)
}

func (a API) choose(cuda, hip string) []string {
	if a == CUDA {
		return strings.Fields(cuda)
	}
	return strings.Fields(hip)
}

// Version returns the API's version in the vendor's encoding.
func (r *Runtime) Version() (int, error) {
	var version C.int
	err := r.check(C.ab_gpu_version(r.calls, &version))
	return int(version), err
}

// Attribute returns a device attribute, numbered in the vendor's way. An attribute
// that this version of the runtime does not know is 0.
func (r *Runtime) Attribute(card *Card, attribute uint32) int {
	var value C.int
	if C.ab_gpu_attribute(r.calls, &value, C.ab_attribute(attribute), C.int(card.Handle)) != 0 {
		return 0
	}
	return int(value)
}

// FreeMemory returns the bytes left on the current device.
func (r *Runtime) FreeMemory() (uint64, error) {
	var left, total C.size_t
	err := r.check(C.ab_gpu_memory_left(r.calls, &left, &total))
	return uint64(left), err
}

// Err returns nil for result 0, and otherwise quotes the vendor.
func (r *Runtime) Err(symbol string, result uint32) error {
	if result == 0 {
		return nil
	}
	text := fmt.Sprintf("%s: error %d", symbol, result)
	if name := r.ErrorName(result); name != "" {
		text = fmt.Sprintf("%s: %s (%d)", symbol, name, result)
	}
	return &callError{text, result}
}

// A callError is a vendor's result other than success.
type callError struct {
	text   string
	result uint32
}

func (e *callError) Error() string { return e.text }

func (e *callError) Is(target error) bool {
	return target == errors.ErrUnsupported && e.result == C.AB_NOT_SUPPORTED
}

// ReachErr is Err for the call that enables peer access, which opening a handle may have done already.
func (r *Runtime) ReachErr(symbol string, result uint32) error {
	if result == C.AB_ALREADY_REACHED {
		return nil
	}
	return r.Err(symbol, result)
}

// ExportsVirtual reports whether the current card can make virtual memory for export, by trying it.
func (r *Runtime) ExportsVirtual(card *Card) bool {
	return r.has.Virtual && C.ab_gpu_try_export(r.calls, C.int(card.Handle)) == 0
}

// TryHandle exports a buffer of the current card's memory.
func (r *Runtime) TryHandle() error { return r.check(C.ab_gpu_try_handle(r.calls)) }

func (r *Runtime) check(status C.ab_status) error { return r.explain(int64(status)) }

func (r *Runtime) explain(status int64) error {
	switch status {
	case 0:
		return nil
	case C.AB_TAKES_NO_ALIGNMENT:
		return driver.Unsupported("the call takes no alignment, and its default does not imply this one")
	case C.AB_TAKES_NO_OFFSET:
		return driver.Unsupported("a descriptor names a whole allocation")
	case C.AB_NO_DEVICE_END:
		return driver.Unsupported("neither end of the copy is on the device")
	case C.AB_EMPTY_MAPPING:
		return driver.Unsupported("there is no empty mapping to register")
	case C.AB_NO_HOST_MEMORY:
		return errors.New("mmap: no host memory to register")
	}
	call := (status &^ C.AB_STATUS_REFUSED) >> C.AB_STATUS_CALL_SHIFT
	if call < 0 || call >= int64(len(r.symbols)) {
		return fmt.Errorf("unknown status %#x", status)
	}
	err := r.Err(r.symbols[call], uint32(status))
	if status&C.AB_STATUS_REFUSED != 0 {
		return driver.Unsupported(err.Error())
	}
	return err
}
