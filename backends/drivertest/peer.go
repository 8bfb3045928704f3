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
	"testing"

	"golang.org/x/sys/unix"

	"github.com/accelbench/accelbench/backends/conformance"
	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/drivertest/testproc"
)

const (
	peerVariable = "ACCELBENCH_TEST_PEER"
	peerSocket   = 3
	maxMessage   = 1 << 20
)

type reply struct {
	Seen  []byte
	Error string
}

// A peer is the calling test, started again when it is first asked.
type peer struct {
	t       *testing.T
	command *exec.Cmd
	socket  int
	log     bytes.Buffer
}

func (p *peer) start() error {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	theirs := os.NewFile(uintptr(ends[1]), "peer")
	defer theirs.Close()
	command := testproc.Again(p.t, peerVariable+"="+p.t.Name())
	command.ExtraFiles, command.Stdout, command.Stderr = []*os.File{theirs}, &p.log, &p.log
	if err := command.Start(); err != nil {
		return errors.Join(err, unix.Close(ends[0]))
	}
	p.command, p.socket = command, ends[0]
	return nil
}

func (p *peer) ask(r conformance.Request) ([]byte, error) {
	if p.command == nil {
		if err := p.start(); err != nil {
			return nil, err
		}
	}
	if err := send(p.socket, r, r.Handle.FD); err != nil {
		return nil, fmt.Errorf("sending the handle and its descriptor %d: %w", r.Handle.FD, err)
	}
	answer, _, err := receive[reply](p.socket)
	if err == nil && answer.Error != "" {
		err = errors.New(answer.Error)
	}
	return answer.Seen, err
}

func (p *peer) close() error {
	if p.command == nil {
		return nil
	}
	unix.Close(p.socket)
	if err := p.command.Wait(); err != nil {
		return fmt.Errorf("%w\n%s", err, &p.log)
	}
	return nil
}

// servePeer is the second process. It ends by skipping the rest of the test, whose clean-up still runs.
func servePeer(t *testing.T, device driver.Device) {
	var err error
	for err == nil {
		var r conformance.Request
		var fd int32
		if r, fd, err = receive[conformance.Request](peerSocket); err != nil {
			break
		}
		r.Handle.FD = fd
		seen, failure := conformance.Answer(device, r)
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
		t.Fatal(err, closing)
	}
	t.SkipNow()
}

func send[T conformance.Request | reply](socket int, message T, fd int32) error {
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
func receive[T conformance.Request | reply](socket int) (message T, fd int32, err error) {
	data, control := make([]byte, maxMessage), make([]byte, unix.CmsgSpace(4))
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
