//go:build linux && cgo

package vulkan

import (
	"testing"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/drivertest"
	"github.com/accelbench/accelbench/internal/testenv"
)

func systemManifest(t *testing.T) string {
	return testenv.SystemFile(t, "/usr/share/vulkan/icd.d/lvp_icd*.json", "mesa-vulkan-drivers")
}

func locate(t *testing.T, path string) driver.Selection {
	t.Helper()
	selection, ok := New().Locate(path)
	if !ok {
		t.Fatalf("found no driver in %s", path)
	}
	return selection
}

func onBothLavapipes(t *testing.T, test func(t *testing.T, path string)) {
	t.Run("system", func(t *testing.T) { test(t, systemManifest(t)) })
	t.Run("26.2.3", func(t *testing.T) { test(t, testenv.Prefix(t, "lavapipe-26.2.3")) })
}

func TestConformance(t *testing.T) {
	onBothLavapipes(t, func(t *testing.T, path string) {
		if selection := locate(t, path); testenv.InChild(t, selection.Env...) {
			drivertest.Run(t, New(), driver.Options{Library: selection.Library})
		}
	})
}
