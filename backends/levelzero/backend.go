//go:build linux && cgo

// Package levelzero is the backend for oneAPI Level Zero, through its loader, and for Intel's offline compiler.
//
// Its names are no promise: other programs reach it through backends.Named.
package levelzero

/*
#cgo CFLAGS: -O2 -Wall -Wextra -Wno-unused-parameter -I${SRCDIR}/../driver
#include "state.h"
*/
import "C"

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unsafe"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/internal/dl"
	"github.com/accelbench/accelbench/backends/internal/startup"
)

const (
	name        = "levelzero"
	loaderName  = "libze_loader.so.1"
	maxAdapters = 64
	// driversVariable lists the libraries that the loader takes in place of the system's.
	driversVariable = "ZE_ENABLE_ALT_DRIVERS"
	// sysmanVariable turns Sysman on where the loader has no zesInit. It must be set before zeInit.
	sysmanVariable = "ZES_ENABLE_SYSMAN"
)

// New returns the backend named "levelzero".
func New() driver.Backend { return new(backend) }

type backend struct{ started bool }

func (*backend) Name() string { return name }

func (*backend) EnvPrefixes() []string {
	return strings.Fields("ZE_ ZES_ ZET_ NEO_ NEOReadDebugKeys SetCommandStreamReceiver IGC_")
}

// Locate takes a driver, or else a loader for the system's driver, or else the offline compiler.
func (*backend) Locate(path string) (driver.Selection, bool) {
	find := func(symbol, file string) (string, bool) { return dl.Find(path, symbol, libraryPatterns(file)...) }
	// The driver finds its compiler, and the worker its loader, by name.
	selection := func(library string, env ...string) (driver.Selection, bool) {
		folder := filepath.Dir(library)
		err := dl.Listable(dl.FolderSeparators, folder)
		if err == nil && env != nil {
			err = dl.Listable(",", library)
		}
		return driver.Selection{Library: library, Env: append(env, "LD_LIBRARY_PATH="+folder), Err: err}, true
	}
	if library, ok := find(driverSymbol, "libze_intel_gpu*.so*"); ok && !isLoader(library) {
		return selection(library, driversVariable+"="+library)
	}
	if library, ok := find(loaderSymbol, "libze_loader.so*"); ok {
		return selection(library)
	}
	if library, ok := find(compilerSymbol, compilerPattern); ok {
		return selection(library)
	}
	return driver.Selection{}, false
}

const (
	loaderSymbol = "zelLoaderGetVersions"
	driverSymbol = "zeGetGlobalProcAddrTable"
)

func isLoader(library string) bool { return dl.Exports(library, loaderSymbol) }

func libraryPatterns(file string) []string {
	return []string{"lib64/" + file, "lib/" + file, "lib/*-linux-gnu/" + file}
}

func (b *backend) Devices(options driver.Options) ([]driver.Info, error) {
	if options.Target != "" {
		return offlineDevices(options)
	}
	adapters, err := b.adapters(options, true)
	var infos []driver.Info
	for i := range adapters {
		info := describe(&adapters[i])
		addHealth(&info, C.abze_read_health(&adapters[i], os.Getenv(sysmanVariable) == "1"))
		info.Links = map[int]string{}
		for other := range adapters {
			if C.abze_reaches(&adapters[i], &adapters[other]) {
				info.Links[other] = "peer access" // The core API does not tell Xe Link from PCIe.
			}
		}
		if !options.Brief {
			describeLimits(&adapters[i], adapters, &info.Device)
		}
		infos = append(infos, info)
	}
	return infos, err
}

// Open leaves Sysman off, which is slow to start, so its Info lacks what Devices learns there.
func (b *backend) Open(index int, options driver.Options) (driver.Device, error) {
	if options.Target != "" && index == 0 {
		return openOffline(options)
	} else if options.Target != "" {
		return nil, fmt.Errorf("there is no Level Zero device %d: an offline compiler has one", index)
	}
	adapters, err := b.adapters(options, false)
	if err != nil {
		return nil, err
	}
	if index < 0 || index >= len(adapters) {
		return nil, fmt.Errorf("there is no Level Zero device %d: the last is %d", index, len(adapters)-1)
	}
	return open(adapters, index)
}

func (b *backend) adapters(options driver.Options, sysman bool) ([]C.abze_adapter, error) {
	if err := b.start(options.Library, sysman); err != nil {
		return nil, err
	}
	all, count := make([]C.abze_adapter, maxAdapters), C.uint32_t(maxAdapters)
	if status := C.abze_enumerate(&all[0], &count); status != 0 {
		return nil, startError("list devices", status)
	}
	if count == 0 {
		return nil, noDevice("the driver lists no compute device")
	}
	return all[:count], nil
}

func (b *backend) start(library string, sysman bool) error {
	if b.started {
		return nil
	}
	file := loaderName
	if strings.HasPrefix(filepath.Base(library), "libze_loader") {
		file = library
	}
	if err := bind(file); err != nil {
		return startup.LoaderError(err, "the Level Zero loader (libze1 or level-zero)")
	}
	if _, chosen := os.LookupEnv(sysmanVariable); sysman && !chosen && C.abze.zesInit == nil {
		os.Setenv(sysmanVariable, "1")
	}
	if status := C.abze_start(); status != 0 {
		return startError("zeInit", status)
	}
	b.started = true
	return nil
}

func bind(file string) error {
	loader, err := dl.Open(file)
	if err != nil {
		return err
	}
	required, optional := symbols()
	slots := unsafe.Slice((*unsafe.Pointer)(unsafe.Pointer(&C.abze)), len(required)+len(optional))
	for i, symbol := range optional {
		slots[len(required)+i] = loader.Lookup(symbol)
	}
	return loader.Bind(unsafe.Pointer(&C.abze), required)
}

func symbols() (required, optional []string) {
	return strings.Fields(C.GoString(C.abze_required)), strings.Fields(C.GoString(C.abze_optional))
}

func noDevice(why string) error {
	libraries := strings.Split(cmp.Or(os.Getenv(driversVariable), "libze_intel_gpu.so.1"), ",")
	return startup.Drivers{Libraries: libraries, Entries: []string{driverSymbol}}.
		NoDevice(why, "it needs an Intel GPU, access to /dev/dri, and the driver (libze-intel-gpu1 or intel-level-zero)")
}

// startError explains a call that found no device. ZE_RESULT_ERROR_UNINITIALIZED stands for absent drivers and broken ones alike.
func startError(operation string, status C.ab_status) error {
	err := check(operation, status)
	if status == C.ZE_RESULT_ERROR_UNINITIALIZED {
		return noDevice(err.Error())
	}
	return fmt.Errorf("%v; install matching releases of the driver, its compiler (IGC) and gmmlib, and check access to /dev/dri", err)
}
