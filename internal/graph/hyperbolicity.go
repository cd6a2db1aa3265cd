package graph

import (
	"cmp"
	"math/rand/v2"
	"slices"
)

// Bounds on the work for Hyperbolicity. They are counts, not times, so that the result is repeatable.
const (
	searchBudget    = 200_000_000 // edges crossed by breadth-first searches
	quadrupleBudget = 200_000_000
	maxPoints       = 2048 // between which all distances are kept
	minPoints       = 8
)

// Hyperbolicity returns Gromov's four-point δ of the graph taken without directions: the largest,
// over four connected entities, of half the gap between the two larger sums of opposite distances.
// Where the budget does not cover every entity that can matter, δ is a lower bound and exact is false.
func (g *Graph) Hyperbolicity() (delta float64, exact bool) {
	core := g.core()
	points := core.entities
	affordable := min(maxPoints, max(minPoints, searchBudget/max(1, len(core.targets))))
	exact = len(points) <= affordable
	if !exact {
		points = slices.Clone(points)
		random := rand.New(rand.NewPCG(1, 2))
		random.Shuffle(len(points), func(i, j int) { points[i], points[j] = points[j], points[i] })
		points = points[:affordable]
	}
	gap, complete := largestGap(core.distances(points), len(points))
	return float64(gap) / 2, exact && complete
}

// simpleGraph has each entity's distinct neighbours, numbered from 0.
type simpleGraph struct {
	entities []int32
	bounds   []uint32
	targets  []int32
}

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
	core, number := simpleGraph{bounds: []uint32{0}}, make([]int32, n)
	for e := range n {
		if number[e] = -1; degree[e] > 1 {
			number[e] = int32(len(core.entities))
			core.entities = append(core.entities, number[e])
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

// distances returns the matrix of distances between points, with -1 where there is no path.
func (s simpleGraph) distances(points []int32) []int32 {
	matrix := make([]int32, 0, len(points)*len(points))
	distance, queue := make([]int32, len(s.entities)), make([]int32, 0, len(s.entities))
	for _, source := range points {
		clear(distance) // it holds one more than the distance, so that 0 is unreached
		distance[source], queue = 1, append(queue[:0], source)
		for i := 0; i < len(queue); i++ {
			from := queue[i]
			for _, to := range s.targets[s.bounds[from]:s.bounds[from+1]] {
				if distance[to] == 0 {
					distance[to], queue = distance[from]+1, append(queue, to)
				}
			}
		}
		for _, p := range points {
			matrix = append(matrix, distance[p]-1)
		}
	}
	return matrix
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
