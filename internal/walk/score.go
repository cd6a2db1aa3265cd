package walk

import (
	"math"

	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/nn"
)

// RuledOut is the logit of an entity that cannot be a new answer.
const RuledOut = -1e6

// logits returns a logit for each place, and then one for all the untouched entities together.
func (w *Walker) logits(t *nn.Tape, refined bool) []float32 {
	logits := t.Floats(len(w.entities) + 1)
	logits[copy(logits, w.coarse.scores.Data)] = w.rest.Data[0]
	if w.untouched() == 0 {
		logits[len(w.entities)] = RuledOut
	}
	if refined {
		for i, place := range w.finalists {
			logits[place] += w.fine.scores.Data[i]
		}
	}
	for _, place := range w.known {
		logits[place] = RuledOut
	}
	return logits
}

// untouched counts the possible answers that the walk did not come to.
func (w *Walker) untouched() int {
	return w.graph.NumEntities() - len(w.entities) - len(w.knownAnswers()) + len(w.known)
}

// Scores is the log probability of each entity being the answer.
type Scores struct {
	// Entities were touched by the walk. Those that the graph already has as answers score very low.
	Entities []graph.Entity
	Log      []float32
	// Rest is the score of each other entity.
	Rest float32
}

// Scores returns the result of the last walk.
func (w *Walker) Scores(t *nn.Tape) Scores {
	logits, n := w.logits(t, true), len(w.entities)
	log := t.Affine(t.Wrap(1, n+1, logits), 1, -nn.Softmax(t.Floats(n+1), logits)).Data
	return Scores{w.entities, log[:n], log[n] - float32(math.Log(float64(max(w.untouched(), 1))))}
}

// Place returns the index of e in the last walk's Scores, or -1.
func (w *Walker) Place(e graph.Entity) int { return int(w.places[e]) - 1 }

// coarseShare is the weight of the first stage's own loss, which keeps its choice of finalists good.
const coarseShare = 0.15

// Loss sets the gradient of the last walk's loss, and returns it: the mean cross-entropy of each of
// the answers against all entities that are none.
func (w *Walker) Loss(t *nn.Tape, answers []graph.Entity) float64 {
	dCoarse, dFine, n := t.Grad(w.coarse.scores).Data, t.Grad(w.fine.scores).Data, len(w.entities)
	early, dEarly := w.contrast(t, w.logits(t, false), answers, coarseShare)
	late, dLate := w.contrast(t, w.logits(t, true), answers, 1-coarseShare)
	for place := range dCoarse {
		dCoarse[place] = dEarly[place] + dLate[place]
	}
	for i, place := range w.finalists {
		dFine[i] = dLate[place]
	}
	t.Grad(w.rest).Data[0] = dEarly[n] + dLate[n]
	return early + late
}

// contrast returns the weighted loss of one stage, and its gradient. It overwrites the logits.
func (w *Walker) contrast(t *nn.Tape, logits []float32, answers []graph.Entity, weight float32) (float64, []float32) {
	rest := len(w.entities)
	at, own := t.Ints(len(answers)), t.Floats(len(answers))
	for i, e := range answers {
		if place := w.Place(e); place >= 0 {
			at[i], own[i], logits[place] = int32(place), logits[place], RuledOut
		} else {
			at[i], own[i] = int32(rest), logits[rest]-float32(math.Log(float64(w.untouched())))
		}
	}
	others := nn.Softmax(logits, logits)
	each := float64(weight) / float64(len(answers))
	var loss float64
	var pull float32
	for i := range answers {
		gap := float64(others - own[i])
		loss += each * (max(gap, 0) + math.Log1p(math.Exp(-math.Abs(gap))))
		own[i] = float32(each / (1 + math.Exp(-max(gap, -30))))
		pull += own[i]
	}
	for place, p := range logits {
		if logits[place] = 0; p > 1e-12 { // smaller shares would only breed denormals
			logits[place] = p * pull
		}
	}
	for i, place := range at {
		logits[place] -= own[i]
	}
	return loss, logits
}
