//go:build linux && cgo

package program

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/accelbench/accelbench/report/record"
)

var (
	// printedNumber matches a number with any separators. Its sign and a leading point count only at the start of a word.
	printedNumber = regexp.MustCompile(`(?:(?:^|[^\w.+-])([-+]?\.?))?(\d+(?:[.,'’\x{a0}\x{202f}]\d+)*)(?:\.?([eE][-+]?\d+|[dD][-+]\d+))?`)
	// groupMarks never stand for a decimal point.
	groupMarks = strings.NewReplacer("'", "", "’", "", "\u00a0", "", "\u202f", "")

	commaGroups = regexp.MustCompile(`^[1-9]\d{0,2}(,\d{3})+(\.\d+)?$`)
	pointGroups = regexp.MustCompile(`^[1-9]\d{0,2}(\.\d{3})+(,\d+)?$`)
)

// wholeNumber reads the number of which text[start:end] is all or a part, since a pattern such as [\d.]+
// stops at an exponent or a separator. In a list, a comma outside that part ends the number.
func wholeNumber(text string, start, end int, inList bool) (value, step float64, err error) {
	const reach = 64
	before, part, after := text[max(0, start-reach):start], text[start:end], text[end:min(len(text), end+reach)]
	if inList {
		before = before[strings.LastIndexByte(before, ',')+1:]
		after, _, _ = strings.Cut(after, ",")
	}
	// What a pattern takes in of a sentence's punctuation, or of a row of dots, is not the number's.
	const padding = " \t\n.,"
	first, last := len(before)+len(part)-len(strings.TrimLeft(part, padding)), len(before)+len(strings.TrimRight(part, padding))
	text = before + part + after
	for _, at := range printedNumber.FindAllStringSubmatchIndex(text, -1) {
		from := at[4]
		if at[2] >= 0 {
			from = at[2]
		}
		if from > first || at[1] < last || first >= last {
			continue
		}
		digits, err := withoutSeparators(text[at[4]:at[5]])
		if err != nil {
			return 0, 0, err
		}
		if digits = text[from:at[4]] + digits; at[6] >= 0 {
			digits += "e" + text[at[6]+1:at[7]]
		}
		if value, err := strconv.ParseFloat(digits, 64); err == nil {
			return value, record.LastDigit(digits), nil
		}
		part = text[from:at[1]]
	}
	return 0, 0, fmt.Errorf("%.40q, which is not a plain number", strings.TrimSpace(part))
}

// withoutSeparators leaves at most a decimal point. A single point is always taken for one.
func withoutSeparators(printed string) (string, error) {
	digits := groupMarks.Replace(printed)
	commas, points := strings.Count(digits, ","), strings.Count(digits, ".")
	switch {
	case commas == 1 && points == 0 && commaGroups.MatchString(digits):
		return "", fmt.Errorf("%q, in which the comma may mark thousands or decimals; run the program with LC_ALL=C, or have it print a decimal point", printed)
	case commaGroups.MatchString(digits):
		digits = strings.ReplaceAll(digits, ",", "")
	case commas+points > 1 && pointGroups.MatchString(digits):
		digits = strings.ReplaceAll(digits, ".", "")
	}
	return strings.Replace(digits, ",", ".", 1), nil
}
