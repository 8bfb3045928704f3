// Package record is the model of a benchmark run, with the writer of
// accelbench's result file and the readers of every format it accepts.
//
// It does no statistics and needs no cgo. A reader never drops input in silence:
// what it cannot use becomes a warning on the run, with the file and line.
package record

import "time"

// A Run is what one invocation measured on one node with one driver choice.
type Run struct {
	Header
	// Source names where the run was read from, for messages.
	Source string
	// Config holds the "key: value" lines in force for this run.
	Config   map[string]string
	Devices  []Device
	Cases    []Case
	Results  []Result
	Findings []Finding
	// Yardsticks holds, by a benchmark's name, one for each sample of its time. Earlier releases stored none.
	Yardsticks map[string][]Yardstick `json:",omitempty"`
	// Clocks holds, by a backend's name, how fast its device ran under load.
	Clocks map[string]*Clocks `json:",omitempty"`
	// Partial is set when the run was interrupted or its file was cut short.
	Partial bool
	// Warnings say what the reader could not use, each with file and line.
	Warnings []string
}

// A Header says where, when and how a run was made. Files from other tools
// fill what they can.
type Header struct {
	// Format is the version of accelbench's file format; 0 for another tool's file.
	Format int `json:"format"`
	// Tool is the version of accelbench that measured.
	Tool string `json:"tool,omitempty"`
	// Method names the way in which accelbench took the samples. Releases whose rounds were not independent wrote none.
	Method string `json:"method,omitempty"`
	// Label is the user's name for the driver choice, such as "system" or "pocl-7.1".
	Label string `json:"label,omitempty"`
	// Driver is the DRIVER argument that selects this driver again.
	Driver string    `json:"driver,omitempty"`
	Date   time.Time `json:"date,omitzero"`
	Node   string    `json:"node,omitempty"`
	// Rank is the launcher's rank, where there was one.
	Rank string `json:"rank,omitempty"`
	// Flags are those of the command's flags that reproducing a row needs, such as "--full".
	Flags []string `json:"flags,omitempty"`
	// Command is the user's program with its arguments, in a run that measured one. Here, in Flags and in Env, a value may be [Hidden].
	Command []string `json:"command,omitempty"`
	// Pair is shared by paired runs. In those runs,
	// sample i of a row on one side was taken beside sample i on the other.
	Pair string `json:"pair,omitempty"`
	// Interleaved is set if the number of such samples was fixed beforehand, and did not depend on a verdict.
	Interleaved bool `json:"interleaved,omitempty"`
	// Counter names the method and the instruction set of the run's counts, as in "stepping/amd64".
	Counter string `json:"counter,omitempty"`
	// Budget is the time in seconds that a paired comparison was allowed, or 0 if there was no limit.
	Budget float64 `json:"budget,omitempty"`
	// Machine describes the node: "cpu", "cpus", "kernel", "governor" and the like.
	Machine map[string]string `json:"machine,omitempty"`
	// Env holds the environment variables that steer drivers.
	Env map[string]string `json:"env,omitempty"`
}

// A Device is what one backend ran on. A run has at most one per backend.
type Device struct {
	Backend string `json:"backend"`
	Name    string `json:"name"`
	// Type is "gpu", "accelerator", "cpu", or "offline" for a compiler's target that was never run.
	Type string `json:"type"`
	// ID is the PCI vendor and device id, or the CPU model of a software device.
	// With Backend and Type it identifies the kind of device; Name changes between drivers.
	ID string `json:"id"`
	// Software is set when the CPU does the device's work.
	Software bool `json:"software"`
	// Driver is the driver's own name, such as "PoCL"; Version is the one an operator would quote.
	Driver  string `json:"driver"`
	Version string `json:"version"`
	// Details holds what else the vendor reports: "runtime", "bus", "link", its peak rates and the CPUs near it.
	Details map[string]string `json:"details,omitempty"`
	// Node lists all devices of this kind, in the driver's order, if there are several.
	Node []NodeDevice `json:"node,omitempty"`
	// Limits and Extensions are what the driver says that the device can do, under the API's own names. Earlier releases stored none.
	Limits     map[string]uint64 `json:"limits,omitempty"`
	Extensions []string          `json:"extensions,omitempty"`
	// Libraries are the driver libraries that the worker had loaded.
	Libraries []Library `json:"libraries,omitempty"`
}

// A Library is one shared object found in a worker's address space.
type Library struct {
	Path string `json:"path"`
	// Build tells two builds apart wherever they are installed.
	Build string `json:"build,omitempty"`
}

// A Case describes the rows and findings whose names start with Name.
type Case struct {
	// Name is "Family/case".
	Name string `json:"name"`
	// Title says what the case is about in plain words, such as "allocating memory". Reports use it as a singular subject.
	Title string `json:"title,omitempty"`
	// Core is set for the few cases on which a report's first picture compares drivers.
	Core bool `json:"core,omitempty"`
	// Version rises when accelbench changes what the case measures.
	Version int `json:"version"`
	// TwoSided is set when host and device work at once, so that the time
	// depends on how far apart their cores are.
	TwoSided bool `json:"two_sided,omitempty"`
	// Tradeoff says how reports pair the rows of this case.
	Tradeoff Tradeoff `json:"tradeoff,omitzero"`
}

// An Outcome says how a benchmark ended. Only OK carries samples.
type Outcome string

// The outcomes of a benchmark.
const (
	OK          Outcome = "ok"
	Unsupported Outcome = "unsupported" // a documented refusal
	Wrong       Outcome = "wrong"       // it ran, and its result did not check out
	Failed      Outcome = "failed"      // the driver returned an error
	Crashed     Outcome = "crashed"
	Timeout     Outcome = "timeout"
)

// Bad reports whether o is a fault, as opposed to a result, a refusal or no outcome at all.
func (o Outcome) Bad() bool { return o != OK && o != Unsupported && o != "" }

// Seconds is the unit of every time per operation.
const Seconds = "sec/op"

// A Result is one row: every sample of one benchmark in one unit.
type Result struct {
	// Name has no "Benchmark" prefix and no GOMAXPROCS suffix.
	Name    string
	Package string
	// Unit is normalised: Seconds for times, "B/s" for throughput.
	Unit string
	// HigherIsBetter is set for throughput.
	HigherIsBetter bool
	// GuessedDirection is set when neither the file nor the unit's name says which way is better.
	GuessedDirection bool `json:",omitempty"`
	// Advisory is set for a number that the benchmark itself does not take for its measure,
	// such as the CPU time of one that reports a manual time, or a count of instructions. It never fails a gate.
	Advisory bool `json:",omitempty"`
	// Exact is set for a metric that has no noise, such as a code size.
	Exact   bool
	Outcome Outcome
	// Reason explains an outcome other than OK; Log is the end of the worker's output.
	Reason string
	Log    string
	// Tally is set for a fault of a program, which is run on after one.
	Tally Tally `json:",omitzero"`
	// Step is what the last digit of a tool's printed samples is worth, or 0.
	Step float64 `json:",omitempty"`
	// Samples holds one value per round, in the order measured.
	Samples []float64
}

// A Tally says how many of a program's runs had a fault.
type Tally struct {
	Faults int `json:"faults,omitempty"`
	Runs   int `json:"runs,omitempty"`
}

// A Status is a check's answer.
type Status string

// The statuses of a finding.
const (
	Pass       Status = "pass"
	Fail       Status = "fail" // a documented promise was broken
	Info       Status = "info" // a fact with no right answer
	NotChecked Status = "unsupported"
)

// A Finding is a named fact about a driver's behaviour.
type Finding struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	// Value is the short answer, which comparisons look at.
	Value string `json:"value"`
	// Detail is the evidence, which may differ between equal answers. For Fail
	// it says what was expected and what was seen; for NotChecked, why.
	Detail string `json:"detail,omitempty"`
	// Amount says how bad a failure is, where it has a size, such as the bytes that leak in one call.
	Amount float64 `json:"amount,omitempty"`
	// Varies is set when Value and Objects differ from run to run by nature.
	Varies bool `json:"varies,omitempty"`
	// Inconclusive marks a NotChecked finding that the driver does support but
	// this run could not decide, as when host and device never overlapped.
	Inconclusive bool `json:"inconclusive,omitempty"`
	// ByteMap has one character per byte of two compared handles: 'x' where they differ, else '.'.
	ByteMap string `json:"byte_map,omitempty"`
	// Objects are the outputs of a reproducibility workload.
	Objects []Object `json:"objects,omitempty"`
	// Content is set for an output of a user's program, whose Value is its digest.
	Content *Content `json:"content,omitempty"`
	// Failed lists what failed, for a check of many items. It lets a comparison
	// see that an item broke even though the check had already failed on others.
	Failed []FailedItem `json:"failed,omitempty"`
}

// A FailedItem is one part of a check that failed. Its Name is the same in every run.
type FailedItem struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// An Object is one named binary output of a workload.
type Object struct {
	Name string `json:"name"`
	// Element is "float32" or "float64", little-endian.
	Element string `json:"element"`
	Size    int    `json:"size"`
	SHA256  string `json:"sha256"`
	// Data is present when the run was asked to keep objects.
	Data []byte `json:"data,omitempty"`
}
