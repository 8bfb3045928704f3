//go:build linux && cgo

package worker

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/accelbench/accelbench/backends/drivertest/testproc"
)

func TestTheProcOfAnotherNamespaceIsRefused(t *testing.T) {
	if os.Getenv("IN_NAMESPACE") != "" {
		if _, _, err := NewScratch(); err == nil || !strings.Contains(err.Error(), "--mount-proc") {
			t.Errorf("got %v", err)
		}
		return
	}
	var output strings.Builder
	again := testproc.Again(t, "IN_NAMESPACE=1")
	again.Stdout, again.SysProcAttr = &output, &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWPID,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
	}
	if err := again.Start(); err != nil {
		t.Skip("there are no user namespaces here: ", err)
	}
	if err := again.Wait(); err != nil {
		t.Errorf("%v\n%s", err, &output)
	}
}
