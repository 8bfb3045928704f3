//go:build linux && cgo

package measure

import (
	"fmt"
	"math"
	"time"

	"github.com/montanaflynn/stats"

	"github.com/accelbench/accelbench/bench/usage"
	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/record"
)

const (
	// A soak makes at most soakCalls, in a warm-up and soakPhases of the same length. Growth must show in every phase.
	soakCalls  = 1_000_000
	soakPhases = 4
	// If memory or descriptors grew, the worker goes on for longSoak times as long, so that a pool can fill and a slow leak can show.
	longSoak        = 8
	maxLongSoakTime = time.Second

	// Memory leaks if it grows by leakBytes in every phase, and by leakPerCall for each call.
	leakBytes   = 64 << 10
	leakPerCall = 4
	// Cost has risen if it is costRise times what it was, and costRise times that of new workers.
	costRise = 1.5
)

// A soaker runs one soak on one worker.
type soaker struct {
	*Measurement
	workers *workerSet
	worker  *worker.Worker
	// size is that of the next batch, and calls counts the operations so far.
	size, calls int
	// young is the time per operation of the fastest batch in the first warm-up.
	young float64
	// phases begins with the latest warm-up.
	phases     []soakPhase
	lengthened bool
}

type soakPhase struct {
	calls int
	// fastest is the time per operation of its fastest batch.
	fastest float64
	// held is what the worker held at its end.
	held worker.Holdings
}

// run returns the findings on cost, memory and descriptors, and if whole is set, those on the idle time and the exit too.
func (s *soaker) run(length time.Duration, lengthen, whole bool) (_ map[aspect]record.Finding, err error) {
	if s.worker, err = s.begin(); err != nil {
		return nil, err
	}
	defer s.worker.Close()
	s.size = 1
	if err := s.runPhases(length); err != nil {
		return nil, err
	}
	s.young = s.phases[0].fastest
	if s.lengthened = lengthen || s.anythingGrew(); s.lengthened && s.calls < soakCalls/2 {
		if err := s.runPhases(min(length*longSoak, maxLongSoakTime)); err != nil {
			return nil, err
		}
	}
	findings := map[aspect]record.Finding{memoryAspect: s.judgeMemory(), descriptorsAspect: s.judgeDescriptors()}
	if findings[costAspect], err = s.judgeCost(); err != nil || !whole {
		return findings, err
	}
	idle, idleErr := s.judgeIdle()
	// If the worker could not be watched because it has died, this gives the better reason.
	if err := s.worker.End(); err != nil {
		return nil, err
	}
	findings[idleAspect], findings[exitAspect] = idle, s.finding(record.Pass, "exits normally", "")
	s.workers.recordExit(s.soak.exit, s.worker, s.Device.exit(s.worker, s.workers.config.Timeout))
	return findings, idleErr
}

func (s *soaker) begin() (*worker.Worker, error) {
	w, err := s.Device.take(s.workers.ctx, s.workers.config.Timeout)
	if err != nil {
		return nil, err
	}
	w.Allow(s.workers.config.Timeout)
	if err := w.Begin(s.soak.benchmark); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// runPhases spends the calls that are left, or the time, on a warm-up and the phases.
func (s *soaker) runPhases(length time.Duration) error {
	s.phases = nil
	calls := (soakCalls - s.calls) / (soakPhases + 1)
	for range soakPhases + 1 {
		phase, err := s.runPhase(calls, length/(soakPhases+1))
		if err != nil {
			return err
		}
		s.phases, s.calls = append(s.phases, phase), s.calls+phase.calls
	}
	return nil
}

// runPhase ends early if a fast leak would otherwise exhaust the machine.
func (s *soaker) runPhase(calls int, length time.Duration) (phase soakPhase, err error) {
	const maxDescriptors = 64
	maxMemory := int64(s.Device.Session.Plan.Device.FreeMemory / 4 / (2 * (soakPhases + 1)))
	// An error here means that the worker has died, which the next batch reports.
	before, _ := usage.Of(s.worker.Pid())
	phase.fastest = math.Inf(1)
	for spent := time.Duration(0); phase.calls < calls && spent < length; {
		start := time.Now()
		s.worker.Allow(s.workers.config.Timeout)
		b, err := s.worker.Batch(s.size, -1)
		if err != nil {
			return phase, err
		}
		phase.calls, phase.fastest = phase.calls+b.Ops, min(phase.fastest, perOp(b))
		// On a busy machine a phase may take up to twice its time to make its calls.
		spent += max(b.Wall-b.Waited, time.Since(start)/2)
		s.size = min(nextBatchSize(s.size, b, batchTime, s.soak.twoSided), soakCalls/50)
		if now, _ := usage.Of(s.worker.Pid()); now.Resident-before.Resident > maxMemory || now.Descriptors-before.Descriptors > maxDescriptors {
			break
		}
	}
	phase.held, err = s.worker.Holdings()
	return phase, err
}

// A resource is something that can leak. Growth of less than least in a phase is noise.
type resource struct {
	name  string
	least int64
	// stacks is set if each new thread adds a large step, so that a step or two are no sign of a leak.
	stacks bool
	amount func(worker.Holdings) int64
}

var (
	memories = []resource{
		{"resident memory", leakBytes, false, func(h worker.Holdings) int64 { return h.Resident }},
		{"address space", 16 * leakBytes, true, func(h worker.Holdings) int64 { return h.AddressSpace }},
		{"device memory", 16 * leakBytes, false, func(h worker.Holdings) int64 { return -h.DeviceFree }},
	}
	descriptors = resource{"descriptors", 1, false, func(h worker.Holdings) int64 { return h.Descriptors }}
)

func (s *soaker) readings(r resource) (readings usage.Readings) {
	for _, phase := range s.phases {
		readings = append(readings, r.amount(phase.held))
	}
	return readings
}

// anythingGrew reports whether a longer soak could find a leak.
func (s *soaker) anythingGrew() bool {
	for _, r := range memories {
		if readings, enough := s.readings(r), soakPhases*r.least; readings.Growth() >= enough && !(r.stacks && readings.Level(enough)) {
			return true
		}
	}
	return s.readings(descriptors).Growth() > 0
}

func (s *soaker) costHasRisen() bool {
	return !s.soak.twoSided && s.phases[soakPhases].fastest > costRise*s.young
}

// judgedCalls returns the calls made since the warm-up.
func (s *soaker) judgedCalls() (calls int) {
	for _, phase := range s.phases[1:] {
		calls += phase.calls
	}
	return calls
}

// finding keeps the figures out of the value, which comparisons look at.
func (s *soaker) finding(status record.Status, value, evidence string) record.Finding {
	return record.Finding{Status: status, Value: value, Detail: fmt.Sprintf("%safter %d calls of %s", evidence, s.calls, s.soak.benchmark)}
}

func (s *soaker) leak(value string, readings usage.Readings, evidence string) record.Finding {
	finding := s.finding(record.Fail, value, evidence)
	finding.Amount = float64(readings.Growth()) / float64(s.judgedCalls())
	return finding
}

func (s *soaker) judgeMemory() record.Finding {
	for _, r := range memories {
		if readings := s.readings(r); readings.Leaks(r.least) && readings.Growth() >= leakPerCall*int64(s.judgedCalls()) {
			return s.leak("memory keeps growing", readings, fmt.Sprintf("%s was still growing by %d bytes a call ", r.name, readings.Growth()/int64(s.judgedCalls())))
		}
	}
	return s.finding(record.Pass, "memory stays level", "")
}

func (s *soaker) judgeDescriptors() record.Finding {
	if readings := s.readings(descriptors); readings.Leaks(descriptors.least) {
		return s.leak("descriptors keep growing", readings, fmt.Sprintf("the last %d calls left %d more descriptors open, ", s.judgedCalls(), readings.Growth()))
	}
	return s.finding(record.Pass, "descriptors stay level", "")
}

// judgeCost confirms a rise against new workers, since the machine itself may have slowed. It must hold
// against each of them: the cores that a driver's threads get can set one process far apart from the next.
func (s *soaker) judgeCost() (record.Finding, error) {
	steady := s.finding(record.Pass, "cost stays level", "")
	if !s.costHasRisen() {
		return steady, nil
	}
	if s.Device.Session.Plan.Device.OneProcess {
		return record.Finding{Status: record.NotChecked, Inconclusive: true, Detail: "the cost rose, but the device takes no second process to confirm that"}, nil
	}
	least := math.Inf(1)
	for range minRounds {
		ratio, err := s.costOverNewWorker()
		if err != nil || ratio <= costRise {
			return steady, err
		}
		least = min(least, ratio)
	}
	return s.finding(record.Fail, "gets slower with use", fmt.Sprintf("a call cost %.1f times what it does in a new process, ", least)), nil
}

// costOverNewWorker alternates batches with a new worker, and returns the median ratio of their times.
func (s *soaker) costOverNewWorker() (float64, error) {
	const pairs, maxYoungBatch = 9, 512
	fresh, err := s.begin()
	if err != nil {
		return 0, err
	}
	defer fresh.Close()
	// The batches are small, so that the new worker stays young.
	size := min(s.size, s.calls/(10*pairs)+1, maxYoungBatch)
	plan := worker.BatchPlan{N: size, CPU: s.workers.cpus[0], WarmUp: size/4 + 1, Spread: true}
	s.worker.Allow(s.workers.config.Timeout)
	var ratios []float64
	for range pairs {
		used, err := s.worker.RunBatch(plan)
		if err != nil {
			return 0, err
		}
		unused, err := fresh.RunBatch(plan)
		if err != nil {
			return 0, err
		}
		ratios = append(ratios, perOp(used)/perOp(unused))
	}
	return stats.Median(ratios)
}

func (s *soaker) judgeIdle() (record.Finding, error) {
	share, busy, err := usage.StaysBusy(s.worker.Pid())
	if busy {
		return s.finding(record.Fail, "uses CPU time while idle", fmt.Sprintf("it used %.0f%% of a CPU for %v with nothing to do, ", 100*share, usage.IdleLimit)), err
	}
	return s.finding(record.Pass, "quiet while idle", ""), err
}
