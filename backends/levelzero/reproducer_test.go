//go:build linux && cgo

package levelzero_test

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/accelbench/accelbench/backends/levelzero"
	"github.com/accelbench/accelbench/internal/explain"
	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/testing/measuretest"
	"github.com/accelbench/accelbench/internal/testing/testenv"
)

func TestReproducersPassOnTheDouble(t *testing.T) {
	testenv.NeedFull(t)
	job, err := measure.Plan(t.Context(), measure.Config{
		Drivers:  measuretest.Driver(t, levelzero.BuildDouble(t), levelzero.StrictEnv(levelzero.NewerLoader(t), "put")...),
		Backends: []string{"levelzero"}, Device: "0", Pattern: "^(Alloc|IPC|Launch|Copy)$", SkipSoak: true,
	})
	if err != nil {
		t.Fatal(err)
	}
	defer job.Close()
	ran := 0
	for _, name := range job.Names() {
		switch result, err := explain.Reproduce(t.Context(), job, name, filepath.Join(t.TempDir(), "ticket")); {
		case errors.Is(err, errors.ErrUnsupported):
		case err != nil:
			t.Fatal(err)
		case result.NotBuilt != "" || result.Runs[0].Exit != 0:
			t.Errorf("%s: %+v", name, result)
		default:
			ran++
		}
	}
	if t.Logf("%d passed", ran); ran == 0 {
		t.Error("no reproducer passed")
	}
}
