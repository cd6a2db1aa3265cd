package qa

import (
	"math"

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
