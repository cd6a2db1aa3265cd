package qa

import (
	"context"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/hoptrail/hoptrail/internal/kernel"
	"github.com/hoptrail/hoptrail/internal/nn"
	"github.com/hoptrail/hoptrail/internal/train"
)

func (t *trainer) newComposer() *composer {
	c := &composer{phraser: phraser{Rand: rand.New(rand.NewPCG(t.Seed, 2)), profiles: t.profiles}, graph: t.graph, hops: t.Config.Hops}
	similar := t.similarWords()
	for r, p := range t.profiles {
		c.grammars = append(c.grammars, newGrammars(t.relations[r].Phrases, p.dated, similar))
		if len(c.grammars[r][0].clauses)+len(c.grammars[r][1].clauses) == 0 { // a name with no letters
			c.grammars[r].addNoun(0, "related")
		}
	}
	for _, shape := range []string{"%", "%", "%es", "% %", "% of %", "%ed by", "%ed in", "%ed", "%er"} {
		c.grammars = append(c.grammars, newGrammars([]string{strings.ReplaceAll(shape, "%", nonsense)}, false, func(string) []string { return nil }))
	}
	return c
}

// similarWords returns what may stand for a word in a relation's name: its synonyms and its nearest pretrained
// vectors, unless another relation's name has them.
func (t *trainer) similarWords() func(string) []string {
	taken := map[string]bool{}
	for _, word := range t.relationWords() {
		taken[stemOf(word)] = true
	}
	known := map[string][]string{}
	return func(word string) []string {
		if _, ok := known[word]; !ok {
			others := t.Vectors.nearest(word)
			for _, group := range synonyms {
				if slices.ContainsFunc(group, func(member string) bool { return stemOf(member) == stemOf(word) }) {
					others = append(others, group...)
				}
			}
			known[word] = slices.DeleteFunc(contentWords(others), func(other string) bool { return taken[stemOf(other)] })
		}
		return known[word]
	}
}

func (t *trainer) relationWords() (words []string) {
	for _, r := range t.relations {
		for _, phrase := range r.Phrases {
			last, rest := splitName(phrase)
			words = append(append(words, last...), rest...)
		}
	}
	return words
}

// inChunks makes an example of each number below n on all threads, in an order that does not depend on them. It
// stops at the deadline, with those made so far.
func (t *trainer) inChunks(ctx context.Context, name string, n int, deadline time.Time, build func(worker, i int) (*example, []finding)) (examples []*example, done int) {
	const chunk = 256
	made, found, began := make([]*example, chunk), make([][]finding, chunk), time.Now()
	for ; done < n && ctx.Err() == nil && (done == 0 || time.Now().Before(deadline)); done = min(done+chunk, n) {
		size := min(chunk, n-done)
		kernel.Parallel(t.Workers(), size, func(worker, i int) {
			if made[i] = nil; time.Now().Before(deadline) || done+i < t.Workers() {
				made[i], found[i] = build(worker, done+i)
			}
		})
		for i, ex := range made[:size] {
			if ex != nil {
				ex.targets, examples = t.readings.targets(found[i]), append(examples, ex)
			}
		}
		if t.Progress != nil {
			t.Progress(train.Progress{Name: name, Done: float64(done) / float64(n), Left: time.Since(began) * time.Duration(n-done-size) / time.Duration(done+size)})
		}
	}
	return examples, done
}

func (t *trainer) newWorkers(e *Engine) []*worker {
	workers := make([]*worker, t.Workers())
	for i := range workers {
		workers[i] = e.newWorker(nn.NewTape(false))
	}
	return workers
}

func (e *Engine) example(q Question) *example {
	return &example{parsed: e.parse(q), question: q, gold: newGold(e.names, q.Answers)}
}

// searchAll finds the readings of the given questions, and returns those that have some.
func (t *trainer) searchAll(ctx context.Context, e *Engine, given []Question, deadline time.Time) (examples []*example, searched int) {
	searchers, numeric := make([]searcher, t.Workers()), numericSteps(t.profiles)
	for i := range searchers {
		searchers[i] = searcher{pathFinder: newPathFinder(newWorld(t.graph), t.Config.Hops, 2*len(e.relations)), numeric: numeric}
	}
	return t.inChunks(ctx, "searching", len(given), deadline, func(worker, i int) (*example, []finding) {
		ex := e.example(given[i])
		return ex, searchers[worker].search(ex.parsed, &ex.gold, len(given[i].Topics) > 0)
	})
}

func (t *trainer) realiseAll(ctx context.Context, e *Engine, drafts []draft, deadline time.Time) []*example {
	workers := t.newWorkers(e)
	examples, _ := t.inChunks(ctx, "composing", len(drafts), deadline, func(worker, i int) (*example, []finding) {
		ex, found := workers[worker].realise(drafts[i], speller{rand.New(rand.NewPCG(t.Seed, uint64(i)*0x9e3779b97f4a7c15)), t.graph})
		return ex, []finding{found}
	})
	return examples
}

// holdOut shuffles the questions and, if there are enough, takes a tenth for validation.
func holdOut(questions []Question, seed uint64, wanted bool) (training, valid []Question) {
	const fewest, most = 200, 2000
	training = slices.Clone(questions)
	rand.New(rand.NewPCG(seed, 3)).Shuffle(len(training), func(i, j int) { training[i], training[j] = training[j], training[i] })
	n := min(len(training)/10, most) * flag[int](wanted && len(training) >= fewest)
	return training[n:], training[:n:n]
}
