// Package wrap fits text to the width of a terminal. It counts one column for each character.
//
// Its names are no promise: no user documentation shows them.
package wrap

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Width returns the number of columns that text takes.
func Width(text string) int { return utf8.RuneCountInString(text) }

// Lines breaks text at spaces into lines of at most width columns, and starts each line but the first with indent.
// It breaks a word only if the word is longer than a line.
func Lines(text, indent string, width int) []string {
	var lines []string
	rest, margin := []rune(strings.TrimRight(text, " ")), ""
	for room := width; len(rest) > room; room = max(1, width-len(indent)) {
		end := room
		for end > 0 && rest[end] != ' ' {
			end--
		}
		if word := slices.Index(append(slices.Clip(rest[end+1:min(len(rest), end+2+width)]), ' '), ' '); end == 0 || word > width-len(indent) {
			end = room
		}
		lines = append(lines, margin+strings.TrimRight(string(rest[:end]), " "))
		for rest, margin = rest[end:], indent; rest[0] == ' '; {
			rest = rest[1:]
		}
	}
	return append(lines, margin+string(rest))
}

// Cut shortens text to width columns, and marks the cut.
func Cut(text string, width int) string {
	if Width(text) <= width {
		return text
	}
	return string([]rune(text)[:max(0, width-1)]) + "…"
}

// CutMiddle is like Cut, but keeps both ends, since similar names differ at their ends.
func CutMiddle(text string, width int) string {
	all := []rune(text)
	if len(all) <= width {
		return text
	}
	return Cut(text, width/3+1) + string(all[len(all)-(width-width/3-1):])
}

// AtMost is like Lines, but cuts the text short after limit lines.
func AtMost(text, indent string, width, limit int) []string {
	lines := Lines(text, indent, width)
	if len(lines) > limit {
		lines = append(lines[:limit-1], Cut(lines[limit-1]+" …", width))
	}
	return lines
}
