package kernel

import "math"

// AdamStep holds the constants of one Adam update. The caller folds bias correction into Rate and Epsilon.
type AdamStep struct {
	Scale        float32 // multiplies the gradient
	Beta1, Beta2 float32
	Rate         float32
	Epsilon      float32
	Keep         float32 // multiplies the weights: 1 for no decay
}

// Adam updates the weights w and their moments m and v by the gradient g, which it clears.
func Adam(w, g, m, v []float32, s AdamStep) {
	n := len(w)
	adam(w, g[:n], m[:n], v[:n], s.Scale, s.Beta1, s.Beta2, s.Rate, s.Epsilon, s.Keep)
}

func adamGo(w, g, m, v []float32, scale, beta1, beta2, rate, epsilon, keep float32) {
	for i := range w {
		// The two tiny terms keep idle moments from decaying into denormals, which are slow.
		gradient := g[i] * scale
		square := gradient*gradient + 1e-30
		m[i] = float32((m[i]-gradient)*beta1+gradient+1e-20) - 1e-20
		v[i] = (v[i]-square)*beta2 + square
		w[i] = w[i]*keep - rate*m[i]/(float32(math.Sqrt(float64(v[i])))+epsilon)
		g[i] = 0
	}
}

// GRUCell sets h to the state that follows previous. gates and recurrent hold the input's and the previous
// state's terms for the reset gate, the update gate and the new state, each as long as h. gates is overwritten
// with the activations, for GRUCellGrad.
func GRUCell(h, previous, gates, recurrent []float32) {
	gruCell(h, previous[:len(h)], gates[:3*len(h)], recurrent[:3*len(h)])
}

func gruCellGo(h, previous, gates, recurrent []float32) {
	n := len(h)
	for i := range h {
		reset, update := logistic(gates[i]+recurrent[i]), logistic(gates[n+i]+recurrent[n+i])
		fresh := 2*logistic(2*(gates[2*n+i]+reset*recurrent[2*n+i])) - 1
		gates[i], gates[n+i], gates[2*n+i] = reset, update, fresh
		h[i] = (previous[i]-fresh)*update + fresh
	}
}

// GRUCellGrad runs GRUCell backwards, in place: gates and recurrent become their own gradients, and dh becomes
// the part of the previous state's gradient that bypasses them.
func GRUCellGrad(dh, previous, gates, recurrent []float32) {
	gruCellGrad(dh, previous[:len(dh)], gates[:3*len(dh)], recurrent[:3*len(dh)])
}

func gruCellGradGo(dh, previous, gates, recurrent []float32) {
	n := len(dh)
	for i, d := range dh {
		reset, update, fresh := gates[i], gates[n+i], gates[2*n+i]
		dNew := d * (1 - update) * (1 - fresh*fresh)
		dUpdate := d * (previous[i] - fresh) * update * (1 - update)
		dReset := dNew * recurrent[2*n+i] * reset * (1 - reset)
		dh[i] = d * update
		gates[i], gates[n+i], gates[2*n+i] = dReset, dUpdate, dNew
		recurrent[i], recurrent[n+i], recurrent[2*n+i] = dReset, dUpdate, dNew*reset
	}
}

// LayerNorm sets dst = gain ⊙ (x - mean)·scale + bias, where scale is 1 over x's deviation. dst may not be x.
func LayerNorm(dst, x, gain, bias []float32) (mean, scale float32) {
	n := len(dst)
	mean = Sum(x[:n]) / float32(n)
	Affine(dst, 1, x, -mean)
	scale = float32(1 / math.Sqrt(float64(Dot(dst, dst))/float64(n)+1e-5))
	normalize(dst, x[:n], gain[:n], bias[:n], mean, scale)
	return mean, scale
}

func normalizeGo(dst, x, gain, bias []float32, mean, scale float32) {
	for i := range dst {
		dst[i] = (x[i]-mean)*scale*gain[i] + bias[i]
	}
}

// LayerNormGrad adds to dx, dGain and dBias their gradients, given dy and what LayerNorm returned.
func LayerNormGrad(dx, dGain, dBias, dy, x, gain []float32, mean, scale float32) {
	n := len(dx)
	normalizeGrad(dx, dGain[:n], dBias[:n], dy[:n], x[:n], gain[:n], mean, scale)
}

func normalizeGradGo(dx, dGain, dBias, dy, x, gain []float32, mean, scale float32) {
	var plain, along float32
	for i, d := range dy {
		unit := (x[i] - mean) * scale
		dGain[i] += d * unit
		dBias[i] += d
		plain += d * gain[i]
		along += d * gain[i] * unit
	}
	for i, d := range dy {
		dx[i] += scale * (d*gain[i] - (plain+(x[i]-mean)*scale*along)/float32(len(dx)))
	}
}
