package link

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/hoptrail/hoptrail/internal/hmn"
	"github.com/hoptrail/hoptrail/internal/nn"
)

// MemoryOptions chooses the memory's preset and its ablations. The zero value is the default preset, whole.
type MemoryOptions struct {
	// Paper selects the paper's sizes and its TransE start.
	Paper bool
	// Flat leaves out the layers of clusters, so that every query scans the base layer.
	Flat bool
	// Independent keeps each hop from building on the one before.
	Independent bool
	// TiedKeys addresses slots by their values.
	TiedKeys bool
	// Layers is from 2 to 4; 0 means 3.
	Layers int
	// Start is the embedding model: "transe", "rotate" or "complex". StartOnly scores by it alone.
	Start     string
	StartOnly bool
}

// Check reports options that are out of range, or that contradict each other.
func (o MemoryOptions) Check() error {
	switch {
	case !slices.Contains([]string{"", hmn.TransE, hmn.RotatE, hmn.ComplEx}, o.Start):
		return fmt.Errorf("unknown embedding model %q: use %s, %s or %s", o.Start, hmn.TransE, hmn.RotatE, hmn.ComplEx)
	case o.Layers != 0 && (o.Layers < 2 || o.Layers > 4):
		return fmt.Errorf("a memory has 2 to 4 layers, not %d; a flat memory has one", o.Layers)
	case o.Flat && o.Layers != 0:
		return errors.New("a flat memory has one layer: leave the number of layers out")
	case o.StartOnly && (o.Flat || o.Independent || o.TiedKeys || o.Layers != 0):
		return errors.New("an embedding model alone has no memory layers to change: leave their options out")
	}
	return nil
}

// memoryRecipe is all that a preset decides.
type memoryRecipe struct {
	Start   string
	Width   int
	Network hmn.Config
	// NetworkShare is the network's part of the time; the embedding model has the rest.
	NetworkShare     float64
	StartOptimizer   nn.Adam
	NetworkOptimizer nn.Adam
	// EmbeddingRate multiplies the network's learning rate for the embedding model's weights.
	EmbeddingRate      float32
	N3, StartDropout   float32
	Losses             hmn.Losses
	Margin, RankWeight float32
}

func k32(name string, v float64) float32 { return float32(hmn.Knob(name, v)) }
func kint(name string, v int) int        { return int(hmn.Knob(name, float64(v))) }

func (o MemoryOptions) recipe(entities int) memoryRecipe {
	r := memoryRecipe{
		Start: cmp.Or(o.Start, hmn.ComplEx), Width: 256, NetworkShare: 0.25,
		Network:          hmn.Config{Widths: []int{64, 64, 64, 64}, State: 64, StepWidth: 32, Hops: 2, UpperHops: 1, Dropout: 0.1},
		StartOptimizer:   nn.Adam{Rate: hmn.Knob("LR", 0.2), Adagrad: hmn.Knob("ADAGRAD", 1) > 0, Beta1: hmn.Knob("B1", 0.9), Beta2: hmn.Knob("B2", 0.999)},
		NetworkOptimizer: nn.Adam{Rate: hmn.Knob("NLR", 1e-3)},
		EmbeddingRate:    k32("ERATE", 3), N3: k32("N3", 0.05), StartDropout: k32("SDROP", 0),
		Losses: hmn.Losses{Entropy: k32("ENT", 0.002), LayerUse: k32("USE", 0.01), Structure: k32("STRUCT", 0.01)},
		Margin: 1, RankWeight: k32("RANK", 0.1),
	}
	if o.Paper {
		r.Start, r.Width, r.NetworkShare = cmp.Or(o.Start, hmn.TransE), 200, 0.75
		r.Network = hmn.Config{Widths: []int{512, 256, 128, 64}, State: 256, StepWidth: 200, Hops: 2, UpperHops: 2, Dropout: 0.3}
	}
	r.Width = kint("W", r.Width)
	r.Network.Dropout = k32("DROP", float64(r.Network.Dropout))
	r.Network.State = kint("STATE", r.Network.State)
	r.Network.Hops = kint("HOPS", r.Network.Hops)
	r.Network.UpperHops = kint("UHOPS", r.Network.UpperHops)
	r.Network.Widths[0] = kint("W0", r.Network.Widths[0])
	// Training holds about eight copies of the entities' weights.
	const mostWeights = 1 << 26
	r.Width = min(r.Width, max(mostWeights/entities&^15, 16))
	r.Network.Widths = r.Network.Widths[:cmp.Or(o.Layers, 3)]
	if o.Flat {
		r.Network.Widths = r.Network.Widths[:1]
	}
	if o.StartOnly {
		r.NetworkShare = 0
	}
	r.Network.Independent, r.Network.TiedKeys = o.Independent, o.TiedKeys
	return r
}
