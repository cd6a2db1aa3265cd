package hoptrail

import (
	"context"
	"time"

	"github.com/hoptrail/hoptrail/internal/link"
	"github.com/hoptrail/hoptrail/internal/train"
)

// This file is what hoptrail-cluster needs to split a training: its workers train, and its client keeps the model.

// Crew stands for machines that train together.
type Crew = train.Crew

// OpenApart is [Open] for a graph that lies in one folder and has its models in another.
func OpenApart(graphDir, modelDir string) (*KB, error) {
	kb, err := Open(graphDir)
	if err == nil {
		kb.dir = modelDir
	}
	return kb, err
}

// TrainLinkOn is [KB.TrainLink] with the crew's machines and deadline. It writes no file.
func (kb *KB) TrainLinkOn(ctx context.Context, crew *Crew, o LinkOptions) (TrainedLink, error) {
	began := time.Now()
	settings, err := kb.trainSettings(link.Kind, o.TrainOptions)
	if err != nil {
		return TrainedLink{}, err
	}
	settings.Crew, settings.Deadline, settings.Checkpoint = crew, crew.Deadline, ""
	trained, err := kb.fitLink(ctx, o, settings, began)
	if err == nil && trained.Runs[0].Steps == 0 {
		err = errNoTime
	}
	return trained, err
}

// KeepLink stores what [KB.TrainLinkOn] returned, on this machine or another, as [KB.TrainLink] would.
func (kb *KB) KeepLink(ctx context.Context, trained TrainedLink) (TrainReport, error) {
	unlock, err := kb.lockTraining(link.Kind)
	if err != nil {
		return TrainReport{}, err
	}
	defer unlock()
	return kb.saveLink(ctx, trained)
}
