package qa

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hoptrail/hoptrail/internal/graph"
)

// wording is a given question about one name, with a placeholder for that name.
type wording struct {
	text    string
	phrase  string // the noun phrase that it asks for, if it has that shape
	topic   graph.Entity
	answer  graph.Entity
	reading reading
}

var (
	asksForPhrase = regexp.MustCompile(`(?i)^\s*(?:who|what) (?:is|are|was|were) (the .* of ` + firstName + `|` + firstName + ` ?['’]s [\pL ]+?)\s*\??\s*$`)
	placeholders  = strings.NewReplacer(firstName, " ", secondName, " ", anyNoun, " ")
)

// wordingOf reports false unless one path explains the question clearly better than any other.
func wordingOf(ex *example, readings []reading) (wording, bool) {
	best := ex.bestTarget()
	a, r := &ex.anchors[best.view.first], readings[best.reading]
	rivalled := slices.ContainsFunc(ex.targets, func(t target) bool {
		other := &readings[t.reading]
		return t.weight > best.weight/2 && other.length() <= r.length() && !slices.Equal(other.path(), r.path())
	})
	if rivalled || best.weight < 0.5 || a.kind != nameAnchor || a.End == a.Start || best.view.second >= 0 || len(ex.scene) > 0 {
		return wording{}, false
	}
	q := ex.question.Text
	w := wording{text: placeholders.Replace(q[:a.Start]) + firstName + placeholders.Replace(q[a.End:]), topic: a.Entity, reading: r}
	if parts := asksForPhrase.FindStringSubmatch(w.text); parts != nil && r.form() == plain {
		w.phrase, w.answer = parts[1], ex.gold.entities[0]
	}
	return w, true
}

// echoer returns a writer of drafts that set the given questions' wordings in new surroundings: a phrase in place
// of the name, a further step after them, or a name that the graph lacks. So a word that was taught in a one-hop
// question works in a longer one. It returns nil if there is no wording to use.
func (c *composer) echoer(examples []*example, readings []reading) func() draft {
	var wordings []wording
	for _, ex := range examples[:min(len(examples), 5000)] {
		if w, ok := wordingOf(ex, readings); ok {
			wordings = append(wordings, w)
		}
	}
	if len(wordings) == 0 {
		return nil
	}
	return func() draft {
		w := pick(c.Rand, wordings)
		path, s := w.reading.path(), named(w.topic)
		switch draw := c.Float64(); {
		case draw < 0.1:
			s.text, s.misnamed = w.text, true
			return s.draft
		case w.reading.form().usesKey() || w.reading.form().usesSecond():
			return draft{}
		case draw < 0.55 && w.phrase != "":
			step, _ := c.anyStep(w.answer)
			s.path = path
			return c.finish(s, plain, c.ask(step, w.phrase), step)
		}
		step, neighbour := c.anyStep(c.peer(path[0]))
		s = c.then(named(neighbour), step^1)
		return c.finish(s, w.reading.form(), strings.Replace(w.text, firstName, s.text, 1), path...)
	}
}
