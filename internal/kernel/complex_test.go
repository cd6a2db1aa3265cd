package kernel

import "testing"

func TestComplexKernels(t *testing.T) {
	eachLevel(t, func(t *testing.T) {
		for _, sign := range []float32{1, -1} {
			multiply := func(kernel func(dst, x, y []float32, sign float32)) func(int, [][]float32) float32 {
				return func(n int, x [][]float32) float32 {
					kernel(x[0][:2*n], x[1], x[2], sign)
					return 0
				}
			}
			agree(t, "complexMulAdd", 3, multiply(complexMulAdd), multiply(complexMulAddGo))
		}
		agree(t, "cubedModuli", 2,
			func(n int, x [][]float32) float32 { return cubedModuli(x[0][:2*n], x[1], 0.3) },
			func(n int, x [][]float32) float32 { return cubedModuliGo(x[0][:2*n], x[1], 0.3) })
	})
}
