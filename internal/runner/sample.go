//go:build linux && cgo

package runner

import (
	"math/rand/v2"
	"slices"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/accelbench/accelbench/internal/worker"
)

const (
	// batchTime is long beside a clock read and a switch of process, and short beside
	// the milliseconds for which a neighbour on the same core comes and goes.
	batchTime = 250 * time.Microsecond
	// twoSidedBatchTime is longer, since each such batch starts a kernel.
	twoSidedBatchTime = time.Millisecond
	// batchWall bounds a batch whose untimed work outweighs its timed work.
	batchWall = time.Millisecond
	// minBatches outvotes one interruption.
	minBatches = 3
	// turnsPerCPU is how long the sides stay on one CPU before they try the other.
	turnsPerCPU = 8
	// slowBatch is long enough to need no second look, and no second batch.
	slowBatch = 50 * time.Millisecond
)

// A turns is one row in one round. The sides take turns at batches, in random
// order, so that whatever the machine does meanwhile it does to all of them.
type turns struct {
	*crew
	row   *row
	seats []seat
	// cpu is where every side starts its batches, since two CPUs can differ for seconds.
	cpu int
}

// sample takes one sample on each side, from the batches that fit in slice.
func (c *crew) sample(r *row, slice time.Duration) {
	t := &turns{crew: c, row: r, seats: c.seat(r)}
	cpus := nearbyCPUs()
	t.cpu = cpus[0]
	t.each(func(s seat) error { return s.worker.Begin(r.name) })

	batches := map[*task][]worker.Batch{}
	least := 1
	if r.point.Once {
		slice = 0
	} else if t.calibrate() < slowBatch {
		least = minBatches
	}
	end := time.Now().Add(slice * time.Duration(len(t.seats)))
	for i := 0; len(t.seats) > 0 && (i < least || time.Now().Before(end)); i++ {
		t.cpu = cpus[i/turnsPerCPU%len(cpus)]
		t.batch(func(s seat, b worker.Batch) { batches[s.task] = append(batches[s.task], b) })
	}

	t.each(func(s seat) error { return s.worker.End() })
	var sides [][]worker.Batch
	for _, s := range t.seats {
		sides = append(sides, batches[s.task])
	}
	for i, s := range t.seats {
		ops, metrics := summarize(sides[i])
		switch {
		case c.job.config.Paired && len(sides) == 2:
			metrics[0].Value = perOp(sides[i][medianTurn(sides[0], sides[1])])
		case !r.twoSided:
			metrics[0].Value = fastest(sides[i])
		}
		s.side.writer.Sample(r.name, ops, values(metrics)...)
	}
}

// each gives every side a turn, and drops those that fault.
func (t *turns) each(turn func(seat) error) {
	rand.Shuffle(len(t.seats), func(a, b int) { t.seats[a], t.seats[b] = t.seats[b], t.seats[a] })
	t.seats = slices.DeleteFunc(t.seats, func(s seat) bool { return !t.check(t.row, s, turn(s)) })
}

func (t *turns) batch(use func(seat, worker.Batch)) {
	t.each(func(s seat) error {
		b, err := s.worker.Batch(t.row.n, t.cpu)
		if err == nil {
			use(s, b)
		}
		return err
	})
}

// calibrate warms the sides up, and grows the row's batch until the slowest side
// takes about batchTime. It returns how long that side's batch takes in all.
func (t *turns) calibrate() time.Duration {
	for len(t.seats) > 0 {
		elapsed, wall := t.slowest()
		// An interruption must not pass for a slow operation, or the clock's own cost
		// would swamp a small batch. Later rounds start from a size that was checked.
		if t.row.rounds == 0 && grown(t.row, elapsed, wall) == t.row.n {
			elapsedAgain, wallAgain := t.slowest()
			elapsed, wall = min(elapsed, elapsedAgain), min(wall, wallAgain)
		}
		n := grown(t.row, elapsed, wall)
		if n == t.row.n {
			return wall
		}
		t.row.n = n
	}
	return 0
}

func (t *turns) slowest() (elapsed, wall time.Duration) {
	t.batch(func(_ seat, b worker.Batch) {
		// A batch may cover fewer operations than were asked for.
		scale := float64(t.row.n) / float64(b.Ops)
		elapsed, wall = max(elapsed, time.Duration(float64(b.Elapsed)*scale)), max(wall, b.Wall)
	})
	return elapsed, wall
}

// grown returns the next batch size to try, which is the row's own once that will do.
func grown(r *row, elapsed, wall time.Duration) int {
	const maxGrowth, maxBatch = 30, 1 << 30
	growth := float64(batchTime) / float64(max(elapsed, 1))
	if r.twoSided {
		growth *= float64(twoSidedBatchTime / batchTime)
	} else {
		growth = min(growth, float64(batchWall)/float64(max(wall, 1)))
	}
	if growth < 1.6 {
		return r.n
	}
	return min(int(float64(r.n)*min(growth, maxGrowth)), maxBatch)
}

// nearbyCPUs returns the CPU that the scheduler found free a moment ago, and the
// one next to it if this process may use that. One of two is more often undisturbed.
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
