package synth

import (
	"iter"
	"math/rand/v2"
)

// The planted relations. Rule i says that the relations 3i and then 3i+1 imply 3i+2.
var plantedNames = [...]string{
	"lives_in", "lies_in", "citizen_of",
	"works_for", "owned_by", "paid_by",
	"studied_at", "teaches_in", "speaks",
	"member_of", "follows",
}

const (
	rules             = 3
	memberOf, follows = 3 * rules, 3*rules + 1
	// Each rule has so many kinds of subject. The kinds after those are its middles and its ends.
	subjectKinds = 8
	hub          = kinds - 1
	chains       = 8
)

func middleKind(rule int) int { return rules*subjectKinds + 2*rule }

// ruleOf returns the rule that e is a subject of, if any.
func ruleOf(e int) (rule int, ok bool) {
	return e % kinds / subjectKinds, e%kinds < rules*subjectKinds
}

// share is a uniform number that depends on the seed, an entity and a purpose alone.
func (g Graph) share(e, purpose int) float64 {
	const spread = 0x9e3779b97f4a7c15
	return float64(rand.NewPCG((g.Seed+1)*spread+uint64(purpose), uint64(e+1)*spread).Uint64()>>11) / (1 << 53)
}

// next returns where a rule's first relation leads from a subject, or its second from a middle.
func (g Graph) next(e, relation int) int {
	return g.ofKind(middleKind(relation/3)+relation%3, g.share(e, relation))
}

// conclusion returns what a subject's rule implies, and whether the graph is to lack it.
func (g Graph) conclusion(e, rule int) (f Fact, held bool) {
	const share, most = 0.1, 1000
	chance := min(share, most*kinds/float64(rules*subjectKinds*g.core()))
	return Fact{e, 3*rule + 2, g.next(g.next(e, 3*rule), 3*rule+1)}, g.share(e, 3*rule+2) < chance
}

// HeldOut returns the facts that the rules imply and the graph lacks: a tenth of them, up to about a thousand.
func (g Graph) HeldOut() (facts []Fact) {
	for e := range g.core() {
		if rule, ok := ruleOf(e); ok {
			if f, held := g.conclusion(e, rule); held {
				facts = append(facts, f)
			}
		}
	}
	return facts
}

// planted yields the facts of the rules and of the shape.
func (g Graph) planted() iter.Seq[Fact] {
	return func(yield func(Fact) bool) {
		var facts []Fact
		for e := range g.Entities {
			facts = g.appendPlanted(facts[:0], e)
			for _, f := range facts {
				if !yield(f) {
					return
				}
			}
		}
	}
}

func (g Graph) appendPlanted(dst []Fact, e int) []Fact {
	if e >= g.core() { // both ends of a chain are tied to the rest, so that it is no tree
		if dst = append(dst, Fact{e, follows, e - chains}); e+chains >= g.Entities {
			dst = append(dst, Fact{e % chains, follows, e})
		}
		return dst
	}
	if g.Shape == Hub && e != hub {
		dst = append(dst, Fact{e, memberOf, hub})
	}
	if rule, ok := ruleOf(e); ok {
		if f, held := g.conclusion(e, rule); !held {
			dst = append(dst, f)
		}
		return append(dst, Fact{e, 3 * rule, g.next(e, 3*rule)})
	}
	for rule := range rules {
		if e%kinds == middleKind(rule) {
			dst = append(dst, Fact{e, 3*rule + 1, g.next(e, 3*rule+1)})
		}
	}
	return dst
}
