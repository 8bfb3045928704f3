//go:build linux && cgo

// Package dispatch builds a workload's kernel, and launches it on a buffer in the device's first kind of memory.
package dispatch

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/mem"
	"github.com/accelbench/accelbench/bench/internal/workload"
	"github.com/accelbench/accelbench/kernels"
)

// A Buffer holds a workload's inputs and outputs in the device's first kind of memory.
type Buffer struct {
	Memory *driver.Memory
	Buffer *driver.Buffer
	Image  []byte // the buffer's initial content
}

// Fits returns an unsupported error if a buffer of this size is more than a benchmark may take.
func Fits(device driver.Info, size uint64) error {
	if len(device.Memories) == 0 {
		return driver.Unsupported("the device has no memory to run kernels on")
	}
	// Kernels count 4-byte elements in 32 bits, and a loop's last stride must not wrap round.
	limit := min(4<<31, device.FreeMemory/4, cmp.Or(device.Memories[0].MaxSize, math.MaxUint64))
	if size > limit {
		return driver.Unsupported(fmt.Sprintf("the workload needs %d bytes, and a benchmark may take %d on this device", size, limit))
	}
	return nil
}

// Allocate returns a buffer in the device's first kind of memory, which is freed when the point ends.
func Allocate(env bench.Env, size uint64) (*driver.Memory, *driver.Buffer, error) {
	info := env.Device().Info()
	if err := Fits(info, size); err != nil {
		return nil, nil, err
	}
	memory, err := env.Device().Memory(info.Memories[0].Name)
	if err != nil {
		return nil, nil, err
	}
	buffer, err := mem.Allocate(env, memory, size)
	return memory, buffer, err
}

func NewBuffer(env bench.Env, image []byte) (*Buffer, error) {
	memory, buffer, err := Allocate(env, uint64(len(image)))
	if err != nil {
		return nil, err
	}
	return &Buffer{memory, buffer, image}, memory.Write(buffer, 0, image)
}

// Run launches the steps in turn, and returns how long that took. It first resets the
// outputs to their initial content, so that a launch that does nothing cannot pass.
func (w *Buffer) Run(kernel driver.Kernel, program *kernels.Program, steps []workload.Step, outputs ...workload.Output) (time.Duration, error) {
	for _, o := range outputs {
		if err := w.Memory.Write(w.Buffer, uint64(o.Offset), w.Image[o.Offset:][:o.Size]); err != nil {
			return 0, err
		}
	}
	return bench.TimeCall(func() error {
		for _, step := range steps {
			groups := min((step.Items+program.GroupSize-1)/program.GroupSize, maxGroups)
			if err := LaunchAndWait(kernel, w.Memory, w.Buffer, groups, step.Args); err != nil {
				return err
			}
		}
		return nil
	})
}

// maxGroups is the most work-groups that every API accepts. A kernel with more to do loops over its items.
const maxGroups = 65535

func LaunchAndWait(kernel driver.Kernel, memory *driver.Memory, buffer *driver.Buffer, groups uint32, args [4]uint32) error {
	if err := kernel.Launch(memory, buffer, groups, args); err != nil {
		return err
	}
	return kernel.Wait()
}

func (w *Buffer) Read(o workload.Output) ([]byte, error) {
	data := make([]byte, o.Size)
	return data, w.Memory.Read(w.Buffer, uint64(o.Offset), data)
}

// Build builds a program with options, and closes the kernel when the point ends.
func Build(env bench.Env, program *kernels.Program, options driver.BuildOptions) (driver.Kernel, error) {
	kernel, err := env.Device().Build(program, options)
	if err == nil {
		env.Cleanup(kernel.Close)
	}
	return kernel, err
}
