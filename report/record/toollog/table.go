package toollog

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// A table turns the lines under one header into rows. Each tool only says what its columns mean.
type table struct {
	// A row's name is prefix, its labels, its columns' part, and suffix.
	prefix, suffix string
	// size is that of a row, if no column gives it.
	size    int64
	columns []column
	// decimals is how many the last number of the row before had.
	decimals int
	// ragged is set if the numbers of one column differ in their decimals.
	ragged bool
}

type column struct {
	role role
	// name is a label's key, or a measure's unit. A label with no key is a level of the name as it stands.
	name string
	// part tells apart the rows that share a line, as "/place=in" or "/to=3" does.
	part string
	// optional is set for a label that is a word, or else is left blank.
	optional bool
}

type role int

const (
	ignored role = iota
	label
	size
	measure
	// errorCount holds the number of wrong values, and check a word or a mark for a failed check.
	errorCount
	check
)

const notApplicable = "N/A"

func newTable(prefix string, columns ...column) *table {
	return &table{prefix: prefix, size: NoSize, columns: columns}
}

// align returns a field for each column, or nil if the fields are not a row.
func (t *table) align(fields []string) []string {
	cells := make([]string, len(t.columns))
	for i, c := range t.columns {
		switch {
		case len(fields) == 0:
			return nil
		case c.optional && isNumber(fields[0]):
			continue
		case c.role == size && !isCount(fields[0]):
			return nil
		case (c.role == measure || c.role == errorCount) && !isNumber(fields[0]) && fields[0] != notApplicable:
			return nil
		}
		cells[i], fields = fields[0], fields[1:]
	}
	// One number too many means that the others may be in the wrong columns.
	if len(fields) > 0 && isNumber(fields[0]) {
		return nil
	}
	return cells
}

// rows returns those of one line, given its cells.
func (t *table) rows(cells []string, line int) []Row {
	name, bytes := t.prefix, t.size
	for i, c := range t.columns {
		switch cell := cells[i]; {
		case c.role == size:
			bytes, _ = strconv.ParseInt(cell, 10, 64)
		case c.role != label || cell == "none" || cell == "-1":
		case c.name == "":
			name += "/" + cell
		default:
			name += key(c.name, cell)
		}
	}
	var rows []Row
	for i, c := range t.columns {
		cell := cells[i]
		if c.role < measure || cell == notApplicable {
			continue
		}
		if full := name + c.part + t.suffix; len(rows) == 0 || rows[len(rows)-1].Name != full {
			rows = append(rows, Row{Name: full, Size: bytes, Line: line})
		}
		switch row := &rows[len(rows)-1]; {
		case c.role == measure:
			row.Values = append(row.Values, Value{cell, c.name})
		case c.role == errorCount && toNumber(cell) != 0:
			row.Wrong = "wrong values: " + cell
		case c.role == check && (strings.HasPrefix(strings.ToLower(cell), "fail") || strings.HasSuffix(cell, "*")):
			row.Wrong = "the tool's own check failed"
		}
	}
	return rows
}

// addRows adds the rows of a line that should have some, or else warns.
func (r *Reader) addRows(t *table, fields []string) {
	cells := t.align(fields)
	if cells == nil && !r.unterminated {
		r.Warn(r.line, "skipped a row that does not fit its table's header", strings.Join(fields, " "))
		return
	}
	last := fields[len(fields)-1]
	_, fraction, _ := strings.Cut(last, ".")
	if cells == nil || r.unterminated && !t.ragged && isNumber(last) && len(fraction) < t.decimals {
		r.test.CutShort = true
		r.Warn(r.line, "skipped the last line, which is cut off", strings.Join(fields, " "))
		return
	}
	t.decimals = len(fraction)
	r.test.Rows = append(r.test.Rows, t.rows(cells, r.line)...)
}

func isNumber(field string) bool {
	_, err := strconv.ParseFloat(field, 64)
	return err == nil
}

func toNumber(field string) float64 {
	v, _ := strconv.ParseFloat(field, 64)
	return v
}

func isCount(field string) bool {
	_, err := strconv.ParseUint(field, 10, 63)
	return err == nil
}

// startsWithNumbers tells a row, even a damaged one, from a message such as "2 processes killed".
func startsWithNumbers(fields []string) bool {
	return !slices.ContainsFunc(fields[:min(len(fields), 2)], func(f string) bool { return !isNumber(f) && (f[0] < '0' || f[0] > '9') }) && isNumber(fields[0])
}

// roundest finds the size behind a rounded number: that within the bounds which is a multiple of the
// largest power of two or ten, as people choose them. It returns that power too, or 0 if nothing lies within.
func roundest(low, high float64) (bytes int64, step float64) {
	for _, base := range []float64{2, 10} {
		for power := 1.0; power <= high && high < 1<<62; power *= base {
			if multiple := math.Ceil(max(low, 1)/power) * power; multiple <= high && power > step {
				bytes, step = int64(multiple), power
			}
		}
	}
	return bytes, step
}
