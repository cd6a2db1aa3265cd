package hmn

import "github.com/hoptrail/hoptrail/internal/nn"

// The embedding models that can start a network, or be scored alone.
const (
	TransE  = "transe"  // -|source + step - answer|²/2
	RotatE  = "rotate"  // -|source ⊙ step - answer|²/2, for steps of modulus 1
	ComplEx = "complex" // the real part of source ⊙ step · the conjugate of answer
)

// Embedding has a vector for each entity and step, and scores an answer by them alone.
type Embedding struct {
	Kind            string
	Entities, Steps *nn.Param
}

// NewEmbedding adds the weights of an embedding model, whose width must be even.
func NewEmbedding(ps *nn.Params, kind string, entities, steps, width int) *Embedding {
	e := &Embedding{Kind: kind, Entities: ps.Normal("memory.entities", entities, width, Knob("EINIT", 0.01))}
	if kind == RotatE {
		e.Steps = ps.Normal("memory.steps", steps, width/2, Knob("RINIT", 1))
	} else {
		e.Steps = ps.Normal("memory.steps", steps, width, Knob("RINIT", 0.1))
	}
	return e
}

// Distance reports whether answers are scored by their distance from a query's vector, not their product with it.
func (e *Embedding) Distance() bool { return e.Kind != ComplEx }

// Aim returns the vector that each query's answers should match.
func (e *Embedding) Aim(t *nn.Tape, q Queries) *nn.Tensor {
	return e.move(t, t.Embed(e.Entities, q.Sources), q.Steps)
}

// move takes each of the vectors along its step.
func (e *Embedding) move(t *nn.Tape, vectors *nn.Tensor, steps []int32) *nn.Tensor {
	switch e.Kind {
	case TransE:
		return t.Add(vectors, t.Embed(e.Steps, steps))
	case RotatE:
		distinct, of := runs(t, steps) // sines are slow, and queries come in runs of one step
		return t.ComplexMul(vectors, t.Gather(t.Rotation(t.Embed(e.Steps, distinct)), of))
	}
	return t.ComplexMul(vectors, t.Embed(e.Steps, steps))
}

// runs returns values without consecutive repeats, and where each value went.
func runs(t *nn.Tape, values []int32) (distinct, of []int32) {
	distinct, of = t.Ints(len(values))[:0], t.Ints(len(values))
	for i, value := range values {
		if i == 0 || value != values[i-1] {
			distinct = append(distinct, value)
		}
		of[i] = int32(len(distinct) - 1)
	}
	return distinct, of
}

// Penalty is the N3 loss of the vectors in the queries.
func (e *Embedding) Penalty(t *nn.Tape, q Queries, weight float32) float64 {
	loss := t.N3(e.Entities, q.Sources, weight) + t.N3(e.Entities, q.Answers, weight)
	if e.Kind == ComplEx {
		loss += t.N3(e.Steps, q.Steps, weight)
	}
	return loss
}
