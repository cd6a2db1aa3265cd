package nn

import (
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"testing"
)

// flowFixture is two hops among more receivers than a tile holds.
type flowFixture struct {
	params                                     *Params
	start, table, mix, bias, gain, v, features *Param
	first, second                              Messages
	flow                                       Flow
}

const fixtureRows = tileRows + 5

func newFlowFixture() *flowFixture {
	ps, rng := NewParams(1), rand.New(rand.NewPCG(1, 1))
	row := func(name string) *Param { return ps.Normal(name, 1, StateWidth, 1) }
	f := &flowFixture{
		params: ps, start: row("start"), bias: row("bias"), gain: row("gain"), v: row("v"),
		table: ps.Normal("table", 19, StateWidth, 1), features: ps.Normal("features", 2, StateWidth, 1),
		mix: ps.Normal("mix", 3*StateWidth, StateWidth, 0.1),
	}
	for i := range int32(fixtureRows) {
		f.first.Receivers = append(f.first.Receivers, Receiver{First: 2 * i, Count: 2, Scale: 0.7})
		f.second.Receivers = append(f.second.Receivers, Receiver{Own: 1 + i, First: 2 * i, Count: i % 3, Scale: 0.7})
		for range 2 {
			f.first.Edges = append(f.first.Edges, Edge{Step: rng.Int32N(19), Weight: 0.5})
			f.second.Edges = append(f.second.Edges, Edge{From: 1 + rng.Int32N(fixtureRows), Step: rng.Int32N(19), Weight: 0.5})
		}
	}
	return f
}

func (f *flowFixture) loss(t *Tape, beforeSecond func()) float64 {
	f.flow.Reset(t, nil)
	f.flow.Put(t.Use(f.start))
	kinds := t.Wrap(19, 2, slices.Repeat([]float32{1, 0.5}, 19))
	table := t.Modulate(t.Use(f.table), t.Use(f.gain), t.Use(f.bias), kinds, t.Affine(t.Use(f.features), 0.1, 0))
	f.flow.Pass(f.first, HopWeights{Table: table, Gain: t.Use(f.gain)})
	beforeSecond()
	hop := f.flow.Pass(f.second, HopWeights{table, t.Use(f.mix), t.Use(f.bias), t.Use(f.gain)})
	rows := make([]int32, fixtureRows)
	for i := range rows {
		rows[i] = hop.First + int32(i)
	}
	return Probe(t, t.Affine(f.flow.Read(rows, t.Use(f.v)), 0.01, 0)) + Probe(t, t.Affine(f.flow.Get(3), 0.1, 0))
}

func TestFlowGradientsMatchFiniteDifferences(t *testing.T) {
	f := newFlowFixture()
	if err := CheckGradients(f.params, func(t *Tape) float64 { return f.loss(t, func() {}) }); err != nil {
		t.Error(err)
	}
}

func TestSampledGradientsAreUnbiased(t *testing.T) {
	mean := func(carriers, runs int) []float32 {
		f, tape := newFlowFixture(), NewTape(true)
		f.flow.Carriers = carriers
		for range runs {
			tape.Reset()
			f.loss(tape, func() {})
			tape.Backward()
		}
		return tape.Affine(tape.Grad(tape.Use(f.table)), 1/float32(runs), 0).Data
	}
	exact := mean(0, 1)
	miss := func(got []float32) float64 {
		var off, whole float64
		for i, want := range exact {
			off, whole = off+math.Pow(float64(got[i]-want), 2), whole+float64(want*want)
		}
		return math.Sqrt(off / whole)
	}
	if one, many := miss(mean(12, 1)), miss(mean(12, 1500)); one < 0.2 || many > 0.05 {
		t.Errorf("one sample is off by %.3f of the gradient, the mean of many by %.3f", one, many)
	}
}

func TestSteeringGradientMatchesFiniteDifferences(t *testing.T) {
	f := newFlowFixture()
	ps, fixed := f.params, len(f.params.All)
	probe, ofStep, ofLogSize := ps.Normal("probe", 1, StateWidth, 0.1), ps.Normal("step", 19, 1, 1), ps.Normal("size", 1, 1, 1)
	var routes Routes
	appeals := func(t *Tape) {
		routes = Routes{}
		for i, e := range f.second.Edges {
			logSize := float32(i % 4)
			appeal := f.flow.Peek([]int32{e.From}, t.Use(probe))[0] + ofStep.Data[e.Step] + logSize*ofLogSize.Data[0]
			routes = Routes{append(routes.Options, Route{e.From, e.Step, 1 + int32(i%2), logSize, appeal}), append(routes.OfEdge, int32(i))}
		}
	}
	// The saliences are the target, and do not depend on the router.
	inner, wanted, total := NewTape(true), make([]float64, len(f.second.Edges)), 0.0
	f.loss(inner, func() {})
	inner.Backward()
	for i, r := range f.second.Receivers {
		for k, s := range f.flow.hops[1].Salience(int32(i)) {
			wanted[int(r.First)+k], total = math.Abs(float64(s)), total+math.Abs(float64(s))
		}
	}
	ps.All = ps.All[fixed:]
	err := CheckGradients(ps, func(t *Tape) (loss float64) {
		f.loss(t, func() {
			appeals(t)
			f.flow.Steer(routes, Router{t.Use(probe), t.Use(ofStep), t.Use(ofLogSize)}, 1)
		})
		var partition float64
		for i, route := range routes.Options {
			partition += float64(route.Edges) * math.Exp(float64(route.Appeal))
			loss -= wanted[i] / total * float64(route.Appeal)
		}
		return loss + math.Log(partition)
	})
	if err != nil {
		t.Error(err)
	}
}

func TestTopAgreesWithAStableSort(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		scores, n := make([]float32, rng.IntN(80)), rng.IntN(30)
		want := make([]int32, len(scores))
		for i := range scores {
			scores[i], want[i] = float32(rng.IntN(20)-25), int32(i)
		}
		sort.SliceStable(want, func(a, b int) bool { return scores[want[a]] > scores[want[b]] })
		if got := Top(scores, n); !slices.Equal(got, want[:min(n, len(want))]) {
			t.Fatalf("top %d of %v is %v", n, scores, got)
		}
	}
}
