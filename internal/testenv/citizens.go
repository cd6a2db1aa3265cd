package testenv

import (
	"fmt"
	"math/rand/v2"
)

// Citizens returns a graph with a planted rule: whoever lives in a town is a citizen of the town's
// country. Who knows whom is noise. The citizenship of every fifth person is in missing, not in
// facts. Entity ids start with prefix.
func Citizens(prefix string, people int) (facts, missing [][3]string) {
	rng, towns := rand.New(rand.NewPCG(uint64(people), 1)), people/4
	id := func(kind string, i int) string { return fmt.Sprint(prefix, kind, i) }
	country := func(town int) string { return id("country", town%(towns/3)) }
	for town := range towns {
		facts = append(facts, [3]string{id("town", town), "lies_in", country(town)})
	}
	for i := range people {
		person, town := id("person", i), rng.IntN(towns)
		facts = append(facts, [3]string{person, "lives_in", id("town", town)}, [3]string{person, "knows", id("person", rng.IntN(people))})
		if citizenship := [3]string{person, "citizen_of", country(town)}; i%5 == 0 {
			missing = append(missing, citizenship)
		} else {
			facts = append(facts, citizenship)
		}
	}
	return facts, missing
}
