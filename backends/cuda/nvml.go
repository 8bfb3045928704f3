//go:build linux && cgo

package cuda

/*
#include <stdlib.h>
#include "api.h"

typedef struct {
	AB_NVML_CALLS(AB_OWN_FIELD)
	AB_NVML_REASON_CALLS(AB_OWN_FIELD)
	AB_NVML_CORE_CALL(AB_OWN_FIELD)
} nvml_calls;
#define AB_OWN_TABLE nvml_calls
AB_NVML_CALLS(AB_OWN_WRAPPER)
AB_NVML_REASON_CALLS(AB_OWN_WRAPPER)
AB_NVML_CORE_CALL(AB_OWN_WRAPPER)
#define CORE_SYMBOL AB_NVML_CORE_CALL(AB_OWN_SYMBOL)
#define NVML_SYMBOLS AB_NVML_CALLS(AB_OWN_SYMBOL)
#define REASON_SYMBOLS AB_NVML_REASON_CALLS(AB_OWN_SYMBOL)
*/
import "C"

import (
	"fmt"
	"strings"
	"unsafe"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/internal/facts"
	"github.com/accelbench/accelbench/backends/internal/gpu"
)

// nvml is the management library, which knows the driver's release and the board's state.
type nvml struct {
	calls *C.nvml_calls
	// node may be nil.
	node *nodeView
}

var nvmlSearch = gpu.Search{Symbol: "nvmlInitWithFlags", Names: []string{"libnvidia-ml.so.1"}}

// loadNVML returns nil where NVML is absent, as in some containers.
func loadNVML(beside *gpu.Library) *nvml {
	library, err := nvmlSearch.Beside(beside)
	if err != nil {
		return nil
	}
	calls := new(C.nvml_calls)
	if library.Bind(unsafe.Pointer(calls), strings.Fields(C.NVML_SYMBOLS)) != nil || C.ab_nvmlInitWithFlags(calls, 0) != 0 {
		return nil
	}
	for _, symbol := range strings.Fields(C.REASON_SYMBOLS) {
		if library.Bind(unsafe.Pointer(&calls.nvmlDeviceGetCurrentClocksEventReasons), []string{symbol}) == nil {
			break
		}
	}
	library.Bind(unsafe.Pointer(&calls.nvmlDeviceGetNumGpuCores), strings.Fields(C.CORE_SYMBOL))
	return &nvml{calls, loadNodeView(library)}
}

// describe adds to the card's details whichever facts NVML reports.
func (n *nvml) describe(card *gpu.Card) {
	var version [96]C.char
	if C.ab_nvmlSystemGetDriverVersion(n.calls, &version[0], C.uint(len(version))) == 0 {
		card.Version = C.GoString(&version[0])
	}
	board, ok := n.board(card)
	if !ok {
		return
	}
	var pci C.ab_pci
	if C.ab_nvmlDeviceGetPciInfo_v3(n.calls, board, &pci) == 0 {
		card.ID = fmt.Sprintf("%04x:%04x", pci.model_and_vendor&0xffff, pci.model_and_vendor>>16)
	}
	var memory C.ab_board_memory
	if C.ab_nvmlDeviceGetMemoryInfo(n.calls, board, &memory) == 0 {
		// The card may be a partition of the board.
		card.FreeMemory = min(card.FreeMemory, uint64(memory.free))
	}
	card.SetDetail("link", n.link(board))
}

// board finds the card by its bus, since NVML numbers boards in its own order and ignores CUDA_VISIBLE_DEVICES.
func (n *nvml) board(card *gpu.Card) (board C.ab_board, ok bool) {
	bus := C.CString(string(card.Slot))
	defer C.free(unsafe.Pointer(bus))
	ok = C.ab_nvmlDeviceGetHandleByPciBusId_v2(n.calls, bus, &board) == 0
	return board, ok
}

// cores returns the float32 lanes of the card, or 0 if they are unknown, as for a partition of a board.
func (n *nvml) cores(card *gpu.Card) int {
	var cores C.uint
	if board, ok := n.board(card); !ok || n.calls.nvmlDeviceGetNumGpuCores == nil || C.ab_nvmlDeviceGetNumGpuCores(n.calls, board, &cores) != 0 || isPartition(card) {
		return 0
	}
	return int(cores)
}

func (n *nvml) clock(card *gpu.Card) (clock driver.Clock) {
	board, ok := n.board(card)
	var megahertz C.uint
	if ok && C.ab_nvmlDeviceGetClockInfo(n.calls, board, C.ab_NVML_CLOCK_SM, &megahertz) == 0 {
		clock.Hertz = 1e6 * float64(megahertz)
	}
	var reasons C.ulonglong
	if ok && n.calls.nvmlDeviceGetCurrentClocksEventReasons != nil && C.ab_nvmlDeviceGetCurrentClocksEventReasons(n.calls, board, &reasons) == 0 {
		// Neither idleness nor a clock that the administrator has fixed is throttling.
		const intended = C.ab_nvmlClocksEventReasonGpuIdle | C.ab_nvmlClocksEventReasonApplicationsClocksSetting
		clock.Throttled = facts.Throttle(uint64(reasons)&^intended, throttleReasons)
	}
	return clock
}

// link describes the current PCIe link and the fastest possible one, since an idle board slows its link.
func (n *nvml) link(board C.ab_board) string {
	var generation, width, bestGeneration, bestWidth C.uint
	if C.ab_nvmlDeviceGetCurrPcieLinkGeneration(n.calls, board, &generation) != 0 ||
		C.ab_nvmlDeviceGetCurrPcieLinkWidth(n.calls, board, &width) != 0 ||
		C.ab_nvmlDeviceGetMaxPcieLinkGeneration(n.calls, board, &bestGeneration) != 0 ||
		C.ab_nvmlDeviceGetMaxPcieLinkWidth(n.calls, board, &bestWidth) != 0 {
		return ""
	}
	return fmt.Sprintf("PCIe %d x%d (at best %d x%d)", generation, width, bestGeneration, bestWidth)
}

var throttleReasons = map[uint64]string{
	C.ab_nvmlClocksEventReasonSwPowerCap:              "power cap",
	C.ab_nvmlClocksThrottleReasonHwSlowdown:           "hardware slowdown",
	C.ab_nvmlClocksEventReasonSyncBoost:               "sync boost",
	C.ab_nvmlClocksEventReasonSwThermalSlowdown:       "software thermal slowdown",
	C.ab_nvmlClocksThrottleReasonHwThermalSlowdown:    "hardware thermal slowdown",
	C.ab_nvmlClocksThrottleReasonHwPowerBrakeSlowdown: "power brake",
	C.ab_nvmlClocksEventReasonDisplayClockSetting:     "display clocks",
}
