package kernel

import (
	"math/rand/v2"
	"testing"
)

// randomMessages makes receivers with 0 to 6 edges among a few rows, so that peaks often tie.
func randomMessages(rng *rand.Rand, n, rows int) (receivers []Receiver, edges []Edge) {
	for range n {
		r := Receiver{int32(rng.IntN(rows)), int32(len(edges)), int32(rng.IntN(7)), rng.Float32()}
		for range r.Count {
			edges = append(edges, Edge{int32(rng.IntN(rows)), int32(rng.IntN(2)), rng.Float32()})
		}
		receivers = append(receivers, r)
	}
	return receivers, edges
}

// messageResults runs every message kernel on seeded input. Each output has spare cells at its end.
func messageResults(n int) map[string][]float32 {
	const rows, spare = 5, 40
	rng := rand.New(rand.NewPCG(uint64(n), 1))
	out := map[string][]float32{}
	output := func(name string, size int) []float32 {
		out[name] = randomFloats(rng, size+spare)
		return out[name][:size]
	}
	receivers, edges := randomMessages(rng, n, rows)
	states, table := randomFloats(rng, rows*StateWidth), randomFloats(rng, 2*StateWidth)
	inbox, gain := output("inbox", n*InboxWidth), randomFloats(rng, StateWidth)
	Collect(inbox, states, table, receivers, edges)
	CollectGrad(output("dStates", len(states)), output("dTable", len(table)), output("salience", len(edges)),
		randomFloats(rng, len(inbox)), inbox, states, table, receivers, edges)

	boxes := Dense(n, InboxWidth, randomFloats(rng, n*InboxWidth))
	z, floor := boxes.Block(0, InboxSum, n, StateWidth), float32(-n%3)
	Settle(output("settled", n*StateWidth), boxes.Block(0, InboxOwn, n, StateWidth), z, gain, floor)
	SettleGrad(output("dz", n*InboxWidth), output("dGain", StateWidth), randomFloats(rng, n*StateWidth), z, gain, floor)
	StateDots(output("dots", 4), states, gain, []int32{4, 0, int32(n % rows), 4})
	return out
}

func TestMessageKernelsAgreeWithTheirLoops(t *testing.T) {
	want := map[int]map[string][]float32{}
	eachLevel(t, func(t *testing.T) {
		for n := 1; n <= 40; n++ {
			got := messageResults(n)
			if level == portable {
				want[n] = got
			}
			for name := range got {
				assertClose(t, name, got[name], want[n][name], 1e-4)
			}
		}
	})
}

func BenchmarkCollect(b *testing.B) {
	const rows, n = 2000, 96
	rng := rand.New(rand.NewPCG(1, 2))
	receivers, edges := randomMessages(rng, n, rows)
	inbox, states := Aligned(n*InboxWidth), Aligned(rows*StateWidth)
	for b.Loop() {
		Collect(inbox, states, states, receivers, edges)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(edges)), "ns/edge")
}
