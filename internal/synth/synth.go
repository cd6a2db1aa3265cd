// Package synth generates seeded graphs of any size, for benchmarks. As in real graphs, entities
// have names and types, a type has its own few relations, and tails and relations are skewed.
package synth

import (
	"bufio"
	"io"
	"iter"
	"math"
	"math/rand/v2"
	"strconv"
)

// Graph describes a graph to generate. The same description always gives the same graph.
type Graph struct {
	Entities, Facts, Relations int
	Seed                       uint64
}

const (
	types            = 32
	relationsPerType = 12
	syllables        = "babebibobudadedidodukakekikokulalelilolumamemimomunaneninonurarerirorusasesisosutatetitotuvavevivovu"
	firstNames       = 2500
)

func appendWord(dst []byte, n, length int) []byte {
	start := len(dst)
	for ; length > 0 || n > 0; length, n = length-1, n/(len(syllables)/2) {
		dst = append(dst, syllables[n%(len(syllables)/2)*2:][:2]...)
	}
	dst[start] -= 'a' - 'A'
	return dst
}

// Name returns the id of entity i: two words such as "Kodi Malesu". Many entities share each word.
func Name(i int) string {
	first, round := i%firstNames, i/firstNames
	return string(appendWord(append(appendWord(nil, first, 2), ' '), round*40+first%97, 3))
}

// skewed returns a number below n, with a chance of about 1/(i+10) for i.
func skewed(random *rand.Rand, n int) int {
	const head = 10
	return min(n-1, int(head*math.Pow(float64(n+head)/head, random.Float64()))-head)
}

// All yields the facts in random order as the numbers of head, relation and tail. A few repeat.
func (g Graph) All() iter.Seq[[3]int] {
	return func(yield func([3]int) bool) {
		random := rand.New(rand.NewPCG(g.Seed, 0))
		for range g.Facts {
			head := random.IntN(g.Entities)
			relation := (head%types*g.Relations/types + skewed(random, relationsPerType)) % g.Relations
			// A relation leads to entities of one type.
			tail := (skewed(random, max(1, g.Entities/types))*types + relation*7%types) % g.Entities
			if !yield([3]int{head, relation, tail}) {
				return
			}
		}
	}
}

// WriteTSV writes the facts as tab-separated ids.
func (g Graph) WriteTSV(w io.Writer) error {
	out := bufio.NewWriter(w)
	for f := range g.All() {
		_, _ = out.WriteString(Name(f[0]) + "\trelation_" + strconv.Itoa(f[1]) + "\t" + Name(f[2]) + "\n")
	}
	return out.Flush()
}
