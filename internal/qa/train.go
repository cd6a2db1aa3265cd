package qa

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"math"
	"slices"
	"time"

	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/hypermr"
	"github.com/hoptrail/hoptrail/internal/manifold"
	"github.com/hoptrail/hoptrail/internal/nn"
	"github.com/hoptrail/hoptrail/internal/text"
	"github.com/hoptrail/hoptrail/internal/train"
)

// DefaultConfig returns the sizes of the default preset.
func DefaultConfig() Config {
	return Config{Hops: 3, Width: 64, Network: hypermr.Config{
		Width: 32, Heads: 2, Stages: 2, Depth: 1, Feed: 1, Dropout: 0.1, Geometry: manifold.Poincare, Curvature: hypermr.PerStage,
	}}
}

// Training is what Train needs.
type Training struct {
	train.Settings
	Config Config
	// FitHops lets the paper's model read fewer hops than Config.Hops, if the questions need no more.
	FitHops bool
	// Questions may be empty, but for the paper's model. Without Valid, some of them are held out.
	Questions, Valid []Question
	// KeepValidOut skips the last, short pass that also learns from the validation questions.
	KeepValidOut bool
	// Phrases has further wordings of relations, by id.
	Phrases map[string][]string
	Vectors Vectors
}

// Report says how training went.
type Report struct {
	Run        train.Report
	Validation map[string]float64
	Notes      []string
}

type trainer struct {
	Training
	graph     *graph.Graph
	names     *text.Index
	relations []knownRelation
	profiles  []relationProfile
	readings  readingTable
	report    Report

	given, composed           []*example
	validGiven, validComposed []*example
}

// Train learns a model for the graph.
func Train(ctx context.Context, g *graph.Graph, names *text.Index, training Training) (*Model, Report, error) {
	if g.NumFacts() == 0 {
		return nil, Report{}, errors.New("the graph has no facts: add some with `hoptrail import FILE`")
	}
	t := &trainer{Training: training, graph: g, names: names, relations: relationsOf(g, training.Phrases)}
	m, err := t.prepare(ctx)
	if err != nil {
		return nil, t.report, err
	}
	model := newModel(m, nn.NewParams(t.Seed), t.Vectors.tensor())
	engine := model.Bind(g, names)
	job := t.defaultJob(engine, nil)
	if model.paper != nil {
		job = t.paperJob(engine)
	}
	job.Name, job.Params, job.Identity, job.Watch = "qa", model.params, identity(&m), model.curvatures
	model.learnQualifiers(t.given, t.readings.all)
	job.Validate = func(ctx context.Context) float64 { return t.validate(ctx, engine) }
	settings := t.Settings
	settings.Deadline = t.after(0.98 - refitShare*flag[float64](t.refits())) // the rest is for the last validation
	if model.paper == nil {
		settings.Threads = min(t.Workers(), job.Batch/8) // smaller shares would only wait for each other
	}
	// Half-trained weights guess where finished ones decline, which can score a little higher.
	job.Noise = 0.02*flag[float64](model.paper == nil) + 0.1/math.Sqrt(float64(cmp.Or(len(t.validGiven), len(t.validComposed), 1)))
	if t.report.Run, err = train.Run(ctx, job, settings); err != nil {
		return nil, t.report, err
	}
	missed := t.calibrate(context.WithoutCancel(ctx), engine)
	if t.refits() && ctx.Err() == nil {
		err = t.refit(ctx, engine, missed, settings.Threads)
	}
	return model, t.report, err
}

// A model has the lowest doubt until validation shows that it can be higher.
var lowestDoubt, highestDoubt = Doubt{Broken: 0.001, Refusing: 0.02}, Doubt{Broken: 0.1, Refusing: 1}

// prepare makes the examples, and returns the model's description, which depends on them.
func (t *trainer) prepare(ctx context.Context) (meta, error) {
	const validComposed, searchShare, composeShare = 400, 0.4, 0.15
	questions, heldOut := holdOut(t.Questions, t.Seed, len(t.Valid) == 0)
	valid, _ := holdOut(slices.Concat(heldOut, t.Valid), t.Seed, false)
	t.profiles = profile(newWorld(t.graph), t.Seed)
	for r, p := range t.profiles {
		t.relations[r].OneWay = p.oneWay
	}
	var written []draft
	composer := t.newComposer()
	if t.Config.Decoder == "" {
		written = drafts(t.draftsWanted(len(questions)), composer.compose)
	} else if len(questions) == 0 {
		return meta{}, errors.New("the paper preset needs questions with answers: give --questions FILE")
	}
	taught := questions
	if !t.KeepValidOut && t.Config.Decoder == "" {
		taught = slices.Concat(questions, valid)
	}
	aliases := t.learnAliases(questions)
	m := meta{Config: t.Config, Stems: t.vocabulary(taught, written, aliases), Aliases: aliases, Relations: t.relations, Forms: len(forms), Doubt: lowestDoubt, Pretrained: t.Vectors.Words}
	parser := (&Model{meta: m, lexicon: newLexicon(m.Stems, m.Pretrained, t.Vectors.tensor())}).Bind(t.graph, t.names)

	t.readings.senseOf = parser.senseOf
	examples, searched := t.searchAll(ctx, parser, questions, t.after(searchShare))
	m.Constants = learnConstants(examples, &t.readings)
	vote(examples, &t.readings)
	t.given = slices.DeleteFunc(slices.Clone(examples), func(ex *example) bool { return len(ex.targets) == 0 })
	setForgetting(t.given)
	if err := t.noteSearch(ctx, len(questions), searched, examples); err != nil {
		return m, err
	}
	for _, q := range valid[:min(len(valid), 2000)] {
		t.validGiven = append(t.validGiven, parser.example(q))
	}
	if t.Config.Decoder != "" {
		t.preparePaper(&m, examples)
		return m, ctx.Err()
	}
	parser.model.Constants = m.Constants
	if echoes := composer.echoer(t.given, t.readings.all); echoes != nil {
		written = append(written, drafts(len(written)/4, echoes)...)
		composer.Shuffle(len(written), func(i, j int) { written[i], written[j] = written[j], written[i] })
	}
	composed := t.realiseAll(ctx, parser, written, t.after(composeShare))
	if len(composed) == 0 {
		return m, errors.Join(ctx.Err(), errors.New("no question could be composed: give the entities names with `hoptrail import --labels FILE`"))
	}
	held := min(validComposed, len(composed)/10)
	t.validComposed, t.composed = composed[:held], composed[held:]
	return m, ctx.Err()
}

// draftsWanted grows with the relations to cover. Given questions take the place of some, and a very short budget
// could not use them all.
func (t *trainer) draftsWanted(given int) int {
	const most, perSecond = 60_000, 5000
	n := min(8000+50*t.graph.NumRelations()+16000*flag[int](given < 1000), most)
	if t.Steps > 0 {
		return min(n, 1000+32*t.Steps)
	}
	return min(n, 1000+perSecond*int(time.Until(t.Deadline).Seconds()))
}

// after returns the time when a share of what is left of the budget will have passed.
func (t *trainer) after(share float64) time.Time {
	return time.Now().Add(time.Duration(share * float64(time.Until(t.Deadline))))
}

func (t *trainer) noteSearch(ctx context.Context, questions, searched int, examples []*example) error {
	if searched < questions {
		t.report.Notes = append(t.report.Notes, fmt.Sprintf("The budget left time to study %d of the %d questions.", searched, questions))
	}
	i := slices.IndexFunc(examples, func(ex *example) bool { return len(ex.targets) == 0 })
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case i < 0:
	case len(t.given) == 0:
		return fmt.Errorf("no question's answers can be reached in %d hops from what it names, as in %q: check that the names and answers are the graph's, or raise --hops",
			t.Config.Hops, examples[i].question.Text)
	default:
		t.report.Notes = append(t.report.Notes, fmt.Sprintf("No trail leads to the answers of %d of %d questions, such as %q.",
			len(examples)-len(t.given), len(examples), examples[i].question.Text))
	}
	return nil
}

// defaultJob draws its examples from the given questions and from the composed ones, and a quarter from any extra ones.
func (t *trainer) defaultJob(e *Engine, extra []*example) train.Job {
	const batch = 32
	// The given questions' share grows with their number: a few would soon be known by heart.
	examples := max(len(t.given)*4/3, 4000)
	given := int(float64(examples) * min(0.1+float64(len(t.given))/1000, 0.75) * flag[float64](len(t.given) > 0))
	learners := make([]learner, t.Workers())
	for i := range learners {
		learners[i] = learner{worker: e.newWorker(nil), readings: t.readings.all}
	}
	return train.Job{
		Optimizer: nn.Adam{Rate: 4e-3, Beta1: 0.9, Beta2: 0.99, Clip: 2, Decay: 0.02}, Examples: examples, Batch: batch,
		CheckEvery: 250, Patience: 6, MinGain: 1.5e-3, Epochs: 30_000 * batch / float64(examples),
		Loss: func(tape *nn.Tape, worker int, numbers []int) float64 {
			l := &learners[worker]
			l.tape, l.examples = tape, l.examples[:0]
			for _, n := range numbers {
				switch {
				case len(extra) > 0 && n%4 == 0:
					l.examples = append(l.examples, pick(tape.Rand, extra))
				case n >= given:
					l.examples = append(l.examples, pick(tape.Rand, t.composed))
				case n < given/len(t.given)*len(t.given):
					l.examples = append(l.examples, t.given[n%len(t.given)])
				default:
					l.examples = append(l.examples, pick(tape.Rand, t.given))
				}
			}
			return l.loss()
		},
	}
}

// identity sums up what gives the model's rows their meaning.
func identity(m *meta) string {
	hash := fnv.New64a()
	fmt.Fprint(hash, *m)
	return fmt.Sprintf("%x", hash.Sum64())
}

func (m *Model) curvatures() map[string]float64 {
	var network *hypermr.Network
	switch {
	case m.paper != nil:
		network = m.paper.network
	case m.ranker != nil:
		network = m.ranker.network
	default:
		return nil
	}
	values := map[string]float64{}
	for i, c := range network.Curvatures() {
		values[fmt.Sprint("curvature", i)] = c
	}
	return values
}
