// Package evidence holds what "accelbench explain" gathers about a benchmark or a program. It is to that
// command what package record is to the others: all that passes from measuring to reporting.
//
// Its API is no promise, and may change in any release.
package evidence

import "regexp"

// A Pair holds the old driver's value and then the new one's.
type Pair[T any] = [2]T

// Evidence is what was found out about one benchmark or check.
type Evidence struct {
	// Profiles are zero unless both drivers timed the benchmark.
	Profiles Pair[Profile]
	// Gaps are sentences that say what could not be found out, and why.
	Gaps []string
	// Reproducer is nil if none was asked for.
	Reproducer *Reproducer
	// Kernel is set for a user's own kernel, whose code and data the reproducer then holds.
	Kernel *Kernel
}

// A Profile says what the calling thread does in one operation. A map is nil if that was not measured.
type Profile struct {
	// Timed is set if the operation was timed on that thread. Otherwise only Code may be set.
	Timed bool
	// Waiting is the share of the time for which the thread slept.
	// Others is the CPU time of the other threads, as a multiple of the operation's time.
	Waiting, Others float64
	Faults          float64
	Syscalls        map[string]float64
	// Instructions were counted by stepping. Varies is set if a second count gave another total.
	Instructions map[Function]float64
	Varies       bool
	// Samples counts how often the thread was found in each function, awake or asleep.
	Samples map[Function]float64
	// Calls names the functions of libraries that the benchmark called.
	Calls []string
	// Code describes the benchmark's device code by unit, such as "registers".
	Code map[string]float64
}

// A Function is a named piece of code.
type Function struct {
	// Library is a file's name without its folder.
	Library string
	// Symbol is demangled. Where there is none, it is the exported name before the function and the distance
	// from that, as in "cuInit+0x1a40", or else the function's address in the file. Unnamed is then set.
	Symbol  string
	Unnamed bool
}

var libraryVersion = regexp.MustCompile(`([-.][\d.]+(git)?)?\.so(\..*)?$`)

// LibraryStem returns what the versions of a library have in common: libLLVM for libLLVM-15.so.1 and libLLVM.so.18.1.
func LibraryStem(file string) string { return libraryVersion.ReplaceAllString(file, "") }

// A Reproducer is a standalone program that shows the same as the benchmark.
type Reproducer struct {
	// Dir holds its sources. If Dir is empty, Missing says why there is none. Otherwise Missing says why it was not run, if it was not.
	Dir, Missing string
	// Calls names the API calls that it times.
	Calls []string
	Runs  Pair[Run]
}

// A Run is how a reproducer fared under one driver.
type Run struct {
	Ended, Output string
	// Seconds is the time that it printed for one operation, or 0.
	Seconds float64
}
