//go:build linux && cgo

package driver

import "time"

// A Profiler is a Kernel that tells more about itself. It is optional, and either method may return an unsupported error.
type Profiler interface {
	// Time launches the kernel as Launch does, waits for it, and returns how long it ran by the device's own timer.
	Time(memory *Memory, buffer *Buffer, groups uint32, args [4]uint32) (time.Duration, error)
	// Code describes the compiled kernel.
	Code() (Code, error)
}

// A RepeatTimer is a Profiler whose timer starts before a launch has reached an idle device. It is optional.
type RepeatTimer interface {
	// TimeRepeat launches the kernel twice, and times the second, which is queued while the first runs.
	TimeRepeat(memory *Memory, buffer *Buffer, groups uint32, args [4]uint32) (time.Duration, error)
}

// A ClockReader is a Device that tells how fast it runs at this moment. It is optional.
type ClockReader interface{ Clock() Clock }

// A Clock is that of a device's cores. It is zero where the driver does not tell it.
type Clock struct {
	Hertz float64
	// Throttled names what holds the clock down, such as "power cap".
	Throttled []string
}

// A StartTimer is a Kernel whose driver also stamps the time at which a launch was queued. It is optional.
type StartTimer interface {
	// TimeToStart launches the kernel as Launch does, waits for it, and returns how long it took from being queued to starting.
	TimeToStart(memory *Memory, buffer *Buffer, groups uint32, args [4]uint32) (time.Duration, error)
}

// Code is what a driver or offline compiler tells of a kernel's machine code. A field that it does not tell is Untold.
type Code struct {
	// Bytes is the size of the instructions.
	Bytes int
	// Registers and SpillBytes are those of one work-item or hardware thread, as the vendor counts them.
	Registers, SpillBytes int
	// Occupancy is how many groups or sub-groups of the kernel fit at once, as the vendor counts them. It is 0 if not told.
	Occupancy int
}

// PeerLimit names, among a device's Limits, the number of other devices whose memory it can reach.
const PeerLimit = "devices with peer access"

// Untold marks a field of Code that the driver does not report.
const Untold = -1

// A NativeBuilder is a Device that builds a user's kernel, which is written in the API's own language
// and not in the vocabulary of package kernels. It is optional.
type NativeBuilder interface {
	// BuildNative builds the kernel and sets its arguments. A failure's text includes the compiler's log.
	BuildNative(NativeProgram) (NativeKernel, error)
}

// A NativeProgram is a user's kernel with all that a launch of it needs.
type NativeProgram struct {
	Source, Entry string
	// Flags are the compiler's options.
	Flags string
	// Global is the number of work-items in each dimension. Local is that of a group, or empty to let the driver choose.
	Global, Local []uint64
	// Memory is the kind of every buffer in Args.
	Memory *Memory
	Args   []Argument
}

// An Argument is one of three: a buffer, the bytes of a scalar, or a size of local memory.
type Argument struct {
	// Type is the scalar type of the value or of the elements, in the API's language. If set, it is held against the kernel's own.
	Type string

	Buffer     *Buffer
	Value      []byte
	LocalBytes uint64
}

// A NativeKernel is a built NativeProgram. Its buffers stay allocated until it is closed.
type NativeKernel interface {
	// Run launches the kernel and waits for it.
	Run() error
	// Time does the same, and returns how long it ran by the device's own timer.
	Time() (time.Duration, error)
	Close() error
}
