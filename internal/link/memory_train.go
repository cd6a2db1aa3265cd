package link

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/hoptrail/hoptrail/internal/flat"
	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/hmn"
	"github.com/hoptrail/hoptrail/internal/nn"
	"github.com/hoptrail/hoptrail/internal/train"
)

// ErrMemoryNoTime reports that training ended before its first step.
var ErrMemoryNoTime = errors.New("the budget ran out before the memory's training began: raise --budget")

type memoryTrainer struct {
	*Memory
	recipe   memoryRecipe
	deck     *memoryDeck
	exam     exam
	identity string
	reports  []train.Report
	// validating is how long the latest validation took here, or else a guess.
	validating time.Duration
}

// TrainMemory trains an embedding model on g, and then a network that reads it. The validation facts must be in a
// random order, and not in g. If there is too little time for the network, or ctx ends first, the embedding model
// stands alone.
func TrainMemory(ctx context.Context, g *graph.Graph, valid []graph.Fact, o MemoryOptions, s train.Settings) (*Memory, []train.Report, error) {
	if err := o.Check(); err != nil {
		return nil, nil, err
	}
	t := newMemoryTrainer(g, valid, o, s)
	start, network, share := s, s, t.networkShare(s)
	if s.Checkpoint != "" {
		start.Checkpoint, network.Checkpoint = s.Checkpoint+".start", s.Checkpoint+".memory"
	}
	if s.Steps == 0 {
		start.Deadline = s.Deadline.Add(-time.Duration(share * float64(s.Left())))
	}
	if !s.Resume { // a later resumption must not pair these embeddings with an older network
		if err := os.Remove(network.Checkpoint); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, nil, err
		}
	}
	err := t.trainStart(ctx, start)
	if err == nil && len(t.reports) == 0 {
		err = ErrMemoryNoTime
	}
	if err == nil && share > 0 && ctx.Err() == nil && s.Left() > 0 {
		err = t.trainNetwork(ctx, network)
	}
	if err != nil {
		return nil, nil, err
	}
	t.freeze()
	return t.Memory, t.reports, nil
}

func newMemoryTrainer(g *graph.Graph, valid []graph.Fact, o MemoryOptions, s train.Settings) *memoryTrainer {
	t := &memoryTrainer{
		Memory: &Memory{params: nn.NewParams(s.Seed), network: hmn.Memory{View: hmn.NewView(g)}},
		recipe: o.recipe(g), deck: newMemoryDeck(g, valid, s.Seed), exam: memoryExam(g, valid, s),
	}
	t.embedding = hmn.NewEmbedding(t.params, t.recipe.Start, g.NumEntities(), 2*g.NumRelations(), t.recipe.Width)
	t.validating = time.Duration(len(t.exam.queries)*g.NumEntities()) * 8 * time.Nanosecond
	entities, relations := memoryIDs(g)
	t.identity = fmt.Sprintf("%v %x %x", o, xxhash.Sum64(flat.Bytes(entities)), xxhash.Sum64(flat.Bytes(relations)))
	return t
}

// networkShare returns the network's part of the time: none, if clustering would use most of it up.
func (t *memoryTrainer) networkShare(s train.Settings) float64 {
	const clusteringOneSlot = time.Microsecond
	slots := 0
	for _, entities := range t.deck.ranges {
		slots += len(entities)
	}
	allowed := time.Duration(t.recipe.NetworkShare * float64(s.Left()))
	if s.Steps == 0 && allowed < 3*time.Duration(slots)*clusteringOneSlot {
		return 0
	}
	return t.recipe.NetworkShare
}

// memoryStage is what differs between the two stages. Its Job's examples are groups of queries.
type memoryStage struct {
	train.Job
	draw     memoryDraw
	asked    bool // favours the relations that validation asks about
	contrast nn.Contrast
	// aim returns the vectors that the answers should match, and any loss of its own.
	aim func(*nn.Tape, hmn.Queries) (*nn.Tensor, float64)
}

// run trains a stage, and keeps its report if it took a step. A small graph gets smaller batches.
func (t *memoryTrainer) run(ctx context.Context, stage memoryStage, s train.Settings) error {
	const leastStepsAnEpoch, leastBatch, leastStepsACheck = 32, 4, 100
	groups, queries := t.deck.cut(stage.draw.Queries, stage.asked)
	job, dealers := stage.Job, make([]*memoryDealer, s.Workers())
	stage.contrast.Distance = t.embedding.Distance()
	for i := range dealers {
		dealers[i] = t.deck.dealer(stage.draw, groups, stage.contrast)
	}
	job.Loss = func(tape *nn.Tape, worker int, chosen []int) float64 {
		aims, loss := stage.aim(tape, dealers[worker].deal(chosen))
		return (loss + dealers[worker].loss(tape, chosen, aims, t.embedding.Entities)) * float64(len(groups)) / float64(queries)
	}
	job.Identity, job.Examples, job.Patience = t.identity, len(groups), 4
	job.Batch = min(job.Batch, max(job.Examples/leastStepsAnEpoch, leastBatch))
	job.CheckEvery = max(int(job.Epochs/10*float64(job.Examples))/job.Batch, leastStepsACheck)
	if len(t.exam.queries) > 0 {
		job.Validate, job.Noise = t.validate, 0.15/math.Sqrt(float64(len(t.exam.queries)))
	}
	report, err := train.Run(ctx, job, s)
	if report.Examples = report.Examples * queries / len(groups); report.Steps > 0 {
		t.reports = append(t.reports, report)
	}
	return err
}

func (t *memoryTrainer) trainStart(ctx context.Context, s train.Settings) error {
	r := t.recipe
	return t.run(ctx, memoryStage{
		Job:  train.Job{Name: r.Start, Params: t.params, Optimizer: nn.Adam{Rate: r.StartRate, Adagrad: true}, Batch: 64, Chunk: 1, Epochs: 100, Pace: 2000},
		draw: memoryDraw{Queries: 64, ByFacts: 96, ByRange: 96, AtLarge: 64},
		aim: func(tape *nn.Tape, q hmn.Queries) (*nn.Tensor, float64) {
			return t.embedding.Aim(tape, q), t.embedding.Penalty(tape, q, float32(r.N3))
		},
	}, s)
}

// trainNetwork leaves time to pool the best weights, and to fit the network's part in a prediction.
func (t *memoryTrainer) trainNetwork(ctx context.Context, s train.Settings) error {
	m := &t.network
	t.networkParams = nn.NewParams(s.Seed + 1)
	m.Network, m.Hierarchy = hmn.New(t.networkParams, t.embedding, t.recipe.Network), &hmn.Hierarchy{}
	m.Cluster(m.Hierarchy, m.View, s.Workers())
	began := time.Now()
	m.Pool(m.Hierarchy, m.View)

	fitting, cancel := context.WithDeadline(ctx, s.Deadline)
	defer cancel()
	s.Deadline = s.Deadline.Add(-time.Since(began) - min(2*time.Duration(len(memoryTrusts))*t.validating, s.Left()/5))
	if err := t.run(ctx, t.networkStage(s), s); err != nil {
		return err
	}
	if len(t.reports) == 1 {
		m.Network = nil
		return nil
	}
	m.Pool(m.Hierarchy, m.View)
	t.fitTrust(fitting)
	return nil
}

func (t *memoryTrainer) networkStage(s train.Settings) memoryStage {
	r, m := t.recipe, &t.network
	lesson := hmn.Lesson{Losses: hmn.Losses{Entropy: 0.002, LayerUse: 0.05, Structure: 0.01}, HidePair: t.deck.apart}
	stage := memoryStage{
		Job:   train.Job{Name: "memory", Params: t.networkParams, Optimizer: nn.Adam{Rate: r.NetworkRate}, Batch: 32, Chunk: r.NetworkChunk, Epochs: 30, Pace: 1000},
		draw:  memoryDraw{Queries: 16, ByFacts: 48, ByRange: 48, AtLarge: 16, Filtered: true},
		asked: true, contrast: nn.Contrast{Fixed: true, Margin: 1, RankWeight: 0.1},
		aim: func(tape *nn.Tape, q hmn.Queries) (*nn.Tensor, float64) { return m.Train(tape, q, lesson) },
	}
	// The clusters are pooled again four times an epoch, and made again every third epoch.
	poolEvery := max(2*t.deck.graph.NumFacts()/stage.Batch/stage.draw.Queries/4, 50)
	stage.BeforeStep = func(step int, done float64) {
		if step == 0 || step%poolEvery != 0 || done >= 0.9 {
			return
		}
		if step%(12*poolEvery) == 0 {
			m.Cluster(m.Hierarchy, m.View, s.Workers())
		}
		m.Pool(m.Hierarchy, m.View)
	}
	stage.Restored = func() {
		m.Hierarchy.Slots = nil // so that the clusters depend on the weights alone
		m.Cluster(m.Hierarchy, m.View, s.Workers())
		m.Pool(m.Hierarchy, m.View)
	}
	return stage
}
