package record

import (
	"fmt"
	"math"
)

// A Content describes an output of a user's program, so that a comparison can tell rounding from a wrong result.
type Content struct {
	// Checked is set for a file that the user named, and not for standard output.
	Checked bool `json:"checked,omitempty"`
	// Layout says which numbers it has, and Rest is a digest of all else, such as its words and the places of its NaNs.
	Layout string `json:"layout"`
	Rest   string `json:"rest"`
	// Summary has the first, least, largest and mean value of each of some stretches, or else all the values. Withheld is set in its place.
	Summary  []float64 `json:"summary,omitempty"`
	Withheld bool      `json:"withheld,omitempty"`
	// Tolerance is how far a value of another run may lie from this one's. Spread is how far one of its own repeats did.
	Tolerance float64 `json:"tolerance,omitempty"`
	Spread    float64 `json:"spread,omitempty"`
	// Tolerances, which a text has if some of its numbers vary, replaces Tolerance for each number of Summary.
	Tolerances []float64 `json:"tolerances,omitempty"`
	// Erratic is set if its repeats differ too much for any tolerance.
	Erratic bool `json:"erratic,omitempty"`
	// Beyond says how a repeat differed from the old side of the run's own pair, with which every value was compared.
	Beyond string `json:"beyond,omitempty"`
}

// Against says how c differs from old by more than old's tolerance, as far as their summaries show, or returns "".
func (c *Content) Against(old *Content) string {
	switch {
	case c.Layout != old.Layout:
		return fmt.Sprintf("it has %s, and had %s", c.Layout, old.Layout)
	case c.Rest != old.Rest:
		return "it differs in more than the rounding of its numbers"
	case c.Erratic, c.Spread > 2*old.Tolerance:
		return "it now varies from run to run"
	}
	worst, allowed := 0.0, 0.0
	for i := range min(len(c.Summary), len(old.Summary)) {
		own := old.Tolerance
		if i < len(old.Tolerances) {
			own = old.Tolerances[i]
		}
		if apart := math.Abs(c.Summary[i] - old.Summary[i]); apart > max(own, worst) {
			worst, allowed = apart, own
		}
	}
	if worst > 0 {
		return fmt.Sprintf("values differ by %.2g or more, where %.2g is allowed", worst, allowed)
	}
	return ""
}
