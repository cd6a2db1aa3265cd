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
	e := &Embedding{Kind: kind, Entities: ps.Normal("memory.entities", entities, width, 0.01)}
	if kind == RotatE {
		e.Steps = ps.Normal("memory.steps", steps, width/2, 0.3)
		e.Steps.Rate = 2 // angles have further to go than coordinates
	} else {
		e.Steps = ps.Normal("memory.steps", steps, width, 0.01)
	}
	return e
}

// Distance reports whether answers are scored by their distance from a query's vector, not their product with it.
func (e *Embedding) Distance() bool { return e.Kind != ComplEx }

// Aim returns the vector that each query's answers should match.
func (e *Embedding) Aim(t *nn.Tape, q Queries) *nn.Tensor {
	distinct, of := runs(t, q.Steps)
	return e.move(t, t.Embed(e.Entities, q.Sources), t.Gather(e.moves(t, distinct), of))
}

// moves returns what each of the steps adds to a vector, or multiplies it by.
func (e *Embedding) moves(t *nn.Tape, steps []int32) *nn.Tensor {
	if e.Kind == RotatE {
		return t.Rotation(t.Embed(e.Steps, steps))
	}
	return t.Embed(e.Steps, steps)
}

func (e *Embedding) move(t *nn.Tape, vectors, moves *nn.Tensor) *nn.Tensor {
	if e.Kind == TransE {
		return t.Add(vectors, moves)
	}
	return t.ComplexMul(vectors, moves)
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
