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
	"github.com/accelbench/accelbench/internal/program/values"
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
	// tolerance is the user's, or nil.
	tolerance *float64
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

// ignorePadding clears the unused fourth scalar of each vector of three, and returns its size or 0.
func (l typedLaunch) ignorePadding(region int, c reproducer.Contents) int {
	var sizes []int
	for i, a := range l.Arguments {
		if a.InMemory() && a.Region == region {
			sizes = append(sizes, l.parameters[i].Padded)
		}
	}
	size := slices.Min(sizes)
	if size == 0 || size != slices.Max(sizes) {
		return 0
	}
	for _, data := range [][]byte{c.Expected, c.Actual} {
		for at := 3 * size; at+size <= len(data); at += 4 * size {
			clear(data[at : at+size])
		}
	}
	return size
}

func (l typedLaunch) compareRegion(region int, c reproducer.Contents) difference {
	if l.ignorePadding(region, c); bytes.Equal(c.Expected, c.Actual) {
		return difference{output: evidence.Same}
	}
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

func realText(v float64, size int) string { return strconv.FormatFloat(v, 'g', -1, 8*max(size, 4)) }

// allowed returns the error that counts as rounding, and the magnitude that it is a share of. What
// the launch left untouched is no part of that, since memory that was never written may hold anything.
func (l typedLaunch) allowed(size int, c reproducer.Contents) (allowed, largest float64) {
	var touched []byte
	for at := 0; at < len(c.Expected); at += size {
		if input, want := c.Input[at:at+size], c.Expected[at:at+size]; !bytes.Equal(input, want) || c.Actual != nil && !bytes.Equal(input, c.Actual[at:at+size]) {
			touched = append(touched, want...)
		}
	}
	return values.NewReference(values.Reals(touched, size), l.tolerance, false).Allowed()
}

func (l typedLaunch) compareReals(name string, size int, c reproducer.Contents) difference {
	allowed, largest := l.allowed(size, c)
	want, got := values.Reals(c.Expected, size), values.Reals(c.Actual, size)
	d := difference{output: evidence.Rounding}
	differing, beyond, worst := 0, 0, 0.0
	for i := range len(c.Expected) / size {
		if bytes.Equal(c.Expected[i*size:][:size], c.Actual[i*size:][:size]) {
			continue
		}
		apart := want.Apart(got, i)
		if differing, worst = differing+1, max(worst, apart); apart <= allowed {
			continue
		}
		if beyond++; beyond <= shownValues {
			d.values = append(d.values, evidence.Value{Where: fmt.Sprintf("%s[%d]", name, i), Old: realText(want.At(i), size), New: realText(got.At(i), size)})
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
