package qa

import (
	"slices"

	"github.com/hoptrail/hoptrail/internal/text"
)

// sentence is a question's words beside one reading of them.
type sentence struct {
	*candidate
	tokens  []text.Token
	lexicon *lexicon
}

// word is empty past either end.
func (s *sentence) word(i int) string {
	if i < 0 || i >= len(s.tokens) {
		return ""
	}
	return s.tokens[i].Text
}

// isName reports whether word i spells an anchor that the reading uses.
func (s *sentence) isName(i int) bool {
	return s.anchors[s.view.first].covers(i) || s.secondAnchor(s.view).covers(i)
}

func (a *anchor) covers(i int) bool { return a.From <= i && i < a.To }

// inOtherName reports whether word i is part of a longer name or date that the reading does not use.
func (s *sentence) inOtherName(i int) bool {
	return slices.ContainsFunc(s.anchors, func(a anchor) bool {
		return a.covers(i) && !a.loose() && a.To-a.From > 1 && (a.Verbatim || a.kind == valueAnchor || a.To-a.From > 2)
	})
}

func (s *sentence) isContent(i int) bool {
	word := s.word(i)
	if word == "" || s.isName(i) {
		return false
	}
	ofTopic := askingVerbs[word] && i >= s.anchors[s.view.first].To && len(s.scene) == 0 && !speakers[s.word(i-1)]
	return !isLight(word) || ofTopic || s.namesStep(i) && !slices.Contains(prepositions, word)
}

func (s *sentence) namesRelation(i int) bool { return s.isContent(i) && !s.isUnknown(i) }

// stepNamed returns a relation of the reading whose name has word i, or -1.
func (s *sentence) stepNamed(i int) int32 {
	for _, list := range s.matches[i] {
		for _, m := range list {
			if slices.ContainsFunc(s.reading[slotKey:], func(choice int32) bool { return choice > stop && (choice-1)/2 == m.relation }) {
				return m.relation
			}
		}
	}
	return -1
}

func (s *sentence) namesStep(i int) bool { return s.stepNamed(i) >= 0 }

// nounPhrase is a run of words that stands for a step: "X's wife", "the wife of X".
type nounPhrase struct{ from, to int }

func (n nounPhrase) has(test func(i int) bool) bool {
	for i := n.from; i < n.to; i++ {
		if test(i) {
			return true
		}
	}
	return false
}

// stepPhrases finds those that grammar marks beyond doubt. A question may take further steps.
func (s *sentence) stepPhrases() (phrases []nounPhrase) {
	topic := &s.anchors[s.view.first]
	for from, to := 0, 0; from < len(s.tokens); from = max(to, from+1) {
		for to = from; s.isContent(to); {
			to++
		}
		before := s.word(from - 1)
		switch {
		case to == from || s.inOtherName(to-1):
		case before == text.Possessive && from > topic.To && !isLight(s.word(from-2)) || before == text.Possessive && s.isName(from-2):
			phrases = append(phrases, nounPhrase{from, s.withoutVerb(from, to)})
		case s.word(to) == "of" && to < topic.From && (from == 0 || determiners[before]) && !s.labelsPlace(to-1):
			phrases = append(phrases, nounPhrase{from, to})
		}
	}
	return phrases
}

// labelsPlace reports whether word i is like the "city" of "the city of Paris".
func (s *sentence) labelsPlace(i int) bool {
	return placeKinds[s.word(i)] && s.isName(i+2) && !s.namesStep(i)
}

// withoutVerb returns the end of the noun in "was X's wife born" and "does X's wife live".
func (s *sentence) withoutVerb(from, to int) int {
	last := s.word(to) != text.Possessive && s.word(to) != "of"
	asksWithDo := slices.ContainsFunc(s.tokens[:from], func(t text.Token) bool { return doing[t.Text] })
	return to - flag[int](last && to-from > 1 && (asksWithDo || endingOf(s.word(to-1)) == text.Past))
}

// isKind reports whether word i only says what kind of thing something is: "which films", "the film X", "the films that".
func (s *sentence) isKind(i int) bool {
	before, verb := s.word(i-1), endingOf(s.word(i)) == text.Past
	participle := func(j int) bool { return s.namesRelation(j) && endingOf(s.word(j)) == text.Past }
	described := before != text.Possessive && (relatives[s.word(i+1)] || participle(i+1))
	return !verb && (kindAskers[before] || s.isName(i+1) && before != "who" ||
		described && (determiners[before] || endingOf(s.word(i)) == text.Plural))
}

// namedOutside counts the reading's relations that words from i on name, and no phrase does.
func (s *sentence) namedOutside(phrases []nounPhrase, i int) int {
	var relations []int32
	for ; i < len(s.tokens); i++ {
		r := s.stepNamed(i)
		if r < 0 || !s.isContent(i) || slices.Contains(relations, r) {
			continue
		}
		if !slices.ContainsFunc(phrases, func(p nounPhrase) bool { return p.has(func(j int) bool { return s.stepNamed(j) == r }) }) {
			relations = append(relations, r)
		}
	}
	return len(relations)
}

// stepsLeftFor counts the reading's steps that the rest of the question leaves for word i.
func (s *sentence) stepsLeftFor(i int) int {
	phrases := s.stepPhrases()
	own := slices.ContainsFunc(phrases, func(p nounPhrase) bool { return p.from <= i && i < p.to })
	return s.reading.length() - len(phrases) + flag[int](own) - s.namedOutside(phrases, 0)
}
