package link

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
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
	valid    []graph.Fact
	identity string
	reports  []train.Report
}

// TrainMemory trains an embedding model on g, and then a network that starts from it. The validation facts must not
// be in g. If there is too little time for the network, or ctx ends first, the embedding model stands alone.
func TrainMemory(ctx context.Context, g *graph.Graph, valid []graph.Fact, o MemoryOptions, s train.Settings) (*Memory, []train.Report, error) {
	if err := o.Check(); err != nil {
		return nil, nil, err
	}
	t := newMemoryTrainer(g, valid, o, s.Seed)
	start, network := s, s
	if s.Checkpoint != "" {
		start.Checkpoint, network.Checkpoint = s.Checkpoint+".start", s.Checkpoint+".memory"
	}
	networkShare := t.networkShare(s)
	if !s.Deadline.IsZero() && s.Steps == 0 {
		start.Deadline = s.Deadline.Add(-time.Duration(networkShare * float64(time.Until(s.Deadline))))
	}
	// The network's checkpoint has the embedding model's weights too.
	if _, err := os.Stat(network.Checkpoint); err != nil || !s.Resume || networkShare == 0 {
		if err := t.trainStart(ctx, start); err != nil {
			return nil, nil, err
		}
		if err := os.Remove(network.Checkpoint); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, nil, err
		}
	}
	if networkShare > 0 && ctx.Err() == nil {
		if err := t.trainNetwork(ctx, network); err != nil {
			return nil, nil, err
		}
	}
	if len(t.reports) == 0 || t.reports[0].Steps == 0 {
		return nil, nil, ErrMemoryNoTime
	}
	t.freeze()
	return t.Memory, t.reports, nil
}

func newMemoryTrainer(g *graph.Graph, valid []graph.Fact, o MemoryOptions, seed uint64) *memoryTrainer {
	t := &memoryTrainer{Memory: &Memory{params: nn.NewParams(seed)}, recipe: o.recipe(g.NumEntities()), deck: newMemoryDeck(g, seed), valid: valid}
	t.embedding = hmn.NewEmbedding(t.params, t.recipe.Start, g.NumEntities(), 2*g.NumRelations(), t.recipe.Width)
	t.network.View = hmn.NewView(g)
	entities, relations := memoryIDs(g)
	t.identity = fmt.Sprintf("%v %x %x", o, xxhash.Sum64(flat.Bytes(entities)), xxhash.Sum64(flat.Bytes(relations)))
	return t
}

// networkShare returns the network's part of the time: none, if clustering would use most of it up.
func (t *memoryTrainer) networkShare(s train.Settings) float64 {
	const clusteringOneSlot = time.Microsecond
	slots := 0
	for _, step := range t.deck.steps {
		slots += len(step.distinct)
	}
	allowed := time.Duration(t.recipe.NetworkShare * float64(time.Until(s.Deadline)))
	if s.Steps == 0 && !s.Deadline.IsZero() && allowed < 3*time.Duration(slots)*clusteringOneSlot {
		return 0
	}
	return t.recipe.NetworkShare
}

// job returns what both stages share. aim returns the vectors that the answers should match, and any loss so far.
func (t *memoryTrainer) job(name string, s train.Settings, contrast nn.Contrast, aim func(*nn.Tape, hmn.Queries) (*nn.Tensor, float64)) train.Job {
	contrast.Distance = t.embedding.Distance()
	dealers := make([]*memoryDealer, s.Workers())
	for i := range dealers {
		dealers[i] = t.deck.dealer(contrast)
	}
	job := train.Job{
		Name: name, Identity: t.identity, Params: t.params, Examples: len(t.deck.groups), Patience: 4,
		Loss: func(tape *nn.Tape, worker int, groups []int) float64 {
			q := dealers[worker].deal(groups)
			aims, loss := aim(tape, q)
			loss += dealers[worker].loss(tape, groups, aims, t.embedding.Entities) + t.embedding.Penalty(tape, q, t.recipe.N3)
			return loss / float64(memoryGroupSize)
		},
	}
	if len(t.valid) > 0 && !zzNoValid {
		job.Validate = t.validator(s)
	}
	return job
}

// run trains a job in batches of at most so many groups, and for at most so many epochs.
func (t *memoryTrainer) run(ctx context.Context, job train.Job, s train.Settings, batch int, epochs float64) (train.Report, error) {
	const leastStepsAnEpoch, leastBatch, leastStepsACheck = 32, 4, 100
	job.Batch, job.Epochs = min(batch, max(job.Examples/leastStepsAnEpoch, leastBatch)), epochs
	job.CheckEvery = max(4*job.Examples/job.Batch, leastStepsACheck)
	report, err := train.Run(ctx, job, s)
	report.Examples = report.Examples * 2 * t.deck.graph.NumFacts() / len(t.deck.groups)
	t.reports = append(t.reports, report)
	return report, err
}

func (t *memoryTrainer) trainStart(ctx context.Context, s train.Settings) error {
	job := t.job(t.recipe.Start, s, nn.Contrast{}, func(tape *nn.Tape, q hmn.Queries) (*nn.Tensor, float64) {
		return tape.Dropout(t.embedding.Aim(tape, q), t.recipe.StartDropout), 0
	})
	job.Optimizer, job.Chunk = t.recipe.StartOptimizer, 1
	t.embedding.Steps.Rate = k32("RRATE", 1)
	_, err := t.run(ctx, job, s, kint("B", 32), 100)
	return err
}

func (t *memoryTrainer) trainNetwork(ctx context.Context, s train.Settings) error {
	r, m, alone := t.recipe, &t.network, len(t.params.All)
	m.Network, m.Hierarchy = hmn.New(t.params, t.embedding, r.Network), &hmn.Hierarchy{}
	t.embedding.Entities.Rate, t.embedding.Steps.Rate = r.EmbeddingRate, r.EmbeddingRate
	lesson := hmn.Lesson{Losses: r.Losses, HidePair: memoryHidesPairs(t.deck, t.valid)}
	job := t.job("memory", s, nn.Contrast{Margin: r.Margin, RankWeight: r.RankWeight}, func(tape *nn.Tape, q hmn.Queries) (*nn.Tensor, float64) {
		return m.Train(tape, q, lesson)
	})
	job.Optimizer, job.Chunk = r.NetworkOptimizer, kint("CHUNK", 8)

	batch := kint("NB", 16)
	poolEvery := max(job.Examples/batch/4, 50)
	clusterEvery := 12 * poolEvery
	refresh := func(cluster bool) {
		if cluster {
			m.Cluster(m.Hierarchy, m.View, s.Workers())
		}
		m.Pool(m.Hierarchy, m.View)
	}
	began, stale := time.Now(), s.Resume // a checkpoint is about to replace the weights
	refresh(true)
	job.BeforeStep = func(step int, done float64) {
		if stale || step > 0 && step%poolEvery == 0 && done < 0.9 {
			refresh(stale || step%clusterEvery == 0)
			stale = false
		}
	}
	if !s.Deadline.IsZero() {
		s.Deadline = s.Deadline.Add(-time.Since(began)) // leaves time to pool the best weights
	}
	report, err := t.run(ctx, job, s, batch, 100)
	if report.Steps == 0 {
		m.Network, t.params.All, t.reports = nil, t.params.All[:alone], t.reports[:len(t.reports)-1]
		return err
	}
	refresh(false)
	return err
}

// memoryHidesPairs reports whether held-out facts join entities that other facts join far less often than the
// graph's own do. Training must then hide all that joins a pair, or it would lean on what will not be there.
func memoryHidesPairs(deck *memoryDeck, valid []graph.Fact) bool {
	const sample = 500
	g := deck.graph
	links := func(a, b graph.Entity) (n int) {
		steps, bounds := g.Slots(a)
		for i := range steps {
			if _, found := slices.BinarySearch(g.Targets()[bounds[i]:bounds[i+1]], b); found {
				n++
			}
		}
		return n
	}
	var inGraph, heldOut int
	for i := range min(sample, len(valid)) {
		n := min(sample, len(valid))
		f, group := valid[i*len(valid)/n], deck.groups[i*len(deck.groups)/n]
		heldOut += min(links(f.Head, f.Tail), 1)
		inGraph += min(links(deck.steps[group.step].sources[group.from], deck.steps[group.step].answers[group.from])-1, 1)
	}
	return 4*heldOut < inGraph
}

var zzNoValid bool
