package nn

import (
	"math"
	"testing"
)

func testContrast(distance bool) *Contrast {
	return &Contrast{
		Distance: distance, Negatives: []int32{0, 1, 2, 3, 4}, Answers: []int32{1, 6}, Rivals: []int32{5, 5},
		Exclude: func(query int, scores []float32) {
			if query == 0 {
				scores[1] = Excluded
			}
		},
	}
}

func TestContrastGradients(t *testing.T) {
	for _, distance := range []bool{false, true} {
		ps, c := NewParams(1), testContrast(distance)
		queries, table := ps.Normal("queries", 3, 6, 0.7), ps.Normal("table", 7, 6, 0.7)
		c.Margin, c.RankWeight, c.Chances, c.Rivals[1] = 1, 2, []float32{-1, 0, -0.5, -2, 0}, -1
		err := CheckGradients(ps, func(tape *Tape) float64 {
			return c.Loss(tape, tape.Use(queries), 1, table) + tape.N3(table, []int32{2, 2, 6}, 0.3)
		})
		if err != nil {
			t.Errorf("distance %v: %v", distance, err)
		}
	}
}

func TestContrastWithEveryRowIsTheWholeSoftmax(t *testing.T) {
	for _, distance := range []bool{false, true} {
		ps, c, tape := NewParams(1), testContrast(distance), NewTape(true)
		queries, table := ps.Normal("queries", 2, 6, 1), ps.Normal("table", 6, 6, 1)
		c.Answers, c.Rivals = c.Answers[:1], c.Rivals[:1]
		var total float64
		likelihoods := make([]float64, table.Rows)
		for e := range likelihoods {
			var score float64
			for j, q := range queries.Row(0) {
				if x := table.Row(e)[j]; distance {
					score -= float64((q - x) * (q - x) / 2)
				} else {
					score += float64(q * x)
				}
			}
			likelihoods[e] = math.Exp(score)
			total += likelihoods[e]
		}
		want, all := -math.Log(likelihoods[1]/total), make([]float32, 2*table.Rows)
		NewTable(table, distance).LogProbabilities(tape, all, table.Rows, tape.Use(queries))
		if got := c.Loss(tape, tape.Use(queries), 0, table); math.Abs(got-want) > 1e-4 || math.Abs(float64(all[1])+want) > 1e-4 {
			t.Errorf("distance %v: the loss is %g and the log probability %g, want %g", distance, got, all[1], want)
		}
	}
}

func TestSlotAndComplexGradients(t *testing.T) {
	ps := NewParams(1)
	probes, a, b, angles, weights := ps.Normal("probes", 3, 7, 1), ps.Normal("a", 4, 5, 1), ps.Normal("b", 3, 4, 1), ps.Normal("angles", 3, 2, 1), ps.Normal("weights", 3, 1, 1)
	err := CheckGradients(ps, func(tape *Tape) float64 {
		fields := []Field{
			{Table: tape.Use(a), Rows: []int32{0, 1, 1, 3, 2}, Width: 3, Blank: []int32{1, 0, 0}},
			{Table: tape.Use(b), Rows: []int32{2, 0, 1, 1, 0}, Width: 4},
		}
		slots := Slots{Segments: Segments{0, 3, 3, 5}, Keys: fields, Values: fields}
		read := tape.LastColumns(slots.Read(tape, slots.Address(tape, tape.Use(probes), 0.2)), 6)
		turned := tape.ComplexMul(tape.LastColumns(read, 4), tape.Rotation(tape.Use(angles)))
		return Probe(tape, tape.WeighRows(tape.Concat(read, turned), tape.Use(weights)))
	})
	if err != nil {
		t.Error(err)
	}
}
