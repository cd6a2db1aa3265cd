package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	const group = "conv"
	define(group, "convolve", "(dst, src, weights, bias []float32, taps []int, pixels, n, depth, dstStep, srcStep int, low, high float32)", convolve)
	const depthwiseSignature = "(dst, src, weights, bias []float32, taps []int, pixels, channels, srcStep int, low, high float32)"
	define(group, "depthwise", depthwiseSignature, func(a *asm) { depthwise(a, 1) })
	define(group, "depthwise3", depthwiseSignature, func(a *asm) { depthwise(a, 3) })
	define(group, "maxPool", "(dst, src []float32, taps []int, pixels, channels, srcStep int)", maxPool)
	define(group, "prelu", "(dst, x, slope []float32)", func(a *asm) {
		zero := a.zero()
		a.elementwise(func(x ...op) vec { return a.fma(a.min(x[0], zero), x[1], a.max(x[0], zero)) }, "x", "slope")
	})
}

// pixelRun holds the registers that walk along a run of pixels.
type pixelRun struct {
	*asm
	dst, src, srcStep, pixels reg.Register
}

func (a *asm) pixelRun() pixelRun {
	return pixelRun{a, a.base("dst"), a.base("src"), a.bytes("srcStep"), a.integer("pixels")}
}

// tiles covers the run with tiles of the given sizes, the largest first.
func (r pixelRun) tiles(tile func(size int), sizes ...int) {
	for _, size := range sizes {
		r.while(r.pixels, size, func() {
			tile(size)
			r.advance(r.src, r.srcStep, size)
		})
	}
}

func (r pixelRun) advance(pointer, step reg.Register, times int) {
	distance := r.GP64()
	r.IMUL3Q(operand.U32(times), step, distance)
	r.ADDQ(distance, pointer)
}

// pixelInputs addresses the inputs of a tile's pixels with one register for every three.
type pixelInputs struct {
	thirds []reg.Register
	step   reg.Register
}

func (in pixelInputs) at(pixel int) mem {
	if pixel%3 == 0 {
		return mem{Base: in.thirds[pixel/3]}
	}
	return mem{Base: in.thirds[pixel/3], Index: in.step, Scale: uint8(pixel % 3)}
}

// eachTap emits a loop over the taps. The body gets the tile's inputs, counted from origin, and the tap's row of weights.
func (r pixelRun) eachTap(origin reg.Register, size int, body func(in pixelInputs, row mem)) {
	tap, left, top := r.base("taps"), r.length("taps"), r.label("tap")
	r.place(top)
	in := pixelInputs{make([]reg.Register, (size+2)/3), r.srcStep}
	for i := range in.thirds {
		in.thirds[i] = r.GP64()
		if i == 0 {
			r.MOVQ(mem{Base: tap}, in.thirds[0])
			r.LEAQ(mem{Base: origin, Index: in.thirds[0], Scale: 4}, in.thirds[0])
			continue
		}
		r.LEAQ(mem{Base: in.thirds[i-1], Index: r.srcStep, Scale: 2}, in.thirds[i])
		r.ADDQ(r.srcStep, in.thirds[i])
	}
	body(in, mem{Base: tap, Disp: 8})
	r.ADDQ(operand.U8(16), tap)
	r.SUBQ(operand.U8(2), left)
	r.JNZ(top)
}

func (a *asm) clamp(sums []vec) {
	low, high := a.scalar("low"), a.scalar("high")
	for _, sum := range sums {
		a.VMAXPS(sum, low, sum) // in this order a NaN stays one
	}
	for _, sum := range sums {
		a.VMINPS(sum, high, sum)
	}
}

func convolve(a *asm) {
	r, done := a.pixelRun(), a.label("done")
	for vectors := 1; vectors <= a.lanes/4; vectors++ {
		wider := a.label("wider")
		a.CMPQ(a.integer("n"), operand.U32(vectors*a.lanes))
		a.JG(wider)
		largest := tileRows
		if vectors <= a.lanes/8 {
			largest *= 2
		}
		r.tiles(func(size int) { r.convolveTile(size, vectors) }, largest, 4, 2, 1)
		a.JMP(done)
		a.place(wider)
	}
	a.place(done)
}

func (r pixelRun) convolveTile(size, vectors int) {
	column := func(row reg.Register, j int) mem { return mem{Base: row, Disp: 4 * r.lanes * j} }
	sums, bias := make([]vec, size*vectors), r.base("bias")
	for i := range sums {
		sums[i] = r.clone(column(bias, i%vectors))
	}
	r.eachTap(r.src, size, func(in pixelInputs, row mem) {
		weights, top := r.GP64(), r.label("depth")
		r.IMUL3Q(operand.U32(4*r.lanes*vectors), row, weights)
		r.ADDQ(r.base("weights"), weights)
		depth := r.integer("depth")
		r.place(top)
		right := make([]vec, vectors)
		for j := range right {
			right[j] = r.clone(column(weights, j))
		}
		for i := range size {
			if vectors == 1 && r.wide() {
				r.VFMADD231PS_BCST(in.at(i), right[0], sums[i])
				continue
			}
			x := r.broadcast(in.at(i))
			for j := range right {
				r.VFMADD231PS(right[j], x, sums[i*vectors+j])
			}
		}
		for _, third := range in.thirds {
			r.ADDQ(operand.U8(4), third)
		}
		r.ADDQ(operand.U32(4*r.lanes*vectors), weights)
		r.DECQ(depth)
		r.JNZ(top)
	})
	r.clamp(sums)
	r.storeTile(sums, vectors)
}

// storeTile writes n outputs for each pixel. Masked stores are slow on AVX2, so whole vectors do without.
func (r pixelRun) storeTile(sums []vec, vectors int) {
	step, last := r.bytes("dstStep"), r.integer("n")
	store := func(mask op) {
		for i, sum := range sums {
			to := mem{Base: r.dst, Disp: 4 * r.lanes * (i % vectors)}
			if i%vectors < vectors-1 {
				r.store(to, sum, nil)
				continue
			}
			r.store(to, sum, mask)
			r.ADDQ(step, r.dst)
		}
	}
	partial, done := r.label("partial"), r.label("stored")
	r.SUBQ(operand.U32((vectors-1)*r.lanes), last)
	r.CMPQ(last, operand.U32(r.lanes))
	r.JL(partial)
	store(nil)
	r.JMP(done)
	r.place(partial)
	store(r.firstLanes(last))
	r.place(done)
}

// eachChannel covers the run with tiles, and each tile with vectors of channels. compute returns a vector for each pixel.
func (r pixelRun) eachChannel(compute func(at cursor, origin reg.Register, size int) []vec) {
	r.tiles(func(size int) {
		r.each(r.integer("channels"), 1, func(at cursor) {
			origin, to := r.GP64(), r.GP64()
			r.LEAQ(at.address(r.src), origin)
			results := compute(at, origin, size)
			r.LEAQ(at.address(r.dst), to)
			step := r.bytes("channels")
			for _, result := range results {
				r.store(mem{Base: to}, result, at.mask)
				r.PREFETCHT0(mem{Base: to, Index: step, Scale: 8})
				r.ADDQ(step, to)
			}
		})
		r.advance(r.dst, r.bytes("channels"), size)
	}, 8, 4, 2, 1)
}

// nextInput loads a pixel's vector of channels, and moves on to the next pixel.
func (r pixelRun) nextInput(in pixelInputs, at cursor) vec {
	x := r.load(in.at(0), at.mask)
	r.PREFETCHT0(mem{Base: in.thirds[0], Index: r.srcStep, Scale: 8}) // for the next tile
	r.ADDQ(r.srcStep, in.thirds[0])
	return x
}

// depthwise emits a kernel whose taps each cover width pixels, so that an input is loaded once for as many outputs.
func depthwise(a *asm, width int) {
	r := a.pixelRun()
	r.eachChannel(func(at cursor, origin reg.Register, size int) []vec {
		sums := []vec{at.load(a.base("bias"))}
		for len(sums) < size {
			sums = append(sums, a.clone(sums[0]))
		}
		base, channels := a.base("weights"), a.integer("channels")
		a.LEAQ(at.address(base), base)
		r.eachTap(origin, 1, func(in pixelInputs, row mem) {
			offset, weights := a.GP64(), make([]vec, width)
			a.MOVQ(row, offset)
			a.IMULQ(channels, offset)
			for k := range weights {
				if k > 0 {
					a.ADDQ(channels, offset)
				}
				weights[k] = a.load(mem{Base: base, Index: offset, Scale: 4}, at.mask)
			}
			// Sums go in batches as large as the registers allow, which keeps dependent instructions apart.
			var inputs []vec
			for first, batch := 0, a.lanes*a.lanes/32; first < size; first += batch {
				end := min(size, first+batch)
				for len(inputs) < end+width-1 {
					inputs = append(inputs, r.nextInput(in, at))
				}
				for k, weight := range weights {
					for i := first; i < end; i++ {
						a.VFMADD231PS(inputs[i+k], weight, sums[i])
					}
				}
			}
		})
		a.clamp(sums)
		return sums
	})
}

func maxPool(a *asm) {
	const minusInfinity = 0xff800000
	r := a.pixelRun()
	r.eachChannel(func(at cursor, origin reg.Register, size int) []vec {
		best := make([]vec, size)
		for i := range best {
			best[i] = a.clone(a.bits(minusInfinity))
		}
		r.eachTap(origin, 1, func(in pixelInputs, _ mem) {
			for i := range best {
				a.VMAXPS(r.nextInput(in, at), best[i], best[i])
			}
		})
		return best
	})
}
