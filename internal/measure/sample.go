//go:build linux && cgo

package measure

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/record/harness"
)

const (
	// batchTime is the typical time of a batch. It is long compared with a clock read or a
	// context switch, and short compared with a burst of another process on the same core.
	batchTime = 250 * time.Microsecond
	// A batch may take batchSlack times that if it launches a kernel beside the host, or if the rest is untimed work.
	batchSlack = 4
	// A sample's batches take sampleTime on each driver. Processes differ more than batches do, so rounds are the better use of time.
	sampleTime = 2 * time.Millisecond
	// With three batches, one that was interrupted cannot decide the sample. An interruption adds little to a slowBatch, so one of those is enough.
	minBatches = 3
	slowBatch  = 20 * time.Millisecond
	// A sample moves between two CPUs every batchesPerCPU, which doubles its chance of a core that no neighbour shares.
	batchesPerCPU = 3
	// A batch is preceded by a quarter as many operations that refill the caches. Cold caches
	// add little to one that takes longer than coldBatch, or whose operations are so quick that it has manyCalls.
	coldBatch = 2 * time.Millisecond
	manyCalls = 2000
	// All drivers take the batch size of the fastest, so that a cost per batch weighs equally on each, up to maxStretch times their own.
	maxStretch = 8
	// A sample covers meanCalls operations, so that its mean includes rare stalls, if that takes at most meanBatches.
	meanCalls   = 40_000
	meanBatches = 24
)

// A taskSampler takes one sample of one benchmark from each driver. The drivers alternate batches in random order, so that
// a disturbance on the machine affects all of them alike. It starts from nothing: no earlier round has a say in it.
type taskSampler struct {
	workers *workerSet
	task    *Task
	// active holds the measurements that have had no fault so far.
	active []*Measurement
	// aim is this sample's time for a batch, and sizes holds each driver's size so far.
	aim   time.Duration
	sizes map[*Measurement]int
	// wall is the whole time of the quickest driver's latest batch, or 0 before the first.
	wall time.Duration
}

// sampleTask writes one sample of the task for each driver.
func sampleTask(workers *workerSet, t *Task, c *counter) {
	// A time can depend on the size of its batch, so that is drawn too, within a factor of two.
	aim := time.Duration(float64(batchTime) * math.Exp2(rand.Float64()-0.5))
	s := &taskSampler{workers: workers, task: t, active: workers.prepare(t), aim: aim, sizes: map[*Measurement]int{}}
	s.begin()
	batches := s.runBatches()
	s.each(func(m *Measurement, w *worker.Worker) error {
		start := worker.Now()
		c.count(t, m, w, s.sizes[m], perOp(fastest(batches[m])))
		if workers.excused += worker.Now().Sub(start); !w.Alive() {
			return nil
		}
		return w.End()
	})
	// The drivers' samples must stay in step.
	if !workers.repeat && workers.err() == nil {
		s.write(batches)
	}
}

// begin sets the task up. That is not timed, so the drivers do it at once, unless each needs two CPUs for it.
func (s *taskSampler) begin() {
	errs := map[*Measurement]*error{}
	var beginning sync.WaitGroup
	for _, m := range s.active {
		err := new(error)
		errs[m], s.sizes[m] = err, 1
		beginning.Go(func() { *err = s.workers.running[m.Device].BeginOn(s.task.Name, s.workers.cpus[0]) })
		if s.task.TwoSided {
			beginning.Wait()
		}
	}
	beginning.Wait()
	s.each(func(m *Measurement, _ *worker.Worker) error { return *errs[m] })
}

// runBatches takes turns until the sample has its time and its least number of batches, all of one size.
// The first turn warms up, and so does each one that shows the batches to be too short.
func (s *taskSampler) runBatches() map[*Measurement][]worker.Batch {
	batches := map[*Measurement][]worker.Batch{}
	var end time.Time
	for turns := 0; len(s.active) > 0; {
		turn := s.takeTurn(s.workers.cpus[turns/batchesPerCPU%2])
		if !s.task.Point.Once && (s.grow(turn) || end.IsZero()) {
			clear(batches)
			turns, end = 0, time.Now().Add(sampleTime*time.Duration(len(s.active)))
			continue
		}
		for m, b := range turn {
			batches[m] = append(batches[m], b)
		}
		if turns++; turns >= s.leastBatches() && time.Now().After(end) && !stillSpeedingUp(batches) {
			break
		}
	}
	return batches
}

// stillSpeedingUp reports whether any driver's latest batch beat all its earlier ones.
// Data that barely fits a cache, such as a long list of buffers, takes a dozen passes to settle there.
func stillSpeedingUp(batches map[*Measurement][]worker.Batch) bool {
	for _, all := range batches {
		if last := len(all) - 1; last > 0 && perOp(all[last]) < perOp(fastest(all[:last])) {
			return true
		}
	}
	return false
}

// takeTurn runs one batch on each driver. Some drivers get slower with every call, so all have the same warm-up.
func (s *taskSampler) takeTurn(cpu int) map[*Measurement]worker.Batch {
	turn, least := map[*Measurement]worker.Batch{}, time.Duration(math.MaxInt64)
	s.each(func(m *Measurement, w *worker.Worker) (err error) {
		// A two-sided batch starts a kernel, and so must be one call of the loop.
		plan := worker.BatchPlan{N: s.sizes[m], CPU: cpu, Spread: !s.task.TwoSided}
		if s.wall > 0 && s.wall < coldBatch && plan.N < manyCalls && !s.task.TwoSided {
			plan.WarmUp = max(plan.N/4, 1)
		}
		if turn[m], err = w.RunBatch(plan); err == nil {
			least = min(least, turn[m].Wall-turn[m].Waited)
		}
		return err
	})
	s.wall = least
	return turn
}

// grow reports whether the turn showed any driver's batches to be too short, and lengthens them.
func (s *taskSampler) grow(turn map[*Measurement]worker.Batch) (grew bool) {
	common := 1
	for _, m := range s.active {
		common = max(common, nextBatchSize(s.sizes[m], turn[m], s.aim, s.task.TwoSided))
	}
	for _, m := range s.active {
		if size := min(common, nextBatchSize(s.sizes[m], turn[m], maxStretch*s.aim, s.task.TwoSided)); size > s.sizes[m] {
			s.sizes[m], grew = size, true
		}
	}
	return grew
}

// nextBatchSize returns the size with which b would have taken about aim, or the present size if that is near enough.
func nextBatchSize(size int, b worker.Batch, aim time.Duration, twoSided bool) int {
	// A size grows in steps, since the smallest batches say little of larger ones.
	const leastGrowth, maxGrowth, maxBatch = 1.6, 30, 1 << 30
	// A batch may cover fewer operations than were asked for.
	growth := float64(aim) / max(float64(ownTime(b, twoSided))*float64(size)/float64(b.Ops), 1)
	if twoSided {
		growth *= batchSlack
	} else {
		growth = min(growth, float64(batchSlack*aim)/float64(max(b.Wall-b.Waited, 1)))
	}
	if growth < leastGrowth {
		return size
	}
	return min(int(float64(size)*min(growth, maxGrowth)), maxBatch)
}

// leastBatches returns how many batches a sample needs, however little time it has.
func (s *taskSampler) leastBatches() int {
	if s.task.Point.Once || s.wall >= slowBatch {
		return 1
	}
	least := minBatches
	for _, m := range s.active {
		if needed := meanCalls/s.sizes[m] + 1; needed <= meanBatches && !s.task.TwoSided && !harness.Owns(s.task.Name) {
			least = max(least, needed)
		}
	}
	return least
}

func (s *taskSampler) write(batches map[*Measurement][]worker.Batch) {
	t, pairs := s.task, batches
	if !t.TwoSided {
		pairs = uninterruptedTurns(batches, s.active)
	}
	for _, m := range s.active {
		ops, metrics := Summarize(batches[m])
		chosen := fastest(batches[m])
		switch {
		case s.workers.config.Paired && len(s.active) == 2:
			chosen = pairs[m][medianPair(pairs[s.active[0]], pairs[s.active[1]])]
		case t.TwoSided:
			chosen = middle(batches[m])
		}
		takeTimes(metrics, chosen)
		if !t.Point.Once {
			metrics = append(metrics, bench.Metric{Unit: harness.Mean, Value: mean(batches[m], t.TwoSided)})
		}
		m.Side.Out.Sample(t.Name, ops, metrics, chosen.Yardstick.Values()...)
	}
}

// each calls do for every active measurement, in random order, and drops those that fail.
func (s *taskSampler) each(do func(*Measurement, *worker.Worker) error) {
	shuffle(s.active)
	s.active = slices.DeleteFunc(s.active, func(m *Measurement) bool {
		return !s.workers.succeeded(s.task, m, do(m, s.workers.running[m.Device]))
	})
}
