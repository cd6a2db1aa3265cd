package graph

import (
	"cmp"
	"math/rand/v2"
	"slices"
)

// Bounds on the work for Hyperbolicity. They are counts, not times, so that the result is repeatable.
const (
	searchBudget    = 50_000_000 // edges crossed by breadth-first searches
	quadrupleBudget = 200_000_000
	maxPoints       = 2048 // between which all distances are kept
	minPoints       = 8
)

// Hyperbolicity returns Gromov's four-point δ of the graph taken without directions: the largest,
// over four connected entities, of half the gap between the two larger sums of opposite distances.
// Where the budget does not cover every entity that can matter, δ is a lower bound and exact is false.
func (g *Graph) Hyperbolicity() (delta float64, exact bool) {
	core := g.core()
	points := make([]int32, core.size())
	for i := range points {
		points[i] = int32(i)
	}
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(points), func(i, j int) { points[i], points[j] = points[j], points[i] })
	matrix, n := core.distances(points[:min(len(points), maxPoints)])
	gap, complete := largestGap(matrix, n)
	return float64(gap) / 2, complete && n == core.size()
}

// simpleGraph has each entity's distinct neighbours, numbered from 0.
type simpleGraph struct {
	bounds  []uint32
	targets []int32
}

func (s simpleGraph) size() int { return len(s.bounds) - 1 }

// core returns the graph without loops, repeated edges and the trees that hang off it, none of which change δ.
func (g *Graph) core() simpleGraph {
	n := g.NumEntities()
	degree, lastSeen := make([]int32, n), make([]Entity, n)
	eachNeighbour := func(e Entity, pass int32, visit func(Entity)) {
		mark := (e + 1) * pass
		for _, to := range g.Neighbours(e) {
			if to != e && lastSeen[to] != mark {
				lastSeen[to] = mark
				visit(to)
			}
		}
	}
	var leaves []Entity
	for e := range Entity(n) {
		if eachNeighbour(e, 1, func(Entity) { degree[e]++ }); degree[e] == 1 {
			leaves = append(leaves, e)
		}
	}
	for i := 0; i < len(leaves); i++ {
		eachNeighbour(leaves[i], -1, func(to Entity) {
			if degree[to]--; degree[to] == 1 {
				leaves = append(leaves, to)
			}
		})
	}
	core, number := simpleGraph{bounds: []uint32{0}, targets: make([]int32, 0, len(g.targets))}, make([]int32, n)
	var size int32
	for e := range n {
		if number[e] = -1; degree[e] > 1 {
			number[e] = size
			size++
		}
	}
	clear(lastSeen)
	for e := range Entity(n) {
		if number[e] >= 0 {
			eachNeighbour(e, 1, func(to Entity) {
				if number[to] >= 0 {
					core.targets = append(core.targets, number[to])
				}
			})
			core.bounds = append(core.bounds, uint32(len(core.targets)))
		}
	}
	return core
}

// distances returns the matrix of distances between as many of the first points as the budget
// allows, with -1 where there is no path.
func (s simpleGraph) distances(points []int32) (matrix []int32, n int) {
	search := newSearch(s, points)
	for batch := 1; n < len(points) && (n < minPoints || search.work < searchBudget); {
		batch = min(batch, len(points)-n)
		before := search.work
		levels := search.run(n, batch)
		n += batch
		// A search crosses an edge once for each source, or once for each level if those are fewer.
		if cheap := levels < minPoints*2 || (search.work-before)*64/batch < searchBudget; cheap {
			batch = 64
		} else {
			batch = minPoints
		}
	}
	for row := range n {
		matrix = append(matrix, search.rows[row*len(points):][:n]...)
	}
	return matrix, n
}

// largestGap returns twice the δ of n points. It takes pairs from the farthest down, and stops when
// they are no farther apart than the best gap, which they then cannot beat (Cohen, Coudert and Lancin, 2015).
func largestGap(matrix []int32, n int) (gap int32, complete bool) {
	type pair struct{ a, b, distance int32 }
	var pairs []pair
	for a := range n {
		for b, d := range matrix[a*n : a*n+a] {
			if d > 0 {
				pairs = append(pairs, pair{int32(a), int32(b), d})
			}
		}
	}
	slices.SortStableFunc(pairs, func(p, q pair) int { return cmp.Compare(q.distance, p.distance) })
	work := 0
	for i, p := range pairs {
		if p.distance <= gap {
			break
		}
		if work += i; work > quadrupleBudget {
			return gap, false
		}
		fromA, fromB := matrix[int(p.a)*n:][:n], matrix[int(p.b)*n:][:n]
		for _, q := range pairs[:i] {
			if fromA[q.a] >= 0 {
				gap = max(gap, p.distance+q.distance-max(fromA[q.a]+fromB[q.b], fromA[q.b]+fromB[q.a]))
			}
		}
	}
	return gap, true
}
