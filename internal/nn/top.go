package nn

import (
	"cmp"
	"slices"
)

// Top returns the indices of the n greatest scores, greatest first; of equals, the earlier wins.
// It takes linear time, plus log n for each score that enters the top on the way.
func Top(scores []float32, n int) []int32 {
	n = min(n, len(scores))
	if n <= 0 {
		return nil
	}
	top := make([]int32, 0, min(2*n, len(scores)))
	trim := func() {
		slices.SortFunc(top, func(a, b int32) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(a, b)) })
		top = top[:n]
	}
	var least float32
	for i, s := range scores {
		if i >= 2*n && s <= least {
			continue
		}
		if top = append(top, int32(i)); len(top) == 2*n {
			trim()
			least = scores[top[n-1]]
		}
	}
	trim()
	return top
}
