package qa

import (
	"math"

	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/text"
)

// Why says why a question has no answer.
type Why string

// The reasons. The empty one means that there is an answer.
const (
	NoEntity    Why = "no_entity"    // the question names nothing in the graph
	NotRecorded Why = "not_recorded" // it asks about something that the graph has no relation for
	UnreadWord  Why = "unread_word"  // it has a word, such as "not" or "oldest", that no reading accounts for
	MissingFact Why = "missing_fact"
	NoMatch     Why = "no_match"     // the facts are there, and nothing meets the conditions
	UnknownFace Why = "unknown_face" // the answer depends on someone in the photo who was not recognised
	Unclear     Why = "unclear"      // no reading fits
)

// operands are what a reading's paths reached.
type operands struct {
	first, second set
	bound         float64
	// named says that the question means each member of first, so that none may be passed over for lack of a fact.
	named bool
}

// outcome is what a reading comes to.
type outcome struct {
	why      Why
	gap      gap
	subjects set     // what was filtered
	members  set     // what passed
	number   float64 // the count or difference; 1 for yes
	dated    bool    // the number is years between dates
	skipped  int     // subjects that lack the value
}

// gap is a missing fact: no step leaves any of from.
type gap struct {
	from set
	step graph.Step
}

func missing(from set, step graph.Step) outcome {
	return outcome{why: MissingFact, gap: gap{from, step}}
}

// conclude applies the reading's form.
func (w *world) conclude(r *reading, in operands) outcome {
	f, out := r.form(), outcome{subjects: in.first, members: in.first}
	if (f.join != alone || f.usesKey() || f.output == list) && (w.hasUnknown(in.first) || w.hasUnknown(in.second)) {
		return outcome{why: UnknownFace}
	}
	if contains(in.second, photoOf(w.graph)) {
		return outcome{why: Unclear}
	}
	switch f.join {
	case both:
		out.members = intersect(in.first, in.second)
		if step, lacks := w.neverRecorded(r, in); lacks && len(out.members) == 0 {
			return missing(in.first, step)
		}
	case either:
		if out.subjects, in.named = w.union(in.first, in.second), true; len(out.subjects) < 2 {
			return outcome{why: Unclear}
		}
	}
	if f.filter == shared {
		out = w.sharedValues(out.subjects, r[slotKey])
	} else if f.usesKey() {
		out = w.compare(r, out.subjects, in)
	}
	switch {
	case out.why != "":
	case f.output == list && w.hasUnknown(out.members):
		out.why = UnknownFace
	case f.output == list && len(out.members) == 0:
		out.why = NoMatch
	case f.output == count:
		out.number = float64(len(out.members))
	case f.output == exists && len(out.members) > 0, f.output == every && len(out.members) == len(out.subjects)-out.skipped:
		out.number = 1
	}
	return out
}

// neverRecorded reports whether the graph is silent on what the second path asks of the first set: then "no" would be a guess.
func (w *world) neverRecorded(r *reading, in operands) (graph.Step, bool) {
	if !in.named || r[slotSecond] == stop || r[slotSecond+1] != stop {
		return 0, false
	}
	back := (r[slotSecond] - 1) ^ 1
	for _, e := range in.first {
		if len(w.next(e, back)) > 0 {
			return 0, false
		}
	}
	return back, true
}

func (w *world) sharedValues(subjects set, key int32) outcome {
	if key == stop || len(subjects) < 2 {
		return outcome{why: Unclear}
	}
	out := outcome{subjects: subjects, members: w.next(subjects[0], key-1)}
	for i, e := range subjects {
		values := w.next(e, key-1)
		if len(values) == 0 {
			return missing(subjects[i:i+1], key-1)
		}
		out.members = intersect(out.members, values)
	}
	return out
}

// compare handles the forms that measure each subject.
func (w *world) compare(r *reading, subjects set, in operands) outcome {
	f, out := r.form(), outcome{subjects: subjects}
	if r[slotKey] == stop && !f.keyIsValue() || f.output == difference && (len(subjects) != 1 || r[slotMinus] <= stop) || f.output == spread && len(subjects) != 2 {
		return outcome{why: Unclear}
	}
	if f.bound == rival {
		if len(in.second) != 1 || len(subjects) == 1 && subjects[0] == in.second[0] {
			return outcome{why: Unclear}
		}
		value, lack := w.measure(r, in.second)
		if lack != nil {
			return *lack
		}
		in.bound = value.Number
	}
	low, high := math.Inf(1), math.Inf(-1)
	for i, e := range subjects {
		value, lack := w.measure(r, subjects[i:i+1])
		if lack != nil {
			if out.skipped++; in.named || out.skipped == len(subjects) {
				return *lack
			}
			continue
		}
		x := value.Number
		if value.IsDate && f.bound != unbounded && f.bound != rival && in.bound == math.Floor(in.bound) {
			x = math.Floor(x) // "after 1990" means after all of that year
		}
		if (f.filter == least || f.filter == fewest) && x < low || (f.filter == greatest || f.filter == most) && x > high {
			out.members = nil
		}
		low, high, out.dated = min(low, x), max(high, x), out.dated || value.IsDate
		if f.filter.passes(x, low, high, in.bound) {
			out.members = append(out.members, e)
		}
	}
	if !f.keyIsValue() && high == 0 {
		return missing(subjects, r[slotKey]-1)
	}
	switch f.output {
	case difference:
		out.number = low
	case spread:
		out.number = high - low
	}
	return out
}

func (f filter) passes(x, low, high, bound float64) bool {
	switch f {
	case least, fewest:
		return x == low
	case greatest, most:
		return x == high
	case below:
		return x < bound
	case above:
		return x > bound
	case atMost:
		return x <= bound
	case atLeast:
		return x >= bound
	}
	return true
}

// measure returns the key of a set of one, or the outcome that its lack leads to.
func (w *world) measure(r *reading, one set) (text.Value, *outcome) {
	if !r.form().keyIsValue() {
		return text.Value{Number: float64(len(w.next(one[0], r[slotKey]-1)))}, nil
	}
	var total text.Value
	for slot, sign := slotKey, 1.0; slot == slotKey || slot == slotMinus && r[slot] > stop; slot, sign = slot+1, -1 {
		_, value, ok := w.valueAt(one, r[slot])
		if !ok && (r[slot] == stop || len(w.next(one[0], r[slot]-1)) > 0) {
			return total, &outcome{why: Unclear}
		}
		if !ok {
			lack := missing(one, r[slot]-1)
			return total, &lack
		}
		total = text.Value{Number: total.Number + sign*value.Number, IsDate: total.IsDate || value.IsDate}
	}
	return total, nil
}

// valueAt returns the value that a key's choice leads to, and its entity. Of several it takes the least.
func (w *world) valueAt(one set, choice int32) (holder graph.Entity, value text.Value, ok bool) {
	const mostValues = 16
	if choice != stop {
		one = w.next(one[0], choice-1)
	}
	w.work += 8
	for _, e := range one[:min(len(one), mostValues)] {
		if v, isValue := w.value(e); isValue && (!ok || v.Number < value.Number) {
			holder, value, ok = e, v, true
		}
	}
	return holder, value, ok
}
