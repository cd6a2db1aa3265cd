package onnx

import (
	"slices"
	"sync"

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
	slopes     []float32 // for a whole row
}

// batch describes a band to the kernels.
type batch struct {
	runs []kernel.Run
	taps []int
	rows []int // where the rows of the current window start
}

var batches = sync.Pool{New: func() any { return new(batch) }}

// columns is a stretch of output pixels whose windows are cut alike by the image's sides.
type columns struct {
	first, count    int
	start, from, to int // as window.inside gives them for the first pixel
	together        int // positions of the window that one tap covers
}

func (c *chain) run(w *workspace, in []*Tensor) *Tensor {
	shape := in[0].Shape
	require((len(shape) == 2 || len(shape) == 4) && shape[0] == 1, "it takes one image or row, not shape %v", shape)
	full := append(slices.Clone(shape), 1, 1)
	stages, work := c.stages(rows{w.arranged(in[0], shape, true), full[2], full[3], full[1], full[2]}, len(shape))
	last := &stages[len(stages)-1].out
	out := w.tensor([]int{1, last.channels, last.height, last.width}[:len(shape)], true)
	last.data, last.kept = out.Data, last.height

	mark := len(w.lent)
	shares := make([][]stage, max(1, min(w.team.size, last.height/minShareRows, work/minShareWork)))
	for i := range shares {
		shares[i] = slices.Clone(stages)
		link(w, shares[i], i*last.height/len(shares))
	}
	w.team.run(len(shares), func(i int) {
		b := batches.Get().(*batch)
		defer batches.Put(b)
		shares[i][len(stages)-1].produce(b, (i+1)*last.height/len(shares))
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
	for x := 0; x < s.out.width; x += s.columns[len(s.columns)-1].count {
		c := columns{first: x, count: 1, together: 1}
		c.start, c.from, c.to = s.x.inside(x, s.in.width)
		if c.to-c.from == s.x.size {
			c.count = min(s.out.width-x, (s.in.width-s.x.span()-c.start)/s.x.stride+1)
		}
		dense := len(s.filters) == 1 && s.x.dilation == 1
		sliding := s.depthwise() && c.to-c.from == 3 && s.x.dilation == s.x.stride
		if dense || sliding {
			c.together = c.to - c.from
		}
		s.columns = append(s.columns, c)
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
func (s *stage) produce(b *batch, end int) {
	for s.next < end {
		to := min(end, s.next+s.band)
		if s.source != nil {
			s.source.produce(b, min(s.in.height, (to-1)*s.y.stride-s.y.before+s.y.span()))
		}
		b.runs, b.taps = b.runs[:0], b.taps[:0]
		for y := s.next; y < to; y++ {
			s.addRuns(b, y)
		}
		s.compute(b.runs)
		for y := s.next; y < to && s.slope != nil; y++ {
			row := s.out.data[s.out.start(y):][:len(s.slopes)]
			kernel.PRelu(row, row, s.slopes)
		}
		s.next = to
	}
}

// addRuns adds an output row to the batch.
func (s *stage) addRuns(b *batch, y int) {
	top, from, to := s.y.inside(y, s.in.height)
	b.rows = b.rows[:0]
	for ky := from; ky < to; ky++ {
		b.rows = append(b.rows, s.in.start(top+ky*s.y.dilation))
	}
	dst := s.out.start(y)
	for _, c := range s.columns {
		mark := len(b.taps)
		for i, row := range b.rows {
			for kx := c.from; kx < c.to; kx += c.together {
				b.taps = append(b.taps, row+(c.start+kx*s.x.dilation)*s.in.channels, ((from+i)*s.x.size+kx)*s.depth)
			}
		}
		if at := dst + c.first*s.out.channels; s.continues(b.runs, at, b.taps[mark]) {
			b.runs[len(b.runs)-1].Pixels += c.count
		} else {
			b.runs = append(b.runs, kernel.Run{Dst: at, Pixels: c.count, Taps: b.taps[mark:], Depth: c.together * s.depth})
		}
	}
}

// continues reports whether a row of a one-point layer adjoins the last run. Long runs fill the kernels' tiles better.
func (s *stage) continues(runs []kernel.Run, dst, src int) bool {
	if len(runs) == 0 || s.y.size*s.x.size > 1 {
		return false
	}
	last := &runs[len(runs)-1]
	return dst == last.Dst+last.Pixels*s.out.channels && src == last.Taps[0]+last.Pixels*s.x.stride*s.in.channels
}

func (s *stage) compute(runs []kernel.Run) {
	step := s.x.stride * s.in.channels
	switch {
	case s.pools():
		kernel.MaxPool(s.out.data, s.in.data, runs, s.in.channels, step)
	case s.depthwise():
		kernel.Depthwise(s.out.data, s.in.data, s.weights, s.bias, runs, step, s.low, s.high)
	}
	for group, filter := range s.filters {
		filter.Convolve(s.out.data[group*s.outputs/s.groups:], s.in.data[group*s.inputs/s.groups:], runs, s.outputs, step)
	}
}
