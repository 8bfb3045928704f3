package tester

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"regexp"
	"strings"
	"time"

	"github.com/accelbench/accelbench/kernels/kernelgen"
	"github.com/accelbench/accelbench/report/record"
)

// The time that a driver may take. A launch includes generating code on some drivers, which takes about 50 ms.
const (
	LaunchLimit = 3 * time.Second
	buildLimit  = 15 * time.Second
)

// A Result says what a driver made of one kernel.
type Result struct {
	Outcome record.Outcome
	// Reason is one line, and is empty for OK.
	Reason string
}

// A Tester runs kernels on one device. The caller must Close it.
type Tester struct {
	// Start starts a process.
	Start func() (Process, error)
	// Together is set if the backend can take several kernels from one build. The first build finds that out.
	Together bool
	// Embedded makes the tester build the programs that are compiled into accelbench, and not source.
	Embedded bool
	// Trouble, if set, is asked before Test blames a kernel. It returns what is wrong with the machine, which ends the testing.
	Trouble func() error

	process Process
	// used is set once the process has run a kernel or failed to build one.
	used bool
	err  error
}

// Err returns the error that ended the testing early, such as a process that did not start.
func (t *Tester) Err() error { return t.err }

// Close ends the process. The tester starts another if it is used again.
func (t *Tester) Close() {
	if t.process != nil {
		t.process.Close()
	}
	t.process, t.used = nil, false
}

// Test yields the index and the result of each kernel, which must all come from one block.
// A miscompiled kernel can damage its process, so a kernel fails only as the first that a process runs.
func (t *Tester) Test(ctx context.Context, all []*kernelgen.Kernel) iter.Seq2[int, Result] {
	return t.test(ctx, all, true)
}

// Screen is like Test, but quicker, and may blame a kernel for what an earlier one did.
func (t *Tester) Screen(ctx context.Context, all []*kernelgen.Kernel) iter.Seq2[int, Result] {
	return t.test(ctx, all, false)
}

// Alone builds and runs a kernel in a new process, as its reproducer would. The outcome is empty if the testing has ended.
func (t *Tester) Alone(ctx context.Context, k *kernelgen.Kernel) (result Result) {
	t.Close()
	for _, result = range t.Test(ctx, []*kernelgen.Kernel{k}) {
	}
	return result
}

func (t *Tester) test(ctx context.Context, all []*kernelgen.Kernel, strict bool) iter.Seq2[int, Result] {
	return func(yield func(int, Result) bool) {
		// The build in hand is of all[first:end]. A build that fails is halved until one kernel is to blame.
		first, end, built := 0, 0, false
		for next := 0; next < len(all); {
			if next == end {
				first, end, built = next, next+1, false
				if t.Together {
					end = len(all)
				}
			}
			result, suspect := Result{Outcome: record.OK}, t.used
			if !built {
				result = t.build(all[first:end])
				built = result.Outcome == record.OK
			}
			halve := !built && end-first > 1
			if built {
				result = t.launch(next-first, all[next])
			}
			if strict && result.Outcome.Bad() && t.err == nil && t.Trouble != nil {
				t.err = t.Trouble()
			}
			if t.err != nil || ctx.Err() != nil {
				return
			}
			switch {
			case halve:
				first, end = next, next+(end-next+1)/2
				continue
			case strict && suspect && result.Outcome.Bad():
				t.Close()
			case !yield(next, result):
				return
			default:
				next++
			}
			// The same program is built again, since the driver may have it in its cache.
			built = built && t.process != nil
		}
	}
}

func (t *Tester) build(all []*kernelgen.Kernel) Result {
	request := Request{Limit: buildLimit}
	if k := all[0]; t.Embedded {
		request.Program, request.Chosen = new(k.Kind.Embedded()), new(uint32(k.Seed-k.Kind.FirstSeed()))
	} else {
		request.Program, request.Entries = kernelgen.Program(all...)
	}
	reply, result := t.call(request, "the build")
	t.Together = t.Together || reply.Together
	t.used = t.process != nil && (t.used || result.Outcome.Bad())
	return result
}

func (t *Tester) launch(index int, k *kernelgen.Kernel) Result {
	reply, result := t.call(Request{Index: index, Args: k.Args, Limit: LaunchLimit}, "the launch")
	t.used = t.process != nil
	for _, got := range reply.Buffers {
		if difference := k.Difference(got); difference != "" {
			return Result{record.Wrong, "wrong result: " + difference}
		}
	}
	return result
}

var ending = regexp.MustCompile(`(signal: |exit status )[\w /]*\w`)

// call sends a request. The step names it in the result's reason.
func (t *Tester) call(request Request, step string) (reply Reply, _ Result) {
	if t.process == nil && t.err == nil {
		t.process, t.err = t.Start()
	}
	var data []byte
	if t.err == nil {
		data, t.err = json.Marshal(request)
	}
	if t.err != nil {
		return reply, Result{}
	}
	data, err := t.process.Call(data)
	if err != nil {
		t.Close()
		switch how := ending.FindString(err.Error()); how {
		case fmt.Sprint("exit status ", HungStatus):
			return reply, Result{record.Timeout, fmt.Sprintf("%s did not end within %v", step, request.Limit)}
		case "", "signal: killed", "signal: terminated", "signal: interrupt", "signal: hangup":
			// These come from a scheduler, a user or a memory limit, and are not the kernel's doing.
			t.err = err
			return reply, Result{}
		default:
			return reply, Result{record.Crashed, fmt.Sprintf("%s crashed (%s)", step, strings.TrimPrefix(how, "signal: "))}
		}
	}
	switch t.err = json.Unmarshal(data, &reply); {
	case reply.Unsupported:
		return reply, Result{record.Unsupported, reply.Error}
	case reply.Error != "":
		return reply, Result{record.Failed, fmt.Sprintf("%s failed: %.200s", step, strings.Join(strings.Fields(reply.Error), " "))}
	}
	return reply, Result{Outcome: record.OK}
}
