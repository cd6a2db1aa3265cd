package qa

import (
	"math"

	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/train"
)

// Footprint estimates what [Train] will hold. docs/scale.md compares it with measured peaks.
func Footprint(g *graph.Graph, t Training) train.Footprint {
	const (
		examples, question, relation = 180e6, 4e3, 70e3 // the composed ones; a given one; its grammar and sampled facts
		stepScores                   = 20e3             // in a batch
	)
	entities, relations, questions := float64(g.NumEntities()), float64(g.NumRelations()), float64(len(t.Questions)+len(t.Valid))
	f := train.Footprint{
		Weights:   4 * float64(t.Config.Width) * 3 * relations,
		Shared:    examples + question*questions + relation*relations + 8*float64(len(t.Vectors.Words)*t.Vectors.Width),
		PerWorker: 16*entities + stepScores*relations,
	}
	if t.Config.Decoder == "" {
		return f
	}
	// The paper's model has a vector for each entity that a question's walks meet, and an output for each answer.
	const chunk, walk = 32, 250e3
	walks, answers := min(math.Pow(float64(g.NumFacts())/entities, float64(t.Config.Hops)), mostHyperedges), 0.0
	for _, q := range t.Questions {
		answers += float64(len(q.Answers))
	}
	f.Weights += 4 * float64(t.Config.Width) * (min(questions*walks, entities) + 2*min(answers/2, entities)) // half are repeats
	f.PerWorker += walk * walks * min(chunk, paperBatch/float64(t.Workers()))
	return f
}
