package cluster

import (
	"context"
	"encoding/json"
	"time"

	"github.com/hoptrail/hoptrail"
	"github.com/hoptrail/hoptrail/internal/store"
)

// trainedModel is a training's result. It is one file, so that a late attempt cannot pair its model with another's report.
type trainedModel struct {
	hoptrail.TrainedLink
	Took time.Duration
}

const trainedKind = "trained"

func (b *bucket) putTrained(ctx context.Context, id JobID, t trainedModel) error {
	tensors := t.Stored.Tensors
	t.Stored.Tensors = nil
	meta, err := json.Marshal(t)
	if err != nil {
		return err
	}
	return b.put(ctx, id.numbered(resultFile, 0), store.Model{Kind: trainedKind, Meta: meta, Tensors: tensors}.Encode)
}

func (b *bucket) getTrained(ctx context.Context, id JobID) (t trainedModel, err error) {
	m, err := b.getModel(ctx, id.numbered(resultFile, 0), trainedKind)
	if err == nil {
		err = json.Unmarshal(m.Meta, &t)
	}
	t.Stored.Tensors = m.Tensors
	return t, err
}
