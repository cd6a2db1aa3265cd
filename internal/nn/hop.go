package nn

import (
	"math"
	"slices"

	"github.com/hoptrail/hoptrail/internal/kernel"
)

// Edge and Receiver describe messages; see package kernel.
type (
	Edge     = kernel.Edge
	Receiver = kernel.Receiver
)

// Messages lists who hears what in one hop.
type Messages struct {
	Receivers []Receiver
	Edges     []Edge
}

// HopWeights says how messages become states. With sum and peak taken over a receiver's messages,
// its new state is
//
//	own + Gain ⊙ relu(rmsnorm([sum, peak, own]·Mix + Bias))
//
// or, where Mix is nil, peak + Gain ⊙ rmsnorm(sum).
type HopWeights struct {
	Table           *Tensor // one row for each Edge.Step
	Mix, Bias, Gain *Tensor
}

// Hop is one round of messages.
type Hop struct {
	// First is the row of the first receiver's new state; the others follow.
	First int32

	flow     *Flow
	messages Messages
	weights  HopWeights
	carriers []Receiver // those that the last backward pass went through
	indices  []int32    // their indices among the receivers
	salience []float32  // of their edges, in turn
	starts   []int32    // where each one's edges start in salience
}

// tileRows inboxes, their products and the weights fit in the first-level cache.
const tileRows = 48

type hopOperator struct{ *Hop }

// Pass makes a new state for each receiver. The messages must stay unchanged until the next Reset.
func (f *Flow) Pass(m Messages, w HopWeights) *Hop {
	if f.used == len(f.hops) {
		f.hops = append(f.hops, &Hop{flow: f})
	}
	h := f.hops[f.used]
	f.used++
	h.First, h.messages, h.weights, h.indices = f.extend(len(m.Receivers)), m, w, h.indices[:0]
	out := f.states[int(h.First)*StateWidth:]
	for receivers := range slices.Chunk(m.Receivers, tileRows) {
		_, base, z := h.listen(receivers)
		kernel.Settle(out, base, z, w.Gain.Data, h.floor())
		out = out[len(receivers)*StateWidth:]
	}
	Record(f.tape, f.effect(), hopOperator{h})
	return h
}

func (h *Hop) floor() float32 {
	if h.weights.Mix == nil {
		return -StateWidth // below any normalised value
	}
	return 0
}

// listen fills the inboxes of a tile of receivers, and returns the two operands of kernel.Settle.
func (h *Hop) listen(receivers []Receiver) (inbox, base, z kernel.Matrix) {
	n, tile := len(receivers), &h.flow.tile
	inbox = kernel.Dense(n, kernel.InboxWidth, tile.inbox)
	kernel.Collect(inbox.Data, h.flow.states, h.weights.Table.Data, receivers, h.messages.Edges)
	if h.weights.Mix == nil {
		return inbox, inbox.Block(0, kernel.InboxPeak, n, StateWidth), inbox.Block(0, kernel.InboxSum, n, StateWidth)
	}
	z = kernel.Dense(n, StateWidth, tile.z)
	kernel.Float32.MatMulBias(z, inbox, h.weights.Mix.Matrix(), h.weights.Bias.Data)
	return inbox, inbox.Block(0, kernel.InboxOwn, n, StateWidth), z
}

// tile is the scratch space for tileRows receivers.
type tile struct{ inbox, dInbox, z, dz []float32 }

func newTile() tile {
	const wide, narrow = tileRows * kernel.InboxWidth, tileRows * StateWidth
	return tile{kernel.Aligned(wide), kernel.Aligned(wide), kernel.Aligned(narrow), kernel.Aligned(narrow)}
}

func (op *hopOperator) Backward(*Tape, *Tensor, *Tensor) { op.backward() }

func (h *Hop) backward() {
	f, t, w := h.flow, h.flow.tape, h.weights
	dy := h.chooseCarriers()
	var mixT kernel.Matrix
	if w.Mix != nil {
		mixT = t.New(StateWidth, kernel.InboxWidth).Matrix()
		kernel.Transpose(mixT, w.Mix.Matrix())
	}
	salience := h.salience
	for receivers := range slices.Chunk(h.carriers, tileRows) {
		inbox, dInbox := h.inboxGrad(receivers, t.Wrap(len(receivers), StateWidth, dy), mixT)
		kernel.CollectGrad(f.grads, t.Grad(w.Table).Data, salience, dInbox.Data, inbox.Data, f.states, w.Table.Data, receivers, h.messages.Edges)
		for _, r := range receivers {
			f.live[r.Own] = true
			for _, e := range h.messages.Edges[r.First:][:r.Count] {
				f.live[e.From] = true
			}
			salience = salience[r.Count:]
		}
		dy = dy[len(receivers)*StateWidth:]
	}
}

// chooseCarriers draws the receivers that the gradient goes through, and returns it for each of them.
func (h *Hop) chooseCarriers() []float32 {
	const edgesPerReceiver = 32 // that cost as much as the receiver itself
	f, all := h.flow, h.messages.Receivers
	live, sizes := f.tape.Ints(len(all))[:0], f.tape.Floats(len(all))[:0]
	for i, isLive := range f.live[h.First:][:len(all)] {
		if isLive {
			g, cost := f.grad(h.First+int32(i)), 1+float32(all[i].Count)/edgesPerReceiver
			live, sizes = append(live, int32(i)), append(sizes, float32(math.Sqrt(float64(kernel.Dot(g, g)/cost))))
		}
	}
	drawn, edges := f.draw(sizes), 0
	dy := f.tape.New(len(drawn), StateWidth)
	h.carriers, h.indices, h.starts = h.carriers[:0], h.indices[:0], h.starts[:0]
	for k, i := range drawn {
		kernel.Scale(dy.Row(k), sizes[i], f.grad(h.First+live[i]))
		h.carriers, h.indices = append(h.carriers, all[live[i]]), append(h.indices, live[i])
		h.starts = append(h.starts, int32(edges))
		edges += int(all[live[i]].Count)
	}
	h.salience = slices.Grow(h.salience[:0], edges)[:edges]
	f.dropGrads(int(h.First), int(h.First)+len(all))
	return dy.Data
}

// inboxGrad fills a tile's inboxes again, and carries the gradient dy of its new states back to them.
func (h *Hop) inboxGrad(receivers []Receiver, dy *Tensor, mixT kernel.Matrix) (inbox, dInbox kernel.Matrix) {
	t, w, n := h.flow.tape, h.weights, len(receivers)
	inbox, _, z := h.listen(receivers)
	dInbox = kernel.Dense(n, kernel.InboxWidth, h.flow.tile.dInbox)
	base := kernel.InboxOwn
	if w.Mix == nil {
		base = kernel.InboxPeak
		clear(dInbox.Data)
		kernel.SettleGrad(dInbox.Data[kernel.InboxSum:], t.Grad(w.Gain).Data, dy.Data, z, w.Gain.Data, h.floor())
	} else {
		dz := t.Wrap(n, StateWidth, h.flow.tile.dz)
		kernel.SettleGrad(dz.Data, t.Grad(w.Gain).Data, dy.Data, z, w.Gain.Data, h.floor())
		kernel.MatMul(dInbox, dz.Matrix(), mixT)
		if t.training {
			t.addProductGrad(w.Mix, inbox.T(), dz.Matrix())
			addRows(t.Grad(w.Bias).Data, dz)
		}
	}
	for i := range n {
		d := dInbox.Row(i)[base:][:StateWidth]
		kernel.Add(d, d, dy.Row(i))
	}
	return inbox, dInbox
}

// Salience returns, for each edge of a receiver, its message times the gradient there in the last
// backward pass. It is nil if that pass did not go through the receiver.
func (h *Hop) Salience(receiver int32) []float32 {
	k, ok := slices.BinarySearch(h.indices, receiver)
	if !ok {
		return nil
	}
	return h.salience[h.starts[k]:][:h.carriers[k].Count]
}
