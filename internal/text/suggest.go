package text

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/top"
)

// Bounds on the work for one suggestion. Lists are best connected first, so what is cut matters least.
const (
	maxListed      = 256   // entities scored for one word
	maxScanned     = 20000 // entities or words that a completion looks at
	maxNearWords   = 32
	maxCompletions = 16 // longer words tried for a word that may be cut short
)

// functionWords start and join questions; sharing one with a name says nothing.
var functionWords = setOf(`'s a about an and are as at by did do does for from had has have how in is it many
	me much of on or tell that the this to was were what when where which who whom whose why with`)

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// Near suggests up to n entities for a name or a question that matches none exactly, best first.
// It favours names that are mostly made of the text's rare words, or of words spelt like them.
func (ix *Index) Near(text string, n int) []graph.Entity {
	var words []string
	for _, t := range Tokenize(text) {
		if len(words) < maxNearWords && !functionWords[t.Text] && !slices.Contains(words, t.Text) {
			words = append(words, t.Text)
		}
	}
	scores, matched := map[graph.Entity]float64{}, map[graph.Entity]int{}
	for _, word := range words {
		for e, score := range ix.wordScores(word) {
			scores[e] += score
			matched[e]++
		}
	}
	for e := range scores {
		scores[e] *= math.Sqrt(float64(matched[e]) / float64(max(matched[e], len(Tokenize(ix.graph.Label(e))))))
	}
	return ix.best(scores, n)
}

// wordScores scores the entities that have word, or one like it, in a name.
func (ix *Index) wordScores(word string) map[graph.Entity]float64 {
	scores := map[graph.Entity]float64{}
	credit := func(other string, likeness float64) {
		entities := ix.words.find(other)
		rarity := math.Log(1 + float64(ix.graph.NumEntities())/float64(1+len(entities)))
		for _, e := range entities[:min(len(entities), maxListed)] {
			scores[e] = max(scores[e], likeness*rarity*math.Sqrt(float64(len(word))))
		}
	}
	credit(word, 1)
	if len(word) >= minTypoLetters-1 && len(word) <= maxTypoBytes {
		for _, c := range ix.corrections(word) {
			credit(c.word, 1-0.25*float64(c.edits))
		}
		for _, i := range ix.wordsStarting(word, maxCompletions) {
			credit(ix.words.terms.At(i), 0.5)
		}
	}
	return scores
}

func (ix *Index) wordsStarting(prefix string, limit int) []int32 {
	from, to := ix.wordRank(prefix), ix.wordRank(prefix+"\xff")
	return ix.sorted[from:min(to, from+limit)]
}

// best returns the n entities of highest score; the better connected wins a tie.
func (ix *Index) best(scores map[graph.Entity]float64, n int) []graph.Entity {
	type candidate struct {
		entity graph.Entity
		score  float64
		degree int
	}
	candidates := make([]candidate, 0, len(scores))
	for e, score := range scores {
		candidates = append(candidates, candidate{e, score, ix.graph.Degree(e)})
	}
	var ranked []graph.Entity
	for _, c := range top.Of(candidates, n, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(b.score, a.score), b.degree-a.degree, int(a.entity-b.entity))
	}) {
		ranked = append(ranked, c.entity)
	}
	return ranked
}

// Complete returns up to n entities with a name that has prefix at the start of a word: first
// those that it names, then those whose name starts with it, each best connected first.
func (ix *Index) Complete(prefix string, n int) []graph.Entity {
	scores := map[graph.Entity]float64{}
	for _, e := range ix.Named(prefix) {
		scores[e] = 3
	}
	tokens := Tokenize(prefix)
	if len(tokens) == 0 || len(tokens) > maxNameTokens {
		return ix.best(scores, n)
	}
	key := string(appendKey([]byte(" "), tokens))
	for _, e := range ix.completable(tokens) {
		if len(scores) >= max(n, maxListed) {
			break
		}
		for _, name := range ix.appendNames(nil, e, false) {
			if at := strings.Index(string(appendKey([]byte(" "), Tokenize(name))), key); at == 0 {
				scores[e] = max(scores[e], 2)
			} else if at > 0 {
				scores[e] = max(scores[e], 1)
			}
		}
	}
	return ix.best(scores, n)
}

// completable returns the shortest list that has every entity whose name could hold the tokens,
// of which the last may be cut short. It is best connected first.
func (ix *Index) completable(tokens []Token) []graph.Entity {
	var entities []graph.Entity
	for _, word := range ix.wordsStarting(tokens[len(tokens)-1].Text, maxScanned) {
		listed := ix.words.at(word)
		if entities = append(entities, listed[:min(len(listed), maxScanned)]...); len(entities) >= maxScanned {
			break
		}
	}
	for _, t := range tokens[:len(tokens)-1] {
		if listed := ix.words.find(t.Text); len(listed) < len(entities) {
			entities = slices.Clone(listed)
		}
	}
	ranked := make([]uint64, len(entities))
	for i, e := range entities {
		ranked[i] = uint64(^uint32(ix.graph.Degree(e)))<<32 | uint64(e)
	}
	slices.Sort(ranked)
	for i, rank := range ranked {
		entities[i] = graph.Entity(uint32(rank))
	}
	return entities
}

// Lookalikes returns up to n pairs of entities with no label whose ids differ only in case, accents,
// spacing or punctuation. One of each pair is numbered first or later.
func (ix *Index) Lookalikes(first graph.Entity, n int) (pairs [][2]graph.Entity) {
	for term := range int32(ix.names.terms.Len()) {
		entities := ix.names.at(term)
		if len(pairs) == n {
			break
		}
		if len(entities) < 2 || max(entities[0], entities[1]) < first {
			continue
		}
		spells := func(e graph.Entity) bool {
			id := ix.graph.ID(e)
			return id == ix.graph.Label(e) && !startsWithDigit(ix.names.terms.At(term)) && string(appendKey(nil, Tokenize(id))) == ix.names.terms.At(term)
		}
		if spells(entities[0]) && spells(entities[1]) {
			pairs = append(pairs, [2]graph.Entity(entities))
		}
	}
	return pairs
}
