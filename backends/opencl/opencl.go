//go:build linux && cgo

// Package opencl is the backend for any OpenCL driver that the ICD loader finds.
//
// Its names are no promise: other programs reach it through backends.Named.
package opencl

// #include "opencl.h"
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/internal/signals"
	"github.com/accelbench/accelbench/backends/internal/startup"
)

const backendName = "opencl"

// New returns the backend named "opencl".
func New() driver.Backend { return backend{} }

type backend struct{}

func (backend) Name() string { return backendName }

func (backend) EnvPrefixes() []string {
	return strings.Fields("OCL_ OPENCL_ POCL_ CL_CONFIG_ RUSTICL_")
}

// Devices lists GPUs first, then accelerators, then CPUs.
func (backend) Devices(options driver.Options) (infos []driver.Info, err error) {
	defer restoreSignals(signals.Save(), &err)
	found, err := enumerate(options)
	for _, id := range found {
		d := id.describe()
		if !options.Brief {
			d.describeLimits()
		}
		infos = append(infos, d.Info)
	}
	if err == nil {
		startup.NoteMissingGPU(infos, installedDrivers)
	}
	return infos, err
}

// Open makes a context and an in-order queue on the device.
func (backend) Open(index int, options driver.Options) (_ driver.Device, err error) {
	defer restoreSignals(signals.Save(), &err)
	found, err := enumerate(options)
	if err != nil {
		return nil, err
	}
	if index < 0 || index >= len(found) {
		return nil, fmt.Errorf("there is no OpenCL device %d; choose from 0 to %d", index, len(found)-1)
	}
	return open(found[index])
}

func enumerate(options driver.Options) ([]deviceID, error) {
	if err := load(options); err != nil {
		return nil, err
	}
	const remedy = "install a driver (Debian: pocl-opencl-icd), or name one with --driver"
	const repair = "reinstall the driver, and reboot if its kernel module was upgraded"
	var platforms [64]C.ab_cl_platform
	var count C.uint32_t
	switch status := C.clGetPlatformIDs(C.uint32_t(len(platforms)), &platforms[0], &count); {
	case status == C.CL_PLATFORM_NOT_FOUND_KHR:
		return nil, installedDrivers().NoDevice(check("clGetPlatformIDs", status).Error(), remedy)
	case status != 0:
		return nil, fmt.Errorf("%w; %s", check("clGetPlatformIDs", status), repair)
	case count == 0:
		return nil, installedDrivers().NoDevice("the loader lists no platform", remedy)
	}
	var found []deviceID
	var empty []string
	broken := false
	for _, platform := range platforms[:min(int(count), len(platforms))] {
		ids, err := devicesOf(platform)
		if found = append(found, ids...); err != nil {
			empty = append(empty, fmt.Sprintf("%s: %v", deviceID{platform: platform}.platformInfo(C.CL_PLATFORM_NAME).text(), err))
			broken = broken || !errors.Is(err, errors.ErrUnsupported)
		}
	}
	if len(found) == 0 {
		why := fmt.Sprintf("no platform has a device (%s)", strings.Join(empty, "; "))
		if broken {
			return nil, fmt.Errorf("%s; %s", why, repair)
		}
		return nil, installedDrivers().NoDevice(why, remedy)
	}
	driverOwnsFaults = driverOwnsFaults || slices.ContainsFunc(found, deviceID.migratesOnFaults)
	// Loaders differ in their order, and some follow the order of a folder's entries.
	rank := func(id deviceID) int { return slices.Index([]string{"gpu", "accelerator", "cpu"}, id.kind()) }
	slices.SortStableFunc(found, func(a, b deviceID) int {
		return cmp.Or(rank(a)-rank(b), strings.Compare(a.platformInfo(C.CL_PLATFORM_NAME).text(), b.platformInfo(C.CL_PLATFORM_NAME).text()))
	})
	return found, nil
}

// devicesOf returns an unsupported error for a platform that works and has no device.
func devicesOf(platform C.ab_cl_platform) ([]deviceID, error) {
	var count C.uint32_t
	switch status := C.clGetDeviceIDs(platform, C.CL_DEVICE_TYPE_ALL, 0, nil, &count); {
	case status == C.CL_DEVICE_NOT_FOUND:
		return nil, driver.Unsupported(check("clGetDeviceIDs", status).Error())
	case status != 0:
		return nil, check("clGetDeviceIDs", status)
	case count == 0:
		return nil, driver.Unsupported("it lists none")
	}
	devices := make([]C.ab_cl_device, count)
	if err := check("clGetDeviceIDs", C.clGetDeviceIDs(platform, C.CL_DEVICE_TYPE_ALL, count, &devices[0], nil)); err != nil {
		return nil, err
	}
	var ids []deviceID
	for _, device := range devices {
		ids = append(ids, deviceID{platform, device})
	}
	return ids, nil
}
