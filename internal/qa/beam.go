package qa

import (
	"cmp"
	"container/heap"
	"math"
	"slices"

	"github.com/hoptrail/hoptrail/internal/graph"
)

// candidate is a reading of a view, whole or begun, with what its paths have reached.
type candidate struct {
	*parsed
	view    view
	scored  int // the view's index in the scores
	reading reading
	logP    float32
	operands
	outcome
}

func (c *candidate) probability() float64 { return math.Exp(float64(c.logP)) }

func (p *parsed) start(v view, scored int, logP float32) *candidate {
	first, second := &p.anchors[v.first], p.secondAnchor(v)
	c := &candidate{parsed: p, view: v, scored: scored, reading: newReading(plain), logP: logP}
	c.reading[slotForm] = open
	c.first, c.bound = set{first.Entity}, second.value
	return c
}

// nextSlot returns the slot to fill next, or -1 if the reading is whole.
func (c *candidate) nextSlot(hops int) int {
	r := &c.reading
	if r[slotForm] == open {
		return slotForm
	}
	if r[slotReturn] == open && r[slotHop] > stop && contains(c.first, c.anchors[c.view.first].Entity) {
		return slotReturn
	}
	f, unfilled := r.form(), func(from, n int) int {
		for slot := from; slot < from+n && (slot == from || r[slot-1] != stop); slot++ {
			if r[slot] == open {
				return slot
			}
		}
		return -1
	}
	slot := unfilled(slotHop, hops)
	if slot < 0 && f.usesSecond() {
		slot = unfilled(slotSecond, sideHops)
	}
	if slot < 0 && f.usesKey() {
		slot = unfilled(slotKey, 1+flag[int](f.keyIsValue()))
	}
	if slot < 0 && f.bound == learned {
		slot = unfilled(slotConstant, 1)
	}
	return slot
}

// choose fills a slot and takes the step that it names. It sets why if the reading cannot go on.
func (w *worker) choose(c *candidate, slot int, choice int32) {
	r, topic := &c.reading, c.anchors[c.view.first].Entity
	r[slot] = choice
	switch f := r.form(); {
	case slot == slotForm:
		if f.usesSecond() {
			c.second = set{c.secondAnchor(c.view).Entity}
		}
		if f.output == nothing {
			c.why = NotRecorded
		} else if !f.fits(c.secondKind(c.view)) || f.bound == learned && len(w.model.Constants) == 0 {
			c.why = Unclear
		}
	case slot == slotConstant:
		c.bound = w.model.Constants[choice]
	case slot == slotReturn:
		c.first = c.avoiding(c.first, topic)
	case slot == slotHop && choice == stop:
		if !f.usesSecond() && !f.usesKey() || !w.inGraph(topic) {
			c.why = Unclear // the topic is no answer to a question about it
		}
	case choice == stop || slot < slotSecond:
	case slot >= slotHop:
		c.first = c.avoiding(w.step(c, c.first, choice-1), topic)
	default:
		if c.second = w.step(c, c.second, choice-1); len(c.second) == 0 && c.why == "" {
			c.why = MissingFact
		}
	}
	if len(c.first) == 0 && c.why == "" && !r.form().countsPath() {
		c.why = MissingFact
	}
}

func (c *candidate) avoiding(s set, topic graph.Entity) set {
	if c.reading[slotReturn] == avoid {
		return without(s, topic)
	}
	return s
}

// step follows a step, and notes it as the gap in case it leads nowhere.
func (w *worker) step(c *candidate, from set, step graph.Step) set {
	switch {
	case len(from) == 0:
		c.why = MissingFact
		return nil
	case w.hasUnknown(from) && int(step) < 2*w.world.graph.NumRelations():
		c.why = UnknownFace
	}
	c.gap = gap{from, step}
	return w.follow(from, step, math.MaxInt)
}

// finishReading concludes a whole reading.
func (w *worker) finishReading(c *candidate) {
	last := c.gap
	c.named = c.anchors[c.view.first].kind == photoAnchor || c.reading[slotHop] == stop
	if c.outcome = w.conclude(&c.reading, c.operands); len(c.first) == 0 {
		c.gap = last
	}
}

// survey is what the beam found.
type survey struct {
	answers []*candidate // likeliest first
	// The probabilities of the readings that give an answer, that the graph cannot complete, that say the question
	// is not about the graph, and that meet a stranger.
	answering, broken, refusing, unknownFace float64
	bestBroken, bestRefusing                 *candidate
}

func (s *survey) add(c *candidate) {
	switch c.why {
	case "":
		s.answers, s.answering = append(s.answers, c), s.answering+c.probability()
	case UnknownFace:
		s.bestRefusing, s.unknownFace = likelier(s.bestRefusing, c), s.unknownFace+c.probability()
	case NotRecorded, NoEntity:
		s.bestRefusing, s.refusing = likelier(s.bestRefusing, c), s.refusing+c.probability()
	default:
		s.bestBroken, s.broken = likelier(s.bestBroken, c), s.broken+c.probability()
	}
}

func likelier(best, c *candidate) *candidate {
	if best == nil || c.logP > best.logP {
		return c
	}
	return best
}

// Doubt weighs the readings without an answer against those with one. Both weights are under 1, as most questions
// that people ask have an answer.
type Doubt struct {
	Broken   float64 `json:"broken"`
	Refusing float64 `json:"refusing"`
}

// against is the weight of the readings that speak against answering.
func (s *survey) against(d Doubt) float64 {
	return s.unknownFace + d.Refusing*s.refusing + d.Broken*s.broken
}

// option is the rank-th likeliest choice for a begun reading's next slot.
type option struct {
	logP       float32
	parent     *candidate
	slot, rank int
}

type options []option

func (o options) Len() int           { return len(o) }
func (o options) Less(i, j int) bool { return o[i].logP > o[j].logP }
func (o options) Swap(i, j int)      { o[i], o[j] = o[j], o[i] }
func (o *options) Push(x any)        { *o = append(*o, x.(option)) }
func (o *options) Pop() any {
	last := (*o)[len(*o)-1]
	*o = (*o)[:len(*o)-1]
	return last
}

// beam follows readings in order of probability, until the rest could not change the result or it has tried effort choices.
func (w *worker) beam(found *survey, s *scores, starts []*candidate, effort int) {
	const mostAnswers, negligible, mostWork = 8, 0.003, 20_000_000
	var queue options
	ranked := make([][]int32, s.segments.Len()*maxSlots)
	choices := func(c *candidate, slot int) []int32 {
		list := &ranked[c.scored*maxSlots+slot]
		if *list == nil {
			*list = likeliest(w.tape.Ints(len(s.slot(c.scored, slot))), s.slot(c.scored, slot))
		}
		return *list
	}
	offer := func(c *candidate, slot, rank int) {
		if list := choices(c, slot); rank < len(list) {
			queue = append(queue, option{c.logP + s.slot(c.scored, slot)[list[rank]], c, slot, rank})
			heap.Fix(&queue, len(queue)-1)
		}
	}
	for _, c := range starts {
		offer(c, slotForm, 0)
	}
	for w.work = 0; effort > 0 && len(queue) > 0 && len(found.answers) < mostAnswers && w.work < mostWork; effort-- {
		if math.Exp(float64(queue[0].logP)) < negligible*(found.answering+found.against(w.model.Doubt)) {
			return
		}
		o := heap.Pop(&queue).(option)
		offer(o.parent, o.slot, o.rank+1)
		c := new(candidate)
		*c = *o.parent
		c.logP = o.logP
		if w.choose(c, o.slot, choices(c, o.slot)[o.rank]); c.why == "" {
			if slot := c.nextSlot(w.model.Hops); slot >= 0 {
				offer(c, slot, 0)
				continue
			}
			w.finishReading(c)
		}
		found.add(c)
	}
}

// likeliest puts in dst the choices that are worth trying, best first.
func likeliest(dst []int32, logP []float32) []int32 {
	const floor = -13
	dst = dst[:0]
	for i, x := range logP {
		if x > floor {
			dst = append(dst, int32(i))
		}
	}
	slices.SortFunc(dst, func(a, b int32) int { return cmp.Or(cmp.Compare(logP[b], logP[a]), int(a-b)) })
	return dst
}
