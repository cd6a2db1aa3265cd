package hoptrail

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/hoptrail/hoptrail/internal/graph"
)

// Stats describes a knowledge base.
type Stats struct {
	Entities  int `json:"entities"`
	Relations int `json:"relations"`
	Facts     int `json:"facts"`
	// Delta is Gromov's four-point hyperbolicity of the graph without directions: 0 for a tree,
	// and more the less it is like one. Unless DeltaExact, it is a lower bound found in a sample.
	Delta      float64 `json:"delta"`
	DeltaExact bool    `json:"delta_exact"`
	// Named counts the ids that were given a label or an alias.
	Named     int   `json:"named"`
	MaxDegree int   `json:"max_degree"`
	Bytes     int64 `json:"bytes"`
	// TopRelations has up to ten relations with the most facts.
	TopRelations []RelationCount `json:"top_relations"`
	// Models has the names of the model files in the folder.
	Models []string `json:"models"`
}

// RelationCount is a relation with its number of facts.
type RelationCount struct {
	ID    string `json:"id"`
	Label string `json:"label"`
	Facts int    `json:"facts"`
}

// Stats measures the graph. The work for Delta is bounded: a few seconds at ten million facts.
// The same graph always gives the same figures.
func (kb *KB) Stats() Stats {
	g := kb.graph
	s := Stats{Entities: g.NumEntities(), Relations: g.NumRelations(), Facts: g.NumFacts(), Bytes: kb.snapshot.Size, Models: []string{}}
	s.Delta, s.DeltaExact = g.Hyperbolicity()
	s.Named, s.TopRelations = g.NumNamed(), topRelations(g, 10)
	for e := range graph.Entity(g.NumEntities()) {
		s.MaxDegree = max(s.MaxDegree, g.Degree(e))
	}
	entries, _ := os.ReadDir(kb.dir)
	for _, entry := range entries {
		if name := entry.Name(); strings.HasSuffix(name, ".safetensors") {
			s.Models = append(s.Models, name)
		}
	}
	return s
}

func topRelations(g *graph.Graph, n int) []RelationCount {
	counts := make([]RelationCount, g.NumRelations())
	for r := range graph.Relation(len(counts)) {
		counts[r] = RelationCount{g.RelationID(r), g.RelationLabel(r), g.StepCount(2 * r)}
	}
	slices.SortFunc(counts, func(a, b RelationCount) int { return cmp.Or(cmp.Compare(b.Facts, a.Facts), cmp.Compare(a.ID, b.ID)) })
	return counts[:min(n, len(counts))]
}
