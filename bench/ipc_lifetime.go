//go:build linux && cgo

package bench

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/report/record"
)

func init() {
	Register(Case{
		Case:    record.Case{Name: "IPC/lifetime", Version: 1},
		Summary: "what stays held after many handles come and go; opening in the exporter; opening after free",
		Points: func(plan Plan) []Point {
			return plan.eachKind(driver.Exportable, true, absentCheck, func(m driver.MemoryInfo) []Point {
				return []Point{
					{Keys: "check=held", Check: checkHeld, Peer: accountedOpener, Unsupported: plan.fits(m, leakPhases*leakCycles, ipcSize), Alone: true},
					{Keys: "check=exporter", Check: askPeer, Peer: selfOpener},
					{Keys: "check=freed", Check: checkOpenAfterFree, Peer: lateOpener, Unsupported: m.Need(driver.OpenAfterFree)},
				}
			})
		},
	})
}

// A leak grows in every phase. A pool that fills once, or another job on the device, does not.
const leakPhases, leakCycles = 3, 32

// holdings are the amounts that a leak would raise.
type holdings [3]int64

var holdingKinds = [len(holdings{})]struct {
	name string
	// perCycle is what one leaked buffer adds.
	perCycle int64
}{{"descriptors", 1}, {"bytes of address space", ipcSize}, {"bytes of device memory", ipcSize}}

func processHoldings() (h holdings, err error) {
	descriptors, err := os.ReadDir("/proc/self/fd")
	if err != nil {
		return h, err
	}
	statm, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return h, err
	}
	var pages int64
	_, err = fmt.Sscan(string(statm), &pages)
	return holdings{int64(len(descriptors)), pages * int64(os.Getpagesize())}, err
}

// bothHoldings adds up this process's, the peer's and the device's.
func bothHoldings(m *driver.Memory, peer Peer) (holdings, error) {
	h, err := processHoldings()
	if err != nil {
		return h, err
	}
	theirs, err := peer.Call(Message{Op: "holdings"})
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

func accountedOpener(env Env) (Handler, error) {
	open, err := opener(env)
	return func(message Message) (Message, error) {
		if message.Op != "holdings" {
			return open(message)
		}
		h, err := processHoldings()
		return Message{Words: []uint64{uint64(h[0]), uint64(h[1])}}, err
	}, err
}

func checkHeld(env Env) (record.Finding, error) {
	m := env.Memory()
	cycle, err := firstOpenLoop(env, ipcSize)
	if err != nil {
		return record.Finding{}, err
	}
	peer, err := env.Peer()
	if err != nil {
		return record.Finding{}, err
	}
	before, err := bothHoldings(m, peer)
	least := holdings{math.MaxInt64, math.MaxInt64, math.MaxInt64}
	for phase := 0; phase < leakPhases && err == nil; phase++ {
		var after holdings
		if _, err = cycle(leakCycles); err == nil {
			after, err = bothHoldings(m, peer)
		}
		for i := range least {
			least[i] = min(least[i], after[i]-before[i])
		}
		before = after
	}
	if err != nil {
		return record.Finding{}, err
	}
	for i, kind := range holdingKinds {
		if least[i] >= kind.perCycle*leakCycles/2 {
			return record.Finding{Status: record.Fail, Value: "leaks " + kind.name, Detail: fmt.Sprintf(
				"expected export, open, close and free of %s to leave nothing, and each cycle left %.0f %s",
				sizeName(ipcSize), float64(least[i])/leakCycles, kind.name)}, nil
		}
	}
	finding := record.Finding{Status: record.Pass, Value: "no leak of descriptors, address space or device memory",
		Detail: fmt.Sprintf("%d cycles of %s", leakPhases*leakCycles, sizeName(ipcSize))}
	if m.Available == nil {
		finding.Value = "no leak of descriptors or address space"
		if !env.Device().Info().Software {
			finding.Detail += "; device memory was not checked, since the driver does not say how much is free"
		}
	}
	return finding, nil
}

func selfOpener(env Env) (Handler, error) {
	m := env.Memory()
	s, err := shareUntilEnd(env, ipcSize)
	return func(Message) (Message, error) {
		opened, err := m.Open(s.handle)
		if err != nil {
			return refused(err), nil
		}
		return Message{Op: "opens"}, cmp.Or(offerIn(s.message("", 0)).verify(m, opened), m.Close(opened))
	}, err
}

// checkOpenAfterFree accepts a refusal and the old bytes, but not a later buffer's.
func checkOpenAfterFree(env Env) (record.Finding, error) {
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
	answer, err := peer.Call(Message{})
	if errors.Is(err, ErrWrong) {
		return record.Finding{Status: record.Fail, Value: "opens other memory",
			Detail: "expected a freed buffer's handle to be refused or to show its old bytes, and it showed others"}, nil
	}
	return record.Finding{Status: record.Pass, Value: answer.Op, Detail: string(answer.Data)}, err
}

func lateOpener(env Env) (Handler, error) {
	m := env.Memory()
	var held offer
	return func(message Message) (Message, error) {
		if message.Op == "hold" {
			held = offerIn(message)
			return Message{}, nil
		}
		opened, err := m.Open(held.handle)
		if err != nil {
			return refused(err), nil
		}
		return Message{Op: "keeps the old bytes"}, cmp.Or(held.verify(m, opened), m.Close(opened))
	}, nil
}
