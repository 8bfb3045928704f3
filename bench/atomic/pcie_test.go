//go:build linux && cgo

package atomic

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/host"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/casetest"
	"github.com/accelbench/accelbench/kernels"
	"github.com/accelbench/accelbench/kernels/catalog"
	"github.com/accelbench/accelbench/report/record"
)

// cardEnv plays a GPU across a bus. Its kernels are written in Go, and each of their steps is slow.
type cardEnv struct{ sharingEnv }

type card struct{ driver.Device }

func (c card) Info() driver.Info {
	info := c.Device.Info()
	info.Software = false
	return info
}

func (e cardEnv) Device() driver.Device { return card{e.Real} }

func (e cardEnv) Kernel(p *kernels.Program) (driver.Kernel, error) {
	return &slowKernel{program: p}, nil
}

type slowKernel struct {
	driver.Kernel
	program *kernels.Program
	running sync.WaitGroup
}

func (k *slowKernel) Launch(_ *driver.Memory, b *driver.Buffer, _ uint32, args [4]uint32) error {
	words := unsafe.Slice((*uint32)(b.Host), b.Size/4)
	area := unsafe.Slice((*byte)(unsafe.Pointer(&words[shareArea])), 2*bytesEach)
	step := func(turn uint32) {
		switch found := atomic.LoadUint32(&words[shareResult]); {
		case k.program == catalog.OddBytes:
			area[2*(turn%bytesEach)+1] = byte(turn/bytesEach + 1)
			atomic.StoreUint32(&words[shareProgress], turn+1)
		case turn == haystack:
			atomic.StoreUint32(&words[shareProgress], 1)
		case turn < haystack && words[shareArea+turn] == args[1]:
			words[shareArea+haystack+found] = turn
			atomic.StoreUint32(&words[shareResult], found+1)
		}
	}
	latency := map[*kernels.Program]time.Duration{catalog.OddBytes: 50 * time.Microsecond, catalog.Publish: 4 * time.Microsecond}[k.program]
	k.running.Add(1)
	go func() {
		defer k.running.Done()
		atomic.StoreUint32(&words[handshakeStarted], 1)
		for turn := uint32(0); turn < args[0] && atomic.LoadUint32(&words[handshakeAbort]) == 0; turn++ {
			for start := time.Now(); time.Since(start) < latency; {
			}
			step(turn)
		}
		atomic.StoreUint32(&words[handshakeEnded], 1)
	}()
	return nil
}

func (k *slowKernel) Wait() error {
	k.running.Wait()
	return nil
}

func TestChecksConcludeAcrossASlowBus(t *testing.T) {
	if runtime.NumCPU() < 2 {
		t.Skip("host and device need a CPU each")
	}
	for _, check := range []string{"bytes", "publish"} {
		env := cardEnv{sharingEnv{Env: casetest.New(t, host.New()).At("Atomic/consistency check=" + check)}}
		for {
			start := time.Now()
			got, err := env.Point.Check(env)
			if got.Status == record.Pass {
				break
			}
			if err != nil || !got.Inconclusive {
				t.Fatalf("%s: got %+v, error %v", check, got, err)
			}
			tryAgain(t, start, got)
		}
	}
}

func TestLostFailsOnlyWhatIsPromised(t *testing.T) {
	overPCIe := sharingFault{before: func(_ []uint32, args *[4]uint32) { args[2] = 1 }, promised: []string{"add", "exchange", "cas"}}
	expectSharing(t, "Atomic/lost op=xor/width=32", overPCIe, record.Info, "only add, exchange, cas are promised")
	expectSharing(t, "Atomic/lost op=add/width=32", overPCIe, record.Fail, "expected each atomic add")
}

func TestHostAtomicsNeedOnlyVisibleMemory(t *testing.T) {
	for _, has := range [][]driver.Capability{{driver.HostVisible}, {driver.HostVisible, driver.Coherent}} {
		env := casetest.New(t, host.New())
		env.Plan.Device.Memories = []driver.MemoryInfo{{Name: "device"}, {Name: "pinned", Has: has}}
		points := env.PointsOf("Atomic/op")
		if len(points) != len(atomicOps) || slices.ContainsFunc(points, func(p bench.Point) bool { return p.Unsupported != nil || p.Memory != "pinned" }) {
			t.Errorf("with %q the points are %+v", has, points)
		}
	}
}
