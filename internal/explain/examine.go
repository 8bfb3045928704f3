//go:build linux && cgo

// Package explain finds out why a benchmark changed: it profiles it under both drivers, and writes its reproducer.
package explain

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"path"
	"slices"
	"time"

	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/internal/explain/trace"
	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/evidence"
)

const (
	// examinedBatch is about how long a batch takes that is accounted for or sampled.
	examinedBatch = 40 * time.Millisecond
	// Sampling ends at enoughSamples or after samplingTime. Fewer than leastSamples say too little.
	enoughSamples, leastSamples = 1500, 20
	samplingTime                = time.Second
	// An operation that works for longer than steppedWork has too many instructions to step through.
	steppedWork = 100 * time.Microsecond
	// A stepped batch has about batchSteps instructions, and an operation of more than longSteps is counted only once.
	batchSteps, longSteps = 4000, 10_000
	// A two-sided task that takes more than twoSidedSteps is probably spinning until the device answers.
	twoSidedSteps = 50_000
	// tracedSyscalls is about how many system calls a batch has whose calls are listed.
	tracedSyscalls = 2000
)

var tracingLimits = trace.Limits{Stops: 300_000, Time: 10 * time.Second}

// Examine finds out what one operation of the named benchmark does under each driver of a pair.
// Call it after RunPair. It has nothing to say of a check, or of a benchmark that a driver did not time.
func Examine(ctx context.Context, j *measure.Job, name string) (found evidence.Evidence, err error) {
	r := j.Task(name)
	if r == nil || !r.Timed() || len(r.Active()) != len(found.Profiles) {
		return found, nil
	}
	var examiners []*examiner
	for i, m := range r.Measurements {
		e := &examiner{ctx: ctx, timeout: j.Config.Timeout, task: r, Measurement: m, profile: &found.Profiles[i]}
		defer e.close()
		examiners = append(examiners, e)
	}
	// Stepping comes last, since a driver's own deadlines may not survive it.
	for _, pass := range []func(*examiner) error{(*examiner).describeCode, (*examiner).account, (*examiner).listSyscalls, (*examiner).sample, (*examiner).step} {
		// The new driver is likelier to be beyond a limit, and one side alone compares with nothing.
		for _, e := range slices.Backward(examiners) {
			err := pass(e)
			if ctx.Err() != nil {
				return found, context.Cause(ctx)
			}
			if err == nil {
				continue
			}
			if worker.FaultOf(err).Harness {
				return found, err
			}
			if gap := e.gap(err); !slices.Contains(found.Gaps, gap) {
				found.Gaps = append(found.Gaps, gap)
			}
			break
		}
	}
	return found, nil
}

// An examiner profiles one task on one driver.
type examiner struct {
	*measure.Measurement
	ctx     context.Context
	timeout time.Duration
	task    *measure.Task
	profile *evidence.Profile
	// worker has begun the task. It is nil before the first pass that needs it.
	worker *worker.Worker
	// n operations fill a batch, and each keeps the thread busy for work.
	n    int
	work time.Duration
}

// A limitError is a whole sentence that says why a pass does not suit a task.
type limitError string

func (e limitError) Error() string { return string(e) }

func (e *examiner) gap(err error) string {
	switch {
	case errors.As(err, new(limitError)):
		return err.Error()
	case errors.Is(err, trace.ErrForbidden):
		return fmt.Sprintf("Functions and system calls are unknown, because %v.", err)
	}
	return fmt.Sprintf("Under %s it did not finish while being examined: %s.", e.Side.Label, e.Side.Out.Text(worker.FaultOf(err).Describe()))
}

func (e *examiner) close() {
	if e.worker != nil {
		e.worker.Close()
	}
}

// traceable reports whether a pass that follows the thread can run, and gives it a fresh time limit.
func (e *examiner) traceable() bool {
	if !e.profile.Timed || !e.worker.Alive() {
		return false
	}
	e.worker.Allow(e.timeout + 4*tracingLimits.Time)
	return true
}

// describeCode measures the exact metrics that a full run has directly below the task, such as a kernel's registers.
func (e *examiner) describeCode() error {
	full := &measure.Device{Session: e.Device.Session, Env: e.Device.Env}
	full.Session.Plan.Full = true
	for _, c := range bench.Cases() {
		for _, p := range c.Points(full.Session.Plan) {
			name := worker.PointName(c, full.Session.Backend, p)
			if p.Count == nil || p.Unsupported != nil || path.Dir(name) != e.task.Name {
				continue
			}
			w, err := full.Start(e.ctx, max(e.timeout, measure.MinLoadTimeout))
			if err != nil {
				return err
			}
			defer w.Close()
			w.Allow(e.timeout)
			metrics, err := w.Count(name)
			if errors.Is(err, errors.ErrUnsupported) {
				return limitError("The driver does not describe the kernel's code.")
			}
			e.profile.Code = map[string]float64{}
			for _, m := range metrics {
				e.profile.Code[m.Unit] = m.Value
			}
			return err
		}
	}
	return nil
}

// account begins the task, finds the size of a batch, and splits its time into working and waiting.
func (e *examiner) account() (err error) {
	if e.worker, err = e.Device.Start(e.ctx, max(e.timeout, measure.MinLoadTimeout)); err != nil {
		return err
	}
	e.worker.Allow(e.timeout)
	if err := e.worker.Begin(e.task.Name); err != nil {
		return err
	}
	const maxGrowth, maxTries = 30, 8
	var b worker.Batch
	e.n = 1
	for try := range maxTries {
		if b, err = e.worker.Account(0, e.n); err != nil {
			return err
		}
		if try == 0 && b.Usage.Regions == 0 && b.Peer != 0 && !e.task.Point.Once {
			e.worker.TracePeer(b.Peer)
			continue
		}
		// The first batch is cold, and so is never the last unless the task wants that.
		growth := float64(examinedBatch) / float64(max(b.Wall-b.Waited, 1))
		if e.task.Point.Once || b.Usage.Regions == 0 || try > 0 && growth < 2 || try == maxTries-1 {
			break
		}
		e.n = max(int(float64(e.n)*min(growth, maxGrowth)), 1)
	}
	u := b.Usage
	if u.Regions == 0 {
		return limitError("It is timed in a new process, on several threads or trip by trip, which explain cannot follow.")
	}
	total := float64(max(u.Working+u.Waiting, 1))
	e.profile.Timed, e.profile.Faults = true, float64(u.Faults)/float64(b.Ops)
	e.profile.Waiting, e.profile.Others = float64(u.Waiting)/total, float64(u.Others)/total
	e.work = u.Working / time.Duration(b.Ops)
	if e.task.Point.Once {
		e.worker.Close()
		return limitError("Only its first call in a process counts, so it was not traced.")
	}
	return nil
}

func (e *examiner) listSyscalls() error {
	if !e.traceable() {
		return nil
	}
	small, smallOps, err := e.worker.Trace(0, 1, trace.Syscalls, tracingLimits)
	if err != nil {
		return err
	}
	each, calls := small.Per(smallOps, nil), 1.0
	for _, n := range each.Syscalls {
		calls += n
	}
	if n := min(e.n, int(tracedSyscalls/calls)); n > smallOps {
		large, largeOps, err := e.worker.Trace(0, n, trace.Syscalls, tracingLimits)
		if err != nil {
			return err
		}
		if largeOps > smallOps {
			each = large.Per(largeOps-smallOps, small)
		}
	}
	if each.Incomplete != "" {
		return limitError("System calls were not counted: " + each.Incomplete + ".")
	}
	e.profile.Syscalls = each.Syscalls
	return nil
}

func (e *examiner) sample() error {
	if !e.traceable() {
		return nil
	}
	addresses, total := map[uint64]float64{}, 0.0
	for end := worker.Now().Add(samplingTime); total < enoughSamples && worker.Now().Before(end); {
		t, _, err := e.worker.Trace(0, e.n, trace.Sample, tracingLimits)
		if err != nil {
			return err
		}
		for address, n := range t.Addresses {
			addresses[address], total = addresses[address]+n, total+n
		}
	}
	if total < leastSamples {
		return limitError("Too few samples fell in its timed part to say where the time goes.")
	}
	symbols, err := trace.SymbolsOf(e.worker.Traced())
	if err == nil {
		e.profile.Samples = symbols.ByFunction(addresses)
	}
	return err
}

func (e *examiner) step() error {
	notCounted := func(why string) error { return limitError("Instructions were not counted: " + why + ".") }
	switch {
	case !e.traceable():
		return nil
	case e.work > steppedWork:
		return notCounted("one operation is too long to step through")
	}
	limits := tracingLimits
	if e.task.TwoSided {
		limits.Stops = twoSidedSteps
	}
	t, ops, err := e.worker.Trace(1, 1, trace.Step, limits)
	if err != nil {
		return err
	}
	// Beside a long operation the batch's own cost is small, and not worth the time that it takes to leave out.
	long := t.Total > longSteps || t.Incomplete != ""
	if long {
		t = t.Per(ops, nil)
	} else if t, err = e.worker.StepOperation(batchSteps, limits); err != nil {
		return err
	}
	if t.Incomplete != "" {
		return notCounted(t.Incomplete)
	}
	symbols, err := trace.SymbolsOf(e.worker.Traced())
	if err != nil {
		return err
	}
	e.profile.Instructions = symbols.ByFunction(t.Addresses)
	for _, address := range slices.Sorted(maps.Keys(t.Entries)) {
		if f, first := symbols.Lookup(address); first && f.Symbol != "clock_gettime" {
			e.profile.Calls = append(e.profile.Calls, f.Symbol)
		}
	}
	if long && !e.task.TwoSided {
		return nil
	}
	const tolerance = 0.05
	again, err := e.worker.StepOperation(batchSteps, limits)
	e.profile.Varies = err == nil && (again.Incomplete != "" || math.Abs(again.Total-t.Total) > tolerance*t.Total)
	if e.profile.Varies && e.task.TwoSided {
		e.profile.Instructions = nil
		return notCounted("their number depends on when the device answers")
	}
	return err
}
