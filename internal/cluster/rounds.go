package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/hoptrail/hoptrail"
	"github.com/hoptrail/hoptrail/internal/store"
	"github.com/hoptrail/hoptrail/internal/train"
)

// stage is one network of the link model, ready for its rounds.
type stage struct {
	number int
	train.Rounds
}

// serverLead returns how far the server's clock is ahead of this machine's. It must be called as a task starts.
func serverLead(ctx context.Context) time.Duration {
	return time.Until(activity.GetInfo(ctx).StartedTime)
}

// local turns the server's time into this machine's.
func local(t time.Time, lead time.Duration) time.Time { return t.Add(-lead) }

var errStageReached = errors.New("the stage is reached")

// replay runs the ordinary training, with the weights of the finished stages in place of their steps. It stops at
// the next stage and keeps that in j, or else returns the finished model.
func (t *tasks) replay(ctx context.Context, j *openJob, s stageTask, lead time.Duration) (*hoptrail.TrainedLink, error) {
	crew := &train.Crew{Machines: j.Train.Machines, Round: j.Train.Round, Deadline: local(s.Deadline, lead), Now: local(s.Opened[0], lead)}
	number := 0
	crew.Run = func(job train.Job, settings train.Settings) (train.Report, error) {
		rounds := train.Rounds{Job: job, Settings: settings}
		if number == len(s.Finished) {
			j.stage = &stage{number, rounds}
			return train.Report{}, errStageReached
		}
		last, err := t.bucket.getModel(ctx, s.Finished[number], train.RoundKind)
		if err != nil {
			return train.Report{}, err
		}
		number++
		crew.Now = local(s.Opened[number], lead)
		return rounds.Restore(last)
	}
	j.stage = nil
	options := hoptrail.TrainOptions{Seed: j.Train.Seed, Steps: j.Train.Steps, Preset: j.Train.Preset, Threads: j.Train.Threads, MaxMemory: j.Train.MaxMemory}
	trained, err := j.kb.TrainLinkOn(ctx, crew, hoptrail.LinkOptions{TrainOptions: options, Valid: j.Valid, Memory: j.Train.Memory})
	if errors.Is(err, errStageReached) {
		return nil, ctx.Err()
	}
	return &trained, errors.Join(err, ctx.Err())
}

// openStage stores the next stage's first state or, after the last stage, the model.
func (t *tasks) openStage(ctx context.Context, s stageTask) (next stageOutcome, err error) {
	lead := serverLead(ctx)
	err = t.attendJob(ctx, s.ID, func(j *openJob) error {
		trained, err := t.replay(ctx, j, s, lead)
		if err != nil {
			return err
		}
		if trained != nil {
			return t.bucket.putTrained(ctx, s.ID, trainedModel{*trained, time.Since(local(s.Opened[0], lead))})
		}
		state, round, err := j.stage.Begin()
		if err == nil {
			next, err = t.putState(ctx, s, state, round)
			next.Deadline = j.stage.Settings.Deadline.Add(lead)
		}
		return err
	})
	return next, err
}

// attemptKey names a file that no other attempt writes.
func attemptKey(ctx context.Context, s stageTask, file, what string) string {
	return fmt.Sprintf("%s.%s.%d", s.ID.numbered(file, s.Number), what, activity.GetInfo(ctx).Attempt)
}

func (t *tasks) putState(ctx context.Context, s stageTask, state store.Model, round train.Round) (stageOutcome, error) {
	key := attemptKey(ctx, s, roundFile, "state")
	if round.Machines == 0 {
		key = attemptKey(ctx, s, stageFile, "weights")
	}
	return stageOutcome{State: key, Round: round}, t.bucket.put(ctx, key, state.Encode)
}

// attendRound is attend for work on the current round, which gets the state that the round starts from.
func (t *tasks) attendRound(ctx context.Context, s stageTask, work func(train.Rounds, store.Model) error) error {
	lead := serverLead(ctx)
	return t.attendJob(ctx, s.ID, func(j *openJob) error {
		if j.stage == nil || j.stage.number != len(s.Finished) {
			if _, err := t.replay(ctx, j, s, lead); err != nil {
				return err
			}
		}
		if j.stage == nil {
			return train.ErrOtherJob
		}
		from, err := t.bucket.getModel(ctx, s.State, train.RoundKind)
		if err != nil {
			return err
		}
		j.stage.Settings.Deadline = local(s.StageDeadline, lead)
		return work(j.stage.Rounds, from)
	})
}

// advance takes one machine's steps, and returns the file of its part. In a timed round a machine that starts late,
// as in a dead worker's place, does what it can and holds nobody up; only the first always has its full time.
func (t *tasks) advance(ctx context.Context, s stageTask, machine int, until time.Time) (key string, err error) {
	round := s.Round
	if round.Time > 0 && machine > 0 {
		if round.Time = until.Sub(activity.GetInfo(ctx).StartedTime); round.Time < s.Round.Time/4 {
			return "", nil
		}
	}
	key = attemptKey(ctx, s, roundFile, fmt.Sprint("part", machine))
	return key, t.attendRound(ctx, s, func(rounds train.Rounds, from store.Model) error {
		part, err := rounds.Advance(ctx, from, round, machine)
		if err != nil {
			return err
		}
		return t.bucket.put(ctx, key, part.Encode)
	})
}

// merge averages a round's parts. It also removes what earlier rounds left, but nothing that a repeat would need.
func (t *tasks) merge(ctx context.Context, s stageTask, parts []string) (next stageOutcome, err error) {
	parts = slices.DeleteFunc(parts, func(key string) bool { return key == "" })
	err = t.attendRound(ctx, s, func(rounds train.Rounds, from store.Model) error {
		state, round, err := rounds.Merge(ctx, from, func(add func(store.Model) error) error {
			return t.bucket.getAll(ctx, parts, func(key string, data []byte) error {
				part, err := store.DecodeModel(key, data, train.RoundKind)
				if err != nil {
					return err
				}
				return add(part)
			})
		})
		if err == nil {
			next, err = t.putState(ctx, s, state, round)
		}
		if err != nil {
			return err
		}
		return t.bucket.sweep(ctx, s.ID.key(roundFile), func(key string) bool { return key == s.State || key >= s.ID.numbered(roundFile, s.Number) })
	})
	return next, err
}
