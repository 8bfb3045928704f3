//go:build linux && cgo

package reproducer

import (
	_ "embed"
	"encoding/binary"
	"slices"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/kernels"
	"github.com/accelbench/accelbench/kernels/kernelgen"
)

//go:embed kernel.c.txt
var kernelC string

// FromSource reports whether a backend, and so its reproducers, can build a kernel that exists only as source.
func FromSource(backend string) bool {
	return slices.Contains([]string{"opencl", "cuda", "hip", "host"}, backend)
}

// Generated returns the main part of a program that launches a generated kernel, and checks every word of its result.
// The kernel is compiled from p. The file kernel.txt holds its text alone, for reading.
func Generated(about string, k *kernelgen.Kernel, p *kernels.Program, device driver.Info) Subject {
	words := func(all []uint32) []byte {
		data, _ := binary.Append(nil, binary.LittleEndian, all)
		return data
	}
	const seconds = 60
	return Subject{
		Name: about, Device: device, Memory: device.Memories[0], Template: kernelC, Kernel: p,
		Files: map[string][]byte{"input.bin": words(kernelgen.Input()), "answer.bin": words(k.Want), "kernel.txt": []byte(k.Text())},
		Constants: map[string]uint64{
			"GROUPS": kernelgen.Groups, "SECONDS": seconds,
			"ARGUMENT0": uint64(k.Args[0]), "ARGUMENT1": uint64(k.Args[1]), "ARGUMENT2": uint64(k.Args[2]), "ARGUMENT3": uint64(k.Args[3]),
		},
	}
}
