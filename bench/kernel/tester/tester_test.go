package tester

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/kernels/kernelgen"
	"github.com/accelbench/accelbench/report/record"
)

// A faultyProcess knows the answers of some kernels, and has a fault for a few of them.
type faultyProcess struct {
	all     []*kernelgen.Kernel
	faults  map[int]string
	built   []int
	damaged bool
}

func (p *faultyProcess) Close() {}

func (p *faultyProcess) Call(data []byte) ([]byte, error) {
	var request Request
	if err := json.Unmarshal(data, &request); err != nil {
		return nil, err
	}
	if request.Program != nil {
		p.built = nil
		for i, k := range p.all {
			if !strings.Contains(request.Program.Text, k.Text()) {
				continue
			}
			if p.built = append(p.built, i); p.faults[i] == "refuse" {
				return json.Marshal(Reply{Error: "no\nway"})
			} else if p.faults[i] == "abort" {
				return nil, errors.New("the worker ended: signal: aborted (core dumped)")
			}
		}
		return json.Marshal(Reply{})
	}
	at := p.built[request.Index]
	switch fault := p.faults[at]; {
	case fault == "crash", p.damaged:
		return nil, errors.New("the worker ended: signal: segmentation fault")
	case fault == "hang":
		return nil, fmt.Errorf("the worker ended: exit status %d", HungStatus)
	case fault == "killed":
		return nil, errors.New("the worker ended: signal: killed, as happens at a memory limit")
	case fault == "wrong":
		p.damaged = true
		return json.Marshal(Reply{Buffers: [][]uint32{p.all[at].Want, kernelgen.Input()}})
	}
	return json.Marshal(Reply{Buffers: [][]uint32{p.all[at].Want}})
}

func outcomes(t *testing.T, together bool, faults map[int]string) (bad map[int]record.Outcome, tried int, err error) {
	all := kernelgen.Series(0, 12)
	tester := &Tester{Together: together, Start: func() (Process, error) { return &faultyProcess{all: all, faults: faults}, nil }}
	bad = map[int]record.Outcome{}
	for i, result := range tester.Test(t.Context(), all) {
		if tried++; result.Outcome != record.OK {
			bad[i] = result.Outcome
		}
	}
	return bad, tried, tester.Err()
}

func TestEachFaultCostsOneKernel(t *testing.T) {
	faults := map[int]string{1: "wrong", 3: "crash", 4: "abort", 7: "hang", 11: "refuse"}
	want := map[int]record.Outcome{1: record.Wrong, 3: record.Crashed, 4: record.Crashed, 7: record.Timeout, 11: record.Failed}
	for _, together := range []bool{true, false} {
		if got, tried, err := outcomes(t, together, faults); !maps.Equal(got, want) || tried != 12 || err != nil {
			t.Errorf("together=%v: %d kernels gave %v, %v; want %v", together, tried, got, err, want)
		}
	}
}

func TestAKilledProcessBlamesNoKernel(t *testing.T) {
	if got, tried, err := outcomes(t, true, map[int]string{2: "killed"}); len(got) > 0 || tried != 2 || err == nil {
		t.Errorf("%d kernels gave %v, %v; want two right ones and an error", tried, got, err)
	}
}
