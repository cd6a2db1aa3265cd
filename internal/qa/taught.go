package qa

import "github.com/hoptrail/hoptrail/internal/text"

// usage is how the given questions used a qualifier.
type usage struct {
	// Steps is the fewest that a reading had for it: a model that met "grandfather" with two steps has not understood it
	// if it takes one.
	Steps int `json:"steps"`
	// Several says that a question had several answers. If none had, "first" may well have meant the first.
	Several bool `json:"several,omitempty"`
}

// wasTaught reports whether given questions used the qualifier at i as this reading does.
func (m *Model) wasTaught(s *sentence, kind qualifier, i int) bool {
	if m.Taught == nil { // it recorded only its words
		return kind == remove && !s.isUnknown(i)
	}
	u, ok := m.Taught[s.word(i)]
	return ok && (kind == remove && s.stepsLeftFor(i) >= u.Steps || kind != remove && (u.Several || len(s.members) <= 1))
}

// learnQualifiers notes those of the examples whose answers a path gives in full. One alone may do so by chance.
func (m *Model) learnQualifiers(examples []*example, readings []reading) {
	const enough, fullWeight = 2, 0.9
	askers, uses := map[string]map[string]bool{}, map[string]usage{}
	for _, ex := range examples {
		best := ex.bestTarget()
		s := sentence{ex.start(best.view, 0, 0), text.Tokenize(ex.question.Text), m.lexicon}
		if s.reading = readings[best.reading]; best.weight < fullWeight || s.reading.form().usesKey() {
			continue
		}
		for i, token := range s.tokens {
			if kind, _, _ := s.qualifierAt(i); kind == noQualifier || s.isName(i) {
				continue
			}
			u, met := uses[token.Text]
			if !met {
				u.Steps, askers[token.Text] = maxSlots, map[string]bool{}
			}
			askers[token.Text][ex.question.Text] = true
			uses[token.Text] = usage{min(u.Steps, s.stepsLeftFor(i)), u.Several || len(ex.gold.entities) > 1}
		}
	}
	m.Taught = map[string]usage{}
	for word, u := range uses {
		if len(askers[word]) >= enough {
			m.Taught[word] = u
		}
	}
}
