// Package qa answers questions by scoring trails, not answers.
//
// A question's anchors are the names, values and photo that it may be about. The linker picks one or two of them.
// The step scorer then gives a probability to every reading: paths of relations, and an operation on what they
// reach. It does not look at the graph, so when the likeliest reading breaks off, the question is declined. A beam
// follows the likely readings, and the HyperMR network chooses among those that give answers.
//
// Training needs questions and answers only. It searches the graph for the readings that give each answer, and
// mixes in questions that it composes from the graph.
package qa

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/hoptrail/hoptrail/internal/eval"
	"github.com/hoptrail/hoptrail/internal/hypermr"
	"github.com/hoptrail/hoptrail/internal/nn"
	"github.com/hoptrail/hoptrail/internal/store"
)

// Kind marks this package's model files.
const Kind = "qa"

// Config gives a model's sizes.
type Config struct {
	Hops  int `json:"hops"`
	Width int `json:"width"` // of words
	// Network has no stages in a model that uses the step scorer alone.
	Network hypermr.Config `json:"network"`
	// Decoder is set in the paper's model, which names an answer from a fixed list instead of scoring trails.
	Decoder Decoder `json:"decoder,omitempty"`
}

// Model is a trained question model. It holds names, not numbers, of the graph it was trained on, so it works on any graph.
type Model struct {
	meta
	params  *nn.Params
	lexicon *lexicon
	linker  *linker
	scorer  *scorer
	ranker  *ranker // nil without stages
	paper   *paper  // set instead of scorer and ranker
}

// meta is what a model file holds besides weights.
type meta struct {
	Config
	Stems     []string        `json:"stems"`
	Relations []knownRelation `json:"relations"`
	// Pretrained lists the words of the tensor "vectors".
	Pretrained []string  `json:"pretrained,omitempty"`
	Forms      int       `json:"forms"`
	Constants  []float64 `json:"constants,omitempty"`
	// Answers and Symbols are the ids that the paper's model can answer with, and has vectors for.
	Answers []string `json:"answers,omitempty"`
	Symbols []string `json:"symbols,omitempty"`
	// Aliases maps a word to the id of the entity that training questions meant by it.
	Aliases map[string]string `json:"aliases,omitempty"`
	// Taught has the qualifiers that given questions used.
	Taught      map[string]usage `json:"taught"`
	Doubt       Doubt            `json:"doubt"`
	Calibration eval.Calibration `json:"calibration"`
}

// knownRelation is a relation that the model has vectors for.
type knownRelation struct {
	ID      string   `json:"id"`
	Phrases []string `json:"phrases"` // its label first
	// OneWay says that its heads and tails are different kinds of thing.
	OneWay bool `json:"one_way,omitempty"`
}

func newModel(m meta, params *nn.Params, vectors store.Tensor) *Model {
	model := &Model{meta: m, params: params, lexicon: newLexicon(m.Stems, m.Pretrained, vectors)}
	model.linker = newLinker(params, model.lexicon.rows())
	if m.Decoder != "" {
		model.paper = newPaper(params, &model.meta, model.lexicon)
		return model
	}
	model.scorer = newScorer(params, &model.meta, model.lexicon)
	if m.Network.Stages > 0 {
		model.ranker = newRanker(params, &model.meta)
	}
	return model
}

const vectorsTensor = "vectors"

// Store returns the model as a file holds it.
func (m *Model) Store() (store.Model, error) {
	encoded, err := json.Marshal(m.meta)
	tensors := m.params.Tensors()
	if len(m.Pretrained) > 0 {
		tensors = append(tensors, store.Tensor{Name: vectorsTensor, Shape: m.lexicon.vectors.Shape, Data: m.lexicon.vectors.Data})
	}
	return store.Model{Kind: Kind, Meta: encoded, Tensors: tensors}, err
}

// Load is the inverse of Store.
func Load(stored store.Model) (*Model, error) {
	var m meta
	if err := json.Unmarshal(stored.Meta, &m); err != nil {
		return nil, fmt.Errorf("%w: %w", store.ErrDamaged, err)
	}
	if m.Forms > len(forms) || m.Hops > MaxHops {
		return nil, store.ErrNewer
	}
	var vectors store.Tensor
	if i := slices.IndexFunc(stored.Tensors, func(t store.Tensor) bool { return t.Name == vectorsTensor }); i >= 0 {
		vectors = stored.Tensors[i]
	}
	params := nn.StoredParams(stored.Tensors)
	model := newModel(m, params, vectors)
	if err := params.Err(); err != nil {
		return nil, fmt.Errorf("%w: %w", store.ErrDamaged, err)
	}
	return model, nil
}
