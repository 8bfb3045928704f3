//go:build linux && cgo

package worker

import (
	"errors"

	"golang.org/x/sys/unix"

	"github.com/accelbench/accelbench/backends/conformance"
	"github.com/accelbench/accelbench/bench"
)

// Conform runs the conformance suite on the open device, and returns the violations. The session's Scratch must be empty.
func (w *Worker) Conform() ([]string, error) {
	rep, err := w.do(request{Op: opConform})
	return rep.Violations, err
}

func (s *server) conform() ([]string, error) {
	if s.device == nil {
		return nil, errors.New("the suite needs an open device")
	}
	ask := func(r conformance.Request) (seen []byte, err error) {
		if s.sharedPeer == nil {
			if s.sharedPeer, err = s.startPeer(nil); err != nil {
				return nil, err
			}
		}
		m := bench.Message{Op: r.Memory, Data: r.Data, Handle: &r.Handle}
		if r.OnNeighbor {
			m.Words = []uint64{1}
		}
		rep, err := s.sharedPeer.do(request{Op: opAnswer, Message: &m})
		if err != nil {
			return nil, err
		}
		return rep.Message.Data, nil
	}
	return conformance.Check(conformance.Subject{
		Backend: s.backend, Options: s.session.Options, Index: s.session.Index, Device: s.device, Ask: ask, Empty: s.session.Scratch,
	}), nil
}

func (s *server) answerSuite(m *bench.Message) (reply, error) {
	if s.device == nil || m == nil || m.Handle == nil {
		return reply{}, errors.New("an answer needs an open device and a handle")
	}
	if m.Handle.FD >= 0 {
		defer unix.Close(int(m.Handle.FD))
	}
	seen, err := conformance.Answer(s.device, conformance.Request{Memory: m.Op, Handle: *m.Handle, Data: m.Data, OnNeighbor: m.Words != nil})
	return reply{Message: &bench.Message{Data: seen}}, err
}
