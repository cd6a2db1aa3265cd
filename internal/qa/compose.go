package qa

import (
	"slices"
	"strings"

	"github.com/hoptrail/hoptrail/internal/graph"
)

// draft is a composed question, before its placeholders are filled.
type draft struct {
	text    string
	reading reading
	// first and second are the anchors' entities. The first is the photo if there is a scene.
	first, second graph.Entity
	value         string // the second anchor, if that is a value
	scene         []graph.Entity
	misnamed      bool // the first name is to be replaced by one that the graph lacks
}

// composer writes questions about paths that the graph has.
type composer struct {
	phraser
	graph *graph.Graph
	hops  int
}

// subject is a phrase for what a path reaches.
type subject struct {
	draft
	path []graph.Step
}

// drafts returns up to n drafts of those that write gives.
func drafts(n int, write func() draft) (written []draft) {
	for try := 0; try < 5*n && len(written) < n; try++ {
		if d := write(); d.text != "" {
			written = append(written, d)
		}
	}
	return written
}

// compose returns a draft with no text if the graph did not suit the kind of question that it drew.
func (c *composer) compose() draft {
	kinds := [...]struct {
		share float64
		write func() draft
	}{
		{0.07, c.notRecorded}, {0.04, c.misnamed}, {0.04, c.positions}, {0.05, c.counting}, {0.05, c.conjunction}, {0.04, c.yesNo},
		{0.03, c.amongPeople}, {0.03, c.inCommon}, {0.04, c.extreme}, {0.04, c.bounded}, {0.03, c.twoValues}, {1, c.pathQuestion},
	}
	draw := c.Float64()
	for _, kind := range kinds {
		if draw -= kind.share; draw < 0 {
			d := kind.write()
			if d.text != "" {
				d.text = c.blur(d.text)
			}
			return d
		}
	}
	return draft{}
}

// anyFact draws each relation equally often, and returns the fact as a step from one of its ends.
func (c *composer) anyFact(forwards float64) (from graph.Entity, step graph.Step, to graph.Entity) {
	f := pick(c.Rand, pick(c.Rand, c.profiles).facts)
	if c.chance(forwards) {
		return f.Head, 2 * f.Relation, f.Tail
	}
	return f.Tail, 2*f.Relation + 1, f.Head
}

// anyStep draws a step that leaves e, more often a forward one.
func (c *composer) anyStep(e graph.Entity) (graph.Step, graph.Entity) { return c.onwards(e, -1, 0) }

// peer draws another entity that the step leaves.
func (c *composer) peer(step graph.Step) graph.Entity {
	f := pick(c.Rand, c.profiles[step/2].facts)
	return [2]graph.Entity{f.Head, f.Tail}[step&1]
}

func named(e graph.Entity) subject {
	return subject{draft: draft{text: firstName, first: e, second: Unknown}}
}

const inPhoto = "(in/in/on) (the/this) (photo/picture/image/photograph)"

// people puts e in a photo with others that the step leaves.
func (c *composer) people(e graph.Entity, step graph.Step, n int) subject {
	s := named(photoOf(c.graph))
	for range n {
		s.scene = append(s.scene, c.peer(step))
	}
	s.scene[c.IntN(n)], s.path = e, []graph.Step{sceneStep(c.graph, shows)}
	s.text = c.say("(the /)(people/people/persons/folks) " + inPhoto + "|(these/the) people|them")
	return s
}

var places = [...]string{
	onTheLeft:   "(on/in/at/to) the left|on the left (side /)of the (photo/picture/image)",
	inTheCentre: "in the (middle/center/centre)",
	onTheRight:  "(on/in/at/to) the right|on the right (side /)of the (photo/picture/image)",
}

// person is e by its place in a photo.
func (c *composer) person(e graph.Entity, step graph.Step) subject {
	s := c.people(e, step, 1+c.IntN(3))
	n, place := len(s.scene), pick(c.Rand, []int{onTheLeft, onTheRight, inTheCentre}[:max(2, len(s.scene))])
	if n == 1 {
		s.text = c.say("the (person/man/woman) " + inPhoto + "|this (person/man/woman)|(he/she)")
		return s
	}
	if side := c.IntN(2); n == 3 && c.hops > 2 && c.chance(0.4) {
		s.scene[1], s.path = e, []graph.Step{sceneStep(c.graph, [...]int{onTheLeft, onTheRight}[side]), sceneStep(c.graph, rightNeighbour) ^ graph.Step(side)}
		s.text = c.say("the second (person /one /)from (the /)%1|(the person /)second from the %1", [...]string{"left", "right"}[side])
		return s
	}
	s.scene[[...]int{onTheLeft: 0, inTheCentre: 1, onTheRight: n - 1}[place]], s.path[0] = e, sceneStep(c.graph, place)
	s.text = c.say("the (person/person/man/woman/one) %1|the (person/one) %1|the %2 person", c.say(places[place]),
		c.say([...]string{onTheLeft: "(left/leftmost)", inTheCentre: "(middle/center/central)", onTheRight: "(right/rightmost)"}[place]))
	return s
}

// one is e by name, or sometimes by its place in a photo.
func (c *composer) one(e graph.Entity, step graph.Step) subject {
	if step&1 == 0 && c.hops > 1 && c.chance(0.12) {
		return c.person(e, step)
	}
	s := named(e)
	if c.chance(0.15) {
		s.text = "the " + c.say("%1 |", anyNoun) + firstName
	}
	return s
}

func (c *composer) then(s subject, step graph.Step) subject {
	s.text, s.path = c.reached(step, s.text), append(s.path, step)
	return s
}

// finish makes a draft whose first path is the subject's, with any further steps.
func (c *composer) finish(s subject, f form, text string, further ...graph.Step) draft {
	path := append(s.path, further...)
	if len(path) > c.hops {
		return draft{}
	}
	s.text, s.reading = text, newReading(f)
	s.reading.setPath(slotHop, c.hops, path)
	for i := 1; i < len(path); i++ {
		if path[i] == path[i-1]^1 { // "who acted with X" leaves X out
			s.reading[slotReturn] = avoid
		}
	}
	return s.draft
}

// anyPath grows a walk from one fact, at either end, so that a rare relation is met at every place in a path.
func (c *composer) anyPath(hops int) (from graph.Entity, path []graph.Step) {
	from, step, to := c.anyFact(0.65)
	path = []graph.Step{step}
	for more := 0.65; len(path) < hops && c.chance(more); more = 0.5 {
		if c.chance(0.5) {
			step, to = c.onwards(to, path[len(path)-1]^1, 0)
			path = append(path, step)
		} else {
			step, from = c.onwards(from, path[0], 1)
			path = slices.Insert(path, 0, step^1)
		}
	}
	return from, path
}

// onwards draws a step that leaves e. It favours one direction, and seldom goes back, which is always possible.
func (c *composer) onwards(e graph.Entity, back, direction graph.Step) (graph.Step, graph.Entity) {
	steps, _ := c.graph.Slots(e)
	step := pick(c.Rand, steps)
	if step == back || step&1 != direction && c.chance(0.6) {
		step = pick(c.Rand, steps)
	}
	return step, pick(c.Rand, c.graph.Follow(e, step))
}

func (c *composer) pathQuestion() draft {
	from, path := c.anyPath(c.hops)
	s := c.one(from, path[0])
	for ; len(path) > 1; path = path[1:] {
		if len(path) == 2 && path[1] == path[0]^1 && c.chance(0.3) {
			shares := c.say("(what/which/who) (else /other %3 /%3 /)(has/have) the same %1 as %2|(what/which/who) (%3 /)(shares/share) (a /the /)%1 with %2",
				c.anyNounOf(path[0]), s.text, anyNoun)
			return c.finish(s, plain, shares, path...)
		}
		s = c.then(s, path[0])
	}
	return c.finish(s, plain, c.ask(path[0], s.text), path[0])
}

// notRecorded asks about a relation that the graph does not have.
func (c *composer) notRecorded() draft {
	from, step, _ := c.anyFact(0.7)
	s, absent := c.one(from, step), graph.Step(2*len(c.profiles)+c.IntN(2*(len(c.grammars)-len(c.profiles))))
	text := c.ask(absent, s.text)
	switch draw := c.Float64(); {
	case draw < 0.15:
		text = c.ask(absent, c.then(s, step).text)
	case draw < 0.25:
		text = c.ask(step, c.reached(absent, s.text))
	case draw < 0.3 && len(s.scene) == 0:
		text = c.say("(who/what) (is/was) %1|tell me about %1|%1", s.text)
	case draw < 0.4 && !c.tellsWhen(step):
		clause := c.clause(step)
		text = c.say("(when/when/in what year) %1 %2 %3", c.auxiliary(clause), s.text, withoutPreposition(clause.bare))
	case draw < 0.5:
		text = c.say("how %1 (is/was) %2|(why/when/where/how) (did/does) %2 %1|how many %1es does %2 have|(is/was) %2 %1", nonsense, s.text)
	}
	s.text, s.reading = text, newReading(form{})
	return s.draft
}

// tellsWhen reports whether the step's relation, or one with a word of its name, leads to dates.
func (c *composer) tellsWhen(step graph.Step) bool {
	stems := func(r int) (stems []string) {
		for _, clause := range slices.Concat(c.grammars[r][0].clauses, c.grammars[r][1].clauses) {
			for _, word := range contentWords(strings.Fields(clause.bare)) {
				stems = append(stems, stemOf(word))
			}
		}
		return stems
	}
	own := stems(int(step / 2))
	for r, p := range c.profiles {
		if p.dated && slices.ContainsFunc(stems(r), func(stem string) bool { return slices.Contains(own, stem) }) {
			return true
		}
	}
	return len(own) == 0 || !c.reads(step)
}

func (c *composer) misnamed() draft {
	d := c.pathQuestion()
	if d.misnamed = true; !strings.Contains(d.text, firstName) {
		return draft{}
	}
	return d
}

// positions asks who is where in a photo.
func (c *composer) positions() draft {
	from, step, _ := c.anyFact(1)
	switch s := c.people(from, step, 2+c.IntN(3)); c.IntN(5) {
	case 0:
		return c.finish(s, plain, c.say("who (is/are) "+inPhoto+"|who are %1|name %1", s.text))
	case 1:
		return c.finish(s, form{output: count}, c.say("how many (people/persons/faces) are (there /)"+inPhoto))
	case 2:
		side, beside := c.IntN(2), named(from)
		beside.scene = s.scene
		question := c.say("who (is/stands/is standing/is the person) (to/on/at) the %1 (side /)of %2", [...]string{"right", "left"}[side], firstName)
		return c.finish(beside, plain, question, sceneStep(c.graph, rightNeighbour)^graph.Step(side))
	}
	s := c.person(from, step)
	if place := int(s.path[0]-sceneStep(c.graph, shows)) / 2; place != shows && len(s.path) == 1 && c.chance(0.6) {
		s.text = c.say(places[place])
	}
	if len(s.scene) == 1 && c.chance(0.3) {
		s.text = c.say("(this/that)")
	}
	return c.finish(s, plain, c.say("who (is/is/'s) %1|who is %1|what is the name of %1", s.text))
}
