package values

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// A printed is a number within text.
type printed struct {
	value float64
	// step is one unit of the last digit, or 0 for a whole number.
	step float64
	line int
}

// numberMark stands for each number in the rest of a text.
const numberMark = 0

// readText leaves white space out of the rest, since columns move with a sign. Its precision is not known, and so is taken for float32's.
func readText(data []byte) *Output {
	o := &Output{Data: data, tolerance: tolerance32, printed: []printed{}}
	for at, line := 0, 1; at < len(data); {
		if number, length := leadingNumber(data[at:]); length > 0 {
			number.line = line
			o.printed, o.rest, at = append(o.printed, number), append(o.rest, numberMark), at+length
			continue
		}
		// The digits within a name, a hash, a version or an address are no number.
		end := at + 1
		for isWordPart(data[at]) && end < len(data) && (isWordPart(data[end]) || data[end] == '.') {
			end++
		}
		if data[at] == '\n' {
			line++
		}
		if data[at] == numberMark {
			o.rest = append(o.rest, `\0`...)
		} else if !strings.ContainsRune(" \t\r", rune(data[at])) {
			o.rest = append(o.rest, data[at:end]...)
		}
		at = end
	}
	o.count, o.at = len(o.printed), func(i int) float64 { return o.printed[i].value }
	o.layout = fmt.Sprintf("%d numbers", o.count)
	return o
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isWordPart(c byte) bool { return isDigit(c) || c == '_' || 'a' <= c|0x20 && c|0x20 <= 'z' }

// leadingNumber returns a length of 0 if text starts with no number.
func leadingNumber(text []byte) (number printed, length int) {
	has := func(at int, oneOf string) bool { return at < len(text) && strings.IndexByte(oneOf, text[at]) >= 0 }
	digits := func(at int) int {
		for at < len(text) && isDigit(text[at]) {
			at++
		}
		return at
	}
	start := 0
	if has(0, "+-") {
		start = 1
	}
	for _, word := range []string{"nan", "inf", "infinity"} {
		if end := start + len(word); end <= len(text) && bytes.EqualFold(text[start:end], []byte(word)) && (end == len(text) || !isWordPart(text[end])) {
			if word == "nan" {
				return printed{value: math.NaN()}, end
			}
			number.value, _ = strconv.ParseFloat(string(text[:end]), 64)
			return number, end
		}
	}
	point := digits(start)
	end, decimals := point, 0
	if has(point, ".") && digits(point+1) > point+1 {
		end = digits(point + 1)
		decimals = end - point - 1
	}
	if end == start || has(end, ".") && digits(end+1) > end+1 {
		return printed{}, 0
	}
	spelled, power := string(text[:end]), 0
	whole := end == point
	if has(end, ".") {
		end++ // NumPy and Fortran print "1." beside "0.9999999".
	}
	if first := end + 1; has(end, "eEdD") {
		signed := has(first, "+-")
		if signed {
			first++
		}
		if last := digits(first); last > first && (signed || last == len(text) || !isWordPart(text[last])) {
			power, _ = strconv.Atoi(string(text[end+1 : last]))
			spelled, end, whole = spelled+"e"+string(text[end+1:last]), last, false
		}
	}
	value, err := strconv.ParseFloat(spelled, 64)
	if err != nil || whole && math.Abs(value) >= 1<<53 {
		return printed{}, 0 // It would not keep all of its digits.
	}
	if number.value = value; !whole {
		number.step = math.Pow10(power - decimals)
	}
	return number, end
}

// differingLines returns the numbers of the lines in which the rests of two texts differ.
func differingLines(a, b *Output) (numbers []int) {
	ours, theirs := bytes.Split(a.rest, []byte("\n")), bytes.Split(b.rest, []byte("\n"))
	for i := range max(len(ours), len(theirs)) {
		if i >= min(len(ours), len(theirs)) || !bytes.Equal(ours[i], theirs[i]) {
			numbers = append(numbers, i+1)
		}
	}
	return numbers
}

// Line returns a line of a text, counting from 1, or "".
func (o *Output) Line(number int) string {
	for line := range bytes.Lines(o.Data) {
		if number--; number == 0 {
			return strings.TrimSpace(string(line))
		}
	}
	return ""
}
