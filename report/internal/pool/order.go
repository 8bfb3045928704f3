package pool

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

var (
	versionPart = regexp.MustCompile(`[0-9]+|~|[^0-9~]+`)
	// firstNumber matches the first word that has a digit.
	firstNumber = regexp.MustCompile(`[[:alpha:]]*[0-9][[:alnum:]]*`)
	hexWord     = regexp.MustCompile(`^g?[0-9a-f]{6,}$`)
)

// IsHash reports whether the first number in a label is a commit's hash, which has no order.
func IsHash(label string) bool {
	number := firstNumber.FindString(label)
	return hexWord.MatchString(number) && strings.ContainsAny(number, "abcdef")
}

// IsVersion reports whether a label has an order of its own. Among hashes, a long number is a hash that happens to have no letter.
func IsVersion(label string, amongHashes bool) bool {
	number := firstNumber.FindString(label)
	return number != "" && !(amongHashes && hexWord.MatchString(number))
}

// NaturalOrder compares versions, file names and node names as people do: digits
// count as numbers, and a pre-release comes before its release.
func NaturalOrder(a, b string) int {
	left, right := versionParts(a), versionParts(b)
	for i := range max(len(left), len(right)) {
		x, y := partAt(left, i), partAt(right, i)
		if order := cmp.Or(cmp.Compare(x.kind, y.kind), cmp.Compare(x.rank, y.rank), strings.Compare(x.text, y.text)); order != 0 {
			return order
		}
	}
	return strings.Compare(a, b)
}

func versionParts(version string) []string {
	parts := versionPart.FindAllString(version, -1)
	if len(parts) > 1 && parts[0] == "v" {
		return parts[1:]
	}
	return parts
}

// The kinds of part, in order: 3.1-rc1 < 3.1 < 3.1+debian < 3.1.1.
const (
	beforeRelease = iota
	endOfVersion
	suffix
	dot
	number
)

// A part is a run of digits, or what lies between two. Parts of one kind are ordered by rank, and then by text.
type part struct {
	kind, rank int
	text       string
}

func partAt(parts []string, i int) part {
	if i >= len(parts) {
		return part{kind: endOfVersion}
	}
	switch text := parts[i]; {
	case text == ".":
		return part{kind: dot}
	case '0' <= text[0] && text[0] <= '9':
		// Compared as text, since a build number may overflow any integer.
		text = strings.TrimLeft(text, "0")
		return part{number, len(text), text}
	case text == "~":
		return part{beforeRelease, -1, text}
	}
	if stage := stageOf(parts[i], i+1 < len(parts)); i > 0 && stage >= 0 {
		return part{kind: beforeRelease, rank: stage}
	}
	return part{suffix, 0, parts[i]}
}

// stages are the words for what comes before a release, in order. A snapshot is the newest state of its version.
var stages = [][]string{
	{"dev", "devel"}, {"alpha", "a"}, {"beta", "b"}, {"milestone"}, {"pre", "preview", "prerelease", "ea"}, {"rc", "cr", "c"}, {"snapshot", "nightly"},
}

// stageOf returns the index in stages of the word that text starts with, or -1. A single letter
// counts only if a number follows it: 4.2.0b2 is a beta, and 1.1.1b a patch of 1.1.1.
func stageOf(text string, numbered bool) int {
	text = strings.ToLower(strings.TrimLeft(text, "-._ "))
	word := text[:len(text)-len(strings.TrimLeft(text, "abcdefghijklmnopqrstuvwxyz"))]
	if len(word) == 1 && (!numbered || word != text) {
		return -1
	}
	return slices.IndexFunc(stages, func(words []string) bool { return slices.Contains(words, word) })
}
