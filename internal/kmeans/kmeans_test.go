package kmeans

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hoptrail/hoptrail/internal/kernel"
)

// blobs returns points around centres that lie along a line: a row of a for each centre, and of b for each point.
func blobs(centres, each int) (pairs []Pair, a, b kernel.Matrix) {
	const width = 8
	rng := rand.New(rand.NewPCG(1, 2))
	a, b = kernel.Dense(centres, width, make([]float32, centres*width)), kernel.Dense(each, width, make([]float32, each*width))
	for i := range b.Data {
		b.Data[i] = float32(rng.NormFloat64())
	}
	for i := range centres * each {
		a.Row(i % centres)[3] = float32(100 * (i % centres))
		pairs = append(pairs, Pair{int32(i % centres), int32(i / centres)})
	}
	return pairs, a, b
}

func TestSortFindsPlantedClustersOnAnyNumberOfThreads(t *testing.T) {
	pairs, a, b := blobs(8, 125)
	twin := slices.Clone(pairs)
	Sort(pairs, a, b, 5, 1)
	if Sort(twin, a, b, 5, 3); !slices.Equal(pairs, twin) {
		t.Error("the order depends on the threads")
	}
	for i := range 8 {
		from, to := Span(len(pairs), 3, i)
		if slices.ContainsFunc(pairs[from:to], func(p Pair) bool { return p[0] != pairs[from][0] }) {
			t.Errorf("cluster %d mixes centres", i)
		}
	}
}

func TestSortKeepsEveryPoint(t *testing.T) {
	order := func(p, q Pair) int { return cmp.Or(int(p[0]-q[0]), int(p[1]-q[1])) }
	for n := 1; n < 40; n++ {
		pairs, a, b := blobs(1+n%3, n)
		if n%2 == 0 {
			clear(b.Data) // ties
		}
		want := slices.SortedFunc(slices.Values(pairs), order)
		Sort(pairs, a, b, 7, 2)
		if slices.SortFunc(pairs, order); !slices.Equal(pairs, want) {
			t.Fatalf("%d points became %v", len(want), pairs)
		}
	}
}
