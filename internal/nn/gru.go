package nn

import (
	"slices"

	"github.com/hoptrail/hoptrail/internal/kernel"
)

// BiGRU reads sequences in both directions with gated recurrent units.
type BiGRU struct{ input, recurrent [2]Linear }

// NewBiGRU returns a layer whose output has the given width, half from each direction.
func NewBiGRU(ps *Params, name string, in, width int) BiGRU {
	var g BiGRU
	for i, direction := range []string{".forward", ".backward"} {
		g.input[i] = NewLinear(ps, name+direction+".input", in, 3*width/2)
		g.recurrent[i] = NewLinear(ps, name+direction+".recurrent", width/2, 3*width/2)
	}
	return g
}

// Forward returns the two states at each row of x.
func (g BiGRU) Forward(t *Tape, x *Tensor, segments Segments) *Tensor {
	var states [2]*Tensor
	for i := range states {
		rows, active := timeMajor(t, segments, i == 1)
		states[i] = recur(t, g.input[i].Forward(t, x), g.recurrent[i], rows, active)
	}
	return t.Concat(states[0], states[1])
}

// timeMajor lists the rows by time, longest sequence first, and how many sequences are running at each time.
// The running ones are then always a prefix, so each time is one matrix product.
func timeMajor(t *Tape, segments Segments, backwards bool) (rows, active []int32) {
	length := func(i int32) int { return segments[i+1] - segments[i] }
	order, longest := t.Ints(segments.Len()), 0
	for i := range order {
		order[i] = int32(i)
		longest = max(longest, length(order[i]))
	}
	slices.SortStableFunc(order, func(a, b int32) int { return length(b) - length(a) })
	rows, active = t.Ints(segments[segments.Len()])[:0], t.Ints(longest)
	for time := range active {
		for length(order[len(order)-1]) <= time {
			order = order[:len(order)-1]
		}
		active[time] = int32(len(order))
		for _, i := range order {
			if backwards {
				rows = append(rows, int32(segments[i+1]-1-time))
			} else {
				rows = append(rows, int32(segments[i]+time))
			}
		}
	}
	return rows, active
}

type recurrence struct {
	gates, weight, bias *Tensor
	previous, terms     *Tensor // time-major: the state before each row, and its product with the weights
	rows, active        []int32
}

// recur overwrites gates, which no other operator may read.
func recur(t *Tape, gates *Tensor, layer Linear, rows, active []int32) *Tensor {
	width := layer.Weight.Rows
	op := recurrence{gates, t.Use(layer.Weight), t.Use(layer.Bias), t.Zeros(len(rows), width), t.New(len(rows), 3*width), rows, active}
	y, first := t.New(len(rows), width), 0
	for time, running := range active {
		n := int(running)
		kernel.Float32.MatMulBias(op.terms.Matrix().Block(first, 0, n, 3*width), op.previous.Matrix().Block(first, 0, n, width), op.weight.Matrix(), op.bias.Data)
		for i := first; i < first+n; i++ {
			state := y.Row(int(rows[i]))
			kernel.GRUCell(state, op.previous.Row(i), gates.Row(int(rows[i])), op.terms.Row(i))
			if time+1 < len(active) && i-first < int(active[time+1]) {
				copy(op.previous.Row(i+n), state)
			}
		}
		first += n
	}
	return Record(t, y, op)
}

func (op *recurrence) Backward(t *Tape, _, dy *Tensor) {
	if len(op.active) == 0 {
		return
	}
	width := dy.Cols
	carried, transposed := t.Zeros(int(op.active[0]), width), t.New(3*width, width)
	kernel.Transpose(transposed.Matrix(), op.weight.Matrix())
	first := len(op.rows)
	for _, running := range slices.Backward(op.active) {
		n := int(running)
		first -= n
		for i := range n {
			row := int(op.rows[first+i])
			kernel.Add(carried.Row(i), carried.Row(i), dy.Row(row))
			kernel.GRUCellGrad(carried.Row(i), op.previous.Row(first+i), op.gates.Row(row), op.terms.Row(first+i))
		}
		kernel.MatMulAdd(carried.Matrix().Block(0, 0, n, width), op.terms.Matrix().Block(first, 0, n, 3*width), transposed.Matrix())
	}
	op.gates.grad = op.gates.Data
	t.addProductGrad(op.weight, op.previous.Matrix().T(), op.terms.Matrix())
	addRows(op.bias.grad, op.terms)
}
