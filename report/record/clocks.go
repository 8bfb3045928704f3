package record

import "strings"

// These are keys of a Device's Details.
const (
	// PeakBandwidth is that of the device's memory in B/s, and PeakFlops its float32 rate, as far as the driver tells them.
	PeakBandwidth, PeakFlops = "peak-bytes-per-second", "peak-flops"
	// NearCPUs lists the CPUs of the device's NUMA node, such as "0-31,64-95".
	NearCPUs = "near CPUs"
)

// A sample of a kernel's time stores the device's clock, and a 1 for each reason why that was throttled.
const ClockUnit, throttledPrefix = "clock-Hz", "throttled-"

// ThrottledUnit returns the unit that marks a sample as throttled for that reason.
func ThrottledUnit(reason string) string {
	return throttledPrefix + strings.ReplaceAll(reason, " ", "-")
}

// Clocks describes a device under load, in one run.
type Clocks struct {
	// Hertz has a value for each sample that read the clock.
	Hertz []float64
	// Throttled counts the samples that were throttled, by reason.
	Throttled map[string]int
}

// addClocks takes in a result that holds clocks or marks, and reports whether it was one.
func (r *Run) addClocks(result Result) bool {
	reason, throttled := strings.CutPrefix(result.Unit, throttledPrefix)
	backend := Key(result.Name, "backend")
	if r.Format == 0 || len(r.Command) > 0 || !throttled && result.Unit != ClockUnit {
		return false
	}
	if r.Clocks == nil {
		r.Clocks = map[string]*Clocks{}
	}
	if r.Clocks[backend] == nil {
		r.Clocks[backend] = &Clocks{Throttled: map[string]int{}}
	}
	if c := r.Clocks[backend]; throttled {
		c.Throttled[strings.ReplaceAll(reason, "-", " ")] += len(result.Samples)
	} else {
		c.Hertz = append(c.Hertz, result.Samples...)
	}
	return true
}
