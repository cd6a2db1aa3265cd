package link

import (
	"context"
	"fmt"
	"math"

	"github.com/cespare/xxhash/v2"

	"github.com/hoptrail/hoptrail/internal/nn"
	"github.com/hoptrail/hoptrail/internal/train"
	"github.com/hoptrail/hoptrail/internal/walk"
)

// walkerPace is about how many queries a core trains on in a second.
const walkerPace = 1000

// walkerBatch returns the queries in a step: enough for each worker that their costs even out.
func walkerBatch(s train.Settings) int { return max(16, 2*s.Workers()) }

// affordableQueries guesses how many queries there is time for. With fixed steps it does not ask the clock.
func affordableQueries(s train.Settings) int {
	if s.Steps > 0 {
		return s.Steps * walkerBatch(s)
	}
	return int(s.Left().Seconds() * walkerPace * float64(s.Cores()))
}

func (t *trainer) trainWalker(ctx context.Context, settings train.Settings) error {
	// After a few passes over both directions of each fact, the walker only learns them by heart.
	const passes, leastQueries = 4, 1 << 13
	affordable, useful := affordableQueries(settings), max(passes*2*t.graph.NumFacts(), leastQueries)
	config, params := walk.ConfigFor(t.graph, affordable), nn.NewParams(settings.Seed)
	t.walker = walk.NewModel(params, config, t.graph.NumRelations())
	job := train.Job{
		Name: "walker", Params: params, Identity: fmt.Sprintf("%x", xxhash.Sum64(fmt.Appendf(nil, "%q", t.info.Relations))),
		Optimizer: nn.Adam{Rate: 0.012, Beta1: 0.9, Beta2: 0.99, Clip: 2},
		// The syllabus draws its own queries, so the loop's epoch is just a unit of work.
		Examples: leastQueries, Epochs: float64(useful) / leastQueries, Batch: walkerBatch(settings), Chunk: 1,
		Loss: t.walkerLoss(settings.Workers()), Pace: walkerPace, Patience: 5, CheckEvery: useful / walkerBatch(settings),
	}
	if len(t.valid) > 0 {
		facts := min(max(min(affordable, 4*useful)/400, 200), 2000, len(t.valid))
		x := t.exam(facts)
		job.Noise = 0.1 / math.Sqrt(float64(facts))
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

func (t *trainer) walkerLoss(workers int) func(*nn.Tape, int, []int) float64 {
	syllabus, walkers, lessons := newSyllabus(t.graph, t.valid), make([]*walk.Walker, workers), make([]lesson, workers)
	for i := range walkers {
		walkers[i] = walk.NewWalker(t.walker, t.graph)
	}
	return func(tape *nn.Tape, worker int, _ []int) float64 {
		w, l := walkers[worker], &lessons[worker]
		syllabus.draw(l, tape.Rand)
		w.Walk(tape, l.Query)
		return w.Loss(tape, l.answers)
	}
}
