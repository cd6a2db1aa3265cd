package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

const testTaps = 3

// eachRun tries every tile shape: output gives a pixel's value in one channel, and the cells around must not change.
func eachRun(t *testing.T, name string, depth func(channels int) int, setup func(rng *rand.Rand, src []float32, r Run, channels, srcStep int) (run func(dst []float32), output func(pixel, channel int) float32)) {
	rng := rand.New(rand.NewPCG(3, 4))
	for channels := 1; channels <= 140; channels += 1 + channels/34*4 {
		for _, pixels := range []int{1, 7, 15, 31} {
			r, srcStep := Run{Dst: 5, Pixels: pixels, Depth: depth(channels)}, 1+rng.IntN(2*channels)
			for range 1 + rng.IntN(testTaps) {
				r.Taps = append(r.Taps, rng.IntN(50), rng.IntN(testTaps))
			}
			run, output := setup(rng, randomFloats(rng, 50+(pixels+2)*srcStep+channels+r.Depth), r, channels, srcStep)
			got := randomFloats(rng, r.Dst+pixels*channels+20)
			want := slices.Clone(got)
			for i := range pixels * channels {
				want[r.Dst+i] = output(i/channels, i%channels)
			}
			run(got)
			assertClose(t, name, got, want, 2e-5)
		}
	}
}

func TestConvolve(t *testing.T) {
	eachLevel(t, func(t *testing.T) {
		eachRun(t, "Convolve", func(channels int) int { return 1 + channels%11 }, func(rng *rand.Rand, src []float32, r Run, outputs, srcStep int) (func([]float32), func(int, int) float32) {
			rows := testTaps + r.Depth
			weights, bias := randomFloats(rng, outputs*rows), randomFloats(rng, outputs)
			filter := NewFilter(Dense(outputs, rows, weights).T(), bias, -2, 3)
			return func(dst []float32) { filter.Convolve(dst, src, []Run{r}, outputs, srcStep) }, func(p, c int) float32 {
				sum := bias[c]
				for tap := range slices.Chunk(r.Taps, 2) {
					sum += dotGo(src[tap[0]+p*srcStep:][:r.Depth], weights[c*rows+tap[1]:])
				}
				return min(max(sum, -2), 3)
			}
		})
	})
}

func TestDepthwise(t *testing.T) {
	eachLevel(t, func(t *testing.T) {
		for _, depth := range []int{1, 3} {
			eachRun(t, "Depthwise", func(int) int { return depth }, func(rng *rand.Rand, src []float32, r Run, channels, srcStep int) (func([]float32), func(int, int) float32) {
				weights, bias := randomFloats(rng, (testTaps+2)*channels), randomFloats(rng, channels)
				return func(dst []float32) { Depthwise(dst, src, weights, bias, []Run{r}, srcStep, -1, 2) }, func(p, c int) float32 {
					sum := bias[c]
					for tap := range slices.Chunk(r.Taps, 2) {
						for k := range depth {
							sum += src[tap[0]+(p+k)*srcStep+c] * weights[(tap[1]+k)*channels+c]
						}
					}
					return min(max(sum, -1), 2)
				}
			})
		}
	})
}

func TestMaxPool(t *testing.T) {
	eachLevel(t, func(t *testing.T) {
		eachRun(t, "MaxPool", func(int) int { return 1 }, func(_ *rand.Rand, src []float32, r Run, channels, srcStep int) (func([]float32), func(int, int) float32) {
			return func(dst []float32) { MaxPool(dst, src, []Run{r}, channels, srcStep) }, func(p, c int) float32 {
				best := float32(math.Inf(-1))
				for tap := range slices.Chunk(r.Taps, 2) {
					best = max(best, src[tap[0]+p*srcStep+c])
				}
				return best
			}
		})
	})
}

func TestPRelu(t *testing.T) {
	eachLevel(t, func(t *testing.T) {
		agree(t, "PRelu", 3,
			func(n int, x [][]float32) float32 { PRelu(x[0][:n], x[1], x[2]); return 0 },
			func(n int, x [][]float32) float32 { preluGo(x[0][:n], x[1], x[2]); return 0 })
	})
}

func TestRunOutsideItsArraysPanics(t *testing.T) {
	for _, r := range []Run{
		{Dst: 1, Pixels: 2, Taps: []int{0, 0}, Depth: 1},
		{Pixels: 2, Taps: []int{4, 0}, Depth: 1},
		{Pixels: 2, Taps: []int{-1, 0}, Depth: 1},
		{Pixels: 2, Taps: []int{0, 1}, Depth: 1},
		{Pixels: 2, Depth: 1},
	} {
		func() {
			defer func() {
				if recover() == nil {
					t.Errorf("%+v was accepted", r)
				}
			}()
			x := make([]float32, 8)
			NewFilter(Dense(1, 4, x), x, 0, 1).Convolve(x, x, []Run{r}, 4, 4)
		}()
	}
}
