// Package hypermr is the hyperbolic hypergraph reasoning network of HyperMR. Question and knowledge hyperedges
// attend to each other in stages, and each stage ends in a space with a curvature of its own.
package hypermr

import (
	"fmt"

	"github.com/hoptrail/hoptrail/internal/manifold"
	"github.com/hoptrail/hoptrail/internal/nn"
)

// Curvature says which curvatures are trained.
type Curvature string

// All curvatures start at 1.
const (
	Fixed    Curvature = "fixed"
	Shared   Curvature = "shared"
	PerStage Curvature = "stages"
)

// Config gives the network's sizes.
type Config struct {
	Width     int               `json:"width"`
	Heads     int               `json:"heads"`
	Stages    int               `json:"stages"`
	Depth     int               `json:"depth"` // encoder layers in each of a stage's four blocks
	Feed      int               `json:"feed"`  // width of the feed-forward layers, as a multiple of Width
	Dropout   float32           `json:"dropout"`
	Geometry  manifold.Geometry `json:"geometry"`
	Curvature Curvature         `json:"curvature"`
}

// Hyperedges holds one row for each hyperedge, and one sequence for each question.
type Hyperedges struct {
	Rows     *nn.Tensor
	Segments nn.Segments
}

// Network reads a question's hyperedges together with those of the knowledge around it.
type Network struct {
	question, knowledge manifold.Linear
	stages              []stage
	spaces              []manifold.Space // before each stage, and after the last
	curvature           Curvature
}

// New returns a network for hyperedges of the given widths.
func New(ps *nn.Params, config Config, questionWidth, knowledgeWidth int) *Network {
	n := &Network{
		question:  manifold.Linear(nn.NewLinear(ps, "hypermr.question", questionWidth, config.Width)),
		knowledge: manifold.Linear(nn.NewLinear(ps, "hypermr.knowledge", knowledgeWidth, config.Width)),
		curvature: config.Curvature,
		spaces:    []manifold.Space{manifold.New(ps, "hypermr.curvature0", config.Geometry, 1)},
	}
	if config.Curvature == Fixed {
		n.spaces[0].SetRate(0)
	}
	for i := 1; i <= config.Stages; i++ {
		space := n.spaces[0]
		if config.Curvature == PerStage {
			space = manifold.New(ps, fmt.Sprint("hypermr.curvature", i), config.Geometry, 1)
		}
		n.stages, n.spaces = append(n.stages, newStage(ps, fmt.Sprint("hypermr.stage", i), config)), append(n.spaces, space)
	}
	return n
}

// Curvatures returns the curvature before each stage and after the last.
func (n *Network) Curvatures() []float64 {
	values := make([]float64, len(n.spaces))
	for i, space := range n.spaces {
		values[i] = space.Curvature()
	}
	return values
}

// Output is in the tangent space of the last stage.
type Output struct {
	// Joint has a row for each question: its pooled question hyperedges, then its pooled knowledge hyperedges.
	Joint *nn.Tensor
	// Knowledge has a row for each knowledge hyperedge.
	Knowledge *nn.Tensor
}

// Forward takes Euclidean rows. If watch is not nil, it gets each stage's attention from the knowledge hyperedges
// to the question's, laid out as by nn.Attention.Weights.
func (n *Network) Forward(t *nn.Tape, question, knowledge Hyperedges, watch func(weights *nn.Tensor)) Output {
	q, k, space := question, knowledge, n.spaces[0]
	q.Rows = n.question.Forward(t, space, space.Exp(t, q.Rows))
	k.Rows = n.knowledge.Forward(t, space, space.Exp(t, k.Rows))
	for i, s := range n.stages {
		q.Rows, k.Rows = space.Log(t, q.Rows), space.Log(t, k.Rows)
		q, k = s.forward(t, q, k, watch)
		space = n.spaces[i+1]
		q.Rows, k.Rows = space.Exp(t, t.Relu(q.Rows)), space.Exp(t, t.Relu(k.Rows))
	}
	pool := func(h Hyperedges) *nn.Tensor { return space.Log(t, t.Mean(h.Rows, h.Segments)) }
	return Output{t.Concat(pool(q), pool(k)), space.Log(t, k.Rows)}
}
