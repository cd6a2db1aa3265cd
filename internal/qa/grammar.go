package qa

import (
	"slices"
	"strings"

	"github.com/hoptrail/hoptrail/internal/text"
)

// grammar is how to word one step in English, worked out from the shape of its relation's name.
type grammar struct {
	nouns   []string // what the step leads to: "director"
	clauses []clause // what the entity that it leaves does: "is directed by"
	asks    []string // question words for what it leads to, besides "what" and "who"
}

// clause is a verb phrase that lacks its object.
type clause struct {
	be          bool // it follows "is"; otherwise "does"
	bare        string
	third, past string
}

func state(words ...string) clause {
	bare := strings.Join(words, " ")
	return clause{true, bare, "is " + bare, "was " + bare}
}

func action(verb string, rest ...string) clause {
	tail := strings.Join(append([]string{""}, rest...), " ")
	return clause{false, inflect(verb, text.Bare) + tail, inflect(verb, text.Plural) + tail, inflect(verb, text.Past) + tail}
}

// inflect returns a word that has the same stem and the given ending. Only those two reach the model, so it need
// not be spelt rightly.
func inflect(word string, ending text.Ending) string {
	stem, has := text.Stem(word)
	if has == ending {
		return word
	}
	return stem + [...]string{text.Bare: "e", text.Plural: "es", text.Past: "ed", text.Gerund: "ing", text.Agent: "er", text.Agents: "ers"}[ending]
}

var (
	prepositions = strings.Fields("of in at on to for by from with into as under over about near")
	auxiliaries  = strings.Fields("has have had is are was were a an the")
	kinship      = strings.Fields("father mother brother sister daughter") // they only look like agents
	placeNouns   = strings.Fields("place location city country town region address")
	timeNouns    = strings.Fields("year date time day")
	// synonyms are words that schemas and askers use for one another in any field.
	synonyms = [][]string{
		{"type", "kind", "sort", "category", "genre"}, {"spouse", "wife", "husband"}, {"occupation", "profession", "job"},
		{"author", "writer", "creator"}, {"child", "kid", "offspring"}, {"nationality", "citizenship"}, {"sex", "gender"},
		{"tag", "keyword", "topic", "subject", "term"}, {"rating", "score"}, {"price", "cost"}, {"place", "location"},
		{"father", "dad"}, {"mother", "mom"}, {"year", "date"},
	}
)

func contentWords(words []string) []string {
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool {
		return slices.Contains(prepositions, word) || slices.Contains(auxiliaries, word)
	})
}

func endingOf(word string) text.Ending {
	_, ending := text.Stem(word)
	return ending
}

// grammars holds the wording of a relation's step forwards and backwards.
type grammars [2]grammar

// newGrammars reads a relation's names. similar gives further words that may stand for one.
func newGrammars(phrases []string, dated bool, similar func(word string) []string) (g grammars) {
	for _, phrase := range phrases {
		words, _ := splitName(phrase)
		g.read(words, dated)
	}
	for _, noun := range slices.Clone(g[0].nouns) {
		words := strings.Fields(noun)
		for i, word := range words {
			for _, other := range similar(word) {
				g.addNoun(0, slices.Concat(words[:i], []string{other}, words[i+1:])...)
			}
		}
	}
	if dated {
		g[0].asks = append(g[0].asks, "when", "when", "in what year", "what year")
	}
	return g
}

func (g *grammars) read(words []string, dated bool) {
	copular := false
	for len(words) > 1 && slices.Contains(auxiliaries, words[0]) {
		copular, words = copular || !strings.HasPrefix(words[0], "ha"), words[1:]
	}
	if len(words) == 0 {
		return
	}
	last, first := len(words)-1, endingOf(words[0])
	at := slices.IndexFunc(words, func(word string) bool { return slices.Contains(prepositions, word) && word != "of" })
	switch {
	case last > 0 && words[last] == "of": // parent_of
		g.addNoun(1, words[:last]...)
	case last > 0 && words[last] == "by": // directed_by
		g.addVerb(1, words[last-1])
		g[0].clauses = append(g[0].clauses, state(words...))
		g.addNoun(0, inflect(words[last-1], text.Agent))
	case at >= 0: // born_in, plays_for_country, in_language
		verb := words[:at+1]
		if at > 0 && !copular && (first != text.Past || !strings.HasSuffix(words[0], "n")) {
			g[0].clauses = append(g[0].clauses, action(verb[0], verb[1:]...))
		}
		if at == 0 || first != text.Plural {
			g[0].clauses = append(g[0].clauses, state(verb...))
		}
		if at < last {
			g.addNoun(0, words[at+1:]...)
		}
		if slices.Contains([]string{"in", "at", "from"}, words[at]) && !dated {
			g[0].asks = append(g[0].asks, "where")
		}
		g[0].nouns = append(g[0].nouns, strings.Join(words, " "))
	case first == text.Past && last == 0: // founded
		g.addVerb(0, words[0])
		g[0].clauses = append(g[0].clauses, state(words...))
		g[1].nouns = append(g[1].nouns, inflect(words[0], text.Agent))
	default:
		if first == text.Past || first == text.Plural || first == text.Gerund { // starred_actors, knows
			g[0].clauses = append(g[0].clauses, action(words[0]), action(words[0], words[1:]...))
			g.addNoun(0, words[min(1, last):]...)
		}
		g.addNoun(0, words...)
		g.readEvent(words, dated)
	}
}

// readEvent finds the verb in names such as "place of birth" and "release year".
func (g *grammars) readEvent(words []string, dated bool) {
	content := contentWords(words)
	rest := slices.DeleteFunc(slices.Clone(content), func(word string) bool {
		return slices.Contains(placeNouns, word) || slices.Contains(timeNouns, word)
	})
	if len(rest) == len(content) {
		return
	}
	if !dated {
		g[0].asks = append(g[0].asks, "where", "where")
	}
	if len(rest) > 0 {
		verb := rest[len(rest)-1]
		g[0].clauses = append(g[0].clauses, state(inflect(verb, text.Past), "in"), action(verb, "in"))
	}
}

// addVerb notes that the entity which a direction leaves does this to the other.
func (g *grammars) addVerb(direction int, verb string) {
	g[direction].clauses = append(g[direction].clauses, action(verb), action(verb))
	g[1-direction].clauses = append(g[1-direction].clauses, state(inflect(verb, text.Past), "by"))
}

// addNoun notes that a direction leads to what the words name.
func (g *grammars) addNoun(direction int, words ...string) {
	noun, head := strings.Join(words, " "), words[len(words)-1]
	if slices.Contains(g[direction].nouns, noun) {
		return
	}
	g[direction].nouns = append(g[direction].nouns, noun)
	g[direction].clauses = append(g[direction].clauses, clause{false, "have " + noun, "has " + noun, "had " + noun})
	g[1-direction].clauses = append(g[1-direction].clauses, state("the", noun, "of"))
	if ending := endingOf(head); (ending == text.Agent || ending == text.Agents) && !slices.Contains(kinship, inflect(head, text.Agent)) {
		g.addVerb(1-direction, head)
	}
}
