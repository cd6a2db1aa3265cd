package graph

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func shape(n int, neighbours func(i int) []int) *Graph {
	b := NewBuilder()
	for i := range n {
		for _, j := range neighbours(i) {
			b.Add(fmt.Sprint(i), "r", fmt.Sprint(j))
		}
	}
	return b.Build()
}

func cycle(n int) *Graph { return shape(n, func(i int) []int { return []int{(i + 1) % n} }) }

func grid(rows, columns int) *Graph {
	return shape(rows*columns, func(i int) (next []int) {
		if i%columns > 0 {
			next = append(next, i-1)
		}
		if i >= columns {
			next = append(next, i-columns)
		}
		return next
	})
}

func TestHyperbolicityOfKnownShapes(t *testing.T) {
	for name, c := range map[string]struct {
		g    *Graph
		want float64
	}{
		"empty":      {NewBuilder().Build(), 0},
		"large tree": {shape(20000, func(i int) []int { return []int{i / 3, i} }), 0},
		"triangle":   {cycle(3), 0}, "square": {cycle(4), 1}, "pentagon": {cycle(5), 0.5},
		"cycle of 400": {cycle(400), 100}, "cycle of 41": {cycle(41), 9.5}, "cycle of 42": {cycle(42), 10},
		"grid": {grid(7, 12), 6}, "square grid": {grid(20, 20), 19},
	} {
		if delta, exact := c.g.Hyperbolicity(); delta != c.want || !exact {
			t.Errorf("%s: δ = %v (exact: %v), want %v", name, delta, exact, c.want)
		}
	}
}

func TestSampledHyperbolicityIsALowerBound(t *testing.T) {
	if delta, exact := grid(50, 50).Hyperbolicity(); exact || delta > 49 || delta < 40 {
		t.Errorf("δ = %v (exact: %v), and the true value is 49", delta, exact)
	}
}

func TestHyperbolicityAgreesWithTheDefinition(t *testing.T) {
	const far = 1000
	for seed := range uint64(30) {
		g := builderOf(randomTriples(rand.New(rand.NewPCG(seed, 0)), 12+int(seed)*2/3, 18)).Build()
		n := g.NumEntities()
		var d [18][18]int
		for i := range n * n {
			if i/n != i%n {
				d[i/n][i%n] = far
			}
		}
		for f := range g.Facts() {
			d[f.Head][f.Tail], d[f.Tail][f.Head] = min(1, d[f.Head][f.Tail]), min(1, d[f.Head][f.Tail])
		}
		for x := range n * n * n {
			k, i, j := x/n/n, x/n%n, x%n
			d[i][j] = min(d[i][j], d[i][k]+d[k][j])
		}
		gap := 0
		for x := range n * n * n * n {
			a, b, c, e := x%n, x/n%n, x/n/n%n, x/n/n/n
			sums := []int{d[a][b] + d[c][e], d[a][c] + d[b][e], d[a][e] + d[b][c]}
			if slices.Sort(sums); sums[2] < far {
				gap = max(gap, sums[2]-sums[1])
			}
		}
		if delta, exact := g.Hyperbolicity(); delta != float64(gap)/2 || !exact {
			t.Errorf("seed %d: δ = %v (exact: %v), want %v", seed, delta, exact, float64(gap)/2)
		}
	}
}
