//go:build linux && cgo

package worker

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/accelbench/accelbench/backends"
	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	_ "github.com/accelbench/accelbench/bench/families" // registers the cases
	"github.com/accelbench/accelbench/bench/usage"
	"github.com/accelbench/accelbench/internal/explain/trace"
	"github.com/accelbench/accelbench/kernels"
	"github.com/accelbench/accelbench/report/record"
)

// A server answers requests inside a worker process.
type server struct {
	session  Session
	startup  usage.Startup
	backend  driver.Backend
	device   driver.Device
	memories map[string]*driver.Memory
	kernels  map[*kernels.Program]driver.Kernel
	// sharedPeer is the peer that points share.
	sharedPeer *peer
	// members holds the peers on the node's devices, by index.
	members map[int]*member
	// current is the point that has begun, or nil.
	current *pointEnv
}

func serve(parent *conn) error {
	s := &server{startup: usage.Startup{Entered: time.Now()}}
	for {
		var req request
		if err := parent.receive(&req); errors.Is(err, io.EOF) {
			return s.close()
		} else if err != nil {
			return err
		}
		rep, err := s.answer(req)
		if err != nil {
			// Report the first error only, since any from cleaning up are likely to follow from it.
			s.end()
			rep = reply{Fault: FaultOf(err)}
		}
		if err := parent.send(&rep); err != nil {
			return err
		}
	}
}

func (s *server) answer(req request) (rep reply, err error) {
	switch req.Op {
	case opDevices, opOpen:
		return s.load(req)
	case opLibraries:
		rep.Libraries, err = loadedLibraries()
	case opBegin, opCount, opCheck, opWatch, opVet, opBeginPeer:
		return s.begin(req)
	case opWatched:
		rep.Finding, err = s.watched()
	case opBatch:
		rep.Batch, err = s.batch(req.Batch)
	case opHoldings:
		rep.Holdings, err = s.holdings()
	case opCall:
		return s.call(req)
	case opConform:
		rep.Violations, err = s.conform()
	case opAnswer:
		return s.answerSuite(req.Message)
	case opEnd:
		err = s.end()
	default:
		err = fmt.Errorf("unknown request %q", req.Op)
	}
	return rep, err
}

func (s *server) load(req request) (rep reply, err error) {
	if req.Session == nil || s.backend != nil {
		return rep, fmt.Errorf("%s needs a session and no open device", req.Op)
	}
	backend, err := backends.Named(req.Session.Backend)
	if err != nil {
		return rep, err
	}
	if req.Op == opDevices {
		rep.Devices, err = backend.Devices(req.Session.Options)
		return rep, err
	}
	// A peer inherits its parent's binding, and may open a device that is near other CPUs.
	if req.Session.CPUs == nil {
		req.Session.CPUs = AllowedCPUs()
	} else {
		bindTo(req.Session.CPUs...)
	}
	s.members = map[int]*member{}
	if req.Session.NoDevice {
		s.session, s.backend = *req.Session, backend
		return rep, nil
	}
	stayNear(req.Session.Plan.Device.Details[record.NearCPUs])
	if s.startup.Before, err = usage.Self(); err != nil {
		return rep, err
	}
	if os.Getenv(usage.TimeLoading) != "" {
		if _, err := backend.Devices(req.Session.Options); err != nil {
			return rep, err
		}
		s.startup.Loaded = time.Now()
	}
	device, err := backend.Open(req.Session.Index, req.Session.Options)
	if err != nil {
		return rep, err
	}
	s.session, s.backend, s.device, s.startup.Opened = *req.Session, backend, device, time.Now()
	s.memories = map[string]*driver.Memory{}
	s.kernels = map[*kernels.Program]driver.Kernel{}
	return rep, nil
}

func (s *server) begin(req request) (rep reply, err error) {
	if s.backend == nil || s.current != nil {
		return rep, fmt.Errorf("%s needs an open device and no point begun", req.Op)
	}
	point, err := s.find(req.Point)
	if err != nil {
		return rep, err
	}
	env := &pointEnv{server: s, name: req.Point}
	if env.memory, err = s.memoryNamed(point.Memory); err != nil {
		return rep, err
	}
	s.current = env
	switch {
	case req.Op == opBegin && point.Time != nil:
		moveTo(req.Batch.CPU)
		env.loop, err = point.Time(env)
		return rep, err
	case req.Op == opBeginPeer && point.Peer != nil:
		env.handler, err = point.Peer(env)
		return rep, err
	case req.Op == opWatch && point.Watch != nil:
		env.watched, err = point.Watch(env)
		return rep, err
	case req.Op == opCount && point.Count != nil:
		rep.Batch.Metrics, err = point.Count(env)
	case req.Op == opCheck && point.Check != nil:
		rep.Finding, err = point.Check(env)
		rep.Finding.Name = req.Point
	case req.Op == opVet && point.Vet != nil:
		err = point.Vet(env)
	default:
		err = fmt.Errorf("%s cannot %s", req.Point, req.Op)
	}
	if err != nil {
		return rep, err
	}
	return rep, s.end()
}

func (s *server) find(name string) (bench.Point, error) {
	for _, c := range bench.Cases() {
		if !strings.HasPrefix(name, c.Name+"/") {
			continue
		}
		for _, p := range c.Points(s.session.Plan) {
			if PointName(c, s.session.Backend, p) == name {
				return p, nil
			}
		}
	}
	return bench.Point{}, fmt.Errorf("no benchmark is named %q", name)
}

func (s *server) memoryNamed(name string) (*driver.Memory, error) {
	if name == "" || s.memories[name] != nil {
		return s.memories[name], nil
	}
	memory, err := s.device.Memory(name)
	if err == nil {
		s.memories[name] = memory
	}
	return memory, err
}

func (s *server) call(req request) (reply, error) {
	if s.current == nil || s.current.handler == nil || req.Message == nil {
		return reply{}, errors.New("a call needs a begun peer and a message")
	}
	s.current.adopt(req.Message.Handle)
	var answer bench.Message
	var err error
	used := trace.Marked(req.Batch.Marker, func() { answer, err = s.current.handler(*req.Message) })
	if err != nil {
		// The point is not ended, because a check may expect this error and go on.
		return reply{Fault: FaultOf(err)}, nil
	}
	return reply{Message: &answer, Batch: Batch{Usage: used}}, nil
}

func (s *server) end() error {
	if s.current == nil {
		return nil
	}
	env := s.current
	s.current = nil
	return env.cleanUp()
}

func (s *server) close() error {
	err := errors.Join(s.end(), s.stopMembers())
	if s.sharedPeer != nil {
		err = errors.Join(err, s.sharedPeer.stop())
	}
	for _, kernel := range s.kernels {
		err = errors.Join(err, kernel.Close())
	}
	if s.device != nil {
		err = errors.Join(err, s.device.Close())
	}
	return err
}
