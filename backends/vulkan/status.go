//go:build linux && cgo

package vulkan

// #include "state.h"
import "C"

import (
	"errors"
	"fmt"
	"syscall"

	"github.com/accelbench/accelbench/backends/driver"
)

var resultNames = map[int64]string{
	C.VK_INCOMPLETE:                    "VK_INCOMPLETE",
	C.VK_ERROR_OUT_OF_HOST_MEMORY:      "VK_ERROR_OUT_OF_HOST_MEMORY",
	C.VK_ERROR_OUT_OF_DEVICE_MEMORY:    "VK_ERROR_OUT_OF_DEVICE_MEMORY",
	C.VK_ERROR_INITIALIZATION_FAILED:   "VK_ERROR_INITIALIZATION_FAILED",
	C.VK_ERROR_DEVICE_LOST:             "VK_ERROR_DEVICE_LOST",
	C.VK_ERROR_MEMORY_MAP_FAILED:       "VK_ERROR_MEMORY_MAP_FAILED",
	C.VK_ERROR_LAYER_NOT_PRESENT:       "VK_ERROR_LAYER_NOT_PRESENT",
	C.VK_ERROR_EXTENSION_NOT_PRESENT:   "VK_ERROR_EXTENSION_NOT_PRESENT",
	C.VK_ERROR_FEATURE_NOT_PRESENT:     "VK_ERROR_FEATURE_NOT_PRESENT",
	C.VK_ERROR_INCOMPATIBLE_DRIVER:     "VK_ERROR_INCOMPATIBLE_DRIVER",
	C.VK_ERROR_TOO_MANY_OBJECTS:        "VK_ERROR_TOO_MANY_OBJECTS",
	C.VK_ERROR_FRAGMENTED_POOL:         "VK_ERROR_FRAGMENTED_POOL",
	C.VK_ERROR_UNKNOWN:                 "VK_ERROR_UNKNOWN",
	C.VK_ERROR_VALIDATION_FAILED_EXT:   "VK_ERROR_VALIDATION_FAILED_EXT",
	C.VK_ERROR_OUT_OF_POOL_MEMORY:      "VK_ERROR_OUT_OF_POOL_MEMORY",
	C.VK_ERROR_INVALID_EXTERNAL_HANDLE: "VK_ERROR_INVALID_EXTERNAL_HANDLE",
}

var refusals = map[int64]string{
	C.ABVK_BAD_SIZE:             "Vulkan allows sizes from 1 to the device's maxMemoryAllocationSize",
	C.ABVK_BAD_ALIGNMENT:        "Vulkan has no way to ask for that alignment",
	C.ABVK_TOO_MANY_ALLOCATIONS: "the device's maxMemoryAllocationCount is reached",
	C.ABVK_NO_MEMORY_TYPE:       "the device has no memory type for such a buffer",
	C.ABVK_INTERIOR_EXPORT:      "Vulkan exports whole allocations only",
	C.ABVK_FOREIGN_HANDLE:       "the handle is from another device or driver",
	C.ABVK_BAD_IMPORT_RANGE:     "the range does not meet the device's rules for importing host memory",
	C.ABVK_LAUNCH_TOO_LARGE:     "the launch exceeds the device's maxStorageBufferRange or maxComputeWorkGroupCount",
}

func explain(status int64) error {
	if name, ok := resultNames[status]; ok {
		return errors.New(name)
	}
	if reason, ok := refusals[status]; ok {
		return driver.Unsupported(reason)
	}
	if status > C.ABVK_ERRNO {
		return syscall.Errno(status - C.ABVK_ERRNO)
	}
	return fmt.Errorf("VkResult %d", status)
}

func check(operation string, status C.ab_status) error {
	if status == 0 {
		return nil
	}
	return fmt.Errorf("%s: %w", operation, explain(int64(status)))
}
