package values

import (
	"bytes"
	"fmt"
	"math"
	"slices"

	"github.com/accelbench/accelbench/report/record"
)

// A Reference is an output under one driver: its first run, and how far the later ones lay from that.
type Reference struct {
	First *Output
	// tolerance is the user's, or nil.
	tolerance *float64
	// widens is set if the variation between runs is allowed for.
	widens bool
	runs   int
	// spread is the largest distance of a value from the first run's. varied marks the numbers of a text that moved.
	spread float64
	varied []bool
	// erratic is set once two runs differ in a way that cannot be allowed for.
	erratic bool
	// content is kept while no run changes it, since a large output takes long to summarize.
	content *record.Content
}

// NewReference takes nil for the default tolerance. Unless widens is set, runs that differ beyond it make the output erratic.
func NewReference(first *Output, tolerance *float64, widens bool) *Reference {
	return &Reference{First: first, tolerance: tolerance, widens: widens, runs: 1, varied: make([]bool, len(first.printed))}
}

// Add takes in another run under the same driver.
func (r *Reference) Add(o *Output) {
	if r.runs++; r.erratic || r.spread == 0 && bytes.Equal(o.Data, r.First.Data) {
		return
	}
	r.content = nil
	d := r.First.Distance(o)
	if r.erratic = math.IsInf(d, 0) || !r.widens && r.Compare(o) != nil; r.erratic {
		return
	}
	r.spread = max(r.spread, d)
	for i, p := range r.First.printed {
		// Movement that rounding covers earns no share of another number's spread.
		apart := distance(p.value, o.at(i))
		r.varied[i] = r.varied[i] || apart > 0 && (p.step == 0 || apart > r.rounding(math.Abs(p.value), 0)/10)
	}
}

// Distance returns the largest between two outputs' values. It is infinite if they differ in more than those.
func (o *Output) Distance(other *Output) (largest float64) {
	if bytes.Equal(o.Data, other.Data) {
		return 0
	}
	if o.mismatch(other) != nil {
		return math.Inf(1)
	}
	for i := range o.count {
		largest = max(largest, distance(o.at(i), other.at(i)))
	}
	return largest
}

// distance is infinite between a number and what is none.
func distance(a, b float64) float64 {
	switch {
	case a == b, math.IsNaN(a) && math.IsNaN(b):
		return 0
	case !isFinite(a) || !isFinite(b):
		return math.Inf(1)
	}
	return math.Abs(a - b)
}

// widening is what the variation between runs adds to the tolerance. The chance that each of k distances
// is under 1/f of the usual one is about f to the power of -k, which this keeps below 1%.
func (r *Reference) widening() float64 {
	if !r.widens || r.spread == 0 {
		return 0
	}
	return 2 * math.Pow(100, 1/float64(r.runs-1)) * r.spread
}

// scale returns the largest magnitude. Unless the user chose the tolerance, it leaves out fill values, the whole numbers
// of a text, which are counts, and if there are others those that varied, which may be times.
func (r *Reference) scale() float64 {
	var steady, all float64
	for i := range r.First.count {
		size, byDefault := math.Abs(r.First.at(i)), r.First.printed != nil && r.tolerance == nil
		if !isFinite(size) || r.tolerance == nil && isFill(size) || byDefault && r.First.printed[i].step == 0 {
			continue
		}
		if all = max(all, size); byDefault && !r.varied[i] {
			steady = max(steady, size)
		}
	}
	if steady > 0 && r.spread > r.First.tolerance*all {
		return steady
	}
	return all
}

// isFill reports whether a magnitude is one that programs write for "no value", such as FLT_MAX or netCDF's.
func isFill(size float64) bool {
	return size == math.MaxFloat64 || size >= 1e19 && slices.Contains([]float32{math.MaxFloat32, 9.96921e36, 1e38, 1e30, 1e20}, float32(size))
}

// rounding returns the distance that is allowed for a printed step, or for 0. A last
// digit may have been rounded the other way, but not one that is a large part of the whole.
func (r *Reference) rounding(scale, step float64) float64 {
	if r.tolerance != nil {
		return *r.tolerance * scale
	}
	const coarsest, slack = 0.01, 1.001
	if step > coarsest*scale {
		step = 0
	}
	return r.First.tolerance*scale + slack*step
}

// A Difference is how an output lies beyond a reference.
type Difference struct {
	// Description holds no word of the output.
	Description string
	// Distance is the largest. It is infinite if the outputs differ in more than their numbers.
	Distance float64
	// Lines are the first of a text that differ.
	Lines []int
}

const shownLines = 3

// mismatch returns nil if two outputs differ only in the values of their numbers.
func (o *Output) mismatch(new *Output) *Difference {
	d := &Difference{Distance: math.Inf(1)}
	switch {
	case o.layout == new.layout && bytes.Equal(o.rest, new.rest):
		return nil
	case o.printed != nil && new.printed != nil:
		lines := differingLines(o, new)
		d.Description, d.Lines = fmt.Sprintf("line %d differs in more than its numbers", lines[0]), lines[:min(len(lines), shownLines)]
	case o.layout != new.layout:
		d.Description = fmt.Sprintf("it has %s, and had %s", new.layout, o.layout)
	default:
		at := 0
		for at < min(len(o.Data), len(new.Data))-1 && o.Data[at] == new.Data[at] {
			at++
		}
		if d.Description = fmt.Sprintf("it differs from byte %d on", at); o.count == 0 {
			d.Description += "; to allow for rounding, add :float32, :float64 or :text to its name"
		}
	}
	return d
}

// Compare returns nil if the output is within the tolerance, or if the reference is too erratic to tell.
func (r *Reference) Compare(o *Output) *Difference {
	if r.erratic || bytes.Equal(o.Data, r.First.Data) {
		return nil
	}
	if d := r.First.mismatch(o); d != nil {
		return d
	}
	var d Difference
	scale, widening := r.scale(), r.widening()
	count, worst, worstAllowed := 0, 0, 0.0
	for i := range o.count {
		allowed := r.rounding(scale, 0) + widening
		if o.printed != nil {
			allowed = r.rounding(scale, min(o.printed[i].step, r.First.printed[i].step))
			if r.tolerance == nil && o.printed[i].step == 0 && r.First.printed[i].step == 0 {
				allowed = min(allowed, r.rounding(math.Abs(r.First.at(i)), 0)) // A count owes nothing to a larger number.
			}
			if r.varied[i] {
				allowed += widening
			}
		}
		apart := distance(r.First.at(i), o.at(i))
		if apart <= allowed && isFinite(apart) {
			continue
		}
		if count++; apart > d.Distance {
			d.Distance, worst, worstAllowed = apart, i, allowed
		}
		if o.printed != nil && len(d.Lines) < shownLines && !slices.Contains(d.Lines, o.printed[i].line) {
			d.Lines = append(d.Lines, o.printed[i].line)
		}
	}
	if count == 0 {
		return nil
	}
	place := fmt.Sprint("at index ", worst)
	if o.printed != nil {
		place = fmt.Sprint("in line ", o.printed[worst].line)
	}
	before, after, digits := r.First.at(worst), o.at(worst), 6
	if needed := 2 + math.Log10(math.Abs(before)/d.Distance); needed > 6 {
		digits = int(min(needed, 17)) // Fewer would show the two as equal.
	}
	d.Description = fmt.Sprintf("%d of %d values differ by more than %.2g; the worst, %s, went from %.*g to %.*g",
		count, o.count, worstAllowed, place, digits, before, digits, after)
	return &d
}
