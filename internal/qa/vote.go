package qa

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// example is a training question with the readings that count as right.
type example struct {
	*parsed
	question Question
	gold     gold
	targets  []target
}

// target is a finding whose reading is kept in a readingTable.
type target struct {
	view      view
	reading   int32
	weight    float32
	low, high float64
}

// readingTable stores each reading once.
type readingTable struct {
	all     []reading
	numbers map[reading]int32
	senseOf []int32 // by choice of step
}

// template numbers what a wording can say of a reading: not which of several relations with one name is meant,
// nor whether the path returns, which only some questions of a wording show.
func (t *readingTable) template(r reading, templates *readingTable) int32 {
	r[slotReturn] = open
	for slot := slotSecond; slot < maxSlots; slot++ {
		if r[slot] != open && r.form() == plain { // else one direction could give every yes, and the other every no
			r[slot] = t.senseOf[r[slot]]
		}
	}
	return templates.number(r)
}

func (t *readingTable) number(r reading) int32 {
	n, ok := t.numbers[r]
	if !ok {
		if t.numbers == nil {
			t.numbers = map[reading]int32{}
		}
		n, t.all = int32(len(t.all)), append(t.all, r)
		t.numbers[r] = n
	}
	return n
}

func (t *readingTable) targets(found []finding) []target {
	targets := make([]target, len(found))
	for i, f := range found {
		targets[i] = target{f.view, t.number(f.reading), f.weight, f.low, f.high}
	}
	return targets
}

// ballot is a reading of a wording. Questions that differ only in their anchors should have the same reading, so
// the readings that fit by chance show by fitting fewer of them.
type ballot struct {
	wording uint64
	reading int32
}

// poll holds each example's ballots, one for each of its targets.
type poll struct {
	ballots   [][]ballot
	support   map[ballot]float32
	askers    map[uint64]int // questions with each wording
	templates readingTable
}

func newPoll(examples []*example, table *readingTable) poll {
	p := poll{ballots: make([][]ballot, len(examples)), support: map[ballot]float32{}, askers: map[uint64]int{}}
	templates := make([]int32, len(table.all))
	for i, r := range table.all {
		templates[i] = table.template(r, &p.templates)
	}
	for i, ex := range examples {
		wordings, seen := map[view]uint64{}, map[uint64]bool{}
		for _, t := range ex.targets {
			wording, ok := wordings[t.view]
			if !ok {
				wording = ex.mark(t.view).wording()
				p.askers[wording] += flag[int](!seen[wording])
				wordings[t.view], seen[wording] = wording, true
			}
			p.ballots[i] = append(p.ballots[i], ballot{wording, templates[t.reading]})
		}
	}
	cast := map[ballot]float32{}
	for i, ex := range examples {
		clear(cast)
		for j, b := range p.ballots[i] {
			if p.askers[b.wording] > 1 {
				cast[b] = max(cast[b], ex.targets[j].weight)
			}
		}
		for b, weight := range cast {
			p.support[b] += weight
		}
	}
	return p
}

// vote weighs each target by how many questions of its wording it fits, and by how many of the relations that the
// question names it uses. It drops the hopeless ones.
func vote(examples []*example, table *readingTable) {
	const sharpness, perName, negligible = 8, 50, 1e-3
	p := newPoll(examples, table)
	for i, ex := range examples {
		merit, best := make([]float64, len(ex.targets)), 0.0
		for j, t := range ex.targets {
			named := ex.mark(t.view).namedSteps(&table.all[t.reading])
			merit[j] = math.Pow(float64(max(p.support[p.ballots[i][j]], 1)), sharpness) * math.Pow(perName, float64(named))
			best = max(best, merit[j])
		}
		var kept []target
		for j, t := range ex.targets {
			if share := merit[j] / best; share > negligible {
				t.weight *= float32(share)
				kept = append(kept, t)
			}
		}
		ex.targets = kept
	}
}

// constant is a bound that some wording implies, as "after the war" does. It lies between low and high.
type constant struct {
	key       int32
	low, high float64
	support   int
}

// learnConstants finds the bounds that explain nearly all questions of a wording, and better than any reading
// without one. It gives them to the targets that they fit, drops the other targets with a learned bound, and
// returns their values.
func learnConstants(examples []*example, table *readingTable) (values []float64) {
	constants := electConstants(examples, table)
	for _, c := range constants {
		values = append(values, between(c.low, c.high))
	}
	for _, ex := range examples {
		var kept []target
		for _, t := range ex.targets {
			r := table.all[t.reading]
			if r.form().bound != learned {
				kept = append(kept, t)
				continue
			}
			for i, c := range constants {
				if r[slotConstant] = int32(i); c.key == r[slotKey] && t.low < values[i] && values[i] < t.high {
					kept = append(kept, target{view: t.view, reading: table.number(r), weight: t.weight})
				}
			}
		}
		ex.targets = kept
	}
	return values
}

func electConstants(examples []*example, table *readingTable) (constants []constant) {
	const fewest, agreement, mostConstants = 8, 0.9, 64
	if !slices.ContainsFunc(table.all, func(r reading) bool { return r.form().bound == learned }) {
		return nil
	}
	p, ranges, otherwise := newPoll(examples, table), map[ballot][]target{}, map[uint64]float32{}
	for i, ex := range examples {
		cast := map[ballot]bool{} // one question, one vote
		for j, b := range p.ballots[i] {
			if cast[b] {
				continue
			}
			cast[b] = true
			if p.templates.all[b.reading].form().bound != learned {
				otherwise[b.wording] = max(otherwise[b.wording], p.support[b])
			} else if askers := p.askers[b.wording]; askers >= fewest && float64(p.support[b]) >= agreement*float64(askers) {
				ranges[b] = append(ranges[b], ex.targets[j])
			}
		}
	}
	best := map[uint64]constant{}
	for _, b := range slices.SortedFunc(maps.Keys(ranges), func(a, b ballot) int { return int(a.reading - b.reading) }) {
		c := mostAgreed(ranges[b])
		c.key = p.templates.all[b.reading][slotKey]
		needed := max(agreement*float64(p.askers[b.wording]), float64(otherwise[b.wording])+2, float64(best[b.wording].support+1))
		if float64(c.support) >= needed && !math.IsInf(c.high-c.low, 0) {
			best[b.wording] = c
		}
	}
	for _, c := range slices.SortedFunc(maps.Values(best), func(a, b constant) int {
		return cmp.Or(b.support-a.support, int(a.key-b.key), cmp.Compare(a.low, b.low), cmp.Compare(a.high, b.high))
	}) {
		if i := slices.IndexFunc(constants, func(k constant) bool { return k.key == c.key && k.low < c.high && c.low < k.high }); i >= 0 {
			constants[i].low, constants[i].high = max(constants[i].low, c.low), min(constants[i].high, c.high)
		} else if len(constants) < mostConstants {
			constants = append(constants, c)
		}
	}
	return constants
}

// mostAgreed returns the range that the most targets cover.
func mostAgreed(targets []target) (best constant) {
	lows, highs := make([]float64, len(targets)), make([]float64, len(targets))
	for i, t := range targets {
		lows[i], highs[i] = t.low, t.high
	}
	slices.Sort(lows)
	slices.Sort(highs)
	closed := 0
	for opened, low := range lows {
		for highs[closed] <= low {
			closed++
		}
		if support := opened + 1 - closed; support > best.support {
			best = constant{low: low, high: highs[closed], support: support}
		}
	}
	return best
}
