package record

import (
	"bytes"
	"fmt"
	"strings"
)

// A measurement is one "value unit" pair of a result line.
type measurement struct {
	value float64
	unit  *unit
}

// A splitResult is a name whose values have not come yet. The testing package prints
// the name first, so whatever a driver prints meanwhile lands inside the line.
type splitResult struct {
	name []byte
	line int // 0 when no name is waiting
	// warning is given if the values never come.
	warning string
	// tabbed is set when a tab followed the name, as it does when the testing package is about to add the values.
	tabbed bool
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

func nextField(text []byte) (field, rest []byte) {
	start := 0
	for start < len(text) && isBlank(text[start]) {
		start++
	}
	end := start
	for end < len(text) && !isBlank(text[end]) {
		end++
	}
	return text[start:end], text[end:]
}

func isCount(field []byte) bool {
	for _, c := range field {
		if !isDigit(c) {
			return false
		}
	}
	return len(field) > 0
}

// parseValues reads "iterations value unit value unit ..." into in.values.
func (in *input) parseValues(text []byte) bool {
	iterations, text := nextField(text)
	if !isCount(iterations) {
		return false
	}
	in.values = in.values[:0]
	for {
		var number, written []byte
		if number, text = nextField(text); len(number) == 0 {
			return len(in.values) > 0
		}
		if written, text = nextField(text); len(written) == 0 {
			return false
		}
		if len(in.values) == maxMetrics {
			in.fail(errManyUnits)
			return false
		}
		u := in.unit(written, len(in.values))
		if u == nil {
			return false
		}
		value, ok := u.parse(number)
		if !ok {
			return false
		}
		in.values = append(in.values, measurement{value, u})
	}
}

// parseValuesAfterOutput reads values that follow a benchmark's own output on the same line, as in
// "....    1000\t906 ns/op". The testing package puts a tab right after the iteration count.
func (in *input) parseValuesAfterOutput(text []byte) bool {
	const maxTabs = 16
	for start, tabs := 0, 0; tabs < maxTabs; tabs++ {
		tab := bytes.IndexByte(text[start:], '\t')
		if tab < 0 {
			break
		}
		count := start + len(bytes.TrimRight(text[start:start+tab], "0123456789"))
		if count < start+tab && in.parseValues(text[count:]) && in.isMeasurement(in.values[0].unit) {
			return true
		}
		start += tab + 1
	}
	return false
}

// isMeasurement reports whether a unit shows that the numbers around it are a result, and not a message.
func (in *input) isMeasurement(u *unit) bool {
	return strings.HasSuffix(u.name, "/op") || in.measured[u]
}

// unit returns nil for a number. It tries the unit that the last line had in this column first.
func (in *input) unit(written []byte, column int) *unit {
	if u := in.lastUnits[column]; u != nil && u.written == string(written) {
		return u
	}
	u := in.units[string(written)]
	if u == nil {
		if _, isNumber := parseShortDecimal(written, 0); isNumber {
			return nil
		}
		u = newUnit(string(written))
		if len(in.units) < maxInterned {
			in.units[u.written] = u
		}
	}
	in.lastUnits[column] = u
	return u
}

// resultLine reads a line that starts with "Benchmark".
func (s *stream) resultLine(line []byte) {
	name, rest := nextField(line)
	// A web page turns the spaces that pad a name into no-break spaces.
	name = bytes.TrimSpace(name)[len(resultPrefix):]
	s.testLog.message, s.testLog.unexplained = "", nil
	tabbed := bytes.HasPrefix(bytes.TrimLeft(rest, " "), []byte("\t"))
	// A second name in the line may be the owner of the values, as when two processes share an output.
	if s.parseValues(rest) || tabbed && !s.holdsResult(rest) && s.parseValuesAfterOutput(rest) {
		s.abandonSplit()
		s.addValues(name, line)
		return
	}
	// Prose such as "Benchmarking the allocator" is neither a result nor the end of a split one.
	isProse := len(name) == 0 || name[0] == ':' || 'a' <= name[0] && name[0] <= 'z'
	if isProse && !bytes.Contains(rest, []byte("/op")) {
		return
	}
	// A benchmark that prints its own name does not start another result.
	if s.split.line != 0 && !tabbed && (s.split.tabbed || procsSuffix(string(s.split.name)) != "" && bytes.HasPrefix(s.split.name, name)) {
		s.rejoin(line)
		return
	}
	s.abandonSplit()
	s.split = splitResult{name: append(s.split.name[:0], name...), line: s.line, tabbed: tabbed}
	// "go test -v" announces each benchmark by its bare name.
	if len(rest) > 0 || s.unterminated {
		s.split.warning = "skipped a line that looks like a result and is not: " + excerpt(string(line))
		s.testingLine(bytes.TrimLeft(rest, " \t"))
	}
}

// rejoin reads the second half of a split result.
func (s *stream) rejoin(line []byte) bool {
	if !bytes.Contains(line, []byte("/op")) && bytes.IndexByte(line, '\t') < 0 {
		return false
	}
	whole := s.parseValues(line) && s.isMeasurement(s.values[0].unit)
	if !whole && (s.split.line == 0 || s.holdsResult(line) || !s.parseValuesAfterOutput(line)) {
		return false
	}
	if s.split.line == 0 {
		s.warn(s.line, "skipped values that have no benchmark name: "+excerpt(string(line)))
		return true
	}
	s.split.line, s.split.warning = 0, ""
	s.addValues(s.split.name, line)
	return true
}

func (s *stream) abandonSplit() {
	if s.split.warning != "" {
		s.warn(s.split.line, s.split.warning)
	}
	s.split.line, s.split.warning = 0, ""
}

// holdsResult reports whether a result follows something else in the line.
func (s *stream) holdsResult(line []byte) bool {
	at := bytes.LastIndex(line, []byte(resultPrefix))
	if at < 0 {
		return false
	}
	_, rest := nextField(line[at:])
	return s.parseValues(rest)
}

// strayLine warns of a result behind an unknown prefix. Reading it would be
// a guess, since the prefix may be what tells two machines apart.
func (s *stream) strayLine(line []byte) {
	switch text := bytes.TrimLeft(line, " \t"); {
	case bytes.HasPrefix(text, []byte(`"`)) && documentKey.Match(text):
		s.warn(s.line, "skipped JSON that follows other results, or too much text; give it a file of its own")
	case !s.holdsResult(text):
	case bytes.HasPrefix(text, []byte(resultPrefix)):
		s.resultLine(text)
	default:
		s.warn(s.line, "skipped a result that does not start its line: "+excerpt(string(line)))
	}
}

func (s *stream) addValues(name, line []byte) {
	s.testLog.fatalLine = 0
	staged := s.open != nil && !s.open.goTest
	if staged {
		s.open.round.begin(s.line)
	}
	if s.unterminated && s.isCutOff(s.values[len(s.values)-1].unit) {
		s.warn(s.line, "skipped the last line, which is cut off: "+excerpt(string(line)))
		return
	}
	d, pkg := s.target()
	b := d.lookup(pkg, name, s.names)
	for i, m := range s.values {
		if s.lastMeasured[i] != m.unit {
			s.lastMeasured[i], s.measured[m.unit] = m.unit, true
		}
		switch {
		case !m.unit.valid(m.value):
			s.warn(s.line, fmt.Sprintf("skipped a value in %s that cannot be a measurement: %s", m.unit.written, excerpt(string(line))))
		case staged:
			s.open.round.samples = append(s.open.round.samples, stagedSample{b, m.unit.name, m.value})
		default:
			b.add(m.unit.name, m.value)
		}
		if len(b.metrics) > maxMetrics {
			s.fail(errManyUnits)
		}
	}
}

// isCutOff reports whether the unit that ends the input is only the start of one.
func (in *input) isCutOff(last *unit) bool {
	if in.measured[last] {
		return false
	}
	whole := []string{"ns/op", "MB/s", "B/op", "allocs/op"}
	for u := range in.measured {
		whole = append(whole, u.written)
	}
	for _, written := range whole {
		if len(written) > len(last.written) && strings.HasPrefix(written, last.written) {
			return true
		}
	}
	return false
}
