package hmn

import (
	"math"

	"github.com/hoptrail/hoptrail/internal/nn"
)

// Losses weighs the losses that concern attention and the gates. Those of the answers are in [nn.Contrast].
type Losses struct{ Entropy, LayerUse, Structure float32 }

// entropyLoss asks for decisive attention, the more so the higher the layer.
func (d *descent) entropyLoss(layer int, attention *nn.Tensor) {
	if d.Entropy == 0 {
		return
	}
	weight, grad := d.Entropy*float32(layer+1)/float32(len(d.layers)), d.t.Grad(attention).Data
	for i, share := range attention.Data {
		surprise := -float32(math.Log(float64(share)))
		d.loss += float64(weight * share * surprise)
		grad[i] += weight * (surprise - 1)
	}
}

// layerUseLoss is one layer's term in the divergence of the layers' mean shares from equal ones.
func (d *descent) layerUseLoss(shares *nn.Tensor) {
	if d.LayerUse == 0 {
		return
	}
	total := 1e-6
	for _, share := range shares.Data {
		total += float64(share)
	}
	excess, grad := math.Log(total/float64(shares.Rows)*float64(len(d.layers))), d.t.Grad(shares).Data
	d.loss += float64(d.LayerUse) * total * excess
	for i := range grad {
		grad[i] += d.LayerUse * float32(excess+1)
	}
}

// structureLoss is the squared attention to slots that no facts lead to from the source.
func (d *descent) structureLoss(s shelf, attention *nn.Tensor) {
	if d.Structure == 0 {
		return
	}
	grad := d.t.Grad(attention).Data
	for i, share := range attention.Data {
		if s.roles[i] > roleReached {
			d.loss += float64(d.Structure * share * share)
			grad[i] += 2 * d.Structure * share
		}
	}
}
