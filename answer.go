package hoptrail

import (
	"errors"

	"github.com/hoptrail/hoptrail/internal/graph"
)

// ErrNoModel means that the model for a job has not been trained.
var ErrNoModel = errors.New("no trained model")

// Entity is a node of the graph.
type Entity struct {
	ID    string `json:"id"`
	Label string `json:"label"`
}

// Fact is a triple of ids, as it is stored. The labels are given where they differ from the ids.
type Fact struct {
	Head          string `json:"head"`
	Relation      string `json:"relation"`
	Tail          string `json:"tail"`
	HeadLabel     string `json:"head_label,omitempty"`
	RelationLabel string `json:"relation_label,omitempty"`
	TailLabel     string `json:"tail_label,omitempty"`
	// Inferred marks a fact that the graph lacks and the link model predicts, with this Probability.
	Inferred    bool    `json:"inferred,omitempty"`
	Probability float64 `json:"probability,omitempty"`
	// Scene marks a fact about the photo, which is not in the graph.
	Scene bool `json:"scene,omitempty"`
}

// Trail is a walk that leads to an answer. Its facts are in walking order, each as it is stored, also when it was
// walked backwards.
type Trail struct {
	Weight float64 `json:"weight"`
	Facts  []Fact  `json:"facts"`
}

// Answer is an entity or a computed value, with the evidence for it.
type Answer struct {
	// ID is empty for a computed value, which is in Label.
	ID          string  `json:"id,omitempty"`
	Label       string  `json:"label"`
	Probability float64 `json:"probability"`
	// Operation names what was computed from the trails, if anything.
	Operation string  `json:"operation,omitempty"`
	Trails    []Trail `json:"trails"`
	// Note qualifies the answer, as when no path supports a prediction.
	Note string `json:"note,omitempty"`
}

func (kb *KB) entity(e graph.Entity) Entity { return Entity{kb.graph.ID(e), kb.graph.Label(e)} }

func (kb *KB) entities(list []graph.Entity) []Entity {
	var entities []Entity
	for _, e := range list {
		entities = append(entities, kb.entity(e))
	}
	return entities
}

func (kb *KB) fact(f graph.Fact) Fact {
	return labelledFact(kb.entity(f.Head), kb.relation(f.Relation), kb.entity(f.Tail))
}

func (kb *KB) relation(r graph.Relation) Entity {
	return Entity{kb.graph.RelationID(r), kb.graph.RelationLabel(r)}
}

func labelledFact(head, relation, tail Entity) Fact {
	label := func(e Entity) string {
		if e.Label == e.ID {
			return ""
		}
		return e.Label
	}
	return Fact{
		Head: head.ID, Relation: relation.ID, Tail: tail.ID,
		HeadLabel: label(head), RelationLabel: label(relation), TailLabel: label(tail),
	}
}
