package qa

import (
	"math"
	"slices"

	"github.com/hoptrail/hoptrail/internal/graph"
)

// Hop is one fact of a trail.
type Hop struct {
	graph.Fact
	// Inferred is the link model's probability for a fact that the graph lacks, and 0 for one that it has.
	Inferred float64
}

// Trail lists facts in walking order.
type Trail []Hop

// route is a path with the set that it has reached before each step and after the last.
type route struct {
	steps  []graph.Step
	levels []set
}

func (w *world) route(from graph.Entity, steps []graph.Step, avoids bool) route {
	r := route{steps, []set{{from}}}
	for i, step := range steps {
		level := w.follow(r.levels[i], step, math.MaxInt)
		if avoids {
			level = without(level, from)
		}
		r.levels = append(r.levels, level)
	}
	return r
}

// walksTo returns up to limit walks along the route's first n steps that end at e.
func (w *world) walksTo(r route, n int, e graph.Entity, limit int) (trails []Trail) {
	if limit <= 0 || !contains(r.levels[n], e) {
		return nil
	}
	if n == 0 {
		return []Trail{nil}
	}
	step, before := r.steps[n-1], r.levels[n-1]
	if len(before) > 1 {
		before = intersect(before, w.next(e, step^1))
	}
	for _, from := range before {
		for _, trail := range w.walksTo(r, n-1, from, limit-len(trails)) {
			trails = append(trails, append(trail, Hop{Fact: graph.FactOf(from, step, e)}))
		}
	}
	return trails
}

// evidence finds the trails behind a candidate's result.
type evidence struct {
	w               *worker
	c               *candidate
	routes          []route
	operation, note string
}

func (w *worker) evidenceFor(c *candidate) evidence {
	ev := evidence{w: w, c: c, routes: []route{w.route(c.anchors[c.view.first].Entity, c.reading.path(), c.reading[slotReturn] == avoid)}}
	if c.reading.form().usesSecond() {
		ev.routes = append(ev.routes, w.route(c.secondAnchor(c.view).Entity, c.reading.secondPath(), false))
	}
	if c.why == "" {
		ev.operation, ev.note = w.operation(c), w.note(c)
	}
	return ev
}

// upTo returns a walk to e along as much of a route as reaches it.
func (ev evidence) upTo(e graph.Entity) Trail {
	for _, r := range ev.routes {
		for n := len(r.steps); n >= 0; n-- {
			if trails := ev.w.walksTo(r, n, e, 1); len(trails) > 0 {
				return trails[0]
			}
		}
	}
	return nil
}

// arriving returns up to limit walks to e along each route.
func (ev evidence) arriving(e graph.Entity, limit int) (trails []Trail) {
	for _, r := range ev.routes {
		trails = append(trails, ev.w.walksTo(r, len(r.steps), e, limit)...)
	}
	return trails
}

// trails returns the walks to an answer. For a computed one they cover what it was computed from, up to a limit.
func (ev evidence) trails(answer graph.Entity, limit int) (trails []Trail) {
	const mostSubjects = 20
	c, f := ev.c, ev.c.reading.form()
	if limit == 0 {
		return nil
	}
	if ev.operation == "" {
		trails = ev.arriving(answer, limit)
	} else {
		subjects := c.subjects
		if len(subjects) > mostSubjects || f.output == list && f.bound != unbounded {
			if subjects = c.members; f.output == list && f.filter != shared {
				subjects = set{answer}
			}
		}
		if f.filter == shared {
			subjects = c.subjects
		}
		subjects = slices.Clone(subjects[:min(len(subjects), mostSubjects)])
		if f.bound == rival {
			subjects = append(subjects, c.second...)
		}
		for _, e := range subjects {
			trails = append(trails, ev.about(e, answer)...)
		}
	}
	return slices.DeleteFunc(trails, func(t Trail) bool { return len(t) == 0 })
}

// about returns the walks to a subject, each going on to the facts that the operation read of it.
func (ev evidence) about(e, answer graph.Entity) []Trail {
	const mostFacts = 5
	w, r, f := ev.w, &ev.c.reading, ev.c.reading.form()
	arrivals := ev.arriving(e, 1)
	var read []Hop
	add := func(step graph.Step, targets set) {
		for _, to := range targets[:min(len(targets), mostFacts)] {
			read = append(read, Hop{Fact: graph.FactOf(e, step, to)})
		}
	}
	switch {
	case f.keyIsValue():
		for _, step := range stepsOf(r[slotKey:slotSecond]) {
			holder, _, ok := w.valueAt(set{e}, step+1)
			add(step, set{holder}[:flag[int](ok)])
		}
	case f.filter == shared && answer != Unknown:
		add(r[slotKey]-1, set{answer})
	case f.usesKey():
		add(r[slotKey]-1, w.next(e, r[slotKey]-1))
	case f.join == both && len(r.secondPath()) == 1 && !contains(ev.c.members, e): // what is recorded instead
		back := r.secondPath()[0] ^ 1
		add(back, w.next(e, back))
	}
	if len(read) == 0 || len(arrivals) == 0 {
		return arrivals
	}
	trails := make([]Trail, len(read))
	for i, hop := range read {
		trails[i] = append(slices.Clone(arrivals[0]), hop)
	}
	return trails
}
