package bisect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/report/internal/pool"
)

// Order returns the indexes of the labels, oldest first. Labels that agree up to their first number are versions
// of one thing, and change places only with each other. Versions in the order of a shell's glob, which has 10 before 2,
// are put right. Any other disorder may be meant, and so is refused. Commit hashes have no order but the given one.
func Order(labels []string) ([]int, error) {
	order := make([]int, len(labels))
	for i := range order {
		order[i] = i
	}
	names := withoutSharedFolders(labels)
	if slices.ContainsFunc(names, pool.IsHash) {
		return order, nil
	}
	stem := func(i int) string { return names[i][:strings.IndexAny(names[i]+"0", "0123456789")] }
	for _, given := range pool.GroupBy(order, stem) {
		sorted := slices.SortedStableFunc(slices.Values(given), func(a, b int) int { return pool.NaturalOrder(names[a], names[b]) })
		if !slices.Equal(given, sorted) && !slices.IsSortedFunc(given, func(a, b int) int { return strings.Compare(names[a], names[b]) }) {
			var right []string
			for _, i := range sorted {
				right = append(right, labels[i])
			}
			return nil, fmt.Errorf("the versions are out of order; oldest first, they are %s. To keep your order, name each driver, as in first=DRIVER second=DRIVER", strings.Join(right, " "))
		}
		for k, place := range given {
			order[place] = sorted[k]
		}
	}
	return order, nil
}

// withoutSharedFolders drops the folders that all the paths among the labels start with, since a number there is no version.
func withoutSharedFolders(labels []string) []string {
	paths := slices.DeleteFunc(slices.Clone(labels), func(label string) bool { return !strings.Contains(label, "/") })
	shared := ""
	if len(paths) > 0 {
		for _, folder := range strings.SplitAfter(paths[0], "/") {
			if !strings.HasSuffix(folder, "/") || slices.ContainsFunc(paths, func(path string) bool { return !strings.HasPrefix(path, shared+folder) }) {
				break
			}
			shared += folder
		}
	}
	names := make([]string, len(labels))
	for i, label := range labels {
		names[i] = strings.TrimPrefix(label, shared)
	}
	return names
}
