package text

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hoptrail/hoptrail/internal/flat"
	"github.com/hoptrail/hoptrail/internal/graph"
)

// maxNamesakes is the most entities reported for one span: the best connected.
const maxNamesakes = 64

// Mention is a span of a question that names an entity.
type Mention struct {
	// From and To bound the span's tokens. They are equal for a name of punctuation only,
	// which lies before token From.
	From, To int
	// Start and End bound its bytes, with the name's own outer punctuation if it is verbatim.
	Start, End int
	Entity     graph.Entity
	// Verbatim says that the bytes are the name itself, but for underscores in place of spaces.
	Verbatim bool
	// Edits counts the typos in the span.
	Edits int
}

// Mentions returns every span of the question that names an entity, nested and overlapping ones
// too, by start and then by length. Among namesakes the verbatim come first, the longer before
// the shorter, and then the better connected. tokens must be Tokenize(question).
func (ix *Index) Mentions(question string, tokens []Token) []Mention {
	var found []Mention
	var buffer [256]byte
	joined, start := flat.String(appendKey(buffer[:0], tokens)), 0
	for from := range len(tokens) + 1 {
		found = ix.appendSymbols(found, question, tokens, from)
		end := start - 1
		for to := from + 1; to <= min(len(tokens), from+maxNameTokens); to++ {
			end += 1 + len(tokens[to-1].Text)
			if entities := ix.names.find(joined[start:end]); len(entities) > 0 {
				span := Mention{From: from, To: to, Start: tokens[from].Start, End: tokens[to-1].End}
				found = ix.appendNamesakes(found, question, tokens[from:to], span, entities)
			}
		}
		if from < len(tokens) {
			start += len(tokens[from].Text) + 1
		}
	}
	return found
}

// appendNamesakes appends span once for each entity. Entities that only have it as the loose
// form of a name are left out when another has it as a name.
func (ix *Index) appendNamesakes(dst []Mention, question string, words []Token, span Mention, entities []graph.Entity) []Mention {
	entities = entities[:min(len(entities), maxNamesakes)]
	first := len(dst)
	for _, e := range entities {
		if m, ok := ix.match(question, words, span, e); ok {
			dst = append(dst, m)
		}
	}
	if len(dst) == first {
		for _, span.Entity = range entities {
			dst = append(dst, span)
		}
	}
	slices.SortStableFunc(dst[first:], func(a, b Mention) int { return cmp.Compare(b.verbatimSize(), a.verbatimSize()) })
	return dst
}

func (m Mention) verbatimSize() int {
	if !m.Verbatim {
		return 0
	}
	return m.End - m.Start
}

// match returns span as a mention of e, and whether one of e's names has just these words.
func (ix *Index) match(question string, words []Token, span Mention, e graph.Entity) (best Mention, ok bool) {
	var names [4]string
	var buffer [8]Token
	span.Entity = e
	best = span
	for _, name := range ix.appendNames(names[:0], e, true) {
		own := appendTokens(buffer[:0], name)
		if !slices.EqualFunc(own, words, func(a, b Token) bool { return a.Text == b.Text }) {
			continue
		}
		ok = true
		start := span.Start - own[0].Start
		if end := start + len(name); start >= 0 && end <= len(question) && len(name) > best.verbatimSize() && sameBytes(question[start:end], name) {
			best.Verbatim, best.Start, best.End = true, start, end
		}
	}
	return best, ok
}

// sameBytes compares two strings of one length, taking underscores for spaces.
func sameBytes(a, b string) bool {
	blank := func(c byte) bool { return c == ' ' || c == '_' }
	for i := range len(a) {
		if a[i] != b[i] && (!blank(a[i]) || !blank(b[i])) {
			return false
		}
	}
	return true
}

// appendSymbols appends the names of punctuation only, such as "!!!", that stand before token at.
func (ix *Index) appendSymbols(dst []Mention, question string, tokens []Token, at int) []Mention {
	start, end := 0, len(question)
	if at < len(tokens) {
		end = tokens[at].Start
	} else if rest := strings.TrimSpace(question); len(tokens) > 0 && strings.HasSuffix(rest, "?") {
		end = strings.LastIndexByte(question, '?') // it ends the question and names nothing
	}
	if at > 0 {
		// Punctuation that touches a word belongs to that word.
		start = tokens[at-1].End
		space := strings.IndexByte(question[start:end], ' ')
		if space < 0 {
			return dst
		}
		start += space
	}
	if at < len(tokens) && tokens[at].Text != Possessive {
		end = start + max(0, strings.LastIndexByte(question[start:end], ' '))
	}
	gap := strings.TrimSpace(question[start:end])
	if gap == "" {
		return dst
	}
	start += strings.Index(question[start:end], gap)
	entities := ix.names.find(symbolKey(gap))
	for _, e := range entities[:min(len(entities), maxNamesakes)] {
		dst = append(dst, Mention{From: at, To: at, Start: start, End: start + len(gap), Entity: e, Verbatim: true})
	}
	return dst
}

// Named returns the entities that the whole of name stands for: the one with that id, if any,
// else those whose name it is verbatim, else those whose name it is once folded.
func (ix *Index) Named(name string) []graph.Entity {
	if e, ok := ix.graph.Lookup(name); ok {
		return []graph.Entity{e}
	}
	name = strings.TrimSpace(name)
	tokens := Tokenize(name)
	if len(tokens) == 0 {
		return slices.Clone(ix.names.find(symbolKey(name)))
	}
	span := Mention{To: len(tokens), Start: tokens[0].Start, End: tokens[len(tokens)-1].End}
	found := ix.appendNamesakes(nil, name, tokens, span, ix.names.find(string(appendKey(nil, tokens))))
	var entities []graph.Entity
	for _, m := range found {
		if found[0].verbatimSize() < len(name) || m.verbatimSize() == len(name) {
			entities = append(entities, m.Entity)
		}
	}
	return entities
}
