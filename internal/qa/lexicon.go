package qa

import (
	"math"
	"strings"
	"unicode"

	"github.com/hoptrail/hoptrail/internal/store"
	"github.com/hoptrail/hoptrail/internal/text"
)

// The rows of a word table that come before the stems.
const (
	rowUnknown int32 = iota
	rowDigits
	rowFirst // marks the first anchor; the other markers follow
	rowSecond
	rowValue
	rowPhoto
	rowEnd
	rowRelationWord // added to a word that is in a relation's name
	rowBackwards    // added to a step that goes from tail to head
	rowEndings
	rowStems = rowEndings + int32(text.Endings)
)

// lexicon turns words into rows. A word is its stem plus its ending, so a form never seen still has a meaning.
type lexicon struct {
	stems      map[string]int32
	pretrained map[string]int32
	vectors    store.Tensor
}

// word is a token as the networks see it.
type word struct {
	stem, ending int32
	vector       int32 // row of the pretrained vectors, or -1
}

func newLexicon(stems, pretrained []string, vectors store.Tensor) *lexicon {
	return &lexicon{numbered(stems, rowStems), numbered(pretrained, 0), vectors}
}

func numbered(names []string, first int32) map[string]int32 {
	numbers := make(map[string]int32, len(names))
	for i, name := range names {
		numbers[name] = first + int32(i)
	}
	return numbers
}

func (l *lexicon) rows() int { return int(rowStems) + len(l.stems) }

func (l *lexicon) vectorWidth() int {
	if len(l.pretrained) == 0 {
		return 0
	}
	return l.vectors.Shape[1]
}

func (l *lexicon) word(folded string) word {
	stem, ending := text.Stem(folded)
	w := word{stem: l.stems[stem], ending: rowEndings + int32(ending), vector: -1}
	if w.stem == rowUnknown && strings.ContainsFunc(folded, unicode.IsDigit) {
		w.stem = rowDigits
	}
	if row, ok := l.pretrained[folded]; ok {
		w.vector = row
	}
	return w
}

func (l *lexicon) knows(folded string) bool { return l.stems[stemOf(folded)] >= rowStems }

// splitName returns the words of a relation's name. In a name with parts, such as /film/film/genre, the last part
// says what the relation is and the rest only where it belongs.
func splitName(name string) (last, rest []string) {
	parts := strings.FieldsFunc(strings.ReplaceAll(name, "__", "/"), func(r rune) bool { return strings.ContainsRune("/#.:", r) })
	for _, part := range parts {
		if words := text.Words(part); len(words) > 0 {
			last, rest = words, append(rest, last...)
		}
	}
	return last, rest
}

// share is the weight of each of n words in a sum that should keep its size.
func share(n int) float32 { return float32(1 / math.Sqrt(float64(n))) }
