// Package manifold maps rows between a space of constant curvature -c and its tangent space at the origin, with
// gradients for the rows and for c.
//
// A point of the hyperboloid is stored without its time coordinate, which the others determine. Every map is then
// a weighted sum of its arguments, with weights computed in float64, and no input gives NaN.
package manifold

import (
	"math"

	"github.com/hoptrail/hoptrail/internal/kernel"
	"github.com/hoptrail/hoptrail/internal/nn"
)

// Geometry is a model of space.
type Geometry string

// The geometries. In the Euclidean one, Exp and Log change nothing.
const (
	Poincare    Geometry = "poincare"
	Hyperboloid Geometry = "hyperboloid"
	Euclidean   Geometry = "euclidean"
)

// Space is a geometry with a trainable curvature.
type Space struct {
	Geometry Geometry
	raw      *nn.Param // c = softplus(raw), so c stays positive
}

// New returns a space whose curvature starts at c.
func New(ps *nn.Params, name string, geometry Geometry, c float64) Space {
	return Space{geometry, ps.Constant(name, 1, 1, float32(math.Log(math.Expm1(c))))}
}

// SetRate sets the factor on the curvature's learning rate; 0 keeps the curvature as it is.
func (s Space) SetRate(rate float32) { s.raw.Rate = rate }

// Curvature returns c.
func (s Space) Curvature() float64 {
	raw := float64(s.raw.Data[0])
	return max(raw, 0) + math.Log1p(math.Exp(-math.Abs(raw)))
}

// Exp maps each row from the tangent space into the space. Rows that would land beyond a fixed distance from the
// origin stop there, as float32 could not tell them apart.
func (s Space) Exp(t *nn.Tape, x *nn.Tensor) *nn.Tensor {
	return s.combine(t, x, nil, formulas[s.Geometry].exp)
}

// Log is the inverse of Exp.
func (s Space) Log(t *nn.Tape, x *nn.Tensor) *nn.Tensor {
	return s.combine(t, x, nil, formulas[s.Geometry].log)
}

// Add returns x ⊕ y for each row of x and the single row y: Möbius addition, or its equal on the hyperboloid.
func (s Space) Add(t *nn.Tape, x, y *nn.Tensor) *nn.Tensor {
	return s.combine(t, x, y, formulas[s.Geometry].add)
}

// Linear is the Möbius linear layer, (W ⊗ x) ⊕ exp(b).
type Linear nn.Linear

// Forward maps points of the space to points of another dimension.
func (l Linear) Forward(t *nn.Tape, s Space, x *nn.Tensor) *nn.Tensor {
	return s.Add(t, s.Exp(t, t.MatMul(s.Log(t, x), t.Use(l.Weight))), s.Exp(t, t.Use(l.Bias)))
}

// combination is alpha·x + beta·y, row by row.
type combination struct {
	x, y, raw *nn.Tensor
	weights   *nn.Tensor // for each row alpha, beta, and the slopes of each
}

const alphaSlopes, betaSlopes = 2, 2 + variables

func (s Space) combine(t *nn.Tape, x, y *nn.Tensor, f formula) *nn.Tensor {
	if f == nil {
		return x
	}
	op, out := combination{x, y, t.Use(s.raw), t.New(x.Rows, 2+2*variables)}, t.New(x.Rows, x.Cols)
	c := s.Curvature()
	in := products{c: variable(c, byC)}
	in.c.slope[byC] = -math.Expm1(-c) // of softplus
	dot := func(a, b []float32, index int) dual {
		return variable(min(float64(kernel.Dot(a, b)), math.MaxFloat32), index)
	}
	if y != nil {
		in.yy = dot(y.Data, y.Data, byYY)
	}
	for i := range x.Rows {
		in.xx = dot(x.Row(i), x.Row(i), byXX)
		if y != nil {
			in.xy = dot(x.Row(i), y.Data, byXY)
		}
		alpha, beta := f(in)
		w := op.weights.Row(i)
		w[0], w[1] = float32(alpha.value), float32(beta.value)
		for j := range variables {
			w[alphaSlopes+j], w[betaSlopes+j] = float32(alpha.slope[j]), float32(beta.slope[j])
		}
		kernel.Scale(out.Row(i), w[0], x.Row(i))
		if y != nil {
			kernel.Axpy(out.Row(i), w[1], y.Data)
		}
	}
	return nn.Record(t, out, op)
}

func (op *combination) Backward(t *nn.Tape, _, dOut *nn.Tensor) {
	dx, dRaw := t.Grad(op.x), t.Grad(op.raw)
	for i := range dOut.Rows {
		d, x, w := dOut.Row(i), op.x.Row(i), op.weights.Row(i)
		dAlpha, dBeta := kernel.Dot(d, x), float32(0)
		if op.y != nil {
			dBeta = kernel.Dot(d, op.y.Data)
		}
		by := func(j int) float32 { return dAlpha*w[alphaSlopes+j] + dBeta*w[betaSlopes+j] }
		dRaw.Data[0] += by(byC)
		kernel.Axpy(dx.Row(i), w[0], d)
		kernel.Axpy(dx.Row(i), 2*by(byXX), x)
		if op.y != nil {
			dy := t.Grad(op.y).Data
			kernel.Axpy(dx.Row(i), by(byXY), op.y.Data)
			kernel.Axpy(dy, w[1], d)
			kernel.Axpy(dy, by(byXY), x)
			kernel.Axpy(dy, 2*by(byYY), op.y.Data)
		}
	}
}
