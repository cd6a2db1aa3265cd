package eval

import "math"

// Calibration turns a model's own probability into the share of such answers that were right on validation data.
// It is logistic in the log odds. The zero value changes nothing.
type Calibration struct {
	// ExtraSlope is the slope less 1.
	ExtraSlope float64 `json:"extra_slope"`
	Shift      float64 `json:"shift"`
	// Withheld is the share of each probability that the fit had too few outcomes to vouch for.
	Withheld float64 `json:"withheld,omitempty"`
}

// Outcome is one answer's probability, and whether it was right.
type Outcome struct {
	Probability float64
	Right       bool
}

func logOdds(p float64) float64 {
	p = min(max(p, 1e-9), 1-1e-6)
	return math.Log(p / (1 - p))
}

// Apply returns the calibrated probability. It keeps the order of probabilities.
func (c Calibration) Apply(p float64) float64 {
	return (1 - c.Withheld) / (1 + math.Exp(-(1+c.ExtraSlope)*logOdds(p)-c.Shift))
}

// Calibrate fits the outcomes by Platt's method. Its softened targets keep a validation set without mistakes from
// promising certainty, and a weak pull to no change keeps a small one from deciding much.
func Calibrate(outcomes []Outcome) Calibration {
	const pull, flattest, settled = 1.0, -0.95, 1e-4
	var right float64
	for _, o := range outcomes {
		right += indicator(o.Right)
	}
	wrong := float64(len(outcomes)) - right
	targets := map[bool]float64{true: (right + 1) / (right + 2), false: 1 / (wrong + 2)}
	var c Calibration
	for range 60 { // Newton's method, with bounded steps
		gSlope, gShift, hSlope, hBoth, hShift := pull*c.ExtraSlope, pull*c.Shift, pull, 0.0, pull
		for _, o := range outcomes {
			x, p := logOdds(o.Probability), c.Apply(o.Probability)
			miss, curve := p-targets[o.Right], p*(1-p)
			gSlope, gShift = gSlope+miss*x, gShift+miss
			hSlope, hBoth, hShift = hSlope+curve*x*x, hBoth+curve*x, hShift+curve
		}
		determinant := hSlope*hShift - hBoth*hBoth
		dSlope, dShift := (hShift*gSlope-hBoth*gShift)/determinant, (hSlope*gShift-hBoth*gSlope)/determinant
		damping := max(1, math.Abs(dSlope)/0.1, math.Abs(dShift)/0.5)
		c = Calibration{ExtraSlope: max(c.ExtraSlope-dSlope/damping, flattest), Shift: c.Shift - dShift/damping}
		if math.Abs(dSlope)+math.Abs(dShift) < settled {
			break
		}
	}
	return c
}

// CalibrationError is the expected gap between probability and accuracy, over ten bins of equal width.
func CalibrationError(outcomes []Outcome) (gap float64) {
	var bins [10]float64
	for _, o := range outcomes {
		bins[min(int(o.Probability*10), 9)] += o.Probability - indicator(o.Right)
	}
	for _, bin := range bins {
		gap += math.Abs(bin) / float64(max(len(outcomes), 1))
	}
	return gap
}

func indicator(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
