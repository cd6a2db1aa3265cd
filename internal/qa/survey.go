package qa

import (
	"cmp"
	"math"
)

// survey is what the beam found.
type survey struct {
	answers []*candidate // likeliest first
	// The probabilities of the readings that give an answer, that the graph cannot complete, that say the question
	// is not about the graph, and that meet a stranger.
	answering, broken, refusing, unknownFace float64
	bestBroken, bestRefusing                 *candidate
}

func (s *survey) add(c *candidate) {
	switch c.why {
	case "":
		s.answers, s.answering = append(s.answers, c), s.answering+c.probability()
	case UnknownFace:
		s.bestRefusing, s.unknownFace = likelier(s.bestRefusing, c), s.unknownFace+c.probability()
	case NotRecorded, NoEntity:
		s.bestRefusing, s.refusing = likelier(s.bestRefusing, c), s.refusing+c.probability()
	default:
		s.bestBroken, s.broken = likelier(s.bestBroken, c), s.broken+c.probability()
	}
}

func likelier(best, c *candidate) *candidate {
	if best == nil || c.logP > best.logP {
		return c
	}
	return best
}

// Doubt weighs the readings without an answer against those with one. Both weights are under 1, as most questions
// that people ask have an answer.
type Doubt struct {
	Broken   float64 `json:"broken"`
	Refusing float64 `json:"refusing"`
}

// against is the weight of the readings that speak against answering.
func (s *survey) against(d Doubt) float64 {
	return s.unknownFace + d.Refusing*s.refusing + d.Broken*s.broken
}

// declined returns the reading that outweighs all answers, if any.
func (s *survey) declined(doubt Doubt) *candidate {
	switch {
	case s.answering > s.against(doubt):
		return nil
	case s.bestBroken != nil && s.broken > s.refusing+s.unknownFace:
		return s.bestBroken
	}
	return cmp.Or(s.bestRefusing, &candidate{view: unlinked, outcome: outcome{why: Unclear}})
}

// confidence is the probability, before calibration, that the question has one of the answers found.
func (s *survey) confidence(doubt Doubt) float64 {
	unexplored, softer := max(1-s.answering-s.against(Doubt{1, 1}), 0), Doubt{math.Sqrt(doubt.Broken), math.Sqrt(doubt.Refusing)}
	return s.answering / (s.answering + s.against(softer) + softer.Broken*unexplored)
}
