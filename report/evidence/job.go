package evidence

import "github.com/accelbench/accelbench/report/verdict"

// A Job is what was found out about a user's program. Each list has the largest growth first.
type Job struct {
	Program string
	// Faults says how the program failed under each driver, or is "".
	Faults Pair[string]
	Rounds int
	Time   Cost
	// Calls, Builds and Kernels are empty unless the program's API can be intercepted.
	Calls, Builds, Libraries, Functions []Cost
	Kernels                             []Kernel
	// Gaps are sentences that say what was left out, and why.
	Gaps []string
}

// A Cost is the time that one part of a program takes in one run. It is NaN under a driver that it was not measured under.
type Cost struct {
	// Library is that of a function.
	Name, Library string
	// Waiting is a part of Seconds.
	Seconds, Waiting, Count Pair[float64]
	// Verdict is empty for a function, and for a program that failed. Suspect is as in a verdict.Row.
	Verdict verdict.Verdict
	Suspect bool
}

// Growth returns the new time less the old.
func (c Cost) Growth() float64 { return c.Seconds[1] - c.Seconds[0] }

// An Activity is what a thread was found doing.
type Activity struct {
	Function
	Waiting bool
}

// An Output says how a kernel's results compare, given the same inputs under both drivers.
type Output string

// The outputs. A kernel that no longer builds, or that crashes or hangs, Differs too.
const (
	Same     Output = "same"
	Rounding Output = "rounding"
	Varies   Output = "varies"
	Unknown  Output = "unknown"
	Differs  Output = "differs"
)

// A Kernel is all those of one name.
type Kernel struct {
	Cost
	Output Output
	// Reason completes a sentence that starts with the kernel's name. It is empty for Same.
	Reason string
	// Compared counts the launches that were replayed. Place is that of the launch that Output is about, among all the program's.
	Compared, Place int
	// Exhibit is nil unless the kernel is one that a ticket is about.
	Exhibit *Exhibit
}

// An Exhibit is one launch of a kernel.
type Exhibit struct {
	// Number counts the launches of the kernel from 1.
	Number             int
	Options            string
	Origin, All, Group []uint64
	Arguments          []Argument
	// Values are the first that differ.
	Values []Value
	// Log is that of a build that failed.
	Log string
	// Remarks are sentences, such as which driver the evidence is against.
	Remarks []string
	// Reproducer is nil if none was asked for.
	Reproducer *Reproducer
}

// An Argument has a name and a type if the driver told them.
type Argument struct{ Name, Type, Given string }

// A Value is one element of a kernel's output.
type Value struct{ Where, Old, New string }
