package record

import "slices"

// A Yardstick describes the core on which one sample was taken, from two short loops that ran just before and after it.
type Yardstick struct {
	// Chain is the time in seconds of a fixed chain of multiplications. It is inverse to the core's clock.
	Chain float64
	// Contention is the time of a loop that fills the core, over Chain. It has one
	// lowest value for each model of CPU, and rises while other work shares the core.
	Contention float64
}

// A yardstick is stored as two more values on its sample's line.
const chainUnit, contentionUnit = "yardstick-sec", "yardstick-contention"

// Values returns the values that store y beside a sample.
func (y Yardstick) Values() []Value {
	return []Value{{Value: y.Chain, Unit: chainUnit}, {Value: y.Contention, Unit: contentionUnit}}
}

// The units of the counts that accelbench takes of one operation.
const (
	Instructions = "instructions/op"
	Syscalls     = "syscalls/op"
	Faults       = "faults/op"
)

// detachEvidence moves the yardsticks and clocks of one of accelbench's own runs out of its results, and marks its counts as advisory.
func (r *Run) detachEvidence() {
	chains := map[string][]float64{}
	r.Results = slices.DeleteFunc(r.Results, func(result Result) bool {
		switch result.Unit {
		case chainUnit:
			chains[result.Name] = result.Samples
		case contentionUnit:
			r.addYardsticks(result.Name, chains[result.Name], result.Samples)
		default:
			return r.addClocks(result)
		}
		return true
	})
	for i := range r.Results {
		if unit := r.Results[i].Unit; r.Counter != "" && (unit == Instructions || unit == Syscalls || unit == Faults) {
			r.Results[i].Advisory = true
		}
	}
}

// addYardsticks leaves out values that no core can have given, and the row is then judged without them.
func (r *Run) addYardsticks(name string, chains, contentions []float64) {
	if len(chains) == 0 || len(chains) != len(contentions) || slices.Min(chains) <= 0 || slices.Min(contentions) <= 0 {
		return
	}
	if r.Yardsticks == nil {
		r.Yardsticks = map[string][]Yardstick{}
	}
	for i, chain := range chains {
		r.Yardsticks[name] = append(r.Yardsticks[name], Yardstick{chain, contentions[i]})
	}
}
