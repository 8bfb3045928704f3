//go:build linux && cgo

package hip

/*
#cgo CFLAGS: -O2 -Wall -Wextra -Wno-unused-parameter
#include <stdlib.h>
#include "api.h"

typedef struct {
	AB_HIP_CALLS(AB_OWN_FIELD)
	const char *(*error_name)(ab_result);
	AB_HIP_PROPERTIES_CALL(AB_OWN_FIELD)
} hip_calls;
#define AB_OWN_TABLE hip_calls
AB_HIP_CALLS(AB_OWN_WRAPPER)
AB_HIP_PROPERTIES_CALL(AB_OWN_WRAPPER)
#define HIP_LIMITS AB_HIP_LIMITS(AB_OWN_NAME_AND_VALUE)
#define NAME(symbol) #symbol " "
#define HIP_SYMBOLS AB_HIP_CALLS(AB_OWN_SYMBOL) AB_HIP_ERROR_NAME(NAME) AB_HIP_PROPERTIES_CALL(AB_OWN_SYMBOL)

static const char *error_name(const hip_calls *calls, ab_result result) { return calls->error_name(result); }
static unsigned open_flag(int major) { return AB_HIP_OPEN_FLAG(major); }

// For a pointer that it does not know, ROCm 5 fails, and later releases succeed with no device pointer.
static ab_result query(const void *calls, uint64_t address, int *known) {
	ab_pointer_facts facts = {0};
	ab_result result = ab_hipPointerGetAttributes(calls, &facts, (const void *)(uintptr_t)address);
	*known = result == 0 && facts.on_device != NULL;
	return result == ab_hipErrorInvalidValue ? 0 : result;
}
static void *query_function(void) { return query; }
*/
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"unsafe"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/internal/facts"
	"github.com/accelbench/accelbench/backends/internal/gpu"
	"github.com/accelbench/accelbench/kernels"
)

type platform struct {
	*gpu.Runtime
	calls   *C.hip_calls
	major   int
	version string
	// hiprtc is loaded early, so that no build's time includes the loading. If it is absent, everything but kernels works.
	hiprtc   *gpu.Compiler
	noHiprtc error
}

const limits = C.HIP_LIMITS

// rocm71 is release 7.1 as hipRuntimeGetVersion gives it.
const rocm71 = 70_100_000

func start(r *gpu.Runtime) (gpu.Platform, error) {
	p := &platform{Runtime: r, calls: (*C.hip_calls)(C.calloc(1, C.sizeof_hip_calls))}
	symbols := strings.Fields(C.HIP_SYMBOLS)
	if properties := &symbols[len(symbols)-1]; r.Lookup(*properties+"R0600") != nil {
		*properties += "R0600"
	}
	if err := r.Bind(unsafe.Pointer(p.calls), symbols); err != nil {
		return nil, err
	}
	r.ErrorName = func(result uint32) string { return C.GoString(C.error_name(p.calls, C.ab_result(result))) }
	version, err := r.Version()
	if err != nil {
		return nil, err
	}
	p.major = version / 10_000_000
	p.version = fmt.Sprintf("%d.%d.%d", p.major, version/100_000%100, version%100_000)
	if p.major < 5 {
		return nil, fmt.Errorf("HIP %s is older than ROCm 5", p.version)
	}
	r.SetConventions(gpu.Conventions{
		PinnedFlags:         C.ab_hipHostMallocMapped | C.ab_hipHostMallocCoherent,
		OpenFlags:           uint32(C.open_flag(C.int(p.major))),
		ArgumentsEnd:        C.ab_HIP_LAUNCH_PARAM_END,
		DescriptorByAddress: version < rocm71,
		Query:               C.query_function(),
		OwnCalls:            unsafe.Pointer(p.calls),
		QuerySymbol:         "hipPointerGetAttributes",
	})
	p.hiprtc, p.noHiprtc = r.LoadCompiler()
	return p, nil
}

func (p *platform) Describe(card *gpu.Card, brief bool) (err error) {
	if card.Architecture, err = p.architecture(card); err != nil {
		return err
	}
	has := func(attribute uint32) bool { return p.Attribute(card, attribute) != 0 }
	card.ComputeUnits = p.Attribute(card, C.ab_hipDeviceAttributeMultiprocessorCount)
	card.Traits = gpu.Traits{
		Virtual: p.major >= 6 && has(C.ab_hipDeviceAttributeVirtualMemoryManagementSupported),
		// ROCm 5 has graphs and pools only as betas.
		Graphs:             p.major >= 6,
		Pools:              p.major >= 6 && has(C.ab_hipDeviceAttributeMemoryPoolsSupported),
		MapsHost:           has(C.ab_hipDeviceAttributeCanMapHostMemory),
		Registers:          true,
		RegisteredCoherent: p.major >= 6,
		Managed:            has(C.ab_hipDeviceAttributeManagedMemory),
		ManagedCoherent:    has(C.ab_hipDeviceAttributeConcurrentManagedAccess),
		BlockingVariables:  []string{"HIP_LAUNCH_BLOCKING", "AMD_SERIALIZE_KERNEL"},
	}
	// Managed pages may stay on the host, so they depend on the link too.
	if !has(C.ab_hipDeviceAttributeHostNativeAtomicSupported) {
		card.NoHostAtomics = "HIP does not report read-modify-write as atomic across this GPU's link to the host (hipDeviceAttributeHostNativeAtomicSupported)"
		card.NoManagedAtomics = card.NoHostAtomics
	}
	// The attribute is also set for PCIe, whose atomics are only these three. Nothing tells that link from a better one.
	if !has(C.ab_hipDeviceAttributeIntegrated) {
		card.SharedOps = []string{"add", "exchange", "cas"}
	}
	processor, _, _ := strings.Cut(card.Architecture, ":")
	card.Name = cmp.Or(card.Name, processor) // it is empty without libdrm's table of names
	card.ID = cmp.Or(card.ID, "1002:"+processor)
	card.Driver, card.Version = "ROCm", p.version
	card.SetDetail("runtime", "HIP "+p.version)
	// The amdgpu module has a version only if it was built outside the kernel's tree.
	card.SetDetail("kernel driver", facts.ModuleVersion("amdgpu"))
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	entered, err := p.Enter(card)
	if err != nil {
		return err
	}
	card.SharedVirtual = card.Virtual && p.ExportsVirtual(card) // no attribute says so
	// A worker that measures leaves the trial out, since a first export may start a thread.
	if !brief {
		if err := p.TryHandle(); err != nil {
			card.NoDeviceIPC = fmt.Sprintf("device memory cannot be exported (%v); ROCm's legacy IPC needs the amdgpu module of its DKMS package, "+
				"so install that or set HSA_ENABLE_IPC_MODE_LEGACY=0", err)
			card.SetDetail("fault", card.NoDeviceIPC)
		}
	}
	card.FreeMemory, err = p.FreeMemory()
	return errors.Join(err, entered.Leave())
}

var (
	architectureName = regexp.MustCompile(`gfx[0-9a-f]{3,}(:[a-z]+[+-])*`)
	starredLevel     = regexp.MustCompile(`(?i)(\d+) ?mhz \*`)
)

// architecture finds gcnArchName in the properties, whatever their layout. No attribute gives it.
func (p *platform) architecture(card *gpu.Card) (string, error) {
	properties := new(C.ab_properties)
	if err := p.Err("hipGetDeviceProperties", uint32(C.ab_hipGetDeviceProperties(p.calls, properties, C.int(card.Handle)))); err != nil {
		return "", err
	}
	const nameSize = 256 // the name comes first, and may quote the processor without its features
	name := architectureName.Find(C.GoBytes(unsafe.Pointer(properties), C.sizeof_ab_properties)[nameSize:])
	if name == nil {
		return "", fmt.Errorf("the properties of %q name no gfx architecture", card.Name)
	}
	return string(name), nil
}

// Clock reads the level that amdgpu's table marks. The table gives no reason for a low one.
func (p *platform) Clock(card *gpu.Card) (clock driver.Clock) {
	if match := starredLevel.FindStringSubmatch(card.Slot.Read("pp_dpm_sclk")); match != nil {
		megahertz, _ := strconv.ParseFloat(match[1], 64)
		clock.Hertz = 1e6 * megahertz
	}
	return clock
}

// A context is a device's number, and that of the one that was current before it.
type context struct {
	*platform
	own, earlier C.int
}

func (p *platform) Enter(card *gpu.Card) (gpu.Context, error) {
	var earlier C.int
	if err := p.Err("hipGetDevice", uint32(C.ab_hipGetDevice(p.calls, &earlier))); err != nil {
		return nil, err
	}
	c := context{p, C.int(card.Handle), earlier}
	return c, c.Use()
}

func (p *platform) setDevice(device C.int) error {
	return p.Err("hipSetDevice", uint32(C.ab_hipSetDevice(p.calls, device)))
}

func (c context) Use() error   { return c.setDevice(c.own) }
func (c context) Leave() error { return c.setDevice(c.earlier) }

func (c context) Reach(other gpu.Context) error {
	return c.ReachErr("hipDeviceEnablePeerAccess", uint32(C.ab_hipDeviceEnablePeerAccess(c.calls, other.(context).own, 0)))
}

func (p *platform) Image(card *gpu.Card, program *kernels.Program, options driver.BuildOptions) ([]byte, error) {
	if p.noHiprtc != nil {
		return nil, p.noHiprtc
	}
	// Unoptimized code asks for a buffer of calls to the host, which needs them.
	if options.Unoptimized && card.NoHostAtomics != "" {
		return nil, driver.Unsupported("ROCm launches an unoptimized kernel only if read-modify-write is atomic across this GPU's link")
	}
	return compile(p.hiprtc, card.Architecture, program, options)
}

func (p *platform) Binary(codeObject []byte) ([]byte, error) { return codeObject, nil }
