//go:build linux && cgo

// Package intercept says what explain needs of an API to time a program's calls, and to record and replay
// its launches. The folder of each API that has this lies below.
package intercept

import (
	"context"
	"time"

	"github.com/accelbench/accelbench/backends/reproducer"
	"github.com/accelbench/accelbench/report/record"
)

// An API intercepts the calls that a program makes to the drivers of one backend.
type API interface {
	Backend() string
	// Install writes what a program has to load into dir, and returns the ways to make it do so, the best first.
	Install(dir string) ([]Way, error)
	// Begin prepares the empty folder dir for one run, and returns the KEY=VALUE entry that names it.
	// With room, which is in bytes, the run's launches are recorded. Without, they are timed.
	Begin(dir string, room int64) (string, error)
	// Read returns what that run left.
	Read(dir string) (*Recording, error)
	// Replay runs some launches of one Kernel in a new process. It may stop early: at a fault, or when the time is spent.
	Replay(context.Context, Session, Request) ([]Replay, error)
	// Parameters asks a driver what the kernel of a launch declares. They are blank if it does not tell.
	Parameters(context.Context, Session, *Launch) ([]Parameter, error)
	// Files returns the code of a launch's kernel as a reproducer holds it, and its options.
	Files(*Launch) (files map[string][]byte, options string, err error)
}

// A Way returns the KEY=VALUE entry that makes a program with that environment load the interceptor.
type Way func(env []string) string

// A Cost is how often something was done in a run, and how long that took in all.
type Cost struct {
	Name    string
	Count   int
	Seconds float64
}

// A Recording is what was seen of one run.
type Recording struct {
	Calls, Builds []Cost
	// Kernels are in the order of their first launches, if those were recorded.
	Kernels []*Kernel
	// Overflowed is set if there were more kernels than could be followed.
	Overflowed bool
}

// A Kernel is one kernel of one program. Its time is the device's.
type Kernel struct {
	Cost
	// Key is the same wherever the name, the code and the options are.
	Key uint64
	// First is the place of its first launch among all.
	First    int
	Launches []*Launch
	// Unrecorded says why a launch that was due to be recorded was not, or is "".
	Unrecorded string
}

// A Launch is one that was recorded.
type Launch struct {
	reproducer.Launch
	// Place counts the launches before this one, and Repeat those of the same Kernel.
	Place, Repeat int
	Took          time.Duration
	// Code, Options and Folder are the paths of files that hold the kernel's code, its options and the program's working folder.
	Code, Options, Folder string
	Before, After         Memory
}

// Memory has the path of a file for each region. Equal paths mean equal bytes, and "" stands for bytes that there was no room for.
type Memory []string

// A Session is a driver to replay under.
type Session struct {
	// Env and Libraries are those of the program under that driver.
	Env, Libraries []string
	// Recording is the folder that Read was given. Results is another, which takes up to Room bytes.
	Recording, Results string
	Room               int64
	// Hang is how long a build or a launch may take.
	Hang time.Duration
}

// A Request asks for launches to be replayed.
type Request struct {
	Launches []*Launch
	// Time is how long further launches may begin after the first.
	Time        time.Duration
	Unoptimised bool
}

// A Replay is how one launch went, over a few runs.
type Replay struct {
	Device  string
	Outputs []Memory
	// Outcome is Unsupported if the replay did not get as far as the kernel.
	Outcome record.Outcome
	// Fault completes a sentence that starts with the kernel's name, as "crashes" does. Log is that of a build that failed.
	Fault, Log string
}

// An Element is what a kernel's memory is made of.
type Element string

// The elements. The empty one is unknown, as that of a struct is.
const (
	Integer Element = "integer"
	Float16 Element = "float16"
	Float32 Element = "float32"
	Float64 Element = "float64"
)

// A Parameter is an argument as the kernel declares it.
type Parameter struct {
	Name, Type string
	Element    Element
	// Padded is the size of a scalar if the type is a vector of three, after which a kernel may write anything. Otherwise it is 0.
	Padded int
}
