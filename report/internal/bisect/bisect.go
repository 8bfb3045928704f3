// Package bisect finds the first driver in a list under which a benchmark or check got worse.
//
// It measures nothing itself, and asks its caller for paired comparisons. Everything that is
// open between the same two drivers shares a comparison, so their number grows as the logarithm
// of the number of drivers. No driver is blamed until a fresh comparison with its neighbour confirms it.
package bisect

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/accelbench/accelbench/report/verdict"
)

// Drivers are listed oldest first, with the means to measure them.
type Drivers struct {
	Labels []string
	// Loads reports whether a driver can be measured at all.
	Loads func(i int) (bool, error)
	// Compare compares two drivers in paired runs on the named benchmarks and checks, or on all if names is nil.
	Compare func(old, new int, names []string) (*verdict.Comparison, error)
	// Next returns the command that tells more about a change between two drivers. It may be nil.
	Next func(old, new int, name string) []string
}

// A Result is what a bisection found.
type Result struct {
	// Ends compares the first driver that loads with the last.
	Ends        *verdict.Comparison
	First, Last int
	// Changes are confirmed. Unconfirmed holds what looked worse under Last, but could not be found again.
	Changes, Unconfirmed []Change
	// Skipped lists the drivers that were needed and did not load.
	Skipped     []int
	Comparisons int
}

// A Change is one step in which a row or finding got worse.
type Change struct {
	Subject
	// LastGood and FirstBad are neighbours, unless the drivers between them could not be judged or the change is Gradual.
	LastGood, FirstBad int
	// Ratio is FirstBad's value over LastGood's, or NaN for a change that is not a matter of degree.
	Ratio  float64
	Reason string
	// Gradual is set when the loss is real, but too small between any two neighbours to be confirmed.
	Gradual bool
	// One of Row and Finding is set, to what the confirming comparison showed.
	Row     *verdict.Row
	Finding *verdict.Finding
}

// A Subject is a row, a finding, or one item of a finding that checks many, with the way in which it got worse.
type Subject struct {
	Name, Unit, Item string
	Verdict          verdict.Verdict
}

// ErrTooFew is returned when there is nothing to compare.
var ErrTooFew = errors.New("fewer than two of the drivers load")

// A search narrows the range in which one subject first got worse than under the driver base.
type search struct {
	Subject
	base, good, bad int
	// total is the logarithm of the ratio between base and the last driver, or NaN.
	total, threshold float64
	// unknown holds the drivers that say nothing of this subject, as when they crash where it is only slower.
	unknown []int
}

type bisection struct {
	Result
	drivers Drivers
	loads   map[int]bool
}

// Run bisects everything that fails the gate between the first and the last driver.
func Run(drivers Drivers) (*Result, error) {
	b := &bisection{drivers: drivers, loads: map[int]bool{}}
	last := len(drivers.Labels) - 1
	var err error
	if b.First, err = b.nearest(0, 0, last, nil); err != nil {
		return nil, err
	}
	if b.Last, err = b.nearest(last, b.First+1, last, nil); err != nil {
		return nil, err
	}
	if b.First < 0 || b.Last < 0 {
		return nil, ErrTooFew
	}
	b.Comparisons++
	if b.Ends, err = drivers.Compare(b.First, b.Last, nil); err != nil {
		return nil, err
	}
	var open []*search
	for _, o := range regressions(b.Ends) {
		open = append(open, &search{Subject: o.Subject, base: b.First, good: b.First, bad: b.Last, total: math.Log(o.ratio), threshold: o.threshold})
	}
	for len(open) > 0 {
		if err := b.narrow(open); err != nil {
			return nil, err
		}
		if open, err = b.confirm(open); err != nil {
			return nil, err
		}
	}
	slices.Sort(b.Skipped)
	slices.SortStableFunc(b.Changes, func(x, y Change) int { return cmp.Compare(x.FirstBad, y.FirstBad) })
	return &b.Result, nil
}

// nearest returns the driver from low to high that is closest to want, loads and is not among except, or -1.
func (b *bisection) nearest(want, low, high int, except []int) (int, error) {
	for distance := range max(high-low+1, 0) {
		for _, i := range []int{want - distance, want + distance} {
			if i < low || i > high || slices.Contains(except, i) {
				continue
			}
			if _, known := b.loads[i]; !known {
				loads, err := b.drivers.Loads(i)
				if err != nil {
					return 0, err
				}
				if b.loads[i] = loads; !loads {
					b.Skipped = append(b.Skipped, i)
				}
			}
			if b.loads[i] {
				return i, nil
			}
		}
	}
	return -1, nil
}

// A request asks what became of a search's subject between two drivers.
type request struct {
	*search
	old, new int
}

// observe answers the requests, with one comparison for all those that name the same two drivers.
func (b *bisection) observe(requests []request, use func(request, observation)) error {
	for len(requests) > 0 {
		old, new := requests[0].old, requests[0].new
		var now, later []request
		var names []string
		for _, r := range requests {
			if r.old == old && r.new == new {
				now, names = append(now, r), append(names, r.Name)
			} else {
				later = append(later, r)
			}
		}
		slices.Sort(names)
		b.Comparisons++
		comparison, err := b.drivers.Compare(old, new, slices.Compact(names))
		if err != nil {
			return err
		}
		for _, r := range now {
			use(r, lookUp(comparison, r.Subject))
		}
		requests = later
	}
	return nil
}

// narrow halves each search's range until no driver within it can be judged.
func (b *bisection) narrow(open []*search) error {
	for {
		var requests []request
		for _, s := range open {
			middle, err := b.nearest((s.good+s.bad)/2, s.good+1, s.bad-1, s.unknown)
			if err != nil {
				return err
			}
			if middle >= 0 {
				requests = append(requests, request{s, s.base, middle})
			}
		}
		if requests == nil {
			return nil
		}
		err := b.observe(requests, func(r request, o observation) {
			switch {
			// An undecided row is placed by its estimate. A wrong guess fails the confirmation.
			case o.state == worse, o.state == unsure && math.Log(o.ratio)/r.total > 0.5:
				r.bad = r.new
			case o.state == unknown:
				r.unknown = append(r.unknown, r.new)
			default:
				r.good = r.new
			}
		})
		if err != nil {
			return err
		}
	}
}

// confirm compares the two ends of each narrowed range afresh. It returns a new search for
// each subject that got worse again after its first bad driver.
func (b *bisection) confirm(open []*search) (further []*search, err error) {
	var neighbours, fromBase, remainders []request
	for _, s := range open {
		neighbours = append(neighbours, request{s, s.good, s.bad})
	}
	found := func(r request, o observation) {
		b.Changes = append(b.Changes, Change{r.Subject, r.old, r.new, o.ratio, o.reason, r.old != r.good, o.row, o.finding})
		rest := r.total - math.Log(o.ratio)
		if r.new != b.Last && rest/r.total > 0 && math.Abs(rest) > math.Log1p(r.threshold) {
			remainders = append(remainders, request{r.search, r.new, b.Last})
		}
	}
	lost := func(r request) {
		b.Unconfirmed = append(b.Unconfirmed, Change{Subject: r.Subject, LastGood: r.base, FirstBad: b.Last, Ratio: math.Exp(r.total)})
	}
	err = b.observe(neighbours, func(r request, o observation) {
		switch {
		case o.state == worse:
			found(r, o)
		case r.Verdict == verdict.Slower && r.good != r.base:
			fromBase = append(fromBase, request{r.search, r.base, r.bad})
		default:
			lost(r)
		}
	})
	if err == nil {
		err = b.observe(fromBase, func(r request, o observation) {
			if o.state == worse {
				found(r, o)
			} else {
				lost(r)
			}
		})
	}
	if err == nil {
		err = b.observe(remainders, func(r request, o observation) {
			if o.state == worse {
				further = append(further, &search{Subject: r.Subject, base: r.old, good: r.old, bad: r.new, total: math.Log(o.ratio), threshold: r.threshold})
			}
		})
	}
	return further, err
}
