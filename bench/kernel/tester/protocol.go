// Package tester runs generated kernels on a driver, and says what the driver made of each.
//
// The driver lives in another process, which answers each [Request] with a [Reply]; package kernel
// holds that side. A [Tester] replaces the process when it dies, so a crash or a hang costs one kernel.
//
// Its API is no promise, and may change in any release.
package tester

import (
	"time"

	"github.com/accelbench/accelbench/kernels"
)

// A Request asks for a build or for a launch.
type Request struct {
	// Program is built in place of the previous one, and Entries names its kernels.
	Program *kernels.Program
	Entries []string
	// Chosen, if set, is the value of the program's specialization constant 0, on a device that has such constants.
	Chosen *uint32

	// Without a Program, the kernel at Index is launched with Args.
	Index int
	Args  [4]uint32

	// Limit is how long the driver may work on the request before the process ends itself with HungStatus.
	Limit time.Duration
}

// HungStatus is the exit status of a process that has passed a request's Limit.
const HungStatus = 124

// A Reply holds an error of the driver, or else the buffer after each of several launches.
type Reply struct {
	Error       string
	Unsupported bool
	Buffers     [][]uint32
	// Together is set if the backend accepts a program with several entries.
	Together bool
}

// A Process has a device open.
type Process interface {
	// Call takes a Request and returns a Reply, both in JSON. An error means that the process has ended.
	Call(request []byte) ([]byte, error)
	Close()
}
