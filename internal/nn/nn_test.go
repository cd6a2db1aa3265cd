package nn

import (
	"math"
	"slices"
	"testing"
)

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	ps := NewParams(1)
	x, y, square := ps.Normal("x", 7, 6, 1), ps.Normal("y", 7, 6, 1), ps.Normal("square", 6, 6, 1)
	linear, norm, gru := NewLinear(ps, "linear", 6, 5), NewLayerNorm(ps, "norm", 6), NewBiGRU(ps, "gru", 6, 4)
	feed := NewLinear(ps, "feed", 6, 6)
	segments := Segments{0, 2, 2, 6, 7}
	attention := Attention{Queries: segments, Keys: Segments{0, 3, 4, 7, 7}, Heads: 2}
	var bags Bags
	bags.Add(1, 0.5)
	bags.Add(3, 2)
	bags.Close()
	bags.Close()
	for name, f := range map[string]func(t *Tape, x, y *Tensor) *Tensor{
		"Add":        func(t *Tape, x, y *Tensor) *Tensor { return t.Add(t.Add(x, y), x) },
		"Mul":        func(t *Tape, x, y *Tensor) *Tensor { return t.Mul(x, t.Affine(y, 2, 1)) },
		"activation": func(t *Tape, x, y *Tensor) *Tensor { return t.Concat(t.Relu(x), t.Tanh(t.Sigmoid(y))) },
		"Dropout":    func(t *Tape, x, _ *Tensor) *Tensor { return t.Dropout(x, 0.3) },
		"MatMul":     func(t *Tape, x, y *Tensor) *Tensor { return t.MatMulT(t.MatMul(x, t.Transpose(t.Use(square))), y) },
		"Linear":     func(t *Tape, x, _ *Tensor) *Tensor { return linear.Forward(t, norm.Forward(t, x)) },
		"feed":       func(t *Tape, x, y *Tensor) *Tensor { return feed.Residual(t, y, feed.Rectified(t, x, 0.2), 0.3) },
		"LogSoftmax": func(t *Tape, x, _ *Tensor) *Tensor { return t.LogSoftmax(t.Reshape(x, 14)) },
		"Embed":      func(t *Tape, _, _ *Tensor) *Tensor { return t.Embed(x, []int32{3, -1, 3, 0}) },
		"Bags":       func(t *Tape, _, _ *Tensor) *Tensor { return t.EmbedBags(x, &bags) },
		"Mean":       func(t *Tape, x, _ *Tensor) *Tensor { return t.Mean(x, segments) },
		"BiGRU":      func(t *Tape, x, _ *Tensor) *Tensor { return gru.Forward(t, x, segments) },
		"Attention":  func(t *Tape, x, y *Tensor) *Tensor { return attention.Mix(t, attention.Weights(t, x, y), y) },
	} {
		if err := CheckGradients(ps, func(t *Tape) float64 { return Probe(t, f(t, t.Use(x), t.Use(y))) }); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	err := CheckGradients(ps, func(t *Tape) float64 {
		scores := t.Use(x)
		return t.MarginalLoss(t.Grad(scores).Row(1), scores.Row(1), []float32{0, 1, 0, 0.2, 0, 0})
	})
	if err != nil {
		t.Errorf("MarginalLoss: %v", err)
	}
}

func TestFusedLayersEqualTheirParts(t *testing.T) {
	ps := NewParams(4)
	x, layer := ps.Normal("x", 70, 8, 1), NewLinear(ps, "layer", 8, 8)
	for _, training := range []bool{false, true} {
		fused, parts := NewTape(training), NewTape(training)
		got := layer.Residual(fused, fused.Use(x), layer.Rectified(fused, fused.Use(x), 0.2), 0.3)
		hidden := parts.Dropout(parts.Relu(layer.Forward(parts, parts.Use(x))), 0.2)
		if want := parts.Add(parts.Use(x), parts.Dropout(layer.Forward(parts, hidden), 0.3)); !slices.Equal(got.Data, want.Data) {
			t.Errorf("training %v: the fused layers give other values", training)
		}
	}
}

func TestCheckGradientsFindsAWrongGradient(t *testing.T) {
	ps := NewParams(1)
	x := ps.Normal("x", 2, 2, 1)
	if CheckGradients(ps, func(t *Tape) float64 { return 1.1 * Probe(t, t.Use(x)) }) == nil {
		t.Error("a gradient 10% off passed")
	}
}

func TestSequencesOfABatchDoNotSeeEachOther(t *testing.T) {
	ps := NewParams(2)
	x, gru, tape := ps.Normal("x", 9, 6, 1), NewBiGRU(ps, "gru", 6, 8), NewTape(false)
	run := func(rows []int32, segments Segments) *Tensor {
		h, a := gru.Forward(tape, tape.Embed(x, rows), segments), Attention{segments, segments, 2}
		return a.Mix(tape, a.Weights(tape, h, h), h)
	}
	together, alone := run([]int32{0, 1, 2, 3, 4, 5, 6, 7, 8}, Segments{0, 2, 5, 9}), run([]int32{2, 3, 4}, Segments{0, 3})
	for i, want := range alone.Data {
		if got := together.Data[2*8+i]; math.Abs(float64(got-want)) > 1e-5 {
			t.Fatalf("element %d is %v in a batch and %v alone", i, got, want)
		}
	}
}

func TestAWarmStepAllocatesNothing(t *testing.T) {
	ps := NewParams(3)
	words, gru, norm := ps.Normal("words", 50, 16, 1), NewBiGRU(ps, "gru", 16, 16), NewLayerNorm(ps, "norm", 16)
	tapes, optimizer := []*Tape{NewTape(true)}, NewOptimizer(ps, Adam{Rate: 0.01, Clip: 1})
	rows, segments := []int32{1, 2, 3, 4, 9}, Segments{0, 2, 5}
	step := func() {
		tape := tapes[0]
		tape.Reset()
		Probe(tape, tape.Dropout(norm.Forward(tape, gru.Forward(tape, tape.Embed(words, rows), segments)), 0.1))
		tape.Backward()
		optimizer.Step(tapes, 1, 1)
	}
	for range 10 {
		step()
	}
	if allocations := testing.AllocsPerRun(10, step); allocations > 0 {
		t.Errorf("%v allocations a step", allocations)
	}
}

func TestOptimizersSumTapesAndTouchOnlyUsedRows(t *testing.T) {
	// Two steps with a constant gradient: Adam moves by the rate each time, Adagrad by rate/√step.
	for adagrad, want := range map[bool]float64{false: -0.2, true: -0.1 - 0.1/math.Sqrt2} {
		ps := NewParams(1)
		table, tapes := ps.Constant("table", 3, 1, 0), []*Tape{NewTape(true), NewTape(true)}
		optimizer := NewOptimizer(ps, Adam{Rate: 0.1, Adagrad: adagrad})
		step := func(gradients ...float32) bool {
			for i, tape := range tapes {
				tape.Reset()
				tape.Grad(tape.Embed(table, []int32{1})).Data[0] = gradients[i]
				tape.Backward()
			}
			return optimizer.Step(tapes, 1, 1)
		}
		if !step(-1, 3) || step(float32(math.NaN()), 1) || !step(3, -1) {
			t.Fatal("only the step with NaN should be refused")
		}
		if math.Abs(float64(table.Data[1])-want) > 1e-3 || table.Data[0] != 0 || table.Data[2] != 0 {
			t.Errorf("adagrad %v: weights %v, want 0 %v 0", adagrad, table.Data, want)
		}
	}
}

func TestStoredParamsRestoreByNameAndCheckShapes(t *testing.T) {
	original := NewParams(1)
	want := NewLinear(original, "layer", 3, 2)
	restored := StoredParams(original.Tensors())
	if got := NewLinear(restored, "layer", 3, 2); restored.Err() != nil || !slices.Equal(got.Weight.Data, want.Weight.Data) {
		t.Fatalf("restored %v, error %v", got.Weight.Data, restored.Err())
	}
	if NewLinear(restored, "layer", 2, 3); restored.Err() == nil {
		t.Error("another shape was accepted")
	}
}
