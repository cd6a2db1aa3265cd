package qa

import (
	"math"

	"github.com/hoptrail/hoptrail/internal/hypermr"
	"github.com/hoptrail/hoptrail/internal/nn"
)

// ranker is the HyperMR network as a judge of the candidates that the beam found. It reads the question's 3-grams
// and one hyperedge for each candidate: its form, its steps, and what kind of result they gave.
type ranker struct {
	slots          int
	forms          *nn.Param
	network        *hypermr.Network
	pooled, output nn.Linear
}

const formWidth, resultFeatures = 12, 4

func newRanker(ps *nn.Params, m *meta) *ranker {
	slots, width := slotHop+m.Hops, m.Network.Width
	return &ranker{
		slots:   slots,
		forms:   ps.Normal("ranker.forms", m.Forms, formWidth, 0.2),
		network: hypermr.New(ps, m.Network, 3*m.Width, (slots-slotKey)*m.Width+formWidth+resultFeatures),
		pooled:  nn.NewLinear(ps, "ranker.pooled", 2*width, width),
		output:  nn.NewScaledLinear(ps, "ranker.output", width, 1, 0), // at first it changes nothing
	}
}

// forward returns a column with a term to add to the score of each candidate, question after question.
func (r *ranker) forward(t *nn.Tape, s *scores, vectors *steps, watch func(*nn.Tensor), questions ...[]*candidate) *nn.Tensor {
	var grams, choices, formRows, owners []int32
	var features []float32
	question, knowledge := hypermr.Hyperedges{Segments: nn.Segments{0}}, hypermr.Hyperedges{Segments: nn.Segments{0}}
	for i, candidates := range questions {
		first, n := s.segments.Span(candidates[0].scored)
		grams = trigrams(grams, first, n)
		for _, c := range candidates {
			choices, formRows, owners = append(choices, c.reading[slotKey:r.slots]...), append(formRows, c.reading[slotForm]), append(owners, int32(i))
			features = append(features, float32(math.Log1p(float64(len(c.members))))/3, flag[float32](len(c.members) == 1),
				flag[float32](contains(c.members, c.anchors[c.view.first].Entity)), max(c.logP, -10)/10)
		}
		question.Segments, knowledge.Segments = append(question.Segments, len(grams)/3), append(knowledge.Segments, len(owners))
	}
	const intoBall = 0.25 // keeps the rows clear of the ball's edge
	question.Rows = t.Affine(t.Reshape(t.Gather(s.words, grams), 3*s.words.Cols), intoBall, 0)
	paths := t.Reshape(t.Gather(vectors.rows, choices), (r.slots-slotKey)*vectors.rows.Cols)
	knowledge.Rows = t.Affine(t.Concat(paths, t.Concat(t.Embed(r.forms, formRows), t.Wrap(len(owners), resultFeatures, features))), intoBall, 0)
	out := r.network.Forward(t, question, knowledge, watch)
	return r.output.Forward(t, t.Mul(out.Knowledge, t.Gather(r.pooled.Forward(t, out.Joint), owners)))
}
