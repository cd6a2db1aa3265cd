package manifold

import "math"

// The scalars that every map of this package depends on: three inner products and the curvature.
const (
	byXX = iota
	byXY
	byYY
	byC
	variables
)

// dual is a number with its derivatives by the variables, so that each formula is written once and needs no
// separate gradient.
type dual struct {
	value float64
	slope [variables]float64
}

func constant(value float64) dual { return dual{value: value} }

func variable(value float64, index int) dual {
	d := dual{value: value}
	d.slope[index] = 1
	return d
}

func blend(value float64, a dual, byA float64, b dual, byB float64) dual {
	d := dual{value: value}
	for i := range d.slope {
		d.slope[i] = a.slope[i]*byA + b.slope[i]*byB
	}
	return d
}

func (a dual) chain(value, slope float64) dual { return blend(value, a, slope, dual{}, 0) }

func (a dual) plus(b dual) dual  { return blend(a.value+b.value, a, 1, b, 1) }
func (a dual) times(b dual) dual { return blend(a.value*b.value, a, b.value, b, a.value) }
func (a dual) over(b dual) dual {
	return blend(a.value/b.value, a, 1/b.value, b, -a.value/(b.value*b.value))
}

// affine returns scale·a + shift.
func (a dual) affine(scale, shift float64) dual { return a.chain(scale*a.value+shift, scale) }

func (a dual) sqrt() dual {
	root := math.Sqrt(a.value)
	return a.chain(root, 0.5/root)
}
