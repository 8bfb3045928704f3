//go:build linux && cgo

// Package driver defines the interfaces between benchmark cases and backends, and loads no driver itself.
// Set-up goes through the Go interfaces. Timed operations go through tables of C function pointers, so that
// no cgo call lies in a timed loop: ops.h for each kind of memory, and device_ops.h for the device.
//
// Only a worker process loads a driver, and it uses one device from one thread,
// to which its goroutine is locked.
package driver

import (
	"errors"
	"fmt"

	"github.com/accelbench/accelbench/kernels"
)

// A Backend gives access to the drivers of one API, such as OpenCL.
type Backend interface {
	// Name is the value of --backend, and of backend= in benchmark names.
	Name() string
	// Locate says how to load the driver at path, which is an absolute install prefix,
	// ICD file or shared library. It loads nothing, and returns false if path
	// holds no driver for this backend.
	Locate(path string) (Selection, bool)
	// Devices loads the driver and lists its devices. When there is no library or no device, the
	// error wraps errors.ErrUnsupported, quotes the driver, and says what to install. A library
	// that is present but will not start gives an ordinary error, with the usual remedy.
	Devices(Options) ([]Info, error)
	// Open opens the device at an index into Devices' list. It works without a call to Devices.
	Open(index int, options Options) (Device, error)
}

// An EnvReader is a Backend whose drivers are configured by environment variables. It is optional.
// A result file records the variables that any registered backend names, and no others, because
// the whole environment may hold credentials. So a variable that drivers of several APIs read is named once.
type EnvReader interface {
	// EnvPrefixes returns the prefixes of those variables' names, such as "CUDA_". It loads nothing.
	EnvPrefixes() []string
}

// A Selection tells a worker process how to load one particular driver.
type Selection struct {
	// Env holds KEY=VALUE entries for the worker. LD_PRELOAD and LD_LIBRARY_PATH are
	// put in front of the inherited value; the others replace it.
	Env []string
	// Library is the driver's file. The run checks that the worker has loaded it once the device is open.
	Library string
	// Err, if set, says why a loader would misread Env, as it does a path with a colon. The driver is then refused.
	Err error
}

// Options are the user's choices that are passed to a backend.
type Options struct {
	// Library is the Library of the Selection in use, or "" for the system's driver.
	Library string
	// Managed enables managed memory, which is off by default where using it can disturb other jobs.
	Managed bool
	// Target, such as "sm_90", replaces the devices with one offline compiler. A backend
	// that cannot compile for it has no device.
	Target string
	// Brief lets Open leave out of Info what only describes the device to a reader, where finding
	// that out is slow. The kinds of memory, the features and the promises are the same, unless a trial shows one to be broken.
	Brief bool
}

// A Device is an open device, on which cases allocate memory and build kernels.
type Device interface {
	// Info describes the device as it was when opened.
	Info() Info
	// Memory returns the kind of memory with that name, which is one of those in Info.Memories.
	Memory(name string) (*Memory, error)
	// Build compiles or loads a program. A failure's text includes the compiler's log.
	Build(*kernels.Program, BuildOptions) (Kernel, error)
	// Close releases the device. The caller closes its kernels and frees its buffers first.
	Close() error
}

// A NeighborOpener is a Device with a kind of memory that has the capability NeighborOpens.
type NeighborOpener interface {
	// OpenNeighbor opens another device of the node, which can reach this one's memory and has the
	// same kinds of it. This device must not be used until that one is closed.
	OpenNeighbor() (Device, error)
}

// BuildOptions vary a program at build time.
type BuildOptions struct {
	// Constants sets specialization constants. The device must have the feature kernels.Constants.
	Constants []Constant
	// Module replaces the program's embedded SPIR-V, in the dialect Info.SPIRV.
	Module []byte
	// Scope is the memory scope of atomics, and one of Info.Scopes. If it is empty, the backend chooses.
	Scope string
	// Flags are added to the compiler's options by the host and OpenCL backends, and ignored by the others.
	Flags []string
	// Unoptimized turns the compiler's optimizer off, as for debugging. The host backend ignores it.
	Unoptimized bool
	// Binary is what Kernel.Binary gave for the same build. A device that is Precompiled loads it, and compiles nothing.
	Binary []byte
}

// A Constant sets a specialization constant.
type Constant struct {
	ID   uint32
	Size int    // in bytes
	Bits uint64 // the value, in the low bytes
}

// A Kernel is a built program.
type Kernel interface {
	// Launch starts groups × GroupSize work-items on one buffer of the given memory. It
	// returns without waiting for them, and they start with no further call. A kernel has one
	// launch at a time. The buffer stays allocated until Wait or Close has returned.
	Launch(memory *Memory, buffer *Buffer, groups uint32, args [4]uint32) error
	// Wait returns when the launch has ended, with an error if it did not run.
	Wait() error
	// Binary returns the driver's compiled form, or an unsupported error.
	Binary() ([]byte, error)
	// Close waits for a launch that is still running, and releases the kernel.
	Close() error
}

// Unsupported returns the error for something that the API or driver is documented not to do.
// The error wraps errors.ErrUnsupported, and its text is the reason alone.
func Unsupported(reason string) error { return unsupported(reason) }

type unsupported string

func (u unsupported) Error() string { return string(u) }
func (u unsupported) Unwrap() error { return errors.ErrUnsupported }

// NoSuchMemory is the error of Device.Memory for a name that is not in Info.
func NoSuchMemory(name string) error {
	return Unsupported(fmt.Sprintf("the device has no memory of kind %q", name))
}
