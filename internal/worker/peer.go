//go:build linux && cgo

package worker

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/internal/explain/trace"
	"github.com/accelbench/accelbench/report/record"
)

// inherited is the environment as it was before any driver could change it.
var inherited = os.Environ()

// A peer is a worker started by a worker. Unless it is a member it has no time limit of its own, because
// the limit on that worker covers it and ends them both.
type peer struct {
	child *process // nil once ended
	// shared is set for a peer that stays running after its point ends.
	shared bool
	// point is the point that it is serving, or nil.
	point *pointEnv
	// marker is in force in the peer during each call, and used adds up what those calls used.
	marker trace.Marker
	used   trace.Usage
}

func (s *server) startPeer(env []string) (*peer, error) {
	return startPeer(s.session, env, time.Time{})
}

func startPeer(session Session, env []string, deadline time.Time) (*peer, error) {
	child, err := spawn(roleWorker, slices.Concat(inherited, env), os.Stderr, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL})
	if err != nil {
		return nil, err
	}
	p := &peer{child: child}
	child.deadline = deadline
	if _, err := p.do(request{Op: opOpen, Session: &session}); err != nil {
		p.stop()
		return nil, err
	}
	return p, nil
}

func (p *peer) do(req request) (reply, error) {
	if p.child == nil {
		return reply{}, errors.New("the peer has ended")
	}
	rep, err := p.child.exchange(req)
	if err != nil {
		rep.Fault = connectionFault("second process", err, p.child.kill())
		p.child = nil
	}
	if rep.Fault != nil {
		return reply{}, rep.Fault
	}
	return rep, nil
}

func (p *peer) begin(point *pointEnv) error {
	if p.point == point {
		return nil
	}
	p.point, point.peers = point, append(point.peers, p)
	point.Cleanup(p.Close)
	_, err := p.do(request{Op: opBeginPeer, Point: point.name})
	return err
}

func (p *peer) Call(m bench.Message) (bench.Message, error) {
	rep, err := p.do(request{Op: opCall, Message: &m, Batch: BatchPlan{Marker: p.marker}})
	p.used.Add(rep.Batch.Usage)
	if err != nil {
		return bench.Message{}, err
	}
	if rep.Message == nil {
		return bench.Message{}, errors.New("the peer's reply holds no message")
	}
	p.point.adopt(rep.Message.Handle)
	return *rep.Message, nil
}

func (p *peer) Close() error {
	if p.child == nil || p.point == nil {
		return nil
	}
	p.point = nil
	_, err := p.do(request{Op: opEnd})
	if !p.shared {
		return cmp.Or(err, p.stop())
	}
	return err
}

// stop lets the peer exit, and returns a fault unless it did so normally.
func (p *peer) stop() error {
	if p.child == nil {
		return nil
	}
	ending, _ := p.child.stop(0)
	p.child = nil
	if ending != normalExit {
		return &Fault{Outcome: record.Crashed, Reason: fmt.Sprintf("the second process did not exit normally: %s", ending)}
	}
	return nil
}
