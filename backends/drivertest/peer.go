//go:build linux && cgo

package drivertest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"

	"golang.org/x/sys/unix"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/drivertest/testproc"
)

const (
	peerVariable = "ACCELBENCH_TEST_PEER"
	peerSocket   = 3
)

// A request asks the peer to open a handle, read it, and overwrite it with Data.
type request struct {
	Memory string
	Handle driver.Handle
	Data   []byte
	// OnNeighbor has it do so on another GPU.
	OnNeighbor bool
}

type reply struct {
	Seen  []byte
	Error string
}

type peer struct {
	command *exec.Cmd
	socket  int
	log     bytes.Buffer
}

func (s *suite) startPeer() error {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	theirs := os.NewFile(uintptr(ends[1]), "peer")
	defer theirs.Close()
	p := &peer{command: testproc.Again(s.t, peerVariable+"="+s.t.Name()), socket: ends[0]}
	p.command.ExtraFiles, p.command.Stdout, p.command.Stderr = []*os.File{theirs}, &p.log, &p.log
	if err := p.command.Start(); err != nil {
		return errors.Join(err, unix.Close(p.socket))
	}
	s.peer = p
	return nil
}

func (s *suite) ask(r request) ([]byte, error) {
	if s.peer == nil {
		if err := s.startPeer(); err != nil {
			return nil, err
		}
	}
	if err := send(s.peer.socket, r, r.Handle.FD); err != nil {
		return nil, fmt.Errorf("sending the handle and its descriptor %d: %w", r.Handle.FD, err)
	}
	answer, _, err := receive[reply](s.peer.socket)
	if err == nil && answer.Error != "" {
		err = errors.New(answer.Error)
	}
	if err != nil {
		return nil, fmt.Errorf("in a second process: %w", err)
	}
	return answer.Seen, nil
}

func (p *peer) close() error {
	if p == nil {
		return nil
	}
	unix.Close(p.socket)
	if err := p.command.Wait(); err != nil {
		return fmt.Errorf("%w\n%s", err, &p.log)
	}
	return nil
}

// servePeer is the second process. It ends by skipping the rest of the test, whose clean-up still runs.
func (s *suite) servePeer() {
	device, err := s.backend.Open(0, s.options)
	if err != nil {
		s.t.Fatal(err)
	}
	for err == nil {
		var r request
		var fd int32
		if r, fd, err = receive[request](peerSocket); err != nil {
			break
		}
		r.Handle.FD = fd
		seen, failure := readAndWrite(device, r)
		if fd >= 0 {
			failure = errors.Join(failure, unix.Close(int(fd)))
		}
		answer := reply{Seen: seen}
		if failure != nil {
			answer.Error = failure.Error()
		}
		err = send(peerSocket, answer, -1)
	}
	if closing := device.Close(); err != io.EOF || closing != nil {
		s.t.Fatal(err, closing)
	}
	s.t.SkipNow()
}

// readAndWrite reads and writes through separate opens, since a handle must stay usable.
func readAndWrite(device driver.Device, r request) ([]byte, error) {
	if r.OnNeighbor {
		opener, ok := device.(driver.NeighborOpener)
		if !ok {
			return nil, errors.New("the device is no NeighborOpener")
		}
		neighbor, err := opener.OpenNeighbor()
		if err != nil {
			return nil, err
		}
		r.OnNeighbor = false
		seen, err := readAndWrite(neighbor, r)
		return seen, errors.Join(err, neighbor.Close())
	}
	m, err := device.Memory(r.Memory)
	if err != nil {
		return nil, err
	}
	opened := func(transfer func(*driver.Buffer, uint64, []byte) error, data []byte) error {
		b, err := m.Open(&r.Handle)
		if err != nil {
			return err
		}
		return errors.Join(transfer(b, 0, data), m.Close(b))
	}
	seen := make([]byte, len(r.Data))
	return seen, errors.Join(opened(m.Read, seen), opened(m.Write, r.Data))
}

func send[T request | reply](socket int, message T, fd int32) error {
	data, err := json.Marshal(message)
	if err != nil {
		return err
	}
	var rights []byte
	if fd >= 0 {
		rights = unix.UnixRights(int(fd))
	}
	return unix.Sendmsg(socket, data, rights, nil, unix.MSG_NOSIGNAL)
}

// receive also returns the descriptor that came with the message, or -1.
func receive[T request | reply](socket int) (message T, fd int32, err error) {
	data, control := make([]byte, 4*oddSize), make([]byte, unix.CmsgSpace(4))
	n, controlSize, _, _, err := unix.Recvmsg(socket, data, control, unix.MSG_CMSG_CLOEXEC)
	switch {
	case err == unix.EINTR:
		return receive[T](socket)
	case err != nil:
		return message, -1, err
	case n == 0:
		return message, -1, io.EOF
	}
	fd = -1
	if controls, _ := unix.ParseSocketControlMessage(control[:controlSize]); len(controls) > 0 {
		fds, err := unix.ParseUnixRights(&controls[0])
		if err != nil {
			return message, -1, err
		}
		fd = int32(fds[0])
	}
	err = json.Unmarshal(data[:n], &message)
	return message, fd, err
}
