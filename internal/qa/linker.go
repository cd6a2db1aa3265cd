package qa

import "github.com/hoptrail/hoptrail/internal/nn"

// The linker scores an anchor in each of these roles. A view's score is the sum for its anchors, and unlinked scores 0.
const (
	roleOnly = iota
	roleFirst
	roleSecond
	roles
)

// linker scores anchors by their features and the words around them.
type linker struct {
	words          *nn.Param
	hidden, output nn.Linear
}

const (
	linkerWidth, linkerHidden = 16, 48
	linkerParts               = 6 // two words on each side, those inside, and all the others
)

func newLinker(ps *nn.Params, rows int) *linker {
	return &linker{
		words:  ps.Normal("linker.words", rows, linkerWidth, 0.1),
		hidden: nn.NewLinear(ps, "linker.hidden", linkerParts*linkerWidth+anchorFeatures, linkerHidden),
		output: nn.NewLinear(ps, "linker.output", linkerHidden, roles),
	}
}

// forward returns a row of scores for each anchor of each question, in order.
func (l *linker) forward(t *nn.Tape, b *batch, questions ...*parsed) *nn.Tensor {
	const forgetWord, forgetCase = 0.15, 0.25
	b.reset()
	n := 0
	for _, p := range questions {
		n += len(p.anchors)
	}
	features, row := t.New(n, anchorFeatures), 0
	for _, p := range questions {
		caseless := t.Training() && t.Rand.Float32() < forgetCase
		add := func(from, to, of int) {
			for i := from; i < to; i++ {
				stem := rowEnd
				if i >= 0 && i < len(p.words) {
					stem = p.words[i].stem
				}
				if t.Training() && t.Rand.Float32() < forgetWord {
					stem = rowUnknown
				}
				b.words.Add(stem, share(of))
			}
		}
		for i := range p.anchors {
			a := &p.anchors[i]
			for _, at := range [...]int{a.From - 2, a.From - 1, a.To, a.To + 1} {
				add(at, at+1, 1)
				b.words.Close()
			}
			add(a.From, a.To, a.To-a.From)
			b.words.Close()
			add(0, a.From, len(p.words))
			add(a.To, len(p.words), len(p.words))
			b.words.Close()
			copy(features.Row(row), a.features[:])
			if caseless {
				clear(features.Row(row)[:caseFeatures])
			}
			row++
		}
	}
	context := t.Reshape(t.EmbedBags(l.words, &b.words), linkerParts*linkerWidth)
	return l.output.Forward(t, l.hidden.Rectified(t, t.Concat(context, t.Affine(features, 2, 0)), 0))
}

// linking is the distribution over one question's views. The first is unlinked, unless the asker gave topics.
type linking struct {
	views []view
	logP  []float32
	p     []float32
}

// cells returns the places in a question's scores that make up a view's; -1 for none.
func (v view) cells() [2]int {
	switch {
	case v == unlinked:
		return [2]int{-1, -1}
	case v.second < 0:
		return [2]int{int(v.first)*roles + roleOnly, -1}
	}
	return [2]int{int(v.first)*roles + roleFirst, int(v.second)*roles + roleSecond}
}

// link turns a question's scores into probabilities. With onlyGiven, every name in a view is a given topic.
func (l *linking) link(t *nn.Tape, p *parsed, scores []float32, onlyGiven bool) {
	l.views = l.views[:0]
	if !onlyGiven {
		l.views = append(l.views, unlinked)
	}
	p.eachView(func(v view) {
		if !onlyGiven || p.usesOnlyGiven(v) {
			l.views = append(l.views, v)
		}
	})
	l.logP, l.p = t.Floats(len(l.views)), t.Floats(len(l.views))
	for i, v := range l.views {
		l.logP[i] = 0
		for _, cell := range v.cells() {
			if cell >= 0 {
				l.logP[i] += scores[cell]
			}
		}
	}
	total := nn.Softmax(l.p, l.logP)
	for i := range l.logP {
		l.logP[i] -= total
	}
}

func (p *parsed) usesOnlyGiven(v view) bool {
	first, second := &p.anchors[v.first], p.secondAnchor(v)
	return (first.given || first.kind != nameAnchor) && (second.given || second.kind != nameAnchor)
}

// addGradient adds that of -Σ wanted·logP to the question's scores, where wanted sums to 1.
func (l *linking) addGradient(dScores, wanted []float32) {
	for i, v := range l.views {
		for _, cell := range v.cells() {
			if cell >= 0 {
				dScores[cell] += l.p[i] - wanted[i]
			}
		}
	}
}
