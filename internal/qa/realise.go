package qa

import (
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/hoptrail/hoptrail/internal/graph"
)

// speller fills a draft's placeholders as people would: names in any case, in part or with a typo.
type speller struct {
	*rand.Rand
	graph *graph.Graph
}

func (s speller) anyName() []string {
	return strings.Fields(strings.ReplaceAll(s.graph.Label(s.Int32N(int32(s.graph.NumEntities()))), "_", " "))
}

func (s speller) spell(e graph.Entity) string {
	name := s.graph.Label(e)
	if aliases := s.graph.Aliases(e); len(aliases) > 0 && s.IntN(4) == 0 {
		name = pick(s.Rand, aliases)
	}
	if s.IntN(2) == 0 {
		name = strings.ReplaceAll(name, "_", " ")
	}
	words, letters := strings.Fields(name), []rune(name)
	switch draw := s.IntN(100); {
	case draw < 4 && len(letters) > 5:
		at := 1 + s.IntN(len(letters)-2)
		return string(slices.Delete(letters, at, at+1))
	case draw < 9 && len(words) > 1:
		return words[len(words)-1]
	case draw < 12 && len(words) > 2:
		return strings.Join(words[:2], " ")
	}
	return name
}

// misname returns a name that the graph probably lacks, and that may share words with some that it has.
func (s speller) misname() string {
	invented := []rune{'A' + s.Int32N(26)}
	for range 4 + s.IntN(4) {
		invented = append(invented, 'a'+s.Int32N(26))
	}
	a, b := append(s.anyName(), string(invented)), append([]string{string(invented)}, s.anyName()...)
	return strings.Join(pick(s.Rand, [][]string{{b[0]}, {a[0], b[0]}, {b[0], b[len(b)-1]}, {a[0], b[len(b)-1]}}), " ")
}

// noun stands for a common noun. It is often some entity's name too, which the linker must learn to pass over.
func (s speller) noun() string {
	for range 3 * s.IntN(2) {
		if words := s.anyName(); len(words) == 1 && len(words[0]) > 2 {
			return strings.ToLower(words[0])
		}
	}
	return nonsense + pick(s.Rand, []string{"", "es"})
}

// fill returns the question's text, and where its two anchors start; for a wrong name, where that starts and ends.
func (s speller) fill(d draft) (question string, starts [2]int) {
	var text strings.Builder
	lower := s.IntN(4) == 0
	write := func(name string) {
		if lower {
			name = strings.ToLower(name)
		}
		text.WriteString(name)
	}
	for i := range len(d.text) {
		switch part := d.text[i : i+1]; {
		case part == anyNoun:
			write(s.noun())
		case part == firstName && d.misnamed:
			starts[0] = text.Len()
			write(s.misname())
			starts[1] = text.Len()
		case part == firstName:
			starts[0] = text.Len()
			write(s.spell(d.first))
		case part == secondName && d.value != "":
			starts[1] = text.Len()
			write(d.value)
		case part == secondName:
			starts[1] = text.Len()
			write(s.spell(d.second))
		default:
			text.WriteString(part)
		}
	}
	return text.String(), starts
}

// realise turns a draft into an example with one finding, or returns nil if it does not link or has no answer.
func (w *worker) realise(d draft, s speller) (*example, finding) {
	const largestAnswer = 400
	text, starts := s.fill(d)
	ex := &example{question: Question{Text: text, Scene: d.scene}}
	ex.parsed = w.parse(ex.question)
	if d.misnamed {
		if slices.ContainsFunc(ex.anchors, func(a anchor) bool { return !a.loose() && a.Start == starts[0] && a.End == starts[1] }) {
			return nil, finding{} // the graph has the name after all
		}
		return ex, finding{view: unlinked, reading: newReading(form{}), weight: 1}
	}
	v := view{ex.find(d.first, starts[0]), -1}
	if strings.Contains(d.text, secondName) {
		if v.second = ex.find(d.second, starts[1]); v.second < 0 {
			return nil, finding{}
		}
	}
	if v.first < 0 || !ex.hasView(v) {
		return nil, finding{}
	}
	w.scene = ex.scene
	c := w.execute(ex.start(v, 0, 0), d.reading, largestAnswer*50)
	if c.why != "" && c.why != NotRecorded || len(c.members) > largestAnswer {
		return nil, finding{}
	}
	if c.why == "" {
		ex.gold = goldOf(c.reading.form(), c.outcome)
	}
	return ex, finding{view: v, reading: c.reading, weight: 1}
}

// find returns the widest anchor that begins at a byte and stands for e, or for a value if e is Unknown.
func (p *parsed) find(e graph.Entity, start int) (found int8) {
	found = -1
	for i := range p.anchors {
		a := &p.anchors[i]
		stands := a.kind == valueAnchor && e == Unknown || a.kind != valueAnchor && a.Entity == e
		if stands && (a.kind == photoAnchor || a.Start <= start+1 && start < a.End) && (found < 0 || a.End > p.anchors[found].End) {
			found = int8(i)
		}
	}
	return found
}

func (p *parsed) hasView(wanted view) (found bool) {
	p.eachView(func(v view) { found = found || v == wanted })
	return found
}

// execute follows one reading, as the beam would. It gives up past a set of the given size.
func (w *worker) execute(c *candidate, r reading, largest int) *candidate {
	for slot := slotForm; slot >= 0; slot = c.nextSlot(w.model.Hops) {
		if w.choose(c, slot, max(r[slot], 0)); len(c.first) > largest {
			c.why = Unclear
		}
		if c.why != "" {
			return c
		}
	}
	w.finishReading(c)
	return c
}
