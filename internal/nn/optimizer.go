package nn

import (
	"math"

	"github.com/hoptrail/hoptrail/internal/kernel"
	"github.com/hoptrail/hoptrail/internal/store"
)

// Adam holds the optimiser's settings. Rows of a table that a step did not touch are left as they are.
type Adam struct {
	Rate         float64
	Beta1, Beta2 float64 // 0.9 and 0.999 if both are 0
	Epsilon      float64 // 1e-8 if 0
	Decay        float64 // decoupled weight decay
	Clip         float64 // greatest norm of the gradient; 0 for no limit
	// Adagrad divides by the root of the sum of all squared gradients, and uses no momentum.
	Adagrad bool
}

// Optimizer applies the gradients of several tapes to one Params.
type Optimizer struct {
	// Steps counts the updates so far.
	Steps int

	settings      Adam
	params        *Params
	first, second [][]float32
	pieces        []piece
	tapes         []*Tape
	step          kernel.AdamStep
	gather, apply func(worker, i int) // bound once, so that a step allocates no closure
}

// piece is a part of one parameter: the listed rows, or else the floats from..to.
type piece struct {
	param    *Param
	rows     []int32
	from, to int
	squares  float32
}

// NewOptimizer returns an optimiser with empty moments.
func NewOptimizer(params *Params, settings Adam) *Optimizer {
	if settings.Beta1 == 0 && settings.Beta2 == 0 {
		settings.Beta1, settings.Beta2 = 0.9, 0.999
	}
	if settings.Epsilon == 0 {
		settings.Epsilon = 1e-8
	}
	o := &Optimizer{settings: settings, params: params}
	o.gather, o.apply = o.gatherPiece, o.applyPiece
	var moments slab
	for _, p := range params.All {
		o.first, o.second = append(o.first, moments.zeros(len(p.Data))), append(o.second, moments.zeros(len(p.Data)))
	}
	return o
}

// Moments views the optimiser's state, for checkpoints.
func (o *Optimizer) Moments() []store.Tensor {
	var tensors []store.Tensor
	for i, tensor := range o.params.Tensors() {
		tensors = append(tensors,
			store.Tensor{Name: "first/" + tensor.Name, Shape: tensor.Shape, Data: o.first[i]},
			store.Tensor{Name: "second/" + tensor.Name, Shape: tensor.Shape, Data: o.second[i]})
	}
	return tensors
}

// Step sums and clears the tapes' gradients, multiplies them by scale, and updates the weights at the given share
// of the learning rate. It reports false, and changes no weight, if the gradient is not finite.
func (o *Optimizer) Step(tapes []*Tape, scale, share float64) bool {
	threads := o.plan(tapes)
	defer o.forget()
	kernel.Parallel(threads, len(o.pieces), o.gather)
	var squares float64
	for _, p := range o.pieces {
		squares += float64(p.squares)
	}
	norm := math.Sqrt(squares) * scale
	if math.IsNaN(norm) || math.IsInf(norm, 0) {
		for _, g := range tapes[0].gradients {
			clear(g.data)
		}
		return false
	}
	if clip := o.settings.Clip; clip > 0 && norm > clip {
		scale *= clip / norm
	}
	o.Steps++
	o.step = o.settings.at(float64(o.Steps), scale, share)
	kernel.Parallel(threads, len(o.pieces), o.apply)
	return true
}

func (s Adam) at(step, scale, share float64) kernel.AdamStep {
	rate := s.Rate * share
	keep := 1 - rate*s.Decay
	if s.Adagrad {
		// A moving sum that forgets this slowly is Adagrad's sum, times 1 - Beta2.
		s.Beta1, s.Beta2 = 0, 1-1.0/(1<<16)
		step = 1
	}
	root := math.Sqrt(1 - math.Pow(s.Beta2, step))
	return kernel.AdamStep{
		Scale: float32(scale), Beta1: float32(s.Beta1), Beta2: float32(s.Beta2), Keep: float32(keep),
		Rate: float32(rate * root / (1 - math.Pow(s.Beta1, step))), Epsilon: float32(s.Epsilon * root),
	}
}

// plan cuts what the tapes touched into pieces, and returns how many threads they are worth.
func (o *Optimizer) plan(tapes []*Tape) int {
	const size, worthSharing = 1 << 14, 1 << 19
	o.tapes, o.pieces = tapes, o.pieces[:0]
	total := 0
	for _, p := range o.params.All {
		sum := tapes[0].gradientOf(p)
		for _, t := range tapes[1:] {
			g := t.gradientOf(p)
			sum.whole = sum.whole || g.whole
			for _, row := range g.rows {
				sum.touch(row)
			}
		}
		if sum.whole {
			total += len(p.Data)
			for from := 0; from < len(p.Data); from += size {
				o.pieces = append(o.pieces, piece{param: p, from: from, to: min(from+size, len(p.Data))})
			}
			continue
		}
		total += len(sum.rows) * p.Cols
		for rows := sum.rows; len(rows) > 0; {
			n := min(len(rows), 1+size/p.Cols)
			o.pieces, rows = append(o.pieces, piece{param: p, rows: rows[:n]}), rows[n:]
		}
	}
	return min(len(tapes), 1+total/worthSharing)
}

func (p *piece) each(visit func(from, to int)) {
	if p.rows == nil {
		visit(p.from, p.to)
	}
	for _, row := range p.rows {
		visit(int(row)*p.param.Cols, int(row+1)*p.param.Cols)
	}
}

func (o *Optimizer) gatherPiece(_, i int) {
	p := &o.pieces[i]
	p.each(func(from, to int) {
		sum := o.tapes[0].gradients[p.param.index].data[from:to]
		for _, t := range o.tapes[1:] {
			part := t.gradients[p.param.index].data[from:to]
			kernel.Add(sum, sum, part)
			clear(part)
		}
		if p.param.Rate != 0 {
			p.squares += kernel.Dot(sum, sum)
		}
	})
}

func (o *Optimizer) applyPiece(_, i int) {
	p, step := &o.pieces[i], o.step
	index, rate := p.param.index, p.param.Rate
	step.Rate, step.Keep = step.Rate*rate, 1-(1-step.Keep)*rate
	p.each(func(from, to int) {
		kernel.Adam(p.param.Data[from:to], o.tapes[0].gradients[index].data[from:], o.first[index][from:], o.second[index][from:], step)
	})
}

func (o *Optimizer) forget() {
	for _, t := range o.tapes {
		for i := range t.gradients {
			t.gradients[i].forget()
		}
	}
}
