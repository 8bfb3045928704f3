//go:build linux && cgo

package hip

/*
#include "api.h"

typedef struct { AB_COMGR_CALLS(AB_OWN_FIELD) } comgr_calls;
#define AB_OWN_TABLE comgr_calls
AB_COMGR_CALLS(AB_OWN_WRAPPER)
#define COMGR_SYMBOLS AB_COMGR_CALLS(AB_OWN_SYMBOL)
*/
import "C"

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/internal/gpu"
	"github.com/accelbench/accelbench/backends/internal/offline"
	"github.com/accelbench/accelbench/kernels"
)

var clangScopes = map[string]string{
	"block":  "__HIP_MEMORY_SCOPE_WORKGROUP",
	"device": "__HIP_MEMORY_SCOPE_AGENT",
	"system": "__HIP_MEMORY_SCOPE_SYSTEM",
}

func compile(hiprtc *gpu.Compiler, target string, p *kernels.Program, options driver.BuildOptions) ([]byte, error) {
	flags := []string{"--offload-arch=" + target, "-O3"}
	if options.Unoptimized {
		flags[1] = "-O0"
	}
	if p.FastMath {
		flags = append(flags, "-ffast-math")
	}
	if p.NoContraction {
		flags = append(flags, "-ffp-contract=off")
	}
	source := fmt.Sprintf("#define AB_SCOPE %s\n%s%s", clangScopes[options.Scope], gpu.FixConstants(options.Constants), p.Source(kernels.CUDA))
	return hiprtc.Compile(p.Name, source, gpu.ELF, flags...)
}

func compilerFor(hiprtc *gpu.Compiler, target string) (offline.Compile, error) {
	// hiprtc may abort on a processor that it does not know.
	processor, _, _ := strings.Cut(target, ":")
	if known := processors(hiprtc); known != nil && !slices.Contains(known, processor) {
		return nil, driver.Unsupported(fmt.Sprintf("hiprtc %s cannot compile for %s; it knows %s", hiprtc.Version(), target, strings.Join(known, " ")))
	}
	return func(p *kernels.Program, options driver.BuildOptions) ([]byte, error) {
		return compile(hiprtc, target, p, options)
	}, nil
}

// resources reads the vector registers and the scratch bytes from a code object's metadata.
func resources(note []byte) (registers, scratch int) {
	return metadataCount(note, ".vgpr_count"), metadataCount(note, ".private_segment_fixed_size")
}

// metadataCount returns the unsigned number that follows a key in the MessagePack metadata of one kernel.
func metadataCount(note []byte, key string) int {
	const shortString, oneByte, fourBytes = 0xa0, 0xcc, 0xce
	_, value, _ := bytes.Cut(note, append([]byte{shortString | byte(len(key))}, key...))
	switch {
	case len(value) > 0 && value[0] < 0x80:
		return int(value[0])
	case len(value) > 4 && value[0] >= oneByte && value[0] <= fourBytes:
		width := 1 << (value[0] - oneByte)
		return int(binary.BigEndian.Uint32(value[1:]) >> (32 - 8*width))
	}
	return driver.Untold
}

var comgrSearch = gpu.Search{
	Symbol: "amd_comgr_get_isa_count",
	Names:  []string{"libamd_comgr.so", "libamd_comgr.so.3", "libamd_comgr.so.2"},
}

// processors asks the code object manager, which compiles for hiprtc, what it knows. It returns nil if it cannot.
func processors(hiprtc *gpu.Compiler) (names []string) {
	library, err := comgrSearch.Beside(hiprtc.Library)
	calls := new(C.comgr_calls)
	var count C.size_t
	if err != nil || library.Bind(unsafe.Pointer(calls), strings.Fields(C.COMGR_SYMBOLS)) != nil || C.ab_amd_comgr_get_isa_count(calls, &count) != 0 {
		return nil
	}
	for i := range count {
		var name *C.char
		if C.ab_amd_comgr_get_isa_name(calls, i, &name) != 0 {
			return nil
		}
		_, processor, _ := strings.Cut(C.GoString(name), "--") // after the target triple
		names = append(names, processor)
	}
	return names
}
