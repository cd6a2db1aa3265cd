package graph

import (
	"math/bits"
	"slices"

	"github.com/hoptrail/hoptrail/internal/kernel"
)

// search runs up to 64 breadth-first searches at once, with a bit for each.
type search struct {
	simpleGraph
	points []int32
	place  []int32 // one more than each entity's index in points, or 0
	// For each entity: the searches that have come to it, those that did at this level, and those that will at the next.
	seen, present, arriving []uint64
	rows                    []int32 // the distances from each point to each point
	work                    int
}

func newSearch(g simpleGraph, points []int32) *search {
	n := g.size()
	s := &search{simpleGraph: g, points: points, place: make([]int32, n), rows: slices.Repeat([]int32{-1}, len(points)*len(points))}
	s.seen, s.present, s.arriving = make([]uint64, n), make([]uint64, n), make([]uint64, n)
	for i, p := range points {
		s.place[p] = int32(i + 1)
	}
	return s
}

// run fills in the rows of n points from the first, and returns the number of levels that it took.
func (s *search) run(first, n int) (level int32) {
	const pullFrom = 16 // once a level has this part of all edges
	clear(s.seen)
	var frontier []int32
	reached := slices.Clone(s.points[first : first+n])
	for i, p := range reached {
		s.arriving[p] = 1 << i
	}
	for ; len(reached) > 0; level++ {
		frontier, reached, s.present, s.arriving = reached, frontier[:0], s.arriving, s.present
		edges := 0
		for _, e := range frontier {
			for rest := s.present[e]; rest != 0 && s.place[e] > 0; rest &= rest - 1 {
				s.rows[(first+bits.TrailingZeros64(rest))*len(s.points)+int(s.place[e]-1)] = level
			}
			s.seen[e] |= s.present[e]
			edges += len(s.neighbours(e))
		}
		if s.work += edges; edges*pullFrom > len(s.targets) {
			reached = s.pull(reached, 1<<n-1)
		} else {
			reached = s.push(reached, frontier)
		}
		for _, e := range frontier {
			s.present[e] = 0
		}
	}
	return level
}

func (s simpleGraph) neighbours(e int32) []int32 { return s.targets[s.bounds[e]:s.bounds[e+1]] }

// push passes the frontier's searches on to its neighbours, and appends those that the next level has.
func (s *search) push(reached, frontier []int32) []int32 {
	for _, e := range frontier {
		for _, to := range s.neighbours(e) {
			if fresh := s.present[e] &^ s.seen[to]; fresh != 0 {
				if s.arriving[to] == 0 {
					reached = append(reached, to)
				}
				s.arriving[to] |= fresh
			}
		}
	}
	return reached
}

// pull does the same from the receivers' side, which needs no branch for an edge and can use all cores.
func (s *search) pull(reached []int32, all uint64) []int32 {
	kernel.Split(s.size(), 1<<12, func(from, to int) {
		present := s.present
		for e := from; e < to; e++ {
			if s.seen[e] == all {
				continue
			}
			var heard uint64
			for _, sender := range s.neighbours(int32(e)) {
				heard |= present[sender]
			}
			s.arriving[e] = heard &^ s.seen[e]
		}
	})
	for e, fresh := range s.arriving {
		if fresh != 0 {
			reached = append(reached, int32(e))
		}
	}
	return reached
}
