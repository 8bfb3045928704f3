// Package pattern matches benchmark names as "go test -bench" does, so that
// --bench and a rules file select the same rows.
//
// Its names are no promise: no user documentation shows them.
package pattern

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A Pattern is a choice of alternatives, each with one expression per level of a name.
type Pattern [][]*regexp.Regexp

// Compile splits text at each "|", then each "/", that is outside brackets and parentheses.
func Compile(text string) (Pattern, error) {
	var p Pattern
	for _, alternative := range split(text, '|') {
		var levels []*regexp.Regexp
		for _, level := range split(alternative, '/') {
			expression, err := regexp.Compile(level)
			if err != nil {
				return nil, fmt.Errorf("bad pattern %q: %w", text, err)
			}
			levels = append(levels, expression)
		}
		p = append(p, levels)
	}
	return p, nil
}

// prefix starts a name in the output of go test, and is left out of a row's name.
const prefix = "Benchmark"

// Match reports whether every level of some alternative matches that level of name.
// A first level that spells out the prefix "Benchmark" may match the name with it.
func (p Pattern) Match(name string) bool {
	parts := strings.Split(name, "/")
	return slices.ContainsFunc(p, func(levels []*regexp.Regexp) bool {
		first := levels[0].MatchString(parts[0]) || strings.Contains(levels[0].String(), prefix) && levels[0].MatchString(prefix+parts[0])
		return first && len(levels) <= len(parts) && slices.EqualFunc(levels[1:], parts[1:len(levels)], (*regexp.Regexp).MatchString)
	})
}

// Exactly returns the pattern that selects name, and the names below it.
func Exactly(name string) string {
	return "^" + strings.ReplaceAll(regexp.QuoteMeta(name), "/", "$/^") + "$"
}

func split(text string, separator byte) []string {
	var parts []string
	start, depth, inClass := 0, 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case inClass || c == '[':
			inClass = c != ']'
		case c == '(':
			depth++
		case c == ')':
			depth--
		case c == separator && depth == 0:
			parts, start = append(parts, text[start:i]), i+1
		}
	}
	return append(parts, text[start:])
}
