package nn

import (
	"math"

	"github.com/hoptrail/hoptrail/internal/kernel"
)

// StateWidth is the length of a Flow's states.
const StateWidth = kernel.StateWidth

// Flow is a growing list of states, each made from earlier ones by passing messages. States are
// named by their row. Its operators record themselves on a tape, but gradients move only through
// the states where they are large, so going backward costs less than going forward.
type Flow struct {
	// Carriers is about how many states of each operator carry the gradient on. They are drawn in
	// proportion to its size and scaled up, so it stays unbiased. With 0, all do.
	Carriers int

	tape          *Tape
	states, grads []float32 // grads is 0 wherever live is false
	live          []bool
	rows          int
	hops          []*Hop // those past used are kept for their memory
	used          int
	drawn         []int32
	tile          tile
}

// Reset starts over on a tape, with the given constants as the first states.
func (f *Flow) Reset(t *Tape, constants []float32) {
	if f.tape == nil {
		f.tile = newTile()
	}
	f.dropGrads(0, f.rows)
	f.tape, f.rows, f.used = t, 0, 0
	f.extend(len(constants) / StateWidth)
	copy(f.states, constants)
}

// extend adds n states that are not cleared, and returns the first.
func (f *Flow) extend(n int) int32 {
	first := f.rows
	if f.rows += n; f.rows > len(f.live) {
		size := max(2*f.rows, 1<<14)
		states := kernel.Aligned(size * StateWidth)
		copy(states, f.states[:first*StateWidth])
		f.states, f.grads, f.live = states, kernel.Aligned(len(states)), make([]bool, size)
	}
	return int32(first)
}

func (f *Flow) state(row int32) []float32 { return f.states[int(row)*StateWidth:][:StateWidth] }
func (f *Flow) grad(row int32) []float32  { return f.grads[int(row)*StateWidth:][:StateWidth] }

func (f *Flow) addGrad(row int32, scale float32, d []float32) {
	kernel.Axpy(f.grad(row), scale, d)
	f.live[row] = true
}

func (f *Flow) dropGrads(from, to int) {
	for i, live := range f.live[from:to] {
		if live {
			clear(f.grad(int32(from + i)))
			f.live[from+i] = false
		}
	}
}

// effect stands for the output of an operator that writes states: it always has a gradient.
func (f *Flow) effect() *Tensor {
	y := f.tape.New(1, 1)
	y.grad = y.Data
	return y
}

// draw returns the indices of the sizes that carry the gradient on, and replaces each of their
// sizes by the factor that makes up for the others. Outside training it just drops the small ones.
func (f *Flow) draw(sizes []float32) []int32 {
	var perUnit, credit float32
	if total := kernel.Sum(sizes); f.Carriers > 0 && total > 1e-20 {
		perUnit = float32(f.Carriers) / total
	} else {
		perUnit = math.MaxFloat32
	}
	sampling := f.tape.training && f.Carriers > 0
	if sampling {
		credit = f.tape.Rand.Float32()
	}
	f.drawn = f.drawn[:0]
	for i, size := range sizes {
		chance := size * perUnit
		if chance >= 1 {
			sizes[i], f.drawn = 1, append(f.drawn, int32(i))
		} else if credit += chance; sampling && credit >= 1 && chance > 0 {
			credit--
			sizes[i], f.drawn = 1/chance, append(f.drawn, int32(i))
		}
	}
	return f.drawn
}

type flowGet struct {
	flow *Flow
	row  int32
}

// Get returns a copy of one state.
func (f *Flow) Get(row int32) *Tensor {
	y := f.tape.New(1, StateWidth)
	copy(y.Data, f.state(row))
	return Record(f.tape, y, flowGet{f, row})
}

func (op *flowGet) Backward(_ *Tape, _, dy *Tensor) { op.flow.addGrad(op.row, 1, dy.Data) }

type flowPut struct {
	flow *Flow
	row  int32
	x    *Tensor
}

// Put adds x as a state.
func (f *Flow) Put(x *Tensor) int32 {
	row := f.extend(1)
	copy(f.state(row), x.Data)
	Record(f.tape, f.effect(), flowPut{f, row, x})
	return row
}

func (op *flowPut) Backward(t *Tape, _, _ *Tensor) { t.AddGrad(op.x, op.flow.grad(op.row)) }

type flowRead struct {
	flow *Flow
	rows []int32
	v    *Tensor
}

// Peek returns the dot product of each listed state with v. It is not recorded.
func (f *Flow) Peek(rows []int32, v *Tensor) []float32 {
	dots := f.tape.Floats(len(rows))
	kernel.StateDots(dots, f.states, v.Data, rows)
	return dots
}

// Read is Peek with a gradient, as one row.
func (f *Flow) Read(rows []int32, v *Tensor) *Tensor {
	kept := f.tape.Ints(len(rows))
	copy(kept, rows)
	return Record(f.tape, f.tape.Wrap(1, len(rows), f.Peek(rows, v)), flowRead{f, kept, v})
}

func (op *flowRead) Backward(t *Tape, _, dy *Tensor) {
	sizes, dv := t.Floats(len(dy.Data)), t.Grad(op.v).Data
	for i, d := range dy.Data {
		sizes[i] = magnitude(d)
	}
	for _, i := range op.flow.draw(sizes) {
		d := dy.Data[i] * sizes[i]
		kernel.Axpy(dv, d, op.flow.state(op.rows[i]))
		op.flow.addGrad(op.rows[i], d, op.v.Data)
	}
}

func magnitude(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }

// Reading is one term of a score: a state times a vector.
type Reading struct {
	Row    int32
	Vector *Tensor
}

// Trace works out how much each message adds to a sum of readings, for Hop.Salience. The tape
// must not be in training.
func (f *Flow) Trace(score []Reading) {
	for _, term := range score {
		f.addGrad(term.Row, 1, term.Vector.Data)
	}
	for i := f.used - 1; i >= 0; i-- {
		if h := f.hops[i]; h.weights.Mix != nil {
			h.backward()
		}
	}
	f.dropGrads(0, f.rows)
}
