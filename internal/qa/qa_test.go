package qa

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/nn"
	"github.com/hoptrail/hoptrail/internal/text"
	"github.com/hoptrail/hoptrail/internal/train"
)

func randomGraph(rng *rand.Rand, entities, facts int, relations ...string) *graph.Graph {
	b := graph.NewBuilder()
	for range facts {
		b.Add(fmt.Sprint("node", rng.IntN(entities)), pick(rng, relations), fmt.Sprint("node", rng.IntN(entities)*rng.IntN(entities)/entities))
	}
	return b.Build()
}

// plainFollow is follow as a loop over all facts.
func plainFollow(g *graph.Graph, from set, step graph.Step) (to set) {
	for f := range g.Facts() {
		if ends := [2]graph.Entity{f.Head, f.Tail}; f.Relation == step/2 && slices.Contains(from, ends[step&1]) {
			to = append(to, ends[1-step&1])
		}
	}
	slices.Sort(to)
	return slices.Compact(to)
}

func TestSearchFindsEveryPathFromItsAnswersAlone(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	g := randomGraph(rng, 60, 200, "a", "b", "c")
	for hops := 1; hops <= 4; hops++ {
		s := searcher{pathFinder: newPathFinder(newWorld(g), hops, 6), numeric: make([]bool, 6)}
		for range 150 {
			topic, avoids := rng.Int32N(int32(g.NumEntities())), rng.IntN(2) == 0
			reached, path := set{topic}, []graph.Step{}
			for range 1 + rng.IntN(hops) {
				path = append(path, rng.Int32N(6))
				if reached = plainFollow(g, reached, path[len(path)-1]); avoids {
					reached = without(reached, topic)
				}
			}
			if len(reached) == 0 {
				continue
			}
			p := &parsed{anchors: []anchor{{kind: nameAnchor, Mention: text.Mention{Entity: topic}}}}
			found := s.search(p, &gold{entities: reached, listed: len(reached)}, false)
			if !slices.ContainsFunc(found, func(f finding) bool { return f.weight == 1 && slices.Equal(f.reading.path(), path) }) {
				t.Fatalf("%d hops: path %v from %d, avoiding it %v, is not among %d findings", hops, path, topic, avoids, len(found))
			}
		}
	}
}

func TestTrailsAreWalksOfStoredFacts(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	g := randomGraph(rng, 40, 200, "a", "b")
	w := newWorld(g)
	for range 200 {
		topic, path := rng.Int32N(int32(g.NumEntities())), []graph.Step{rng.Int32N(4), rng.Int32N(4), rng.Int32N(4)}
		r := w.route(topic, path, false)
		for _, answer := range r.levels[3] {
			trails := w.walksTo(r, 3, answer, 3)
			if len(trails) == 0 || len(trails) > 3 {
				t.Fatalf("%d trails", len(trails))
			}
			for _, trail := range trails {
				at := topic
				for i, hop := range trail {
					ends := [2]graph.Entity{hop.Head, hop.Tail}
					if !g.Has(hop.Fact) || hop.Relation != path[i]/2 || ends[path[i]&1] != at {
						t.Fatalf("trail %v does not follow %v from %d", trail, path, topic)
					}
					at = ends[1-path[i]&1]
				}
				if at != answer {
					t.Fatalf("trail %v does not end at %d", trail, answer)
				}
			}
		}
	}
}

func TestOperations(t *testing.T) {
	b := graph.NewBuilder()
	for _, f := range [][3]string{
		{"ann", "born", "1900-06-01"}, {"ann", "died", "1980-01-01"}, {"bob", "born", "1950"}, {"cy", "born", "1950"},
		{"ann", "job", "poet"}, {"ann", "job", "judge"}, {"bob", "job", "poet"}, {"dee", "job", "cook"},
	} {
		b.Add(f[0], f[1], f[2])
	}
	g := b.Build()
	of := func(ids ...string) (s set) {
		for _, id := range ids {
			e, _ := g.Lookup(id)
			s = append(s, e)
		}
		slices.Sort(s)
		return s
	}
	const born, died, job = 1, 3, 5 // as choices
	stranger, three := append(of("ann"), photoOf(g)+1), of("ann", "bob", "cy")
	for name, c := range map[string]struct {
		form       form
		key, minus int32
		in         operands
		want       outcome
	}{
		"least":            {form{filter: least, output: list}, born, stop, operands{first: three}, outcome{members: of("ann")}},
		"ties all win":     {form{filter: greatest, output: list}, born, stop, operands{first: three}, outcome{members: of("bob", "cy")}},
		"after a year":     {form{filter: above, bound: given, output: count}, born, stop, operands{first: three, bound: 1900}, outcome{number: 2}},
		"in or after":      {form{filter: atLeast, bound: given, output: every}, born, stop, operands{first: three, bound: 1900}, outcome{number: 1}},
		"against a rival":  {form{filter: below, bound: rival, output: exists}, born, stop, operands{first: of("bob"), second: of("ann")}, outcome{}},
		"age in years":     {form{output: difference}, died, born, operands{first: of("ann")}, outcome{number: 79}},
		"spread":           {form{join: either, output: spread}, born, stop, operands{first: of("bob"), second: of("ann")}, outcome{number: 49}},
		"most facts":       {form{filter: most, output: list}, job, open, operands{first: three}, outcome{members: of("ann")}},
		"most of none":     {form{filter: most, output: list}, died, open, operands{first: of("bob", "cy")}, outcome{why: MissingFact}},
		"shared":           {form{filter: shared, output: list}, job, open, operands{first: of("ann", "bob")}, outcome{members: of("poet")}},
		"nothing shared":   {form{filter: shared, output: exists}, job, open, operands{first: of("ann", "dee")}, outcome{}},
		"named lacks it":   {form{filter: least, output: list}, born, stop, operands{first: of("bob", "dee"), named: true}, outcome{why: MissingFact}},
		"unnamed lacks it": {form{filter: least, output: list}, born, stop, operands{first: of("bob", "dee")}, outcome{members: of("bob")}},
		"stranger counted": {form{output: count}, open, open, operands{first: stranger}, outcome{number: 2}},
		"stranger's age":   {form{filter: least, output: list}, born, stop, operands{first: stranger}, outcome{why: UnknownFace}},
	} {
		r := newReading(c.form)
		r[slotKey], r[slotMinus] = c.key, c.minus
		got := newWorld(g).conclude(&r, c.in)
		if got.why != c.want.why || got.shown() != c.want.number || c.form.output == list && !slices.Equal(got.members, c.want.members) {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestOnlyPlainPathsVoteAcrossDirections(t *testing.T) {
	table := readingTable{senseOf: numberSenses([]knownRelation{{ID: "job", OneWay: true}})}
	for f, want := range map[form]bool{plain: true, {output: exists}: false} {
		var templates readingTable
		forwards, backwards := newReading(f), newReading(f)
		forwards[slotHop], backwards[slotHop] = 1, 2
		if same := table.template(forwards, &templates) == table.template(backwards, &templates); same != want {
			t.Errorf("%+v: one template is %v", f, same)
		}
	}
}

func TestMostAgreedRange(t *testing.T) {
	got := mostAgreed([]target{{low: math.Inf(-1), high: 5}, {low: 3, high: 9}, {low: 4, high: math.Inf(1)}, {low: 5, high: 6}, {low: 2, high: 5}})
	if want := (constant{low: 4, high: 5, support: 4}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// untrained prepares a small model with its examples.
func untrained(t testing.TB, g *graph.Graph, config Config, questions []Question) (*trainer, *Engine) {
	vectors := NewVectors([]string{"who", "likes", "owner"}, 2, []float32{1, 0, 0, 1, 1, 1})
	tr := &trainer{graph: g, names: text.NewIndex(g), relations: relationsOf(g, nil), Training: Training{
		Config: config, Questions: questions, Vectors: vectors, Settings: train.Settings{Deadline: time.Now().Add(time.Hour), Threads: 1},
	}}
	m, err := tr.prepare(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return tr, newModel(m, nn.NewParams(1), vectors.tensor()).Bind(g, tr.names)
}

func TestValidationQuestionsAreNeverTrainedOn(t *testing.T) {
	g := randomGraph(rand.New(rand.NewPCG(3, 3)), 200, 300, "likes")
	var questions []Question
	for f := range g.Facts() {
		questions = append(questions, Question{Text: fmt.Sprint("who likes ", g.ID(f.Tail), " ", len(questions)), Answers: []string{g.ID(f.Head)}})
	}
	for _, valid := range [][]Question{nil, questions[:20]} {
		tr := &trainer{graph: g, names: text.NewIndex(g), relations: relationsOf(g, nil), Training: Training{
			Config: PaperConfig(), Questions: questions[len(valid):], Valid: valid, Settings: train.Settings{Deadline: time.Now().Add(time.Hour)},
		}}
		if _, err := tr.prepare(t.Context()); err != nil {
			t.Fatal(err)
		}
		seen := map[string]bool{}
		for _, ex := range slices.Concat(tr.given, tr.validGiven) {
			if seen[ex.question.Text] {
				t.Fatalf("%q is in both sets", ex.question.Text)
			}
			seen[ex.question.Text] = true
		}
		if len(tr.validGiven) < 20 {
			t.Errorf("%d validation questions", len(tr.validGiven))
		}
	}
}

// An untrained model gives every reading a chance, so this reaches combinations that a trained one never would.
func TestAnyReadingOfAnyQuestionIsSafeToAnswer(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 5))
	b := graph.NewBuilder()
	for i := range 12 {
		b.Add(fmt.Sprint("node", i), "likes", fmt.Sprint("node", rng.IntN(12)))
		b.Add(fmt.Sprint("node", i), "year", fmt.Sprint(1900+rng.IntN(5)))
	}
	g := b.Build()
	tr, e := untrained(t, g, DefaultConfig(), nil)
	w, answered := e.newWorker(nn.NewTape(false)), 0
	for range 30_000 {
		q := pick(rng, tr.composed).question
		q.Scene = []graph.Entity{rng.Int32N(12), Unknown, rng.Int32N(12)}[:rng.IntN(4)]
		p, views := e.parse(q), []view{}
		if p.eachView(func(v view) { views = append(views, v) }); len(views) == 0 {
			continue
		}
		r := newReading(pick(rng, forms))
		r[slotReturn] = rng.Int32N(2)
		for slot := slotKey; slot < maxSlots; slot++ {
			r[slot] = rng.Int32N(int32(len(e.senseOf))) * rng.Int32N(2)
		}
		w.scene = p.scene
		c := w.execute(p.start(pick(rng, views), 0, 0), r, math.MaxInt)
		v := verdict{survey: survey{answering: 1}, groups: []group{{candidate: c, share: 1}}}
		if c.why != "" {
			w.decline(c, &v, Options{})
			continue
		}
		answered++
		for _, a := range w.answer(&v, Options{Trails: 2}).Answers {
			if a.Entity != Unknown && !w.inGraph(a.Entity) {
				t.Fatalf("%v names someone unknown", r)
			}
			for _, hop := range slices.Concat(a.Trails...) {
				if !contains(w.next(hop.Head, 2*hop.Relation), hop.Tail) && !contains(w.next(hop.Tail, 2*hop.Relation+1), hop.Head) {
					t.Fatalf("%v cites %v, which is no fact", r, hop)
				}
			}
		}
	}
	if answered < 100 {
		t.Errorf("only %d readings had an answer", answered)
	}
}

func TestGradientsOfBothModels(t *testing.T) {
	g := randomGraph(rand.New(rand.NewPCG(3, 3)), 20, 50, "likes", "owner")
	var questions []Question
	for f := range g.Facts() {
		questions = append(questions, Question{Text: "who is the " + g.RelationID(f.Relation) + " of " + g.ID(f.Head), Answers: []string{g.ID(f.Tail)}})
	}
	check := func(name string, e *Engine, loss func(*nn.Tape) float64) {
		rng := rand.New(rand.NewPCG(4, 4))
		for _, p := range e.model.params.All { // away from the small first values, where normalising is too steep for differences
			for i := range p.Data {
				p.Data[i] += 0.15 * float32(rng.NormFloat64())
			}
		}
		if err := nn.CheckGradients(e.model.params, loss); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	config := DefaultConfig()
	config.Width, config.Network.Width, config.Network.Stages = 8, 8, 1
	tr, e := untrained(t, g, config, questions)
	l, ranker := learner{worker: e.newWorker(nil), readings: tr.readings.all, examples: append(tr.given[:2:2], tr.composed[:6]...)}, e.model.ranker
	e.model.ranker = nil // it takes the scorer's probabilities as constants
	check("linker and scorer", e, func(tape *nn.Tape) float64 { l.tape = tape; return l.loss() })

	v := e.newWorker(nn.NewTape(false)).judge(tr.given[0].parsed, false)
	candidates := []*candidate{tr.given[0].start(view{0, -1}, 0, -1), tr.given[0].start(view{0, -1}, 0, -2)}
	for i, c := range candidates {
		c.reading = newReading(plain)
		c.reading.setPath(slotHop, 3, []graph.Step{graph.Step(i)})
	}
	check("ranker", e, func(tape *nn.Tape) float64 {
		return nn.Probe(tape, ranker.forward(tape, &scores{words: tape.Wrap(v.scores.words.Rows, 8, v.scores.words.Data), segments: v.scores.segments}, e.model.scorer.steps(tape, e), nil, candidates))
	})

	for _, config.Decoder = range []Decoder{OutputLayer, Similarity} {
		tr, e := untrained(t, g, config, questions)
		job := tr.paperJob(e)
		check(string(config.Decoder), e, func(tape *nn.Tape) float64 { return job.Loss(tape, 0, []int{0, 1}) })
	}
}

func FuzzComposingFromAnyNames(f *testing.F) {
	for _, name := range []string{"born_in", "by", "of", "is_a", "has", "P19", "/film/film/directed_by", "", "%1 (a/b|", "名前", "place of", "\x01\x02\x03", "in"} {
		f.Add(name, "Ada", "1815")
	}
	f.Add("r", "", "?")
	f.Fuzz(func(t *testing.T, relation, head, tail string) {
		b := graph.NewBuilder()
		b.Add(head, relation, tail)
		b.Add("other", relation, tail)
		g := b.Build()
		tr := &trainer{graph: g, names: text.NewIndex(g), relations: relationsOf(g, nil), profiles: profile(newWorld(g), 1), Training: Training{Config: DefaultConfig()}}
		c := tr.newComposer()
		written := drafts(300, c.compose)
		m := meta{Config: tr.Config, Stems: tr.vocabulary(nil, written, nil), Relations: tr.relations}
		w := (&Model{meta: m, lexicon: newLexicon(m.Stems, nil, tr.Vectors.tensor())}).Bind(g, tr.names).newWorker(nil)
		for _, d := range written {
			if ex, found := w.realise(d, speller{c.Rand, g}); ex != nil && found.view != unlinked && !ex.hasView(found.view) {
				t.Fatalf("%q has no view %v", ex.question.Text, found.view)
			}
		}
	})
}
