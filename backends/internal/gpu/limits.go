//go:build linux && cgo

package gpu

// #include "gpu.h"
import "C"

import (
	"slices"
	"strconv"
	"strings"

	"github.com/accelbench/accelbench/backends/driver"
)

// describeLimits adds what only a reader of the result file needs. It leaves out the attributes that this release does not know.
func (r *Runtime) describeLimits(card *Card, totalMemory uint64) {
	card.Limits = map[string]uint64{"total memory": totalMemory, driver.PeerLimit: 0}
	for attribute := range slices.Chunk(strings.Fields(r.vendor.Limits), 2) {
		number, _ := strconv.Atoi(attribute[1])
		var value C.int
		if C.ab_gpu_attribute(r.calls, &value, C.ab_attribute(number), C.int(card.Handle)) == 0 {
			card.Limits[attribute[0]] = uint64(uint32(value))
		}
	}
	for index := range r.count {
		var other, can C.int
		if C.ab_gpu_device_at(r.calls, &other, C.int(index)) == 0 && int(other) != card.Handle &&
			C.ab_gpu_can_reach(r.calls, &can, C.int(card.Handle), other) == 0 && can != 0 {
			card.Limits[driver.PeerLimit]++
		}
	}
}
