package qa

import (
	"cmp"
	"container/heap"
	"math"
	"slices"
)

// sense is the choices for a slot that no wording can tell apart, likeliest first: relations with the same name,
// or the two directions of one whose ends are different kinds of thing. The graph decides among them.
type sense struct {
	logP    float32
	choices []int32
}

// option is the rank-th likeliest sense for a begun reading's next slot.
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

// beam is the state of a search for the likeliest readings.
type beam struct {
	*worker
	scores *scores
	senses map[[2]int][]sense // by view and slot
	queue  options
	width  int // choices for a slot
}

// explore follows readings in order of probability, until the rest could not change the result or it has tried
// effort choices.
func (w *worker) explore(found *survey, s *scores, starts []*candidate, effort int) {
	const mostAnswers, negligible, mostWork = 8, 0.003, 20_000_000
	b := beam{worker: w, scores: s, width: effort / 6, senses: map[[2]int][]sense{}}
	for _, c := range starts {
		b.offer(c, slotForm, 0)
	}
	for w.work = 0; effort > 0 && len(b.queue) > 0 && len(found.answers) < mostAnswers && w.work < mostWork; effort-- {
		if math.Exp(float64(b.queue[0].logP)) < negligible*(found.answering+found.against(w.model.Doubt)) {
			return
		}
		o := heap.Pop(&b.queue).(option)
		b.offer(o.parent, o.slot, o.rank+1)
		for _, c := range b.children(o) {
			if c.why == "" {
				if slot := c.nextSlot(w.model.Hops); slot >= 0 {
					b.offer(c, slot, 0)
					continue
				}
				w.finishReading(c)
			}
			found.add(c)
		}
	}
}

func (b *beam) offer(c *candidate, slot, rank int) {
	if senses := b.sensesOf(c.scored, slot); rank < len(senses) {
		b.queue = append(b.queue, option{c.logP + senses[rank].logP, c, slot, rank})
		heap.Fix(&b.queue, len(b.queue)-1)
	}
}

// children shares an option's probability among the choices that the graph has. If it has none, the first stands for all.
func (b *beam) children(o option) (children []*candidate) {
	logP, first, total := b.scores.slot(o.parent.scored, o.slot), (*candidate)(nil), float32(math.Inf(-1))
	for _, choice := range b.sensesOf(o.parent.scored, o.slot)[o.rank].choices {
		// Going straight back is always possible, so the graph's having that step is no evidence for it.
		if previous := o.parent.reading[max(o.slot-1, 0)]; o.slot > slotHop && choice-1 == (previous-1)^1 && first != nil && logP[choice] < o.logP-o.parent.logP-2 {
			continue
		}
		c := *o.parent
		b.choose(&c, o.slot, choice)
		if first = cmp.Or(first, &c); c.why == "" && len(c.first) > 0 {
			c.logP, total, children = logP[choice], logSum(total, logP[choice]), append(children, &c)
		}
	}
	if len(children) == 0 {
		first.logP = o.logP
		return []*candidate{first}
	}
	for _, c := range children {
		c.logP += o.logP - total
	}
	return children
}

func (b *beam) sensesOf(view, slot int) []sense {
	senses, ok := b.senses[[2]int{view, slot}]
	if ok {
		return senses
	}
	logP := b.scores.slot(view, slot)
	choices := likeliest(b.tape.Ints(b.width), logP, b.width)
	for i, choice := range choices {
		at := slices.IndexFunc(senses, func(s sense) bool { return slot >= slotSecond && b.senseOf[s.choices[0]] == b.senseOf[choice] })
		if at >= 0 {
			senses[at] = sense{logSum(senses[at].logP, logP[choice]), append(senses[at].choices, choice)}
		} else {
			senses = append(senses, sense{logP[choice], choices[i : i+1 : i+1]})
		}
	}
	slices.SortStableFunc(senses, func(a, b sense) int { return cmp.Compare(b.logP, a.logP) })
	b.senses[[2]int{view, slot}] = senses
	return senses
}

func logSum(a, b float32) float32 {
	return max(a, b) + float32(math.Log1p(math.Exp(-math.Abs(float64(a-b)))))
}

// likeliest puts in dst up to n choices that are worth trying, best first.
// Nearly all fall under the floor, which makes it much quicker here than nn.Top.
func likeliest(dst []int32, logP []float32, n int) []int32 {
	floor := float32(-13)
	dst = dst[:0]
	for i, x := range logP {
		if x <= floor {
			continue
		}
		dst = append(dst[:min(len(dst), n-1)], int32(i))
		for at := len(dst) - 1; at > 0 && logP[dst[at-1]] < x; at-- {
			dst[at], dst[at-1] = dst[at-1], dst[at]
		}
		if len(dst) == n {
			floor = logP[dst[n-1]]
		}
	}
	return dst
}
