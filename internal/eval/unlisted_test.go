package eval

import (
	"math"
	"math/rand/v2"
	"testing"
)

// simulate draws queries whose candidates are true with their stated probability, and lists a share of the true ones.
// It also returns how the candidates fare where a true one is unlisted, once the listed ones are out of the way.
func simulate(rng *rand.Rand, listedShare float64) (guesses []Guess, later []Outcome) {
	for range 6000 {
		var query []Guess
		var rest []Outcome
		listed, unlisted := 0, 0
		for range 6 {
			p := []float64{0.03, 0.2, 0.6, 0.99}[rng.IntN(4)]
			right := rng.Float64() < p
			isListed := right && rng.Float64() < listedShare
			query = append(query, Guess{Outcome: Outcome{p, isListed}, Weight: 1})
			if isListed {
				listed++
			} else {
				rest, unlisted = append(rest, Outcome{p, right}), unlisted+int(indicator(right))
			}
		}
		for _, g := range query {
			if g.Accompanied = g.Right && listed > 1; listed > 0 {
				guesses = append(guesses, g)
			}
		}
		if unlisted > 0 {
			later = append(later, rest...)
		}
	}
	return guesses, later
}

func outcomesOf(guesses []Guess) (outcomes []Outcome) {
	for _, g := range guesses {
		outcomes = append(outcomes, g.Outcome)
	}
	return outcomes
}

func errorUnder(c Calibration, outcomes []Outcome) float64 {
	stated := make([]Outcome, len(outcomes))
	for i, o := range outcomes {
		stated[i] = Outcome{c.Apply(o.Probability), o.Right}
	}
	return CalibrationError(stated)
}

func TestUnlistedTruthsDoNotLowerProbabilities(t *testing.T) {
	guesses, later := simulate(rand.New(rand.NewPCG(1, 1)), 0.5)
	plain, mended := errorUnder(Calibrate(outcomesOf(guesses)), later), errorUnder(Calibrate(WithoutUnlisted(guesses)), later)
	if plain < 0.08 || mended > 0.02 {
		t.Errorf("error %.3f with them counted wrong, and %.3f without them", plain, mended)
	}
}

func TestACompleteListRaisesProbabilitiesLittle(t *testing.T) {
	guesses, _ := simulate(rand.New(rand.NewPCG(2, 2)), 1)
	plain, mended := Calibrate(outcomesOf(guesses)).Apply(0.6), Calibrate(WithoutUnlisted(guesses)).Apply(0.6)
	if math.Abs(mended-plain) > 0.06 {
		t.Errorf("0.6 becomes %.3f, against %.3f", mended, plain)
	}
}
