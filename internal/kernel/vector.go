package kernel

import (
	"math"
	"slices"
)

// Add sets dst = x + y.
func Add(dst, x, y []float32) { add(dst, x[:len(dst)], y[:len(dst)]) }

func addGo(dst, x, y []float32) {
	for i := range dst {
		dst[i] = x[i] + y[i]
	}
}

// Mul sets dst = x ⊙ y.
func Mul(dst, x, y []float32) { mul(dst, x[:len(dst)], y[:len(dst)]) }

func mulGo(dst, x, y []float32) {
	for i := range dst {
		dst[i] = x[i] * y[i]
	}
}

// MulAdd adds x ⊙ y to dst.
func MulAdd(dst, x, y []float32) { mulAdd(dst, x[:len(dst)], y[:len(dst)]) }

func mulAddGo(dst, x, y []float32) {
	for i := range dst {
		dst[i] += x[i] * y[i]
	}
}

// Axpy adds alpha·x to dst.
func Axpy(dst []float32, alpha float32, x []float32) { axpy(dst, alpha, x[:len(dst)]) }

func axpyGo(dst []float32, alpha float32, x []float32) {
	for i := range dst {
		dst[i] += alpha * x[i]
	}
}

// Scale sets dst = alpha·x.
func Scale(dst []float32, alpha float32, x []float32) { Affine(dst, alpha, x, 0) }

// Affine sets dst = alpha·x + beta.
func Affine(dst []float32, alpha float32, x []float32, beta float32) {
	affine(dst, alpha, x[:len(dst)], beta)
}

func affineGo(dst []float32, alpha float32, x []float32, beta float32) {
	for i := range dst {
		dst[i] = alpha*x[i] + beta
	}
}

// Relu sets dst = max(x, 0).
func Relu(dst, x []float32) { relu(dst, x[:len(dst)]) }

func reluGo(dst, x []float32) {
	for i := range dst {
		dst[i] = max(x[i], 0)
	}
}

// Sigmoid sets dst = 1 / (1 + exp(-x)).
func Sigmoid(dst, x []float32) { sigmoid(dst, x[:len(dst)]) }

func sigmoidGo(dst, x []float32) {
	for i := range dst {
		dst[i] = logistic(x[i])
	}
}

// Tanh sets dst = tanh(x), with an absolute error near 1e-7.
func Tanh(dst, x []float32) { tanh(dst, x[:len(dst)]) }

func tanhGo(dst, x []float32) {
	for i := range dst {
		dst[i] = 2*logistic(2*x[i]) - 1
	}
}

// ReluGrad adds to dst the gradient at the input of Relu, given its output y and the gradient dy there.
func ReluGrad(dst, y, dy []float32) { reluGrad(dst, y[:len(dst)], dy[:len(dst)]) }

func reluGradGo(dst, y, dy []float32) {
	for i := range dst {
		if y[i] > 0 {
			dst[i] += dy[i]
		}
	}
}

// SigmoidGrad is to Sigmoid what ReluGrad is to Relu.
func SigmoidGrad(dst, y, dy []float32) { sigmoidGrad(dst, y[:len(dst)], dy[:len(dst)]) }

func sigmoidGradGo(dst, y, dy []float32) {
	for i := range dst {
		dst[i] += dy[i] * y[i] * (1 - y[i])
	}
}

// TanhGrad is to Tanh what ReluGrad is to Relu.
func TanhGrad(dst, y, dy []float32) { tanhGrad(dst, y[:len(dst)], dy[:len(dst)]) }

func tanhGradGo(dst, y, dy []float32) {
	for i := range dst {
		dst[i] += dy[i] * (1 - y[i]*y[i])
	}
}

// Dot returns x · y, over the length of x.
func Dot(x, y []float32) float32 { return dot(x, y[:len(x)]) }

func dotGo(x, y []float32) (total float32) {
	for i := range x {
		total += x[i] * y[i]
	}
	return total
}

// Sum returns the sum of x.
func Sum(x []float32) float32 { return sum(x) }

func sumGo(x []float32) (total float32) {
	for _, value := range x {
		total += value
	}
	return total
}

// Max returns the greatest of x, or -Inf if x is empty.
func Max(x []float32) float32 {
	if len(x) == 0 {
		return float32(math.Inf(-1))
	}
	return maximum(x)
}

func maximumGo(x []float32) float32 { return slices.Max(x) }

// ExpSum sets dst = exp(x - shift) and returns its sum. Exponents are clamped to ±60.
func ExpSum(dst, x []float32, shift float32) float32 { return expSum(dst, x[:len(dst)], shift) }

func expSumGo(dst, x []float32, shift float32) (total float32) {
	for i := range dst {
		dst[i] = exp(x[i] - shift)
		total += dst[i]
	}
	return total
}

// Softmax sets dst = softmax(x) and returns log Σ exp(x).
func Softmax(dst, x []float32) float32 {
	top := Max(x[:len(dst)])
	total := ExpSum(dst, x, top)
	Scale(dst, 1/total, dst)
	return top + float32(math.Log(float64(total)))
}

func exp(x float32) float32      { return float32(math.Exp(float64(min(max(x, -60), 60)))) }
func logistic(x float32) float32 { return 1 / (1 + exp(-x)) }
