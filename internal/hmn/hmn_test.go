package hmn

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/nn"
)

func randomGraph(entities, facts int) *graph.Graph {
	b, rng := graph.NewBuilder(), rand.New(rand.NewPCG(1, 2))
	for range facts {
		b.Add(fmt.Sprint(rng.IntN(entities)), fmt.Sprint("r", rng.IntN(3)), fmt.Sprint(rng.IntN(entities)))
	}
	return b.Build()
}

func shake(ps *nn.Params, deviation float64) {
	rng := rand.New(rand.NewPCG(3, 5))
	for _, p := range ps.All {
		for i := range p.Data {
			p.Data[i] += float32(deviation * rng.NormFloat64())
		}
	}
}

// randomMemory has no weight at zero, so that every part has an effect.
func randomMemory(g *graph.Graph, kind string, change func(*Config)) (Memory, *nn.Params) {
	c := Config{Widths: []int{8, 6, 4}, State: 6, StepWidth: 4, Hops: 2, UpperHops: 2, Dropout: 0.2}
	if change != nil {
		change(&c)
	}
	start, ps := nn.NewParams(1), nn.NewParams(2)
	embedding := NewEmbedding(start, kind, g.NumEntities(), 2*g.NumRelations(), 6)
	shake(start, 0.5)
	m := Memory{New(ps, embedding, c), NewView(g), &Hierarchy{}}
	shake(ps, 0.2)
	m.Cluster(m.Hierarchy, m.View, 1)
	m.Pool(m.Hierarchy, m.View)
	return m, ps
}

func firstQueries(g *graph.Graph, n int) (q Queries) {
	for f := range g.Facts() {
		if f.Head != f.Tail && len(q.Sources) < n {
			q.Sources, q.Steps, q.Answers = append(q.Sources, f.Head), append(q.Steps, 2*f.Relation), append(q.Answers, f.Tail)
		}
	}
	return q
}

var ablations = map[string]func(*Config){
	"whole":       nil,
	"flat":        func(c *Config) { c.Widths = c.Widths[:1] },
	"two layers":  func(c *Config) { c.Widths = c.Widths[:2] },
	"four layers": func(c *Config) { c.Widths = append(c.Widths, 4) },
	"independent": func(c *Config) { c.Independent = true },
	"tied keys":   func(c *Config) { c.TiedKeys = true },
}

func TestEmbeddingGradients(t *testing.T) {
	g := randomGraph(6, 10)
	for _, kind := range []string{TransE, RotatE, ComplEx} {
		ps, q := nn.NewParams(1), firstQueries(g, 5)
		e := NewEmbedding(ps, kind, g.NumEntities(), 2*g.NumRelations(), 6)
		shake(ps, 0.5)
		if err := nn.CheckGradients(ps, func(t *nn.Tape) float64 { return nn.Probe(t, e.Aim(t, q)) + e.Penalty(t, q, 0.2) }); err != nil {
			t.Errorf("%s: %v", kind, err)
		}
	}
}

// The choice of slots is discrete, so the check needs weights at which no two slots nearly tie.
func TestNetworkGradients(t *testing.T) {
	g := randomGraph(12, 24)
	for name, change := range ablations {
		for _, kind := range []string{TransE, ComplEx} {
			m, ps := randomMemory(g, kind, change)
			err := nn.CheckGradients(ps, func(t *nn.Tape) float64 {
				aims, loss := m.Train(t, firstQueries(g, 2), Lesson{Losses: Losses{Entropy: 0.5, LayerUse: 1, Structure: 2}})
				return loss + nn.Probe(t, aims)
			})
			if err != nil {
				t.Errorf("%s, %s: %v", name, kind, err)
			}
		}
	}
}

func TestAHiddenFactIsAsGoodAsAbsent(t *testing.T) {
	g := randomGraph(20, 90)
	m, _ := randomMemory(g, ComplEx, nil)
	for f := range g.Facts() {
		for _, pair := range []bool{false, true} {
			q := Queries{[]int32{f.Head}, []int32{2 * f.Relation}, []int32{f.Tail}}
			without := m
			without.View.Graph = g.Without(slices.DeleteFunc(slices.Collect(g.Facts()), func(other graph.Fact) bool {
				joins := other.Head == f.Head && other.Tail == f.Tail || other.Head == f.Tail && other.Tail == f.Head
				return other != f && (!pair || !joins)
			}))
			got, want := descent{Memory: m, Queries: q, Lesson: Lesson{HidePair: pair}, t: nn.NewTape(false)}, descent{Memory: without, Queries: q, t: nn.NewTape(false)}
			want.Answers = nil
			if got, want := everySlot(&got), everySlot(&want); !slices.Equal(got.items, want.items) || !slices.Equal(got.targets.items, want.targets.items) {
				t.Fatalf("hiding %v (pair: %v) shows %v, and deleting it %v", f, pair, got.targets.items, want.targets.items)
			}
		}
	}
}

// everySlot shelves the whole base layer for one query.
func everySlot(d *descent) shelf {
	d.reached, d.ended = make([][]int32, 1), make([]bool, 1)
	own := d.slotsOf(func(int) []int32 { return d.Sources })
	return d.shelve(own, d.slotsOf(func(int) []int32 { return d.View.Entities.RowOf }))
}

func TestTheNetworkNeverReadsItsSource(t *testing.T) {
	g := randomGraph(30, 120)
	m, _ := randomMemory(g, TransE, nil)
	q := firstQueries(g, 1)
	d := descent{Memory: m, Queries: q, t: nn.NewTape(false)}
	s := everySlot(&d)
	read := func() []float32 {
		return d.features(s).Read(d.t, d.t.Affine(d.t.Zeros(1, len(s.items)), 0, 1)).Data
	}
	before := read()
	clear(m.Entities.Row(int(q.Sources[0])))
	if !slices.Equal(before, read()) {
		t.Error("the source's vector is among the values")
	}
}

func TestAQueryTouchesFewSlots(t *testing.T) {
	g := randomGraph(4000, 20000)
	m, _ := randomMemory(g, ComplEx, nil)
	q := firstQueries(g, 1)
	d := descent{Memory: m, Queries: q, t: nn.NewTape(false), lenses: m.lenses(nn.NewTape(false))}
	d.run()
	touched := 0
	d.eachCandidate(0, 0, func(from, to int) { touched += to - from })
	if slots := len(m.Hierarchy.Slots); touched == 0 || float64(touched) > 2*beam*math.Cbrt(float64(slots)) {
		t.Errorf("a query opened %d of %d slots", touched, slots)
	}
}

func TestPredictionsDoNotDependOnTheBatch(t *testing.T) {
	g := randomGraph(50, 200)
	for name, change := range ablations {
		m, _ := randomMemory(g, RotatE, change)
		p, q, n := m.Predictor(), firstQueries(g, 40), g.NumEntities()
		together, alone := make([]float32, 40*n), make([]float32, n)
		p.Score(nn.NewTape(false), together, n, Queries{Sources: q.Sources, Steps: q.Steps})
		for i := range q.Sources {
			p.Score(nn.NewTape(false), alone, n, Queries{Sources: q.Sources[i : i+1], Steps: q.Steps[i : i+1]})
			if !slices.EqualFunc(alone, together[i*n:][:n], func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-3 }) {
				t.Fatalf("%s: query %d scores differently in a batch", name, i)
			}
		}
	}
}

func TestAShutGateEndsTheDescent(t *testing.T) {
	g := randomGraph(50, 200)
	m, _ := randomMemory(g, TransE, nil)
	for shut, want := range map[float32][]bool{30: {true, true, true}, -30: {false, true, true}} {
		m.layers[1].gate.Bias.Data[0] = shut
		var shares float32
		for layer, reading := range m.Predictor().Explain(0, 0) {
			var attention float32
			for _, a := range reading.Attended {
				attention += a.Weight
			}
			if shares += reading.Share; want[layer] != (math.Abs(float64(attention-1)) < 1e-4) || !want[layer] && reading.Share != 0 {
				t.Errorf("gate %g: layer %d has attention %g and share %g", shut, layer+1, attention, reading.Share)
			}
		}
		if math.Abs(float64(shares-1)) > 1e-4 {
			t.Errorf("gate %g: the shares sum to %g", shut, shares)
		}
	}
}
