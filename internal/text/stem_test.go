package text

import (
	"strings"
	"testing"
)

func TestStemJoinsFormsAndKeepsWordsApart(t *testing.T) {
	owners := map[string]string{}
	for _, family := range []string{
		"direct directed director directors directs directing direction", "write written wrote writer writers writes",
		"star starred stars starring", "act actor actors acted", "release released releases", "born birth",
		"die died death dies", "child children", "country countries", "marry married marriage", "author authored authors",
		"kill killed killer kills", "class classes", "mother mothers", "old older oldest", "the", "thing things", "is", "москва",
	} {
		words := strings.Fields(family)
		want, _ := Stem(words[0])
		if owners[want] != "" {
			t.Errorf("%q and %q share the stem %q", owners[want], words[0], want)
		}
		owners[want] = words[0]
		for _, word := range words {
			if got, _ := Stem(word); got != want {
				t.Errorf("Stem(%q) = %q, want %q", word, got, want)
			}
		}
	}
}
