//go:build linux && cgo

package cuda

/*
#cgo CFLAGS: -O2 -Wall -Wextra -Wno-unused-parameter
#include <stdlib.h>
#include "api.h"

typedef struct { AB_CUDA_CALLS(AB_OWN_FIELD) } cuda_calls;
#define AB_OWN_TABLE cuda_calls
AB_CUDA_CALLS(AB_OWN_WRAPPER)
#define CUDA_LIMITS AB_CUDA_LIMITS(AB_OWN_NAME_AND_VALUE)
#define CUDA_SYMBOLS AB_CUDA_CALLS(AB_OWN_SYMBOL)

// Unlike cuPointerGetAttribute, this call succeeds on a pointer that CUDA does not know, and leaves the type 0.
static ab_result query(const void *calls, uint64_t address, int *known) {
	ab_pointer_attribute which = ab_CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
	unsigned type = 0;
	void *answer = &type;
	ab_result result = ab_cuPointerGetAttributes(calls, 1, &which, &answer, address);
	*known = type != 0;
	return result;
}
static void *query_function(void) { return query; }
*/
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unsafe"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/internal/facts"
	"github.com/accelbench/accelbench/backends/internal/gpu"
	"github.com/accelbench/accelbench/kernels"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
)

type platform struct {
	*gpu.Runtime
	calls *C.cuda_calls
	// level is the CUDA version that the driver serves, such as "13.0".
	level string
	// nvml starts NVML, which is slow, at its first call. It returns nil if there is none.
	nvml func() *nvml
	// nvrtc loads NVRTC at its first call. Only a program that has no PTX needs it.
	nvrtc func() (*gpu.Compiler, error)
}

const exclusive = "the GPU's compute mode admits one process at a time"

const limits = C.CUDA_LIMITS

const stubResult = C.ab_CUDA_ERROR_STUB_LIBRARY

const deviceAccess = "let this user open /dev/nvidia*, often through the group video"

// repairs are the usual remedies for cuInit's results.
var repairs = map[uint32]string{
	stubResult:                                     "the toolkit's stub hides the driver's library: take its stubs folder off the library path",
	C.ab_CUDA_ERROR_OPERATING_SYSTEM:               "a system call was refused: " + deviceAccess + ", and check the container's limits",
	C.ab_CUDA_ERROR_NOT_PERMITTED:                  deviceAccess,
	C.ab_CUDA_ERROR_SYSTEM_NOT_READY:               "start nvidia-fabricmanager, of the same release as the driver",
	C.ab_CUDA_ERROR_SYSTEM_DRIVER_MISMATCH:         "libcuda and the kernel module are of different releases: reload the nvidia modules or reboot, and take any other libcuda off the library path",
	C.ab_CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE: "libcuda is newer than the kernel module, which this GPU does not allow: reboot into the new driver, or take cuda-compat off the library path",
	C.ab_CUDA_ERROR_UNKNOWN:                        "load or reload the nvidia_uvm module (nvidia-modprobe -u -c 0), and look for Xid errors in dmesg",
}

// releaseInName matches libcuda.so.570.124.06, and not the libcuda.so.1.1 of WSL and Tegra.
var releaseInName = regexp.MustCompile(`\.so\.(\d{3,}(?:\.\d+)+)$`)

func start(r *gpu.Runtime) (gpu.Platform, error) {
	p := &platform{Runtime: r, calls: (*C.cuda_calls)(C.calloc(1, C.sizeof_cuda_calls))}
	if err := r.Bind(unsafe.Pointer(p.calls), strings.Fields(C.CUDA_SYMBOLS)); err != nil {
		return nil, err
	}
	r.ErrorName = p.errorName
	r.SetConventions(gpu.Conventions{
		PinnedFlags:  C.ab_CU_MEMHOSTALLOC_DEVICEMAP,
		OpenFlags:    C.ab_CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS,
		ArgumentsEnd: C.ab_CU_LAUNCH_PARAM_END,
		Query:        C.query_function(),
		OwnCalls:     unsafe.Pointer(p.calls),
		QuerySymbol:  "cuPointerGetAttributes",
	})
	if err := p.check("cuInit", C.ab_cuInit(p.calls, 0)); err != nil {
		return nil, err
	}
	version, err := r.Version()
	p.level = fmt.Sprintf("%d.%d", version/1000, version%1000/10)
	p.nvml = sync.OnceValue(func() *nvml { return loadNVML(r.Library) })
	p.nvrtc = sync.OnceValues(r.LoadCompiler)
	return p, err
}

func (p *platform) check(symbol string, result C.ab_result) error {
	return p.Err(symbol, uint32(result))
}

func (p *platform) errorName(result uint32) string {
	if result == C.ab_CUDA_ERROR_STUB_LIBRARY {
		return "CUDA_ERROR_STUB_LIBRARY" // the stub fails cuGetErrorName too
	}
	var name *C.char
	C.ab_cuGetErrorName(p.calls, C.ab_result(result), &name)
	return C.GoString(name)
}

// Describe creates no context, because a context takes memory from a GPU that another job may be using.
func (p *platform) Describe(card *gpu.Card, brief bool) error {
	has := func(attribute uint32) bool { return p.Attribute(card, attribute) != 0 }
	card.Architecture = fmt.Sprintf("sm_%d", p.capability(card))
	card.ComputeUnits = p.Attribute(card, C.ab_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)
	card.Traits = gpu.Traits{
		Virtual:            has(C.ab_CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED),
		SharedVirtual:      has(C.ab_CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED),
		Graphs:             true,
		Pools:              has(C.ab_CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED),
		SharedPools:        p.Attribute(card, C.ab_CU_DEVICE_ATTRIBUTE_MEMPOOL_SUPPORTED_HANDLE_TYPES)&C.ab_CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR != 0,
		MapsHost:           has(C.ab_CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY),
		Registers:          has(C.ab_CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED),
		Managed:            has(C.ab_CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY),
		RegisteredCoherent: true,
		ManagedCoherent:    has(C.ab_CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS),
		BlockingVariables:  []string{"CUDA_LAUNCH_BLOCKING"},
	}
	if !has(C.ab_CU_DEVICE_ATTRIBUTE_HOST_NATIVE_ATOMIC_SUPPORTED) {
		card.NoHostAtomics = "read-modify-write is not atomic across this GPU's link to the host (CU_DEVICE_ATTRIBUTE_HOST_NATIVE_ATOMIC_SUPPORTED is 0)"
	}
	// Under MPS the compute mode holds for the server, whose clients may be many.
	if has(C.ab_CU_DEVICE_ATTRIBUTE_MPS_ENABLED) {
		card.SetDetail("sharing", "MPS")
	} else if p.computeMode(card) == C.ab_CU_COMPUTEMODE_EXCLUSIVE_PROCESS {
		card.NoIPC, card.OneProcess = exclusive, true
	}
	if p.capability(card) < ptxCapability {
		card.Features, card.Scopes = nil, nil
	}
	card.Driver = "NVIDIA"
	card.SetDetail("runtime", "CUDA "+p.level)
	if !brief && p.nvml() != nil {
		p.nvml().describe(card)
		// A core does a multiply and an add in each cycle.
		setPeak(card, record.PeakFlops, 2*p.nvml().cores(card), p.Attribute(card, C.ab_CU_DEVICE_ATTRIBUTE_CLOCK_RATE))
	}
	// The memory makes two transfers in each cycle.
	setPeak(card, record.PeakBandwidth, 2*p.Attribute(card, C.ab_CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH)/8, p.Attribute(card, C.ab_CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE))
	// A forward-compatibility package has a library of another release than the kernel module, and NVML reports only the module's.
	kernel := cmp.Or(card.Version, facts.ModuleVersion("nvidia"))
	if card.Version = cmp.Or(p.VersionInName(releaseInName), kernel, "CUDA "+p.level); card.Version != kernel {
		card.SetDetail("kernel driver", kernel)
	}
	card.ID = cmp.Or(card.ID, "10de:"+card.Architecture)
	return nil
}

func setPeak(card *gpu.Card, detail string, perCycle, kilohertz int) {
	if peak := int64(perCycle) * int64(kilohertz) * 1000; peak > 0 {
		card.SetDetail(detail, fmt.Sprint(peak))
	}
}

// isPartition reports whether the card is a MIG slice. CUDA says so only in its name.
func isPartition(card *gpu.Card) bool { return strings.Contains(card.Name, " MIG ") }

func (p *platform) Clock(card *gpu.Card) driver.Clock {
	if p.nvml() == nil {
		return driver.Clock{}
	}
	return p.nvml().clock(card)
}

func (p *platform) capability(card *gpu.Card) int {
	return 10*p.Attribute(card, C.ab_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
		p.Attribute(card, C.ab_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)
}

func (p *platform) computeMode(card *gpu.Card) int {
	return p.Attribute(card, C.ab_CU_DEVICE_ATTRIBUTE_COMPUTE_MODE)
}

// A context is a card's primary context, which all who open the card share.
type context struct {
	*platform
	device       C.int
	own, earlier C.ab_context
}

func (p *platform) Enter(card *gpu.Card) (gpu.Context, error) {
	var own, earlier C.ab_context
	if err := p.check("cuCtxGetCurrent", C.ab_cuCtxGetCurrent(p.calls, &earlier)); err != nil {
		return nil, err
	}
	result := C.ab_cuDevicePrimaryCtxRetain(p.calls, &own, C.int(card.Handle))
	if err := p.check("cuDevicePrimaryCtxRetain", result); err != nil {
		// Early releases of CUDA 11 report a device that is in use as invalid.
		taken := result == C.ab_CUDA_ERROR_DEVICE_UNAVAILABLE || result == C.ab_CUDA_ERROR_INVALID_DEVICE
		switch mode := p.computeMode(card); {
		case mode == C.ab_CU_COMPUTEMODE_PROHIBITED:
			return nil, fmt.Errorf("%v; the GPU's compute mode admits no process, until `nvidia-smi -c DEFAULT` changes it", err)
		case mode == C.ab_CU_COMPUTEMODE_EXCLUSIVE_PROCESS && taken:
			return nil, driver.Unsupported(harness.NotNow(fmt.Sprintf("%s, and it has one: %v", exclusive, err)))
		}
		return nil, err
	}
	c := context{p, C.int(card.Handle), own, earlier}
	if err := c.Use(); err != nil {
		return nil, errors.Join(err, c.Leave())
	}
	return c, nil
}

func (c context) Use() error { return c.check("cuCtxSetCurrent", C.ab_cuCtxSetCurrent(c.calls, c.own)) }

func (c context) Reach(other gpu.Context) error {
	return c.ReachErr("cuCtxEnablePeerAccess", uint32(C.ab_cuCtxEnablePeerAccess(c.calls, other.(context).own, 0)))
}

func (c context) Leave() error {
	return errors.Join(
		c.check("cuCtxSetCurrent", C.ab_cuCtxSetCurrent(c.calls, c.earlier)),
		c.check("cuDevicePrimaryCtxRelease_v2", C.ab_cuDevicePrimaryCtxRelease_v2(c.calls, c.device)))
}

func (p *platform) Image(card *gpu.Card, program *kernels.Program, options driver.BuildOptions) ([]byte, error) {
	if p.capability(card) < ptxCapability {
		return nil, driver.Unsupported(fmt.Sprintf("the kernels need sm_%d or later, and the GPU is %s", ptxCapability, card.Architecture))
	}
	ptx, err := program.Compiled(kernels.PTX)
	if errors.Is(err, errors.ErrUnsupported) {
		return p.fromSource(p.capability(card), program, options)
	} else if err != nil {
		return nil, err
	}
	return specialize(ptx, options)
}

// Binary runs the driver's JIT compiler through its linker, which is the only way to see the result.
func (p *platform) Binary(ptx []byte) (cubin []byte, err error) {
	var linker C.ab_linker
	if err := p.check("cuLinkCreate_v2", C.ab_cuLinkCreate_v2(p.calls, 0, nil, nil, &linker)); err != nil {
		return nil, err
	}
	text := unsafe.Pointer(C.CString(string(ptx)))
	defer C.free(text)
	defer func() { err = errors.Join(err, p.check("cuLinkDestroy", C.ab_cuLinkDestroy(p.calls, linker))) }()
	result := C.ab_cuLinkAddData_v2(p.calls, linker, C.ab_CU_JIT_INPUT_PTX, text, C.size_t(len(ptx)+1), nil, 0, nil, nil)
	if err := p.check("cuLinkAddData_v2", result); err != nil {
		return nil, err
	}
	var code unsafe.Pointer
	var size C.size_t
	if err := p.check("cuLinkComplete", C.ab_cuLinkComplete(p.calls, linker, &code, &size)); err != nil {
		return nil, err
	}
	return standardELF(C.GoBytes(code, C.int(size))), nil
}
