package eval

import (
	"math"
	"testing"
)

func TestLinkMetrics(t *testing.T) {
	var m LinkMetrics
	m.Add(Rank(0, 0))
	m.Add(Rank(0, 1)) // a tie for first place is no hit at 1
	m.Add(Rank(9, 0))
	m.Miss(3) // however few the candidates, a miss is no hit
	want := []float64{(1 + 1/1.5 + 0.1) / 4, 0.25, 0.5, 0.75, (1 + 1.5 + 10 + 3) / 4}
	for i, got := range []float64{m.MRR, m.Hits1, m.Hits3, m.Hits10, m.MeanRank} {
		if m.Queries != 4 || !(math.Abs(got-want[i]) < 1e-12) {
			t.Fatalf("got %+v, want %v", m, want)
		}
	}
}
