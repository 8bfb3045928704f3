//go:build linux && cgo

package trace

// A Trace is what a thread did inside the timed regions of one batch. It leaves out Go code, whose
// scheduler does other things when it is slowed down, and the instructions of the vDSO, whose clock does too.
type Trace struct {
	// Regions is 0 if the batch was not timed on this thread.
	Regions int
	// Addresses holds the instructions run, or the samples taken, at each address. Total is their sum.
	Addresses map[uint64]float64
	Total     float64
	// Entries counts the jumps from this program to each address in a library. Only Step fills it.
	Entries  map[uint64]float64
	Syscalls map[string]float64
	// Incomplete says why the trace covers only the start of the batch, or is empty.
	Incomplete string
}

func newTrace() *Trace {
	return &Trace{Addresses: map[uint64]float64{}, Entries: map[uint64]float64{}, Syscalls: map[string]float64{}}
}

// Per returns the counts for each of the ops operations that t has more than smaller, and
// so leaves out what a batch costs whatever its size. With a nil smaller it only divides.
func (t *Trace) Per(ops int, smaller *Trace) *Trace {
	if smaller == nil {
		smaller = newTrace()
	}
	return &Trace{
		Regions: t.Regions, Incomplete: t.Incomplete,
		Addresses: increase(smaller.Addresses, t.Addresses, ops),
		Total:     (t.Total - smaller.Total) / float64(ops),
		Entries:   increase(smaller.Entries, t.Entries, ops),
		Syscalls:  increase(smaller.Syscalls, t.Syscalls, ops),
	}
}

func increase[K uint64 | string](from, to map[K]float64, ops int) map[K]float64 {
	each := map[K]float64{}
	for key, n := range to {
		if n > from[key] {
			each[key] = (n - from[key]) / float64(ops)
		}
	}
	return each
}
