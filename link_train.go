package hoptrail

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hoptrail/hoptrail/internal/format"
	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/link"
	"github.com/hoptrail/hoptrail/internal/store"
	"github.com/hoptrail/hoptrail/internal/train"
)

// MemoryOptions changes or leaves out parts of the memory network, for ablations.
type MemoryOptions = link.MemoryOptions

// LinkOptions are the settings of [KB.TrainLink]. The zero value is ready for use.
type LinkOptions struct {
	TrainOptions
	// Valid holds true facts that training does not see. They choose the weights, the blend and the
	// calibration. Without any, some of the graph's facts are held out.
	Valid []Fact
	// Memory's Paper field is set from Preset.
	Memory MemoryOptions
}

// ReadFacts reads the facts of graph files, in any format that [Import] reads.
func ReadFacts(ctx context.Context, paths []string, options ReadOptions) (facts []Fact, err error) {
	for _, path := range paths {
		err := format.ReadTriples(ctx, path, options, func(t format.Triple) error {
			facts = append(facts, Fact{Head: t.Head, Relation: t.Relation, Tail: t.Tail})
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return facts, nil
}

// heldOut is a list of facts, compared with the graph. A repeated fact counts once.
type heldOut struct {
	missing, present []graph.Fact
	unknown          int // facts with an id that the graph lacks
}

func (kb *KB) heldOut(facts []Fact) (h heldOut) {
	seen := map[[3]string]bool{}
	for _, f := range facts {
		key := [3]string{f.Head, f.Relation, f.Tail}
		if seen[key] {
			continue
		}
		seen[key] = true
		switch fact, ok := kb.graph.LookupFact(f.Head, f.Relation, f.Tail); {
		case !ok:
			h.unknown++
		case kb.graph.Has(fact):
			h.present = append(h.present, fact)
		default:
			h.missing = append(h.missing, fact)
		}
	}
	return h
}

// TrainLink trains the model that [KB.Predict] uses, and stores it in the knowledge base.
func (kb *KB) TrainLink(ctx context.Context, o LinkOptions) (TrainReport, error) {
	began := time.Now()
	unlock, err := kb.lockTraining(link.Kind)
	if err != nil {
		return TrainReport{}, err
	}
	defer unlock()
	settings, err := kb.trainSettings(link.Kind, o.TrainOptions)
	if err != nil {
		return TrainReport{}, err
	}
	trained, err := kb.fitLink(ctx, o, settings, began)
	if err != nil {
		return TrainReport{}, err
	}
	return kb.saveLink(ctx, trained)
}

// TrainedLink is a link model that has not been stored yet.
type TrainedLink struct {
	link.Trained
	Notes []string
	Began time.Time
}

func (kb *KB) fitLink(ctx context.Context, o LinkOptions, settings train.Settings, began time.Time) (TrainedLink, error) {
	valid := kb.heldOut(o.Valid)
	if len(o.Valid) > 0 && len(valid.missing)+len(valid.present) == 0 {
		return TrainedLink{}, errors.New("each validation fact has an id that the graph lacks: check that they use ids, not names, in the order head, relation, tail")
	}
	o.Memory.Paper = o.Preset == PresetPaper
	if err := kb.makeRoom(link.Footprint(kb.graph, o.Memory, settings), o.TrainOptions, &settings); err != nil {
		return TrainedLink{}, err
	}
	trained, err := link.Train(ctx, kb.graph, append(valid.missing, valid.present...), o.Memory, settings)
	return TrainedLink{trained, validationNotes(valid, trained.Validation.Queries), began}, err
}

func (kb *KB) saveLink(ctx context.Context, trained TrainedLink) (TrainReport, error) {
	report, err := kb.saveModel(ctx, link.Kind, trained.Stored, trained.Began, trained.Runs...)
	report.Notes = append(report.Notes, trained.Notes...)
	if score := trained.Validation; score.Queries > 0 {
		report.Validation = map[string]float64{"mrr": score.MRR, "hits1": score.Hits1, "hits10": score.Hits10}
	}
	return report, err
}

func validationNotes(valid heldOut, queries int) (notes []string) {
	const enough = 100
	if n := len(valid.present); n > 0 {
		notes = append(notes, fmt.Sprintf("Validation facts that are also in the graph were hidden from training: %d.", n))
	}
	if valid.unknown > 0 {
		notes = append(notes, fmt.Sprintf("Validation facts with an id that the graph lacks were passed over: %d.", valid.unknown))
	}
	if queries < enough {
		notes = append(notes, fmt.Sprintf("Validation scored %d queries, so the probabilities are rough. More facts or a longer budget will mend that.", queries))
	}
	return notes
}

// linkModel returns the model in the chosen file, or else the knowledge base's own.
func (kb *KB) linkModel(chosen string) (*link.Model, error) {
	return loadModel(kb, link.Kind, link.Kind, chosen, func(stored store.Model) (*link.Model, error) { return link.Load(kb.graph, stored) })
}
