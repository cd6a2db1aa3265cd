package link

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/hmn"
)

// MemoryOptions chooses the memory's preset and its ablations. The zero value is the default preset, whole.
type MemoryOptions struct {
	// Paper selects the paper's sizes and its TransE start.
	Paper bool
	// Off leaves the memory out of the default preset.
	Off bool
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
	case o.Off && o != MemoryOptions{Off: true}:
		return errors.New("leaving the memory out goes with the default preset only, and with none of the memory's options")
	case o.Flat && o.Layers != 0:
		return errors.New("a flat memory has one layer: leave the number of layers out")
	case o.StartOnly && (o.Flat || o.Independent || o.TiedKeys || o.Layers != 0):
		return errors.New("an embedding model alone has no memory layers to change: leave their options out")
	}
	return nil
}

// memoryRecipe is all that a preset decides.
type memoryRecipe struct {
	Start         string
	Width         int
	StartRate, N3 float64
	Network       hmn.Config
	// NetworkShare is the network's part of the time; the embedding model has the rest.
	NetworkShare, NetworkRate float64
	// NetworkChunk is how many groups go through at once: few stay in the cache, many share the work on large weights.
	NetworkChunk int
}

func (o MemoryOptions) recipe(g *graph.Graph) memoryRecipe {
	r := memoryRecipe{
		Start: cmp.Or(o.Start, hmn.ComplEx), Width: 256, NetworkShare: 0.25, NetworkRate: 5e-3, NetworkChunk: 4,
		Network: hmn.Config{Widths: []int{64, 64, 64, 64}, State: 64, StepWidth: 32, Hops: 2, UpperHops: 1, Dropout: 0.1},
	}
	if o.Paper {
		r = memoryRecipe{
			Start: cmp.Or(o.Start, hmn.TransE), Width: 200, NetworkShare: 0.7, NetworkRate: 1e-3, NetworkChunk: 32,
			Network: hmn.Config{Widths: []int{512, 256, 128, 64}, State: 256, StepWidth: 200, Hops: 2, UpperHops: 2, Dropout: 0.3},
		}
	}
	const mostWeights = 1 << 26 // training holds about eight copies of the entities' weights
	entities := g.NumEntities()
	r.Width = min(r.Width, max(mostWeights/entities&^15, 16))
	// The sparser a graph, the less it says about each entity, and the more their vectors must be held back.
	density := float64(g.NumFacts()) / float64(entities) / float64(entities)
	r.N3 = min(0.008*math.Pow(density, -0.25), 0.1)
	switch r.Start {
	case hmn.ComplEx:
		r.StartRate = 0.4
	case hmn.TransE:
		r.StartRate = 0.5
	case hmn.RotatE:
		r.StartRate, r.N3 = 0.8, r.N3/2
	}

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
