//go:build linux && cgo

// Package planted gives tests the host backend with a fault in its C table. Importing
// it registers the backend "planted", which has a device only under Config.
package planted

/*
#cgo CFLAGS: -O2 -Wall -Wextra -Wno-unused-parameter -I${SRCDIR}/../../../../backends/driver
#include <stdlib.h>

#include "ops.h"

ab_ops *ab_plant(const ab_ops *table, const char *fault);
*/
import "C"

import (
	"fmt"
	"os"
	"unsafe"

	"github.com/accelbench/accelbench/backends"
	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/internal/measure"
)

const (
	name     = "planted"
	variable = "ACCELBENCH_PLANTED_TABLE"
	// CrashOnLoad is a fault beside those that faults.c names.
	CrashOnLoad = "crash-on-load"
)

// Config selects benchmarks of a backend that has the named fault.
func Config(fault, pattern string) measure.Config {
	d := measure.System
	d.Env = []string{variable + "=" + fault}
	return measure.Config{Drivers: []measure.Driver{d}, Backends: []string{name}, Pattern: pattern}
}

func init() {
	host, err := backends.Named("host")
	if err != nil {
		panic(err)
	}
	backends.Register(backend{host})
}

type backend struct{ driver.Backend }

func (backend) Name() string                           { return name }
func (backend) Locate(string) (driver.Selection, bool) { return driver.Selection{}, false }

func (b backend) Devices(options driver.Options) ([]driver.Info, error) {
	switch os.Getenv(variable) {
	case "":
		return nil, driver.Unsupported("no fault is planted")
	case CrashOnLoad:
		C.abort()
	}
	devices, err := b.Backend.Devices(options)
	for i := range devices {
		devices[i].Backend = name
	}
	return devices, err
}

func (b backend) Open(index int, options driver.Options) (driver.Device, error) {
	d, err := b.Backend.Open(index, options)
	return device{d}, err
}

type device struct{ driver.Device }

func (d device) Memory(kind string) (*driver.Memory, error) {
	real, err := d.Device.Memory(kind)
	if err != nil {
		return nil, err
	}
	fault := C.CString(os.Getenv(variable))
	defer C.free(unsafe.Pointer(fault))
	memory := *real
	if memory.Ops = unsafe.Pointer(C.ab_plant((*C.ab_ops)(real.Ops), fault)); memory.Ops == nil {
		return nil, fmt.Errorf("no fault is named %q", os.Getenv(variable))
	}
	return &memory, nil
}
