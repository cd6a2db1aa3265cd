package hoptrail

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hoptrail/hoptrail/internal/graph"
)

// ErrNotFound means that a name stands for no entity or relation, or for several. The message has near matches.
var ErrNotFound = errors.New("not found")

// Match is an entity that a search found.
type Match struct {
	Entity
	Aliases []string `json:"aliases,omitempty"`
	// Facts counts the facts that it is in.
	Facts int `json:"facts"`
}

// Search returns up to n entities, best first: those that the text names, those with a name that it begins, or
// else those spelt like it. An empty text gives the best-connected entities.
func (kb *KB) Search(ctx context.Context, query string, n int) ([]Match, error) {
	if err := checkSearch(ctx, query); err != nil {
		return nil, err
	}
	if strings.TrimSpace(query) == "" {
		hubs := kb.hubs()
		return kb.matches(hubs[:max(0, min(n, len(hubs)))]), nil
	}
	found := kb.names().Complete(query, n)
	if len(found) == 0 {
		found = kb.names().Near(query, n)
	}
	return kb.matches(found), nil
}

// Completion offers names for the end of a question that is being typed.
type Completion struct {
	// Typed is the end of the question, which a match's label replaces.
	Typed   string  `json:"typed"`
	Matches []Match `json:"matches"`
}

// Complete returns up to n entities for the longest run of a question's last words that begins a name.
func (kb *KB) Complete(ctx context.Context, question string, n int) (Completion, error) {
	if err := checkSearch(ctx, question); err != nil {
		return Completion{}, err
	}
	typed, found := kb.names().CompleteEnd(question, n)
	return Completion{typed, kb.matches(found)}, nil
}

func checkSearch(ctx context.Context, query string) error {
	if len(query) > MaxQuestionBytes {
		return fmt.Errorf("%w: it is longer than %d bytes", ErrBadQuestion, MaxQuestionBytes)
	}
	return ctx.Err()
}

func (kb *KB) match(e graph.Entity) Match {
	return Match{kb.entity(e), kb.graph.Aliases(e), kb.graph.Degree(e)}
}

func (kb *KB) matches(entities []graph.Entity) []Match {
	matches := make([]Match, len(entities))
	for i, e := range entities {
		matches[i] = kb.match(e)
	}
	return matches
}

// hubs returns the best-connected entities, best first.
func (kb *KB) hubs() []graph.Entity {
	const most = 100
	hubs, _ := cached(kb, "hubs", func() (hubs []graph.Entity, _ error) {
		for e := range graph.Entity(kb.graph.NumEntities()) {
			at := len(hubs)
			for at > 0 && kb.graph.Degree(hubs[at-1]) < kb.graph.Degree(e) {
				at--
			}
			if at < most {
				hubs = slices.Insert(hubs[:min(len(hubs), most-1)], at, e)
			}
		}
		return hubs, nil
	})
	return hubs
}

// find returns the one entity or relation that resolve finds for an id or a name.
func find(ctx context.Context, name string, resolve func(string, *Prediction) (int32, bool)) (int32, error) {
	if err := checkSearch(ctx, name); err != nil {
		return 0, err
	}
	var failed Prediction
	number, ok := resolve(name, &failed)
	if !ok {
		return 0, fmt.Errorf("%w: %s", ErrNotFound, failed.Reason)
	}
	return number, nil
}
