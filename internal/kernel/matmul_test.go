package kernel

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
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

// rounded returns x as the product reads it.
func (p Precision) rounded(x float32, shape [3]int) float32 {
	if p == BFloat16 && HasBFloat16() && slices.Min(shape[:]) >= worthRounding {
		x, _ = unpair(pair(x, 0))
	}
	return x
}

func TestProductsEqualThePlainLoopInEveryOrientation(t *testing.T) {
	eachLevel(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(3, 4))
		shapes := [][3]int{{400, 70, 33}, {50, 130, 600}, {3, 5, 0}, {0, 4, 4}, {130, 200, 100}}
		for n := 1; n <= 70; n++ {
			shapes = append(shapes, [3]int{1 + n%13, n, 1 + rng.IntN(20)})
		}
		for _, shape := range shapes {
			checkProducts(t, rng, Float32, shape)
		}
	})
}

func TestRoundedProductsEqualThePlainLoopOnRoundedFactors(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 8))
	for _, shape := range [][3]int{{64, 64, 64}, {401, 65, 67}, {70, 130, 545}, {65, 97, 95}, {5, 70, 70}} {
		checkProducts(t, rng, BFloat16, shape)
	}
}

func checkProducts(t *testing.T, rng *rand.Rand, precision Precision, shape [3]int) {
	for form := range 12 {
		m, n, k := shape[0], shape[1], shape[2]
		a, b := randomView(rng, m, k, form&1 != 0), randomView(rng, k, n, form&2 != 0)
		c, bias, mode := randomView(rng, m, n, false), randomFloats(rng, n), form/4
		want := slices.Clone(c.Data)
		for i := range m {
			for j := range n {
				total := []float32{0, c.at(i, j), bias[j]}[mode]
				for p := range k {
					total += precision.rounded(a.at(i, p), shape) * precision.rounded(b.at(p, j), shape)
				}
				want[i*c.RowStride+j] = total
			}
		}
		withBias := func(c, a, b Matrix) { precision.MatMulBias(c, a, b, bias) }
		[]func(c, a, b Matrix){precision.MatMul, precision.MatMulAdd, withBias}[mode](c, a, b)
		assertClose(t, fmt.Sprint(shape, " form ", form), c.Data, want, 2e-4)
	}
}

func TestPairKernelsEqualTheirPlainLoops(t *testing.T) {
	agree(t, "pairUp", 3,
		func(n int, x [][]float32) float32 { pairUp(x[0][:n], x[1], x[2]); return lowHalves(x[0][:n]) },
		func(n int, x [][]float32) float32 { pairUpGo(x[0][:n], x[1], x[2]); return lowHalves(x[0][:n]) })
	agree(t, "narrow", 2,
		func(n int, x [][]float32) float32 { narrow(x[0][:n&^15], x[1]); return lowHalves(x[0][:n&^15]) },
		func(n int, x [][]float32) float32 { narrowGo(x[0][:n&^15], x[1]); return lowHalves(x[0][:n&^15]) })
	onPairs := func(panel panelKernel) func(int, [][]float32) float32 {
		return func(n int, x [][]float32) float32 {
			pairUpGo(x[1], x[1], x[3])
			pairUpGo(x[2], x[2], x[3])
			width := min(n, maxPanel)
			panel(x[0], x[3], x[1], x[2], 3, width, min(n, 3), width, 0, min(n, 3), 1, width)
			return 0
		}
	}
	agree(t, "panelOfPairs", 4, onPairs(panelOfPairs), onPairs(panelOfPairsGo))
}

// lowHalves sums what a comparison of pairs as floats would overlook.
func lowHalves(pairs []float32) (sum float32) {
	for _, x := range pairs {
		low, _ := unpair(x)
		sum += low
	}
	return sum
}

func TestPairRoundsToTheNearestAndTiesToEven(t *testing.T) {
	for x, want := range map[float32]float32{1: 1, 1 + 1.0/256: 1, 1 + 3.0/256: 1 + 4.0/256, -1 - 1.5/256: -1 - 2.0/256, 0: 0} {
		if low, high := unpair(pair(x, -x)); low != want || high != -want {
			t.Errorf("%v rounds to %v and %v, want ±%v", x, low, high, want)
		}
	}
}

func TestSpinDoesTheWorkThatThePeakCounts(t *testing.T) {
	eachLevel(t, func(t *testing.T) {
		assertClose(t, "spin", []float32{spin(100), spinOnPairs(100)}, []float32{spinGo(100), spinOnPairsGo(100)}, 0)
	})
}

// peak returns the operations a second of all cores when nothing has to be loaded or stored.
func peak(p Precision) (best float64) {
	const rounds = 1 << 20
	run, operations := spin, 2.0
	if p == BFloat16 {
		run, operations = spinOnPairs, 4
	}
	for range 30 {
		began := time.Now()
		Split(Threads(), 1, func(_, _ int) { run(rounds) })
		best = max(best, operations*float64(Threads())*float64(spinGo(rounds))/time.Since(began).Seconds())
	}
	return best
}

// BenchmarkMatMul shares the rows of a product among the cores, as training shares a batch.
func BenchmarkMatMul(b *testing.B) {
	benchmarkProducts(b, "float32", Float32)
	if HasBFloat16() {
		benchmarkProducts(b, "bfloat16", BFloat16)
	}
}

func benchmarkProducts(b *testing.B, precision string, p Precision) {
	rng, most := rand.New(rand.NewPCG(5, 6)), peak(p)
	for _, shape := range [][3]int{{1408, 256, 256}, {2048, 256, 1024}, {512, 200, 14541}} {
		m, k, n := shape[0], shape[1], shape[2]
		left, right, c := randomFloats(rng, m*k), randomFloats(rng, k*n), Dense(m, n, Aligned(m*n))
		forms := [][2]Matrix{{Dense(m, k, left), Dense(k, n, right)}, {Dense(m, k, left), Dense(n, k, right).T()}, {Dense(k, m, left).T(), Dense(k, n, right)}}
		for i, name := range []string{"AB", "ABt", "AtB"} {
			b.Run(fmt.Sprintf("%s/%dx%dx%d/%s", precision, m, k, n, name), func(b *testing.B) {
				Split(m, (m+Threads()-1)/Threads(), func(from, to int) {
					for range b.N {
						p.MatMul(c.Block(from, 0, to-from, n), forms[i][0].Block(from, 0, to-from, k), forms[i][1])
					}
				})
				rate := 2 * float64(m*n*k) * float64(b.N) / b.Elapsed().Seconds()
				b.ReportMetric(rate/1e9, "GFLOP/s")
				if level != portable {
					b.ReportMetric(100*rate/most, "%peak")
				}
			})
		}
	}
}
