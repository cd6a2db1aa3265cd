package hmn

import "github.com/hoptrail/hoptrail/internal/nn"

// list holds some items for each query.
type list[T any] struct {
	nn.Segments
	items []T
}

func newList[T any]() list[T] { return list[T]{Segments: nn.Segments{0}} }

// close ends a query's items.
func (l *list[T]) close() { l.Segments = append(l.Segments, len(l.items)) }

func (l list[T]) of(query int) []T { return l.items[l.Segments[query]:l.Segments[query+1]] }

// best keeps each query's k items with the highest scores.
func (l list[T]) best(scores []float32, k int) list[T] {
	kept, top := newList[T](), newShortlist[T](k)
	kept.items = make([]T, 0, min(len(l.items), k*l.Len()))
	for query := range l.Len() {
		for i := l.Segments[query]; i < l.Segments[query+1]; i++ {
			top.offer(l.items[i], scores[i])
		}
		kept.items = append(kept.items, top.take()...)
		kept.close()
	}
	return kept
}

// shortlist keeps the best few of the items that it is offered, in order.
type shortlist[T any] struct {
	items  []T
	scores []float32
}

func newShortlist[T any](k int) *shortlist[T] {
	return &shortlist[T]{make([]T, 0, k), make([]float32, 0, k)}
}

func (s *shortlist[T]) wants(score float32) bool {
	return len(s.scores) < cap(s.scores) || score > s.scores[len(s.scores)-1]
}

func (s *shortlist[T]) offer(item T, score float32) {
	if !s.wants(score) {
		return
	}
	i := min(len(s.items), cap(s.items)-1)
	s.items, s.scores = s.items[:i+1], s.scores[:i+1]
	for ; i > 0 && s.scores[i-1] < score; i-- {
		s.items[i], s.scores[i] = s.items[i-1], s.scores[i-1]
	}
	s.items[i], s.scores[i] = item, score
}

// take empties the shortlist. The items are valid until the next offer.
func (s *shortlist[T]) take() []T {
	items := s.items
	s.items, s.scores = s.items[:0], s.scores[:0]
	return items
}
