//go:build linux && cgo

package backends_test

import (
	"bytes"
	"errors"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/levelzero"
	"github.com/accelbench/accelbench/backends/opencl"
	"github.com/accelbench/accelbench/internal/testing/testenv"
	"github.com/accelbench/accelbench/kernels"
	"github.com/accelbench/accelbench/kernels/catalog"
)

// These tests hold our calls against Intel's real GPU driver, in the mode in which it needs no GPU
// and writes its commands to a file. Everything is checked as on a card, but nothing is executed.

const simulationKey = "SetCommandStreamReceiver"

// onSimulator runs a test in a process of its own, in an empty folder, with limits on time and on the size of files.
// It passes the simulated device, and the same device opened as if it were a card.
func onSimulator(t *testing.T, backend driver.Backend, test func(t *testing.T, simulated, card driver.Device), env ...string) {
	path := map[string]string{"levelzero": "/usr/lib/*/libze_intel_gpu.so.1", "opencl": "/etc/OpenCL/vendors/intel.icd"}[backend.Name()]
	selection, ok := backend.Locate(testenv.SystemFile(t, path, "intel-opencl-icd"))
	if !ok {
		t.Fatalf("%s is no driver", path)
	}
	// Without a layout, the simulated device has no hardware threads, and so takes no kernel.
	env = slices.Concat(selection.Env, []string{"NEOReadDebugKeys=1", simulationKey + "=1", "HardwareInfoOverride=8x4x8"}, env)
	if !testenv.InChild(t, env...) {
		return
	}
	t.Chdir(t.TempDir())
	check(t, unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 256 << 20, Max: 256 << 20}))
	defer time.AfterFunc(3*time.Minute, func() { panic("the simulated driver hangs") }).Stop()
	runtime.LockOSThread()
	simulated, err := backend.Open(0, driver.Options{})
	check(t, err)
	// The driver has read its keys by now.
	check(t, os.Unsetenv(simulationKey))
	card, err := backend.Open(0, driver.Options{})
	check(t, err)
	test(t, simulated, card)
	check(t, errors.Join(card.Close(), simulated.Close()))
}

func TestIntelsDriverInSimulation(t *testing.T) {
	for _, backend := range []driver.Backend{levelzero.New(), opencl.New()} {
		for product, largestGroup := range map[string]uint64{"pvc": 1024, "dg2": 512} {
			t.Run(backend.Name()+" on "+product, func(t *testing.T) {
				if product != "pvc" {
					testenv.NeedFull(t)
				}
				onSimulator(t, backend, func(t *testing.T, simulated, card driver.Device) {
					checkSimulatorIsNoGPU(t, simulated)
					info := card.Info()
					if info.Type != "gpu" || !strings.HasPrefix(info.ID, "8086:") || slices.Contains(info.Features, kernels.Float64) != (product == "pvc") ||
						info.Accuracy["float32"].Source != "OpenCL's full profile" || len(info.Memories) < 3 ||
						backend.Name() == "opencl" && info.Memories[0].Name != "buffer" {
						t.Errorf("the card is %+v", info)
					}
					listed, err := backend.Devices(driver.Options{})
					if check(t, err); len(listed[0].Extensions) < 5 || listed[0].Limits["maxTotalGroupSize"]+listed[0].Limits["CL_DEVICE_MAX_WORK_GROUP_SIZE"] != largestGroup {
						t.Errorf("the driver says of itself: %v, %q", listed[0].Limits, listed[0].Extensions)
					}
					for _, m := range info.Memories {
						checkSimulatedMemory(t, card, m.Name)
					}
					checkSimulatedBuilds(t, card)
				}, "ProductFamilyOverride="+product)
			})
		}
	}
}

func checkSimulatorIsNoGPU(t *testing.T, d driver.Device) {
	info := d.Info()
	if info.Type != "simulator" || !info.Software || !strings.Contains(info.Name, "simulated") || !strings.Contains(info.Details["simulation"], simulationKey) {
		t.Errorf("the simulator is described as %+v", info.Device)
	}
	m, err := d.Memory(info.Memories[0].Name)
	check(t, err)
	k, err := d.Build(catalog.Conformance.Plain, driver.BuildOptions{})
	check(t, err)
	b, err := m.Alloc(4096, 0)
	check(t, err)
	if err := k.Launch(m, b, 1, [4]uint32{}); !errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), "simulation mode") {
		t.Errorf("a launch gives %v", err)
	}
	if driver.OpsOf(d).Need(driver.Streams) == nil {
		t.Error("the simulator offers streams")
	}
	check(t, errors.Join(k.Close(), m.Free(b)))
}

func checkSimulatedMemory(t *testing.T, d driver.Device, name string) {
	m, err := d.Memory(name)
	check(t, err)
	if m.Need(driver.Coherent) == nil {
		t.Errorf("%s memory is shared with a running kernel, which the docs deny of Intel's GPUs", name)
	}
	var ids []uint64
	for _, size := range []uint64{1, 4096, 1 << 20} {
		b, err := m.Alloc(size, 64)
		check(t, err)
		if b.Address%64 != 0 {
			t.Errorf("%s memory is at %#x", name, b.Address)
		}
		if known, err := m.Query(b.Address + size - 1); m.Need(driver.Queryable) == nil && (err != nil || !known) {
			t.Errorf("a query of %s memory gives %v, %v", name, known, err)
		}
		if ops := driver.OpsOf(d); m.Need(driver.Identified) == nil {
			id, err := ops.BufferID(b.Address + size - 1)
			base, whole, rangeErr := ops.AddressRange(b.Address + size - 1)
			if check(t, errors.Join(err, rangeErr)); slices.Contains(ids, id) || base != b.Address || whole < size {
				t.Errorf("%d bytes at %#x have the id %d after %v, and the range %#x+%d", size, b.Address, id, ids, base, whole)
			}
			ids = append(ids, id)
		}
		check(t, m.Free(b))
	}
}

func checkSimulatedBuilds(t *testing.T, d driver.Device) {
	const value = "\x78\x56\x34\x12"
	for _, constants := range [][]driver.Constant{nil, {{ID: 7, Size: 4, Bits: 0x12345678}}} {
		k, err := d.Build(catalog.Conformance.Constants, driver.BuildOptions{Constants: constants})
		check(t, err)
		binary, err := k.Binary()
		if check(t, errors.Join(err, k.Close())); bytes.Contains(binary, []byte(value)) != (constants != nil) {
			t.Errorf("with the constants %v, the code has the wrong value", constants)
		}
	}
	unoptimized, err := d.Build(catalog.Conformance.Plain, driver.BuildOptions{Unoptimized: true})
	check(t, err)
	check(t, unoptimized.Close())
	programs := []*kernels.Program{catalog.PingPong, catalog.Arithmetic.Float32}
	if testenv.Full() {
		programs = slices.DeleteFunc(slices.Clone(kernels.All()), func(p *kernels.Program) bool { return p.Text != "" })
	}
	for _, p := range programs {
		switch k, err := d.Build(p, driver.BuildOptions{}); {
		case err == nil:
			check(t, k.Close())
		case strings.Contains(err.Error(), "requires __opencl_c_images support"):
			t.Logf("%s: the compiler rejects its own header, as Debian 12's does for all OpenCL C 3.0 on a device without images", p.Name)
		case d.Info().CanRun(p) == nil:
			t.Errorf("%s: %v", p.Name, err)
		}
	}
}

// Level Zero's commands are accepted, as far as that shows without waiting for an event, which nothing would signal.
func TestIntelsDriverTakesOurCommands(t *testing.T) {
	onSimulator(t, levelzero.New(), func(t *testing.T, _, card driver.Device) {
		m, err := card.Memory("device")
		check(t, err)
		k, err := card.Build(catalog.Conformance.Plain, driver.BuildOptions{})
		check(t, err)
		b, err := m.Alloc(4096, 0)
		check(t, err)
		check(t, errors.Join(m.Write(b, 0, make([]byte, 64)), k.Launch(m, b, 1, [4]uint32{}), k.Wait()))
		if code, err := k.(driver.Profiler).Code(); err != nil || code.SpillBytes != 0 || code.Occupancy == 0 {
			t.Errorf("the code is %+v, error %v", code, err)
		}
		ops := driver.OpsOf(card)
		bound, err := ops.Bind(k, m, b, 1)
		check(t, err)
		stream, err := ops.NewStream()
		check(t, err)
		event, err := ops.NewEvent()
		check(t, err)
		graph, err := stream.NewGraph(bound, make([][4]uint32, 3))
		check(t, err)
		check(t, errors.Join(graph.Launch(), stream.Wait(), graph.Close(), stream.Launch(bound, [4]uint32{}), stream.Launch(bound, [4]uint32{}), event.Record(stream)))
		pinned, err := ops.AllocPinned(64)
		check(t, err)
		copier, err := ops.NewStream()
		check(t, err)
		check(t, errors.Join(copier.Copy(pinned, m.Place(b), 64), copier.Copy(m.Place(b), pinned, 64)))
		check(t, errors.Join(copier.Close(), stream.Close(), event.Close(), ops.FreePinned(pinned), k.Close(), m.Free(b)))
	}, "ProductFamilyOverride=pvc")
}

func TestNoHandleForABufferOnTwoTiles(t *testing.T) {
	onSimulator(t, levelzero.New(), func(t *testing.T, _, card driver.Device) {
		if err := card.Info().Memories[0].Need(driver.Exportable); err == nil || !strings.Contains(err.Error(), "split over 2 tiles") {
			t.Errorf("got %v", err)
		}
	}, "ProductFamilyOverride=pvc", "CreateMultipleSubDevices=2", "ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE")
}
