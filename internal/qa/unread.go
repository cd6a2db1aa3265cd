package qa

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hoptrail/hoptrail/internal/text"
)

// unreadProbability is the most that an answer may state if it passes over or guesses at a word. The scorer's own
// figure takes it for granted that the word is harmless, and nothing tells whether it is.
const unreadProbability = 0.5

// unread is a run of words that a reading does not account for. The zero value is none.
type unread struct {
	from, to int
	// why is set if the words surely change the question, so that it must be declined.
	why Why
	// meant is the known word that they may be a typo for.
	meant string
}

func (u unread) found() bool { return u.to > 0 }

// audit holds a question's words against its best reading, and returns those that speak most against it. The scorer
// cannot do this itself: all unknown words are one to it, and it has learned to pass over them as filler.
func (w *worker) audit(c *candidate, tokens []text.Token) unread {
	s := sentence{c, tokens, w.model.lexicon}
	doubts := [...]unread{w.unreadQualifier(&s), s.unreadStep(w.model.Hops), s.unreadWord()}
	if i := slices.IndexFunc(doubts[:], func(u unread) bool { return u.why != "" }); i >= 0 {
		return doubts[i]
	}
	return cmp.Or(doubts[:]...)
}

// auditAnswers audits the best result. If that leaves out a relation which the question spells, and other readings
// account for every word, only those are kept.
func (w *worker) auditAnswers(v *verdict, tokens []text.Token) unread {
	best := v.groups[0].candidate
	u := w.audit(best, tokens)
	if !u.found() || u.why != "" || len(best.matches[u.from][2]) == 0 {
		return u
	}
	whole := slices.DeleteFunc(slices.Clone(v.answers), func(c *candidate) bool { return c.view != best.view || w.audit(c, tokens).found() })
	if len(whole) == 0 {
		return u
	}
	v.answers, v.answering, v.groups = whole, 0, groupResults(whole, nil)
	for _, c := range whole {
		v.answering += c.probability()
	}
	return unread{}
}

// culprit returns the unknown words, if any, for which a reading says that the graph does not record what is asked.
func (w *worker) culprit(c *candidate, tokens []text.Token) unread {
	s := sentence{c, tokens, w.model.lexicon}
	if u := w.unreadQualifier(&s); u.why != "" && s.isUnknown(u.from) {
		return u
	}
	if u := s.unreadStep(MaxWords); u.why != "" {
		return u
	}
	return s.unreadWord()
}

// unreadQualifier finds a word such as "not", "oldest" or "grandfather" that nothing in the reading stands for.
func (w *worker) unreadQualifier(s *sentence) (mild unread) {
	for i := range s.tokens {
		kind, first, last := s.qualifierAt(i)
		if kind == noQualifier || s.isName(i) || s.spellsStep(first, last) || w.computes(s, kind, last) || w.model.wasTaught(s, kind, i) {
			continue
		}
		if !s.inOtherName(i) && s.surelyMatters(kind, i) {
			return unread{from: first, to: last + 1, why: UnreadWord}
		}
		mild = cmp.Or(mild, unread{from: first, to: last + 1})
	}
	return mild
}

// spellsStep reports whether the names of the reading's relations have all these words.
func (s *sentence) spellsStep(first, last int) bool {
	return !nounPhrase{first, last + 1}.has(func(i int) bool { return !s.namesStep(i) })
}

// computes reports whether the reading does what a qualifier that ends at word i asks for.
func (w *worker) computes(s *sentence, kind qualifier, i int) bool {
	f := s.reading.form()
	byPlace := slices.ContainsFunc(s.reading[slotHop:], func(choice int32) bool { return choice-1 > sceneStep(w.world.graph, shows)+1 }) && len(s.scene) > 0
	switch kind {
	case extreme:
		return f.usesKey() && f.filter != shared || byPlace
	case ordinal:
		return byPlace
	case comparison:
		return f.usesKey()
	case exclusion: // of the topic, which a path that avoids it leaves out
		topic := &s.anchors[s.view.first]
		return s.reading[slotReturn] == avoid && s.view.second < 0 && !slices.ContainsFunc(s.anchors, func(a anchor) bool { return a.From == i+1 && a.Entity != topic.Entity })
	}
	return false
}

// surelyMatters is false where the answer may well stand: the first of one, the "after" of "looks after", or two
// steps for a grandchild.
func (s *sentence) surelyMatters(kind qualifier, i int) bool {
	switch kind {
	case extreme:
		return len(s.members) != 1
	case comparison:
		bounded := slices.ContainsFunc(s.anchors, func(a anchor) bool { return a.From == i+1 })
		return s.word(i) == "than" || bounded && slices.ContainsFunc(s.anchors, func(a anchor) bool { return a.To <= i && (a.Verbatim || s.isName(a.From)) })
	case remove:
		return !strings.HasPrefix(s.word(i), "grand") || s.stepsLeftFor(i) < 2
	}
	return true
}

// unreadStep finds a noun that stands for a step which the reading lacks, or only guesses.
func (s *sentence) unreadStep(hops int) unread {
	var unknown, spelt []nounPhrase
	phrases := s.stepPhrases()
	for _, p := range phrases {
		if !p.has(s.namesRelation) {
			unknown = append(unknown, p)
		} else if p.has(func(i int) bool { return len(s.matches[i][2]) > 0 }) {
			spelt = append(spelt, p)
		}
	}
	steps, unused := s.reading.length(), slices.IndexFunc(spelt, func(p nounPhrase) bool { return !p.has(s.namesStep) })
	switch {
	case len(unknown) > 0:
		// Only words after it count against it: a verb before a noun may name one step with it, as in "wrote the script of".
		p := unknown[0]
		if len(phrases)+s.namedOutside(phrases, p.to) > steps {
			return unread{from: p.from, to: p.to, why: NotRecorded}
		}
		return unread{from: p.from, to: p.to}
	case len(spelt) > steps || unused >= 0:
		p := spelt[max(unused, 0)]
		if len(spelt) > max(hops, steps) {
			return unread{from: p.from, to: p.to, why: UnreadWord}
		}
		return unread{from: p.from, to: p.to}
	}
	return unread{}
}

// unreadWord finds any other word that might matter: an unknown one, or a verb of a relation that the reading lacks.
func (s *sentence) unreadWord() unread {
	understood := nounPhrase{0, len(s.tokens)}.has(s.namesRelation)
	for i := range s.tokens {
		sorted := s.word(i-1) == "of" && kindAskers[s.word(i-3)] && isLight(s.word(i-2)) // "what kind of film"
		if len(s.matches[i][1]) > 0 && s.isContent(i) && endingOf(s.word(i)) == text.Past && !s.namesStep(i) {
			return unread{from: i, to: i + 1}
		}
		if !s.isUnknown(i) || !s.isContent(i) || sorted || understood && s.isKind(i) {
			continue
		}
		if qualifiers[s.word(i)] == noQualifier && s.word(i+1) != "t" && !isLightTypo(s.word(i)) {
			return unread{from: i, to: i + 1}
		}
	}
	return unread{}
}
