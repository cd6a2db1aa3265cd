package qa

import (
	"slices"
	"strings"

	"github.com/hoptrail/hoptrail/internal/graph"
)

func (d draft) withSecond(e graph.Entity, path ...graph.Step) draft {
	d.second = e
	d.reading.setPath(slotSecond, sideHops, path)
	return d
}

func (d draft) withKey(key graph.Step) draft {
	if d.reading[slotKey] = key + 1; d.reading.form().keyIsValue() {
		d.reading[slotMinus] = stop
	}
	return d
}

func (c *composer) counting() draft {
	from, step, to := c.anyFact(0.5)
	s := c.one(from, step)
	if len(s.path) == 0 && c.chance(0.2) {
		s = c.then(s, step)
		step, _ = c.anyStep(to)
	}
	if noun, ok := c.noun(step); ok && c.chance(0.5) {
		if c.chance(0.35) {
			return c.finish(s, form{output: exists}, c.say("(does/did) %2 have (a/an/any) %1", noun, s.text), step)
		}
		return c.finish(s, form{output: count}, c.say("how many %1 (does/did) %2 have|how many %1 (has/had) %2", noun, s.text), step)
	}
	question := c.say("how many %1 %2", c.kind(step), c.does(step^1, s.text))
	if c.chance(0.2) {
		question = c.say("(count/what is the number of) %1", c.reached(step, s.text))
	} else if c.asObject(step) {
		clause := c.clause(step)
		question = c.say("how many %1 %2 %3 %4", c.kind(step), c.auxiliary(clause), s.text, clause.bare)
	}
	return c.finish(s, form{output: count}, question, step)
}

// conjunction asks for what has two facts.
func (c *composer) conjunction() draft {
	e, step, a := c.anyFact(0.8)
	other, b := c.anyStep(e)
	if a == b {
		return draft{}
	}
	f, opening := form{join: both, output: list}, c.say("who|what|(which/what) %1", anyNoun)
	if c.chance(0.25) {
		f.output, opening = count, "how many "+anyNoun
	}
	question := c.say("%1 %2 and (also /)%3", opening, c.does(step, firstName), c.does(other, secondName))
	if c.chance(0.35) {
		question = c.say("%1 %2 %3", c.say("which|which of|what|who among"), c.reached(step^1, firstName), c.does(other, secondName))
		f.output = list
	} else if step == other && c.chance(0.6) {
		question = c.say("%1 %2 and %3", opening, c.does(step, c.say("both |")+firstName), secondName)
	}
	return c.finish(named(a), f, question, step^1).withSecond(b, other^1)
}

func (c *composer) yesNo() draft {
	from, step, to := c.anyFact(0.7)
	if c.chance(0.5) {
		to = c.peer(step ^ 1)
	}
	s := c.one(from, step)
	return c.finish(s, form{join: both, output: exists}, c.whether(step, s.text, secondName)).withSecond(to, step^1)
}

// asked words what is asked of a group, given what its members may do.
func (c *composer) asked(o output, group, predicate string) string {
	return c.say([...]string{
		list:   "(which of/who among/who of/which) %1 %2",
		count:  "how many (of /)%1 %2",
		exists: "(do/does/is/are/was/were/did) (any/one) of %1 %2",
		every:  "(do/are/were/did) (all/both) (of /)%1 %2|(do/are/were/did) %1 all %2",
	}[o], group, predicate)
}

var groupOutputs = []output{list, list, count, count, exists, every}

func (c *composer) amongPeople() draft {
	from, step, to := c.anyFact(1)
	s, o := c.people(from, step, 2+c.IntN(2)), pick(c.Rand, groupOutputs)
	predicate := c.does(step, secondName)
	if c.chance(0.3) {
		predicate = c.say("(is/are) (a /an /)") + secondName
	}
	return c.finish(s, form{join: both, output: o}, c.asked(o, s.text, predicate)).withSecond(to, step^1)
}

func (c *composer) inCommon() draft {
	from, step, to := c.anyFact(0.9)
	other := pick(c.Rand, c.graph.Follow(to, step^1))
	o, noun := pick(c.Rand, []output{list, exists}), c.anyNounOf(step)
	templates := [...]string{
		list:   "(what/which) %1 do %2 (share/have in common)",
		exists: "do (all /)%2 have (the same/a common) %1|do %2 (all /)share (a/the same) %1",
	}[o]
	if c.chance(0.4) {
		s := c.people(from, step, 2)
		s.scene = []graph.Entity{from, other}
		return c.finish(s, form{filter: shared, output: o}, c.say(templates, noun, s.text)).withKey(step)
	}
	return c.finish(named(from), form{join: both, output: o}, c.say(templates, noun, firstName+" and "+secondName), step).withSecond(other, step)
}

// anyValue draws an entity with a step to a number or date.
func (c *composer) anyValue() (e graph.Entity, key graph.Step, ok bool) {
	for _, r := range c.Perm(len(c.profiles)) {
		if c.profiles[r].numeric {
			return pick(c.Rand, c.profiles[r].facts).Head, graph.Step(2 * r), true
		}
	}
	return 0, 0, false
}

// group is a phrase for several entities, with e among them.
func (c *composer) group(e graph.Entity, key graph.Step) subject {
	if key&1 == 0 && c.chance(0.35) {
		return c.people(e, key, 2+c.IntN(2))
	}
	step, owner := c.anyStep(e)
	return c.then(named(owner), step^1)
}

// isAge reports whether "oldest" means least of the key: it is the only date, or the date of a beginning.
func (c *composer) isAge(key graph.Step) bool {
	dates := 0
	for _, p := range c.profiles {
		dates += flag[int](p.dated)
	}
	return dates == 1 || slices.ContainsFunc(c.grammars[key/2][0].clauses, func(clause clause) bool {
		return slices.ContainsFunc(strings.Fields(clause.bare), func(word string) bool {
			return slices.Contains([]string{"bear", "found", "creat", "releas", "publish", "build", "establish"}, stemOf(word))
		})
	})
}

// ranked is the predicate of what has the least (side 0) or the greatest value of a key.
func (c *composer) ranked(key graph.Step, side int) string {
	noun := c.anyNounOf(key)
	switch {
	case !c.profiles[key/2].dated:
		return c.say("(has/had) the %1 %2", c.say([...]string{"(lowest/smallest/least/lower/smaller)", "(highest/largest/greatest/biggest/higher/larger)"}[side]), noun)
	case c.isAge(key) && c.chance(0.5):
		return c.say("(is/was) (the /)%1", c.say([...]string{"(oldest/older/eldest/earliest/first)", "(youngest/younger/newest/newer/latest/most recent)"}[side]))
	}
	word := c.say([...]string{"(first/earliest/earlier)", "(last/latest/later)"}[side])
	return c.say("%1|(has/had) the %2 %3", c.dated(key, word), word, noun)
}

// dated is the predicate of a date's relation, followed by the words that say when.
func (c *composer) dated(key graph.Step, when string) string {
	return withoutPreposition(c.does(key, "")) + " " + when
}

func (c *composer) extreme() draft {
	side := c.IntN(2)
	e, key, ok := c.anyValue()
	f, predicate := form{filter: least + filter(side), output: list}, ""
	if ok && c.chance(0.8) {
		predicate = c.ranked(key, side)
	} else {
		e, key, _ = c.anyFact(0.6)
		f.filter, predicate = fewest+filter(side), c.say("(has/had) (the /)%1 %2", c.say([...]string{"(fewest/fewer)", "(most/more)"}[side]), c.anyNounOf(key))
	}
	if c.chance(0.35) {
		f.join = either
		question := c.say("(who/which/what) %1 %2 or %3|(of/between) %2 and %3 (who/which) %1", predicate, firstName, secondName)
		return c.finish(named(e), f, question).withSecond(c.peer(key)).withKey(key)
	}
	s := c.group(e, key)
	return c.finish(s, f, c.asked(list, s.text, predicate)).withKey(key)
}

// compared is the predicate of what has a key below, above, at most or at least the bound.
func (c *composer) compared(key graph.Step, f filter, bound string) string {
	if c.profiles[key/2].dated {
		return c.dated(key, c.say([...]string{
			below: "(before/before/earlier than/prior to) %1", above: "(after/after/later than) %1",
			atMost: "in or before %1|in %1 or earlier", atLeast: "in or after %1|since %1|in %1 or later",
		}[f], bound))
	}
	comparison := c.say([...]string{
		below: "(less than/fewer than/under/below/lower than)", above: "(more than/over/above/greater than/higher than)",
		atMost: "at most", atLeast: "at least",
	}[f])
	return c.say("(has/have/with) (a /)%1 (of /)%2 %3|(has/have) %2 %3 %1", c.anyNounOf(key), comparison, bound)
}

// bounded compares with a value in the question.
func (c *composer) bounded() draft {
	e, key, ok := c.anyValue()
	if !ok {
		return draft{}
	}
	f := form{filter: pick(c.Rand, []filter{below, below, above, above, atMost, atLeast}), bound: given, output: pick(c.Rand, groupOutputs)}
	s, predicate := c.group(e, key), c.compared(key, f.filter, secondName)
	question := c.asked(f.output, s.text, predicate)
	if c.chance(0.3) {
		s, f.output = c.one(e, key), exists
		question = inverted(s.text, predicate)
	} else if len(s.scene) == 0 && f.output <= count && c.profiles[key/2].dated && c.isAge(key) && c.chance(0.5) {
		clause, words := c.clause(s.path[0]), strings.Fields(predicate) // "what did X direct after 1990"
		when := words[slices.IndexFunc(words, func(word string) bool { return slices.Contains(timeWords, word) }):]
		question = c.say("%1 %2 %3 %4 %5 %6", [...]string{list: c.say("(what/which)"), count: "how many"}[f.output], anyNoun, c.auxiliary(clause), firstName, clause.bare, strings.Join(when, " "))
	}
	d := c.finish(s, f, question).withKey(key)
	d.value = c.graph.Label(pick(c.Rand, c.profiles[key/2].facts).Tail)
	return d
}

var timeWords = strings.Fields("before earlier prior after later in since")

// inverted turns a statement into a question.
func inverted(subject, predicate string) string {
	words := strings.Fields(predicate)
	if slices.Contains(auxiliaries, words[0]) && words[0][0] != 'h' {
		return strings.Join(slices.Insert(words, 1, subject), " ")
	}
	return "did " + subject + " " + predicate
}

// twoValues compares or subtracts the values of two entities, or two dates of one.
func (c *composer) twoValues() draft {
	e, key, ok := c.anyValue()
	if !ok {
		return draft{}
	}
	noun, age, side := c.anyNounOf(key), c.profiles[key/2].dated && c.isAge(key), c.IntN(2)
	switch c.IntN(4) {
	case 0:
		question := inverted(firstName, c.compared(key, below+filter(side), secondName))
		if age && c.chance(0.5) {
			question = c.say("(is/was) %1 %2 than %3", firstName, c.say([...]string{"older", "(younger/newer)"}[side]), secondName)
		}
		return c.finish(named(e), form{filter: below + filter(side), bound: rival, output: exists}, question).withSecond(c.peer(key)).withKey(key)
	case 1:
		_, end, _ := c.anyValue()
		if !age || end == key || !c.profiles[end/2].dated {
			return draft{}
		}
		s := c.one(e, key)
		question := c.say("how many years (are there /passed /)between the %1 and the %2 of %3", noun, c.anyNounOf(end), s.text)
		if slices.ContainsFunc(strings.Fields(c.anyNounOf(end)), func(word string) bool { return stemOf(word) == "die" }) && c.chance(0.7) {
			question = c.say("(how long/for how many years/how many years) did %1 live|(at what age did %1 die/how old was %1 at death)", s.text)
		}
		d := c.finish(s, form{output: difference}, question).withKey(end)
		d.reading[slotMinus] = key + 1
		return d
	}
	templates := "what is the (difference/gap) in %1 between %2|what is the %1 (difference/gap) between %2"
	if age {
		templates += "|what is the age (gap/difference) between %2|how many years apart are %2"
	}
	if c.chance(0.4) {
		s := c.people(e, key, 2)
		pair := c.say("%1|the person on the left and the person on the right", s.text)
		if pair == s.text {
			return c.finish(s, form{output: spread}, c.say(templates, noun, pair)).withKey(key)
		}
		s.path[0] = sceneStep(c.graph, onTheLeft)
		return c.finish(s, form{join: either, output: spread}, c.say(templates, noun, pair)).withSecond(Unknown, sceneStep(c.graph, onTheRight)).withKey(key)
	}
	return c.finish(named(e), form{join: either, output: spread}, c.say(templates, noun, firstName+" and "+secondName)).withSecond(c.peer(key)).withKey(key)
}
