//go:build linux && cgo

package worker

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/accelbench/accelbench/bench"
)

// NewScratch makes a temporary folder that is removed by remove, or when this
// process ends in any other way: a janitor process owns it, and outlives even kill -9.
func NewScratch() (dir string, remove func(), err error) {
	janitor, err := spawn(roleJanitor, os.Environ(), nil, &syscall.SysProcAttr{Setpgid: true})
	if err != nil {
		return "", nil, err
	}
	var rep reply
	if err = janitor.receive(&rep); err == nil && rep.Fault != nil {
		err = rep.Fault
	}
	if err != nil {
		janitor.kill()
		return "", nil, fmt.Errorf("make a temporary folder (TMPDIR says where): %w", err)
	}
	return string(rep.Message.Data), janitor.dismiss, nil
}

func keepScratch(parent *wire) error {
	// A scheduler signals every process of a job.
	signal.Ignore(unix.SIGINT, unix.SIGTERM, unix.SIGHUP)
	dir, err := os.MkdirTemp("", "accelbench-")
	if err != nil {
		return parent.send(&reply{Fault: FaultOf(err)})
	}
	if parent.send(&reply{Message: &bench.Message{Data: []byte(dir)}}) == nil {
		parent.await(unix.POLLIN)
	}
	// Workers that die with the parent may write for a moment longer.
	for range 20 {
		if err = os.RemoveAll(dir); err == nil {
			break
		}
		time.Sleep(50 * time.Millisecond)
	}
	return err
}
