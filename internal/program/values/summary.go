package values

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"math"
	"slices"

	"github.com/accelbench/accelbench/report/record"
)

// stretches is how many parts of an output have numbers of their own in a summary.
const stretches = 64

// Content describes the reference for a result file. An output that the user did not ask
// to have checked gives away only its fractions, since a whole number may be an account's.
func (r *Reference) Content(checked bool) record.Content {
	if r.content == nil {
		r.content = r.summarize(checked)
	}
	return *r.content
}

func (r *Reference) summarize(checked bool) *record.Content {
	o, scale := r.First, r.scale()
	c := record.Content{Checked: checked, Layout: o.layout, Erratic: r.erratic, Spread: r.spread, Tolerance: r.rounding(scale, 0)}
	rest := sha256.New()
	rest.Write(o.rest)
	var entry [16]byte
	number := func(i int) float64 {
		v := o.at(i)
		if o.printed != nil {
			c.Tolerance = max(c.Tolerance, r.rounding(scale, o.printed[i].step))
		}
		if isFinite(v) && (checked || o.printed[i].step > 0) {
			return v
		}
		if math.IsNaN(v) {
			v = math.NaN() // They have many spellings.
		}
		rest.Write(binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(entry[:0], uint64(i)), math.Float64bits(v+0)))
		return 0
	}
	// No number of a summary moves further than the values do, so it can miss a difference but never make one.
	length := (o.count + stretches - 1) / stretches
	for start := 0; start < o.count; start += length {
		end, first := min(start+length, o.count), number(start)
		least, most, mean := first, first, first/float64(end-start)
		for i := start + 1; i < end; i++ {
			v := number(i)
			least, most, mean = min(least, v), max(most, v), mean+v/float64(end-start)
		}
		if c.Summary = append(c.Summary, first); length > 1 {
			c.Summary = append(c.Summary, least, most, min(max(mean, least), most))
		}
	}
	for start := 0; r.widening() > 0 && start < len(r.varied); start += length {
		own := c.Tolerance
		if slices.Contains(r.varied[start:min(start+length, o.count)], true) {
			own = min(own+r.widening(), math.MaxFloat64)
		}
		if c.Tolerances = append(c.Tolerances, own); length > 1 {
			c.Tolerances = append(c.Tolerances, own, own, own)
		}
	}
	c.Rest, c.Tolerance = hex.EncodeToString(rest.Sum(nil)[:8]), min(c.Tolerance+r.widening(), math.MaxFloat64)
	// Where every value may move by as much as the largest is, anything would pass.
	c.Erratic = c.Erratic || r.widening() > scale && !slices.Contains(r.varied, false)
	return &c
}
