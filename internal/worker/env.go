//go:build linux && cgo

package worker

import (
	"slices"

	"golang.org/x/sys/unix"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/usage"
	"github.com/accelbench/accelbench/kernels"
	"github.com/accelbench/accelbench/report/record"
)

// A pointEnv is the bench.Env of the point that a worker is running.
type pointEnv struct {
	server   *server
	name     string
	memory   *driver.Memory
	loop     bench.Loop
	handler  bench.Handler
	watched  func() (record.Finding, error)
	cleanups []func() error
	peers    []*peer
	// received are the handles whose descriptors this process must close.
	received []*driver.Handle
}

func (e *pointEnv) Device() driver.Device     { return e.server.device }
func (e *pointEnv) Memory() *driver.Memory    { return e.memory }
func (e *pointEnv) Scratch() string           { return e.server.session.Scratch }
func (e *pointEnv) Cleanup(step func() error) { e.cleanups = append(e.cleanups, step) }

func (e *pointEnv) Startup() usage.Startup { return e.server.startup }

func (e *pointEnv) OpenDevice() (driver.Device, error) {
	return e.server.backend.Open(e.server.session.Index, e.server.session.Options)
}

func (e *pointEnv) Kernel(p *kernels.Program) (driver.Kernel, error) {
	if kernel := e.server.kernels[p]; kernel != nil {
		return kernel, nil
	}
	if err := e.server.session.Plan.Device.CanRun(p); err != nil {
		return nil, err
	}
	kernel, err := e.Device().Build(p, driver.BuildOptions{})
	if err != nil {
		return nil, err
	}
	e.server.kernels[p] = kernel
	return kernel, nil
}

func (e *pointEnv) Peer() (bench.Peer, error) {
	p := e.server.sharedPeer
	if p == nil || p.child == nil {
		var err error
		if p, err = e.server.startPeer(nil); err != nil {
			return nil, err
		}
		p.shared = true
		e.server.sharedPeer = p
	}
	return p, p.begin(e)
}

func (e *pointEnv) NewPeer(env ...string) (bench.Peer, error) {
	p, err := e.server.startPeer(env)
	if err != nil {
		return nil, err
	}
	return p, p.begin(e)
}

// adopt takes ownership of the descriptor in a handle that another process sent.
func (e *pointEnv) adopt(h *driver.Handle) {
	if h != nil && h.FD >= 0 {
		e.received = slices.DeleteFunc(e.received, func(h *driver.Handle) bool { return h.FD < 0 })
		e.received = append(e.received, h)
	}
}

// cleanUp runs every step, and returns the first error.
func (e *pointEnv) cleanUp() (first error) {
	for _, step := range slices.Backward(e.cleanups) {
		if err := step(); first == nil {
			first = err
		}
	}
	for _, h := range e.received {
		if h.FD >= 0 {
			unix.Close(int(h.FD))
		}
	}
	return first
}
