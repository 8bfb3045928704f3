//go:build linux && cgo

package levelzero

import (
	"bytes"
	"debug/elf"
	"errors"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/internal/testing/testenv"
	"github.com/accelbench/accelbench/kernels"
	"github.com/accelbench/accelbench/kernels/catalog"
)

func systemCompiler(t *testing.T) string {
	return testenv.SystemFile(t, "/usr/lib/*/libocloc.so", "intel-opencl-icd")
}

func openTarget(t *testing.T, target string) (driver.Device, driver.Info) {
	t.Helper()
	selection, ok := New().Locate(systemCompiler(t))
	if !ok {
		t.Fatal("the compiler was not located")
	}
	options := driver.Options{Library: selection.Library, Target: target}
	devices, err := New().Devices(options)
	succeed(t, err)
	d, err := New().Open(0, options)
	succeed(t, err)
	return d, devices[0]
}

// code returns the machine code of a build.
func code(t *testing.T, d driver.Device, p *kernels.Program, constants ...driver.Constant) []byte {
	t.Helper()
	k, err := d.Build(p, driver.BuildOptions{Constants: constants})
	succeed(t, err)
	if err := k.Launch(nil, nil, 1, [4]uint32{}); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("launch: %v", err)
	}
	binary, err := k.Binary()
	succeed(t, err)
	file, err := elf.NewFile(bytes.NewReader(binary))
	succeed(t, err)
	section := file.Section(".text." + p.Entry())
	if section == nil || section.Size == 0 {
		t.Fatalf("%s has no code", p.Name)
	}
	if described, err := k.(driver.Profiler).Code(); err != nil || described.Bytes != int(section.Size) || described.Registers < 128 {
		t.Errorf("%s has %d bytes of code, and is described as %+v, error %v", p.Name, section.Size, described, err)
	}
	text, err := section.Data()
	succeed(t, err)
	return text
}

func TestOfflineCompilesConstantsIn(t *testing.T) {
	d, info := openTarget(t, "pvc")
	if info.Type != "offline" || info.Driver != "ocloc" || !strings.Contains(info.Version, ".") || info.Memories != nil {
		t.Errorf("the device is %+v", info)
	}
	value := []byte{0x78, 0x56, 0x34, 0x12}
	p := catalog.Conformance.Constants
	if bytes.Contains(code(t, d, p), value) || !bytes.Contains(code(t, d, p, driver.Constant{ID: 7, Size: 4, Bits: 0x12345678}), value) {
		t.Error("the code holds a constant's value when it is unset, or not when it is set")
	}
}

func TestOfflineTellsOfSpills(t *testing.T) {
	compiler, err := loadCompiler(systemCompiler(t))
	succeed(t, err)
	// Each work-item keeps LIVE values through a loop. A thread of 32 work-items has registers for fewer than 64.
	const source = `__attribute__((intel_reqd_sub_group_size(32))) kernel void k(global uint *memory, uint turns) {
		uint v[LIVE];
		_Pragma("unroll") for (int i = 0; i < LIVE; i++) v[i] = memory[get_global_id(0) + i];
		while (turns--) { _Pragma("unroll") for (int i = 0; i < LIVE; i++) v[i] ^= v[(i + 1) % LIVE] + turns; }
		_Pragma("unroll") for (int i = 0; i < LIVE; i++) memory[get_global_id(0) + i] = v[i];
	}`
	for live, spills := range map[string]bool{"4": false, "80": true} {
		files, err := compiler.run([]byte(source+"\x00"), "compile", "-q", "-file", inputName, "-device", "pvc", "--format", "zebin", "-options", "-DLIVE="+live)
		succeed(t, err)
		if got := describeCode(objectIn(files)); got.Bytes <= 0 || (got.SpillBytes > 0) != spills {
			t.Errorf("with %s live values the code is %+v", live, got)
		}
	}
}

func TestOfflineRefusesOtherTargets(t *testing.T) {
	systemCompiler(t)
	_, err := New().Devices(driver.Options{Target: "sm_90"})
	if !errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), "device sm_90") {
		t.Errorf("got %v, want a refusal in ocloc's words", err)
	}
}

func TestEveryProgramCompiles(t *testing.T) {
	programs, targets := []*kernels.Program{catalog.PingPong, catalog.Conformance.Atomics64}, []string{"pvc", "dg2"}
	if testenv.Full() {
		programs = kernels.All()
	}
	for _, target := range targets {
		d, info := openTarget(t, target)
		for _, p := range programs {
			t.Run(target+"/"+p.Name, func(t *testing.T) {
				if err := info.CanRun(p); err == nil {
					code(t, d, p)
				} else if target == "pvc" {
					t.Error(err)
				} else {
					t.Skip(err)
				}
			})
		}
	}
}
