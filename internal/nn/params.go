package nn

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/hoptrail/hoptrail/internal/store"
)

// Param is a named matrix of weights.
type Param struct {
	Name       string
	Rows, Cols int
	Data       []float32
	// Rate multiplies the learning rate; 0 freezes the weights.
	Rate  float32
	index int
}

// Row returns row i.
func (p *Param) Row(i int) []float32 { return p.Data[i*p.Cols:][:p.Cols] }

// AddDiagonal adds x to the first n elements of the diagonal that starts at row first.
func (p *Param) AddDiagonal(first, n int, x float32) {
	for j := range n {
		p.Row(first + j)[j] += x
	}
}

// Params holds a model's weights. A training tape serves one Params.
type Params struct {
	All    []*Param
	rng    *rand.Rand
	stored map[string]store.Tensor
	err    error
	memory slab
}

// NewParams starts a model whose weights are drawn from the seed.
func NewParams(seed uint64) *Params { return &Params{rng: rand.New(rand.NewPCG(seed, 0))} }

// StoredParams starts a model whose weights are taken from tensors, by name and without a copy.
// Check Err once the model is built.
func StoredParams(tensors []store.Tensor) *Params {
	ps := &Params{stored: map[string]store.Tensor{}}
	for _, tensor := range tensors {
		ps.stored[tensor.Name] = tensor
	}
	return ps
}

// Err reports the first weights that StoredParams lacked.
func (ps *Params) Err() error { return ps.err }

// Normal adds weights drawn with the given deviation.
func (ps *Params) Normal(name string, rows, cols int, deviation float64) *Param {
	return ps.add(name, rows, cols, func() float32 { return float32(ps.rng.NormFloat64() * deviation) })
}

// Constant adds weights that all start at value.
func (ps *Params) Constant(name string, rows, cols int, value float32) *Param {
	return ps.add(name, rows, cols, func() float32 { return value })
}

func (ps *Params) add(name string, rows, cols int, draw func() float32) *Param {
	p := &Param{Name: name, Rows: rows, Cols: cols, Rate: 1, index: len(ps.All)}
	ps.All = append(ps.All, p)
	if ps.stored == nil {
		p.Data = ps.memory.zeros(rows * cols)
		for i := range p.Data {
			p.Data[i] = draw()
		}
	} else if tensor := ps.stored[name]; slices.Equal(tensor.Shape, []int{rows, cols}) {
		p.Data = tensor.Data
	} else if ps.err == nil {
		ps.err = fmt.Errorf("weights %q have shape %v, not [%d %d]", name, tensor.Shape, rows, cols)
	}
	return p
}

// Tensors views the weights for package store.
func (ps *Params) Tensors() []store.Tensor {
	tensors := make([]store.Tensor, len(ps.All))
	for i, p := range ps.All {
		tensors[i] = store.Tensor{Name: p.Name, Shape: []int{p.Rows, p.Cols}, Data: p.Data}
	}
	return tensors
}

// gradient is one tape's gradient of one parameter. Only the rows in use are ever visited, so a large table costs
// what a step touches.
type gradient struct {
	data    []float32
	whole   bool
	rows    []int32
	touched []bool
}

func (t *Tape) gradientOf(p *Param) *gradient {
	for len(t.gradients) <= p.index {
		t.gradients = append(t.gradients, gradient{})
	}
	g := &t.gradients[p.index]
	if g.data == nil {
		g.data, g.touched = t.lasting.zeros(len(p.Data)), make([]bool, p.Rows)
	}
	return g
}

func (g *gradient) touch(row int32) {
	if !g.touched[row] {
		g.touched[row] = true
		g.rows = append(g.rows, row)
	}
}

func (g *gradient) forget() {
	for _, row := range g.rows {
		g.touched[row] = false
	}
	g.whole, g.rows = false, g.rows[:0]
}

// Use puts all of a parameter on the tape.
func (t *Tape) Use(p *Param) *Tensor {
	x := t.Wrap(p.Rows, p.Cols, p.Data)
	if t.training {
		g := t.gradientOf(p)
		x.grad, g.whole = g.data, true
	}
	return x
}

// UseRows is Use for a caller that reads only the listed rows. The optimiser leaves the others alone.
func (t *Tape) UseRows(p *Param, rows []int32) *Tensor {
	x := t.Wrap(p.Rows, p.Cols, p.Data)
	if t.training {
		g := t.gradientOf(p)
		x.grad = g.data
		for _, row := range rows {
			if row >= 0 {
				g.touch(row)
			}
		}
	}
	return x
}
