package eval

import (
	"cmp"
	"math"
	"slices"
)

// Guess is an outcome under a list of right answers that may be incomplete, so that a wrong one may just be unlisted.
type Guess struct {
	Outcome
	// Accompanied says that it is right, and that the list has another answer to the same query.
	Accompanied bool
	// Weight is how many times it counts in a fit.
	Weight int
}

// WithoutUnlisted returns the outcomes, less as many wrong ones at each probability as are likely to be true.
//
// A query is asked because one of its answers is listed. If chance decided which true facts were listed, its other
// listed answers are a fair sample of its unlisted ones. So each accompanied guess stands for some unlisted ones of
// the same probability, which were counted wrong.
func WithoutUnlisted(guesses []Guess) (outcomes []Outcome) {
	guesses = slices.Clone(guesses)
	slices.SortStableFunc(guesses, func(a, b Guess) int { return cmp.Compare(b.Probability, a.Probability) })
	each, owed := unlistedPerListed(guesses), 0.0
	for _, g := range guesses {
		for range g.Weight {
			if owed += each * indicator(g.Accompanied); !g.Right && owed >= 1 {
				owed--
			} else {
				outcomes = append(outcomes, g.Outcome)
			}
		}
	}
	return outcomes
}

// unlistedPerListed takes as many true facts to be unlisted as listed, or fewer if the surest guesses have too few
// wrong ones among them for that. The data can only bound the ratio from above, as wrong guesses may really be wrong.
func unlistedPerListed(sorted []Guess) float64 {
	const deviations = 2
	ratio, wrong, accompanied := 1.0, 0.0, 0.0
	for _, g := range sorted {
		wrong, accompanied = wrong+indicator(!g.Right), accompanied+indicator(g.Accompanied)
		ratio = min(ratio, (wrong+deviations*math.Sqrt(wrong+accompanied)+1)/accompanied)
	}
	return ratio
}
