// Package kmeans sorts points into a tree of clusters of equal size, by bisecting k-means.
package kmeans

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/hoptrail/hoptrail/internal/kernel"
)

// Pair stands for the point that is the sum of a row of one matrix and a row of another.
type Pair [2]int32

// Span returns where cluster i, of the 2^depth at that depth, lies among n sorted points. Its halves are clusters
// 2i and 2i+1 at the next depth.
func Span(n, depth, i int) (from, to int) { return i * n >> depth, (i + 1) * n >> depth }

// Sort orders pairs so that every Span down to the given depth is a cluster. It takes time in proportion to
// len(pairs)·depth·a.Cols, and its result does not depend on threads.
func Sort(pairs []Pair, a, b kernel.Matrix, depth, threads int) {
	places := make([]float32, len(pairs))
	for level := range depth {
		kernel.Parallel(threads, 1<<level, func(_, i int) {
			from, to := Span(len(pairs), level, i)
			middle, _ := Span(len(pairs), level+1, 2*i+1)
			points{pairs[from:to], places[from:to], a, b}.halve(middle-from, rand.New(rand.NewPCG(uint64(level), uint64(i))))
		})
	}
}

type points struct {
	pairs  []Pair
	places []float32 // along the axis of the cut
	a, b   kernel.Matrix
}

// halve moves the k points on one side of the best cut to the front.
func (p points) halve(k int, rng *rand.Rand) {
	if len(p.pairs) < 2 {
		return
	}
	axis := p.axis(rng)
	for i, pair := range p.pairs {
		p.places[i] = kernel.Dot(axis, p.a.Row(int(pair[0]))) + kernel.Dot(axis, p.b.Row(int(pair[1])))
	}
	p.selectFirst(k, rng)
}

// axis returns the line between two centroids, which rounds of 2-means with equal halves find on a sample.
func (p points) axis(rng *rand.Rand) []float32 {
	const rounds, mostSamples = 4, 64
	type sample struct {
		point []float32
		place float32
	}
	samples, width := make([]sample, min(mostSamples, len(p.pairs))&^1), p.a.Cols
	data := make([]float32, (len(samples)+1)*width)
	axis := data[len(samples)*width:]
	for i := range samples {
		pair := p.pairs[rng.IntN(len(p.pairs))]
		samples[i].point = data[i*width:][:width]
		kernel.Add(samples[i].point, p.a.Row(int(pair[0])), p.b.Row(int(pair[1])))
	}
	for round := range rounds {
		if round > 0 {
			for i, s := range samples {
				samples[i].place = kernel.Dot(axis, s.point)
			}
			slices.SortFunc(samples, func(x, y sample) int { return cmp.Compare(x.place, y.place) })
		}
		clear(axis)
		for i, s := range samples {
			kernel.Axpy(axis, float32(2*i/len(samples))-0.5, s.point)
		}
	}
	return axis
}

// selectFirst is quickselect on places, carrying the pairs along.
func (p points) selectFirst(k int, rng *rand.Rand) {
	for low, high := 0, len(p.pairs)-1; low < high; {
		pivot, i, j := p.places[low+rng.IntN(high-low+1)], low, high
		for i <= j {
			for p.places[i] < pivot {
				i++
			}
			for p.places[j] > pivot {
				j--
			}
			if i <= j {
				p.places[i], p.places[j], p.pairs[i], p.pairs[j] = p.places[j], p.places[i], p.pairs[j], p.pairs[i]
				i, j = i+1, j-1
			}
		}
		switch {
		case k <= j:
			high = j
		case k >= i:
			low = i
		default:
			return
		}
	}
}
