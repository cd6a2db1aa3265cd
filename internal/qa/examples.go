package qa

import (
	"context"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/text"
)

// Examples returns up to n well-formed questions of one to three hops that the model answers rightly.
func (e *Engine) Examples(ctx context.Context, n int) (questions []string) {
	rng, used := rand.New(rand.NewPCG(1, 1)), map[string]bool{}
	for try := 0; try < 200*n && len(questions) < n && e.graph.NumEntities() > 0 && ctx.Err() == nil; try++ {
		topic := rng.Int32N(int32(e.graph.NumEntities()))
		wording, end := e.plainWording(rng, topic, 1+(len(questions)+try/(50*n))%e.model.Hops%3)
		if wording == "" || used[wording] && try < 100*n {
			continue
		}
		question := strings.Replace(wording, firstName, strings.ReplaceAll(e.graph.Label(topic), "_", " "), 1)
		result := e.Ask(Question{Text: question}, Options{Top: 8})
		if result.Total <= 8 && !slices.Contains(questions, question) && slices.ContainsFunc(result.Answers, func(a Answer) bool { return a.Entity == end }) {
			questions, used[wording] = append(questions, question), true
		}
	}
	return questions
}

// plainWording asks about a random path whose steps can be worded without inflecting a word.
func (e *Engine) plainWording(rng *rand.Rand, topic graph.Entity, hops int) (question string, end graph.Entity) {
	inner, end := firstName, topic
	for hop := 1; ; hop++ {
		steps, _ := e.graph.Slots(end)
		if len(steps) == 0 {
			return "", 0
		}
		step := pick(rng, steps)
		if end = pick(rng, e.graph.Follow(end, step)); end == topic {
			return "", 0
		}
		words, _ := splitName(e.graph.RelationLabel(step / 2))
		for len(words) > 1 && slices.Contains(auxiliaries, words[0]) {
			words = words[1:]
		}
		if len(words) == 0 {
			return "", 0
		}
		name, last := strings.Join(words, " "), words[len(words)-1]
		noun, verbal := "", endingOf(words[0]) == text.Past && slices.Contains(prepositions, last)
		if last == "of" && step&1 == 1 {
			noun = strings.TrimSuffix(name, " of")
		} else if step&1 == 0 && endingOf(words[0]) != text.Past && !slices.Contains(prepositions, last) && !slices.Contains(prepositions, words[0]) {
			noun = name
		}
		switch {
		case noun != "" && hop < hops:
			inner = "the " + noun + " of " + inner
		case noun != "":
			return "What " + map[bool]string{false: "is", true: "are"}[endingOf(last) == text.Plural || endingOf(last) == text.Agents] + " the " + noun + " of " + inner + "?", end
		case verbal && step&1 == 0 && hop == hops:
			return "What was " + inner + " " + name + "?", end
		case verbal && hop == hops:
			return "What was " + name + " " + inner + "?", end
		default:
			return "", 0
		}
	}
}
