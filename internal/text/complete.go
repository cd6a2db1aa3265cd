package text

import (
	"slices"
	"strings"

	"github.com/hoptrail/hoptrail/internal/graph"
)

// CompleteEnd finds the longest run of a question's last words that begins a name, and returns it with up to n
// entities. A word such as "the" or "of" belongs to the run only where a label starts with it.
func (ix *Index) CompleteEnd(question string, n int) (typed string, found []graph.Entity) {
	const mostWords, fewestBytes = 6, 2
	tokens := Tokenize(question)
	for i := max(0, len(tokens)-mostWords); i < len(tokens); i++ {
		typed, minor := question[tokens[i].Start:], functionWords[tokens[i].Text]
		if len(typed) < fewestBytes || minor && i == len(tokens)-1 {
			break
		}
		found := slices.DeleteFunc(ix.Complete(typed, n), func(e graph.Entity) bool {
			return minor && !strings.HasPrefix(Fold(strings.ReplaceAll(ix.graph.Label(e), "_", " ")), Fold(typed))
		})
		if len(found) > 0 {
			return typed, found
		}
	}
	return "", nil
}
