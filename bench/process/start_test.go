//go:build linux && cgo

package process_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/testing/gpudouble"
	"github.com/accelbench/accelbench/internal/testing/measuretest"
	"github.com/accelbench/accelbench/internal/worker"
)

func TestMain(m *testing.M) {
	worker.ServeIfChild()
	m.Run()
}

func TestHIPCompilesOnceForAllStartsAndModules(t *testing.T) {
	log := filepath.Join(t.TempDir(), "log")
	drivers := measuretest.Driver(t, gpudouble.Double{ROCm: 6}.Build(t), "DOUBLE_COMPILE_LOG="+log)
	run := measuretest.Run(t, measure.Config{Drivers: drivers, Pattern: "Process/start|Process/growth//cycle=module", Rounds: 3})
	measuretest.Healthy(t, run)
	// The device's control is built once a round, and the two cases may begin together.
	if text, _ := os.ReadFile(log); len(text) == 0 || len(text) > 5*len("compile\n") {
		t.Errorf("three rounds logged %q", text)
	}
}
