package walk

// picker chooses the best items that fit a budget, in linear time. It sorts scores into bins, so
// items within 1/binsPerUnit of the last one chosen are taken in their given order.
type picker struct {
	bins   []uint16
	chosen []int32
}

const (
	numBins     = 1024
	binsPerUnit = 32
)

// pick returns the indices of the best scores, in order of index, whose costs add up to at most
// budget. With nil costs each item costs 1. The result holds until the next call.
func (p *picker) pick(scores []float32, costs []int32, budget int32) []int32 {
	p.bins, p.chosen = resize(p.bins, len(scores)), resize(p.chosen, len(scores))
	if len(scores) == 0 {
		return p.chosen
	}
	best := scores[0]
	for _, s := range scores {
		if s > best {
			best = s
		}
	}
	cost := func(i int) int32 {
		if costs == nil {
			return 1
		}
		return costs[i]
	}
	var spent [numBins]int64
	for i, s := range scores {
		bin := min(uint64(int64((best-s)*binsPerUnit)), numBins-1)
		p.bins[i] = uint16(bin)
		spent[bin] += int64(cost(i))
	}
	var last uint16
	for ; last < numBins && spent[last] <= int64(budget); last++ {
		budget -= int32(spent[last])
	}
	n := 0
	for i, bin := range p.bins {
		p.chosen[n] = int32(i)
		n += int((uint32(bin) - uint32(last)) >> 31)
		if bin == last && cost(i) <= budget {
			budget -= cost(i)
			n++
		}
	}
	return p.chosen[:n]
}

// resize returns s with length n and unspecified contents, reusing its memory where it can.
func resize[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n, n+n/4)
	}
	return s[:n]
}
