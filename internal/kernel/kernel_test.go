package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// eachLevel runs a test on every instruction set that this machine has.
func eachLevel(t *testing.T, test func(t *testing.T)) {
	best := level
	defer func() { level = best }()
	for level = portable; level <= best; level++ {
		t.Run(InstructionSet(), test)
	}
}

func randomFloats(rng *rand.Rand, n int) []float32 {
	x := make([]float32, n)
	for i := range x {
		x[i] = float32(rng.NormFloat64())
	}
	return x
}

func assertClose(t *testing.T, what string, got, want []float32, tolerance float64) {
	t.Helper()
	for i := range want {
		if !(math.Abs(float64(got[i]-want[i])) <= tolerance*(1+math.Abs(float64(want[i])))) {
			t.Fatalf("%s: element %d of %d is %v, want %v", what, i, len(want), got[i], want[i])
		}
	}
}

// agree checks a kernel against its plain loop at every length and alignment. Both get arrays of 3n floats with
// guard cells around them, and everything is compared, so a stray write shows.
func agree(t *testing.T, name string, arrays int, fast, plain func(n int, x [][]float32) float32) {
	rng := rand.New(rand.NewPCG(1, 2))
	for n := 1; n <= 150; n++ {
		offset := 1 + n%17
		var got, want, gotViews, wantViews [][]float32
		for range arrays {
			data := randomFloats(rng, offset+3*n+20)
			twin := slices.Clone(data)
			got, want = append(got, data), append(want, twin)
			gotViews, wantViews = append(gotViews, data[offset:][:3*n]), append(wantViews, twin[offset:][:3*n])
		}
		assertClose(t, name+" result", []float32{fast(n, gotViews)}, []float32{plain(n, wantViews)}, 2e-5)
		for i := range got {
			assertClose(t, name, got[i], want[i], 2e-5)
		}
	}
}
