package qa

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hoptrail/hoptrail/internal/nn"
	"github.com/hoptrail/hoptrail/internal/train"
)

// bestTarget returns the heaviest target; of equals, the shortest, as they are sorted.
func (ex *example) bestTarget() target {
	return slices.MaxFunc(ex.targets, func(a, b target) int { return cmp.Compare(a.weight, b.weight) })
}

// answerIDs returns a question's answers as the paper's model lists them.
func (t *trainer) answerIDs(ex *example) (ids []string) {
	for _, e := range ex.gold.entities {
		ids = append(ids, t.graph.ID(e))
	}
	if len(ids) == 0 && len(ex.question.Answers) > 0 {
		ids = append(ids, strings.ToLower(ex.question.Answers[0]))
	}
	return ids
}

// preparePaper lists the answers and entities that the training questions meet. Of the search it keeps only which
// anchors a question is about.
func (t *trainer) preparePaper(m *meta, examples []*example) {
	if t.FitHops && len(t.given) > 0 {
		const covered = 0.95
		var hops []int
		for _, ex := range t.given {
			hops = append(hops, len(t.readings.all[ex.bestTarget().reading].path()))
		}
		slices.Sort(hops)
		m.Hops = max(hops[int(covered*float64(len(hops)))], 1)
	}
	for _, ex := range examples { // a photo needs no linking
		if len(ex.targets) == 0 && len(ex.scene) > 0 && len(ex.question.Answers) > 0 {
			ex.targets, t.given = []target{{view: view{0, -1}, weight: 1}}, append(t.given, ex)
		}
	}
	answers, others, w := map[string]bool{}, map[string]bool{}, newWorld(t.graph)
	for _, ex := range t.given {
		for _, id := range t.answerIDs(ex) {
			answers[id] = true
		}
		for _, edge := range w.hyperedges(ex.parsed, ex.bestTarget().view, m.Hops) {
			for _, e := range edge.entities {
				if w.inGraph(e) {
					others[t.graph.ID(e)] = true
				}
			}
		}
	}
	maps.DeleteFunc(others, func(id string, _ bool) bool { return answers[id] })
	m.Answers, m.Symbols, m.Pretrained = slices.Sorted(maps.Keys(answers)), slices.Sorted(maps.Keys(others)), nil
}

// chunkFor returns how many questions to run at once: enough rows to repay reading the weights, and few enough to
// bound the memory. A power of two divides a worker's share of the batch evenly.
func chunkFor(readers []reader) int {
	const wantedRows, fewest = 1100, 8
	rows := 0
	for _, r := range readers {
		rows += len(r.question)/3 + len(r.edges)
	}
	chunk := fewest
	for 2*chunk*rows <= wantedRows*len(readers) && chunk < paperBatch {
		chunk *= 2
	}
	return chunk
}

// forgetting returns r, or half the time r with the entities that it starts from made unknown. That is how a new
// entity reads, and it leaves only the relations to tell the answer by.
func (p *paper) forgetting(t *nn.Tape, r *reader, hops int) *reader {
	if t.Rand.IntN(2) == 0 {
		return r
	}
	blind := &reader{question: t.Ints(len(r.question)), knowledge: t.Ints(len(r.knowledge))}
	for i, row := range r.question {
		if blind.question[i] = row; row >= p.firstAnswer {
			blind.question[i] = rowUnknown
		}
	}
	copy(blind.knowledge, r.knowledge)
	for i := 0; i < len(blind.knowledge); i += 2*hops + 1 {
		blind.knowledge[i] = rowUnknown
	}
	return blind
}

const paperBatch = 128

// paperJob has the authors' batch and base rate. Any listed answer counts as right.
func (t *trainer) paperJob(e *Engine) train.Job {
	const rate, linkerRate = 1e-4, 40
	model, numbers := e.model, numbered(e.model.Answers, 0)
	t.startFromVectors(e)
	model.paper.startAsCopier(&model.meta)
	for _, p := range model.params.All {
		if strings.HasPrefix(p.Name, "linker.") {
			p.Rate = linkerRate
		}
	}
	learners, readers := make([]learner, t.Workers()), make([]reader, len(t.given))
	for i := range learners {
		learners[i].worker = e.newWorker(nil)
	}
	for i, ex := range t.given {
		readers[i] = learners[0].read(ex.parsed, ex.bestTarget().view)
	}
	return train.Job{
		Optimizer: nn.Adam{Rate: rate, Decay: 1e-4, Beta1: 0.9, Beta2: 0.98, Clip: 1},
		Examples:  len(t.given), Batch: paperBatch, Chunk: chunkFor(readers),
		Epochs: 1000, CheckEvery: max(len(t.given)/paperBatch, 24), Patience: 6, MinGain: 1e-3,
		Loss: func(tape *nn.Tape, worker int, batch []int) (loss float64) {
			l, questions := &learners[worker], make([]*reader, len(batch))
			l.tape, l.examples = tape, l.examples[:0]
			for i, n := range batch {
				l.examples, questions[i] = append(l.examples, t.given[n]), model.paper.forgetting(tape, &readers[n], model.Hops)
			}
			l.link()
			scores := model.paper.forward(tape, &model.meta, questions...)
			for i, ex := range l.examples {
				lesson, right := &l.lessons[i], tape.Zeros(1, scores.Cols).Data
				wanted, view := tape.Zeros(1, len(lesson.views)).Data, slices.Index(lesson.views, ex.bestTarget().view)
				wanted[view] = 1
				lesson.addGradient(lesson.dLinker, wanted)
				for _, id := range t.answerIDs(ex) {
					right[numbers[id]] = 1
				}
				loss += tape.MarginalLoss(tape.Grad(scores).Row(i), scores.Row(i), right) - float64(lesson.logP[view])
			}
			return loss
		},
	}
}

func (w *worker) markPaper(ex *example) mark {
	_, _, probabilities := w.decode(ex.parsed, false)
	m := mark{answered: probabilities != nil}
	m.survey.answering = 1
	for i, p := range probabilities {
		right := contains(ex.gold.entities, w.symbols.answers[i]) || len(ex.question.Answers) == 1 && strings.EqualFold(ex.question.Answers[0], w.model.Answers[i])
		if m.chance += float64(p) * flag[float64](right); float64(p) > m.share {
			m.share, m.right = float64(p), right
		}
	}
	return m
}
