package nn

import "github.com/hoptrail/hoptrail/internal/kernel"

// arena hands out slices of one block. When the block runs out it starts a larger one, so after a few resets a
// single block holds a whole step.
type arena[T any] struct {
	block  []T
	used   int
	create func(n int) []T // optional
	// most, if set, bounds the growth of an arena that is never reset.
	most int
}

func (a *arena[T]) take(n int) []T {
	if a.block == nil || a.used+n > len(a.block) {
		grown := len(a.block) * 3 / 2
		if a.most > 0 {
			grown = min(grown, a.most)
		}
		size := max(n, grown, 64) + 15
		if a.create != nil {
			a.block = a.create(size)
		} else {
			a.block = make([]T, size)
		}
		a.used = 0
	}
	a.used += n
	return a.block[a.used-n : a.used : a.used]
}

func (a *arena[T]) reset() { a.used = 0 }

// slab hands out lasting arrays of zeros, each aligned to a cache line. Side by side, small ones get huge pages too.
type slab struct{ arena[float32] }

func (s *slab) zeros(n int) []float32 {
	s.create, s.most = kernel.Aligned, 1<<22
	return s.take((n + 15) &^ 15)[:n:n]
}
