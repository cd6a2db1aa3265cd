package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hoptrail/hoptrail"
)

// printAnswers lists answers for a reader, each above its trails.
func (a *App) printAnswers(answers []hoptrail.Answer) {
	for _, answer := range answers {
		line := fmt.Sprintf("%s  (%s)", answer.Label, percent(answer.Probability))
		if answer.Operation != "" {
			line += "  [" + answer.Operation + "]"
		}
		a.Printf("%s", line)
		for _, trail := range answer.Trails {
			a.Printf("    %s", drawTrail(trail.Facts, answer.ID))
		}
		if answer.Note != "" {
			a.Printf("    %s", answer.Note)
		}
	}
}

// percent never rounds to certainty.
func percent(p float64) string {
	switch {
	case p > 0.99:
		return ">99%"
	case p < 0.01:
		return "<1%"
	}
	return fmt.Sprintf("%.0f%%", 100*p)
}

// drawTrail writes a walk on one line. Each arrow points from a fact's head to its tail, and a dotted one is inferred.
func drawTrail(facts []hoptrail.Fact, end string) string {
	var line strings.Builder
	at := startOf(facts, end)
	for i, f := range facts {
		from, to := cmp.Or(f.HeadLabel, f.Head), cmp.Or(f.TailLabel, f.Tail)
		relation, left, right := cmp.Or(f.RelationLabel, f.Relation), "─", "→"
		if f.Inferred {
			relation, left = "┄ "+relation+", inferred "+percent(f.Probability)+" ┄", ""
		}
		if f.Head == at {
			at = f.Tail
		} else {
			at, from, to, left, right = f.Head, to, from, "←", left
		}
		if i == 0 {
			line.WriteString(from)
		}
		fmt.Fprintf(&line, " %s%s%s %s", left, relation, right, to)
	}
	return line.String()
}

// startOf finds where a walk begins: at the end of its first fact from which all facts join up, and if both will
// do, at the one that leads to end.
func startOf(facts []hoptrail.Fact, end string) (start string) {
	if len(facts) == 0 {
		return ""
	}
	for _, first := range []string{facts[0].Tail, facts[0].Head} {
		at, joined := first, true
		for _, f := range facts {
			joined = joined && (at == f.Head || at == f.Tail)
			if at == f.Head {
				at = f.Tail
			} else {
				at = f.Head
			}
		}
		if joined && at == end {
			return first
		}
		if joined {
			start = first
		}
	}
	return start
}
