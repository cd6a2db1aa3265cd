package face

import (
	"image"
	"sync"

	"github.com/hoptrail/hoptrail/internal/kernel"
	"github.com/hoptrail/hoptrail/internal/onnx"
)

// plane is one channel of a photo, at some resolution.
type plane struct {
	pixels         []uint8
	width, height  int
	step, stride   int
	coverX, coverY int // how many of the photo's pixels one of these covers
	half           *plane
	halving        sync.Once
}

// coarser returns the geometry of a plane whose pixels each cover several of p's.
func (p *plane) coarser(by image.Point) *plane {
	return &plane{p.pixels, (p.width + by.X - 1) / by.X, (p.height + by.Y - 1) / by.Y, p.step, p.stride, p.coverX * by.X, p.coverY * by.Y, nil, sync.Once{}}
}

// reduced halves the plane until samples that lie spacing pixels of the photo apart skip none of its pixels.
func (p *plane) reduced(spacing float64, threads int) *plane {
	if !(spacing >= 2*float64(max(p.coverX, p.coverY))) || p.width == 1 && p.height == 1 {
		return p
	}
	p.halving.Do(func() {
		half := p.coarser(image.Pt(2, 2))
		half.pixels, half.step, half.stride = make([]uint8, half.width*half.height), 1, half.width
		inBands(threads, half.height, func(from, to int) {
			for y := from; y < to; y++ {
				p.halveRow(half.pixels[y*half.width:][:half.width], y)
			}
		})
		p.half = half
	})
	return p.half.reduced(spacing, threads)
}

func (p *plane) halveRow(dst []uint8, y int) {
	upper, lower := p.pixels[2*y*p.stride:], p.pixels[min(2*y+1, p.height-1)*p.stride:]
	step, last := p.step, (p.width-1)*p.step
	for x := range dst {
		left := 2 * x * step
		right := min(left+step, last)
		dst[x] = uint8((uint(upper[left]) + uint(upper[right]) + uint(lower[left]) + uint(lower[right]) + 2) / 4)
	}
}

func inBands(threads, rows int, work func(from, to int)) {
	const band = 64
	kernel.Parallel(threads, (rows+band-1)/band, func(_, i int) { work(i*band, min(rows, (i+1)*band)) })
}

// sampleRow interpolates the plane at the centres of row y's pixels, as toStored maps them. Edges extend outwards.
func (p *plane) sampleRow(dst []float32, y int, toStored affine) {
	const one = 1 << 16 // positions are in fixed point
	m := toStored.then(affine{xx: one / float64(p.coverX), yy: one / float64(p.coverY)})
	first := m.apply(Point{0.5, float64(y) + 0.5})
	u, v, du, dv := int(first.X)-one/2, int(first.Y)-one/2, int(m.xx), int(m.yx)
	pixels, step, stride := p.pixels, p.step, p.stride
	// Stopping just short of the last pixel leaves a neighbour to read, unless there is but one.
	lastU, lastV := max(0, (p.width-1)*one-1), max(0, (p.height-1)*one-1)
	right, down := min(p.width-1, 1)*step, min(p.height-1, 1)*stride
	for x := range dst {
		cu, cv := min(max(u, 0), lastU), min(max(v, 0), lastV)
		at, fu, fv := cv>>16*stride+cu>>16*step, cu&(one-1), cv&(one-1)
		a, b, c, d := int(pixels[at]), int(pixels[at+right]), int(pixels[at+down]), int(pixels[at+down+right])
		upper, lower := a<<16+(b-a)*fu, c<<16+(d-c)*fu
		dst[x] = float32(upper+(lower-upper)*fv>>16) * (1.0 / one)
		u, v = u+du, v+dv
	}
}

// sample renders a network's input. What lies outside the photo is black.
func (p *Photo) sample(data []float32, view frame, input Convention, threads int) onnx.Tensor {
	width, height, toPhoto := view.width, view.height, view.toPhoto
	var planes [3]*plane
	for i := range planes {
		planes[i] = p.planes[i].reduced(toPhoto.scale(), threads)
	}
	toStored, mix, black := toPhoto.then(p.toStored), input.after(p.toRGB), input.after(fromRGB)
	inBands(threads, height, func(from, to int) {
		rows := make([]float32, 3*width)
		for y := from; y < to; y++ {
			for i, plane := range planes {
				plane.sampleRow(rows[i*width:][:width], y, toStored)
			}
			out := data[3*y*width:][:3*width]
			mix.apply(out, rows[:width], rows[width:], rows[2*width:])
			p.blackenOutside(out, y, toPhoto, [3]float32{black[0][3], black[1][3], black[2][3]})
		}
	})
	return onnx.Tensor{Shape: []int{1, 3, height, width}, Data: data[:3*width*height], ChannelsLast: true}
}

// blackenOutside works in from both ends of the row, as the photo covers one stretch of it.
func (p *Photo) blackenOutside(row []float32, y int, toPhoto affine, black [3]float32) {
	outside := func(x int) bool {
		at := toPhoto.apply(Point{float64(x) + 0.5, float64(y) + 0.5})
		return at.X < 0 || at.Y < 0 || at.X > float64(p.Width) || at.Y > float64(p.Height)
	}
	left := 0
	for ; left < len(row)/3 && outside(left); left++ {
		*(*[3]float32)(row[3*left:]) = black
	}
	for right := len(row)/3 - 1; right > left && outside(right); right-- {
		*(*[3]float32)(row[3*right:]) = black
	}
}

func (c *colours) apply(dst, first, second, third []float32) {
	for x, a := range first {
		b, d, out := second[x], third[x], dst[3*x:][:3]
		out[0] = c[0][0]*a + c[0][1]*b + (c[0][2]*d + c[0][3])
		out[1] = c[1][0]*a + c[1][1]*b + (c[1][2]*d + c[1][3])
		out[2] = c[2][0]*a + c[2][1]*b + (c[2][2]*d + c[2][3])
	}
}
