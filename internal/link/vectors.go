package link

import "github.com/hoptrail/hoptrail/internal/graph"

// HasVectors reports whether the model has weights for entities. The walker alone has none.
func (m *Model) HasVectors() bool { return m.memory != nil }

// Vector returns the memory's embedding of e, which must not be changed, or nil if it has none.
func (m *Model) Vector(e graph.Entity) []float32 {
	if m.memory == nil || !m.memory.Knows(e) {
		return nil
	}
	return m.memory.embedding.Entities.Row(int(m.memory.network.View.Entities.RowOf[e]))
}
