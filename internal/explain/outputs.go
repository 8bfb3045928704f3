//go:build linux && cgo

package explain

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/accelbench/accelbench/backends/reproducer"
	"github.com/accelbench/accelbench/internal/explain/intercept"
	"github.com/accelbench/accelbench/report/evidence"
)

// This file compares what two runs of one launch left in memory.

// severities has the outputs from the least telling to the most.
var severities = []evidence.Output{evidence.Same, evidence.Rounding, evidence.Varies, evidence.Unknown, evidence.Differs}

func severity(o evidence.Output) int { return slices.Index(severities, o) }

// A difference is how far two outputs are apart. Its text follows "in", as in "in 3 of 64 values of x".
type difference struct {
	output evidence.Output
	text   string
	values []evidence.Value
}

// A typedLaunch is a launch with what its kernel declares.
type typedLaunch struct {
	*intercept.Launch
	parameters []intercept.Parameter
	// tolerance is the user's, or 0.
	tolerance float64
}

// describe returns the names of a region's arguments, and the element that they all agree on.
func (l typedLaunch) describe(region int) (name string, element intercept.Element) {
	var names []string
	for i, a := range l.Arguments {
		if !a.InMemory() || a.Region != region {
			continue
		}
		if p := l.parameters[i]; names == nil {
			element = p.Element
		} else if element != p.Element {
			element = ""
		}
		names = append(names, cmp.Or(l.parameters[i].Name, fmt.Sprint("argument ", i)))
	}
	return strings.Join(names, "/"), element
}

// compare returns the worst difference of any region.
func (l typedLaunch) compare(want, got intercept.Memory) (difference, error) {
	worst := difference{output: evidence.Same}
	for region := range want {
		d := difference{output: evidence.Unknown, text: "bytes for which --record-limit left no room"}
		if want[region] == got[region] && want[region] != "" {
			continue
		} else if want[region] != "" && got[region] != "" {
			c, err := readContents(l.Before[region], want[region], got[region])
			if err != nil {
				return d, err
			}
			d = l.compareRegion(region, c)
		}
		if severity(d.output) > severity(worst.output) {
			worst = d
		}
	}
	return worst, nil
}

// readContents leaves out the actual bytes if their path is "".
func readContents(input, expected, actual string) (c reproducer.Contents, err error) {
	var errs [3]error
	c.Input, errs[0] = os.ReadFile(input)
	c.Expected, errs[1] = os.ReadFile(expected)
	if actual != "" {
		c.Actual, errs[2] = os.ReadFile(actual)
	}
	return c, errors.Join(errs[:]...)
}

var realSizes = map[intercept.Element]int{intercept.Float16: 2, intercept.Float32: 4, intercept.Float64: 8}

func (l typedLaunch) compareRegion(region int, c reproducer.Contents) difference {
	name, element := l.describe(region)
	if size := realSizes[element]; size != 0 && len(c.Expected)%size == 0 {
		return l.compareReals(name, size, c)
	}
	// The bytes of a struct may be real numbers too, and then it would be a guess to blame the kernel.
	for _, size := range []int{4, 8} {
		if element == "" && len(c.Expected)%size == 0 && l.compareReals(name, size, c).output != evidence.Differs {
			return difference{output: evidence.Unknown, text: name + ", whose type is not known, by no more than real numbers may round"}
		}
	}
	width := 4
	if len(c.Expected)%width != 0 {
		width = 1
	}
	d, count := difference{output: evidence.Differs}, 0
	for at := 0; at < len(c.Expected); at += width {
		if want, got := c.Expected[at:at+width], c.Actual[at:at+width]; !bytes.Equal(want, got) {
			if count++; count <= shownValues {
				d.values = append(d.values, evidence.Value{Where: fmt.Sprintf("%s, byte %d", name, at), Old: fmt.Sprintf("%#x", bitsOf(want)), New: fmt.Sprintf("%#x", bitsOf(got))})
			}
		}
	}
	d.text = fmt.Sprintf("%d of %d words of %s", count, len(c.Expected)/width, name)
	return d
}

const shownValues = 8

func bitsOf(data []byte) uint64 {
	var word [8]byte
	copy(word[:], data)
	return binary.LittleEndian.Uint64(word[:])
}

// realOf reads a real number of 2, 4 or 8 bytes.
func realOf(data []byte) float64 {
	switch bits := bitsOf(data); len(data) {
	case 8:
		return math.Float64frombits(bits)
	case 4:
		return float64(math.Float32frombits(uint32(bits)))
	default:
		sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>10&31), float64(bits&1023)
		switch {
		case exponent == 0:
			return sign * math.Ldexp(fraction, -24)
		case exponent < 31:
			return sign * math.Ldexp(1024+fraction, exponent-25)
		case fraction == 0:
			return math.Inf(int(sign))
		}
		return math.NaN()
	}
}

// allowed returns the error that counts as rounding, and the magnitude that it is a share of. What
// the launch left untouched is no part of that, since memory that was never written may hold anything.
func (l typedLaunch) allowed(size int, c reproducer.Contents) (allowed, largest float64) {
	for at := 0; at < len(c.Expected); at += size {
		input, want := c.Input[at:at+size], c.Expected[at:at+size]
		if v := math.Abs(realOf(want)); v > largest && !math.IsInf(v, 0) && (!bytes.Equal(input, want) || c.Actual != nil && !bytes.Equal(input, c.Actual[at:at+size])) {
			largest = v
		}
	}
	tolerance := l.tolerance
	if tolerance == 0 {
		tolerance = map[int]float64{2: 1e-2, 4: 1e-4, 8: 1e-9}[size]
	}
	return tolerance * largest, largest
}

func (l typedLaunch) compareReals(name string, size int, c reproducer.Contents) difference {
	allowed, largest := l.allowed(size, c)
	d := difference{output: evidence.Rounding}
	differing, beyond, worst := 0, 0, 0.0
	for at := 0; at < len(c.Expected); at += size {
		if bytes.Equal(c.Expected[at:at+size], c.Actual[at:at+size]) {
			continue
		}
		want, got := realOf(c.Expected[at:at+size]), realOf(c.Actual[at:at+size])
		if differing++; math.IsNaN(want) && math.IsNaN(got) {
			continue
		}
		if worst = max(worst, math.Abs(got-want)); !(math.Abs(got-want) <= allowed) {
			text := func(v float64) string { return strconv.FormatFloat(v, 'g', -1, 8*max(size, 4)) }
			if beyond++; beyond <= shownValues {
				d.values = append(d.values, evidence.Value{Where: fmt.Sprintf("%s[%d]", name, at/size), Old: text(want), New: text(got)})
			}
		}
	}
	if beyond > 0 {
		d.output, differing = evidence.Differs, beyond
	}
	d.text = fmt.Sprintf("%d of %d values of %s", differing, len(c.Expected)/size, name)
	if share := worst / largest; !math.IsNaN(share) && !math.IsInf(share, 0) {
		d.text += fmt.Sprintf(", by up to %.2g times the largest magnitude", share)
	}
	return d
}
