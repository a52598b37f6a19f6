// Package order holds the sorting helpers that the standard library lacks.
package order

import (
	"cmp"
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
	type entry struct {
		key   string
		count int
	}
	entries := make([]entry, 0, len(counts))
	for key, count := range counts {
		if key != "" {
			entries = append(entries, entry{key, count})
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Or(b.count-a.count, cmp.Compare(a.key, b.key)) })
	keys := slices.Grow([]string(nil), len(entries))
	for _, e := range entries {
		keys = append(keys, e.key)
	}
	return keys
}
