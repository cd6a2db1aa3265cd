package cluster

import (
	"context"
	"io"
	"strings"

	"github.com/hoptrail/hoptrail"
	"github.com/hoptrail/hoptrail/internal/cli"
)

// shard does one part of a batch or of an evaluation.
func (t *tasks) shard(ctx context.Context, id JobID, n int) error {
	return t.attendJob(ctx, id, func(j *openJob) error {
		switch j.Kind {
		case predict:
			return printShard(ctx, t.bucket, j, n, (*cli.App).PredictLines, j.Predict)
		case ask:
			return printShard(ctx, t.bucket, j, n, (*cli.App).AskLines, j.Ask)
		}
		if err := j.sit(ctx); err != nil {
			return err
		}
		return j.exam.mark(ctx, t.bucket, j.job, n)
	})
}

// printShard stores what one machine would print for the shard's lines.
func printShard[Line, Options any](ctx context.Context, b *bucket, j *openJob, n int, printLines func(*cli.App, context.Context, *hoptrail.KB, []Line, Options) error, o Options) error {
	var lines []Line
	if err := b.getValue(ctx, j.ID.numbered(shardFile, n), &lines); err != nil {
		return err
	}
	return b.putPacked(ctx, j.ID.numbered(resultFile, n), func(w io.Writer) error {
		return printLines(&cli.App{JSON: j.JSON, Stdout: w, Stderr: io.Discard}, ctx, j.kb, lines, o)
	})
}

// sitting is an exam of either kind, whose marks and score go to the bucket.
type sitting interface {
	mark(ctx context.Context, b *bucket, j job, shard int) error
	score(ctx context.Context, b *bucket, j job) error
}

type exam[Mark, Score any] hoptrail.Exam[Mark, Score]

func (j *openJob) sit(ctx context.Context) error {
	switch {
	case j.exam != nil:
		return nil
	case j.Kind == evalLink:
		x, err := j.kb.LinkExam(j.Test, hoptrail.EvalLinkOptions{Known: j.Known})
		j.exam = exam[hoptrail.LinkMark, hoptrail.LinkScore](x)
		return err
	}
	x, err := j.kb.QAExam(ctx, j.Questions, j.Ask)
	j.exam = exam[hoptrail.QAMark, hoptrail.QAScore](x)
	return err
}

func (x exam[Mark, Score]) mark(ctx context.Context, b *bucket, j job, shard int) error {
	marks, err := x.Mark(ctx, shard*x.Len/j.Shards, (shard+1)*x.Len/j.Shards)
	if err != nil {
		return err
	}
	return b.putValue(ctx, j.ID.numbered(marksFile, shard), marks)
}

func (x exam[Mark, Score]) score(ctx context.Context, b *bucket, j job) error {
	var all []Mark
	err := b.getAll(ctx, j.ID.allNumbered(marksFile, j.Shards), func(key string, packed []byte) error {
		var marks []Mark
		err := decodeValue(key, packed, &marks)
		all = append(all, marks...)
		return err
	})
	if err != nil {
		return err
	}
	return b.putValue(ctx, j.ID.numbered(resultFile, 0), x.Score(all))
}

// finish completes the result, and removes everything else.
func (t *tasks) finish(ctx context.Context, id JobID) error {
	return t.attend(ctx, id, func() error {
		defer t.close(id)
		done, err := t.bucket.Exists(ctx, id.key(doneFile))
		if err = t.bucket.fault(err); err == nil && !done {
			err = t.complete(ctx, id)
		}
		if err != nil {
			return err
		}
		return t.bucket.sweep(ctx, id.key(""), func(key string) bool {
			return key == id.key(jobFile) || key == id.key(doneFile) || strings.HasPrefix(key, id.key(resultFile))
		})
	})
}

func (t *tasks) complete(ctx context.Context, id JobID) error {
	if k := id.kind(); k == evalLink || k == evalQA {
		j, err := t.job(ctx, id)
		if err == nil {
			err = j.sit(ctx)
		}
		if err == nil {
			err = j.exam.score(ctx, t.bucket, j.job)
		}
		if err != nil {
			return err
		}
	}
	return t.bucket.putValue(ctx, id.key(doneFile), true)
}

func (t *tasks) discard(ctx context.Context, id JobID) error {
	return t.attend(ctx, id, func() error {
		t.close(id)
		return t.bucket.discard(ctx, id)
	})
}

// discard removes all of a job. A part of its result must never pass for the whole.
func (b *bucket) discard(ctx context.Context, id JobID) error {
	if err := b.remove(ctx, id.key(doneFile)); err != nil {
		return err
	}
	return b.sweep(ctx, id.key(""), nil)
}
