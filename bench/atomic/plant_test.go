//go:build linux && cgo

package atomic

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/host"
	"github.com/accelbench/accelbench/bench/internal/casetest"
	"github.com/accelbench/accelbench/internal/testing/testenv"
	"github.com/accelbench/accelbench/kernels"
	"github.com/accelbench/accelbench/report/record"
)

// A sharingFault stands between a check and the host backend's kernel.
type sharingFault struct {
	// before and after may change the buffer, ahead of the launch and once it has ended.
	before func(words []uint32, args *[4]uint32)
	after  func(words []uint32, args [4]uint32)
	// InTurn runs the kernel to its end before the host may go on.
	inTurn bool
	// promised replaces the memory's SharedOps.
	promised []string
}

type faultedKernel struct {
	driver.Kernel
	sharingFault
	words []uint32
	args  [4]uint32
}

func (k *faultedKernel) Launch(m *driver.Memory, b *driver.Buffer, groups uint32, args [4]uint32) error {
	k.words, k.args = unsafe.Slice((*uint32)(b.Host), b.Size/4), args
	if k.before != nil {
		k.before(k.words, &args)
	}
	if k.inTurn {
		args[0] = 2 * haystack
		defer k.Kernel.Wait()
	}
	return k.Kernel.Launch(m, b, groups, args)
}

func (k *faultedKernel) Wait() error {
	err := k.Kernel.Wait()
	if k.after != nil {
		k.after(k.words, k.args)
	}
	return err
}

type sharingEnv struct {
	casetest.Env
	fault sharingFault
}

func (e sharingEnv) Memory() *driver.Memory {
	m, _ := e.Real.Memory(e.Point.Memory)
	limited := *m
	limited.SharedOps = e.fault.promised
	return &limited
}

func (e sharingEnv) Kernel(p *kernels.Program) (driver.Kernel, error) {
	k, err := e.Env.Kernel(p)
	return &faultedKernel{Kernel: k, sharingFault: e.fault}, err
}

// patience is the time that all the tests together may lose to a crowded machine.
var patience = 2 * time.Minute

// tryAgain charges a try that could not tell. Once the patience is spent, it ends the test.
func tryAgain(t *testing.T, start time.Time, got record.Finding) {
	t.Helper()
	if patience -= time.Since(start); patience < 0 {
		testenv.Missing(t, "a machine with two idle CPUs", got.Detail)
	}
}

// expectSharing repeats a check for as long as a crowded machine keeps it from the answer.
func expectSharing(t *testing.T, point string, fault sharingFault, status record.Status, detail string) {
	t.Helper()
	if runtime.NumCPU() < 2 {
		t.Skip("host and device need a CPU each")
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	env := sharingEnv{casetest.New(t, host.New()).At(point), fault}
	for {
		start := time.Now()
		overlapTimeout = 100 * time.Millisecond
		got, err := env.Point.Check(env)
		if err == nil && got.Status == status && got.Inconclusive == (status == record.NotChecked) && strings.Contains(got.Detail, detail) {
			return
		}
		if err != nil || !got.Inconclusive {
			t.Errorf("%s: got %+v, error %v; want %s with %q", point, got, err, status, detail)
			return
		}
		tryAgain(t, start, got)
	}
}

func TestSharingChecksPassOnlyWithOverlap(t *testing.T) {
	env := casetest.New(t, host.New())
	for _, name := range []string{"Atomic/lost", "Atomic/consistency", "Atomic/message"} {
		for _, p := range env.PointsOf(name) {
			expectSharing(t, name+" "+p.Keys, sharingFault{}, record.Pass, "")
			if p.Keys != "check=lists" && (name != "Atomic/lost" || p.Keys == "op=add/width=32") {
				expectSharing(t, name+" "+p.Keys, sharingFault{inTurn: true}, record.NotChecked, "kernel 0 times")
			}
		}
	}
}

func TestLostCatchesEveryNonAtomicOperation(t *testing.T) {
	nonAtomic := sharingFault{before: func(_ []uint32, args *[4]uint32) { args[2] = 1 }}
	for _, op := range updateNames {
		for _, width := range []int{32, 64} {
			expectSharing(t, fmt.Sprintf("Atomic/lost op=%s/width=%d", op, width), nonAtomic, record.Fail, "expected each atomic "+op)
		}
	}
}

func TestLostCannotTellIfItsControlLosesNothing(t *testing.T) {
	alwaysAtomic := sharingFault{before: func(_ []uint32, args *[4]uint32) { args[2] = 0 }}
	expectSharing(t, "Atomic/lost op=add/width=32", alwaysAtomic, record.NotChecked, "lost nothing either")
}

func TestSharingChecksCatchPlantedFaults(t *testing.T) {
	before := func(change func([]uint32, *[4]uint32)) sharingFault { return sharingFault{before: change} }
	after := func(change func([]uint32)) sharingFault {
		return sharingFault{after: func(w []uint32, _ [4]uint32) { change(w) }}
	}
	// inChain changes the first node of a chain, given its bin.
	inChain := func(change func(head *uint32, node []uint32)) sharingFault {
		return after(func(w []uint32) {
			if head := &w[shareArea]; *head != 0 {
				change(head, w[shareArea+4+2**head:])
			}
		})
	}
	const consistency, hash = "Atomic/consistency check=", "Atomic/consistency check=hash/bins=4"
	for _, c := range []struct {
		point, detail string
		fault         sharingFault
	}{
		{consistency + "bytes", "expected byte 0 to keep", after(func(w []uint32) { w[shareArea] ^= 1 })},
		{consistency + "bytes", "expected byte 1 to keep", after(func(w []uint32) { w[shareArea] ^= 1 << 8 })},
		{consistency + "bytes", "found 1 overwritten", before(func(w []uint32, _ *[4]uint32) { w[shareArea] = 9 << 8 })},
		{hash, "in all", inChain(func(head *uint32, node []uint32) { *head = node[1] })},
		{hash, "found it again", inChain(func(head *uint32, node []uint32) { node[1] = *head })},
		{hash, "with key", inChain(func(_ *uint32, node []uint32) { node[0] = 0 })},
		{hash, "only inserted items", inChain(func(_ *uint32, node []uint32) { node[1] = 1 << 30 })},
		{consistency + "publish", "had published 0", before(func(_ []uint32, args *[4]uint32) { args[1] = 99 })},
		{consistency + "publish", "visible with their count", before(func(w []uint32, _ *[4]uint32) {
			slices.Reverse(w[shareArea:][:haystack]) // as many finds, in other places
		})},
		{consistency + "lists", "along the host's list 3", before(func(w []uint32, _ *[4]uint32) { w[2*3]++ })},
		{consistency + "lists", "the device's list 5", sharingFault{after: func(w []uint32, args [4]uint32) { w[2*5+1] += args[0] * listNodes }}},
		{"Atomic/message ", "after acquiring it read", before(func(_ []uint32, args *[4]uint32) { args[1]++ })},
		{"Atomic/message ", "after acquiring the host read", sharingFault{
			before: func(_ []uint32, args *[4]uint32) { args[1]++ },
			after:  func(w []uint32, _ [4]uint32) { w[shareResult] = 0 },
		}},
	} {
		expectSharing(t, c.point, c.fault, record.Fail, c.detail)
	}
}

// scopedDevice advertises scopes, and builds with any but the broken one.
type scopedDevice struct {
	driver.Device
	broken string
}

func (d scopedDevice) Build(p *kernels.Program, options driver.BuildOptions) (driver.Kernel, error) {
	if options.Scope == d.broken || d.broken == "all" {
		return nil, errors.New("build failed\nerror: /tmp/cache/x.cl:3:9 <Spelling=<command line>:1:9>: no such scope\nerror: more")
	}
	return d.Device.Build(p, driver.BuildOptions{})
}

func TestScopeFailsOnlyTheScopeThatDoesNotCompile(t *testing.T) {
	env := casetest.New(t, host.New())
	env.Plan.Device.Scopes, env.Real = []string{"near", "far"}, scopedDevice{env.Real, "far"}
	env.Expect("Atomic/scope scope=near", record.Pass, "compiles")
	if f := env.Expect("Atomic/scope scope=far", record.Fail, "does not compile"); !strings.HasSuffix(f.Detail, "the compiler said: no such scope") {
		t.Errorf("the detail is %q", f.Detail)
	}
	env.Real = scopedDevice{env.Real, "all"}
	if env.Measure("Atomic/scope scope=far") == nil {
		t.Error("a compiler that builds nothing was blamed on the scope")
	}
}
