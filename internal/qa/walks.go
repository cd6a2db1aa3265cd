package qa

import (
	"cmp"
	"slices"

	"github.com/hoptrail/hoptrail/internal/graph"
)

// walk is a path from an anchor, with the set that it reaches.
type walk struct {
	path    []graph.Step
	returns int32 // its choice for slotReturn
	set     set
}

// pathFinder lists the paths from an anchor that could lead to a question's answers. It expands forwards, and
// takes a last step only where it is known to arrive at an answer, so hubs near the answer cost little.
type pathFinder struct {
	*world
	hops int
	// arrivals chains, for each entity, the steps that lead from it to a probed answer.
	arrivals []arrivalStep
	head     []int32 // by entity: 1 + its latest index in arrivals
	buckets  [][]set // by step
	active   []graph.Step
}

type arrivalStep struct {
	from     graph.Entity
	step     graph.Step
	previous int32
}

// Bounds on the search from one anchor.
const (
	mostSearchWork = 600_000
	mostWalks      = 3000
	largestSideSet = 100_000
	// Paths through a larger set are tried last, as they may use up the work.
	largeSet = 10_000
)

func newPathFinder(w *world, hops, steps int) *pathFinder {
	return &pathFinder{world: w, hops: hops, head: make([]int32, len(w.marks)*64), buckets: make([][]set, steps)}
}

// probe notes the last steps to a few of the answers: those in the fewest facts, which rule out the most paths.
func (f *pathFinder) probe(answers set) {
	const probes = 3
	for _, a := range f.arrivals {
		f.head[a.from] = 0
	}
	f.arrivals = f.arrivals[:0]
	answers = slices.SortedStableFunc(slices.Values(answers), func(a, b graph.Entity) int { return f.graph.Degree(a) - f.graph.Degree(b) })
	for _, answer := range answers[:min(len(answers), probes)] {
		f.eachSlot(answer, func(step graph.Step, neighbours set) {
			for _, e := range neighbours[:min(len(neighbours), mostSearchWork/probes)] {
				f.arrivals = append(f.arrivals, arrivalStep{e, step ^ 1, f.head[e]})
				f.head[e] = int32(len(f.arrivals))
			}
		})
	}
}

// walks returns paths from the entity, shortest first, starting with the empty one. It has those that reach a gold
// entity, and for a gold number or truth every short one.
func (f *pathFinder) walks(from graph.Entity, g *gold) []walk {
	f.work = 0
	found, computed := []walk{{returns: open, set: set{from}}}, g.isNumber || g.isYesNo
	level := found
	for depth := 1; depth <= f.hops && len(level) > 0; depth++ {
		var next []walk
		keepAll := computed && depth <= sideHops
		extend := func(w walk, step graph.Step, reached set) {
			for _, longer := range w.then(step, reached, from) {
				if keepAll || countCommon(longer.set, g.entities) > 0 {
					found = append(found, longer)
				}
				if g.listed > 0 || depth < sideHops {
					next = append(next, longer)
				}
			}
		}
		for _, w := range level {
			switch {
			case f.work > mostSearchWork || len(found) > mostWalks:
				return found
			case depth < f.hops || depth == 1 || keepAll:
				f.expand(w.set, keepAll || depth+1 < f.hops || depth == 1, g, func(step graph.Step, reached set) { extend(w, step, reached) })
			default:
				limit := 4*g.listed + 64
				if depth <= sideHops {
					limit = largestSideSet
				}
				for _, step := range f.lastSteps(w.set) {
					extend(w, step, f.follow(w.set, step, limit))
				}
			}
		}
		slices.SortStableFunc(next, func(a, b walk) int { return max(len(a.set), largeSet) - max(len(b.set), largeSet) })
		level = next
	}
	return found
}

// then extends a walk. Where it comes back to the topic for the first time, it forks into one that avoids it.
func (w walk) then(step graph.Step, reached set, topic graph.Entity) (walks []walk) {
	path := append(slices.Clip(w.path), step)
	add := func(returns int32, s set) {
		if len(s) > 0 {
			walks = append(walks, walk{path, returns, s})
		}
	}
	if !contains(reached, topic) {
		add(w.returns, reached)
		return walks
	}
	if w.returns != avoid {
		add(mayReturn, reached)
	}
	if w.returns != mayReturn {
		add(avoid, without(reached, topic))
	}
	return walks
}

// expand visits each step that leaves the set, with what it reaches. Unless all are wanted, it passes over those
// that reach neither an answer nor the neighbour of a probed one.
func (f *pathFinder) expand(from set, all bool, g *gold, visit func(graph.Step, set)) {
	f.active = f.active[:0]
	for _, e := range from {
		if f.work > mostSearchWork {
			break
		}
		f.eachSlot(e, func(step graph.Step, to set) {
			if f.work += 2; len(f.buckets[step]) == 0 {
				f.active = append(f.active, step)
			}
			f.buckets[step] = append(f.buckets[step], to)
		})
	}
	for _, step := range f.active {
		lists := f.buckets[step]
		f.buckets[step] = lists[:0]
		if f.work > mostSearchWork || !all && !slices.ContainsFunc(lists, func(to set) bool { return f.nearAnswer(to, g) }) {
			continue
		}
		if len(lists) == 1 {
			visit(step, lists[0])
			continue
		}
		var reached set
		for _, to := range lists {
			reached = f.collect(reached, to)
		}
		visit(step, f.finish(reached))
	}
}

func (f *pathFinder) nearAnswer(s set, g *gold) bool {
	return slices.ContainsFunc(f.mayArrive(s), func(e graph.Entity) bool { return f.head[e] != 0 }) || countCommon(s, g.entities) > 0
}

// mayArrive returns the set or, of a large one, only those next to a probed answer, if these are quicker to find.
func (f *pathFinder) mayArrive(s set) (near []graph.Entity) {
	const lookUp = 16 // entities that can be scanned in the time of one search
	if len(s) <= max(largeSet, lookUp*len(f.arrivals)) {
		f.work += len(s) / 4
		return s
	}
	f.work += lookUp * len(f.arrivals) / 4
	for _, a := range f.arrivals {
		if contains(s, a.from) {
			near = append(near, a.from)
		}
	}
	return near
}

// lastSteps returns the steps by which the set arrives at a probed answer.
func (f *pathFinder) lastSteps(from set) (steps []graph.Step) {
	for _, e := range f.mayArrive(from) {
		for i := f.head[e]; i != 0; i = f.arrivals[i-1].previous {
			if step := f.arrivals[i-1].step; !slices.Contains(steps, step) {
				steps = append(steps, step)
			}
		}
	}
	slices.SortFunc(steps, cmp.Compare)
	return steps
}
