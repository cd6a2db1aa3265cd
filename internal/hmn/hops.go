package hmn

import (
	"fmt"

	"github.com/hoptrail/hoptrail/internal/nn"
)

// Hops is progressive attention over one memory: u ← norm(u + o + A·q), where o is what u reads there.
type Hops struct {
	// Independent has every hop read with the first state, so that no hop builds on another.
	Independent bool
	// Dropout applies to attention weights and to what is read.
	Dropout float32

	query nn.Linear
	norms []nn.LayerNorm
}

// NewHops returns count hops for states of the given width.
func NewHops(ps *nn.Params, name string, width, count int) Hops {
	h := Hops{query: nn.NewLinear(ps, name+".query", width, width)}
	for hop := range count {
		h.norms = append(h.norms, nn.NewLayerNorm(ps, fmt.Sprintf("%s.norm%d", name, hop), width))
	}
	return h
}

// Forward returns the state after all hops. read returns what a state finds in the memory, usually through Attend.
func (h Hops) Forward(t *nn.Tape, state, query *nn.Tensor, read func(state *nn.Tensor) *nn.Tensor) *nn.Tensor {
	first, reader, reminder := state, state, h.query.Forward(t, query)
	for _, norm := range h.norms {
		state = norm.Forward(t, t.Add(t.Add(state, t.Dropout(read(reader), h.Dropout)), reminder))
		if reader = state; h.Independent {
			reader = norm.Forward(t, t.Add(first, reminder))
		}
	}
	return state
}

// Attend addresses the slots by their keys, and reads their values.
func (h Hops) Attend(t *nn.Tape, probes *nn.Tensor, slots nn.Slots) (attention, read *nn.Tensor) {
	attention = slots.Address(t, probes, h.Dropout)
	return attention, slots.Read(t, attention)
}
