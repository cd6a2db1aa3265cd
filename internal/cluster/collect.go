package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"github.com/hoptrail/hoptrail"
	"github.com/hoptrail/hoptrail/internal/cli"
	"github.com/hoptrail/hoptrail/internal/store"
)

// Collect prints a finished job's result as one machine would, and then removes it from the bucket. A model goes into
// a's knowledge base, which must be the one that it was trained on unless anyKB is set.
func (c *Cluster) Collect(ctx context.Context, a *cli.App, id JobID, anyKB bool) error {
	var j job
	var done bool
	err := c.bucket.getValue(ctx, id.key(doneFile), &done)
	if errors.Is(err, errGone) {
		return fmt.Errorf("the bucket %s has no result of job %s: a result can be collected once, and `hoptrail-cluster status` lists the jobs", c.bucket.name, id)
	}
	if err == nil {
		err = c.bucket.getValue(ctx, id.key(jobFile), &j)
	}
	if err == nil {
		j.ID = id
		err = c.deliver(ctx, a, j, anyKB)
	}
	if err != nil {
		return left(id, err)
	}
	if err := c.bucket.discard(ctx, id); err != nil {
		a.Notef("The result is whole, but %v\nRemove its files with `hoptrail-cluster cancel %s`.", err, id)
	}
	return nil
}

func (c *Cluster) deliver(ctx context.Context, a *cli.App, j job, anyKB bool) error {
	if j.Version != c.Version {
		return fmt.Errorf("the job was made by version %s, and this is version %s: collect it with that build", j.Version, c.Version)
	}
	first := j.ID.numbered(resultFile, 0)
	switch a.JSON = a.JSON || j.JSON; j.Kind {
	case trainLink:
		return c.install(ctx, a, j, anyKB)
	case evalLink:
		return printValue(ctx, c.bucket, first, a.PrintLinkScore)
	case evalQA:
		return printValue(ctx, c.bucket, first, a.PrintQAScore)
	}
	if a.JSON != j.JSON {
		return errors.New("the batch was started without --json, so its result is text")
	}
	return c.copyOut(ctx, a.Stdout, j)
}

func printValue[T any](ctx context.Context, b *bucket, key string, show func(T) error) error {
	var value T
	if err := b.getValue(ctx, key, &value); err != nil {
		return err
	}
	return show(value)
}

func (c *Cluster) copyOut(ctx context.Context, w io.Writer, j job) error {
	return c.bucket.getAll(ctx, j.ID.allNumbered(resultFile, j.Shards), func(key string, packed []byte) error {
		text, err := unpack(key, packed)
		if err == nil {
			_, err = w.Write(text)
		}
		return errors.Join(err, ctx.Err())
	})
}

func (c *Cluster) install(ctx context.Context, a *cli.App, j job, anyKB bool) error {
	kb, err := a.Open()
	if err != nil {
		return err
	}
	if !anyKB && !j.ranOn(kb) {
		return fmt.Errorf("the model was trained on %s, not on %s: say with --kb where it goes", j.KB, kb.Dir())
	}
	trained, err := c.bucket.getTrained(ctx, j.ID)
	if err != nil {
		return err
	}
	trained.Began = time.Now().Add(-j.Preparing - trained.Took)                 // the wait for the client was no training
	report, err := kb.KeepLink(context.WithoutCancel(ctx), trained.TrainedLink) // the training was whole, whatever happens now
	if err != nil {
		return err
	}
	return a.PrintTraining(report)
}

func (j job) ranOn(kb *hoptrail.KB) bool {
	if dir, err := filepath.Abs(kb.Dir()); err == nil && dir == j.KB {
		return true
	}
	graph, err := checksumOf(filepath.Join(kb.Dir(), store.GraphFile))
	return err == nil && graph == j.Graph
}
