//go:build linux && cgo

// Package launch holds the family Launch: launches, graphs, streams and events.
//
// Its API is no promise, and may change in any release.
package launch

/*
#cgo CFLAGS: -O2 -Wall -Wextra -Wno-unused-parameter -I${SRCDIR}/.. -I${SRCDIR}/../../backends/driver -I${SRCDIR}/../../kernels/src
#include "device_ops.h"
#include "timing.h"
#include "steps.h"
*/
import "C"

import (
	"embed"
	"unsafe"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/reproducer"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/family"
	"github.com/accelbench/accelbench/bench/internal/loops"
	"github.com/accelbench/accelbench/bench/internal/stepper"
	_ "github.com/accelbench/accelbench/kernels" // which embeds steps.h
	"github.com/accelbench/accelbench/kernels/catalog"
)

//go:embed reproducers
var templates embed.FS

// Family is for the list in package families.
var Family = family.Family{Name: "Launch", Templates: templates, Reproducers: map[string]family.ReproducerPlan{
	"Launch/empty":  emptyReproducer,
	"Launch/chain":  chainReproducer,
	"Launch/graph":  chainReproducer,
	"Launch/stream": family.WithKeys("streams", "alive"),
	"Launch/event":  family.WithKeys("streams", "streams"),
}}

func cTable(ops driver.DeviceOps) *C.ab_device_ops { return (*C.ab_device_ops)(ops.Ops) }
func cPlace(p driver.Place) C.ab_place             { return *(*C.ab_place)(unsafe.Pointer(&p)) }
func reportOf(t C.ab_timed) loops.Report           { return *(*loops.Report)(unsafe.Pointer(&t)) }

func emptyReproducer(_ bench.Plan, subject *reproducer.Subject) (string, error) {
	subject.Kernel, subject.Constants["COUNT_ONLY"] = catalog.Step, C.STEP_COUNT
	subject.Constants["WORDS"] = uint64(2 * stepper.ChainGroups * catalog.Step.GroupSize)
	return "empty", family.TakeKeys(subject, "launches")
}

func chainReproducer(_ bench.Plan, subject *reproducer.Subject) (string, error) {
	c := subject.Constants
	subject.Kernel, c["GROUPS"], c["ITEMS"] = catalog.Step, stepper.ChainGroups, uint64(stepper.ChainGroups*catalog.Step.GroupSize)
	c["MIX"], c["STRIDE"], c["FACTOR"] = C.STEP_MIX, C.STEP_STRIDE, C.STEP_FACTOR
	return "chain", family.TakeKeys(subject, "length")
}
