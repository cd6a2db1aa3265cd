package link

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/hoptrail/hoptrail/internal/flat"
	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/hmn"
	"github.com/hoptrail/hoptrail/internal/nn"
	"github.com/hoptrail/hoptrail/internal/store"
)

type memoryMeta struct {
	Start     string      `json:"start"`
	Entities  int         `json:"entities"`
	Relations int         `json:"relations"`
	Width     int         `json:"width"`
	Network   *hmn.Config `json:"network,omitempty"`
	Trust     float32     `json:"trust,omitempty"`
	// Witnesses are some of the facts that the memory learned, by its own numbers.
	Witnesses [][3]int32 `json:"witnesses"`
}

// These tensors hold bits, not numbers: JSON would be slow for a million ids, and would alter any that is not UTF-8.
const (
	memoryEntityIDs   = "memory.entity_ids"   // each id as a uvarint length and its bytes
	memoryRelationIDs = "memory.relation_ids" // the same
	memorySlots       = "memory.slots"        // int32 entity and step
)

func memoryPool(i int) string { return fmt.Sprint("memory.layer", i+2, ".pool") }

func memoryIDs(g *graph.Graph) (entities, relations []float32) {
	pack := func(n int, id func(int32) string) []float32 {
		var text []byte
		for i := range int32(n) {
			id := id(i)
			text = append(binary.AppendUvarint(text, uint64(len(id))), id...)
		}
		packed := make([]float32, (len(text)+3)/4)
		copy(flat.Bytes(packed), text)
		return packed
	}
	return pack(g.NumEntities(), g.ID), pack(g.NumRelations(), g.RelationID)
}

// Store returns what LoadMemory needs. The memory must come from TrainMemory.
func (m *Memory) Store() (json.RawMessage, []store.Tensor) {
	const witnesses = 512
	g := m.network.View.Graph
	info := memoryMeta{Start: m.embedding.Kind, Entities: g.NumEntities(), Relations: g.NumRelations(), Width: m.embedding.Entities.Cols}
	seen := 0
	for f := range g.Facts() {
		if seen++; seen*witnesses > len(info.Witnesses)*g.NumFacts() {
			info.Witnesses = append(info.Witnesses, [3]int32{f.Head, f.Relation, f.Tail})
		}
	}
	tensors := m.params.Tensors()
	add := func(name string, data []float32, shape ...int) {
		tensors = append(tensors, store.Tensor{Name: name, Shape: shape, Data: data})
	}
	entities, relations := memoryIDs(g)
	add(memoryEntityIDs, entities, len(entities))
	add(memoryRelationIDs, relations, len(relations))
	if m.network.Network != nil {
		h := m.network.Hierarchy
		info.Network, info.Trust = &m.network.Config, m.network.Trust
		tensors = append(tensors, m.networkParams.Tensors()...)
		slots := make([]int32, 0, 2*len(h.Slots))
		for _, slot := range h.Slots {
			slots = append(slots, slot[:]...)
		}
		add(memorySlots, flat.View[float32](flat.Bytes(slots)), len(h.Slots), 2)
		for i, pool := range h.Pools {
			add(memoryPool(i), pool.Data, pool.Rows, pool.Cols)
		}
	}
	encoded, _ := json.Marshal(info) // it holds nothing that JSON lacks
	return encoded, tensors
}

var errMemoryParts = errors.New("the parts of the model's memory do not fit together: train the model again")

// LoadMemory binds a stored memory to g by the ids of entities and relations. It ignores tensors that are not its own.
func LoadMemory(g *graph.Graph, encoded json.RawMessage, tensors []store.Tensor) (*Memory, error) {
	var info memoryMeta
	if err := json.Unmarshal(encoded, &info); err != nil || !info.sound() {
		return nil, errMemoryParts
	}
	tensor := func(name string) store.Tensor {
		if i := slices.IndexFunc(tensors, func(t store.Tensor) bool { return t.Name == name }); i >= 0 {
			return tensors[i]
		}
		return store.Tensor{}
	}
	m := &Memory{params: nn.StoredParams(tensors)}
	m.embedding = hmn.NewEmbedding(m.params, info.Start, info.Entities, 2*info.Relations, info.Width)
	if info.Network != nil && m.params.Err() == nil {
		slots := flat.View[int32](flat.Bytes(tensor(memorySlots).Data))
		h := &hmn.Hierarchy{Slots: make([]hmn.Slot, len(slots)/2)}
		for i := range h.Slots {
			h.Slots[i] = hmn.Slot(slots[2*i:])
		}
		for i := range len(info.Network.Widths) - 1 {
			if pool := tensor(memoryPool(i)); len(pool.Shape) == 2 {
				h.Pools = append(h.Pools, &nn.Tensor{Rows: pool.Shape[0], Cols: pool.Shape[1], Data: pool.Data})
			}
		}
		m.network = hmn.Memory{Network: hmn.New(m.params, m.embedding, *info.Network), Hierarchy: h}
		m.network.Trust = info.Trust
	}
	if m.params.Err() != nil || info.Network != nil && !m.network.Fits(m.network.Hierarchy) {
		return nil, errMemoryParts
	}
	entities, entitiesOK := memoryNumbering(tensor(memoryEntityIDs).Data, info.Entities, g.NumEntities(), g.Lookup)
	relations, relationsOK := memoryNumbering(tensor(memoryRelationIDs).Data, info.Relations, g.NumRelations(), g.LookupRelation)
	if !entitiesOK || !relationsOK {
		return nil, errMemoryParts
	}
	if info.contradicted(g, entities, relations) {
		entities = memoryStrangers(info.Entities, g.NumEntities())
	}
	m.network.View = hmn.View{Graph: g, Entities: entities, Steps: hmn.Numbering{RowOf: memorySteps(relations.RowOf), NumberOf: memorySteps(relations.NumberOf)}}
	m.freeze()
	return m, nil
}

func (info memoryMeta) sound() bool {
	const mostHops = 16
	for _, w := range info.Witnesses {
		if min(w[0], w[1], w[2]) < 0 || int(max(w[0], w[2])) >= info.Entities || int(w[1]) >= info.Relations {
			return false
		}
	}
	if c := info.Network; c != nil {
		if len(c.Widths) == 0 || min(slices.Min(c.Widths), c.State, c.StepWidth, c.Hops, c.UpperHops) < 1 || max(c.Hops, c.UpperHops) > mostHops {
			return false
		}
	}
	return info.Start != "" && MemoryOptions{Start: info.Start}.Check() == nil && min(info.Entities, info.Relations, info.Width) > 0 && info.Width%2 == 0
}

// contradicted reports that g uses the same ids for other things, as two graphs with running numbers do: it has
// the entities of the witnesses, and hardly any of their facts.
func (info memoryMeta) contradicted(g *graph.Graph, entities, relations hmn.Numbering) bool {
	var named, held int
	for _, w := range info.Witnesses {
		f := graph.Fact{Head: entities.NumberOf[w[0]], Relation: relations.NumberOf[w[1]], Tail: entities.NumberOf[w[2]]}
		if min(f.Head, f.Relation, f.Tail) >= 0 {
			if named++; g.Has(f) {
				held++
			}
		}
	}
	return 4*held <= named
}

func memoryStrangers(rows, numbers int) hmn.Numbering {
	return hmn.Numbering{RowOf: slices.Repeat([]int32{-1}, numbers), NumberOf: slices.Repeat([]int32{-1}, rows)}
}

func memoryNumbering(ids []float32, rows, numbers int, lookup func(string) (int32, bool)) (hmn.Numbering, bool) {
	n, text := memoryStrangers(rows, numbers), flat.Bytes(ids)
	for row := range int32(rows) {
		length, used := binary.Uvarint(text)
		if used <= 0 || length > uint64(len(text)-used) {
			return n, false
		}
		if number, found := lookup(flat.String(text[used:][:length])); found {
			n.RowOf[number], n.NumberOf[row] = row, number
		}
		text = text[used+int(length):]
	}
	return n, true
}

// memorySteps turns a table of relations into one of steps.
func memorySteps(relations []int32) (steps []int32) {
	for _, r := range relations {
		steps = append(steps, max(2*r, -1), 2*r+1)
	}
	return steps
}
