//go:build linux && cgo

package vulkan_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/testing/measuretest"
	"github.com/accelbench/accelbench/internal/testing/testenv"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
)

// These tests meet implementations of Vulkan that are not lavapipe.

func fromChromium(t *testing.T, name string) string {
	return testenv.SystemFile(t, "/usr/lib/chromium/"+name, "chromium")
}

func TestSwiftShader(t *testing.T) {
	config := configFor(t, fromChromium(t, "vk_swiftshader_icd.json"))
	if !testenv.Full() {
		config.Pattern = "IPC/(export|compare|open)|Alloc/aligned//exportable/touch=yes|Launch|Copy|Kernel/(reduce|scan|sort)"
	}
	run := measuretest.Run(t, config)
	measuretest.Healthy(t, run)
	wantSharedMemory(t, run)
	if f := measuretest.Finding(t, run, "Kernel/reduce/backend=vulkan/shape=shuffle/check=result"); f.Status != record.Pass {
		t.Errorf("got %+v", f)
	}
}

// Khronos' mock driver accepts every call and executes nothing.
func TestNoWorkPassesOnTheMockDriver(t *testing.T) {
	// These use the host alone.
	noWork := []string{"Atomic/op/", "IPC/compare/"}
	config := configFor(t, fromChromium(t, "libVkICD_mock_icd.so"))
	if config.Plan.Full = testenv.Full(); !testenv.Full() {
		config.Pattern = "Launch|Copy|Process|Kernel/sort"
	}
	run := measuretest.Run(t, config)
	claimsWork := func(name string) bool {
		return !harness.Owns(name) && !slices.ContainsFunc(noWork, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	}
	for _, r := range run.Results {
		if r.Outcome == record.OK && claimsWork(r.Name) {
			t.Errorf("%s is ok", r.Name)
		}
	}
	for _, f := range run.Findings {
		if f.Status == record.Pass && claimsWork(f.Name) {
			t.Errorf("%s passes: %s", f.Name, f.Value)
		}
	}
	if r := measuretest.Result(t, run, "Launch/event/backend=vulkan/streams=1"); r.Outcome != record.Wrong {
		t.Errorf("%s is %s: %s", r.Name, r.Outcome, r.Reason)
	}
}

func TestRADVCompilesWithoutAGPU(t *testing.T) {
	config := configFor(t, testenv.SystemFile(t, "/usr/share/vulkan/icd.d/radeon_icd*.json", "mesa-vulkan-drivers"))
	config.Targets, config.Pattern = []string{"navi21"}, "Kernel/(matmul|fft)"
	if testenv.Full() {
		config.Pattern = ""
	}
	run := measuretest.Run(t, config)
	measuretest.Healthy(t, run)
	got := map[string]float64{}
	for _, r := range run.Results {
		if r.Name == "Kernel/matmul/backend=vulkan/target=navi21/count=code" && r.Outcome == record.OK {
			got[r.Unit] = r.Samples[0]
		}
	}
	// Each work-item holds 16 sums.
	if _, told := got["spill-bytes"]; !told || got["registers"] < 16 || got["registers"] > 256 || got["text-bytes"] < 256 || got["occupancy"] < 1 {
		t.Errorf("the matrix product's code is %v", got)
	}
	// RADV would abort on these.
	for _, target := range []string{"navi99", "sm_90"} {
		config.Targets = []string{target}
		if _, err := measure.Plan(t.Context(), config); err == nil || !strings.Contains(err.Error(), "cannot compile for --target "+target) {
			t.Errorf("%s: got %v", target, err)
		}
	}
}

// Chromium's validation layer is new enough for the newer lavapipe. It reports only by printing.
func TestSynchronizationValidationFindsNothingInAnyCase(t *testing.T) {
	testenv.NeedFull(t)
	const layer = "VK_LAYER_KHRONOS_validation"
	folder := t.TempDir()
	manifest := fmt.Sprintf(`{"file_format_version": "1.2.0", "layer": {"name": %q, "type": "GLOBAL", "library_path": %q,
		"api_version": "1.4.0", "implementation_version": "1", "description": ""}}`, layer, fromChromium(t, "libVkLayer_khronos_validation.so"))
	if err := os.WriteFile(filepath.Join(folder, "layer.json"), []byte(manifest), 0o644); err != nil {
		t.Fatal(err)
	}
	env := []string{
		"VK_LAYER_PATH=" + folder, "VK_INSTANCE_LAYERS=" + layer, "VK_LAYER_VALIDATE_SYNC=1",
		"VK_LAYER_SYNCVAL_SHADER_ACCESSES_HEURISTIC=1", // or it ignores what kernels read and write
		"VK_LAYER_OBJECT_LIFETIME=0",                   // since Alloc/crowded leaves its buffers to the exit
	}
	printed := func(pattern string, more ...string) string {
		config := configFor(t, testenv.Prefix(t, "lavapipe-26.2.3"))
		config.Drivers[0].Env, config.Pattern = append(more, env...), pattern
		for _, f := range measuretest.Run(t, config).Findings {
			if f.Name == harness.OutputFinding("vulkan") {
				return f.Value
			}
		}
		return ""
	}
	if got := printed("Launch/chain", "LD_PRELOAD="+testenv.SharedLibrary(t, "libnobarriers.so", "testdata/nobarriers.c")); !strings.Contains(got, "SYNC-HAZARD") {
		t.Fatalf("without barriers, the layer printed %q", got)
	}
	if got := printed(""); got != "" {
		t.Errorf("the layer printed:\n%s", got)
	}
}
