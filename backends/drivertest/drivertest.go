//go:build linux && cgo

// Package drivertest runs the conformance suite for backends in a test. It checks that a backend keeps
// the contract of package driver and has every capability that it advertises. It times nothing.
package drivertest

import (
	"os"
	"runtime"
	"testing"

	"github.com/accelbench/accelbench/backends/conformance"
	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/drivertest/testproc"
)

// Run checks the backend's first device against every capability that it advertises, and
// reports each violation as an error of t. A violation that contains one of driverFaults
// is only logged: the driver is known to misbehave, and the backend must not hide it.
//
// To check IPC, Run starts the calling test again as a second process. So call Run only once
// in a test or subtest, and in a process that already has the driver's environment.
func Run(t *testing.T, backend driver.Backend, options driver.Options, driverFaults ...string) {
	t.Helper()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	device, err := backend.Open(0, options)
	if err != nil {
		t.Errorf("open: %v", err)
		return
	}
	if os.Getenv(peerVariable) == t.Name() {
		servePeer(t, device)
	}
	second := &peer{t: t}
	violations := conformance.Check(conformance.Subject{
		Backend: backend, Options: options, Device: device, Ask: second.ask, Empty: t.TempDir(), Sanitized: testproc.Sanitized(),
	})
	if err := second.close(); err != nil {
		violations = append(violations, "second process: "+err.Error())
	}
	if err := device.Close(); err != nil {
		violations = append(violations, "close: "+err.Error())
	}
	for _, violation := range violations {
		if conformance.IsAmong(violation, driverFaults) {
			t.Log("known fault: " + violation)
		} else {
			t.Error(violation)
		}
	}
}
