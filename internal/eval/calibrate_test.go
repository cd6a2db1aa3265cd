package eval

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestCalibrateUndoesOverconfidence(t *testing.T) {
	rng, distort := rand.New(rand.NewPCG(1, 1)), Calibration{ExtraSlope: 2, Shift: 1}
	outcomes := make([]Outcome, 4000)
	for i := range outcomes {
		truth := rng.Float64()
		outcomes[i] = Outcome{distort.Apply(truth), rng.Float64() < truth}
	}
	before, c := CalibrationError(outcomes), Calibrate(outcomes)
	for i := range outcomes {
		outcomes[i].Probability = c.Apply(outcomes[i].Probability)
	}
	if after := CalibrationError(outcomes); before < 0.1 || after > 0.03 {
		t.Errorf("error %v before and %v after", before, after)
	}
}

func TestCalibrateOnLittleDataPromisesLittle(t *testing.T) {
	if p := Calibrate(nil).Apply(0.3); math.Abs(p-0.3) > 1e-9 {
		t.Errorf("no data turned 0.3 into %v", p)
	}
	if p := Calibrate([]Outcome{{1, true}, {1, true}, {1, true}}).Apply(1); p > 0.99 || p < 0.7 {
		t.Errorf("three right answers give %v", p)
	}
}
