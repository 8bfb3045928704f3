//go:build linux && cgo

package gpu_test

import (
	"bytes"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/backends/cuda"
	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/hip"
	"github.com/accelbench/accelbench/internal/testing/testenv"
	"github.com/accelbench/accelbench/kernels"
	"github.com/accelbench/accelbench/kernels/catalog"
)

var compilers = map[string]struct {
	backend                  driver.Backend
	find                     func(*testing.T) string
	version, target, unknown string
	machine                  elf.Machine
}{
	"NVRTC 12.9":   {cuda.New(), installed("nvrtc-12.9", ""), "12.9.", "sm_70", "sm_999", elf.EM_CUDA},
	"NVRTC 13.0":   {cuda.New(), installed("nvrtc-13.0", ""), "13.0.", "sm_90", "sm_70", elf.EM_CUDA},
	"hiprtc 5.2.3": {hip.New(), debianHIP, "5.2.", "gfx90a", "gfx942", elf.EM_AMDGPU},
	"hiprtc 6.3.3": {hip.New(), installed("hip-6.3.3", ""), "6.3.", "gfx942:sramecc+:xnack-", "gfx999", elf.EM_AMDGPU},
}

// The device types, numbered as in kernels/src/shadow.h.
const shadowCPU, shadowPVC = 1, 2

// privateArray needs memory for 1000 words, since it indexes them at run time.
var privateArray = &kernels.Program{Name: "private_array", GroupSize: 64, Text: `AB_KERNEL {
	u32 words[1000];
	for (u32 i = 0; i < a0; i++)
		words[W32(i)] = i;
	W32(AB_ID) = words[a1];
}`}

func shadowFor(deviceType uint64) driver.BuildOptions {
	return driver.BuildOptions{Constants: []driver.Constant{{ID: catalog.ShadowConstantID, Size: 4, Bits: deviceType}}}
}

func binaryOf(t *testing.T, device driver.Device, p *kernels.Program, options driver.BuildOptions) []byte {
	t.Helper()
	kernel := get(device.Build(p, options))(t)
	defer kernel.Close()
	return getAll(kernel.Binary())(t)
}

// codeOf returns the machine code in an ELF file that must define the program's entry.
func codeOf(t *testing.T, binary []byte, p *kernels.Program, machine elf.Machine) (code []byte) {
	t.Helper()
	file := get(elf.NewFile(bytes.NewReader(binary)))(t)
	symbols := getAll(file.Symbols())(t)
	if file.Machine != machine || !slices.ContainsFunc(symbols, func(s elf.Symbol) bool { return s.Name == p.Entry() }) {
		t.Fatalf("%s is for %v and has the symbols %v", p.Name, file.Machine, symbols)
	}
	for _, section := range file.Sections {
		if strings.HasPrefix(section.Name, ".text") {
			code = append(code, getAll(section.Data())(t)...)
		}
	}
	return code
}

func TestRealCompilers(t *testing.T) {
	for name, c := range compilers {
		t.Run(name, func(t *testing.T) {
			if name == "NVRTC 13.0" || name == "hiprtc 5.2.3" {
				testenv.NeedFull(t)
			}
			options, ok := inChild(t, c.backend, c.find(t))
			if !ok {
				return
			}
			options.Target = c.unknown
			_, err := c.backend.Devices(options)
			wantRefusal(t, err, "cannot compile for "+c.unknown)
			options.Target = "pvc"
			_, err = c.backend.Devices(options)
			wantRefusal(t, err, "not for pvc")

			options.Target = c.target
			device := open(t, c.backend, 0, options)
			if info := device.Info(); info.Type != "offline" || len(info.Memories) != 0 || !strings.HasPrefix(info.Version, c.version) {
				t.Errorf("the device is %+v", info)
			}
			code := func(p *kernels.Program, options driver.BuildOptions) []byte {
				return codeOf(t, binaryOf(t, device, p, options), p, c.machine)
			}

			shadow := catalog.ShadowConstant
			cpu, pvc := len(code(shadow, shadowFor(shadowCPU))), len(code(shadow, shadowFor(shadowPVC)))
			if open := len(code(catalog.ShadowArgument, driver.BuildOptions{})); cpu >= pvc || pvc >= open {
				t.Errorf("the code has %d bytes for the CPU, %d for PVC and %d for any device, which should rise", cpu, pvc, open)
			}
			_, err = device.Build(shadow, driver.BuildOptions{Constants: []driver.Constant{{ID: catalog.ShadowConstantID, Size: 8}}})
			wantFailure(t, err, "another size than its own")
			if bytes.Equal(code(catalog.Contended, driver.BuildOptions{}), code(catalog.Contended, driver.BuildOptions{Scope: "block"})) {
				t.Error("the scope does not change the code")
			}
			told := get(get(device.Build(shadow, shadowFor(shadowPVC)))(t).(driver.Profiler).Code())(t)
			if told.Bytes != pvc || told.Registers < 2 || told.Registers > 256 || told.SpillBytes != 0 {
				t.Errorf("%d bytes of code that spills nothing are described as %+v", pvc, told)
			}
			if told := get(get(device.Build(privateArray, driver.BuildOptions{}))(t).(driver.Profiler).Code())(t); told.SpillBytes < 4000 || told.SpillBytes > 4100 {
				t.Errorf("a kernel with 4000 private bytes is described as %+v", told)
			}
			wantRefusal(t, get(device.Build(catalog.PingPong, driver.BuildOptions{}))(t).Launch(nil, nil, 1, [4]uint32{}), "runs nothing")

			if testenv.Full() {
				for _, p := range kernels.All() {
					code(p, driver.BuildOptions{})
				}
				plain := code(catalog.Arithmetic.Float32, driver.BuildOptions{})
				for _, other := range []*kernels.Program{catalog.ArithmeticFast.Float32, catalog.ArithmeticUnfused.Float32} {
					if bytes.Equal(plain, code(other, driver.BuildOptions{})) {
						t.Errorf("%s has the default's code", other.Name)
					}
				}
			}
		})
	}
}

// assemble runs ptxas, which is the driver's JIT compiler as a program, and refuses what the PTX's .version lacks.
func assemble(t *testing.T, ptx []byte, target string) (cubin []byte, log string) {
	t.Helper()
	output := filepath.Join(t.TempDir(), "out.cubin")
	command := exec.Command(installed("cuda-tools-12.9", "bin/ptxas")(t), "--verbose", "--gpu-name", target, "--output-file", output, "-")
	command.Stdin = bytes.NewReader(ptx)
	text, _ := command.CombinedOutput()
	cubin, _ = os.ReadFile(output)
	return cubin, string(text)
}

func TestEmbeddedPTXAssembles(t *testing.T) {
	programs, targets := []*kernels.Program{catalog.PingPong, catalog.Contended}, []string{"sm_70"}
	if testenv.Full() {
		programs, targets = kernels.All(), append(targets, "sm_120")
	}
	for _, p := range programs {
		for _, target := range targets {
			if cubin, log := assemble(t, getAll(p.Compiled(kernels.PTX))(t), target); len(cubin) == 0 {
				t.Errorf("%s for %s: %s", p.Name, target, log)
			}
		}
	}
	tooNew := bytes.Replace(getAll(catalog.PingPong.Compiled(kernels.PTX))(t), []byte("\tret;"), []byte("\tnanosleep.u32 1;\n\tret;"), 1)
	if _, log := assemble(t, tooNew, "sm_70"); !strings.Contains(log, "requires PTX ISA .version") {
		t.Errorf("ptxas let an instruction newer than the version pass: %s", log)
	}
}

func TestCubinsAreReadAsPtxasDescribesThem(t *testing.T) {
	options, ok := inChild(t, cuda.New(), installed("nvrtc-12.9", "")(t))
	if !ok {
		return
	}
	options.Target = "compute_90"
	_, log := assemble(t, binaryOf(t, open(t, cuda.New(), 0, options), privateArray, driver.BuildOptions{}), "sm_90")
	options.Target = "sm_90"
	told := get(get(open(t, cuda.New(), 0, options).Build(privateArray, driver.BuildOptions{}))(t).(driver.Profiler).Code())(t)
	if !strings.Contains(log, fmt.Sprintf("Used %d registers", told.Registers)) || !strings.Contains(log, fmt.Sprintf(" %d bytes stack frame", told.SpillBytes)) {
		t.Errorf("we read %+v, and ptxas says:\n%s", told, log)
	}
}

// The double's linker hands back the PTX that it was given.
func TestPatchedPTXFoldsInTheJIT(t *testing.T) {
	device := double{}.open(t)
	code := func(p *kernels.Program, options driver.BuildOptions) []byte {
		cubin, log := assemble(t, binaryOf(t, device, p, options), "sm_90")
		if len(cubin) == 0 {
			t.Fatal(log)
		}
		cubin[20] = byte(elf.EV_CURRENT) // ptxas 12 puts its own version there
		return codeOf(t, cubin, p, elf.EM_CUDA)
	}
	shadow := catalog.ShadowConstant
	cpu, pvc := len(code(shadow, shadowFor(shadowCPU))), len(code(shadow, shadowFor(shadowPVC)))
	if open := len(code(catalog.ShadowArgument, driver.BuildOptions{})); cpu >= pvc || pvc >= open {
		t.Errorf("the code has %d bytes for the CPU, %d for PVC and %d for any device, which should rise", cpu, pvc, open)
	}
	seen := map[string]bool{}
	for _, scope := range device.Info().Scopes {
		seen[string(code(catalog.Contended, driver.BuildOptions{Scope: scope}))] = true
	}
	if len(seen) != 3 {
		t.Errorf("three scopes give %d kinds of code", len(seen))
	}
	_, err := device.Build(shadow, driver.BuildOptions{Constants: []driver.Constant{{ID: catalog.ShadowConstantID, Size: 8}}})
	wantFailure(t, err, "constant 99 has 4 bytes, and is set with 8")
}
