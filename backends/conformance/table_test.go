//go:build linux && cgo

package conformance

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/accelbench/accelbench/backends/conformance/internal/plant"
	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/host"
	"github.com/accelbench/accelbench/backends/internal/dl"
	"github.com/accelbench/accelbench/internal/testing/testenv"
)

// withTable is the host backend with a device table from testdata/faults.c.
type withTable struct {
	faulty
	table unsafe.Pointer
}

func (w withTable) Open(index int, options driver.Options) (_ driver.Device, err error) {
	w.Device, err = w.Backend.Open(index, options)
	return w, err
}

func (w withTable) DeviceOps() (unsafe.Pointer, func(int64) error) {
	return w.table, func(status int64) error { return fmt.Errorf("status %d", status) }
}

func deviceTables(t *testing.T) func(name string) withTable {
	tables, err := dl.Open(testenv.SharedLibrary(t, "faults.so", "testdata/faults.c"))
	if err != nil {
		t.Fatal(err)
	}
	return func(name string) withTable {
		return withTable{faulty{Backend: host.New()}, plant.In(nil, tables.Lookup(name))}
	}
}

func TestAbsentEntriesAreUnsupported(t *testing.T) {
	for name, d := range map[string]driver.Device{
		"no table": faulty{}, "nil table": withTable{}, "NULL entry": deviceTables(t)("without_entry"),
	} {
		if err := driver.OpsOf(d).WaitIdle(); !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("%s: got %v, want an unsupported error", name, err)
		}
	}
}

func TestTheDeviceTableIsOptional(t *testing.T) {
	for name, backend := range map[string]driver.Backend{"absent": faulty{Backend: host.New()}, "empty": deviceTables(t)("without_entry")} {
		if found := violations(t, backend, 30*time.Second); found != nil {
			t.Errorf("%s: %q", name, found)
		}
	}
}

func TestFaultsInTheDeviceTableAreCaught(t *testing.T) {
	table := deviceTables(t)
	for want, backend := range map[string]withTable{
		"wait_idle returned before a launch had ended":          table("does_not_wait"),
		"it lacks a table or a function that explains statuses": {faulty: faulty{Backend: host.New()}},
		"wait for the device: status 7":                         table("failing"),
	} {
		t.Run(want, func(t *testing.T) {
			backend.kernel = func(k driver.Kernel) driver.Kernel { return &unflushed{Kernel: k} }
			if found := violations(t, backend, 100*time.Millisecond); !slices.Contains(found, "device table: "+want) {
				t.Errorf("no violation says %q among %q", want, found)
			}
		})
	}
}

func TestFaultsInTheTablesGroupsAreCaught(t *testing.T) {
	found := strings.Join(violations(t, deviceTables(t)("faulty_groups"), 30*time.Second), "\n")
	for _, want := range []string{"a copy had not arrived", "that of an earlier buffer"} {
		if !strings.Contains(found, want) {
			t.Errorf("no violation says %q among:\n%s", want, found)
		}
	}
}
