package hypermr

import "github.com/hoptrail/hoptrail/internal/nn"

// StartAsCopier sets the first weights so that the network carries a part of each knowledge hyperedge, its columns
// from first on, to both halves of its output. What is left to learn is which hyperedge to attend to. From random
// weights it learns the training answers by heart instead, and takes many times the steps.
func (n *Network) StartAsCopier(first, columns int) {
	const carried, attended = 1.5, 0.04 // attention reads normalised rows, which are far longer
	n.knowledge.Weight.AddDiagonal(first, columns, carried)
	for _, s := range n.stages {
		for _, e := range s.questionToKnowledge {
			clear(e.value.Weight.Data)
			e.value.Weight.AddDiagonal(0, e.value.Weight.Rows, 1)
			e.join.Weight.AddDiagonal(0, columns, attended)
		}
	}
}

// Hasten gives the layers learning rates that suit a run of hundreds of steps, as multiples of the optimiser's.
// Layers that write to the hyperedges are slow, lest they drown what those hold; layers that choose are fast.
func (n *Network) Hasten() {
	const input, choosing, writing, curvature = 10, 20, 0.5, 100
	nn.Linear(n.question).SetRate(input)
	nn.Linear(n.knowledge).SetRate(input)
	for _, space := range n.spaces {
		if n.curvature != Fixed {
			space.SetRate(curvature)
		}
	}
	for _, s := range n.stages {
		for _, b := range []block{s.questionToKnowledge, s.knowledgeToQuestion, s.questionSelf, s.knowledgeSelf} {
			for _, e := range b {
				e.query.SetRate(choosing)
				e.key.SetRate(choosing)
				e.expand.SetRate(choosing)
				e.join.SetRate(writing)
				e.contract.SetRate(writing)
			}
		}
	}
}
