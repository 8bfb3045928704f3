//go:build linux && cgo

package worker

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/report/record"
)

// A member has its own time limits, so that one device that hangs is not taken for all. memberStart allows for eight GPUs that start at once.
const memberStart, memberCall = 45 * time.Second, 20 * time.Second

// MemberTime is what a point needs beyond its usual limit, for a member to reach its own first.
const MemberTime = memberStart + memberCall

// A member is a peer on one device of the node, which serves all of its worker's points.
type member struct {
	*peer
	// fault is why it has ended, or never began.
	fault error
}

// StartMembers starts those that the worker lacks, all at once.
func (e *pointEnv) StartMembers(devices []int) {
	var starting sync.WaitGroup
	for _, index := range devices {
		if e.server.members[index] == nil {
			m := new(member)
			e.server.members[index] = m
			starting.Go(func() { m.fault = m.start(e.server.session, index, e.name) })
		}
	}
	starting.Wait()
}

func (m *member) start(session Session, index int, point string) (err error) {
	// Each of the device's benchmarks will end its worker. The next ones need not wait for it again.
	hung := filepath.Join(session.Scratch, fmt.Sprint("hung-device-", index))
	if _, err := os.Stat(hung); err == nil {
		return lateFault(memberStart)
	}
	session.Index, session.NoDevice, session.Plan.Device = index, false, session.Plan.Node[index]
	deadline := Now().Add(memberStart)
	if m.peer, err = startPeer(session, nil, deadline); err == nil {
		_, err = m.do(request{Op: opBeginPeer, Point: point})
	}
	if err != nil && !Now().Before(deadline) {
		os.WriteFile(hung, nil, 0o600)
		return lateFault(memberStart)
	}
	return err
}

func lateFault(limit time.Duration) error {
	return &Fault{Outcome: record.Timeout, Reason: fmt.Sprintf("no answer within %v", limit)}
}

// CallMember names the device in any error but a wrong result, for which the device that noticed it need not be to blame.
func (e *pointEnv) CallMember(index int, message bench.Message) (bench.Message, error) {
	m := e.server.members[index]
	if m == nil {
		return bench.Message{}, fmt.Errorf("device %d has no process", index)
	}
	rep, err := reply{}, m.fault
	if err == nil {
		deadline := Now().Add(memberCall)
		m.child.deadline = deadline
		if rep, err = m.do(request{Op: opCall, Message: &message}); m.child == nil {
			if !Now().Before(deadline) {
				err = lateFault(memberCall)
			}
			m.fault = err
		}
	}
	if errors.Is(err, bench.ErrWrong) {
		return bench.Message{}, err
	} else if err != nil {
		return bench.Message{}, fmt.Errorf("device %d: %w", index, err)
	}
	e.adopt(rep.Message.Handle)
	return *rep.Message, nil
}

// stopMembers lets them all exit at once.
func (s *server) stopMembers() error {
	var stopping sync.WaitGroup
	for _, m := range s.members {
		if m.fault = nil; m.peer != nil {
			stopping.Go(func() { m.fault = m.stop() })
		}
	}
	stopping.Wait()
	for index, m := range s.members {
		if m.fault != nil {
			return fmt.Errorf("device %d: %w", index, m.fault)
		}
	}
	return nil
}

func (e *pointEnv) CountErrors() ([][]driver.ErrorCount, error) {
	counter, ok := e.server.backend.(driver.ErrorCounter)
	if !ok {
		return nil, driver.Unsupported("the backend reads no counts of errors")
	}
	return counter.CountErrors(e.server.session.Options)
}
