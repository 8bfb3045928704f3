//go:build linux && cgo

package measure

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/record/harness"
)

const (
	// batchTime is the time to aim for in a batch. It is long compared with a clock read or a
	// context switch, and short compared with a burst of another process on the same core.
	batchTime = 250 * time.Microsecond
	// twoSidedBatchTime is longer, because each batch of a two-sided row launches a kernel.
	twoSidedBatchTime = time.Millisecond
	// batchWall limits the whole time of a batch that does more untimed work than timed work.
	batchWall = time.Millisecond
	// With three batches, one that was interrupted cannot decide the sample.
	minBatches = 3
	// An interruption adds little to a batch as long as slowBatch, so one such batch is enough.
	slowBatch = 50 * time.Millisecond
	// batchesPerCPU is how many batches run on one CPU before the workers move to the other. They leave a busy one sooner.
	batchesPerCPU, batchesPerBusyCPU = 8, 2
	// A batch is preceded by a quarter as many operations that refill the caches. Cold caches
	// add little to one that takes longer than coldBatch, or whose operations are so quick that it has manyCalls.
	coldBatch = 2 * time.Millisecond
	manyCalls = 2000
	// Drivers whose own batch sizes are within a factor of sameSize use one size, so that a cost per batch weighs equally on each.
	sameSize = 3
	// In a paired run the slower driver takes the size of the faster, up to maxStretch times its own.
	maxStretch = 8
	// A sample covers meanCalls operations, so that its mean includes rare stalls, if that takes at most meanBatches.
	meanCalls   = 40_000
	meanBatches = 24
)

// A rowSampler takes one sample of one benchmark from each driver. The drivers alternate
// batches in random order, so that a disturbance on the machine affects all of them alike.
type rowSampler struct {
	pool *workerPool
	row  *row
	// active holds the measurements that have had no fault so far.
	active []*measurement
	// walls holds how long each driver's batch took in the warm-up.
	walls map[*measurement]time.Duration
	// Every driver starts its next batch on the first of cpus, which has had turns so far. Two CPUs can differ in speed for seconds.
	cpus  []int
	turns int
	quiet *quietTracker
}

// sampleRow runs batches for about sampleTime on each driver, and writes one sample for each.
func (j *Job) sampleRow(pool *workerPool, r *row, sampleTime time.Duration) {
	s := &rowSampler{pool: pool, row: r, quiet: &j.quiet, active: pool.prepare(r), walls: map[*measurement]time.Duration{}, cpus: nearbyCPUs()}
	s.each(func(_ *measurement, w *worker.Worker) error { return w.Begin(r.name) })
	batches := s.runBatches(sampleTime)
	s.each(func(m *measurement, w *worker.Worker) error {
		if operation := perOp(fastest(batches[m])); j.counter.isDue(r, m, operation) {
			start := worker.Now()
			j.counter.count(r, m, w, operation)
			if pool.counting += worker.Now().Sub(start); !w.Alive() {
				return nil
			}
		}
		return w.End()
	})
	if pool.repeat {
		return // The drivers' samples must stay in step.
	}
	s.write(batches)
	if !r.point.Once {
		s.resize(batches)
	}
}

// runBatches warms up, and then takes turns until the sample has its time and its least number of batches.
// If by then a driver has had too few batches on a quiet core, it goes on for as long as the run can afford.
func (s *rowSampler) runBatches(sampleTime time.Duration) map[*measurement][]worker.Batch {
	least, patience := 1, time.Duration(0)
	if s.row.point.Once {
		sampleTime = 0
	} else {
		s.each(s.warmUp)
		least = s.leastBatches()
	}
	sampleTime *= time.Duration(len(s.active))
	if !s.pool.config.Paired && !s.row.point.Once && s.batchesAreBrief() {
		patience = s.quiet.patience(sampleTime)
	}
	batches := map[*measurement][]worker.Batch{}
	for i, end := 0, time.Now().Add(sampleTime); len(s.active) > 0 && (i < least || time.Now().Before(end)); i++ {
		s.takeTurn(batches)
	}
	noisy := func(m *measurement) bool { return !s.quiet.hasEnough(batches[m]) }
	waitFrom := time.Now()
	for time.Since(waitFrom) < patience && slices.ContainsFunc(s.active, noisy) {
		s.takeTurn(batches)
	}
	s.quiet.spend(time.Since(waitFrom))
	return batches
}

// batchesAreBrief reports whether a neighbour is unlikely to come and go within a batch. Waiting does not help a longer one.
func (s *rowSampler) batchesAreBrief() bool {
	return !slices.ContainsFunc(s.active, func(m *measurement) bool { return s.walls[m] >= coldBatch })
}

// takeTurn runs one batch on each driver. It then moves to the other CPU if this one has had its share, or is busy.
func (s *rowSampler) takeTurn(batches map[*measurement][]worker.Batch) {
	quiet := true
	s.each(func(m *measurement, w *worker.Worker) error {
		b, err := w.RunBatch(s.plan(m, s.sizeOf(m)))
		batches[m], quiet = append(batches[m], b), quiet && s.quiet.isQuiet(b)
		return err
	})
	if s.turns++; s.turns >= batchesPerCPU || !quiet && s.turns >= batchesPerBusyCPU {
		slices.Reverse(s.cpus)
		s.turns = 0
	}
}

// write writes each driver's sample, with the yardstick of the batch that gave its time.
func (s *rowSampler) write(batches map[*measurement][]worker.Batch) {
	r, pairs := s.row, batches
	if !r.twoSided {
		pairs = keepTurns(keepTurns(batches, s.active, uninterrupted), s.active, s.quiet.isQuiet)
	}
	for _, m := range s.active {
		ops, metrics := summarize(batches[m])
		chosen := fastest(batches[m])
		switch {
		case s.pool.config.Paired && len(s.active) == 2:
			chosen = pairs[m][medianPair(pairs[s.active[0]], pairs[s.active[1]])]
			takeTimes(metrics, chosen)
		case r.twoSided:
			chosen = middle(batches[m])
		default:
			takeTimes(metrics, chosen)
		}
		if !r.point.Once {
			metrics = append(metrics, bench.Metric{Unit: harness.Mean, Value: mean(batches[m], r.twoSided)})
		}
		m.run.out.sample(r.name, ops, metrics, chosen.Yardstick.Values()...)
		m.contentions, s.quiet.seen = append(m.contentions, chosen.Contention), append(s.quiet.seen, chosen.Yardstick)
	}
}

// resize lets the fastest batch of the sample correct each driver's size for the next round. On a busy machine one
// driver's warm-up may be interrupted in round after round, and two equal drivers would keep unequal sizes.
func (s *rowSampler) resize(batches map[*measurement][]worker.Batch) {
	used := map[*measurement]int{}
	for _, m := range s.active {
		used[m] = s.sizeOf(m)
	}
	for m, size := range used {
		b := fastest(batches[m])
		elapsed := time.Duration(perOp(b) * float64(size) * float64(time.Second))
		if next := nextBatchSize(size, s.row.twoSided, elapsed, b.Wall); next > size {
			m.batchSize = max(m.batchSize, next)
		}
	}
}

// each calls do for every active measurement, in random order, and drops those that fail.
func (s *rowSampler) each(do func(*measurement, *worker.Worker) error) {
	rand.Shuffle(len(s.active), func(a, b int) { s.active[a], s.active[b] = s.active[b], s.active[a] })
	var failed []*measurement
	for _, m := range s.active {
		if !s.pool.succeeded(s.row, m, do(m, s.pool.workers[m.device])) {
			failed = append(failed, m)
		}
	}
	s.active = slices.DeleteFunc(s.active, func(m *measurement) bool { return slices.Contains(failed, m) })
}

// plan describes a batch of n operations. A two-sided batch starts a kernel, and so must be one call of the loop.
func (s *rowSampler) plan(m *measurement, n int) worker.BatchPlan {
	plan := worker.BatchPlan{N: n, CPU: s.cpus[0], Spread: !s.row.twoSided}
	wall, known := s.walls[m]
	if known && s.pool.config.Paired {
		// Both drivers refill their caches or neither does, so that they make equally many calls.
		wall = slices.Min(slices.Collect(maps.Values(s.walls)))
	}
	if known && wall < coldBatch && n < manyCalls && !s.row.twoSided {
		plan.WarmUp = max(n/4, 1)
	}
	return plan
}

// sizeOf returns the size of a driver's batches. A driver that is far slower has no say in it: in
// batches that were cut to a few operations, the fast driver would be timed with cold caches.
func (s *rowSampler) sizeOf(m *measurement) int {
	if s.pool.config.Paired {
		return s.pairedSize()
	}
	size := m.batchSize
	for _, other := range s.active {
		if other.batchSize*sameSize >= m.batchSize {
			size = min(size, other.batchSize)
		}
	}
	return max(size, 1)
}

// pairedSize returns the one size of both drivers' batches in a paired run. A time can depend on the size, and
// sizes last from round to round, so two equal drivers that happened to get different ones would differ in every round.
func (s *rowSampler) pairedSize() int {
	smallest, largest := math.MaxInt32, 1
	for _, m := range s.active {
		smallest, largest = min(smallest, m.batchSize), max(largest, m.batchSize)
	}
	return max(min(largest, maxStretch*smallest), 1)
}

// leastBatches returns how many batches a sample needs, however little time it has.
func (s *rowSampler) leastBatches() int {
	least := minBatches
	for _, m := range s.active {
		if s.walls[m] >= slowBatch {
			return 1
		}
		if needed := meanCalls/s.sizeOf(m) + 1; needed <= meanBatches && !s.row.twoSided && !harness.Owns(s.row.name) {
			least = max(least, needed)
		}
	}
	return least
}

// warmUp runs one batch of the size that the sample will use. Some drivers get slower with every call,
// so equal drivers must have made equally many before they are compared.
func (s *rowSampler) warmUp(m *measurement, w *worker.Worker) error {
	if m.batchSize == 0 {
		return s.calibrate(m, w)
	}
	b, err := w.RunBatch(s.plan(m, s.sizeOf(m)))
	s.walls[m] = b.Wall - b.Waited
	return err
}

// calibrate grows a driver's first batch size until a batch takes about batchTime.
func (s *rowSampler) calibrate(m *measurement, w *worker.Worker) error {
	// A cold or interrupted batch looks like a slow operation, and would leave the size so small
	// that reading the clock dominates. The size is therefore confirmed by a second batch.
	m.batchSize = 1
	for unchanged := 0; unchanged < 2; unchanged++ {
		b, err := w.RunBatch(s.plan(m, m.batchSize))
		if err != nil {
			return err
		}
		s.walls[m] = b.Wall - b.Waited
		// A batch may cover fewer operations than were asked for.
		elapsed := time.Duration(float64(ownTime(b, s.row.twoSided)) * float64(m.batchSize) / float64(b.Ops))
		if size := nextBatchSize(m.batchSize, s.row.twoSided, elapsed, s.walls[m]); size != m.batchSize {
			m.batchSize, unchanged = size, -1
		}
	}
	return nil
}

// nextBatchSize returns the size to try next, or the present size if that is large enough.
func nextBatchSize(size int, twoSided bool, elapsed, wall time.Duration) int {
	const maxGrowth, maxBatch = 30, 1 << 30
	growth := float64(batchTime) / float64(max(elapsed, 1))
	if twoSided {
		growth *= float64(twoSidedBatchTime / batchTime)
	} else {
		growth = min(growth, float64(batchWall)/float64(max(wall, 1)))
	}
	if growth < 1.6 {
		return size
	}
	return min(int(float64(size)*min(growth, maxGrowth)), maxBatch)
}

// nearbyCPUs returns the current CPU, which the scheduler found free a moment ago, and its
// neighbour if this process may use it. With two, it is likelier that one is undisturbed.
func nearbyCPUs() []int {
	var cpu uint32
	var allowed unix.CPUSet
	if _, _, err := unix.RawSyscall(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&cpu)), 0, 0); err != 0 || unix.SchedGetaffinity(0, &allowed) != nil {
		return []int{-1}
	}
	if partner := int(cpu ^ 1); allowed.IsSet(partner) {
		return []int{int(cpu), partner}
	}
	return []int{int(cpu)}
}
