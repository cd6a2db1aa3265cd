// Package top finds the first few of many items without sorting them all.
package top

import "slices"

// Of returns the first n items by compare, in order, in about linear time. It overwrites items.
func Of[T any](items []T, n int, compare func(a, b T) int) []T {
	n = max(0, min(n, len(items)))
	kept := items[:n]
	slices.SortFunc(kept, compare)
	if n == 0 {
		return kept
	}
	for _, item := range items[n:] {
		if compare(item, kept[n-1]) >= 0 {
			continue
		}
		if kept = append(kept, item); len(kept) == 2*n {
			slices.SortFunc(kept, compare)
			kept = kept[:n]
		}
	}
	slices.SortFunc(kept, compare)
	return kept[:n]
}
