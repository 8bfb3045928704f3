//go:build linux && cgo

package trace

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/internal/testing/testenv"
)

func TestAProfileChargesTheLibraryThatAskedForTheTime(t *testing.T) {
	for _, framePointers := range []string{"-fomit-frame-pointer", "-fno-omit-frame-pointer"} {
		library := testenv.SharedLibrary(t, "libbusy.so", "-s", "-DLIBRARY", framePointers, "testdata/busy.c")
		program := filepath.Join(t.TempDir(), "busy")
		if output, err := testenv.CC("-pthread", framePointers, "-o", program, "testdata/busy.c", library); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		cmd := exec.Command("sh", "-c", `"$0"; exit $?`, program)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		p := NewProfiler()
		defer p.Close()
		stop := p.Watch(cmd.Process.Pid)
		if err := cmd.Wait(); err != nil && runtime.GOARCH == "amd64" {
			t.Errorf("sampling disturbed the program: %v", err)
		}
		activities, err := stop()
		if err != nil {
			t.Skip(err)
		}
		var dozing, spinning, rest float64
		for a, seconds := range activities {
			switch {
			case a.Library == "libbusy.so" && a.Symbol == "doze → usleep" && a.Waiting:
				dozing += seconds
			case a.Library == "libbusy.so" && strings.HasPrefix(a.Symbol, "spin → …") && !a.Waiting:
				spinning += seconds
			case a.Waiting && !strings.HasPrefix(a.Symbol, "await_nothing"):
				rest += seconds
			}
		}
		// Any of the ten threads that only wait for the others would have had more than both.
		if dozing < 0.1 || spinning < 0.1 || rest > dozing+spinning {
			t.Errorf("%s: %v", framePointers, activities)
		}
	}
}
