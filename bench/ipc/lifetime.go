//go:build linux && cgo

package ipc

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/family"
	"github.com/accelbench/accelbench/bench/internal/grid"
	"github.com/accelbench/accelbench/bench/internal/mem"
	"github.com/accelbench/accelbench/bench/internal/peers"
	"github.com/accelbench/accelbench/bench/usage"
	"github.com/accelbench/accelbench/report/record"
)

func init() {
	family.Register("IPC/lifetime", "releasing shared memory", "what stays held after many handles come and go; opening in the exporter; opening after free",
		grid.ChecksOn(driver.Exportable, lifetimePoints))
}

func lifetimePoints(plan bench.Plan, m driver.MemoryInfo) []bench.Point {
	return []bench.Point{
		{Keys: "check=held", Check: checkHeld, Peer: usageOpener, Unsupported: grid.Fits(plan, m, leakPhases*leakCycles, ipcSize), Alone: true},
		{Keys: "check=exporter", Check: peers.Ask, Peer: selfOpener},
		{Keys: "check=freed", Check: checkOpenAfterFree, Peer: lateOpener, Unsupported: m.Need(driver.OpenAfterFree)},
	}
}

const leakPhases, leakCycles = 3, 32

// A resourceUsage gives the amount in use of each resource that can leak.
type resourceUsage [3]int64

var resources = [len(resourceUsage{})]struct {
	name string
	// perCycle is what one leaked buffer adds.
	perCycle int64
}{{"descriptors", 1}, {"bytes of address space", ipcSize}, {"bytes of device memory", ipcSize}}

func processUsage() (resourceUsage, error) {
	held, err := usage.Of(os.Getpid())
	return resourceUsage{held.Descriptors, held.AddressSpace}, err
}

// totalUsage adds up what this process, the peer and the device have in use.
func totalUsage(m *driver.Memory, peer bench.Peer) (resourceUsage, error) {
	h, err := processUsage()
	if err != nil {
		return h, err
	}
	theirs, err := peer.Call(bench.Message{Op: "usage"})
	for i, amount := range theirs.Words {
		h[i] += int64(amount)
	}
	if err == nil && m.Available != nil {
		var free uint64
		free, err = m.Available()
		h[2] = -int64(free)
	}
	return h, err
}

// usageOpener is an opener that also reports its own resource usage.
func usageOpener(env bench.Env) (bench.Handler, error) {
	open, err := opener(env)
	return func(message bench.Message) (bench.Message, error) {
		if message.Op != "usage" {
			return open(message)
		}
		h, err := processUsage()
		return bench.Message{Words: []uint64{uint64(h[0]), uint64(h[1])}}, err
	}, err
}

func checkHeld(env bench.Env) (record.Finding, error) {
	m := env.Memory()
	cycle, err := firstOpenLoop(env, ipcSize)
	if err != nil {
		return record.Finding{}, err
	}
	peer, err := env.Peer()
	if err != nil {
		return record.Finding{}, err
	}
	var readings [len(resources)]usage.Readings
	sawOtherMemory := false
	for phase := 0; phase <= leakPhases && err == nil; phase++ {
		// Phase 0 only takes the first reading.
		for i := 0; phase > 0 && i < leakCycles && err == nil; i++ {
			// A driver that keeps what it has opened shows both faults, and the leak is the question here.
			if _, err = cycle(1); errors.Is(err, bench.ErrWrong) {
				sawOtherMemory, err = true, nil
			}
		}
		var after resourceUsage
		if err == nil {
			after, err = totalUsage(m, peer)
		}
		for i, amount := range after {
			readings[i] = append(readings[i], amount)
		}
	}
	if err != nil {
		return record.Finding{}, err
	}
	for i, kind := range resources {
		if readings[i].Leaks(kind.perCycle * leakCycles / 2) {
			left := float64(readings[i].Growth()) / (leakPhases * leakCycles)
			return record.Finding{Status: record.Fail, Value: "leaks " + kind.name, Amount: left, Detail: fmt.Sprintf(
				"expected export, open, close and free of %s to leave nothing, and each cycle left %.0f %s",
				mem.SizeName(ipcSize), left, kind.name)}, nil
		}
	}
	if sawOtherMemory {
		return opensOtherMemory(), nil
	}
	finding := record.Finding{Status: record.Pass, Value: "no leak of descriptors, address space or device memory",
		Detail: fmt.Sprintf("%d cycles of %s", leakPhases*leakCycles, mem.SizeName(ipcSize))}
	if m.Available == nil {
		finding.Value = "no leak of descriptors or address space"
		if !env.Device().Info().Software {
			finding.Detail += "; device memory was not checked, since the driver does not say how much is free"
		}
	}
	return finding, nil
}

// tryOpen opens a handle that the driver may refuse. If it opens, its bytes must be right, and the answer is success.
func tryOpen(m *driver.Memory, r receivedBuffer, success string) (bench.Message, error) {
	opened, err := m.Open(r.handle)
	if err != nil {
		return peers.Refused(err), nil
	}
	return bench.Message{Op: success}, cmp.Or(r.verify(m, opened), m.Close(opened))
}

// selfOpener is a peer that opens a handle which it exported itself.
func selfOpener(env bench.Env) (bench.Handler, error) {
	s, err := shareUntilEnd(env, ipcSize)
	return func(bench.Message) (bench.Message, error) {
		return tryOpen(env.Memory(), receivedIn(s.message("", 0)), "opens")
	}, err
}

// checkOpenAfterFree accepts a refusal and the old bytes, but not a later buffer's.
func checkOpenAfterFree(env bench.Env) (record.Finding, error) {
	s, err := shareUntilEnd(env, ipcSize)
	if err != nil {
		return record.Finding{}, err
	}
	peer, err := env.Peer()
	if err == nil {
		_, err = peer.Call(s.message("hold", 0))
	}
	if err == nil {
		_, _, err = exportSuccessor(env, s)
	}
	if err != nil {
		return record.Finding{}, err
	}
	answer, err := peer.Call(bench.Message{})
	if errors.Is(err, bench.ErrWrong) {
		return record.Finding{Status: record.Fail, Value: "opens other memory",
			Detail: "expected a freed buffer's handle to be refused or to show its old bytes, and it showed others"}, nil
	}
	return record.Finding{Status: record.Pass, Value: answer.Op, Detail: string(answer.Data)}, err
}

// lateOpener is a peer that receives a handle in one message and opens it on the next.
func lateOpener(env bench.Env) (bench.Handler, error) {
	var held receivedBuffer
	return func(message bench.Message) (bench.Message, error) {
		if message.Op == "hold" {
			held = receivedIn(message)
			return bench.Message{}, nil
		}
		return tryOpen(env.Memory(), held, "keeps the old bytes")
	}, nil
}
