//go:build linux && cgo

package cuda

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/internal/gpu"
	"github.com/accelbench/accelbench/backends/internal/offline"
	"github.com/accelbench/accelbench/kernels"
)

const (
	// ptxCapability is the embedded PTX's target: the first with acquire and release.
	ptxCapability = 70
	// A target with this prefix compiles to PTX, with constants marked for specialize.
	virtualTarget = "compute_"
)

var (
	ptxScopes = map[string]string{"block": "cta", "device": "gpu", "system": "sys"}

	systemScope  = regexp.MustCompile(`(\.(?:acquire|release|acq_rel|relaxed)\.)sys\b`)
	constantMove = regexp.MustCompile(`(mov\.b64 %\w+, )[^;]+(; // ab_constant id=(\d+) size=(\d+))`)
)

// specialize sets constants and the atomics' scope in PTX from prelude_cuda.h, ready for the driver's JIT compiler.
func specialize(ptx []byte, options driver.BuildOptions) (_ []byte, err error) {
	if scope := ptxScopes[options.Scope]; scope != "sys" {
		ptx = systemScope.ReplaceAll(ptx, []byte("${1}"+scope))
	}
	if len(options.Constants) == 0 {
		return ptx, nil
	}
	ptx = constantMove.ReplaceAllFunc(ptx, func(move []byte) []byte {
		parts := constantMove.FindStringSubmatch(string(move))
		start, end, id, size := parts[1], parts[2], parts[3], parts[4]
		at := slices.IndexFunc(options.Constants, func(c driver.Constant) bool { return fmt.Sprint(c.ID) == id })
		if at < 0 {
			return move
		}
		constant := options.Constants[at]
		if strconv.Itoa(constant.Size) != size {
			err = fmt.Errorf("constant %s has %s bytes, and is set with %d", id, size, constant.Size)
		}
		return fmt.Appendf(nil, "%s%#x%s", start, constant.Bits, end)
	})
	return ptx, err
}

// standardELF corrects a cubin's header. Before CUDA 13 its ELF version field holds the toolkit's version, which ELF readers reject.
func standardELF(cubin []byte) []byte {
	const versionAt = 20
	if len(cubin) >= versionAt+4 && bytes.HasPrefix(cubin, []byte(elf.ELFMAG)) {
		binary.LittleEndian.PutUint32(cubin[versionAt:], uint32(elf.EV_CURRENT))
	}
	return cubin
}

// resources reads a cubin's records about its functions. NVIDIA does not document them, so a test holds this to what ptxas prints.
// A record is a format, an attribute and 16 bits, which in one format count the bytes that follow: a symbol, and a value.
func resources(info []byte) (registers, frame int) {
	const sized, frameSize, registerCount = 4, 0x11, 0x2f
	registers, frame = driver.Untold, driver.Untold
	for len(info) >= 4 {
		size := 0
		if info[0] == sized {
			size = min(int(binary.LittleEndian.Uint16(info[2:])), len(info)-4)
		}
		if size == 8 {
			switch value := int(binary.LittleEndian.Uint32(info[8:])); info[1] {
			case registerCount:
				registers = max(registers, value)
			case frameSize:
				frame = max(frame, value)
			}
		}
		info = info[4+size:]
	}
	return registers, frame
}

func compilerFor(nvrtc *gpu.Compiler, target string) (offline.Compile, error) {
	if _, err := nvrtc.Compile("nothing", "", gpu.PTX, "--gpu-architecture="+target); err != nil {
		return nil, driver.Unsupported(fmt.Sprintf("NVRTC %s cannot compile for %s: %v", nvrtc.Version(), target, strings.ReplaceAll(err.Error(), "\n", ": ")))
	}
	return func(p *kernels.Program, options driver.BuildOptions) ([]byte, error) {
		return compile(nvrtc, target, p, options)
	}, nil
}

func compile(nvrtc *gpu.Compiler, target string, p *kernels.Program, options driver.BuildOptions) ([]byte, error) {
	flags := []string{"--gpu-architecture=" + target}
	if p.FastMath {
		flags = append(flags, "--use_fast_math")
	}
	if p.NoContraction {
		flags = append(flags, "--fmad=false")
	}
	source := fmt.Sprintf("#define AB_SCOPE %q\n%s", ptxScopes[options.Scope], p.Source(kernels.CUDA))
	if !strings.HasPrefix(target, virtualTarget) {
		cubin, err := nvrtc.Compile(p.Name, gpu.FixConstants(options.Constants)+source, gpu.ELF, flags...)
		return standardELF(cubin), err
	}
	ptx, err := nvrtc.Compile(p.Name, source, gpu.PTX, flags...)
	if err != nil {
		return nil, err
	}
	return specialize(bytes.TrimRight(ptx, "\x00"), options)
}
