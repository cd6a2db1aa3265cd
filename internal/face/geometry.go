package face

import (
	"math"
	"math/cmplx"
)

// Point is a place in a photo, in pixels from its top left corner. The first pixel's centre is (0.5, 0.5).
type Point struct{ X, Y float64 }

// Box is an upright rectangle.
type Box struct{ Min, Max Point }

// Width returns the box's width.
func (b Box) Width() float64 { return b.Max.X - b.Min.X }

// Height returns the box's height.
func (b Box) Height() float64 { return b.Max.Y - b.Min.Y }

// Centre returns the box's middle.
func (b Box) Centre() Point { return Point{(b.Min.X + b.Max.X) / 2, (b.Min.Y + b.Max.Y) / 2} }

func (b Box) area() float64 { return max(b.Width(), 0) * max(b.Height(), 0) }

func (b Box) intersect(other Box) Box {
	return Box{Point{max(b.Min.X, other.Min.X), max(b.Min.Y, other.Min.Y)}, Point{min(b.Max.X, other.Max.X), min(b.Max.Y, other.Max.Y)}}
}

// overlaps reports whether two boxes share so much of their union that they hold the same face.
func (b Box) overlaps(other Box) bool {
	shared := b.intersect(other).area()
	return shared > 0.3*(b.area()+other.area()-shared)
}

func boxAround(centre Point, width, height float64) Box {
	return Box{Point{centre.X - width/2, centre.Y - height/2}, Point{centre.X + width/2, centre.Y + height/2}}
}

// affine maps (x, y) to (xx·x + xy·y + x0, yx·x + yy·y + y0).
type affine struct{ xx, xy, x0, yx, yy, y0 float64 }

func scaling(by float64) affine { return affine{xx: by, yy: by} }

func (a affine) apply(p Point) Point {
	return Point{a.xx*p.X + a.xy*p.Y + a.x0, a.yx*p.X + a.yy*p.Y + a.y0}
}

// then returns the map that applies a and then b.
func (a affine) then(b affine) affine {
	origin := b.apply(Point{a.x0, a.y0})
	return affine{b.xx*a.xx + b.xy*a.yx, b.xx*a.xy + b.xy*a.yy, origin.X, b.yx*a.xx + b.yy*a.yx, b.yx*a.xy + b.yy*a.yy, origin.Y}
}

// scale is how much the map stretches lengths.
func (a affine) scale() float64 { return math.Sqrt(math.Abs(a.xx*a.yy - a.xy*a.yx)) }

// alignment finds the turn, scale and shift that bring landmarks closest to template, by least squares, and
// returns its inverse. With points as complex numbers, the turn and scale are one factor.
func alignment(landmarks, template [5]Point) affine {
	var from, to [5]complex128
	var fromMean, toMean, product, norm complex128
	for i := range from {
		from[i], to[i] = complex(landmarks[i].X, landmarks[i].Y), complex(template[i].X, template[i].Y)
		fromMean, toMean = fromMean+from[i]/5, toMean+to[i]/5
	}
	for i := range from {
		conjugate := cmplx.Conj(from[i] - fromMean)
		product, norm = product+(to[i]-toMean)*conjugate, norm+(from[i]-fromMean)*conjugate
	}
	factor := norm / product
	shift := fromMean - factor*toMean
	return affine{real(factor), -imag(factor), real(shift), imag(factor), real(factor), imag(shift)}
}
