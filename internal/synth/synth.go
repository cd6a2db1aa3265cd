// Package synth generates seeded graphs of any size, for benchmarks. As in real graphs, entities
// have names and kinds, a kind has its own few relations, and tails and relations are skewed.
// Among random facts lie planted rules, which give held-out facts and questions with known answers.
package synth

import (
	"iter"
	"math"
	"math/rand/v2"
)

// Shape is a strain that a graph puts on a program.
type Shape string

// The shapes. The zero value is Skewed.
const (
	Skewed Shape = "skewed"
	// Hub joins every entity to one.
	Hub Shape = "hub"
	// Wide has 25 times the relations.
	Wide Shape = "wide"
	// Chains puts half of the entities in a few paths, and in nothing else.
	Chains Shape = "chains"
)

// Shapes lists them all.
var Shapes = []Shape{Skewed, Hub, Wide, Chains}

// Graph describes a graph to generate. The same description always gives the same graph, and one
// with fewer Facts gives its start. The planted facts are all there from nine Facts to an entity.
type Graph struct {
	// Entities must be at least MinEntities. Relations counts those of the random facts.
	Entities, Facts, Relations int
	Seed                       uint64
	Shape                      Shape
}

// MinEntities leaves some of each kind in every shape.
const MinEntities = 4 * kinds

// Fact has the numbers of a head, a relation and a tail. See [Name] and [RelationName].
type Fact struct{ Head, Relation, Tail int }

// Entity e is of kind e % kinds.
const kinds, relationsPerKind = 32, 12

// skewed turns a uniform share into a number below n, with a chance of about 1/(i+10) for i.
func skewed(share float64, n int) int {
	const head = 10
	return min(n-1, int(head*math.Exp(share*math.Log(float64(n+head)/head)))-head)
}

// core counts the entities that are in no chain.
func (g Graph) core() int {
	if g.Shape == Chains {
		return g.Entities / 2
	}
	return g.Entities
}

// ofKind turns a uniform share into an entity of a kind; the first ones are the commonest.
func (g Graph) ofKind(kind int, share float64) int { return skewed(share, g.core()/kinds)*kinds + kind }

// All yields the facts. Every third is a planted one, while those last. A few of the others repeat.
func (g Graph) All() iter.Seq[Fact] {
	return func(yield func(Fact) bool) {
		random, left := rand.New(rand.NewPCG(g.Seed, 0)), g.Facts
		emit := func(f Fact) bool { left--; return left >= 0 && yield(f) }
		for f := range g.planted() {
			if !emit(f) || !emit(g.randomFact(random)) || !emit(g.randomFact(random)) {
				return
			}
		}
		for emit(g.randomFact(random)) {
		}
	}
}

func (g Graph) randomFact(random *rand.Rand) Fact {
	relations, perKind := g.Relations, relationsPerKind
	if g.Shape == Wide {
		relations, perKind = 25*relations, 25*perKind
	}
	head := random.IntN(g.core())
	relation := (head%kinds*relations/kinds + skewed(random.Float64(), perKind)) % relations
	return Fact{head, len(plantedNames) + relation, g.ofKind(relation*7%kinds, random.Float64())}
}
