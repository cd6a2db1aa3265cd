package qa

import (
	"cmp"
	"math"
	"slices"

	"github.com/hoptrail/hoptrail/internal/graph"
)

// finding is a reading that gives a training question's answers, or nearly.
type finding struct {
	view    view
	reading reading
	weight  float32
	// A reading with a learned bound holds for any bound between these.
	low, high float64
}

// searcher finds the readings of one question after another.
type searcher struct {
	*pathFinder
	numeric []bool // by step: it leads to numbers or dates

	*parsed
	gold     *gold
	byAnchor [][]walk
	found    []finding
	exact    bool // a plain path gives the answers
}

// search tries exact names first, and names with typos or in part only if those explain nothing.
func (s *searcher) search(p *parsed, g *gold, onlyGiven bool) []finding {
	const mostFindings = 400
	s.parsed, s.gold, s.found, s.exact, s.world.scene = p, g, nil, false, p.scene
	s.byAnchor = make([][]walk, len(p.anchors))
	s.probe(g.entities)
	for _, loose := range []bool{false, true} {
		if loose && slices.ContainsFunc(s.found, func(f finding) bool { return f.weight > 0.5 }) {
			break
		}
		var views []view
		p.eachView(func(v view) {
			if (p.anchors[v.first].loose() || p.secondAnchor(v).loose()) == loose && (!onlyGiven || p.usesOnlyGiven(v)) {
				views = append(views, v)
			}
		})
		for _, v := range views {
			s.plainPaths(v)
		}
		for _, v := range views {
			s.operations(v)
		}
	}
	// There are far more long readings than short ones, so a long one fits by chance far more often.
	merit := func(f *finding) float64 { return float64(f.weight) * math.Pow(0.2, float64(f.reading.length())) }
	slices.SortStableFunc(s.found, func(a, b finding) int { return cmp.Compare(merit(&b), merit(&a)) })
	kept := s.found[:min(len(s.found), mostFindings)]
	return slices.DeleteFunc(slices.Clone(kept), func(f finding) bool { return merit(&f) < 1e-5*merit(&kept[0]) })
}

func (s *searcher) walksFrom(anchor int8) []walk {
	if s.byAnchor[anchor] == nil {
		s.byAnchor[anchor] = s.walks(s.anchors[anchor].Entity, s.gold)
	}
	return s.byAnchor[anchor]
}

func (s *searcher) readingOf(f form, first walk) reading {
	r := newReading(f)
	r.setPath(slotHop, s.hops, first.path)
	r[slotReturn] = first.returns
	return r
}

func (s *searcher) plainPaths(v view) {
	if v.second >= 0 || s.gold.listed == 0 {
		return
	}
	for _, w := range s.walksFrom(v.first)[1:] {
		r := s.readingOf(plain, w)
		s.exact = s.try(v, &r, operands{first: w.set}) == 1 || s.exact
	}
}

// try keeps the reading if it is right, and returns its weight. An operation has to be exactly right.
func (s *searcher) try(v view, r *reading, in operands) float32 {
	weight := s.gold.weight(r.form(), s.conclude(r, in))
	if weight == 1 || weight > 0 && r.form() == plain || weight > 0.4 && r.form().output == list {
		s.found = append(s.found, finding{view: v, reading: *r, weight: weight})
	}
	return weight
}

// operations tries every form but the plain one on short paths.
func (s *searcher) operations(v view) {
	const mostWork, mostFound = 400_000, 4000
	first := &s.anchors[v.first]
	if s.exact && s.gold.isNumber || !s.gold.isYesNo && !s.gold.isNumber && s.gold.listed == 0 {
		return
	}
	firsts, seconds := s.sideWalks(v.first), s.sideWalks(v.first)
	if s.secondKind(v) == nameAnchor {
		seconds = s.sideWalks(v.second)
	}
	s.work = 0
	for _, a := range firsts {
		if len(a.path) == 0 && first.kind == photoAnchor {
			continue
		}
		in := operands{first: a.set, bound: s.secondAnchor(v).value, named: first.kind == photoAnchor || len(a.path) == 0}
		keys := s.keysOf(a.set)
		for _, f := range forms {
			if s.work > mostWork || len(s.found) > mostFound {
				return
			}
			if f == plain || !s.gold.allows(f) || !f.fits(s.secondKind(v)) {
				continue
			}
			r := s.readingOf(f, a)
			switch {
			case f.usesSecond():
				s.trySeconds(v, r, in, a, seconds, keys)
			case f.usesKey():
				s.tryKeys(v, r, in, keys)
			case len(a.path) > 0:
				s.try(v, &r, in)
			}
			if f.countsPath() && s.gold.number == 0 {
				s.tryAbsent(v, f, a)
			}
		}
	}
}

func (s *searcher) sideWalks(anchor int8) []walk {
	walks := s.walksFrom(anchor)
	if end := slices.IndexFunc(walks, func(w walk) bool { return len(w.path) > sideHops }); end >= 0 {
		return walks[:end]
	}
	return walks
}

// tryAbsent explains a 0 or a no by a relation that the question names and the graph does not have there.
func (s *searcher) tryAbsent(v view, f form, a walk) {
	const fewRelations = 30 // then any may be meant, named or not
	if len(a.set) != 1 || len(a.path) >= min(s.hops, sideHops) || !s.inGraph(a.set[0]) {
		return
	}
	for relation := range graph.Relation(s.graph.NumRelations()) {
		if s.graph.NumRelations() > fewRelations && !s.names(relation) {
			continue
		}
		for _, step := range [2]graph.Step{2 * relation, 2*relation + 1} {
			if len(s.next(a.set[0], step)) == 0 {
				r := s.readingOf(f, walk{path: append(slices.Clip(a.path), step), returns: a.returns})
				s.try(v, &r, operands{})
			}
		}
	}
}

func (p *parsed) names(relation graph.Relation) bool {
	return slices.ContainsFunc(p.matches, func(m matches) bool {
		return slices.ContainsFunc(m[0], func(m match) bool { return m.relation == relation && m.kind == sameStem })
	})
}

func (s *searcher) trySeconds(v view, r reading, in operands, a walk, seconds []walk, keys []graph.Step) {
	f := r.form()
	for _, b := range seconds {
		if v.second < 0 && (len(a.path) != 1 || len(b.path) > 1) {
			return // none of the rest is worth joining
		}
		if b.returns == avoid || !s.worthJoining(v, f, a, b) {
			continue
		}
		s.work += 8 + min(len(a.set), len(b.set))
		r.setPath(slotSecond, sideHops, b.path)
		if in.second = b.set; f.usesKey() {
			s.tryKeys(v, r, in, keys)
		} else {
			s.try(v, &r, in)
		}
		r[slotSecond+1] = open
	}
}

// worthJoining leaves out pairs of paths that people do not ask about, as each would be one more way to be right by chance.
func (s *searcher) worthJoining(v view, f form, a, b walk) bool {
	oneAnchor, photo := v.second < 0, s.anchors[v.first].kind == photoAnchor
	switch {
	case oneAnchor && (len(a.path) != 1 || len(b.path) != 1 || a.path[0] == b.path[0] || photo == (f.join == both)):
		return false
	case f.join != both: // two single entities, or a set and its rival
		return len(b.set) == 1 && len(b.path) <= 1 && len(a.path) <= 1 && (len(a.set) == 1 || f.bound == rival)
	case f.output == list:
		return len(a.path) > 0 && len(b.path) > 0
	}
	return len(a.path)+len(b.path) > 0 && len(a.path)+len(b.path) <= 3-flag[int](len(b.path) == sideHops)
}

// keysOf returns the steps that leave the first few of the set.
func (s *searcher) keysOf(subjects set) (steps []graph.Step) {
	const sampled, mostKeys = 3, 48
	for _, e := range subjects[:min(len(subjects), sampled)] {
		s.eachSlot(e, func(step graph.Step, _ set) {
			if int(step) < len(s.numeric) && !slices.Contains(steps, step) && (len(steps) < mostKeys || s.numeric[step]) {
				steps = append(steps, step)
			}
		})
	}
	return steps
}

func (s *searcher) tryKeys(v view, r reading, in operands, keys []graph.Step) {
	const largest = 2000
	f, subjects := r.form(), len(in.first)+len(in.second)*flag[int](r.form().join == either)
	if subjects > largest || f.output == list && f.filter != shared && subjects < s.gold.listed {
		return
	}
	if !f.keyIsValue() {
		for _, key := range keys[:len(keys)*flag[int](subjects > 1 && (f.filter == shared || s.gold.listed <= 2))] {
			r[slotKey], s.work = key+1, s.work+4*subjects
			s.try(v, &r, in)
		}
		return
	}
	try := func(key, minus int32) {
		if r[slotKey], r[slotMinus] = key, minus; f.bound == learned {
			s.tryBounds(v, &r, in)
		} else {
			s.try(v, &r, in)
		}
	}
	if _, isValue := s.value(in.first[0]); isValue {
		try(stop, open)
	}
	for _, key := range keys {
		if !s.numeric[key] {
			continue
		}
		try(key+1, stop)
		for _, minus := range keys {
			if s.numeric[minus] && minus != key && f.bound != learned && f.bound != rival {
				try(key+1, minus+1)
			}
		}
	}
}

// tryBounds finds the range of bounds for which a comparison gives the answer. The result only changes at the
// subjects' own values, and in one direction, so the range has no holes.
func (s *searcher) tryBounds(v view, r *reading, in operands) {
	const mostSubjects = 30
	if len(in.first) > mostSubjects || s.hasUnknown(in.first) {
		return
	}
	edges := []float64{math.Inf(-1), math.Inf(1)}
	for i := range in.first {
		if value, lack := s.measure(r, in.first[i:i+1]); lack == nil {
			edges = append(edges, value.Number)
		}
	}
	slices.Sort(edges)
	edges = slices.Compact(edges)
	found := finding{view: v, reading: *r, low: math.Inf(1)}
	for i, low := range edges[:len(edges)-1] {
		in.bound = between(low, edges[i+1])
		if s.gold.weight(r.form(), s.conclude(r, in)) == 1 {
			found.weight, found.low, found.high = 1, min(found.low, low), edges[i+1]
		}
	}
	if found.weight > 0 {
		s.found = append(s.found, found)
	}
}

// between returns a number inside the range that is not whole, so that dates are compared exactly.
func between(low, high float64) float64 {
	switch {
	case math.IsInf(low, 0) && math.IsInf(high, 0):
		return 0.5
	case math.IsInf(low, 0):
		low = high - 1
	case math.IsInf(high, 0):
		high = low + 1
	}
	middle := (low + high) / 2
	if middle == math.Floor(middle) {
		middle += min(0.5, (high-low)/4)
	}
	return middle
}
