package qa

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/text"
)

// MaxWords is the length of the longest question.
const MaxWords = 200

// Question is what is asked.
type Question struct {
	Text string
	// Topics, if given, are the entities that the question is about.
	Topics []graph.Entity
	// Scene lists the people in the photo from left to right, at most MaxScene of them.
	Scene []graph.Entity
	// Answers are the right ones, for training and scoring: ids, names, a number, or yes or no.
	Answers []string
}

type anchorKind uint8

const (
	noAnchor anchorKind = iota
	nameAnchor
	valueAnchor
	photoAnchor
)

// anchor is something that a question may be about. Its span is empty if the question does not spell it.
type anchor struct {
	text.Mention
	kind     anchorKind
	partial  bool // the span is a part or the initials of the name
	given    bool // the asker chose it
	value    float64
	features [anchorFeatures]float32
}

func (a *anchor) loose() bool { return a.partial || a.Edits > 0 }

func (a *anchor) overlaps(b *anchor) bool { return a.From < b.To && b.From < a.To }

// parsed is a question with its words and anchors found.
type parsed struct {
	words   []word
	matches []matches
	anchors []anchor // the photo first, then by position
	scene   scene
	// forget is the share of its words to hide in training, so that the model copes with new ones.
	forget float32
}

// parse returns no anchors for a question that is too long.
func (e *Engine) parse(q Question) *parsed { return e.parseTokens(q, text.Tokenize(q.Text)) }

func (e *Engine) parseTokens(q Question, tokens []text.Token) *parsed {
	if len(tokens) > MaxWords {
		return &parsed{}
	}
	p := &parsed{words: make([]word, len(tokens)), matches: e.matcher.find(tokens), scene: newScene(e.graph, q.Scene)}
	for i, token := range tokens {
		p.words[i] = e.model.lexicon.word(token.Text)
	}
	if len(q.Scene) > 0 {
		p.anchors = append(p.anchors, anchor{kind: photoAnchor, Mention: text.Mention{Entity: photoOf(e.graph)}})
	}
	p.anchors = append(p.anchors, e.namesIn(q, tokens, p)...)
	for i, v := range text.Values(q.Text, tokens) {
		const mostValues = 4
		if span := (text.Mention{From: v.From, To: v.To, Start: tokens[v.From].Start, End: tokens[v.To-1].End}); i < mostValues {
			p.anchors = append(p.anchors, anchor{kind: valueAnchor, Mention: span, value: v.Number})
		}
	}
	slices.SortStableFunc(p.anchors, func(a, b anchor) int { return a.From - b.From })
	for i := range p.anchors {
		e.describe(q, tokens, p, &p.anchors[i])
	}
	return p
}

// namesIn returns the most promising mentions, and every given topic.
func (e *Engine) namesIn(q Question, tokens []text.Token, p *parsed) (anchors []anchor) {
	const most, mostNamesakes = 14, 5
	add := func(mentions []text.Mention, partial bool) {
		for _, m := range mentions {
			namesakes, repeated := 0, false
			for i := range anchors {
				if a := &anchors[i]; a.From == m.From && a.To == m.To {
					namesakes++
					repeated = repeated || a.Entity == m.Entity
				}
			}
			given := slices.Contains(q.Topics, m.Entity)
			unusual := p.unknownWords(m.From, m.To) > 0 // a common word is no part of a name
			if !repeated && (given || namesakes < mostNamesakes && (unusual || !partial)) {
				anchors = append(anchors, anchor{Mention: m, kind: nameAnchor, partial: partial, given: given})
			}
		}
	}
	exact := e.names.Mentions(q.Text, tokens)
	add(exact, false)
	for i, token := range tokens {
		if id, ok := e.model.Aliases[token.Text]; ok {
			if entity, ok := e.graph.Lookup(id); ok {
				add([]text.Mention{{From: i, To: i + 1, Start: token.Start, End: token.End, Entity: entity}}, false)
			}
		}
	}
	if doubtful := p.doubtfulWords(tokens, exact); len(doubtful) > 0 || len(exact) == 0 || len(q.Topics) > 0 {
		add(e.names.Misspelt(q.Text, tokens, func(word string) bool { return !slices.Contains(doubtful, word) }), false)
		add(p.standingAlone(q.Text, tokens, e.names.Partial(q.Text, tokens)), true)
	}
	promise := func(a anchor) int {
		return 1000*flag[int](a.given) + 4*p.unknownWords(a.From, a.To) + a.To - a.From + flag[int](a.Verbatim) - 3*flag[int](a.loose())
	}
	slices.SortStableFunc(anchors, func(a, b anchor) int { return promise(b) - promise(a) })
	anchors = anchors[:min(len(anchors), most)]
	for _, topic := range q.Topics[:min(len(q.Topics), most)] {
		if !slices.ContainsFunc(anchors, func(a anchor) bool { return a.Entity == topic }) {
			anchors = append(anchors, anchor{Mention: text.Mention{Entity: topic}, kind: nameAnchor, given: true})
		}
	}
	return anchors
}

// standingAlone drops the parts of names that seem to be part of another name: "Ben Franklin" is not Ben Affleck.
func (p *parsed) standingAlone(question string, tokens []text.Token, parts []text.Mention) (alone []text.Mention) {
	for _, m := range parts {
		nameFollows := p.isUnknown(m.To) && (capitalised(question, tokens, m.To) ||
			slices.ContainsFunc(parts, func(next text.Mention) bool { return next.From == m.To }))
		if m.To-m.From > 1 || !p.isUnknown(m.From-1) && !nameFollows {
			alone = append(alone, m)
		}
	}
	return alone
}

// capitalised is false for the first word, where a capital says nothing.
func capitalised(question string, tokens []text.Token, i int) bool {
	if i <= 0 || i >= len(tokens) {
		return false
	}
	first, _ := utf8.DecodeRuneInString(question[tokens[i].Start:])
	return unicode.IsUpper(first)
}

func (p *parsed) isUnknown(i int) bool {
	return i >= 0 && i < len(p.words) && p.words[i].stem < rowStems
}

func (p *parsed) unknownWords(from, to int) (n int) {
	for _, w := range p.words[from:to] {
		n += flag[int](w.stem < rowStems)
	}
	return n
}

// doubtfulWords returns those that are neither the model's nor surely in a name.
func (p *parsed) doubtfulWords(tokens []text.Token, mentions []text.Mention) (words []string) {
	for i, token := range tokens {
		if p.isUnknown(i) && !slices.ContainsFunc(mentions, func(m text.Mention) bool { return m.From <= i && i < m.To && (m.Verbatim || m.To-m.From > 1) }) {
			words = append(words, token.Text)
		}
	}
	return words
}

func flag[T int | float32 | float64](b bool) T {
	if b {
		return 1
	}
	return 0
}

// The first caseFeatures of an anchor's features depend on capitals.
const anchorFeatures, caseFeatures = 24, 5

func (e *Engine) describe(q Question, tokens []text.Token, p *parsed, a *anchor) {
	capital := func(i int) bool { return capitalised(q.Text, tokens, i) }
	var inside, insideLoose, outranked, longer bool
	for i := range p.anchors {
		b := &p.anchors[i]
		if b.kind != nameAnchor || b == a {
			continue
		}
		wider := b.To-b.From > a.To-a.From
		inside = inside || wider && !b.loose() && a.overlaps(b)
		insideLoose = insideLoose || wider && b.loose() && a.overlaps(b)
		longer = longer || wider && !b.loose()
		outranked = outranked || a.kind == nameAnchor && b.From == a.From && b.To == a.To && e.graph.Degree(b.Entity) > e.graph.Degree(a.Entity)
	}
	length, degree, relationWords := a.To-a.From, 0, 0
	if a.kind == nameAnchor {
		degree = e.graph.Degree(a.Entity)
	}
	for i := a.From; i < a.To; i++ {
		relationWords += flag[int](p.matches[i].any())
	}
	spelt, words := length > 0, float32(cmp.Or(length, 1))
	joined := spelt && (strings.HasSuffix(q.Text[:a.Start], "_") || strings.HasPrefix(q.Text[a.End:], "_"))
	scaled := func(n int) float32 { return float32(math.Log1p(float64(n))) / 2 }
	f := flag[float32]
	a.features = [anchorFeatures]float32{
		f(a.Verbatim), f(spelt && capital(a.From)), f(spelt && capital(a.From-1)), f(spelt && capital(a.To)),
		f(len(tokens) > 0 && strings.ContainsFunc(q.Text[tokens[0].End:], unicode.IsUpper)),
		f(a.kind == photoAnchor), f(a.kind == valueAnchor), f(a.partial), float32(a.Edits), f(!spelt),
		scaled(length), scaled(a.End - a.Start), scaled(degree), f(inside), f(insideLoose), f(longer), f(outranked),
		float32(p.unknownWords(a.From, a.To)) / words, float32(relationWords) / words,
		f(spelt && p.isUnknown(a.From-1)), f(spelt && p.isUnknown(a.To)), f(joined),
		scaled(p.unknownWords(0, len(tokens)) - p.unknownWords(a.From, a.To)), f(len(q.Scene) > 0),
	}
}
