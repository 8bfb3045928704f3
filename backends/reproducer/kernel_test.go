//go:build linux && cgo

package reproducer_test

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/accelbench/accelbench/backends"
	"github.com/accelbench/accelbench/backends/reproducer"
	"github.com/accelbench/accelbench/internal/testing/testenv"
	"github.com/accelbench/accelbench/kernels/kernelgen"
)

// writeGenerated returns the folder of a generated kernel's reproducer.
func writeGenerated(t *testing.T, backend string, k *kernelgen.Kernel) string {
	b, err := backends.Named(backend)
	if err != nil {
		t.Fatal(err)
	}
	source, _ := kernelgen.Program(k)
	program, err := reproducer.Compose(reproducer.Generated("text that ends */ in a backslash \\", k, source, imaginedPlan(backend).Device), b.(reproducer.Backend).Operations())
	if err != nil {
		t.Fatal(err)
	}
	dir := filepath.Join(t.TempDir(), "repro")
	if err := program.Write(dir); err != nil {
		t.Fatal(err)
	}
	if err := program.Write(dir); !errors.Is(err, fs.ErrExist) {
		t.Errorf("writing over a reproducer gave %v", err)
	}
	return dir
}

func TestKernelReproducersTellRightFromWrong(t *testing.T) {
	k := kernelgen.Generate(kernelgen.Kinds[1].FirstSeed())
	wrong := slices.Clone(k.Want)
	wrong[len(wrong)-1]++
	for _, c := range []struct {
		name, backend, header, debian string
		want                          []uint32
		statuses                      []int
	}{
		{"host right", "host", "stdio.h", "libc6-dev", k.Want, []int{0}},
		{"host wrong", "host", "stdio.h", "libc6-dev", wrong, []int{1}},
		{"opencl right", "opencl", "CL/cl.h", "opencl-c-headers", k.Want, []int{0}},
		{"opencl wrong", "opencl", "CL/cl.h", "opencl-c-headers", wrong, []int{1}},
		{"hip right or absent", "hip", "hip/hiprtc.h", "libamdhip64-dev", k.Want, []int{0, 2}},
	} {
		t.Run(c.name, func(t *testing.T) {
			testenv.SystemFile(t, "/usr/include/"+c.header, c.debian)
			answered := *k
			answered.Want = c.want
			dir := writeGenerated(t, c.backend, &answered)
			if log, err := exec.Command(testenv.Tool(t, "make", "make"), "-C", dir).CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, log)
			}
			run := exec.Command(filepath.Join(dir, "repro"))
			if c.backend == "opencl" {
				run.Env = append(os.Environ(), "OCL_ICD_VENDORS="+testenv.SystemFile(t, "/etc/OpenCL/vendors/pocl.icd", "pocl-opencl-icd"))
			}
			if output, err := run.CombinedOutput(); !slices.Contains(c.statuses, run.ProcessState.ExitCode()) {
				t.Errorf("repro ended with %v, want the status %v\n%s", err, c.statuses, output)
			}
		})
	}
}

// NVIDIA's stub library has no device, so this only holds the program to the real headers and symbols.
func TestKernelReproducerBuildsForCUDA(t *testing.T) {
	folder := func(prefix, name string) string {
		return testenv.SystemFile(t, testenv.Prefix(t, prefix)+"/targets/*/"+name, prefix)
	}
	dir := writeGenerated(t, "cuda", kernelgen.Generate(0))
	if log, err := exec.Command(testenv.Tool(t, "make", "make"), "-C", dir, "CFLAGS=-Wall -Werror",
		"CPPFLAGS=-isystem "+folder("cuda-13.0", "include")+" -isystem "+folder("cuda-tools-12.9", "include"),
		"LDFLAGS=-L"+folder("cuda-13.0", "lib/stubs")+" -L"+folder("cuda-tools-12.9", "lib")).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, log)
	}
}
