package view

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/accelbench/accelbench/report/internal/pool"
)

// Join joins the parts that are not empty.
func Join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(s string) bool { return s == "" }), separator)
}

// Filter returns the items that are wanted, in a new slice.
func Filter[T any](items []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !wanted(item) })
}

// Tally counts the items by the word that each one gives, commonest first, as in "3 ok, 1 crashed".
func Tally[T any](items []T, word func(T) string) string {
	groups := pool.GroupBy(Map(items, word), func(w string) string { return w })
	slices.SortStableFunc(groups, func(a, b []string) int { return len(b) - len(a) })
	return strings.Join(Map(groups, func(same []string) string { return fmt.Sprint(len(same), " ", same[0]) }), ", ")
}

// First returns at most limit items from the start of items.
func First[T any](items []T, limit int) []T { return items[:min(len(items), limit)] }

// FirstLines cuts lines to limit. The last line then says how many were left out.
func FirstLines(lines []string, limit int) []string {
	if len(lines) <= limit {
		return lines
	}
	return append(lines[:limit-1:limit-1], fmt.Sprintf("… and %d more", len(lines)-limit+1))
}

func Parenthesised(s string) string {
	if s == "" {
		return ""
	}
	return "(" + s + ")"
}

// Plural writes "1 row" or "2 rows".
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}

// Map returns the result of f for each item. The slice is never nil, so JSON shows an empty one as [].
func Map[T, U any](items []T, f func(T) U) []U {
	results := make([]U, len(items))
	for i, item := range items {
		results[i] = f(item)
	}
	return results
}

// Distinct returns the items without repeats, in the order in which they first appear.
func Distinct[T comparable](items []T) []T {
	return Map(pool.GroupBy(items, func(item T) T { return item }), func(same []T) T { return same[0] })
}

// Series joins words as in "a, b or c".
func Series(words []string, conjunction string) string {
	last := len(words) - 1
	return Join(conjunction, strings.Join(words[:last], ", "), words[last])
}
