package manifold

import "math"

// The farthest point, as √c times its norm in the ball; then as a distance from the origin, and on the hyperboloid.
const ballEdge = 0.996

var (
	farthest        = 2 * math.Atanh(ballEdge)
	hyperboloidEdge = math.Sinh(farthest)
)

type products struct{ xx, xy, yy, c dual }

// formula gives the weights of x and y in a map's result. A nil formula is the identity.
type formula func(products) (alpha, beta dual)

var formulas = map[Geometry]struct{ exp, log, add formula }{
	Poincare: {
		exp: radial(-1.0/3, farthest/2, func(r float64) (float64, float64) { y := math.Tanh(r); return y, 1 - y*y }),
		log: radial(1.0/3, ballEdge, func(r float64) (float64, float64) { return math.Atanh(r), 1 / (1 - r*r) }),
		add: within(ballEdge, moebiusAddition),
	},
	Hyperboloid: {
		exp: radial(1.0/6, farthest, func(r float64) (float64, float64) { return math.Sinh(r), math.Cosh(r) }),
		log: radial(-1.0/6, hyperboloidEdge, func(r float64) (float64, float64) { return math.Asinh(r), 1 / math.Hypot(1, r) }),
		add: within(hyperboloidEdge, lorentzBoost),
	},
	Euclidean: {add: func(products) (alpha, beta dual) { return constant(1), constant(1) }},
}

// radial scales x by f(r)/r, where r is √c‖x‖. f gives its value and slope, is held constant past limit, and is
// r + cubic·r³ near 0.
func radial(cubic, limit float64, f func(r float64) (value, slope float64)) formula {
	return func(p products) (alpha, beta dual) {
		squared := p.c.times(p.xx)
		if squared.value < 1e-6 {
			return squared.affine(cubic, 1), dual{}
		}
		r := squared.sqrt()
		value, slope := f(min(r.value, limit))
		if r.value > limit {
			slope = 0
		}
		return r.chain(value, slope).over(r), dual{}
	}
}

func moebiusAddition(p products) (alpha, beta dual) {
	cross, cxx, cyy := p.c.times(p.xy).affine(2, 1), p.c.times(p.xx), p.c.times(p.yy)
	denominator := cross.plus(cxx.times(cyy))
	denominator.value = max(denominator.value, 1e-12)
	return cross.plus(cyy).over(denominator), cxx.affine(-1, 1).over(denominator)
}

// lorentzBoost moves y by the translation that takes the origin to x.
func lorentzBoost(p products) (alpha, beta dual) {
	timeX, timeY := p.c.times(p.xx).affine(1, 1).sqrt(), p.c.times(p.yy).affine(1, 1).sqrt()
	return timeY.plus(p.c.times(p.xy).over(timeX.affine(1, 1))), constant(1)
}

// within pulls the result of f back to where √c times its norm is edge, if it lies beyond.
func within(edge float64, f formula) formula {
	return func(p products) (alpha, beta dual) {
		alpha, beta = f(p)
		norm := alpha.times(alpha).times(p.xx).plus(alpha.times(beta).times(p.xy).affine(2, 0)).plus(beta.times(beta).times(p.yy))
		if squared := norm.times(p.c); squared.value > edge*edge {
			shrink := constant(edge).over(squared.sqrt())
			return alpha.times(shrink), beta.times(shrink)
		}
		return alpha, beta
	}
}
