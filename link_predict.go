package hoptrail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/link"
	"github.com/hoptrail/hoptrail/internal/text"
)

// ErrBadQuery means that a [LinkQuery] does not have a relation and exactly one end.
var ErrBadQuery = errors.New("a query needs a relation, and either a head or a tail")

// LinkQuery is a fact with one end left empty. Each part is an id, or a name that only one has.
type LinkQuery struct {
	Head     string `json:"head,omitempty"`
	Relation string `json:"relation"`
	Tail     string `json:"tail,omitempty"`
}

// Check returns [ErrBadQuery] unless q has a relation and exactly one end.
func (q LinkQuery) Check() error {
	if q.Relation == "" || (q.Head == "") == (q.Tail == "") {
		return ErrBadQuery
	}
	return nil
}

// The defaults of [PredictOptions].
const (
	DefaultPredictTop    = 10
	DefaultPredictTrails = 2
)

// PredictOptions are the settings of [KB.Predict]. The zero value is ready for use.
type PredictOptions struct {
	// Top is the most answers, and Trails the most trails for each. A negative Trails asks for none.
	Top, Trails int
	// Model is the path of a model to use in place of the knowledge base's own.
	Model string
	// Explain adds what the memory network attended to.
	Explain bool
}

type (
	// MemoryLayer is what a query attended to in one layer of the memory network.
	MemoryLayer = link.MemoryLayer
	// MemorySlot is one slot or cluster in a [MemoryLayer].
	MemorySlot = link.MemorySlot
)

// Prediction ranks the entities that may complete a query.
type Prediction struct {
	// Linked has the entity that the query named, and Relation its relation.
	Linked   []Named `json:"linked"`
	Relation Entity  `json:"relation,omitzero"`
	// Answers has the likeliest first. A probability is the chance that the fact is true, given that
	// the graph is missing some answer to the query.
	Answers []Answer `json:"answers"`
	// Reason says why there are no answers. Suggestions has near matches for a name that was not found.
	Reason      string        `json:"reason,omitempty"`
	Suggestions []Entity      `json:"suggestions,omitempty"`
	Memory      []MemoryLayer `json:"memory,omitempty"`
}

// Named is an entity with the text that it was named by.
type Named struct {
	Entity
	Text string `json:"text"`
}

// Predict ranks the answers to a query that the graph does not have yet. A query that cannot be
// answered, as when a name is unknown, is no error: it gets a Reason.
func (kb *KB) Predict(ctx context.Context, q LinkQuery, o PredictOptions) (Prediction, error) {
	if err := q.Check(); err != nil {
		return Prediction{}, err
	}
	predictions, err := kb.PredictBatch(ctx, []LinkQuery{q}, o)
	if err != nil {
		return Prediction{}, err
	}
	return predictions[0], nil
}

// PredictBatch is Predict for many queries at once, on all cores. A malformed query gets a Reason too.
func (kb *KB) PredictBatch(ctx context.Context, queries []LinkQuery, o PredictOptions) ([]Prediction, error) {
	if o.Top < 0 {
		return nil, errors.New("the number of answers cannot be negative")
	}
	model, err := kb.linkModel(o.Model)
	if err != nil {
		return nil, err
	}
	predictions := make([]Prediction, len(queries))
	var resolved []link.Query
	var into []*Prediction
	for i, q := range queries {
		p := &predictions[i]
		p.Linked, p.Answers = []Named{}, []Answer{}
		if query, ok := kb.resolveQuery(q, p); ok {
			resolved, into = append(resolved, query), append(into, p)
		}
	}
	results, err := model.PredictAll(ctx, resolved, cmp.Or(o.Top, DefaultPredictTop), cmp.Or(o.Trails, DefaultPredictTrails))
	if err != nil {
		return nil, err
	}
	for i, p := range into {
		p.Reason = noPredictionReason(results[i])
		p.Answers = slices.Grow(p.Answers, len(results[i].Predictions))
		for _, predicted := range results[i].Predictions {
			p.Answers = append(p.Answers, kb.predictedAnswer(predicted, o.Trails >= 0, model.HasWalker()))
		}
		if o.Explain {
			p.Memory = model.Explain(resolved[i])
		}
	}
	return predictions, nil
}

func noPredictionReason(r link.Result) string {
	switch {
	case r.Err != nil:
		return r.Err.Error() + ": run `hoptrail train link` again"
	case len(r.Predictions) == 0:
		return "the graph already has every likely answer"
	}
	return ""
}

func (kb *KB) predictedAnswer(p link.Prediction, wantTrails, hasWalker bool) Answer {
	answer := Answer{ID: kb.graph.ID(p.Entity), Label: kb.graph.Label(p.Entity), Probability: p.Probability, Trails: []Trail{}}
	for _, trail := range p.Trails {
		facts := make([]Fact, len(trail.Facts))
		for i, f := range trail.Facts {
			facts[i] = kb.fact(f)
		}
		answer.Trails = append(answer.Trails, Trail{Weight: trail.Weight, Facts: facts})
	}
	switch {
	case !wantTrails || len(p.Trails) > 0:
	case hasWalker:
		answer.Note = "No path supports this: it rests on what kind of entity it is, and on how common an answer."
	default:
		answer.Note = "No path supports this: the paper preset does not follow paths."
	}
	return answer
}

// resolveQuery finds what q names. It notes in p what it found, or why it failed.
func (kb *KB) resolveQuery(q LinkQuery, p *Prediction) (link.Query, bool) {
	if err := q.Check(); err != nil {
		p.Reason = err.Error()
		return link.Query{}, false
	}
	name := q.Head + q.Tail
	source, ok := kb.resolveEntity(name, p)
	if !ok {
		return link.Query{}, false
	}
	p.Linked = append(p.Linked, Named{kb.entity(source), name})
	relation, ok := kb.resolveRelation(q.Relation, p)
	if !ok {
		return link.Query{}, false
	}
	p.Relation = kb.relation(relation)
	if q.Head == "" {
		return link.Query{Source: source, Step: 2*relation + 1}, true
	}
	return link.Query{Source: source, Step: 2 * relation}, true
}

const mostSuggestions = 5

func (kb *KB) resolveEntity(name string, p *Prediction) (graph.Entity, bool) {
	if e, ok := kb.graph.Lookup(name); ok {
		return e, true
	}
	switch named := kb.names().Named(name); len(named) {
	case 1:
		return named[0], true
	case 0:
		p.suggest(fmt.Sprintf("the graph has no entity %q", name), "; near matches: ", kb.entities(kb.names().Near(name, mostSuggestions)))
	default:
		p.suggest(fmt.Sprintf("%d entities are named %q", len(named), name), ": give an id, such as ", kb.entities(named[:min(len(named), mostSuggestions)]))
	}
	return 0, false
}

func (kb *KB) resolveRelation(name string, p *Prediction) (graph.Relation, bool) {
	if r, ok := kb.graph.LookupRelation(name); ok {
		return r, true
	}
	named, near := text.RelationsNamed(kb.graph, name, mostSuggestions)
	describe := func(relations []graph.Relation) (list []Entity) {
		for _, r := range relations[:min(len(relations), mostSuggestions)] {
			list = append(list, kb.relation(r))
		}
		return list
	}
	switch len(named) {
	case 1:
		return named[0], true
	case 0:
		p.suggest(fmt.Sprintf("the graph has no relation %q: if it is new, import facts that use it and run `hoptrail train link` again", name), "; near matches: ", describe(near))
	default:
		p.suggest(fmt.Sprintf("%d relations are named %q", len(named), name), ": give an id, such as ", describe(named))
	}
	return 0, false
}

func (p *Prediction) suggest(reason, lead string, suggestions []Entity) {
	names := make([]string, len(suggestions))
	for i, e := range suggestions {
		if names[i] = e.ID; e.Label != e.ID {
			names[i] += " (" + e.Label + ")"
		}
	}
	if p.Reason, p.Suggestions = reason, suggestions; len(names) > 0 {
		p.Reason += lead + strings.Join(names, ", ")
	}
}
