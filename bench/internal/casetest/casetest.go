//go:build linux && cgo

// Package casetest runs a point in a test's own process, with faults planted.
package casetest

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/dispatch"
	"github.com/accelbench/accelbench/kernels"
	"github.com/accelbench/accelbench/report/record"
)

// A Env is an Env on a real device, into whose builds and launches a test can inject faults.
// Its peers live in the test's own process.
type Env struct {
	Real driver.Device
	T    *testing.T
	Plan bench.Plan
	// Build may change the options, and returns the program to build.
	Build func(*kernels.Program, *driver.BuildOptions) *kernels.Program
	// Launch may change the arguments, and says whether the launch happens.
	Launch func(inPeer bool, args *[4]uint32) bool
	// Binary, if set, stands for every kernel's compiled form.
	Binary []byte

	folder string
	Point  bench.Point
	inPeer bool
	// Peers holds the variables of each new peer.
	Peers *[][]string
}

func New(t *testing.T, backend driver.Backend) Env {
	device, err := backend.Open(0, driver.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { device.Close() })
	return Env{Real: device, T: t, Plan: bench.Plan{Device: device.Info(), Repeats: 2}, folder: t.TempDir(), Peers: new([][]string)}
}

func (e Env) PointsOf(caseName string) []bench.Point {
	cases := bench.Cases()
	return cases[slices.IndexFunc(cases, func(c bench.Case) bool { return c.Name == caseName })].Points(e.Plan)
}

// At returns the Env of a point, such as "Repro/sum type=float32/order=fixed".
func (e Env) At(name string) Env {
	caseName, keys, _ := strings.Cut(name, " ")
	points := e.PointsOf(caseName)
	at := slices.IndexFunc(points, func(p bench.Point) bool { return p.Keys == keys })
	if at < 0 {
		e.T.Fatalf("there is no point %s", name)
	}
	e.Point = points[at]
	return e
}

func (e Env) Expect(name string, status record.Status, value string) record.Finding {
	e.T.Helper()
	e = e.At(name)
	got, err := e.Point.Check(e)
	if err != nil || got.Status != status || !strings.HasPrefix(got.Value, value) {
		e.T.Errorf("%s: got %s, %q (%s), error %v; want %s, %q", name, got.Status, got.Value, got.Detail, err, status, value)
	}
	return got
}

// Measure runs the point once, whatever its kind.
func (e Env) Measure(name string) (err error) {
	switch e = e.At(name); {
	case e.Point.Check != nil:
		_, err = e.Point.Check(e)
	case e.Point.Count != nil:
		_, err = e.Point.Count(e)
	default:
		var loop bench.Loop
		if loop, err = e.Point.Time(e); err == nil {
			_, err = loop(1)
		}
	}
	return err
}

func (e Env) ExpectWrong(name string) {
	e.T.Helper()
	if err := e.Measure(name); !errors.Is(err, bench.ErrWrong) {
		e.T.Errorf("%s: got %v, want a wrong result", name, err)
	}
}

func (e Env) Device() driver.Device  { return faultyDevice{e.Real, e} }
func (e Env) Memory() *driver.Memory { return nil }
func (e Env) Scratch() string        { return e.folder }

func (e Env) Kernel(p *kernels.Program) (driver.Kernel, error) {
	return dispatch.Build(e, p, driver.BuildOptions{})
}

func (e Env) Cleanup(step func() error) {
	e.T.Cleanup(func() {
		if err := step(); err != nil {
			e.T.Error(err)
		}
	})
}

func (e Env) Peer() (bench.Peer, error) {
	e.inPeer = true
	handler, err := e.Point.Peer(e)
	return localPeer(handler), err
}

func (e Env) NewPeer(variables ...string) (bench.Peer, error) {
	*e.Peers = append(*e.Peers, variables)
	return e.Peer()
}

type localPeer bench.Handler

func (p localPeer) Call(m bench.Message) (bench.Message, error) { return p(m) }
func (p localPeer) Close() error                                { return nil }

type faultyDevice struct {
	driver.Device
	env Env
}

func (d faultyDevice) Info() driver.Info { return d.env.Plan.Device }

func (d faultyDevice) Build(p *kernels.Program, options driver.BuildOptions) (driver.Kernel, error) {
	if d.env.Build != nil {
		p = d.env.Build(p, &options)
	}
	kernel, err := d.Device.Build(p, options)
	return &faultyKernel{Kernel: kernel, env: d.env}, err
}

type faultyKernel struct {
	driver.Kernel
	env     Env
	dropped bool
}

func (k *faultyKernel) Launch(memory *driver.Memory, buffer *driver.Buffer, groups uint32, args [4]uint32) error {
	if k.dropped = k.env.Launch != nil && !k.env.Launch(k.env.inPeer, &args); k.dropped {
		return nil
	}
	return k.Kernel.Launch(memory, buffer, groups, args)
}

func (k *faultyKernel) Wait() error {
	if k.dropped {
		return nil
	}
	return k.Kernel.Wait()
}

func (k *faultyKernel) Binary() ([]byte, error) {
	if k.env.Binary != nil {
		return k.env.Binary, nil
	}
	return k.Kernel.Binary()
}
