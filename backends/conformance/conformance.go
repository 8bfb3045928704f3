//go:build linux && cgo

// Package conformance checks that a backend keeps the contract of package driver and has every capability
// that it advertises. It times nothing. Tests reach it through package drivertest, and "accelbench selftest" in a worker.
//
// Its API is no promise, and may change in any release.
package conformance

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/accelbench/accelbench/backends/driver"
)

// A Subject is the device to check.
type Subject struct {
	Backend driver.Backend
	Options driver.Options
	Index   int
	// Device is the one at Index, open on this thread.
	Device driver.Device
	// Ask has a second process, with the same device open, call [Answer].
	Ask func(Request) ([]byte, error)
	// Empty is an empty folder.
	Empty string
	// Sanitized is set if a sanitizer has replaced the C allocator.
	Sanitized bool
}

// Check returns every violation of the contract.
func Check(subject Subject) []string { return check(subject, 30*time.Second) }

// Findings returns parts of the violations that a driver may cause under a sound backend. A run's checks report those as failed findings.
func Findings() []string {
	return []string{"misaligned: ", "a freed buffer and its successor compare as 0", "one buffer exported twice compare as"}
}

// IsAmong reports whether a violation contains one of the faults.
func IsAmong(violation string, faults []string) bool {
	return slices.ContainsFunc(faults, func(fault string) bool { return strings.Contains(violation, fault) })
}

type suite struct {
	Subject
	// timeout bounds each wait for a running kernel.
	timeout time.Duration

	info  driver.Info
	found []string
}

func check(subject Subject, timeout time.Duration) []string {
	s := &suite{Subject: subject, timeout: timeout}
	s.info = s.Device.Info()
	s.checkInfo()
	s.checkBackend()
	var usable []*driver.Memory
	for _, info := range s.info.Memories {
		if m := s.checkMemory(info); m != nil {
			usable = append(usable, m)
		}
	}
	if len(usable) > 0 {
		s.checkKernels(usable)
	}
	return s.found
}

// record keeps err, if any, as a violation, and reports whether there was none.
func (s *suite) record(where string, err error) bool {
	// Joined errors are kept apart, so that a known fault hides no other.
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, err := range joined.Unwrap() {
			s.record(where, err)
		}
	} else if err != nil {
		s.found = append(s.found, where+": "+err.Error())
	}
	return err == nil
}

func (s *suite) expect(holds bool, where, otherwise string) {
	if !holds {
		s.record(where, errors.New(otherwise))
	}
}

func (s *suite) expectUnsupported(where string, err error) {
	s.expect(errors.Is(err, errors.ErrUnsupported), where, fmt.Sprintf("got %v, want an unsupported error", err))
}

func (s *suite) checkInfo() {
	i := s.info
	s.expect(i.Backend == s.Backend.Name(), "info", fmt.Sprintf("Backend is %q", i.Backend))
	s.expect(i.Name != "" && i.ID != "" && i.Driver != "" && i.Version != "", "info", "Name, ID, Driver or Version is empty")
	s.expect(slices.Contains([]string{"gpu", "accelerator", "cpu"}, i.Type), "info", fmt.Sprintf("Type is %q", i.Type))
	s.expect(i.Software == (i.Type == "cpu"), "info", "a software device, and no other, has type cpu")
	s.expect(i.FreeMemory > 0, "info", "FreeMemory is 0")
	s.expect(len(i.Memories) > 0, "info", "there is no kind of memory")
	seen := map[string]bool{"": true}
	for _, m := range i.Memories {
		s.expect(!seen[m.Name] && !strings.ContainsAny(m.Name, "/= "), "info", fmt.Sprintf("%q cannot name a kind of memory", m.Name))
		seen[m.Name] = true
	}
}

func (s *suite) checkBackend() {
	devices, err := s.Backend.Devices(s.Options)
	if s.record("devices", err) {
		s.expect(len(devices) > s.Index && devices[s.Index].Name == s.info.Name && devices[s.Index].ID == s.info.ID && len(devices[s.Index].Memories) == len(s.info.Memories),
			"devices", fmt.Sprintf("the device listed at index %d is not the one that it opens", s.Index))
		for _, index := range []int{-1, len(devices)} {
			_, err := s.Backend.Open(index, s.Options)
			s.expect(err != nil, "open", fmt.Sprintf("index %d of %d devices was accepted", index, len(devices)))
		}
	}
	for _, path := range []string{s.Empty, s.Empty + "/absent.so", os.DevNull} {
		_, found := s.Backend.Locate(path)
		s.expect(!found, "locate", "found a driver at "+path)
	}
	_, err = s.Device.Memory("absent")
	s.expectUnsupported("unknown memory", err)
}
