package kernel

import "testing"

func TestPickedKernels(t *testing.T) {
	type kernel func(a, b, c []float32, rows []int32, stride int)
	list := func(n int) []int32 { return []int32{2, 0, 0, 1, 2, 1, 1, 0, 2, 2}[:min(n%11, 3*n)] }
	eachLevel(t, func(t *testing.T) {
		// vector says which argument's length is the width.
		check := func(name string, vector int, fast, plain kernel) {
			call := func(k kernel) func(int, [][]float32) float32 {
				return func(n int, x [][]float32) float32 {
					x[vector] = x[vector][:n-n/7]
					k(x[0], x[1], x[2], list(n), n)
					return 0
				}
			}
			agree(t, name, 3, call(fast), call(plain))
		}
		check("pickedDots", 1, pickedDots, pickedDotsGo)
		check("pickedSum", 0, pickedSum, pickedSumGo)
		check("pickedAxpy", 2, pickedAxpy, pickedAxpyGo)
	})
}
