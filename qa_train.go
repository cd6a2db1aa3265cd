package hoptrail

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hoptrail/hoptrail/internal/format"
	"github.com/hoptrail/hoptrail/internal/hypermr"
	"github.com/hoptrail/hoptrail/internal/manifold"
	"github.com/hoptrail/hoptrail/internal/qa"
	"github.com/hoptrail/hoptrail/internal/text"
)

// QAOptions are the settings of [KB.TrainQA]. The zero value is ready for use.
type QAOptions struct {
	TrainOptions
	// Questions have answers. They are mixed with questions composed from the graph, so there may be few or none.
	// Without Valid, some of them are held out.
	Questions, Valid []Question
	// KeepValidOut skips the last, short pass in which the default preset, once it is scored and calibrated, also
	// learns from the validation questions.
	KeepValidOut bool
	// Vectors is the path of word vectors in the text form of GloVe, word2vec or fastText.
	Vectors string
	// Phrases has further ways to word a relation, by its id or name.
	Phrases map[string][]string
	Network NetworkOptions
}

// NetworkOptions change the question model. A zero field keeps the preset's value.
type NetworkOptions struct {
	// Hops is the longest path, up to [MaxHops]. The default is 3; for the paper preset, as many of those as the questions need.
	Hops int
	// Stages is the number of HyperMR stages. A negative number leaves the step scorer alone.
	Stages int
	// Geometry is "poincare", "hyperboloid" or "euclidean".
	Geometry string
	// Curvature is "stages" (one trained for each), "shared" (one trained) or "fixed".
	Curvature string
	// Decoder is the paper preset's: "output" or "similarity".
	Decoder string
	// Feed is the width of the feed-forward layers, as a multiple of the network's.
	Feed int
	// Dropout is the network's. A negative one means none.
	Dropout float64
}

// Check reports an option that is out of range, or does not go with the preset.
func (o NetworkOptions) Check(preset string) error {
	for _, choice := range [][]string{
		{"geometry", o.Geometry, "poincare", "hyperboloid", "euclidean"},
		{"curvature", o.Curvature, "stages", "shared", "fixed"},
		{"decoder", o.Decoder, "output", "similarity"},
	} {
		if choice[1] != "" && !slices.Contains(choice[2:], choice[1]) {
			return fmt.Errorf("the %s is one of %q, not %q", choice[0], choice[2:], choice[1])
		}
	}
	switch {
	case o.Hops < 0 || o.Hops > MaxHops:
		return fmt.Errorf("hops must be from 1 to %d", MaxHops)
	case o.Stages > 8 || o.Feed < 0 || o.Feed > 8 || !(o.Dropout < 1):
		return fmt.Errorf("stages and feed may be at most 8, and dropout must be under 1")
	case preset == PresetPaper && o.Stages < 0:
		return fmt.Errorf("the paper preset needs at least one stage")
	case preset != PresetPaper && o.Decoder != "":
		return fmt.Errorf("only the paper preset has a decoder")
	}
	return nil
}

func (o NetworkOptions) config(preset string) qa.Config {
	c := qa.DefaultConfig()
	if preset == PresetPaper {
		c = qa.PaperConfig()
	}
	n := &c.Network
	c.Hops, c.Decoder = cmp.Or(o.Hops, c.Hops), cmp.Or(qa.Decoder(o.Decoder), c.Decoder)
	n.Stages, n.Feed, n.Dropout = max(cmp.Or(o.Stages, n.Stages), 0), cmp.Or(o.Feed, n.Feed), max(cmp.Or(float32(o.Dropout), n.Dropout), 0)
	n.Geometry, n.Curvature = cmp.Or(manifold.Geometry(o.Geometry), n.Geometry), cmp.Or(hypermr.Curvature(o.Curvature), n.Curvature)
	return c
}

// TrainQA trains the model that [KB.Ask] uses, and stores it in the knowledge base.
func (kb *KB) TrainQA(ctx context.Context, o QAOptions) (TrainReport, error) {
	began := time.Now()
	unlock, err := kb.lockTraining(qaModel)
	if err != nil {
		return TrainReport{}, err
	}
	defer unlock()
	training, err := kb.qaTraining(o)
	if err != nil {
		return TrainReport{}, err
	}
	if err := kb.makeRoom(qa.Footprint(kb.graph, training), o.TrainOptions, &training.Settings); err != nil {
		return TrainReport{}, err
	}
	model, trained, err := qa.Train(ctx, kb.graph, kb.names(), training)
	if err != nil {
		return TrainReport{}, err
	}
	stored, err := model.Store()
	if err != nil {
		return TrainReport{}, err
	}
	report, err := kb.saveModel(ctx, qaModel, stored, began, trained.Run)
	report.Validation, report.Notes = trained.Validation, append(report.Notes, trained.Notes...)
	return report, err
}

func (kb *KB) qaTraining(o QAOptions) (t qa.Training, err error) {
	if err := o.Network.Check(o.Preset); err != nil {
		return t, err
	}
	if t.Settings, err = kb.trainSettings(qaModel, o.TrainOptions); err != nil {
		return t, err
	}
	t.Config, t.FitHops, t.Phrases = o.Network.config(o.Preset), o.Network.Hops == 0, map[string][]string{}
	t.KeepValidOut = o.KeepValidOut
	if t.Questions, err = kb.resolveAnswered(o.Questions); err != nil {
		return t, err
	}
	if t.Valid, err = kb.resolveAnswered(o.Valid); err != nil {
		return t, err
	}
	for name, phrases := range o.Phrases {
		var failed Prediction
		relation, ok := kb.resolveRelation(name, &failed)
		if !ok {
			return t, fmt.Errorf("in the phrases: %s", failed.Reason)
		}
		id := kb.graph.RelationID(relation)
		t.Phrases[id] = slices.Sorted(slices.Values(append(t.Phrases[id], phrases...)))
	}
	if o.Vectors != "" {
		t.Vectors, err = readVectors(o.Vectors)
	}
	return t, err
}

func (kb *KB) resolveAnswered(questions []Question) ([]qa.Question, error) {
	resolved := make([]qa.Question, len(questions))
	for i, q := range questions {
		if err := q.Check(); err != nil {
			return nil, fmt.Errorf("question %d, %.60q: %w", i+1, q.Text, err)
		}
		resolved[i], _ = kb.resolve(q)
	}
	return resolved, nil
}

// readVectors keeps the first words of the file, which are the commonest, as the model has to carry them.
func readVectors(path string) (qa.Vectors, error) {
	const mostWords = 30_000
	var words []string
	var data []float32
	seen := map[string]bool{}
	err := format.ReadVectors(path, format.Input{}, func(word string, vector []float32) error {
		if tokens := text.Tokenize(word); len(tokens) == 1 && !seen[tokens[0].Text] {
			seen[tokens[0].Text], words, data = true, append(words, tokens[0].Text), append(data, vector...)
		}
		if len(words) == mostWords {
			return format.ErrEnough
		}
		return nil
	})
	return qa.NewVectors(words, len(data)/max(len(words), 1), data), err
}

// ReadPhrases reads rows of a relation and one or more ways to word it, for [QAOptions].
func ReadPhrases(ctx context.Context, path string, options ReadOptions) (map[string][]string, error) {
	options.Format = format.Labels
	phrases := phraseSink{}
	_, err := (&format.Reader{Options: options, Sink: phrases}).ReadFile(ctx, path)
	return phrases, err
}

type phraseSink map[string][]string

func (phraseSink) Add(_, _, _ string)                    {}
func (p phraseSink) AddAlias(id, phrase string)          { p[id] = append(p[id], phrase) }
func (p phraseSink) SetLabel(id, phrase string)          { p.AddAlias(id, phrase) }
func (p phraseSink) OfferLabel(id, phrase string, _ int) { p.AddAlias(id, phrase) }
