package walk

import (
	"math"

	"github.com/hoptrail/hoptrail/internal/kernel"
)

// Counts are rounded down to levels, four to an octave, so that functions of them are look-ups.
const numLevels = 128

// level is 0 for a count of 0. It reads the exponent and two more bits of the count as a float.
func level(count uint32) int32 {
	const levelOfOne = 127<<2 - 1
	return max(int32(math.Float32bits(float32(count))>>21)-levelOfOne, 0) & (numLevels - 1)
}

func tabulate(f func(count float64) float64) (table [numLevels]float32) {
	for l := 1; l < numLevels; l++ {
		table[l] = float32(f(float64(math.Float32frombits(uint32(127<<2-1+l) << 21))))
	}
	return table
}

var (
	logOfLevel = tabulate(math.Log)
	// Many messages count for more than one, but not in proportion. They are damped by the square root
	// of their number in all: a fourth root at the sender and one at the receiver.
	halfDamping = tabulate(func(count float64) float64 { return math.Pow(count, -0.25) })
	fullDamping = tabulate(func(count float64) float64 { return math.Pow(count, -0.5) })
)

// levelStates holds a state for each level. Its lanes grow with the count at different rates, and
// those of level 0 are 0.
var levelStates = func() []float32 {
	states := make([]float32, numLevels*kernel.StateWidth)
	for lane := range kernel.StateWidth {
		power := []float64{0, 1, 0.5, 1, 0, 1, 0.5, 1.5}[lane%8]
		for l, value := range tabulate(func(count float64) float64 { return math.Pow(math.Log1p(count), power) }) {
			states[l*kernel.StateWidth+lane] = value
		}
	}
	return states
}()
