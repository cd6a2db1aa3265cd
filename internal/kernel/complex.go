package kernel

import "math"

// A complex vector holds its real parts and then its imaginary parts.

// ComplexMulAdd adds x ⊙ y to dst.
func ComplexMulAdd(dst, x, y []float32) { complexMulAdd(dst, x[:len(dst)], y[:len(dst)], 1) }

// ConjugateMulAdd adds x ⊙ the conjugate of y to dst.
func ConjugateMulAdd(dst, x, y []float32) { complexMulAdd(dst, x[:len(dst)], y[:len(dst)], -1) }

func complexMulAddGo(dst, x, y []float32, sign float32) {
	n := len(dst) / 2
	for i := range n {
		p, q, r, s := x[i], x[n+i], y[i], sign*y[n+i]
		dst[i] += p*r - q*s
		dst[n+i] += p*s + q*r
	}
}

// CubedModuli returns weight·Σ|x|³, and adds its gradient to dx.
func CubedModuli(dx, x []float32, weight float32) float32 {
	return weight * cubedModuli(dx, x[:len(dx)], weight)
}

func cubedModuliGo(dx, x []float32, weight float32) (total float32) {
	n := len(dx) / 2
	for i := range n {
		square := x[i]*x[i] + x[n+i]*x[n+i]
		modulus := float32(math.Sqrt(float64(square)))
		total += square * modulus
		dx[i] += 3 * weight * modulus * x[i]
		dx[n+i] += 3 * weight * modulus * x[n+i]
	}
	return total
}
