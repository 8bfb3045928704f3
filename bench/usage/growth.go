//go:build linux

package usage

// Readings are the amounts of one resource after a warm-up, and after each of some equal phases of work.
//
// The caller says how much a phase must add to be a leak. Readings may be neither a leak nor level,
// so that a driver near that limit cannot pass in one run and fail in the next.
type Readings []int64

// Growth returns what all the phases added.
func (r Readings) Growth() int64 { return r[len(r)-1] - r[0] }

// Leaks reports whether every phase added a leak, which neither a pool
// that fills once nor one allocation by another job would cause.
func (r Readings) Leaks(leak int64) bool {
	for i := 1; i < len(r); i++ {
		if r[i]-r[i-1] < leak {
			return false
		}
	}
	return len(r) > 1
}

// Level reports whether two phases each added a Negligible amount.
func (r Readings) Level(leak int64) bool {
	phases := 0
	for i := 1; i < len(r); i++ {
		if Negligible(r[i]-r[i-1], leak) {
			phases++
		}
	}
	return phases >= 2
}

// Negligible reports whether growth is under a quarter of a leak.
func Negligible(growth, leak int64) bool { return 4*growth < leak }
