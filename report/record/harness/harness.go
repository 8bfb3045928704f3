// Package harness names the rows that describe the machine and accelbench itself.
// They are stored like any other, and never count towards a verdict.
//
// Its API is no promise, and may change in any release.
package harness

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/report/record"
)

const (
	family = "Harness/"
	// Controls is the case that times driver-independent work in every round.
	Controls     = family + "control"
	loadPrefix   = family + "load/backend="
	outputPrefix = family + "output/backend="
	notNowPrefix = "not in this run: "

	// Method is in the header of a run whose rounds are independent draws. It changes when the way of measuring moves times.
	Method = "independent-rounds"

	// Mean is the unit of a row's mean time, which includes the rare stalls that record.Seconds leaves out.
	Mean = "mean-" + record.Seconds
)

// Owns reports whether name is in the Harness family.
func Owns(name string) bool { return strings.HasPrefix(name, family) }

// IsControl reports whether name is a row of Controls.
func IsControl(name string) bool { return strings.HasPrefix(name, Controls+"/") }

// A Work is what a control does, and the value of its key "work".
type Work string

// The kinds of control. PingPong follows the placing of two cores and not their speed, and DeviceChain follows a GPU's clock.
const (
	Arithmetic  Work = "arithmetic"
	Memory      Work = "memory"
	Syscall     Work = "syscall"
	PageFault   Work = "pagefault"
	PingPong    Work = "pingpong"
	DeviceChain Work = "device"
)

// WorkOf returns the Work of a control.
func WorkOf(control string) Work { return Work(record.Key(control, "work")) }

// Keys returns the end of the control's name.
func (w Work) Keys() string { return "work=" + string(w) }

// LoadRow names the row that records a driver's failure to load. A comparison gives that name to a device that was lost.
func LoadRow(backend string) string { return loadPrefix + backend }

// IsLoad reports whether name is a LoadRow.
func IsLoad(name string) bool { return strings.HasPrefix(name, loadPrefix) }

// OutputFinding names the finding that quotes what a driver printed.
func OutputFinding(backend string) string { return outputPrefix + backend }

// SoakName names one finding of the soak of a case on a backend.
func SoakName(caseName, backend, aspect string) string {
	return caseName + "/backend=" + backend + "/soak=" + aspect
}

// IsSoak reports whether name is a SoakName.
func IsSoak(name string) bool { return record.Key(name, "soak") != "" }

// NotNow marks the reason for a refusal that comes from the state of the machine during
// the run, such as its free memory, and so says nothing about the driver.
func NotNow(reason string) string { return notNowPrefix + reason }

// IsNotNow reports whether a reason came from NotNow.
func IsNotNow(reason string) bool { return strings.Contains(reason, notNowPrefix) }

// Warnings returns the LoadFaults, and then quotes each driver that printed something, and names each device that was throttled.
func Warnings(runs []*record.Run) []string {
	warnings := LoadFaults(runs)
	for _, run := range runs {
		for _, f := range run.Findings {
			if backend, ok := strings.CutPrefix(f.Name, outputPrefix); ok {
				warnings = append(warnings, fmt.Sprintf("%s: the %s driver printed %s, starting %q", run.Source, backend, f.Detail, f.Value))
			}
		}
		for _, backend := range slices.Sorted(maps.Keys(run.Clocks)) {
			clocks := run.Clocks[backend]
			for _, reason := range slices.Sorted(maps.Keys(clocks.Throttled)) {
				warnings = append(warnings, fmt.Sprintf("%s: the %s device was throttled (%s) in %d of %d samples of its kernels", run.Source, backend, reason, clocks.Throttled[reason], len(clocks.Hertz)))
			}
		}
	}
	return warnings
}

// LoadFaults describes each driver that did not load. Such a driver has no device
// and no rows, so it would otherwise go unnoticed.
func LoadFaults(runs []*record.Run) []string {
	var faults []string
	for _, run := range runs {
		for i := range run.Results {
			if r := &run.Results[i]; r.Outcome.Bad() && IsLoad(r.Name) {
				faults = append(faults, fmt.Sprintf("%s: %s did not load: %s", run.Source, r.Name[len(loadPrefix):], r.Reason))
			}
		}
	}
	return faults
}
