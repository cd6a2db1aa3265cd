package hypermr

import (
	"fmt"

	"github.com/hoptrail/hoptrail/internal/nn"
)

// stage is co-attention both ways, then self-attention on each side.
type stage struct{ questionToKnowledge, knowledgeToQuestion, questionSelf, knowledgeSelf block }

func newStage(ps *nn.Params, name string, config Config) stage {
	build := func(part string) (b block) {
		for i := range config.Depth {
			b = append(b, newEncoder(ps, fmt.Sprint(name, part, i), config))
		}
		return b
	}
	return stage{build(".qk"), build(".kq"), build(".qq"), build(".kk")}
}

func (s stage) forward(t *nn.Tape, q, k Hyperedges, watch func(*nn.Tensor)) (Hyperedges, Hyperedges) {
	guidedQ, _ := s.questionToKnowledge.forward(t, q, k)
	guidedK, weights := s.knowledgeToQuestion.forward(t, k, q)
	if watch != nil {
		watch(weights)
	}
	q, _ = s.questionSelf.forward(t, guidedQ, Hyperedges{})
	k, _ = s.knowledgeSelf.forward(t, guidedK, Hyperedges{})
	return q, k
}

type block []encoder

// forward lets x attend to source, or to itself if source is empty. It also returns the last layer's attention.
func (b block) forward(t *nn.Tape, x, source Hyperedges) (_ Hyperedges, weights *nn.Tensor) {
	for i := range b {
		x.Rows, weights = b[i].forward(t, x, source)
	}
	return x, weights
}

// encoder is a transformer layer that normalises first.
type encoder struct {
	norm, feedNorm          nn.LayerNorm
	query, key, value, join nn.Linear
	expand, contract        nn.Linear
	heads                   int
	dropout                 float32
}

func newEncoder(ps *nn.Params, name string, c Config) encoder {
	square := func(part string) nn.Linear { return nn.NewLinear(ps, name+part, c.Width, c.Width) }
	// Small branches leave a deep stack near the identity at first, which trains far sooner.
	branch := func(part string, in int) nn.Linear {
		return nn.NewScaledLinear(ps, name+part, in, c.Width, 0.5/float64(c.Width))
	}
	return encoder{
		norm: nn.NewLayerNorm(ps, name+".norm", c.Width), feedNorm: nn.NewLayerNorm(ps, name+".feed_norm", c.Width),
		query: square(".query"), key: square(".key"), value: square(".value"), join: branch(".join", c.Width),
		expand: nn.NewLinear(ps, name+".expand", c.Width, c.Feed*c.Width), contract: branch(".contract", c.Feed*c.Width),
		heads: c.Heads, dropout: c.Dropout,
	}
}

func (e *encoder) forward(t *nn.Tape, x, source Hyperedges) (y, weights *nn.Tensor) {
	normed := e.norm.Forward(t, x.Rows)
	if source.Rows == nil {
		source = Hyperedges{normed, x.Segments}
	} else {
		source.Rows = e.norm.Forward(t, source.Rows)
	}
	attention := nn.Attention{Queries: x.Segments, Keys: source.Segments, Heads: e.heads}
	weights = attention.Weights(t, e.query.Forward(t, normed), e.key.Forward(t, source.Rows))
	read := attention.Mix(t, t.Dropout(weights, e.dropout), e.value.Forward(t, source.Rows))
	y = e.join.Residual(t, x.Rows, read, e.dropout)
	hidden := e.expand.Rectified(t, e.feedNorm.Forward(t, y), e.dropout)
	return e.contract.Residual(t, y, hidden, e.dropout), weights
}
