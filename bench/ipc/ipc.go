//go:build linux && cgo

// Package ipc holds the family IPC: handles that share memory between processes.
//
// Its API is no promise, and may change in any release.
package ipc

/*
#cgo CFLAGS: -O2 -Wall -Wextra -Wno-unused-parameter -I${SRCDIR}/.. -I${SRCDIR}/../../backends/driver -I${SRCDIR}/../../kernels/src
#include "timing.h"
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
)

//go:embed reproducers
var templates embed.FS

// Family is for the list in package families.
var Family = family.Family{Name: "IPC", Templates: templates, Reproducers: map[string]family.ReproducerPlan{
	"IPC/export":   ipcReproducer,
	"IPC/open":     ipcReproducer,
	"IPC/query":    queryReproducer,
	"IPC/identity": family.NoReproducer("it judges handles by the comparison rules of MPI libraries, which are not the driver's code"),
	"IPC/lifetime": family.NoReproducer("it follows buffers through frees and exits of several processes, which no reproducer does"),
	"IPC/compare":  family.NoReproducer("it times a comparison of bytes, which makes no call to the driver"),
	"IPC/cache":    family.NoReproducer("it times accelbench's own handle cache; IPC/open has the driver's part of a miss"),
}}

func cOps(m *driver.Memory) *C.ab_ops       { return (*C.ab_ops)(m.Ops) }
func cBuffer(b *driver.Buffer) *C.ab_buffer { return (*C.ab_buffer)(unsafe.Pointer(b)) }
func cHandle(h *driver.Handle) *C.ab_handle { return (*C.ab_handle)(unsafe.Pointer(h)) }
func reportOf(t C.ab_timed) loops.Report    { return *(*loops.Report)(unsafe.Pointer(&t)) }

func ipcReproducer(_ bench.Plan, subject *reproducer.Subject) (string, error) {
	if subject.Is("open", "neighbor") {
		return "", driver.Unsupported("a reproducer opens handles on the exporter's GPU only")
	}
	return "ipc", family.TakeKeys(subject, "size")
}

func queryReproducer(_ bench.Plan, subject *reproducer.Subject) (string, error) {
	if subject.Constants["SIZE"] = querySize; subject.Key("ask") != "" {
		subject.Constants["SIZE"] = ipcSize
	}
	return "query", nil
}
