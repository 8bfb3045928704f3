//go:build linux && cgo

package reproducer

import (
	_ "embed"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/accelbench/accelbench/backends/driver"
)

// A Launch is one launch of a user's kernel, as it was recorded.
type Launch struct {
	Kernel string
	// File names the source, or the intermediate language if IL is set, among the subject's files.
	File      string
	IL        bool
	Constants []driver.Constant
	// All has a size for each dimension. Origin and Group are nil where the program gave none.
	Origin, All, Group []uint64
	Arguments          []Argument
	Regions            []Region
}

// A Kind says what an argument is.
type Kind string

// The kinds of argument. Local is an array in local memory, and Null a pointer to nothing.
const (
	Value     Kind = "value"
	Local     Kind = "local"
	Null      Kind = "null"
	Buffer    Kind = "buffer"
	SubBuffer Kind = "sub-buffer"
	SVM       Kind = "svm"
)

// An Argument of one of the last three kinds lies in a region, at an offset from the start of the allocation.
type Argument struct {
	Kind         Kind
	Size, Offset uint64
	Region       int
	Value        []byte
}

// InMemory reports whether the argument has a region.
func (a Argument) InMemory() bool { return a.Kind == Buffer || a.Kind == SubBuffer || a.Kind == SVM }

// A Region is the part of one allocation that a launch's arguments reach.
type Region struct {
	SVM bool
	// Flags are the API's own.
	Flags, Start, Size uint64
}

// HasSVM reports whether the launch needs shared virtual memory.
func (l *Launch) HasSVM() bool {
	return slices.ContainsFunc(l.Regions, func(r Region) bool { return r.SVM })
}

// Contents are the bytes of a region.
type Contents struct {
	// Expected is nil for a region that is not checked. Actual, which may be nil, is what the faulty driver gave.
	Input, Expected, Actual []byte
	// Real is the size of the region's floating-point elements, each of which may be off by Allowed. It is 0 if every bit counts.
	Real    int
	Allowed float64
	// Padding is the size of every fourth scalar, if those are unused.
	Padding int
}

//go:embed launch.c.txt
var launchC string

// Subject returns the reproducer's main part. The files hold the kernel's code, and its options as options.txt.
func (l *Launch) Subject(backend string, files map[string][]byte, contents []Contents, hang time.Duration) Subject {
	subject := Subject{
		Name: "The kernel " + l.Kernel + ", with the inputs that a program gave it", Launch: l, Files: maps.Clone(files),
		Constants: map[string]uint64{"SECONDS": uint64(math.Ceil(hang.Seconds()))},
	}
	subject.Device.Backend, subject.Memory.Name = backend, string(Buffer)
	var table strings.Builder
	for i, c := range contents {
		name := func(suffix string, data []byte) string {
			if data == nil {
				return "NULL"
			}
			file := fmt.Sprintf("memory-%d.%s", i, suffix)
			subject.Files[file] = data
			return strconv.Quote(file)
		}
		input := name("input", c.Input)
		expected := input
		if !slices.Equal(c.Input, c.Expected) {
			expected = name("expected", c.Expected)
		}
		name("actual", c.Actual)
		fmt.Fprintf(&table, "\t{%s, %s, %d, %g, %d, 0, NULL, NULL, NULL},\n", input, expected, c.Real, c.Allowed, c.Padding)
	}
	subject.Template = strings.Replace(launchC, "\t// CONTENTS\n", table.String(), 1)
	return subject
}

// sizes writes an array in C.
func sizes(all []uint64) string {
	if all == nil {
		return "NULL"
	}
	return "(size_t[]){" + strings.ReplaceAll(strings.Trim(fmt.Sprint(all), "[]"), " ", ", ") + "}"
}
