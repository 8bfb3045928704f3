//go:build linux && cgo

package vulkan

// #include "state.h"
import "C"

import (
	"errors"
	"time"

	"github.com/accelbench/accelbench/backends/driver"
)

func (k *kernel) Time(memory *driver.Memory, buffer *driver.Buffer, groups uint32, args [4]uint32) (time.Duration, error) {
	if _, err := k.Bind(memory, buffer, groups); err != nil {
		return 0, err
	}
	var nanoseconds C.double
	err := check("timed launch", C.abvk_time(k.device.c, k.c, (*C.uint32_t)(&args[0]), &nanoseconds))
	return time.Duration(nanoseconds), err
}

// Code builds a second pipeline, because one that captures statistics may bypass the driver's caches.
func (k *kernel) Code() (driver.Code, error) {
	if !k.device.c.adapter.has_statistics {
		return driver.Code{}, driver.Unsupported("the driver has no VK_KHR_pipeline_executable_properties")
	}
	twin, err := k.device.build(k.program, k.options, C.VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR)
	if err != nil {
		return driver.Code{}, err
	}
	all := make([]C.VkPipelineExecutableStatisticKHR, 64)
	count := C.uint32_t(len(all))
	if err := errors.Join(check("read statistics", C.abvk_statistics(k.device.c, twin.c, &all[0], &count)), twin.Close()); err != nil {
		return driver.Code{}, err
	}
	statistics := map[string]int{}
	for _, s := range all[:count] {
		if s.format == C.VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_INT64_KHR || s.format == C.VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR {
			statistics[text(s.name)] = int(s.value)
		}
	}
	return codeFrom(statistics), nil
}

// codeFrom knows the names that RADV, ANV, NVK, AMDVLK and NVIDIA's driver give their statistics. Vulkan prescribes none.
func codeFrom(statistics map[string]int) driver.Code {
	first := func(names ...string) int {
		for _, name := range names {
			if value, ok := statistics[name]; ok {
				return value
			}
		}
		return driver.Untold
	}
	return driver.Code{
		Bytes:      first("Code size", "Code Size", "Binary Size"),
		Registers:  first("VGPRs", "numUsedVgprs", "Register Count", "GRF registers", "Number of GPRs"),
		SpillBytes: first("Scratch size", "Scratch Memory Size", "scratchMemUsageInBytes", "SLM size", "SLM Size"),
		Occupancy:  max(first("Subgroups per SIMD", "Max warps/SM"), 0),
	}
}
