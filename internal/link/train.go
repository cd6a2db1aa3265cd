package link

import (
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/hoptrail/hoptrail/internal/eval"
	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/store"
	"github.com/hoptrail/hoptrail/internal/train"
)

// Trained is the outcome of Train.
type Trained struct {
	Stored store.Model
	Runs   []train.Report
	// Validation is the model's score on the held-out facts, or on as many as there was time for.
	Validation eval.LinkMetrics
}

// trainer holds what the stages of one training share.
type trainer struct {
	*Model
	settings train.Settings
	valid    []graph.Fact // shuffled, and none in the graph
	info     meta
	result   Trained
}

// Train fits a model to g by the deadline in settings, which must be set. The validation facts
// are kept from it, also where g has them; with none, some of g's are held out. When ctx ends it
// returns the best so far.
func Train(ctx context.Context, g *graph.Graph, valid []graph.Fact, o MemoryOptions, settings train.Settings) (Trained, error) {
	if err := o.Check(); err != nil {
		return Trained{}, err
	}
	if g.NumFacts() == 0 {
		return Trained{}, errors.New("the knowledge base has no facts to learn from: import some first")
	}
	if len(valid) == 0 {
		valid = holdOut(g)
	}
	if g = g.Without(valid); g.NumFacts() == 0 {
		return Trained{}, errors.New("every fact is a validation fact, so none is left to learn from: give --valid fewer, or leave it out")
	}
	t := &trainer{Model: &Model{graph: g}, settings: settings, valid: slices.Clone(valid)}
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(valid), func(i, j int) { t.valid[i], t.valid[j] = t.valid[j], t.valid[i] })
	for r := range graph.Relation(g.NumRelations()) {
		t.info.Relations, t.trained = append(t.info.Relations, g.RelationID(r)), append(t.trained, true)
	}
	if err := t.trainNetworks(ctx, o); err != nil {
		return Trained{}, err
	}
	t.result.Validation = t.fit(ctx)
	t.info.fitted = t.fitted
	var err error
	t.result.Stored.Kind = Kind
	t.result.Stored.Meta, err = json.Marshal(t.info)
	return t.result, err
}

// trainNetworks shares the time out. The walker goes first, as it is the better model if training is
// interrupted, and the memory gets whatever time the walker does not need.
func (t *trainer) trainNetworks(ctx context.Context, o MemoryOptions) error {
	const fitShare, longestFit = 0.05, 10 * time.Second
	both := t.settings
	both.Deadline = both.Deadline.Add(-min(time.Duration(fitShare*float64(both.Left())), longestFit))
	if o.Off {
		return t.trainWalker(ctx, both)
	}
	if o.Paper {
		return t.trainMemory(ctx, o, both)
	}
	share, first := t.memoryTime(both), both
	if both.Steps == 0 {
		first.Deadline = both.Deadline.Add(-time.Duration(share * float64(both.Left())))
	}
	if err := t.trainWalker(ctx, first); err != nil || share == 0 || ctx.Err() != nil {
		return err
	}
	// A step of the memory costs many of the walker's, so fixed steps are cut to match its share.
	const stepCost, fewSteps = 16, 16
	both.Steps = max(both.Steps/stepCost, min(both.Steps, fewSteps))
	if err := t.trainMemory(ctx, o, both); !errors.Is(err, ErrMemoryNoTime) {
		return err
	}
	return nil
}

// memoryTime returns the memory's share of the time. It has none where it would slow each query
// down, as it scores all entities; where it could not see each fact a few times; or where no
// validation could say how far to trust it.
func (t *trainer) memoryTime(s train.Settings) float64 {
	if len(t.valid) == 0 {
		return 0
	}
	return memoryShare(t.graph, s)
}

func memoryShare(g *graph.Graph, s train.Settings) float64 {
	const share, mostEntities = 0.2, 1 << 17
	const leastPerFact = 15 * time.Microsecond // of one core
	hurried := s.Steps == 0 && share*float64(s.Left())*float64(s.Cores()) < float64(leastPerFact)*float64(g.NumFacts())
	if hurried || g.NumEntities() > mostEntities {
		return 0
	}
	return share
}

func (t *trainer) trainMemory(ctx context.Context, o MemoryOptions, settings train.Settings) error {
	memory, reports, err := TrainMemory(ctx, t.graph, t.valid, o, settings)
	if err != nil {
		return err
	}
	var tensors []store.Tensor
	t.info.Memory, tensors = memory.Store()
	t.memory, t.result.Runs = memory, append(t.result.Runs, reports...)
	t.result.Stored.Tensors = append(t.result.Stored.Tensors, tensors...)
	return nil
}

// exam returns the first n validation facts as an exam.
func (t *trainer) exam(n int) exam {
	return newExam(t.graph, t.valid[:min(n, len(t.valid))], t.valid)
}
