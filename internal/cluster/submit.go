package cluster

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"go.temporal.io/sdk/client"
	"golang.org/x/sync/errgroup"

	"github.com/hoptrail/hoptrail"
	"github.com/hoptrail/hoptrail/internal/cli"
	"github.com/hoptrail/hoptrail/internal/store"
)

// Sharing says how a job is shared out. A zero field takes its default.
type Sharing struct {
	// Workers is how many train at once; by default, all that are there.
	Workers int
	// Round is the time between two averagings of their weights.
	Round time.Duration
	// Shard is how many lines or queries a worker takes at a time.
	Shard int
}

// The defaults of Sharing. A shard takes a core a second or two.
const (
	DefaultRound      = 10 * time.Second
	queriesInShard    = 1024
	questionsInShard  = 4096
	mostAnswersAShard = 1 << 17
)

// Order is a job that is being put together.
type Order struct {
	*Cluster
	Sharing
	// KB is the knowledge base that it runs on. JSON chooses the form of a batch's output.
	KB   *hoptrail.KB
	JSON bool

	job     job
	input   input
	began   time.Time
	budget  time.Duration
	workers []Worker
}

// TrainLink submits a training, whose budget counts from began.
func (o *Order) TrainLink(ctx context.Context, l hoptrail.LinkOptions, began time.Time) (JobID, error) {
	return o.submit(ctx, trainLink, func() error {
		threads := 1
		for _, w := range o.workers {
			threads = max(threads, w.Threads)
		}
		o.began, o.input.Valid = began, l.Valid
		o.job.Train = training{
			Seed: l.Seed, Steps: l.Steps, Preset: l.Preset, Memory: l.Memory, MaxMemory: l.MaxMemory,
			Threads: cmp.Or(l.Threads, threads), Machines: min(cmp.Or(o.Sharing.Workers, len(o.workers)), MostWorkers), Round: cmp.Or(o.Round, DefaultRound),
		}
		o.budget = l.Budget - min(l.Budget/5, 1500*time.Millisecond+l.Budget/100) // the model has yet to come back
		return nil
	})
}

// Predict submits a batch of queries.
func (o *Order) Predict(ctx context.Context, batch cli.Batch[cli.QueryLine], p hoptrail.PredictOptions) (JobID, error) {
	if _, err := o.KB.PredictBatch(ctx, nil, p); err != nil {
		return "", err
	}
	return o.submit(ctx, predict, func() (err error) {
		if o.job.Link, err = o.upload(ctx, linkName, p.Model); err != nil {
			return err
		}
		o.job.Predict = p
		return uploadShards(ctx, o, batch, cmp.Or(o.Shard, min(queriesInShard, 1+mostAnswersAShard/p.Top)))
	})
}

// Ask submits a batch of questions.
func (o *Order) Ask(ctx context.Context, batch cli.Batch[cli.QuestionLine], a hoptrail.AskOptions) (JobID, error) {
	return o.submit(ctx, ask, func() error {
		if err := o.uploadForQuestions(ctx, a); err != nil {
			return err
		}
		return uploadShards(ctx, o, batch, cmp.Or(o.Shard, questionsInShard))
	})
}

// EvalLink submits an evaluation of the link model.
func (o *Order) EvalLink(ctx context.Context, test []hoptrail.Fact, e hoptrail.EvalLinkOptions) (JobID, error) {
	x, err := o.KB.LinkExam(test, e)
	if err != nil {
		return "", err
	}
	return o.submit(ctx, evalLink, func() (err error) {
		o.input.Test, o.input.Known, o.job.Shards = test, e.Known, 1+(x.Len-1)/cmp.Or(o.Shard, queriesInShard)
		o.job.Link, err = o.upload(ctx, linkName, e.Model)
		return err
	})
}

// EvalQA submits an evaluation of the question model.
func (o *Order) EvalQA(ctx context.Context, test []hoptrail.Question, a hoptrail.AskOptions) (JobID, error) {
	x, err := o.KB.QAExam(ctx, test, a)
	if err != nil {
		return "", err
	}
	return o.submit(ctx, evalQA, func() error {
		o.input.Questions, o.job.Shards = test, 1+(x.Len-1)/cmp.Or(o.Shard, questionsInShard)
		return o.uploadForQuestions(ctx, a)
	})
}

// submit lets fill complete the job and upload its files, and then starts it. After a failure nothing is left.
func (o *Order) submit(ctx context.Context, k kind, fill func() error) (_ JobID, err error) {
	if o.workers, err = o.crew(ctx); err != nil {
		return "", err
	}
	o.job = job{ID: newJobID(k), Kind: k, Version: o.Version, JSON: o.JSON}
	if o.job.KB, err = filepath.Abs(o.KB.Dir()); err != nil {
		return "", err
	}
	if o.job.Graph, err = o.upload(ctx, store.GraphFile, ""); err == nil {
		err = fill()
	}
	if err == nil {
		err = o.start(ctx)
	}
	if err != nil {
		tidying, cancel := briefly(context.WithoutCancel(ctx))
		defer cancel()
		_ = o.bucket.discard(tidying, o.job.ID) // what remains is listed by status
		return "", cmp.Or(ctx.Err(), err)
	}
	return o.job.ID, nil
}

func (o *Order) start(ctx context.Context) error {
	id := o.job.ID
	if o.job.Kind == trainLink {
		o.job.Preparing = time.Since(o.began)
	}
	if err := errors.Join(o.bucket.putValue(ctx, id.key(inputFile), o.input), o.bucket.putValue(ctx, id.key(jobFile), o.job)); err != nil {
		return err
	}
	c := course{ID: id, Name: string(o.job.Kind), Shards: o.job.Shards, Window: max(2*min(len(o.workers), MostWorkers), 16)}
	if o.job.Kind == trainLink {
		c.Budget = max(o.budget-time.Since(o.began), 1)
	}
	starting, cancel := briefly(ctx)
	defer cancel()
	if _, err := o.temporal.ExecuteWorkflow(starting, client.StartWorkflowOptions{ID: string(id), TaskQueue: o.workQueue()}, jobWorkflow, c); err != nil {
		return o.serverFault(err)
	}
	return nil
}

// upload stores the chosen file, or else the knowledge base's with this name, and returns its checksum.
func (o *Order) upload(ctx context.Context, name, chosen string) (string, error) {
	file, err := os.Open(cmp.Or(chosen, filepath.Join(o.KB.Dir(), name)))
	if err != nil {
		return "", err
	}
	defer file.Close()
	checksum, err := copyAndSum(io.Discard, file)
	if err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	if err != nil {
		return "", err
	}
	return checksum, o.bucket.put(ctx, o.job.ID.key(cachedFile+checksum), func(w io.Writer) error {
		_, err := io.Copy(w, file)
		return err
	})
}

func (o *Order) uploadForQuestions(ctx context.Context, a hoptrail.AskOptions) (err error) {
	o.job.Ask = a
	if o.job.QA, err = o.upload(ctx, qaName, a.Model); err == nil && a.Infer {
		o.job.Link, err = o.upload(ctx, linkName, "")
	}
	return err
}

func uploadShards[Line any](ctx context.Context, o *Order, batch cli.Batch[Line], size int) error {
	group, uploading := errgroup.WithContext(ctx)
	group.SetLimit(transfers)
	var shard []Line
	flush := func() {
		key, lines := o.job.ID.numbered(shardFile, o.job.Shards), shard
		group.Go(func() error { return o.bucket.putValue(uploading, key, lines) })
		shard, o.job.Shards = nil, o.job.Shards+1
	}
	err := batch(uploading, func(lines []Line) error {
		for _, line := range lines {
			if shard = append(shard, line); len(shard) == size {
				flush()
			}
		}
		return nil
	})
	if err == nil && len(shard) > 0 {
		flush()
	}
	return cmp.Or(group.Wait(), err)
}
