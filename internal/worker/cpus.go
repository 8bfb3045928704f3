//go:build linux && cgo

package worker

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// AllowedCPUs returns those that this thread may use, or nil if that is unknown.
func AllowedCPUs() (all []int) {
	var allowed unix.CPUSet
	if unix.SchedGetaffinity(0, &allowed) != nil {
		return nil
	}
	for cpu, count := 0, allowed.Count(); len(all) < count; cpu++ {
		if allowed.IsSet(cpu) {
			all = append(all, cpu)
		}
	}
	return all
}

// bindTo confines this thread to some CPUs. Failing costs only some precision.
func bindTo(cpus ...int) {
	var set unix.CPUSet
	for _, cpu := range cpus {
		set.Set(cpu)
	}
	unix.SchedSetaffinity(0, &set)
}

// stayNear confines this thread, and so those that the driver will start, to the CPUs of a list such as "0-31,64-95".
// The host memory that they touch then lies on the same NUMA node. A binding by the user that leaves under two of them stands.
func stayNear(list string) {
	var near []int
	for _, cpu := range AllowedCPUs() {
		for span := range strings.SplitSeq(list, ",") {
			var first, last int
			if ends, _ := fmt.Sscanf(span, "%d-%d", &first, &last); ends > 0 && first <= cpu && cpu <= max(first, last) {
				near = append(near, cpu)
			}
		}
	}
	if len(near) >= 2 {
		bindTo(near...)
	}
}

// moveTo puts this thread on a CPU without binding it there: threads that the driver starts would inherit a binding.
// A CPU that the thread may not use stands for one that it may, and a negative one for none.
func moveTo(cpu int) {
	allowed := AllowedCPUs()
	if cpu < 0 || len(allowed) == 0 {
		return
	}
	if !slices.Contains(allowed, cpu) {
		cpu = allowed[cpu%len(allowed)]
	}
	bindTo(cpu)
	bindTo(allowed...)
}
