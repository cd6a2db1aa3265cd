package qa

import (
	"maps"
	"slices"

	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/text"
)

// vocabulary lists the stems of relation names and composed questions, and those that the given questions use more
// than once outside a name.
func (t *trainer) vocabulary(given []Question, drafts []draft, aliases map[string]string) []string {
	const enough, few = 2, 200
	counts := map[string]int{}
	for _, q := range given {
		tokens := text.Tokenize(q.Text)
		name, _ := t.likelyName(q, tokens)
		for _, token := range slices.Delete(tokens, name.From, name.To) {
			if aliases[token.Text] == "" {
				counts[token.Text] += 1 + flag[int](len(given) < few && t.names.Named(token.Text) == nil)
			}
		}
	}
	for _, word := range t.relationWords() {
		counts[word] = enough
	}
	for _, d := range drafts {
		for _, token := range text.Tokenize(d.text) {
			counts[token.Text] = enough
		}
	}
	stems := map[string]int{}
	for word, n := range counts {
		stems[stemOf(word)] += n
	}
	maps.DeleteFunc(stems, func(stem string, n int) bool { return n < enough || stem == nonsense })
	return slices.Sorted(maps.Keys(stems))
}

// setForgetting hides words as often as a new question is likely to bring a new one: as often as a word was too
// rare for the vocabulary. Hiding more would teach the model to answer about things that the graph does not record.
func setForgetting(examples []*example) {
	const most, enoughWordings = 0.08, 200
	var words, unknown float32
	seen := map[uint64]bool{}
	for _, ex := range examples {
		m := ex.mark(ex.bestTarget().view)
		m.eachToken(func(_, token int) {
			words++
			unknown += flag[float32](ex.words[token].stem == rowUnknown)
		}, func(int, int32) {})
		seen[m.wording()] = true
	}
	for _, ex := range examples {
		ex.forget = min(2*unknown/max(words, 1), most) * min(float32(len(seen))/enoughWordings, 1)
	}
}

// likelyName returns the longest span that names a question's topic, or any entity if it gives no topic.
func (t *trainer) likelyName(q Question, tokens []text.Token) (name text.Mention, found bool) {
	mentions := t.names.Mentions(q.Text, tokens)
	if len(q.Topics) > 0 {
		mentions = slices.Concat(mentions, t.names.Partial(q.Text, tokens), t.names.Misspelt(q.Text, tokens, func(string) bool { return false }))
	}
	for _, m := range mentions {
		if m.End-m.Start > name.End-name.Start && (len(q.Topics) == 0 || slices.Contains(q.Topics, m.Entity)) {
			name, found = m, true
		}
	}
	return name, found
}

// learnAliases finds the words that stand for a topic which the questions do not name, as "us" may for a country:
// those that come with that topic again and again, and hardly ever without it.
func (t *trainer) learnAliases(given []Question) map[string]string {
	type use struct {
		word  string
		topic graph.Entity
	}
	questions, with, unnamed := map[string]int{}, map[use]int{}, map[use]int{}
	for _, q := range given {
		if len(q.Topics) != 1 {
			continue
		}
		tokens := text.Tokenize(q.Text)
		_, named := t.likelyName(q, tokens)
		for _, token := range tokens {
			u := use{token.Text, q.Topics[0]}
			questions[u.word]++
			with[u]++
			unnamed[u] += flag[int](!named)
		}
	}
	aliases := map[string]string{}
	for u, n := range unnamed {
		if n >= 2 && 2*n > with[u] && 10*with[u] >= 9*questions[u.word] {
			aliases[u.word] = t.graph.ID(u.topic)
		}
	}
	return aliases
}
