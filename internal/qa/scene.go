package qa

import (
	"slices"

	"github.com/hoptrail/hoptrail/internal/graph"
)

// MaxScene is the most people that a scene can hold.
const MaxScene = 200

// Unknown stands in a scene for someone who was not recognised.
const Unknown graph.Entity = -1

// The relations of a scene are numbered after the graph's. All but the last lead from the photo to people.
const (
	shows = iota
	onTheLeft
	inTheCentre
	onTheRight
	rightNeighbour
)

var sceneRelations = []string{
	shows: "photo:shows", onTheLeft: "photo:left", inTheCentre: "photo:centre", onTheRight: "photo:right",
	rightNeighbour: "photo:right_neighbour",
}

// scene holds the temporary facts about a photo. The photo is the entity numbered after the graph's, and each
// unknown person has a number after that.
type scene []sceneSlot

type sceneSlot struct {
	from graph.Entity
	step graph.Step
	to   set
}

func photoOf(g *graph.Graph) graph.Entity { return graph.Entity(g.NumEntities()) }

func sceneStep(g *graph.Graph, relation int) graph.Step {
	return graph.Step(2 * (g.NumRelations() + relation))
}

// newScene lays out people, given left to right.
func newScene(g *graph.Graph, people []graph.Entity) (s scene) {
	photo, previous := photoOf(g), Unknown
	for i, person := range people {
		if person == Unknown {
			person = photo + 1 + graph.Entity(i)
		}
		for relation, holds := range []bool{shows: true, onTheLeft: i == 0, inTheCentre: 2*i+1 == len(people), onTheRight: i+1 == len(people)} {
			if holds {
				s.add(photo, sceneStep(g, relation), person)
			}
		}
		if i > 0 {
			s.add(previous, sceneStep(g, rightNeighbour), person)
			s.add(person, sceneStep(g, rightNeighbour)^1, previous)
		}
		previous = person
	}
	return s
}

func (s *scene) add(from graph.Entity, step graph.Step, to graph.Entity) {
	i := s.find(from, step)
	if i < 0 {
		i, *s = len(*s), append(*s, sceneSlot{from: from, step: step})
	}
	if at, found := slices.BinarySearch((*s)[i].to, to); !found {
		(*s)[i].to = slices.Insert((*s)[i].to, at, to)
	}
}

func (s scene) find(from graph.Entity, step graph.Step) int {
	return slices.IndexFunc(s, func(slot sceneSlot) bool { return slot.from == from && slot.step == step })
}

func (s scene) next(from graph.Entity, step graph.Step) set {
	if i := s.find(from, step); i >= 0 {
		return s[i].to
	}
	return nil
}
