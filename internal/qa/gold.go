package qa

import (
	"math"
	"slices"
	"strings"

	"github.com/hoptrail/hoptrail/internal/text"
)

// gold is a question's listed answers, in each of the ways that they can be meant.
type gold struct {
	entities set // with all namesakes
	listed   int // how many of the answers name an entity
	number   float64
	isNumber bool
	isYesNo  bool // number is then 1 or 0
}

func newGold(names *text.Index, answers []string) (g gold) {
	for _, answer := range answers {
		if named := names.Named(answer); len(named) > 0 {
			g.entities, g.listed = append(g.entities, named...), g.listed+1
		}
	}
	slices.Sort(g.entities)
	g.entities = slices.Compact(g.entities)
	g.listed = min(g.listed, len(g.entities))
	if len(answers) != 1 {
		return g
	}
	switch strings.ToLower(strings.TrimSpace(answers[0])) {
	case "yes", "true":
		g.isYesNo, g.number = true, 1
	case "no", "false":
		g.isYesNo = true
	default:
		value, ok := text.ParseValue(answers[0])
		g.isNumber, g.number = ok && !value.IsDate, value.Number
	}
	return g
}

// goldOf returns the answers that an outcome gives.
func goldOf(f form, out outcome) gold {
	if f.output == list {
		return gold{entities: out.members, listed: len(out.members)}
	}
	return gold{number: out.shown(), isYesNo: f.isYesNo(), isNumber: !f.isYesNo()}
}

// shown is the number as it is answered: time between dates is in whole years, as ages are.
func (o outcome) shown() float64 {
	if o.dated {
		return math.Trunc(o.number)
	}
	return o.number
}

// allows reports whether the form's kind of answer could be the gold one.
func (g *gold) allows(f form) bool {
	switch {
	case f.output == nothing:
		return false
	case f.output == list:
		return g.listed > 0
	case f.isYesNo():
		return g.isYesNo
	}
	return g.isNumber
}

// overlap is the Jaccard index of an outcome and the gold answers.
func (g *gold) overlap(f form, out outcome) float64 {
	switch {
	case out.why != "" || !g.allows(f):
		return 0
	case f.output == list:
		common := min(countCommon(out.members, g.entities), g.listed)
		return float64(common) / float64(len(out.members)+g.listed-common)
	case math.Abs(out.number-g.number) <= 1e-9*math.Abs(g.number),
		out.dated && f.output >= difference && math.Abs(out.number-g.number) < 1:
		return 1
	}
	return 0
}

// weight is how much a reading with this outcome counts as right.
func (g *gold) weight(f form, out outcome) float32 {
	overlap := g.overlap(f, out)
	return float32(overlap * overlap * overlap * overlap)
}
