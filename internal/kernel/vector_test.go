package kernel

import (
	"math"
	"testing"
)

type arrays = [][]float32

func TestElementwiseKernelsEqualPlainLoops(t *testing.T) {
	type binary = func(dst, x, y []float32)
	unary := func(f func(dst, x []float32)) binary { return func(dst, x, _ []float32) { f(dst, x) } }
	cases := map[string]struct {
		kernel binary
		want   func(dst, x, y float64) float64
	}{
		"Add":         {Add, func(_, x, y float64) float64 { return x + y }},
		"Mul":         {Mul, func(_, x, y float64) float64 { return x * y }},
		"MulAdd":      {MulAdd, func(d, x, y float64) float64 { return d + x*y }},
		"Axpy":        {func(dst, x, _ []float32) { Axpy(dst, 3, x) }, func(d, x, _ float64) float64 { return d + 3*x }},
		"Affine":      {func(dst, x, _ []float32) { Affine(dst, 3, x, 2) }, func(_, x, _ float64) float64 { return 3*x + 2 }},
		"Relu":        {unary(Relu), func(_, x, _ float64) float64 { return max(x, 0) }},
		"Sigmoid":     {unary(Sigmoid), func(_, x, _ float64) float64 { return 1 / (1 + math.Exp(-x)) }},
		"Tanh":        {unary(Tanh), func(_, x, _ float64) float64 { return math.Tanh(x) }},
		"ReluGrad":    {ReluGrad, func(d, y, dy float64) float64 { return d + dy*max(math.Copysign(1, y), 0) }},
		"SigmoidGrad": {SigmoidGrad, func(d, y, dy float64) float64 { return d + dy*y*(1-y) }},
		"TanhGrad":    {TanhGrad, func(d, y, dy float64) float64 { return d + dy*(1-y*y) }},
	}
	eachLevel(t, func(t *testing.T) {
		for name, c := range cases {
			agree(t, name, 3, func(n int, x arrays) float32 { c.kernel(x[0][:n], x[1], x[2]); return 0 },
				func(n int, x arrays) float32 {
					for i := range n {
						x[0][i] = float32(c.want(float64(x[0][i]), float64(x[1][i]), float64(x[2][i])))
					}
					return 0
				})
		}
	})
}

func TestReductionsAndFusedKernelsEqualPlainLoops(t *testing.T) {
	type reduction = func(x, y []float32) float32
	type cell = func(h, previous, gates, recurrent []float32)
	type call = func(int, arrays) float32
	reducing := func(f reduction) call { return func(n int, x arrays) float32 { return f(x[0][:n], x[1][:n]) } }
	ofOne := func(f func([]float32) float32) call { return func(n int, x arrays) float32 { return f(x[0][:n]) } }
	stepping := func(f cell) call {
		return func(n int, x arrays) float32 { f(x[0][:n], x[1][:n], x[2], x[3]); return 0 }
	}
	shifted := func(f func(dst, x []float32, shift float32) float32) call {
		return reducing(func(x, y []float32) float32 { return f(x, y, 0.5) })
	}
	updating := func(f func(w, g, m, v []float32, a, b, c, d, e, f float32)) call {
		return func(n int, x arrays) float32 {
			mulGo(x[3], x[3], x[3])
			f(x[0][:n], x[1][:n], x[2][:n], x[3][:n], 0.5, 0.9, 0.99, 0.1, 1e-3, 0.98)
			return 0
		}
	}
	norming := func(f func(dst, x, gain, bias []float32, mean, scale float32)) call {
		return stepping(func(a, b, c, d []float32) { f(a, b, c, d, 0.3, 1.2) })
	}
	normGrad := func(f func(a, b, c, d, e, f []float32, mean, scale float32)) call {
		return func(n int, x arrays) float32 {
			f(x[0][:n], x[1][:n], x[2][:n], x[3][:n], x[4][:n], x[5][:n], 0.3, 1.2)
			return 0
		}
	}
	eachLevel(t, func(t *testing.T) {
		for name, pair := range map[string][2]call{
			"Dot":           {reducing(Dot), reducing(dotGo)},
			"Sum":           {ofOne(Sum), ofOne(sumGo)},
			"Max":           {ofOne(Max), ofOne(maximumGo)},
			"ExpSum":        {shifted(ExpSum), shifted(expSumGo)},
			"GRUCell":       {stepping(GRUCell), stepping(gruCellGo)},
			"GRUCellGrad":   {stepping(GRUCellGrad), stepping(gruCellGradGo)},
			"Adam":          {updating(adam), updating(adamGo)},
			"LayerNorm":     {norming(normalize), norming(normalizeGo)},
			"LayerNormGrad": {normGrad(LayerNormGrad), normGrad(normalizeGradGo)},
		} {
			agree(t, name, 6, pair[0], pair[1])
		}
	})
}

func TestSoftmaxSurvivesExtremeScores(t *testing.T) {
	eachLevel(t, func(t *testing.T) {
		got := make([]float32, 4)
		logSum := Softmax(got, []float32{-1e30, 5000, float32(math.Inf(-1)), 5000})
		assertClose(t, "softmax", append(got, logSum), []float32{0, 0.5, 0, 0.5, 5000 + math.Ln2}, 1e-6)
	})
}
