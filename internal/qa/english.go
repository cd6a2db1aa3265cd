package qa

import (
	"slices"
	"strings"

	"github.com/hoptrail/hoptrail/internal/text"
)

// qualifier is a kind of English word that changes what a question asks for, whatever the graph is about.
type qualifier uint8

const (
	noQualifier qualifier = iota
	negation
	exclusion
	extreme // picks one end of a set
	ordinal // picks from within it
	comparison
	remove // makes another relation of one: an ex-wife is no wife
)

var qualifiers = func() map[string]qualifier {
	kinds := map[string]qualifier{}
	for kind, words := range map[qualifier]string{
		negation: "not no never neither nor without cannot none nobody nothing " +
			"isnt arent wasnt werent doesnt dont didnt hasnt havent hadnt cant wont",
		exclusion: "except excepting excluding besides unless",
		extreme: "first 1st last final earliest latest newest oldest eldest youngest older elder younger most least fewest " +
			"largest biggest greatest smallest highest lowest tallest shortest longest richest poorest cheapest fastest slowest " +
			"strongest weakest nearest closest farthest furthest deepest widest heaviest lightest worst",
		ordinal:    "second third fourth fifth sixth seventh eighth ninth tenth penultimate",
		comparison: "than before after since until",
		remove:     "ex former formerly previous non",
	} {
		for word := range strings.FieldsSeq(words) {
			kinds[word] = kind
		}
	}
	return kinds
}()

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

var (
	// courtesies lead up to a question, or close it.
	courtesies = wordSet(`please pls plz kindly thanks thank thx hi hello hey ok okay well oh um uh hmm sorry excuse pardon dear sir good morning
		i me we us you wonder wondering curious idea sure quick question advance`)
	// askingVerbs are courtesies too if they are about the asking: "do you know", but not "whom does X know".
	askingVerbs   = wordSet("tell telling say know like want need let help ask check see look show give find remind remember recall mind")
	speakers      = wordSet("i we you t to please")
	questionWords = wordSet("who whom whose what which when where why how whos whats wheres")
	// plainWords are grammar, filler, and nouns that fit anything.
	plainWords = wordSet(strings.Join(slices.Concat(prepositions, auxiliaries), " ") + ` 's be been being am do does did done doing can could
		will would shall should may might must don t d ll m re ve s and or but so then if whether that this these those there here
		many much my our your he him his she her it its they them their one ones some any all both each every also too else other ever again up out
		just really actually exactly precisely basically simply earth heck quickly briefly now anyway possibly perhaps maybe happen
		list name names named called answer way according graph data identity identify title titles full
		kind kinds type types sort sorts person people someone somebody anyone anybody thing things something anything example examples`)
	determiners = wordSet("the a an all is are was were 's")
	// kindAskers come before a noun that only says what kind of thing the answer is.
	kindAskers = wordSet("what which many")
	relatives  = wordSet("that which who whom whose where")
	doing      = wordSet("do does did")
	// hedges follow a negation that is about the asker: "I don't know", "if you don't mind".
	hedges = wordSet("know remember recall sure certain mind idea clue trouble")
	// placeKinds come before "of" and a name without leading anywhere: "the city of Paris".
	placeKinds = wordSet("city town village state country nation province county island kingdom republic")
	// removes are prefixes that make another relation of one.
	removes = strings.Fields("great grand step half foster god ex")
)

// isLight reports whether a word says nothing of which relation is meant.
func isLight(word string) bool {
	return plainWords[word] || questionWords[word] || courtesies[word] || askingVerbs[word]
}

// withoutCourtesies blanks what leads up to a question and what closes it, so that its words keep their places.
func withoutCourtesies(question string, tokens []text.Token) string {
	polite := func(i int) bool { // a capital within a sentence suggests a name
		word := tokens[i].Text
		opens := i == 0 || strings.ContainsAny(question[tokens[i-1].End:tokens[i].Start], ",.!?:")
		return (isLight(word) || qualifiers[word] == negation || word == "first" && i == 0) && (opens || word == "i" || !capitalised(question, tokens, i))
	}
	start, end := 0, len(question)
	for i := 0; i < len(tokens) && polite(i) && !questionWords[tokens[i].Text]; i++ {
		if courtesies[tokens[i].Text] || askingVerbs[tokens[i].Text] || i+1 < len(tokens) && questionWords[tokens[i+1].Text] && !slices.Contains(prepositions, tokens[i].Text) && qualifiers[tokens[i].Text] != negation {
			start = tokens[i].End
		}
	}
	for i := len(tokens) - 1; i > 0 && polite(i) && tokens[i].Start >= start; i-- {
		if courtesies[tokens[i].Text] && tokens[i].Text != "us" {
			end = tokens[i].Start
		}
	}
	return strings.Repeat(" ", start) + question[start:end]
}

// qualifierAt returns the kind of the word at i, and the first and the last word that spell it.
func (s *sentence) qualifierAt(i int) (kind qualifier, first, last int) {
	word, next := s.word(i), s.word(i+1)
	switch kind = qualifiers[word]; {
	case word == "t" && strings.HasSuffix(s.word(i-1), "n"):
		return s.unlessHedged(i), i - 1, i
	case kind == negation:
		return s.unlessHedged(i), i, i
	case word == "other" && next == "than", (word == "apart" || word == "aside") && next == "from", word == "instead" && next == "of":
		return exclusion, i, i + 1
	case word == "than" && s.word(i-1) == "other", i == 0 && (kind == extreme || kind == ordinal) && isLight(next): // "First, who …"
		return noQualifier, i, i
	case word == "in" && (next == "law" || next == "laws") && s.namesRelation(i-1):
		return remove, i - 1, i + 1
	case len(word) > 2 && word[0] >= '0' && word[0] <= '9' && kind == noQualifier && slices.Contains([]string{"st", "nd", "rd", "th"}, word[len(word)-2:]):
		return ordinal, i, i
	case word == "great" && strings.HasPrefix(next, "grand"), word != "great" && word != "god" && slices.Contains(removes, word) && s.namesRelation(i+1):
		return remove, i, i + 1
	case kind == noQualifier && s.isUnknown(i) && endingOf(word) == text.Superlative && determiners[s.word(i-1)] && s.namesRelation(i+1) && endingOf(next) != text.Past:
		return extreme, i, i
	case kind == noQualifier && s.isRemoved(word):
		return remove, i, i
	}
	return kind, i, i
}

func (s *sentence) unlessHedged(i int) qualifier {
	if hedges[s.word(i+1)] || hedges[s.word(i+2)] && !s.isName(i+1) || s.word(i-1) == "or" {
		return noQualifier
	}
	return negation
}

// isRemoved reports whether the word is a known one with a prefix, as "stepmother" is.
func (s *sentence) isRemoved(word string) bool {
	return slices.ContainsFunc(removes, func(prefix string) bool {
		rest, ok := strings.CutPrefix(word, prefix)
		return ok && len(prefix)+len(rest) > len("exact") && !isLight(rest) && (s.lexicon.knows(rest) || s.isRemoved(rest))
	})
}
