package kernel

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// randomView returns a matrix inside a larger one, whose other cells act as guards.
func randomView(rng *rand.Rand, rows, cols int, transposed bool) Matrix {
	if transposed {
		return randomView(rng, cols, rows, false).T()
	}
	stride := cols + 2 + rng.IntN(70)
	return Matrix{randomFloats(rng, (rows+2)*stride)[rng.IntN(stride):], rows, cols, stride, 1}
}

func (m Matrix) at(i, j int) float32 { return m.Data[i*m.RowStride+j*m.ColStride] }

func TestProductsEqualThePlainLoopInEveryOrientation(t *testing.T) {
	eachLevel(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(3, 4))
		shapes := [][3]int{{400, 70, 33}, {50, 130, 600}, {3, 5, 0}, {0, 4, 4}, {130, 200, 100}}
		for n := 1; n <= 70; n++ {
			shapes = append(shapes, [3]int{1 + n%13, n, 1 + rng.IntN(20)})
		}
		for _, shape := range shapes {
			for form := range 16 {
				m, n, k := shape[0], shape[1], shape[2]
				a, b := randomView(rng, m, k, form&1 != 0), randomView(rng, k, n, form&2 != 0)
				c, bias, mode := randomView(rng, m, n, false), randomFloats(rng, n), form/4
				want := slices.Clone(c.Data)
				for i := range m {
					for j := range n {
						total := []float32{0, 0, c.at(i, j), bias[j]}[mode]
						for p := range k {
							total += a.at(i, p) * b.at(p, j)
						}
						want[i*c.RowStride+j] = total
					}
				}
				withBias := func(c, a, b Matrix) { MatMulBias(c, a, b, bias) }
				[]func(c, a, b Matrix){MatMul, ParallelMatMul, MatMulAdd, withBias}[mode](c, a, b)
				assertClose(t, fmt.Sprint(shape, " form ", form), c.Data, want, 2e-4)
			}
		}
	})
}

func BenchmarkMatMul(b *testing.B) {
	rng := rand.New(rand.NewPCG(5, 6))
	for _, shape := range [][3]int{{1408, 256, 256}, {2048, 256, 1024}, {512, 200, 14541}} {
		m, k, n := shape[0], shape[1], shape[2]
		left, right, c := randomFloats(rng, m*k), randomFloats(rng, k*n), Dense(m, n, Aligned(m*n))
		forms := [][2]Matrix{{Dense(m, k, left), Dense(k, n, right)}, {Dense(m, k, left), Dense(n, k, right).T()}, {Dense(k, m, left).T(), Dense(k, n, right)}}
		for i, name := range []string{"AB", "ABt", "AtB"} {
			b.Run(fmt.Sprintf("%dx%dx%d/%s", m, k, n, name), func(b *testing.B) {
				for b.Loop() {
					ParallelMatMul(c, forms[i][0], forms[i][1])
				}
				b.ReportMetric(2*float64(m*n*k)*float64(b.N)/b.Elapsed().Seconds()/1e9, "GFLOP/s")
			})
		}
	}
}
