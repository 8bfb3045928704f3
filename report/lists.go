package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// joinWords joins the parts that are not empty.
func joinWords(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(s string) bool { return s == "" }), separator)
}

// keep returns the items that are wanted, in a new slice.
func keep[T comparable](items []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !wanted(item) })
}

// groupBy gathers the items that share a key, in the order in which the keys first appear.
func groupBy[T, K comparable](items []T, key func(T) K) [][]T {
	var groups [][]T
	index := map[K]int{}
	for _, item := range items {
		k := key(item)
		at, seen := index[k]
		if !seen {
			at, index[k], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], item)
	}
	return groups
}

// tally counts the words, commonest first: "3 ok, 1 crashed".
func tally(words []string) string {
	var counts []string
	groups := groupBy(words, func(w string) string { return w })
	slices.SortStableFunc(groups, func(a, b []string) int { return len(b) - len(a) })
	for _, same := range groups {
		counts = append(counts, fmt.Sprint(len(same), " ", same[0]))
	}
	return strings.Join(counts, ", ")
}

func firstLines(lines []string, most int) []string {
	if len(lines) <= most {
		return lines
	}
	return append(lines[:most-1:most-1], fmt.Sprintf("… and %d more", len(lines)-most+1))
}

func parenthesised(s string) string {
	if s == "" {
		return ""
	}
	return "(" + s + ")"
}

// plural writes "1 row" or "2 rows".
func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}
