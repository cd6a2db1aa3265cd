package top

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestOfIsTheStartOfASort(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		items, n := make([]int, random.IntN(60)), random.IntN(22)-1
		for i := range items {
			items[i] = random.IntN(40)
		}
		want := slices.Sorted(slices.Values(items))[:max(0, min(n, len(items)))]
		if got := Of(items, n, cmp.Compare); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}
