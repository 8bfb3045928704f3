// Package mtx reads sparse matrices in the Matrix Market coordinate format.
package mtx

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A Matrix lists every entry, including those that a symmetric file only implies.
// Entries at one position add up.
type Matrix struct {
	Rows, Columns int
	Entries       []Entry
}

// An Entry is one value, with its position counted from 0.
type Entry struct {
	Row, Column uint32
	Value       float64
}

// maxLine is far above the format's 1,024 characters, since real files have longer comments.
const maxLine = 1 << 20

// Load reads a file, which may be compressed with gzip. An error in its content names the line.
func Load(path string) (*Matrix, error) {
	// This is checked first, because opening a named pipe would wait for ever.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file; every worker must be able to read the matrix again", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return read(file, path)
}

func read(source io.Reader, name string) (*Matrix, error) {
	buffered := bufio.NewReader(source)
	source = buffered
	if start, _ := buffered.Peek(2); bytes.Equal(start, []byte{0x1f, 0x8b}) {
		unzipped, err := gzip.NewReader(buffered)
		if err != nil {
			return nil, fmt.Errorf("%s:1: %w", name, err)
		}
		source = unzipped
	}
	r := reader{lines: bufio.NewScanner(transform.NewReader(source, unicode.BOMOverride(transform.Nop)))}
	r.lines.Buffer(nil, maxLine)
	err := r.readAll()
	// A failed read cuts the text short, so it explains whatever seemed wrong with the last line.
	if failure := r.lines.Err(); errors.Is(failure, bufio.ErrTooLong) {
		r.line++
		err = fmt.Errorf("the line is longer than %d bytes", maxLine)
	} else if failure != nil {
		err = fmt.Errorf("the file is damaged or cut short: %w", failure)
	}
	if err != nil {
		return nil, fmt.Errorf("%s:%d: %w", name, max(r.line, 1), err)
	}
	return &r.matrix, nil
}

type reader struct {
	lines           *bufio.Scanner
	line            int
	field, symmetry string
	// above and below are set once a symmetric file has had an entry on that side of the diagonal.
	above, below bool
	matrix       Matrix
}

// next returns the words of the next line that is neither blank nor a comment, or nil at the end.
func (r *reader) next() []string {
	for r.lines.Scan() {
		r.line++
		if words := strings.Fields(r.lines.Text()); len(words) > 0 && words[0][0] != '%' {
			return words
		}
	}
	return nil
}

func (r *reader) readAll() error {
	if err := r.readBanner(); err != nil {
		return err
	}
	promised, err := r.readSize()
	if err != nil {
		return err
	}
	// The header's count may be false, so memory is allocated only for the entries that are read.
	sizeLine := r.line
	for held := range promised {
		words := r.next()
		if words == nil {
			return fmt.Errorf("the file ends after %d entries, but line %d promises %d", held, sizeLine, promised)
		}
		if err := r.addEntry(words); err != nil {
			return err
		}
	}
	if r.next() != nil {
		return fmt.Errorf("there are more entries than the %d that line %d promises", promised, sizeLine)
	}
	return nil
}

func (r *reader) readBanner() error {
	var words []string
	for len(words) == 0 && r.lines.Scan() {
		r.line++
		words = strings.Fields(strings.ToLower(r.lines.Text()))
	}
	// Some large collections write the banner with one percent sign.
	if len(words) != 5 || words[0] != "%%matrixmarket" && words[0] != "%matrixmarket" {
		const example = "%%MatrixMarket matrix coordinate real general"
		return fmt.Errorf("a Matrix Market file starts with a line such as %q, not %.60q; unpack an archive first", example, r.lines.Text())
	}
	for i, part := range []struct {
		name    string
		allowed []string
	}{
		{"object", []string{"matrix"}},
		{"format", []string{"coordinate"}},
		{"field", []string{"real", "double", "integer", "pattern"}},
		{"symmetry", []string{"general", "symmetric", "skew-symmetric"}},
	} {
		if word := words[i+1]; !slices.Contains(part.allowed, word) {
			return fmt.Errorf("the %s %.40q is not supported; it must be %s", part.name, word, strings.Join(part.allowed, " or "))
		}
	}
	r.field, r.symmetry = words[3], words[4]
	if r.field == "pattern" && r.symmetry == "skew-symmetric" {
		return errors.New("a pattern has no signs, so it cannot be skew-symmetric")
	}
	return nil
}

func (r *reader) readSize() (entries int, err error) {
	words := r.next()
	if len(words) != 3 {
		return 0, fmt.Errorf("want the numbers of rows, columns and entries, got %.60q", strings.Join(words, " "))
	}
	var sizes [3]int
	for i, what := range []string{"number of rows", "number of columns", "number of entries"} {
		if sizes[i], err = wholeNumber(what, words[i], math.MaxInt32); err != nil {
			return 0, err
		}
	}
	r.matrix.Rows, r.matrix.Columns = sizes[0], sizes[1]
	if r.symmetry != "general" && sizes[0] != sizes[1] {
		return 0, fmt.Errorf("a %s matrix must be square, not %d by %d", r.symmetry, sizes[0], sizes[1])
	}
	return sizes[2], nil
}

func wholeNumber(what, word string, most int) (int, error) {
	n, err := strconv.Atoi(word)
	if err != nil || n < 1 || n > most {
		return 0, fmt.Errorf("the %s %.40q is not a whole number from 1 to %d", what, word, most)
	}
	return n, nil
}

func (r *reader) addEntry(words []string) error {
	want, form := 3, "a row, a column and a value"
	if r.field == "pattern" {
		want, form = 2, "a row and a column"
	}
	if len(words) != want {
		return fmt.Errorf("want %s, got %.60q", form, strings.Join(words, " "))
	}
	row, err := wholeNumber("row", words[0], r.matrix.Rows)
	if err != nil {
		return err
	}
	column, err := wholeNumber("column", words[1], r.matrix.Columns)
	if err != nil {
		return err
	}
	entry := Entry{Row: uint32(row - 1), Column: uint32(column - 1), Value: 1}
	if r.field != "pattern" {
		if entry.Value, err = r.value(words[2]); err != nil {
			return err
		}
	}
	r.matrix.Entries = append(r.matrix.Entries, entry)
	return r.mirror(entry)
}

func (r *reader) value(word string) (float64, error) {
	value, err := strconv.ParseFloat(word, 64)
	if err != nil {
		// Fortran writes the exponent of a double with a D.
		value, err = strconv.ParseFloat(strings.Replace(strings.ToLower(word), "d", "e", 1), 64)
	}
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return 0, fmt.Errorf("the value %.40q is not a finite number such as -1.5e3", word)
	}
	if r.field == "integer" && value != math.Trunc(value) {
		return 0, fmt.Errorf("the value %.40q is not an integer, as the first line says it is", word)
	}
	return value, nil
}

// mirror adds the entry that symmetry implies.
func (r *reader) mirror(e Entry) error {
	if r.symmetry == "general" {
		return nil
	}
	if r.symmetry == "skew-symmetric" {
		if e.Row == e.Column && e.Value != 0 {
			return errors.New("a skew-symmetric matrix has only zeros on its diagonal")
		}
		e.Value = -e.Value
	}
	r.above = r.above || e.Row < e.Column
	r.below = r.below || e.Row > e.Column
	if r.above && r.below {
		return fmt.Errorf("a %s file holds one triangle, but this one has entries on both sides of the diagonal; if it is complete, call it general", r.symmetry)
	}
	if e.Row != e.Column {
		r.matrix.Entries = append(r.matrix.Entries, Entry{Row: e.Column, Column: e.Row, Value: e.Value})
	}
	return nil
}
