package nn

// arena hands out slices of one block. When the block runs out it starts a larger one, so after a few resets a
// single block holds a whole step.
type arena[T any] struct {
	block  []T
	used   int
	create func(n int) []T // optional
}

func (a *arena[T]) take(n int) []T {
	if a.block == nil || a.used+n > len(a.block) {
		size := max(n, len(a.block)*3/2, 64) + 15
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
