//go:build linux && cgo

package cuda

/*
#include "api.h"

typedef struct { AB_NVML_NODE_CALLS(AB_OWN_FIELD) } nvml_node_calls;
#define AB_OWN_TABLE nvml_node_calls
AB_NVML_NODE_CALLS(AB_OWN_WRAPPER)
#define NODE_SYMBOLS AB_NVML_NODE_CALLS(AB_OWN_SYMBOL)
*/
import "C"

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unsafe"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/internal/facts"
	"github.com/accelbench/accelbench/backends/internal/gpu"
)

// A nodeView is the part of NVML that knows the boards' links and errors.
type nodeView struct {
	calls *C.nvml_node_calls
	// xids holds the boards whose Xid errors are being listened for.
	xids map[C.ab_board]*xidLog
}

// An xidLog counts a board's events by their Xid. The driver keeps no such count.
type xidLog struct {
	events C.ab_event_set
	counts map[uint64]uint64
}

// programXids are those that a program's own mistake causes, which another job may make.
var programXids = []uint64{13, 31, 43, 45, 68, 109}

// loadNodeView returns nil if the library lacks a call.
func loadNodeView(library *gpu.Library) *nodeView {
	calls := new(C.nvml_node_calls)
	if library.Bind(unsafe.Pointer(calls), strings.Fields(C.NODE_SYMBOLS)) != nil {
		return nil
	}
	return &nodeView{calls, map[C.ab_board]*xidLog{}}
}

func (p *platform) boardOf(card *gpu.Card) (*nodeView, C.ab_board, bool) {
	if p.nvml() == nil || p.nvml().node == nil {
		return nil, nil, false
	}
	board, ok := p.nvml().board(card)
	return p.nvml().node, board, ok
}

// Fabric counts only the links that lead straight to the other card. Pairs that a switch joins are all of one kind, so one that has lost a link stands out.
func (p *platform) Fabric(from, to *gpu.Card) string {
	v, near, ok := p.boardOf(from)
	_, far, found := p.boardOf(to)
	var status C.ab_peer_status
	if !ok || !found || C.ab_nvmlDeviceGetP2PStatus(v.calls, near, far, C.ab_NVML_P2P_CAPS_INDEX_NVLINK, &status) != 0 || status != C.ab_NVML_P2P_STATUS_OK {
		return ""
	}
	straight := 0
	for link := range C.uint(C.ab_NVML_NVLINK_MAX_LINKS) {
		var end C.ab_pci
		if C.ab_nvmlDeviceGetNvLinkRemotePciInfo_v2(v.calls, near, link, &end) == 0 && facts.SlotAt(uint32(end.domain), uint32(end.bus), uint32(end.slot), 0) == to.Slot {
			straight++
		}
	}
	if straight == 0 {
		return "NVLink"
	}
	return fmt.Sprintf("NVLink x%d", straight)
}

func (p *platform) Errors(card *gpu.Card) (counts []driver.ErrorCount) {
	v, board, ok := p.boardOf(card)
	if !ok {
		return nil
	}
	ecc := func(name string, kind C.ab_error_kind, harmless bool) {
		var count C.ulonglong
		if C.ab_nvmlDeviceGetTotalEccErrors(v.calls, board, kind, C.ab_NVML_VOLATILE_ECC, &count) == 0 {
			counts = append(counts, driver.ErrorCount{Name: name, Count: uint64(count), Harmless: harmless})
		}
	}
	ecc("uncorrected ECC errors", C.ab_NVML_MEMORY_ERROR_TYPE_UNCORRECTED, false)
	ecc("corrected ECC errors", C.ab_NVML_MEMORY_ERROR_TYPE_CORRECTED, true)
	var replays C.uint
	if C.ab_nvmlDeviceGetPcieReplayCounter(v.calls, board, &replays) == 0 {
		counts = append(counts, driver.ErrorCount{Name: "PCIe replays", Count: uint64(replays), Harmless: true})
	}
	ofLinks := func(name string, counter C.ab_link_counter, harmless bool) {
		sum, known := driver.ErrorCount{Name: name, Harmless: harmless}, false
		for link := range C.uint(C.ab_NVML_NVLINK_MAX_LINKS) {
			var count C.ulonglong
			if C.ab_nvmlDeviceGetNvLinkErrorCounter(v.calls, board, link, counter, &count) == 0 {
				sum.Count, known = sum.Count+uint64(count), true
			}
		}
		if known {
			counts = append(counts, sum)
		}
	}
	ofLinks("NVLink recoveries", C.ab_NVML_NVLINK_ERROR_DL_RECOVERY, false)
	ofLinks("NVLink replays", C.ab_NVML_NVLINK_ERROR_DL_REPLAY, true)
	return append(counts, v.xidErrors(board)...)
}

// xidErrors returns those since its first call for the board.
func (v *nodeView) xidErrors(board C.ab_board) (counts []driver.ErrorCount) {
	log := v.xids[board]
	if log == nil {
		var events C.ab_event_set
		if C.ab_nvmlEventSetCreate(v.calls, &events) != 0 || C.ab_nvmlDeviceRegisterEvents(v.calls, board, C.ab_nvmlEventTypeXidCriticalError, events) != 0 {
			return nil
		}
		log = &xidLog{events, map[uint64]uint64{}}
		v.xids[board] = log
	}
	// A board that is failing may send them without end.
	const most, milliseconds = 1000, 1
	var event C.ab_event_data
	for n := 0; n < most && C.ab_nvmlEventSetWait_v2(v.calls, log.events, &event, milliseconds) == 0; n++ {
		log.counts[uint64(event.xid)]++
	}
	for _, xid := range slices.Sorted(maps.Keys(log.counts)) {
		counts = append(counts, driver.ErrorCount{Name: fmt.Sprintf("Xid %d errors", xid), Count: log.counts[xid], Harmless: slices.Contains(programXids, xid)})
	}
	return counts
}
