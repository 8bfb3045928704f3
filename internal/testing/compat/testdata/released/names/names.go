//go:build linux && cgo

// Package names uses each Go name that the release's docs show and its examples do not. It is only compiled.
package names

import (
	"io"
	"testing"
	"time"
	"unsafe"

	"github.com/accelbench/accelbench/backends"
	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/drivertest"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/kernels"
	"github.com/accelbench/accelbench/report"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

// docs/development.md
var _ = bench.Point{
	Count: func(bench.Env) ([]bench.Metric, error) { return nil, driver.Unsupported("reason") },
	Check: func(bench.Env) (record.Finding, error) { return record.Finding{}, nil },
}

// docs/development.md. Outside code both implements and calls these, so none may gain or lose a method.
type (
	backend interface {
		Name() string
		Locate(string) (driver.Selection, bool)
		Devices(driver.Options) ([]driver.Info, error)
		Open(int, driver.Options) (driver.Device, error)
	}
	device interface {
		Info() driver.Info
		Memory(string) (*driver.Memory, error)
		Build(*kernels.Program, driver.BuildOptions) (driver.Kernel, error)
		Close() error
	}
	kernel interface {
		Launch(*driver.Memory, *driver.Buffer, uint32, [4]uint32) error
		Wait() error
		Binary() ([]byte, error)
		Close() error
	}
	envReader         interface{ EnvPrefixes() []string }
	neighborOpener    interface{ OpenNeighbor() (driver.Device, error) }
	deviceOpsProvider interface {
		DeviceOps() (unsafe.Pointer, func(int64) error)
	}
	binder interface {
		Bind(*driver.Memory, *driver.Buffer, uint32) (unsafe.Pointer, error)
	}
	profiler interface {
		Time(*driver.Memory, *driver.Buffer, uint32, [4]uint32) (time.Duration, error)
		Code() (driver.Code, error)
	}
)

var (
	_ backend           = driver.Backend(backend(nil))
	_ device            = driver.Device(device(nil))
	_ kernel            = driver.Kernel(kernel(nil))
	_ envReader         = driver.EnvReader(envReader(nil))
	_ neighborOpener    = driver.NeighborOpener(neighborOpener(nil))
	_ deviceOpsProvider = driver.DeviceOpsProvider(deviceOpsProvider(nil))
	_ binder            = driver.Binder(binder(nil))
	_ profiler          = driver.Profiler(profiler(nil))
)

func _(t *testing.T, b backend, d device, group driver.Group) error {
	backends.Register(b)
	drivertest.Run(t, b, driver.Options{})
	_ = driver.Info{Memories: []driver.MemoryInfo{}, Accuracy: d.Info().Accuracy}
	_ = driver.NeighborOpens
	return driver.OpsOf(d).Need(group)
}

// kernels/src/README.md
func _() (driver.Device, error) {
	p := kernels.Register(kernels.Program{
		Needs: []kernels.Feature{kernels.Atomics32, kernels.SubGroups}, NoContraction: true,
		Forms: map[kernels.Format][]byte{kernels.PTX: nil, kernels.OpenCLSPIRV: nil, kernels.VulkanSPIRV: nil},
	})
	var _ string = p.Source(kernels.GLSL) + p.Source(kernels.OpenCL)
	cuda, _ := backends.Named("cuda")
	return cuda.Open(0, driver.Options{Target: "compute_70"})
}

// docs/development.md
func _(w io.Writer) {
	_ = []*record.Writer{record.NewWriter(w, record.Header{}), record.NewTestWriter(w, record.Header{})}
	runs, _, _ := record.Load("results", nil)
	var run *record.Run = runs[0]
	var _ []record.Result = run.Results
	_, _ = run.Yardsticks, record.Case{Tradeoff: record.Tradeoff{}}
}

// docs/development.md, with the two plain ways to get a Report.
func _(w io.Writer, runs []*record.Run) []error {
	var results *report.Report = report.Results(runs)
	gate, err := report.Compare(runs, runs, verdict.Options{})
	return []error{err, results.WriteScreen(w, 40, 100), gate.Write(w, report.Text)}
}
