//go:build linux && cgo

// Package bench defines what accelbench measures. A case is written once, against
// the contract in package driver, and runs on every backend under both the
// command and `go test -bench`. Each folder here holds a family of cases, and
// package families lists them. Another program adds its own with [Register].
package bench

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/kernels"
	"github.com/accelbench/accelbench/report/record"
)

// A Case is a group of benchmarks and checks that share a "Family/case" name.
type Case struct {
	record.Case
	// Summary is one line for `accelbench list`.
	Summary string
	// Concurrent lets the checks and exact metrics run while others do. They must judge no time, and need no CPU to themselves.
	Concurrent bool
	// Points lists what to measure on a device. The parent and each worker call it,
	// so it touches no driver and gives the same answer every time.
	Points func(Plan) []Point
}

// A Plan holds everything that the choice of points may depend on.
type Plan struct {
	Device driver.Info
	// Node holds, by index, all devices of Device's kind if there are several. It is for accelbench's own cases, and is no promise.
	Node map[int]driver.Info `json:",omitempty"`
	// Target is set for an offline compiler, which builds programs and runs none. It has no Memories.
	Target string
	// Full asks for the whole grid.
	Full bool
	// Small shrinks the launches of the Kernel workloads. It is for tests, whose times mean nothing.
	Small bool
	// Repeats is how often a reproducibility workload runs: at least twice.
	Repeats int
	// KeepObjects stores workloads' outputs beside their digests.
	KeepObjects bool
	// Matrix is the Matrix Market file for the sparse workloads, or "".
	Matrix string
	// Kernels are the files that describe a user's own OpenCL kernels.
	Kernels []string
}

// A Point is one benchmark or one check. Exactly one of Time, Count and Check is
// set, though a benchmark that is Unsupported needs none. They run in a worker.
//
// An error from any of them that wraps errors.ErrUnsupported is recorded as
// unsupported, one that wraps ErrWrong as wrong, and any other as failed.
type Point struct {
	// Memory is the kind that Env.Memory returns, or "". Unless the point is Shared, its worker serves
	// one kind, for the timed points of one family or the other points of one case.
	Memory string
	// Keys is the end of the name, such as "touch=no/size=4KiB". It follows
	// "Family/case/backend=NAME" and, when Memory is set, "/memory=KIND".
	// It has no spaces, and no two points of a case have the same name.
	Keys string
	// Unsupported says why the point cannot run, when the plan alone shows that.
	Unsupported error
	// Alone gives the point a worker of its own.
	Alone bool
	// Shared lets the point share a worker with such points of other cases and kinds of memory. It
	// must leave no state in the driver that could change their times, and depend on none itself.
	Shared bool
	// NoSoak keeps the case's soak off this point.
	NoSoak bool
	// Once makes each sample a single call of the loop with n = 1, with no warm-up.
	Once bool
	// WholeNode gives the point a worker that opens no device, which it shares with all such points. Like Watch, it is no promise.
	WholeNode bool

	// Time sets up a timed benchmark. It runs in every round.
	Time func(Env) (Loop, error)
	// Count measures exact metrics, once in a run.
	Count func(Env) ([]Metric, error)
	// Check makes a finding, once in a run. The worker fills in its name.
	Check func(Env) (record.Finding, error)
	// Peer sets up this point's side in a second process.
	Peer func(Env) (Handler, error)
	// Watch, if set on a check, takes its place in a run. It is called before the first round, and its result after the last.
	Watch func(Env) (func() (record.Finding, error), error)
	// Vet, if set, tries an input of the user's before anything is measured. If it fails on every driver, the
	// run is refused with its error. It also stands for the points that follow, whose names extend this one's.
	Vet func(Env) error
}

// A Loop does about n operations and checks their results. It leaves no thread or
// kernel running, since another driver may take its turn before the next call.
type Loop func(n int) (Batch, error)

// A Batch is what one call of a Loop measured.
type Batch struct {
	// Ops is how many operations Elapsed covers: at least one.
	Ops     int
	Elapsed time.Duration
	// Metrics are reported beside the time.
	Metrics []Metric
}

// A Metric is a value with its unit.
type Metric struct {
	// Unit has no spaces. A time is in seconds, and its unit ends in record.Seconds.
	Unit  string
	Value float64
	// Exact is set for a value that has no noise, such as a size.
	Exact bool
}

// ErrWrong marks a result that did not check out.
var ErrWrong = errors.New("wrong result")

// ErrCrashed marks the error of a Peer whose process ended unasked.
var ErrCrashed = errors.New("crashed")

// Wrong returns an error that wraps ErrWrong, and says what was wrong. It is for accelbench's own cases, and is no promise.
func Wrong(what string) error { return fmt.Errorf("%w: %s", ErrWrong, what) }

// An Env is a point's view of its worker. Only accelbench implements it and Peer,
// and may add methods to both. Use it from the goroutine that it was passed to.
type Env interface {
	// Device is the open device, which the worker closes.
	Device() driver.Device
	// Memory is the point's kind of memory, or nil.
	Memory() *driver.Memory
	// Kernel builds a program with default options, once per worker, which also closes it.
	Kernel(*kernels.Program) (driver.Kernel, error)
	// Cleanup adds a step to run when the point ends, last added first. An error fails the point.
	Cleanup(func() error)
	// Peer returns the worker's second process, which has the same device open
	// and is running the point's Peer function. It is ended or reset by a Cleanup step.
	Peer() (Peer, error)
	// NewPeer starts a fresh such process, with KEY=VALUE entries added to its environment.
	NewPeer(env ...string) (Peer, error)
	// Scratch is a folder that lasts as long as the run, private to this driver and backend.
	Scratch() string
}

// A Peer is a second process.
type Peer interface {
	// Call passes a message to the peer's Handler. Its errors keep their kind.
	Call(Message) (Message, error)
	// Close runs the peer's clean-up steps early.
	Close() error
}

// A Handler answers a peer's messages.
type Handler func(Message) (Message, error)

// A Message goes between a point and its peer, which agree on what the fields mean.
type Message struct {
	Op    string
	Words []uint64
	Data  []byte
	// Handle's descriptor travels with it. The receiver's copy is closed when the point ends,
	// or earlier by a receiver that then sets FD to -1.
	Handle *driver.Handle
}

var cases []Case

var validName = regexp.MustCompile(`^[A-Z][^/=\s]*/[^/=\s]+$`)

// Register adds a case. Call it from an init function, so that workers have it too. It panics if the
// name is taken or is not "Family/case", or if Points is nil. The family Harness gets no verdicts.
func Register(c Case) {
	if !validName.MatchString(c.Name) || c.Points == nil {
		panic(fmt.Sprintf(`bench: the case %q needs Points, and a name of the form "Family/case" that starts with a capital`, c.Name))
	}
	if slices.ContainsFunc(cases, func(other Case) bool { return other.Name == c.Name }) {
		panic("bench: two cases named " + c.Name)
	}
	cases = append(cases, c)
}

var families []string

// OrderFamilies sets the order of the families in Cases. Any other follows these.
// It is for package families alone, and is no promise.
func OrderFamilies(names []string) { families = names }

// Cases returns every registered case, by family and then by name.
func Cases() []Case {
	rank := func(c Case) int {
		family, _, _ := strings.Cut(c.Name, "/")
		if at := slices.Index(families, family); at >= 0 {
			return at
		}
		return len(families)
	}
	return slices.SortedFunc(slices.Values(cases), func(a, b Case) int {
		return cmp.Or(rank(a)-rank(b), strings.Compare(a.Name, b.Name))
	})
}
