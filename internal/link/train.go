package link

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/hoptrail/hoptrail/internal/eval"
	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/nn"
	"github.com/hoptrail/hoptrail/internal/store"
	"github.com/hoptrail/hoptrail/internal/train"
	"github.com/hoptrail/hoptrail/internal/walk"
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

// Train fits a model to g by the deadline in settings, which must be set. The validation facts are kept from it, also
// where g has them; with none, some of g's are held out. When ctx ends it returns the best so far.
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
	if g = without(g, valid); g.NumFacts() == 0 {
		return Trained{}, errors.New("every fact is a validation fact, so none is left to learn from: give --valid fewer, or leave it out")
	}
	t := &trainer{Model: &Model{graph: g, terrain: walk.NewTerrain(g)}, settings: settings, valid: slices.Clone(valid)}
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
	both.Deadline = both.Deadline.Add(-min(time.Duration(fitShare*float64(time.Until(both.Deadline))), longestFit))
	if o.Off {
		return t.trainWalker(ctx, both)
	}
	if o.Paper {
		return t.trainMemory(ctx, o, both)
	}
	share, first := t.memoryTime(both), both
	if both.Steps == 0 {
		first.Deadline = both.Deadline.Add(-time.Duration(share * float64(time.Until(both.Deadline))))
	}
	if err := t.trainWalker(ctx, first); err != nil || share == 0 || ctx.Err() != nil {
		return err
	}
	if err := t.trainMemory(ctx, o, both); !errors.Is(err, ErrMemoryNoTime) {
		return err
	}
	return nil
}

// memoryTime returns the memory's share of the time.
func (t *trainer) memoryTime(s train.Settings) float64 {
	const mostEntities = 250_000 // it scores them all for each query
	if t.graph.NumEntities() > mostEntities || len(t.valid) == 0 {
		return 0
	}
	return knob("MEMORY", 0.3)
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

// holdOut picks about one fact in twenty, up to a limit, and never the last of an entity or of a
// relation. The choice depends on the graph alone, so a resumed training makes it again.
func holdOut(g *graph.Graph) (held []graph.Fact) {
	const share, most = 0.05, 4000
	chance, rng := min(share, most/float64(g.NumFacts())), rand.New(rand.NewPCG(1, 1))
	ofEntity, ofRelation := map[graph.Entity]int{}, map[graph.Relation]int{}
	spare := func(e graph.Entity) bool { return g.Degree(e)-ofEntity[e] > 1 }
	for f := range g.Facts() {
		if rng.Float64() < chance && spare(f.Head) && spare(f.Tail) && g.StepCount(2*f.Relation)-ofRelation[f.Relation] > 1 {
			held = append(held, f)
			ofEntity[f.Head]++
			ofEntity[f.Tail]++
			ofRelation[f.Relation]++
		}
	}
	return held
}

func without(g *graph.Graph, facts []graph.Fact) *graph.Graph {
	drop, heads := map[graph.Fact]bool{}, make([]bool, g.NumEntities())
	for _, f := range facts {
		if g.Has(f) {
			drop[f], heads[f.Head] = true, true
		}
	}
	if len(drop) == 0 {
		return g
	}
	return g.Filter(func(f graph.Fact) bool { return !heads[f.Head] || !drop[f] })
}

// exam returns the first n validation facts as an exam.
func (t *trainer) exam(n int) exam {
	return newExam(t.graph, t.valid[:min(n, len(t.valid))], t.valid)
}

const batchSize = 8

// expectedQueries guesses how many queries the walker will see, without asking the clock when the
// steps are fixed.
func expectedQueries(s train.Settings) int {
	const perSecond = 800 // of one core
	if s.Steps > 0 {
		return s.Steps * batchSize
	}
	return int(time.Until(s.Deadline).Seconds() * perSecond * float64(s.Workers()))
}

func (t *trainer) trainWalker(ctx context.Context, settings train.Settings) error {
	queries := expectedQueries(settings)
	config, params := walk.ConfigFor(t.graph, queries), nn.NewParams(settings.Seed)
	t.walker = walk.NewModel(params, config, t.graph.NumRelations())
	syllabus := newSyllabus(t.graph, t.valid)
	walkers, lessons := make([]*walk.Walker, settings.Workers()), make([]lesson, settings.Workers())
	for i := range walkers {
		walkers[i] = walk.NewWalker(t.walker, t.terrain)
	}
	// The syllabus draws its own queries, so an epoch is just a unit of work.
	const epoch = 1 << 12
	facts := t.graph.NumFacts()
	job := train.Job{
		Name: "walker", Identity: identity(t.info.Relations), Params: params,
		Optimizer: nn.Adam{Rate: 8e-3, Beta1: 0.9, Beta2: 0.99, Clip: 2},
		Examples:  epoch, Batch: batchSize, Chunk: 1, Epochs: float64(max(40*facts, epoch)) / epoch,
		Patience: 4, CheckEvery: max(4*facts/batchSize, 100),
		Loss: func(tape *nn.Tape, worker int, _ []int) float64 {
			w, l := walkers[worker], &lessons[worker]
			syllabus.draw(l, tape.Rand)
			w.Walk(tape, l.Query)
			return w.Loss(tape, l.answers)
		},
	}
	if len(t.valid) > 0 {
		x := t.exam(min(max(queries/400, 100), 2000))
		job.Validate = func(ctx context.Context) float64 {
			score, _ := t.evaluate(ctx, x) // the loop sees for itself that ctx has ended
			return score.Both.MRR
		}
	}
	report, err := train.Run(ctx, job, settings)
	t.info.Walker, t.result.Runs = &config, append(t.result.Runs, report)
	t.result.Stored.Tensors = append(t.result.Stored.Tensors, params.Tensors()...)
	return err
}

func identity(relations []string) string {
	return fmt.Sprintf("%x", xxhash.Sum64String(fmt.Sprintf("%q", relations)))
}
