package qa

import (
	"slices"
	"strings"
	"sync"

	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/nn"
	"github.com/hoptrail/hoptrail/internal/text"
)

// Engine is a model bound to a graph. It is safe for concurrent use.
type Engine struct {
	model *Model
	graph *graph.Graph
	names *text.Index
	// relations has the graph's, then the scene's, then those that only the model knows.
	relations []knownRelation
	matcher   matcher
	senseOf   []int32 // by choice of step
	// For stop and then each step: its row of the model's own vectors, or -1, and the words of its name.
	ownRows                []int32
	stepWords, stepVectors nn.Bags
	symbols                symbols // of the paper's model
	frozen                 *steps  // the steps' vectors, while the weights do not change
	workers                sync.Pool
}

// worker is the scratch space of one goroutine.
type worker struct {
	*Engine
	*world
	tape             *nn.Tape
	linking, scoring batch
}

// batch holds what a tape reads until Backward.
type batch struct {
	words, vectors nn.Bags
	segments       [2]nn.Segments
}

func (b *batch) reset() {
	b.words.Reset()
	b.vectors.Reset()
	for i := range b.segments {
		b.segments[i] = append(b.segments[i][:0], 0)
	}
}

// Bind matches the model's relations to the graph's by id. A relation that is new to the model is known by the
// words of its name.
func (m *Model) Bind(g *graph.Graph, names *text.Index) *Engine {
	e := &Engine{model: m, graph: g, names: names, relations: relationsOf(g, nil)}
	e.workers.New = func() any { return e.newWorker(nn.NewTape(false)) }
	own, bound := map[string]int32{}, map[string]bool{}
	for i, r := range m.Relations {
		own[r.ID] = int32(i)
	}
	for i, r := range e.relations {
		bound[r.ID] = true
		if row, ok := own[r.ID]; ok {
			e.relations[i].Phrases = distinct(append(r.Phrases, m.Relations[row].Phrases...))
			e.relations[i].OneWay = m.Relations[row].OneWay
		}
	}
	for _, r := range m.Relations {
		if !bound[r.ID] {
			e.relations = append(e.relations, r)
		}
	}
	e.matcher, e.senseOf = newMatcher(e.relations), numberSenses(e.relations)
	e.describeStep(0, nil, false)
	for _, r := range e.relations {
		for direction := range int32(2) {
			row := int32(-1)
			if index, ok := own[r.ID]; ok {
				row = 1 + 2*index + direction
			}
			e.describeStep(row, r.Phrases, direction == 1)
		}
	}
	e.symbols = m.bindSymbols(g)
	e.freeze()
	return e
}

func (e *Engine) newWorker(tape *nn.Tape) *worker {
	return &worker{Engine: e, world: newWorld(e.graph), tape: tape}
}

// relationsOf lists the relations of the graph, with any further phrases by id, and those of a scene.
func relationsOf(g *graph.Graph, phrases map[string][]string) (relations []knownRelation) {
	for r := range graph.Relation(g.NumRelations()) {
		id := g.RelationID(r)
		relations = append(relations, knownRelation{ID: id, Phrases: distinct(slices.Concat([]string{g.RelationLabel(r)}, g.RelationAliases(r), phrases[id]))})
	}
	for _, id := range sceneRelations {
		relations = append(relations, knownRelation{ID: id})
	}
	return relations
}

// numberSenses gives the same number to steps whose relations' names end in the same words.
func numberSenses(relations []knownRelation) []int32 {
	numbers, senses := map[string]int32{}, []int32{0}
	for _, r := range relations {
		name := r.ID
		if len(r.Phrases) > 0 {
			if last, _ := splitName(r.Phrases[0]); len(last) > 0 {
				name = strings.Join(last, " ")
			}
		}
		if numbers[name] == 0 {
			numbers[name] = int32(2*len(numbers) + 1)
		}
		senses = append(senses, numbers[name], numbers[name]+int32(flag[int](!r.OneWay)))
	}
	return senses
}

func distinct[T comparable](items []T) (kept []T) {
	for _, item := range items {
		if !slices.Contains(kept, item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func (e *Engine) describeStep(own int32, phrases []string, backwards bool) {
	add := func(words []string, weight float32) {
		for _, folded := range words {
			w, each := e.model.lexicon.word(folded), weight*share(len(words))*share(len(phrases))
			if w.stem >= rowStems {
				e.stepWords.Add(w.stem, each)
			}
			if w.vector >= 0 {
				e.stepVectors.Add(w.vector, each)
			}
		}
	}
	for _, phrase := range phrases {
		last, rest := splitName(phrase)
		add(last, 1)
		add(rest, 0.4)
	}
	if backwards {
		e.stepWords.Add(rowBackwards, 1)
	}
	e.ownRows = append(e.ownRows, own)
	e.stepWords.Close()
	e.stepVectors.Close()
}

// freeze computes what answering needs of the current weights.
func (e *Engine) freeze() {
	if e.model.scorer != nil {
		e.frozen = e.model.scorer.steps(nn.NewTape(false), e)
	}
}

// Relation returns the id and label of a relation in a Result, which may be one that the graph lacks.
func (e *Engine) Relation(r graph.Relation) (id, label string) {
	known := e.relations[r]
	if len(known.Phrases) == 0 {
		return known.ID, known.ID[len("photo:"):]
	}
	return known.ID, known.Phrases[0]
}
