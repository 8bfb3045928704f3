//go:build linux && cgo

package measure

import (
	"fmt"
	"slices"
	"time"

	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
)

const (
	// A sample waits for quietBatches on a quiet core. The first few after a neighbour has left still have cold caches.
	quietBatches = 5
	// maxWait is the longest that it waits. A neighbour that stays longer is likely to stay for seconds.
	maxWait = 20 * time.Millisecond
)

// A quietTracker learns what a quiet core looks like on this machine, and rations the time spent waiting for one.
type quietTracker struct {
	// seen holds the yardstick of every sample so far.
	seen []record.Yardstick
	// limit is the most contention of a quiet core. It is 0 until the first round has ended.
	limit float64
	// credit is the time that may still be spent waiting. Every sample adds its own planned length.
	credit time.Duration
}

func (q *quietTracker) endRound() { q.limit = harness.QuietLimit(q.seen) }

func (q *quietTracker) isQuiet(b worker.Batch) bool { return q.limit == 0 || b.Contention <= q.limit }

func (q *quietTracker) hasEnough(batches []worker.Batch) bool {
	return len(slices.DeleteFunc(slices.Clone(batches), func(b worker.Batch) bool { return !q.isQuiet(b) })) >= quietBatches
}

// patience returns how much longer than planned a sample may take, if it has had too few quiet batches.
func (q *quietTracker) patience(planned time.Duration) time.Duration {
	q.credit += planned
	return min(q.credit, maxWait)
}

func (q *quietTracker) spend(waited time.Duration) { q.credit -= max(waited, 0) }

// recordNoise adds a finding to each result file in which many benchmarks had too few samples from a quiet core.
// A short run has too few samples of any kind, and a paired one does not depend on them.
func (j *Job) recordNoise() {
	for _, run := range j.runs {
		timed, noisy := 0, 0
		for _, r := range j.rows {
			at := slices.IndexFunc(r.measurements, func(m *measurement) bool { return m.run == run })
			if at < 0 || len(r.measurements[at].contentions) < minRounds || j.config.Paired {
				continue
			}
			quiet := slices.DeleteFunc(slices.Clone(r.measurements[at].contentions), func(c float64) bool { return c > j.quiet.limit })
			if timed++; len(quiet) < harness.FewestQuiet {
				noisy++
			}
		}
		if 4*noisy > timed {
			detail := fmt.Sprintf("other work shared the core in nearly every sample of %d of %d benchmarks, so compare can decide little about them", noisy, timed)
			run.out.finding(record.Finding{Name: harness.NoiseFinding, Status: record.Info, Varies: true, Value: "too few quiet samples", Detail: detail})
			j.config.warn(run.Label + ": " + detail + "; run again when the machine is idle")
		}
	}
}
