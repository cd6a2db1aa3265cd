package qa

// view is a choice of the anchors that a question is about, by index.
type view struct{ first, second int8 }

// unlinked is the view in which the question names nothing that the graph has.
var unlinked = view{-1, -1}

// eachView visits the views with one anchor and with two. A value can only come second.
func (p *parsed) eachView(visit func(view)) {
	for i := range p.anchors {
		first := &p.anchors[i]
		if first.kind == valueAnchor {
			continue
		}
		visit(view{int8(i), -1})
		for j := range p.anchors {
			second := &p.anchors[j]
			namesakes := first.From == second.From && first.To == second.To && first.To > 0
			if (second.kind == valueAnchor || second.kind == nameAnchor && j > i) && !first.overlaps(second) && !namesakes {
				visit(view{int8(i), int8(j)})
			}
		}
	}
}

func (p *parsed) secondKind(v view) anchorKind {
	if v.second < 0 {
		return noAnchor
	}
	return p.anchors[v.second].kind
}

// secondAnchor returns where a second path starts.
func (p *parsed) secondAnchor(v view) *anchor {
	if v.second < 0 {
		return &p.anchors[v.first]
	}
	return &p.anchors[v.second]
}

// marked is a question with a view's spans replaced by markers. Namesakes give equal values.
type marked struct {
	*parsed
	spans [2]span
}

type span struct {
	from, to int
	marker   int32 // 0 for no span
}

func (p *parsed) mark(v view) marked {
	m := marked{parsed: p}
	for i, index := range [2]int8{v.first, v.second} {
		if index >= 0 {
			a := &p.anchors[index]
			m.spans[i] = span{a.From, a.To, [...]int32{nameAnchor: rowFirst + int32(i), valueAnchor: rowValue, photoAnchor: rowPhoto}[a.kind]}
		}
	}
	return m
}

// length counts the words and markers, with the one that ends the question.
func (m marked) length() int {
	n := len(m.words) + 1
	for _, s := range m.spans {
		if s.marker != 0 {
			n += 1 - (s.to - s.from)
		}
	}
	return n
}

// eachToken visits the words, by their index in the question, and the markers, each with its position.
func (m marked) eachToken(word func(at, token int), marker func(at int, row int32)) {
	at := 0
	for token := 0; token <= len(m.words); token++ {
		hidden := token == len(m.words)
		for _, s := range m.spans {
			if s.marker != 0 && s.from == token {
				marker(at, s.marker)
				at++
			}
			hidden = hidden || s.from <= token && token < s.to
		}
		if !hidden {
			word(at, token)
			at++
		}
	}
	marker(at, rowEnd)
}

// wording is a hash that is equal for questions that differ only in their anchors.
func (m marked) wording() (hash uint64) {
	mix := func(_ int, row int32) { hash = (hash + uint64(row) + 1) * 0x9e3779b97f4a7c15; hash ^= hash >> 29 }
	m.eachToken(func(at, token int) { mix(at, m.words[token].stem<<4^m.words[token].ending) }, mix)
	return hash
}
