//go:build linux && cgo

// Package alloc holds the family Alloc: allocating, aligning and pinning memory.
//
// Its API is no promise, and may change in any release.
package alloc

/*
#cgo CFLAGS: -O2 -Wall -Wextra -Wno-unused-parameter -I${SRCDIR}/.. -I${SRCDIR}/../../backends/driver -I${SRCDIR}/../../kernels/src
#include "device_ops.h"
#include "timing.h"
*/
import "C"

import (
	"embed"
	"os"
	"unsafe"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/reproducer"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/family"
	"github.com/accelbench/accelbench/bench/internal/loops"
	"github.com/accelbench/accelbench/bench/internal/mem"
)

//go:embed reproducers
var templates embed.FS

// Family is for the list in package families.
var Family = family.Family{Name: "Alloc", Templates: templates, Reproducers: map[string]family.ReproducerPlan{
	"Alloc/aligned":   alignedReproducer,
	"Alloc/crowded":   crowdedReproducer,
	"Alloc/alignment": alignmentReproducer,
	"Alloc/register":  registerReproducer,
	"Alloc/edge":      family.NoReproducer("its requests are illegal on purpose, so no answer to them is a fault"),
	"Alloc/lanes":     lanesReproducer,
	"Alloc/pool":      family.WithKeys("pool", "size"),
}}

func cOps(m *driver.Memory) *C.ab_ops              { return (*C.ab_ops)(m.Ops) }
func cBuffer(b *driver.Buffer) *C.ab_buffer        { return (*C.ab_buffer)(unsafe.Pointer(b)) }
func cTable(ops driver.DeviceOps) *C.ab_device_ops { return (*C.ab_device_ops)(ops.Ops) }
func cPlace(p driver.Place) C.ab_place             { return *(*C.ab_place)(unsafe.Pointer(&p)) }
func reportOf(t C.ab_timed) loops.Report           { return *(*loops.Report)(unsafe.Pointer(&t)) }

func alignedReproducer(plan bench.Plan, subject *reproducer.Subject) (_ string, err error) {
	if err := family.TakeKeys(subject, "size", "align"); err != nil {
		return "", err
	}
	c := subject.Constants
	c["ALIVE"] = uint64(anchors(plan, allocation{size: c["SIZE"], align: c["ALIGN"]}))
	c["SIZE"], c["ALIGN"], err = legalRequest(c["SIZE"], c["ALIGN"])
	return "alloc", err
}

func crowdedReproducer(plan bench.Plan, subject *reproducer.Subject) (string, error) {
	err, c := family.TakeKeys(subject, "alive"), subject.Constants
	c["ALIVE"] = max(c["ALIVE"], uint64(anchors(plan, crowdedAllocation)))
	c["SIZE"], c["ALIGN"] = crowdedAllocation.size, crowdedAllocation.align
	return "alloc", err
}

func alignmentReproducer(_ bench.Plan, subject *reproducer.Subject) (string, error) {
	c, m := subject.Constants, subject.Memory
	c["REFUSABLE"], c["TRIES"], c["LARGEST"] = 1, alignmentTries, largestAlign
	if m.Need(driver.Reserved) == nil {
		c["SIZE"], c["LARGEST"] = m.Granule, max(largestAlign, 8*m.Granule)
	}
	for takesAlign(m, c["LARGEST"]) != nil {
		c["LARGEST"] /= 2
	}
	return "alignment", nil
}

func registerReproducer(_ bench.Plan, subject *reproducer.Subject) (string, error) {
	subject.Constants["PAGE"] = uint64(os.Getpagesize())
	return "register", family.TakeKeys(subject, "pinned", "size")
}

func lanesReproducer(_ bench.Plan, subject *reproducer.Subject) (string, error) {
	if err := family.TakeKeys(subject, "lanes"); err != nil {
		return "", err
	}
	c, unit := subject.Constants, uint64(1)
	if c["PAGE"] = uint64(os.Getpagesize()); subject.Is("split", "rounded") {
		unit = c["PAGE"]
	}
	padded, err := mem.RoundUp(mem.LaneMessage, unit*c["LANES"])
	c["SIZE"], c["CHUNK"] = mem.LaneMessage, padded/c["LANES"]
	return "lanes", err
}
