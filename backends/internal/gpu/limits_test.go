//go:build linux && cgo

package gpu_test

import (
	"testing"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/kernels/catalog"
)

func TestLimitsAndPeerAccessAreTold(t *testing.T) {
	for name, known := range map[string]string{"cuda-pcie": "CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS", "rocm6": "hipDeviceAttributeConcurrentManagedAccess"} {
		for fault, peers := range map[string]uint64{"": 1, "lone-devices": 0} {
			t.Setenv("DOUBLE_FAULT", fault)
			limits := doubles[name].devices(t)[0].Limits
			if _, unknown := limits["CU_DEVICE_ATTRIBUTE_MULTICAST_SUPPORTED"]; unknown || limits[known] != 1 || limits[driver.PeerLimit] != peers || limits["total memory"] != 16<<30 {
				t.Errorf("%s with the fault %q has the limits %v", name, fault, limits)
			}
		}
	}
}

func TestOccupancyIsTold(t *testing.T) {
	kernel := get(doubles["cuda-pcie"].open(t).Build(catalog.Sort, driver.BuildOptions{Unoptimized: true}))(t)
	if code := get(kernel.(driver.Profiler).Code())(t); code.Occupancy != 2048/int(catalog.Sort.GroupSize) {
		t.Errorf("got %+v", code)
	}
	must(t, kernel.Close())
}
