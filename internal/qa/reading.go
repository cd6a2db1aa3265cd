package qa

import (
	"slices"

	"github.com/hoptrail/hoptrail/internal/graph"
)

// MaxHops is the longest path that a model can be trained to follow.
const MaxHops = 6

// sideHops is the longest second path, and the longest path that an operation starts from.
const sideHops = 2

// A reading is one way to understand a question: a choice in each of these slots. Those from slotKey on choose steps.
const (
	slotForm     = iota
	slotReturn   // whether the path may come back to its topic
	slotConstant // which learned bound to compare with
	slotKey      // the step to the value that is compared; stop for the entity's own value
	slotMinus    // the step to a value to subtract from it
	slotSecond   // the path from the second topic
	slotHop      = slotSecond + sideHops
	maxSlots     = slotHop + MaxHops
)

type reading [maxSlots]int32

// Choices. That of a step is the step plus 1.
const (
	open = -1 // the slot does not matter to this reading
	stop = 0

	mayReturn = 0
	avoid     = 1
)

func newReading(f form) (r reading) {
	for i := range r {
		r[i] = open
	}
	r[slotForm] = int32(slices.Index(forms, f))
	return r
}

func (r *reading) form() form { return forms[r[slotForm]] }

// setPath fills the n slots from first on. A shorter path ends with stop.
func (r *reading) setPath(first, n int, path []graph.Step) {
	for i, step := range path {
		r[first+i] = step + 1
	}
	if len(path) < n {
		r[first+len(path)] = stop
	}
}

func stepsOf(choices []int32) (path []graph.Step) {
	for _, choice := range choices {
		if choice <= stop {
			break
		}
		path = append(path, choice-1)
	}
	return path
}

func (r *reading) path() []graph.Step       { return stepsOf(r[slotHop:]) }
func (r *reading) secondPath() []graph.Step { return stepsOf(r[slotSecond:slotHop]) }

// length counts the steps in all slots.
func (r *reading) length() (n int) {
	for _, choice := range r[slotKey:] {
		if choice > stop {
			n++
		}
	}
	return n
}

// form is what a reading does with the entities that its paths reach: join two sets, filter, and output.
type form struct {
	join   join
	filter filter
	bound  bound
	output output
}

type (
	join   uint8
	filter uint8
	bound  uint8 // where a comparison gets its other side
	output uint8
)

const (
	alone join = iota
	both
	either
)

const (
	unfiltered filter = iota
	least
	greatest
	fewest // by the number of facts, not by a value
	most
	shared // the values that all members have
	below
	above
	atMost
	atLeast
)

const (
	unbounded bound = iota
	given           // a value in the question
	learned         // a constant that the wording implies
	rival           // the second topic's own value
)

const (
	nothing output = iota // the graph does not record what is asked
	list
	count
	exists
	every
	difference // of two values of one entity
	spread     // of one value over two entities
)

// forms is indexed by slotForm. Stored models depend on this order: only append to it.
var forms = func() (all []form) {
	add := func(f form, outputs ...output) {
		for _, f.output = range outputs {
			all = append(all, f)
		}
	}
	add(form{}, nothing, list, count, exists, difference, spread)
	add(form{join: both}, list, count, exists, every)
	add(form{join: either}, spread)
	add(form{filter: shared}, list, exists)
	for f := least; f <= most; f++ {
		add(form{filter: f}, list)
		add(form{join: either, filter: f}, list)
	}
	for f := below; f <= atLeast; f++ {
		add(form{filter: f, bound: given}, list, count, exists, every)
	}
	for f := below; f <= above; f++ {
		add(form{filter: f, bound: learned}, list, count, exists, every)
		add(form{filter: f, bound: rival}, list, count, exists)
	}
	return all
}()

var plain = form{output: list}

func (f form) usesSecond() bool { return f.join != alone || f.bound == rival }
func (f form) usesKey() bool    { return f.filter != unfiltered || f.output >= difference }
func (f form) keyIsValue() bool { return f.usesKey() && (f.filter < fewest || f.filter > shared) }
func (f form) isYesNo() bool    { return f.output == exists || f.output == every }

// countsPath says that the form only asks how much a path reaches, for which nothing is a fair answer.
func (f form) countsPath() bool { return f == form{output: count} || f == form{output: exists} }

// fits reports whether the form uses exactly the anchors of a view whose second anchor is of this kind.
// With no second anchor, a second path starts from the first.
func (f form) fits(second anchorKind) bool {
	switch second {
	case valueAnchor:
		return f.bound == given
	case nameAnchor:
		return f.usesSecond()
	}
	return f.bound != given
}
