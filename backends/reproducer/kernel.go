//go:build linux && cgo

package reproducer

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/kernels"
)

// A Kernel is a launch whose result is known.
type Kernel struct {
	// About says what goes wrong, and on which driver.
	About string
	// Device is the name of the device to prefer.
	Device  string
	Program *kernels.Program
	Groups  int
	Args    [4]uint32
	// Input and Want are the buffer before and after the launch.
	Input, Want []uint32
}

// kernelLanguages holds the language of each backend whose API can build a kernel from source.
var kernelLanguages = map[string]kernels.Language{"opencl": kernels.OpenCL, "cuda": kernels.CUDA, "hip": kernels.CUDA, "host": kernels.C}

// CanWriteKernel reports whether Kernel.Write knows the backend.
func CanWriteKernel(backend string) bool { return kernelLanguages[backend] != "" }

// Write writes a reproducer that exits with 1 if the result is wrong. The file kernel.txt beside it
// holds the program's text alone, for reading. The backend must be one that CanWriteKernel accepts.
func (k Kernel) Write(dir string, backend driver.Backend) error {
	source := k.Program.Source(kernelLanguages[backend.Name()])
	var text strings.Builder
	err := templates.ExecuteTemplate(&text, backend.Name()+".c.tmpl", struct {
		Kernel
		Source, Prelude string
		SubGroups       bool
	}{k, source, strings.TrimSuffix(source, k.Program.Text+"\n"), slices.Contains(k.Program.Needs, kernels.SubGroups)})
	if err != nil {
		return err
	}
	flags := backend.(Backend).Operations().Flags
	if backend.Name() == "cuda" { // whose compiler is no part of the driver
		flags.Libraries += " -L/usr/local/cuda/lib64 -lnvrtc"
	}
	if err := write(dir, flags, text.String()); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "kernel.txt"), []byte(k.Program.Text), 0o666)
}
