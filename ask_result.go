package hoptrail

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/qa"
)

// reporter puts names to the numbers of one question's result.
type reporter struct {
	kb       *KB
	engine   *qa.Engine
	question Question
}

func (r reporter) result(found qa.Result) Result {
	result := Result{Linked: []Named{}, Answers: make([]Answer, len(found.Answers)), Total: found.Total, Cause: found.Why, Word: found.Word, Attention: found.Attention}
	for _, link := range found.Linked {
		result.Linked = append(result.Linked, Named{r.kb.entity(link.Entity), r.question.Text[link.Start:link.End]})
	}
	for i, a := range found.Answers {
		result.Answers[i] = r.answer(a)
	}
	switch found.Why {
	case NoEntity:
		return r.noEntity("the question names no entity that the graph has", r.question.Text)
	case NotRecorded:
		result.Reason = "the graph does not record what the question asks about, or not under those words"
		if found.Word != "" {
			result.Reason = fmt.Sprintf("the graph does not record what the question asks about, or not under the word %q", found.Word)
		}
	case UnreadWord:
		result.Reason = fmt.Sprintf("the model cannot account for %q, which changes the question: ask without it, or name each relation on the way", found.Word)
	case MissingFact:
		r.explainMissing(&result, found.Missing)
	case NoMatch:
		result.Reason = "nothing in the graph meets the question's conditions"
	case UnknownFace:
		result.Reason = "the answer depends on someone in the photo who was not recognised"
	case Unclear:
		result.Reason = "no reading of the question fits the graph: try the words of its relations"
	}
	return result
}

func (r reporter) answer(a qa.Answer) Answer {
	answer := Answer{Label: a.Value, Probability: a.Probability, Operation: a.Operation, Note: a.Note, Trails: make([]Trail, len(a.Trails))}
	if a.Entity != qa.Unknown {
		answer.ID, answer.Label = r.kb.graph.ID(a.Entity), r.kb.graph.Label(a.Entity)
	}
	for i, trail := range a.Trails {
		answer.Trails[i] = Trail{Weight: a.Probability / float64(len(a.Trails)), Facts: r.facts(trail)}
	}
	return answer
}

func (r reporter) noEntity(reason, name string) Result {
	result := Result{Linked: []Named{}, Answers: []Answer{}, Cause: NoEntity, Reason: reason}
	result.Suggestions = r.kb.entities(r.kb.names().Near(name, mostSuggestions))
	var labels []string
	for _, e := range result.Suggestions {
		labels = append(labels, e.Label)
	}
	if len(labels) > 0 {
		result.Reason += "; near names: " + strings.Join(labels, ", ")
	}
	return result
}

func (r reporter) explainMissing(result *Result, missing *qa.Missing) {
	head, relation, tail := r.entity(missing.From[0]), r.relation(missing.Step/2), Entity{"?", "?"}
	if missing.Step&1 == 1 {
		head, tail = tail, head
	}
	fact := labelledFact(head, relation, tail)
	result.Missing, result.Reached = &fact, r.facts(missing.Trail)
	result.Reason = fmt.Sprintf("the graph lacks the fact (%s, %s, %s)", head.Label, relation.Label, tail.Label)
	if missing.Further {
		result.Reason += ", but for the one that leads back to the topic"
	}
	if len(missing.From) > 1 {
		result.Reason += fmt.Sprintf(", and the same for all %d entities that the trail reaches", len(missing.From))
	}
}

func (r reporter) facts(trail qa.Trail) (facts []Fact) {
	for _, hop := range trail {
		f := labelledFact(r.entity(hop.Head), r.relation(hop.Relation), r.entity(hop.Tail))
		f.Inferred, f.Probability, f.Scene = hop.Inferred > 0, hop.Inferred, int(hop.Relation) >= r.kb.graph.NumRelations()
		facts = append(facts, f)
	}
	return facts
}

func (r reporter) relation(relation graph.Relation) Entity {
	id, label := r.engine.Relation(relation)
	return Entity{id, label}
}

// entity also names the photo and the unknown people in it.
func (r reporter) entity(e graph.Entity) Entity {
	switch place := int(e) - r.kb.graph.NumEntities(); {
	case place < 0:
		return r.kb.entity(e)
	case place == 0:
		return Entity{"photo:", "the photo"}
	default:
		return Entity{fmt.Sprint("photo:person", place), cmp.Or(r.question.Scene[place-1], "unknown")}
	}
}
