package qa

import "github.com/hoptrail/hoptrail/internal/nn"

// scorer reads a marked question and gives a distribution for each slot of a reading. Each slot attends to the
// words with a query of its own.
type scorer struct {
	slots            int
	lexicon          *lexicon
	words, own       *nn.Param // own: a vector for stop and for each step
	projection       *nn.Param // of pretrained vectors, if there are any
	layers           [2]nn.BiGRU
	queries, offsets *nn.Param
	heads            [slotKey]nn.Linear // for the slots that do not choose steps
	gains            *nn.Param
}

func newScorer(ps *nn.Params, m *meta, l *lexicon) *scorer {
	width, slots := m.Width, slotHop+m.Hops
	s := &scorer{
		slots: slots, lexicon: l,
		words:   ps.Normal("scorer.words", l.rows(), width, 0.2),
		own:     ps.Normal("scorer.steps", 1+2*len(m.Relations), width, 0.05),
		layers:  [2]nn.BiGRU{nn.NewBiGRU(ps, "scorer.gru1", width, 2*width), nn.NewBiGRU(ps, "scorer.gru2", 2*width, width)},
		queries: ps.Normal("scorer.queries", slots, width, 1),
		offsets: ps.Normal("scorer.offsets", slots, width, 0.05),
		heads: [slotKey]nn.Linear{
			slotForm:     nn.NewLinear(ps, "scorer.form", width, m.Forms),
			slotReturn:   nn.NewLinear(ps, "scorer.return", width, 2),
			slotConstant: nn.NewLinear(ps, "scorer.constant", width, max(len(m.Constants), 1)),
		},
		gains: ps.Constant("scorer.gains", 1, matchKinds, 2),
	}
	s.queries.Rate, s.gains.Rate = 4, 4
	if l.vectorWidth() > 0 {
		s.projection = ps.Normal("scorer.projection", l.vectorWidth(), width, 0.2)
	}
	return s
}

// embed sums rows of the word table and projected pretrained vectors.
func (s *scorer) embed(t *nn.Tape, words, vectors *nn.Bags) *nn.Tensor {
	x := t.EmbedBags(s.words, words)
	if s.projection == nil {
		return x
	}
	return t.Add(x, t.MatMul(s.lexicon.sumVectors(t, vectors), t.Use(s.projection)))
}

// steps holds the vectors of stop and of each step, as rows and as columns.
type steps struct{ rows, columns *nn.Tensor }

func (s *scorer) steps(t *nn.Tape, e *Engine) *steps {
	rows := t.Add(t.Embed(s.own, e.ownRows), s.embed(t, &e.stepWords, &e.stepVectors))
	return &steps{rows, t.Transpose(rows)}
}

// scores holds log probabilities for a batch of views.
type scores struct {
	heads [slotKey]*nn.Tensor // a row for each view
	steps *nn.Tensor          // a row for each view and step slot
	// words has the views' tokens, by segments.
	words    *nn.Tensor
	segments nn.Segments
}

// slot returns the log probabilities of a view's choices.
func (s *scores) slot(view, slot int) []float32 {
	if slot < slotKey {
		return s.heads[slot].Row(view)
	}
	return s.steps.Row(view*s.steps.Rows/s.heads[0].Rows + slot - slotKey)
}

// grad returns the gradients, laid out like the scores.
func (s *scores) grad(t *nn.Tape) (d scores) {
	for i, head := range s.heads {
		d.heads[i] = t.Grad(head)
	}
	d.steps = t.Grad(s.steps)
	return d
}

func (s *scorer) forward(t *nn.Tape, b *batch, vectors *steps, views []marked) scores {
	const dropout = 0.1
	b.reset()
	for _, view := range views {
		b.addTokens(t, view)
		b.segments[0], b.segments[1] = append(b.segments[0], b.words.Len()), append(b.segments[1], len(b.segments[1])*s.slots)
	}
	out := scores{words: s.embed(t, &b.words, &b.vectors), segments: b.segments[0]}
	states := out.words
	for _, layer := range s.layers {
		states = layer.Forward(t, t.Dropout(states, dropout), out.segments)
	}

	slots := slotRows(t, len(views), 0, s.slots, 0)
	attention := nn.Attention{Queries: b.segments[1], Keys: out.segments, Heads: 1}
	weights := attention.Weights(t, t.Affine(t.Embed(s.queries, slots), 2, 0), states)
	read := t.Add(attention.Mix(t, weights, t.Add(out.words, states)), t.Embed(s.offsets, slots))
	for slot, head := range s.heads {
		out.heads[slot] = t.LogSoftmax(head.Forward(t, t.Gather(read, slotRows(t, len(views), slot, slot+1, s.slots))))
	}
	byVector := t.MatMul(t.Gather(read, slotRows(t, len(views), slotKey, s.slots, s.slots)), vectors.columns)
	out.steps = t.LogSoftmax(matchBonus{byVector, weights, t.Use(s.gains), views, s.slots}.forward(t))
	return out
}

// slotRows lists the slots from..to of each view, where each view has stride rows.
func slotRows(t *nn.Tape, views, from, to, stride int) []int32 {
	rows := t.Ints(views * (to - from))[:0]
	for view := range views {
		for slot := from; slot < to; slot++ {
			rows = append(rows, int32(view*stride+slot))
		}
	}
	return rows
}

// addTokens adds a bag for each token.
func (b *batch) addTokens(t *nn.Tape, view marked) {
	end := func(_ int, row int32) {
		b.words.Add(row, 1)
		b.words.Close()
		b.vectors.Close()
	}
	view.eachToken(func(at, token int) {
		w := view.words[token]
		if t.Training() && t.Rand.Float32() < view.forget {
			w.stem = rowUnknown
		}
		if view.matches[token].any() {
			b.words.Add(rowRelationWord, 1)
		}
		if w.vector >= 0 {
			b.vectors.Add(w.vector, 1)
		}
		b.words.Add(w.ending, 0.5)
		end(at, w.stem)
	}, end)
}

// trigrams returns the hyperedges of one view's question: each three neighbouring rows of words, side by side.
func trigrams(rows []int32, first, n int) []int32 {
	for i := range max(n-2, 1) {
		for j := i; j < i+3; j++ {
			if j < n {
				rows = append(rows, int32(first+j))
			} else {
				rows = append(rows, -1)
			}
		}
	}
	return rows
}
