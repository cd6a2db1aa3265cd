package hoptrail

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/kernel"
	"github.com/hoptrail/hoptrail/internal/link"
	"github.com/hoptrail/hoptrail/internal/qa"
	"github.com/hoptrail/hoptrail/internal/store"
)

// DefaultAskTrails is how many trails an answer gets unless told otherwise.
const DefaultAskTrails = 2

// AskOptions are the settings of [KB.Ask]. The zero value is ready for use.
type AskOptions struct {
	// Top is the most answers; 0 for all. Trails is the most trails for each; a negative one asks for none.
	Top, Trails int
	// Model is the path of a model to use in place of the knowledge base's own.
	Model string
	// Infer lets the link model supply a step that the graph lacks.
	Infer bool
	// Explain adds what each stage of the HyperMR network attended to.
	Explain bool
}

// Cause is why a question has no answer.
type Cause = qa.Why

// The causes.
const (
	NoEntity    = qa.NoEntity    // the question names nothing in the graph
	NotRecorded = qa.NotRecorded // the graph has no relation for what it asks
	UnreadWord  = qa.UnreadWord  // it has a word, such as "not" or "oldest", that no reading accounts for
	MissingFact = qa.MissingFact // its trail breaks off
	NoMatch     = qa.NoMatch     // nothing meets its conditions
	UnknownFace = qa.UnknownFace // it depends on someone who was not recognised
	Unclear     = qa.Unclear
	BadQuestion = Cause("bad_question") // see [Question.Check]
)

// Attention shows what each stage of the HyperMR network looked at.
type Attention = qa.Attention

// Result is a question's answers, or why it has none.
type Result struct {
	// Linked has the entities that the question is about.
	Linked []Named `json:"linked"`
	// Answers all hold, as far as the model can tell: they are a set, not rival guesses. Inferred ones are guesses.
	Answers []Answer `json:"answers"`
	// Total counts the answers, also those past AskOptions.Top.
	Total int `json:"total"`
	// Reason says in words why there is no answer, and Cause says it for programs.
	Reason string `json:"reason,omitempty"`
	Cause  Cause  `json:"cause,omitempty"`
	// Word is the part of the question that the model could not account for. Any answers then state at most 50%.
	Word string `json:"word,omitempty"`
	// Missing is the fact that the graph lacks, with "?" at its unknown end. Reached leads up to it.
	Missing *Fact  `json:"missing,omitempty"`
	Reached []Fact `json:"reached,omitempty"`
	// Suggestions has names that are near to the question's words, if it names no entity.
	Suggestions []Entity   `json:"suggestions,omitempty"`
	Attention   *Attention `json:"attention,omitempty"`
}

// Ask answers a question. One that it cannot answer is no error: it gets a Reason.
func (kb *KB) Ask(ctx context.Context, q Question, o AskOptions) (Result, error) {
	if err := q.Check(); err != nil {
		return Result{}, err
	}
	results, err := kb.AskBatch(ctx, []Question{q}, o)
	if err != nil {
		return Result{}, err
	}
	return results[0], nil
}

// AskBatch is Ask for many questions at once, on all cores. A bad question gets a Reason too.
func (kb *KB) AskBatch(ctx context.Context, questions []Question, o AskOptions) ([]Result, error) {
	if o.Top < 0 {
		return nil, errors.New("the number of answers cannot be negative")
	}
	engine, err := kb.qaEngine(o.Model)
	if err != nil {
		return nil, err
	}
	options := qa.Options{Top: o.Top, Trails: max(cmp.Or(o.Trails, DefaultAskTrails), 0), Attention: o.Explain}
	if o.Infer {
		if options.Infer, err = kb.inferrer(ctx); err != nil {
			return nil, err
		}
	}
	results := make([]Result, len(questions))
	kernel.Parallel(kernel.Threads(), len(questions), func(_, i int) {
		if ctx.Err() == nil {
			results[i] = kb.ask(engine, questions[i], options)
		}
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return results, nil
}

func (kb *KB) ask(engine *qa.Engine, q Question, o qa.Options) Result {
	r := reporter{kb, engine, q}
	if err := q.Check(); err != nil {
		return Result{Linked: []Named{}, Answers: []Answer{}, Cause: BadQuestion, Reason: err.Error()}
	}
	resolved, unknownTopic := kb.resolve(q)
	if unknownTopic != "" {
		return r.noEntity(fmt.Sprintf("the graph has no entity %q", unknownTopic), unknownTopic)
	}
	return r.result(engine.Ask(resolved, o))
}

func (kb *KB) inferrer(ctx context.Context) (qa.Inferrer, error) {
	model, err := kb.linkModel("")
	return func(from graph.Entity, step graph.Step, n int) (guesses []qa.Guess) {
		predictions, _ := model.Predict(ctx, link.Query{Source: from, Step: step}, n, 0) // no prediction, no guess
		for _, p := range predictions {
			guesses = append(guesses, qa.Guess{Entity: p.Entity, Probability: p.Probability})
		}
		return guesses
	}, err
}

// ExampleQuestions returns up to n questions, composed from the graph, that the model answers.
func (kb *KB) ExampleQuestions(ctx context.Context, n int) ([]string, error) {
	engine, err := kb.qaEngine("")
	if err != nil {
		return nil, err
	}
	return engine.Examples(ctx, n), ctx.Err()
}

func (kb *KB) qaEngine(chosen string) (*qa.Engine, error) {
	return loadModel(kb, qaModel, qa.Kind, chosen, func(stored store.Model) (*qa.Engine, error) {
		model, err := qa.Load(stored)
		if err != nil {
			return nil, err
		}
		return model.Bind(kb.graph, kb.names()), nil
	})
}
