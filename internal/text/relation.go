package text

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hoptrail/hoptrail/internal/graph"
)

// RelationsNamed returns the relations whose id, label or alias has the same words as name. It also
// returns up to n that share words with it, or are spelt much like it, best first.
func RelationsNamed(g *graph.Graph, name string, n int) (named, near []graph.Relation) {
	words, likeness := Words(name), make([]float64, g.NumRelations())
	if len(words) == 0 {
		return nil, nil
	}
	for r := range graph.Relation(g.NumRelations()) {
		same := false
		for _, own := range append(g.RelationAliases(r), g.RelationID(r), g.RelationLabel(r)) {
			ownWords := Words(own)
			same = same || slices.Equal(words, ownWords)
			likeness[r] = max(likeness[r], wordLikeness(words, ownWords))
		}
		if same {
			named = append(named, r)
		} else if likeness[r] > 0 {
			near = append(near, r)
		}
	}
	slices.SortStableFunc(near, func(a, b graph.Relation) int { return cmp.Compare(likeness[b], likeness[a]) })
	return named, near[:min(n, len(near))]
}

// wordLikeness counts the letters of the words that own has too, give or take a typo. Of two names
// with as many, the shorter is more alike.
func wordLikeness(words, own []string) float64 {
	alike := func(a, b string) bool { return withinEdits(a, b, min(len(a)/4, 2)) }
	if whole := strings.Join(words, ""); alike(whole, strings.Join(own, "")) {
		return float64(len(whole) + 1)
	}
	letters := 0
	for _, word := range words {
		if len(word) > 2 && slices.ContainsFunc(own, func(o string) bool { return alike(word, o) }) {
			letters += len(word)
		}
	}
	return float64(letters) * (1 + 0.01/float64(len(own)+1))
}
