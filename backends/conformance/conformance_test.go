//go:build linux && cgo

package conformance

import (
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/accelbench/accelbench/backends/conformance/internal/plant"
	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/host"
	"github.com/accelbench/accelbench/backends/internal/dl"
	"github.com/accelbench/accelbench/internal/testing/testenv"
	"github.com/accelbench/accelbench/kernels"
)

// faulty is the host backend with faults planted.
type faulty struct {
	driver.Backend
	driver.Device
	info   func(*driver.Info)
	shm    func(*driver.Memory)
	kernel func(driver.Kernel) driver.Kernel
}

func (f faulty) Open(index int, options driver.Options) (_ driver.Device, err error) {
	f.Device, err = f.Backend.Open(index, options)
	return f, err
}

func (f faulty) Info() driver.Info {
	info := f.Device.Info()
	if f.info != nil {
		f.info(&info)
	}
	return info
}

func (f faulty) Memory(name string) (*driver.Memory, error) {
	m, err := f.Device.Memory(name)
	if name != "shm" || f.shm == nil {
		return m, err
	}
	changed := *m
	f.shm(&changed)
	return &changed, nil
}

func (f faulty) Build(p *kernels.Program, options driver.BuildOptions) (driver.Kernel, error) {
	k, err := f.Device.Build(p, options)
	if err == nil && f.kernel != nil {
		k = f.kernel(k)
	}
	return k, err
}

// extraGroup launches too many work-items of the one program whose buffer has room for them.
type extraGroup struct{ driver.Kernel }

func (k extraGroup) Launch(m *driver.Memory, b *driver.Buffer, groups uint32, args [4]uint32) error {
	if b.Size == uint64(len(plainTest().before)) {
		groups++
	}
	return k.Kernel.Launch(m, b, groups, args)
}

// unflushed starts its kernel only when it is waited for.
type unflushed struct {
	driver.Kernel
	launch func() error
}

func (k *unflushed) Launch(m *driver.Memory, b *driver.Buffer, groups uint32, args [4]uint32) error {
	k.launch = func() error { return k.Kernel.Launch(m, b, groups, args) }
	return nil
}

func (k *unflushed) Wait() error {
	if err := k.launch(); err != nil {
		return err
	}
	return k.Kernel.Wait()
}

// blocking runs its kernel to the end inside Launch.
type blocking struct{ driver.Kernel }

func (k blocking) Launch(m *driver.Memory, b *driver.Buffer, groups uint32, args [4]uint32) error {
	args[0] = min(args[0], 1000)
	if err := k.Kernel.Launch(m, b, groups, args); err != nil {
		return err
	}
	return k.Kernel.Wait()
}

// violations checks a variant of the host backend, whose handles the exporter itself can open.
func violations(t *testing.T, backend driver.Backend, timeout time.Duration) []string {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	device, err := backend.Open(0, driver.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer device.Close()
	ask := func(r Request) ([]byte, error) { return Answer(device, r) }
	return check(Subject{Backend: backend, Device: device, Ask: ask, Empty: t.TempDir(), Sanitized: testenv.Sanitized()}, timeout)
}

func expectViolations(t *testing.T, f faulty, wants ...string) {
	t.Helper()
	f.Backend = host.New()
	found := violations(t, f, 100*time.Millisecond)
	for _, want := range wants {
		if !slices.ContainsFunc(found, func(v string) bool { return strings.Contains(v, want) }) {
			t.Errorf("no violation says %q among %q", want, found)
		}
	}
}

func TestFaultsInTheTableAreCaught(t *testing.T) {
	faults, err := dl.Open(testenv.SharedLibrary(t, "faults.so", "testdata/faults.c"))
	if err != nil {
		t.Fatal(err)
	}
	for fault, want := range map[string]string{
		"ignores_alignment":    "is no multiple of 2097152",
		"ignores_offset":       "what was written is not read back",
		"equates_handles":      "a freed buffer and its successor compare as 0",
		"orders_one_way":       "two buffers compare as 1 and, swapped, as 1",
		"exports_base":         "does not see the exporter's bytes from offset 4352",
		"opens_copy":           "does not see what a second process wrote",
		"claims_every_pointer": "a query of foreign memory answers true",
		"lacks_close":          `"IPC handles" is advertised without`,
	} {
		t.Run(fault, func(t *testing.T) {
			expectViolations(t, faulty{shm: func(m *driver.Memory) { m.Ops = plant.In(m.Ops, faults.Lookup(fault)) }}, want)
		})
	}
}

func TestEveryFalseClaimIsReported(t *testing.T) {
	expectViolations(t, faulty{info: func(i *driver.Info) {
		i.Type, i.Version = "gpu", ""
		i.Features = []kernels.Feature{kernels.Atomics32, kernels.Constants}
	}}, "a software device", "Version is empty", "kernel conform_constant: the device has no", "kernel conform_float64: got <nil>")
}

func TestFaultsInKernelsAreCaught(t *testing.T) {
	for want, fault := range map[string]func(driver.Kernel) driver.Kernel{
		"its output is wrong":           func(k driver.Kernel) driver.Kernel { return extraGroup{k} },
		"not seen to start before Wait": func(k driver.Kernel) driver.Kernel { return &unflushed{Kernel: k} },
		"never met the running kernel":  func(k driver.Kernel) driver.Kernel { return blocking{k} },
	} {
		t.Run(want, func(t *testing.T) { expectViolations(t, faulty{kernel: fault}, want) })
	}
}

func TestALostAdditionIsCaught(t *testing.T) {
	var w words
	turns := 0
	verify := contend(&w, func() bool { turns++; return turns <= 10 })
	w[data+line].Store(1) // the device says that it added once
	if _, err := verify(); err == nil || !strings.Contains(err.Error(), "10 additions by the host and 1 by the device came to 10") {
		t.Errorf("got %v", err)
	}
}
