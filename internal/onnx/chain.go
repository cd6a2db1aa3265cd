package onnx

import (
	"slices"

	"github.com/hoptrail/hoptrail/internal/kernel"
)

const (
	// bandFloats is how much a layer computes before the next one takes over: little enough to stay in the cache.
	bandFloats = 1 << 14
	// A core's share of a chain repeats some of its neighbours' rows, and must outweigh that and the hand-over.
	minShareRows = 3
	minShareWork = 1 << 21
)

// chain is a line of layers, each read by the next alone.
type chain struct{ layers []*layer }

// extend takes in the node that follows the chain, if it can. l is that node's own layer, or nil.
func (c *chain) extend(n *node, in []*Tensor, l *layer) bool {
	if c.layers[len(c.layers)-1].absorb(n, in, l) {
		return true
	}
	if l != nil {
		c.layers = append(c.layers, l)
	}
	return l != nil
}

func (c *chain) pack() {
	for _, l := range c.layers {
		l.pack()
	}
}

// rows holds an image, or its latest rows in a ring.
type rows struct {
	data                    []float32
	height, width, channels int
	kept                    int
}

func (r rows) start(y int) int { return y % r.kept * r.width * r.channels }

// stage is a layer at work on one core's share of an image.
type stage struct {
	*layer
	y, x       window // with their padding settled
	source     *stage // nil for the first
	in, out    rows
	next, band int
	columns    []columns
	runs       []kernel.Run
	taps       []int
	slopes     []float32 // for a whole row
}

// columns is a stretch of output pixels whose windows are cut alike by the image's sides.
type columns struct{ first, count, start, from, to int }

func (c *chain) run(w *workspace, in []*Tensor, threads int) *Tensor {
	shape := in[0].Shape
	require((len(shape) == 2 || len(shape) == 4) && shape[0] == 1, "it takes one image or row, not shape %v", shape)
	full := append(slices.Clone(shape), 1, 1)
	stages, work := c.stages(rows{w.arranged(in[0], shape, true), full[2], full[3], full[1], full[2]}, len(shape))
	last := &stages[len(stages)-1].out
	out := w.tensor([]int{1, last.channels, last.height, last.width}[:len(shape)], true)
	last.data, last.kept = out.Data, last.height

	mark := len(w.lent)
	shares := make([][]stage, max(1, min(threads, last.height/minShareRows, work/minShareWork)))
	for i := range shares {
		shares[i] = slices.Clone(stages)
		link(w, shares[i], i*last.height/len(shares))
	}
	kernel.Parallel(len(shares), len(shares), func(_, i int) {
		shares[i][len(stages)-1].produce((i + 1) * last.height / len(shares))
	})
	w.releaseFrom(mark)
	return out
}

// stages works out each layer's shapes, and counts the multiplications.
func (c *chain) stages(in rows, rank int) (stages []stage, work int) {
	stages = make([]stage, len(c.layers))
	for i, l := range c.layers {
		if l.rank != 0 && l.rank != rank || in.channels == 0 || !l.pools() && l.inputs != in.channels {
			fail("it takes %d channels in %d dimensions, not %d in %d", l.inputs, l.rank, in.channels, rank)
		}
		s := &stages[i]
		s.layer, s.in, s.out.channels = l, in, in.channels
		s.y, s.out.height = l.y.over(in.height)
		s.x, s.out.width = l.x.over(in.width)
		weights := l.y.size * l.x.size * in.channels
		if !l.pools() {
			s.out.channels, weights = l.outputs, weights/l.groups*l.outputs
		}
		size([]int{s.out.height, s.out.width, s.out.channels})
		// Large weights cost more to fetch again than the rows do.
		s.band = max(1, max(bandFloats, weights)/(s.out.width*max(in.channels, s.out.channels)))
		s.cutColumns()
		s.slopes = slices.Repeat(l.slope, s.out.width)
		work += weights * s.out.height * s.out.width
		in = s.out
	}
	return stages, work
}

func (s *stage) cutColumns() {
	for x := range s.out.width {
		start, from, to := s.x.inside(x, s.in.width)
		if n := len(s.columns); n > 0 && s.columns[n-1].from == from && s.columns[n-1].to == to {
			s.columns[n-1].count++
		} else {
			s.columns = append(s.columns, columns{x, 1, start, from, to})
		}
	}
}

// link joins the stages by rings, ready to produce the last one's rows from the given row on.
func link(w *workspace, stages []stage, first int) {
	for i := len(stages) - 1; i > 0; i-- {
		s := &stages[i]
		s.next, s.source = first, &stages[i-1]
		s.in.kept = min(s.in.height, (s.band-1)*s.y.stride+s.y.span())
		s.in.data = w.floats(s.in.kept * s.in.width * s.in.channels)
		s.source.out = s.in
		first = max(0, first*s.y.stride-s.y.before)
	}
	stages[0].next = first
}

// produce computes the rows up to end, a band at a time, each after the rows that it reads.
func (s *stage) produce(end int) {
	for s.next < end {
		to := min(end, s.next+s.band)
		if s.source != nil {
			s.source.produce(min(s.in.height, (to-1)*s.y.stride-s.y.before+s.y.span()))
		}
		s.runs, s.taps = s.runs[:0], s.taps[:0]
		for y := s.next; y < to; y++ {
			s.addRuns(y)
		}
		s.compute()
		for y := s.next; y < to && s.slope != nil; y++ {
			row := s.out.data[s.out.start(y):][:len(s.slopes)]
			kernel.PRelu(row, row, s.slopes)
		}
		s.next = to
	}
}

// addRuns describes an output row to the kernels.
func (s *stage) addRuns(y int) {
	top, from, to := s.y.inside(y, s.in.height)
	depth := 1
	if s.filters != nil {
		depth = s.inputs / s.groups
	}
	for _, c := range s.columns {
		together := 1 // positions of the window that one tap covers
		if len(s.filters) == 1 && s.x.dilation == 1 {
			together = c.to - c.from
		}
		mark := len(s.taps)
		for ky := from; ky < to; ky++ {
			row := s.in.start(top + ky*s.y.dilation)
			for kx := c.from; kx < c.to; kx += together {
				s.taps = append(s.taps, row+(c.start+kx*s.x.dilation)*s.in.channels, (ky*s.x.size+kx)*depth)
			}
		}
		s.addRun(kernel.Run{Dst: s.out.start(y) + c.first*s.out.channels, Pixels: c.count, Taps: s.taps[mark:], Depth: together * depth})
	}
}

// addRun joins the rows of a one-point layer where they adjoin, as long runs fill the kernels' tiles better.
func (s *stage) addRun(r kernel.Run) {
	if len(s.runs) > 0 && s.y.size == 1 && s.x.size == 1 {
		last := &s.runs[len(s.runs)-1]
		if r.Dst == last.Dst+last.Pixels*s.out.channels && r.Taps[0] == last.Taps[0]+last.Pixels*s.x.stride*s.in.channels {
			last.Pixels += r.Pixels
			return
		}
	}
	s.runs = append(s.runs, r)
}

func (s *stage) compute() {
	step := s.x.stride * s.in.channels
	switch {
	case s.pools():
		kernel.MaxPool(s.out.data, s.in.data, s.runs, s.in.channels, step)
	case s.depthwise():
		kernel.Depthwise(s.out.data, s.in.data, s.weights, s.bias, s.runs, step, s.low, s.high)
	}
	for group, filter := range s.filters {
		filter.Convolve(s.out.data[group*s.outputs/s.groups:], s.in.data[group*s.inputs/s.groups:], s.runs, s.outputs, step)
	}
}
