//go:build linux && cgo

package vulkan

// #include "state.h"
import "C"

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/internal/offline"
	"github.com/accelbench/accelbench/kernels"
)

// familyVariable makes RADV offer a device of that family, which has a compiler and neither memory nor a working queue.
const familyVariable = "RADV_FORCE_FAMILY"

var familyName = regexp.MustCompile(`^(gfx1\d{3}|(navi|vega|polaris)\d\d)$`)

// offlineAdapter starts RADV for the target.
func (b *backend) offlineAdapter(options driver.Options) (*C.abvk_adapter, error) {
	if !familyName.MatchString(options.Target) {
		return nil, driver.Unsupported("Vulkan compiles for RADV's families, such as navi21 or gfx1100, not for " + options.Target)
	}
	family := strings.ToUpper(options.Target)
	library := radvFor(family, options.Library)
	if library == "" {
		return nil, driver.Unsupported("there is no RADV that compiles for " + options.Target + " without a GPU; it is in mesa-vulkan-drivers")
	}
	os.Setenv(familyVariable, family)
	all, err := b.enumerate(library)
	for i := range all {
		if a := &all[i]; bool(a.computes) && strings.Contains(text(a.properties.deviceName), family) {
			return a, nil
		}
	}
	if err == nil {
		err = driver.Unsupported(fmt.Sprintf("%s offers no device for %s", library, options.Target))
	}
	return nil, err
}

// radvFor returns the chosen or installed RADV whose file names the family, or "". RADV aborts on one that it does not know.
func radvFor(family, chosen string) string {
	libraries := []string{chosen}
	if chosen == "" {
		libraries = nil
		for _, file := range installedManifests() {
			if library, _ := libraryOf(file); strings.Contains(filepath.Base(library), "radeon") {
				libraries = append(libraries, library)
			}
		}
	}
	for _, library := range libraries {
		code, _ := os.ReadFile(library)
		if bytes.Contains(code, []byte(familyVariable+"\x00")) && bytes.Contains(code, []byte(family+"\x00")) {
			return library
		}
	}
	return ""
}

func describeOffline(a *C.abvk_adapter, target string) driver.Info {
	info := describe(a)
	return driver.Info{
		Device:   offline.Identify(info.Backend, target, info.Driver, info.Version),
		Features: info.Features, SPIRV: info.SPIRV, CacheVariables: info.CacheVariables,
	}
}

func (b *backend) openOffline(index int, options driver.Options) (driver.Device, error) {
	if index != 0 {
		return nil, fmt.Errorf("there is no Vulkan device %d: an offline compiler has one", index)
	}
	adapter, err := b.offlineAdapter(options)
	if err != nil {
		return nil, err
	}
	d, err := open(adapter, describeOffline(adapter, options.Target))
	if err != nil {
		return nil, err
	}
	return compiler{d}, nil
}

// A compiler is a device that only builds.
type compiler struct{ device *device }

func (c compiler) Info() driver.Info                          { return c.device.info }
func (c compiler) Memory(name string) (*driver.Memory, error) { return c.device.Memory(name) }

func (c compiler) Build(p *kernels.Program, options driver.BuildOptions) (driver.Kernel, error) {
	return c.device.Build(p, options)
}

// Close does not wait for the device, which would crash RADV.
func (c compiler) Close() error {
	c.device.destroy()
	return nil
}
