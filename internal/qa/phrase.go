package qa

import (
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/text"
)

// Placeholders in a composed question.
const (
	firstName  = "\x01"
	secondName = "\x02"
	anyNoun    = "\x03" // a word such as "film" that askers use and the graph does not
	// nonsense stands for a word that the model does not know.
	nonsense = "zzq"
)

// phraser words steps in varied ways.
type phraser struct {
	*rand.Rand
	grammars []grammars // by relation; the last few are nonsense
	profiles []relationProfile
}

func pick[T any](rng *rand.Rand, items []T) T { return items[rng.IntN(len(items))] }

func (p *phraser) chance(share float64) bool { return p.Float64() < share }

// say fills a template. "a|b" chooses between whole templates, "(a/b)" between words, and %1 stands for the first part.
func (p *phraser) say(templates string, parts ...string) string {
	template := pick(p.Rand, strings.Split(templates, "|"))
	for {
		before, rest, found := strings.Cut(template, "(")
		if !found {
			break
		}
		choices, after, _ := strings.Cut(rest, ")")
		template = before + pick(p.Rand, strings.Split(choices, "/")) + after
	}
	for i, part := range parts {
		template = strings.ReplaceAll(template, "%"+string(rune('1'+i)), part)
	}
	return template
}

// noun returns what a step leads to, if it has a word for that.
func (p *phraser) noun(step graph.Step) (string, bool) {
	nouns := p.grammars[step/2][step&1].nouns
	if len(nouns) == 0 {
		return "", false
	}
	noun := nouns[0]
	if p.chance(0.7) {
		noun = pick(p.Rand, nouns)
	}
	if at := strings.LastIndex(noun, " ") + 1; p.chance(0.25) {
		other := [text.Endings]text.Ending{text.Bare: text.Plural, text.Agent: text.Agents, text.Agents: text.Agent}
		if ending := endingOf(noun[at:]); ending != text.Past && ending < text.Superlative && ending != text.Gerund {
			noun = noun[:at] + inflect(noun[at:], other[ending])
		}
	}
	return noun, true
}

// anyNounOf is noun, or failing that the words of a clause.
func (p *phraser) anyNounOf(step graph.Step) string {
	if noun, ok := p.noun(step); ok {
		return noun
	}
	return anyNoun + " " + p.clause(step^1).bare
}

func (p *phraser) clause(step graph.Step) clause {
	// Where the topic's kind settles the direction, askers are loose about it.
	loose := int(step/2) < len(p.profiles) && p.profiles[step/2].oneWay && p.chance(0.15)
	if !p.reads(step) { // the name reads one way only, as "born in" does
		return state(pick(p.Rand, p.grammars[step/2][step&1^1].clauses).bare, "by")
	}
	if loose && p.reads(step^1) {
		step ^= 1
	}
	clauses := p.grammars[step/2][step&1].clauses
	c := pick(p.Rand, clauses)
	if !c.be && !strings.Contains(c.bare, " ") && p.chance(0.3) {
		particle := p.say(" (in/in/on/for)")
		c.bare, c.third, c.past = c.bare+particle, c.third+particle, c.past+particle
	}
	return c
}

func (p *phraser) auxiliary(c clause) string {
	if c.be {
		return p.say("(is/was/is/was/are/were)")
	}
	return p.say("(does/did/does/did/do)")
}

// does is the predicate of something from which the step leads to the object.
func (p *phraser) does(step graph.Step, object string) string {
	c := p.clause(step)
	if c.be {
		return p.auxiliary(c) + " " + c.bare + " " + object
	}
	return pick(p.Rand, []string{c.third, c.past, c.bare}) + " " + object
}

// reads reports whether a step can be worded with the entity that it leaves as the subject.
func (p *phraser) reads(step graph.Step) bool { return len(p.grammars[step/2][step&1].clauses) > 0 }

// asObject chooses between "what did X direct" and "what was directed by X".
func (p *phraser) asObject(step graph.Step) bool {
	return !p.reads(step^1) || p.reads(step) && p.chance(0.5)
}

// kind is a noun for what a step leads to, in a phrase that names the relation elsewhere.
func (p *phraser) kind(step graph.Step) string {
	if noun, ok := p.noun(step); ok && p.chance(0.2) {
		return noun
	}
	return p.say("%1|%1|%1|%1|(things/people/person/ones)", anyNoun)
}

// reached is a noun phrase for what a step leads to from the inner one.
func (p *phraser) reached(step graph.Step, inner string) string {
	if noun, ok := p.noun(step); ok && p.chance(0.8) {
		if takesPossessive(inner) && p.chance(0.45) {
			return p.say("%2 ('s/'s/'s/'s/'s/) %1", noun, inner)
		}
		return p.say("the %1 of %2|the %1 of %2|the %1 of %2|%1 of %2|the %1 (for/in/of) %2", noun, inner)
	}
	if p.asObject(step) {
		c := p.clause(step)
		return p.say("(the /)%1 (that /which /)%2 %3", p.kind(step), inner, pick(p.Rand, []string{c.third, c.past}))
	}
	if c := p.clause(step ^ 1); c.be && p.chance(0.7) {
		return p.say("(the /)%1 %2 %3", p.kind(step), c.bare, inner)
	}
	return p.say("(the /)%1 (that/which/who) %2", p.kind(step), p.does(step^1, inner))
}

// takesPossessive reports whether 's after the phrase would apply to all of it. In "the mother of X's father" it does not.
func takesPossessive(phrase string) bool {
	phrase = strings.TrimPrefix(strings.TrimPrefix(phrase, "the "), anyNoun+" ")
	return strings.HasPrefix(phrase, firstName) || !strings.Contains(phrase, firstName) && len(strings.Fields(phrase)) <= 4
}

// ask is a question for what a step leads to from the inner phrase.
func (p *phraser) ask(step graph.Step, inner string) string {
	if noun, ok := p.noun(step); ok && p.chance(0.12) {
		return p.say("(what/which) %1 (is/was/are) %2|(what/which) %1 of %3 is %2|(what/which) %1 (does/did) %2 have|"+
			"(what/which) %1 (does/did) %2 %4 (in/under/to/)", noun, inner, anyNoun, nonsense)
	}
	if noun, ok := p.noun(step ^ 1); ok && p.chance(0.15) {
		return p.say("whose %1 (is/was) %2|(who/what) has %2 as (a/its/their) %1", noun, inner)
	}
	if _, ok := p.noun(step); p.chance(0.15 + 0.3*flag[float64](ok)) {
		return p.say("(what/who/which) (is/was/are/were) %1|(what/who) (is/was/are) %1|(what/who) 's %1|what is the name of %1|"+
			"(name/list/show/find/give me/tell me/show me) (all /)%1|%1", p.reached(step, inner))
	}
	opening := p.say("what|who|whom|(what/which) %1|(what/which) %1", p.kind(step))
	if !p.asObject(step) {
		return opening + " " + p.does(step^1, inner)
	}
	c := p.clause(step)
	if asks := p.grammars[step/2][step&1].asks; len(asks) > 0 && p.chance(0.7) {
		opening = pick(p.Rand, asks)
		if p.chance(0.8) {
			c.bare = withoutPreposition(c.bare)
		}
	}
	if p.chance(0.15) {
		if noun, ok := p.noun(step); ok && p.chance(0.5) {
			opening = p.say("(what/which) %1", noun)
		}
		return p.say("%1 %2 %3", inner, c.past, opening)
	}
	return p.say("%1 %2 %3 %4", opening, p.auxiliary(c), inner, c.bare)
}

func withoutPreposition(words string) string {
	words = strings.TrimSpace(words)
	if at := strings.LastIndex(words, " "); at > 0 && slices.Contains(prepositions, words[at+1:]) {
		return words[:at]
	}
	return words
}

// whether asks if the step leads from the subject to the object.
func (p *phraser) whether(step graph.Step, subject, object string) string {
	if p.profiles[step/2].oneWay && step&1 == 0 && p.chance(0.2) {
		return p.say("(is/was) %1 (a /an /)%2", subject, object)
	}
	c := p.clause(step)
	return p.say("%1 %2 %3 %4", p.auxiliary(c), subject, c.bare, object)
}

// blur adds words that carry no meaning, as real questions do.
func (p *phraser) blur(question string) string {
	words := strings.Fields(question)
	for p.chance(0.25) {
		filler := p.say("%1|%1|%2|the %2|(a/an/the/the/as/please/also/it/can you/do you know/exactly/in/on/for)", nonsense+p.say("(//es/ed)"), anyNoun)
		words = slices.Insert(words, p.IntN(len(words)+1), filler)
	}
	return strings.Join(words, " ")
}
