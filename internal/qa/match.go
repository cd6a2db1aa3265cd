package qa

import (
	"math"
	"slices"

	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/nn"
	"github.com/hoptrail/hoptrail/internal/text"
)

// The ways in which a question's word can match a relation's name. Each has a learned gain.
const (
	sameStem    = iota // as a word in the name's last part
	sameWord           // the same, to the letter
	contextStem        // as a word in an earlier part
	wholePhrase        // the word is in the longest run that spells a name's whole last part
	matchKinds
)

type match struct {
	relation graph.Relation
	kind     uint8
	strength float32
}

// matcher lets the scorer find a relation by its name alone, with no training question about it.
type matcher struct {
	byStem  map[string][]match
	byWord  map[string][]match
	phrases map[string][]phrase // by first word
}

type phrase struct {
	words    []string
	relation graph.Relation
}

func newMatcher(relations []knownRelation) matcher {
	m := matcher{map[string][]match{}, map[string][]match{}, map[string][]phrase{}}
	for i, known := range relations {
		r := graph.Relation(i)
		add := func(index map[string][]match, key string, kind uint8, n int) {
			if list := index[key]; len(list) == 0 || list[len(list)-1].relation != r || list[len(list)-1].kind != kind {
				index[key] = append(list, match{r, kind, share(n)})
			}
		}
		for _, name := range known.Phrases {
			last, rest := splitName(name)
			if len(last) > 0 {
				m.phrases[last[0]] = append(m.phrases[last[0]], phrase{last, r})
			}
			last, rest = contentWords(last), contentWords(rest)
			for _, word := range last {
				add(m.byStem, stemOf(word), sameStem, len(last))
				add(m.byWord, word, sameWord, len(last))
			}
			for _, word := range rest {
				add(m.byStem, stemOf(word), contextStem, len(rest))
			}
		}
	}
	for stem, list := range m.byStem { // a word that many names share says little, and would cost much
		const mostSharing = 400
		for i := range list {
			list[i].strength /= 1 + 0.15*float32(math.Log(float64(len(list))))
		}
		if len(list) > mostSharing {
			delete(m.byStem, stem)
		}
	}
	return m
}

func stemOf(word string) string {
	stem, _ := text.Stem(word)
	return stem
}

// matches are those of one token, in lists that are shared where they can be.
type matches [3][]match

func (m *matches) any() bool { return len(m[0])+len(m[2]) > 0 }

func (m matcher) find(tokens []text.Token) []matches {
	found, longest := make([]matches, len(tokens)), make([]int, len(tokens))
	for i, token := range tokens {
		found[i][0], found[i][1] = m.byStem[stemOf(token.Text)], m.byWord[token.Text]
		for _, p := range m.phrases[token.Text] {
			run := tokens[i:min(i+len(p.words), len(tokens))]
			if !slices.EqualFunc(run, p.words, func(t text.Token, word string) bool { return t.Text == word }) {
				continue
			}
			for j := i; j < i+len(run); j++ {
				if len(run) > longest[j] {
					longest[j], found[j][2] = len(run), nil
				}
				if len(run) == longest[j] {
					found[j][2] = append(found[j][2], match{p.relation, wholePhrase, 1})
				}
			}
		}
	}
	return found
}

// namedSteps counts the steps of a reading's first path whose whole names the question spells, each in a place of its own.
func (m marked) namedSteps(r *reading) (named int) {
	path := r.path()
	last := graph.Relation(-1)
	m.eachToken(func(_, token int) {
		spells := func(relation graph.Relation) bool {
			return slices.ContainsFunc(m.matches[token][2], func(m match) bool { return m.relation == relation })
		}
		if spells(last) { // a further word of the same name
			return
		}
		last = -1
		if i := slices.IndexFunc(path, func(step graph.Step) bool { return spells(step / 2) }); i >= 0 {
			named, last, path = named+1, path[i]/2, slices.Delete(path, i, i+1)
		}
	}, func(int, int32) { last = -1 })
	return named
}

// matchBonus adds to each step's score the matches of the words that the slot attends to.
type matchBonus struct {
	scores, attention, gains *nn.Tensor
	views                    []marked
	slots                    int
}

func (op *matchBonus) each(visit func(row, attention int, m match)) {
	offset, stepSlots := 0, op.slots-slotKey
	for v, view := range op.views {
		n := view.length()
		view.eachToken(func(at, token int) {
			for _, list := range view.matches[token] {
				for _, m := range list {
					for slot := range stepSlots {
						visit(v*stepSlots+slot, offset+(slotKey+slot)*n+at, m)
					}
				}
			}
		}, func(int, int32) {})
		offset += op.slots * n
	}
}

func (op matchBonus) forward(t *nn.Tape) *nn.Tensor {
	y := t.New(op.scores.Rows, op.scores.Cols)
	copy(y.Data, op.scores.Data)
	op.each(func(row, attention int, m match) {
		bonus, pair := op.attention.Data[attention]*m.strength*op.gains.Data[m.kind], y.Data[row*y.Cols+1+2*int(m.relation):]
		pair[0] += bonus
		pair[1] += bonus
	})
	return nn.Record(t, y, op)
}

func (op *matchBonus) Backward(t *nn.Tape, _, dy *nn.Tensor) {
	t.AddGrad(op.scores, dy.Data)
	dAttention, dGains := t.Grad(op.attention).Data, t.Grad(op.gains).Data
	op.each(func(row, attention int, m match) {
		pair := dy.Data[row*dy.Cols+1+2*int(m.relation):]
		d := (pair[0] + pair[1]) * m.strength
		dAttention[attention] += d * op.gains.Data[m.kind]
		dGains[m.kind] += d * op.attention.Data[attention]
	})
}
