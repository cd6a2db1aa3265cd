package qa

import (
	"slices"

	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/hypermr"
	"github.com/hoptrail/hoptrail/internal/manifold"
	"github.com/hoptrail/hoptrail/internal/nn"
)

// Decoder is how the paper's model scores its list of answers.
type Decoder string

// The decoders.
const (
	OutputLayer Decoder = "output"     // a plain linear layer
	Similarity  Decoder = "similarity" // the dot product with each answer's own vector
)

// PaperConfig returns the sizes of HyperMR as published.
func PaperConfig() Config {
	return Config{Hops: 3, Width: 300, Decoder: OutputLayer, Network: hypermr.Config{
		Width: 256, Heads: 4, Stages: 3, Depth: 2, Feed: 1, Dropout: 0.1, Geometry: manifold.Poincare, Curvature: hypermr.PerStage,
	}}
}

// paper is HyperMR as published: the network reads a question's 3-grams and the walks around its entities, and
// names an answer from a fixed list.
type paper struct {
	// table has the lexicon's rows, then one for each step, answer and other entity.
	table                       *nn.Param
	network                     *hypermr.Network
	hidden, output              nn.Linear
	firstStep, firstAnswer, end int32
}

func newPaper(ps *nn.Params, m *meta, l *lexicon) *paper {
	p := &paper{firstStep: int32(l.rows())}
	p.firstAnswer = p.firstStep + int32(2*len(m.Relations))
	p.end = p.firstAnswer + int32(len(m.Answers))
	width, outputs := m.Network.Width, len(m.Answers)
	if m.Decoder == Similarity {
		outputs = m.Width
	}
	p.table = ps.Normal("paper.words", int(p.end)+len(m.Symbols), m.Width, 0.03)
	p.network = hypermr.New(ps, m.Network, 3*m.Width, (2*m.Hops+1)*m.Width)
	p.hidden, p.output = nn.NewLinear(ps, "paper.hidden", 2*width, width), nn.NewLinear(ps, "paper.output", width, outputs)
	return p
}

// symbols numbers the paper's model's entities by their rows.
type symbols struct {
	rows    map[graph.Entity]int32
	answers []graph.Entity // Unknown for an answer that is no entity of this graph
}

func (m *Model) bindSymbols(g *graph.Graph) (s symbols) {
	if m.paper == nil {
		return s
	}
	s.rows = map[graph.Entity]int32{}
	for i, id := range slices.Concat(m.Answers, m.Symbols) {
		e, ok := g.Lookup(id)
		if ok {
			s.rows[e] = m.paper.firstAnswer + int32(i)
		} else {
			e = Unknown
		}
		s.answers = append(s.answers, e)
	}
	s.answers = s.answers[:len(m.Answers)]
	return s
}

// hyperedge is a walk from an anchor.
type hyperedge struct {
	entities []graph.Entity
	steps    []graph.Step
}

const mostHyperedges = 150

// hyperedges returns the walks of up to hops facts from a view's anchors, shortest first. They run from head to
// tail, and backwards only from an anchor that heads no fact.
func (w *world) hyperedges(p *parsed, v view, hops int) (edges []hyperedge) {
	w.scene = p.scene
	edges = []hyperedge{{entities: set{p.anchors[v.first].Entity}}}
	if p.secondKind(v) == nameAnchor {
		edges = append(edges, hyperedge{entities: set{p.anchors[v.second].Entity}})
	}
	starts := len(edges)
	for i := 0; i < len(edges) && len(edges[i].steps) < hops; i++ {
		from, before := edges[i], len(edges)
		for direction := range graph.Step(2) {
			if direction == 1 && (i >= starts || len(edges) > before) {
				break
			}
			w.eachSlot(from.entities[len(from.steps)], func(step graph.Step, to set) {
				for _, e := range to[:min(len(to), mostHyperedges+starts-len(edges))*flag[int](step&1 == direction)] {
					edges = append(edges, hyperedge{append(slices.Clip(from.entities), e), append(slices.Clip(from.steps), step)})
				}
			})
		}
	}
	return edges[min(starts, len(edges)-1):]
}

// reader is a question as the paper's model reads it: rows of its table.
type reader struct {
	edges               []hyperedge
	question, knowledge []int32
}

func (w *worker) read(p *parsed, v view) (r reader) {
	model, m := w.model.paper, p.mark(v)
	var words []int32
	m.eachToken(func(_, token int) { words = append(words, p.words[token].stem) }, func(_ int, row int32) {
		switch row {
		case rowFirst:
			words = append(words, w.symbols.rows[p.anchors[v.first].Entity])
		case rowSecond:
			words = append(words, w.symbols.rows[p.anchors[v.second].Entity])
		case rowValue, rowPhoto:
			words = append(words, row)
		}
	})
	for _, i := range trigrams(nil, 0, len(words)) {
		if r.question = append(r.question, -1); i >= 0 {
			r.question[len(r.question)-1] = words[i]
		}
	}
	r.edges = w.hyperedges(p, v, w.model.Hops)
	for _, edge := range r.edges {
		r.knowledge = append(r.knowledge, w.symbols.rows[edge.entities[0]])
		for i, step := range edge.steps {
			row := rowUnknown
			if own := w.ownRows[step+1]; own > 0 {
				row = model.firstStep + own - 1
			}
			r.knowledge = append(r.knowledge, row, w.symbols.rows[edge.entities[i+1]])
		}
		r.knowledge = append(r.knowledge, slices.Repeat([]int32{-1}, 2*(w.model.Hops-len(edge.steps)))...)
	}
	return r
}

// forward returns a row of answer scores for each question.
func (p *paper) forward(t *nn.Tape, m *meta, questions ...*reader) *nn.Tensor {
	embed := func(tokens int, rowsOf func(*reader) []int32) hypermr.Hyperedges {
		var rows []int32
		segments := nn.Segments{0}
		for _, q := range questions {
			rows = append(rows, rowsOf(q)...)
			segments = append(segments, len(rows)/tokens)
		}
		return hypermr.Hyperedges{Rows: t.Reshape(t.Embed(p.table, rows), tokens*m.Width), Segments: segments}
	}
	out := p.network.Forward(t, embed(3, func(r *reader) []int32 { return r.question }), embed(2*m.Hops+1, func(r *reader) []int32 { return r.knowledge }), nil)
	// Points near the ball's edge have short coordinates in so many dimensions.
	const gain = 8
	scores := p.output.Forward(t, p.hidden.Rectified(t, t.Affine(out.Joint, gain, 0), 0))
	if m.Decoder == Similarity {
		return t.MatMulT(scores, t.Embed(p.table, slotRows(t, 1, int(p.firstAnswer), int(p.end), 0)))
	}
	return scores
}

// decode returns the probability of each listed answer, or nil if the question names nothing.
func (w *worker) decode(p *parsed, onlyGiven bool) (start *candidate, r reader, probabilities []float32) {
	w.tape.Reset()
	starts, _ := w.likelyViews(p, onlyGiven, &survey{})
	if len(starts) == 0 {
		return nil, r, nil
	}
	r = w.read(p, starts[0].view)
	probabilities = w.model.paper.forward(w.tape, &w.model.meta, &r).Data
	nn.Softmax(probabilities, probabilities)
	return starts[0], r, probabilities
}

func (w *worker) askPaper(p *parsed, onlyGiven bool, o Options) Result {
	start, r, probabilities := w.decode(p, onlyGiven)
	if start == nil {
		return Result{Why: NoEntity}
	}
	best := slices.Index(probabilities, slices.Max(probabilities))
	answer := Answer{Entity: w.symbols.answers[best], Probability: w.model.Calibration.Apply(float64(probabilities[best]))}
	if answer.Entity == Unknown {
		answer.Value = w.model.Answers[best]
	}
	for _, edge := range slices.Backward(r.edges) {
		if n := len(edge.steps); n > 0 && edge.entities[n] == answer.Entity && len(answer.Trails) < o.Trails {
			var trail Trail
			for i, step := range edge.steps {
				trail = append(trail, Hop{Fact: graph.FactOf(edge.entities[i], step, edge.entities[i+1])})
			}
			answer.Trails = append(answer.Trails, trail)
		}
	}
	if len(answer.Trails) == 0 && o.Trails > 0 {
		answer.Note = "no walk from the question's entities reaches this answer"
	}
	return Result{Linked: start.links(), Answers: []Answer{answer}, Total: 1}
}
