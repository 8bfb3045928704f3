//go:build linux && cgo

package dispatch

import (
	"bytes"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/mem"
	"github.com/accelbench/accelbench/bench/internal/workload"
)

// A Tiled is a workload's buffer on the device. The input is followed by the output, which starts at Args[0].
type Tiled struct {
	*workload.Tiled
	Memory *driver.Memory
	Buffer *driver.Buffer
	Groups uint32
	Args   [4]uint32
	// Blank is the output before a launch, and Output the room to read it into.
	Blank, Output []byte
}

// LoadTiled writes the input of so many groups.
func LoadTiled(env bench.Env, tiled *workload.Tiled, groups uint32) (l *Tiled, err error) {
	inputTile, outputTile := tiled.TileSizes()
	inputSize, outputSize := int(groups)*inputTile, int(groups)*outputTile
	l = &Tiled{Tiled: tiled, Groups: groups, Args: [4]uint32{uint32(inputSize), tiled.Args[0], tiled.Args[1]}}
	if l.Memory, l.Buffer, err = Allocate(env, uint64(inputSize+outputSize)); err != nil {
		return nil, err
	}
	period := l.Period()
	chunk := bytes.Repeat(period, min(inputSize, 4*mem.MiB)/len(period)+1)
	for at := 0; at < inputSize && err == nil; at += len(chunk) {
		err = l.Memory.Write(l.Buffer, uint64(at), chunk[:min(len(chunk), inputSize-at)])
	}
	l.Blank, l.Output = bytes.Repeat([]byte{workload.Unwritten}, outputSize), make([]byte, outputSize)
	return l, err
}

// Run blanks the output, so that a launch that does nothing cannot pass, calls launch, and reads the output.
func (l *Tiled) Run(launch func() error) error {
	if err := l.Memory.Write(l.Buffer, uint64(l.Args[0]), l.Blank); err != nil {
		return err
	}
	if err := launch(); err != nil {
		return err
	}
	return l.ReadOutput()
}

func (l *Tiled) ReadOutput() error { return l.Memory.Read(l.Buffer, uint64(l.Args[0]), l.Output) }

func (l *Tiled) Launch(kernel driver.Kernel) error {
	return LaunchAndWait(kernel, l.Memory, l.Buffer, l.Groups, l.Args)
}

// Check returns an ErrWrong if the output that was last read is wrong.
func (l *Tiled) Check() error {
	if err := l.Verify(l.Output); err != nil {
		return bench.Wrong(err.Error())
	}
	return nil
}
