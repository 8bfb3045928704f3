//go:build linux && cgo

// Package opencl intercepts a program's OpenCL calls.
package opencl

/*
#cgo CFLAGS: -O2 -Wall -Wextra -Wno-unused-parameter
#cgo LDFLAGS: -ldl -pthread
#include "files.h"
*/
import "C"

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/accelbench/accelbench/backends/driver"
	_ "github.com/accelbench/accelbench/backends/opencl" // owns api.h
	"github.com/accelbench/accelbench/backends/reproducer"
	"github.com/accelbench/accelbench/internal/explain/intercept"
	"github.com/accelbench/accelbench/internal/explain/preload"
	"github.com/accelbench/accelbench/internal/measure"
)

// API is OpenCL's [intercept.API].
type API struct{}

// Backend returns "opencl".
func (API) Backend() string { return "opencl" }

func callNames() []string { return strings.Fields(C.GoString(C.ab_intercept_names())) }

// Install offers LD_PRELOAD first, which sees a call as the program makes it. A program that finds
// OpenCL with dlopen passes that by, but not a layer, which only a loader from 2021 or later takes.
func (API) Install(dir string) ([]intercept.Way, error) {
	exports := map[string]uintptr{"clGetLayerInfo": uintptr(C.ab_intercept_layer_info()), "clInitLayer": uintptr(C.ab_intercept_layer_init())}
	for i, name := range callNames() {
		exports[name] = uintptr(C.ab_intercept_wrapper(C.int(i)))
	}
	library := filepath.Join(dir, "libaccelbench-opencl.so")
	if strings.ContainsAny(library, ": \t") {
		return nil, fmt.Errorf("a library cannot be preloaded from a folder with a space or a colon in its name; set TMPDIR to another")
	}
	return []intercept.Way{
		func([]string) string { return "LD_PRELOAD=" + library },
		func(env []string) string {
			return "OPENCL_LAYERS=" + strings.TrimPrefix(measure.Lookup(env, "OPENCL_LAYERS")+":"+library, ":")
		},
	}, preload.Write(library, exports)
}

// A file is one of the structs in files.h.
type file interface {
	C.ab_tally | C.ab_launch | C.ab_replayed
}

func bytesOf[T file](value *T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(value)), unsafe.Sizeof(*value))
}

func readFile[T file](path string) (*T, error) {
	value := new(T)
	data, err := os.ReadFile(path)
	if err == nil && copy(bytesOf(value), data) != len(bytesOf(value)) {
		err = fmt.Errorf("%s is cut short", path)
	}
	return value, err
}

// blobPath returns "" for bytes that were not kept.
func blobPath(dir string, blob C.ab_blob) string {
	if blob == 0 {
		return ""
	}
	return filepath.Join(dir, fmt.Sprintf("%x", uint64(blob)))
}

func readText(dir string, blob C.ab_blob) string {
	data, _ := os.ReadFile(blobPath(dir, blob))
	return string(data)
}

// Begin writes the whole tally, since a full disk would otherwise kill the program when it first adds to it.
func (API) Begin(dir string, room int64) (string, error) {
	return C.AB_FOLDER_VARIABLE + "=" + dir, os.WriteFile(filepath.Join(dir, "tally"), bytesOf(&C.ab_tally{room: C.uint64_t(room)}), 0o600)
}

var unrecorded = map[C.uint64_t]string{
	C.AB_NO_SOURCE:       "its program was made from a binary, or linked from several parts; if the program keeps binaries from earlier runs, remove them with --prepare",
	C.AB_OPAQUE_ARGUMENT: "it takes an image, a sampler or a pipe",
	C.AB_UNSEEN_ARGUMENT: "an argument was set by an extension's call, as for Intel's USM",
	C.AB_INDIRECT:        "it reaches memory that is no argument's buffer or SVM allocation",
	C.AB_TOO_MANY:        fmt.Sprintf("it takes more than %d arguments", C.AB_ARGUMENTS),
	C.AB_MAY_DEADLOCK:    "waiting for it could have stopped the program, which has an open user event, launches from a callback, or shares atomics with a kernel",
	C.AB_NO_ROOM:         "there was no room for its memory within --record-limit",
	C.AB_UNREADABLE:      "the launch failed, or its memory could not be read",
}

// Read returns what a run left in dir.
func (API) Read(dir string) (*intercept.Recording, error) {
	tally, err := readFile[C.ab_tally](filepath.Join(dir, "tally"))
	if err != nil {
		return nil, err
	}
	r := &intercept.Recording{Overflowed: tally.overflowed != 0}
	for i, name := range callNames() {
		if call := tally.calls[i]; call.count > 0 {
			r.Calls = append(r.Calls, intercept.Cost{Name: name, Count: int(call.count), Seconds: float64(call.ns) / 1e9})
		}
	}
	byKey := map[C.uint64_t]*intercept.Kernel{}
	for i := range tally.entries {
		e := &tally.entries[i]
		if e.count == 0 {
			continue
		}
		cost := intercept.Cost{Name: unix.ByteSliceToString(C.GoBytes(unsafe.Pointer(&e.name), C.AB_NAME_SIZE)), Count: int(e.count), Seconds: float64(e.ns) / 1e9}
		if e.is_build != 0 {
			// Drivers list a program's kernels in different orders.
			cost.Name = cmp.Or(strings.Join(slices.Sorted(strings.SplitSeq(cost.Name, ";")), ", "), "(no kernel)")
			r.Builds = append(r.Builds, cost)
			continue
		}
		cost.Seconds *= float64(e.count) / float64(max(e.weight, 1))
		byKey[e.key] = &intercept.Kernel{Cost: cost, Key: uint64(e.key), First: int(e.first), Unrecorded: unrecorded[e.unrecorded]}
		r.Kernels = append(r.Kernels, byKey[e.key])
	}
	slices.SortFunc(r.Kernels, func(a, b *intercept.Kernel) int { return a.First - b.First })

	files, err := os.ReadDir(dir)
	for _, file := range files {
		if !strings.HasPrefix(file.Name(), "launch-") {
			continue
		}
		l, err := readFile[C.ab_launch](filepath.Join(dir, file.Name()))
		if err != nil {
			return nil, err
		}
		k := byKey[l.entry_key]
		k.Launches = append(k.Launches, launchOf(dir, l))
	}
	for _, k := range r.Kernels {
		slices.SortFunc(k.Launches, func(a, b *intercept.Launch) int { return a.Place - b.Place })
	}
	return r, err
}

var kinds = map[C.uint64_t]reproducer.Kind{
	C.AB_VALUE: reproducer.Value, C.AB_LOCAL: reproducer.Local, C.AB_NULL: reproducer.Null,
	C.AB_BUFFER: reproducer.Buffer, C.AB_SUB_BUFFER: reproducer.SubBuffer, C.AB_SVM: reproducer.SVM,
}

func launchOf(dir string, c *C.ab_launch) *intercept.Launch {
	sizes := func(all [3]C.uint64_t) (given []uint64) {
		for i := 0; i < int(c.rank) && all != [3]C.uint64_t{}; i++ {
			given = append(given, uint64(all[i]))
		}
		return given
	}
	l := &intercept.Launch{
		Launch: reproducer.Launch{Kernel: readText(dir, c.name), File: "kernel.cl", IL: c.program.is_il != 0, Origin: sizes(c.origin), All: sizes(c.all), Group: sizes(c.group)},
		Place:  int(c.place), Repeat: int(c.repeat), Took: time.Duration(c.ns),
		Code: blobPath(dir, c.program.code), Options: blobPath(dir, c.program.options), Folder: blobPath(dir, c.folder),
	}
	if l.IL {
		l.File = "kernel.spv"
	}
	for _, constant := range c.program.constants[:c.program.constant_count] {
		l.Constants = append(l.Constants, driver.Constant{ID: uint32(constant.id), Size: int(constant.size), Bits: uint64(constant.bits)})
	}
	for _, a := range c.arguments[:c.argument_count] {
		l.Arguments = append(l.Arguments, reproducer.Argument{Kind: kinds[a.kind], Size: uint64(a.size), Offset: uint64(a.offset), Region: int(a.region), Value: []byte(readText(dir, a.value))})
	}
	for _, r := range c.regions[:c.region_count] {
		l.Regions = append(l.Regions, reproducer.Region{SVM: r.is_svm != 0, Flags: uint64(r.flags), Start: uint64(r.start), Size: uint64(r.size)})
		l.Before, l.After = append(l.Before, blobPath(dir, r.before)), append(l.After, blobPath(dir, r.after))
	}
	return l
}
