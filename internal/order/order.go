// Package order holds the sorting helpers that the standard library lacks.
package order

import (
	"cmp"
	"maps"
	"slices"
)

// FirstIf compares two things so that the one for which a condition holds comes first.
func FirstIf(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// ByCount returns the keys that are not empty, the highest count first.
func ByCount(counts map[string]int) []string {
	delete(counts, "")
	return slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
	})
}
