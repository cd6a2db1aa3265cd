package text

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hoptrail/hoptrail/internal/flat"
	"github.com/hoptrail/hoptrail/internal/graph"
)

const (
	maxPartTokens = 4
	maxPartials   = 3 // entities for one span
)

// Partial returns the spans that are only part of a longer name: its first or last words
// ("obama", "united states") or its initials ("usa"). Each span has its three best-connected
// entities at most. A span that starts or ends with a word such as "the" or "of" is not tried.
func (ix *Index) Partial(_ string, tokens []Token) []Mention {
	var found []Mention
	var key []byte
	for from := range tokens {
		for to := from + 1; to <= min(len(tokens), from+maxPartTokens); to++ {
			if functionWords[tokens[from].Text] || functionWords[tokens[to-1].Text] {
				continue
			}
			key = appendKey(key[:0], tokens[from:to])
			for _, e := range ix.parts.find(flat.String(key)) {
				found = append(found, Mention{From: from, To: to, Start: tokens[from].Start, End: tokens[to-1].End, Entity: e})
			}
		}
	}
	return found
}

func (ix *Index) partsOf() termSource {
	var names []string
	var tokens []Token
	var key []byte
	return func(e graph.Entity, add func(string)) {
		names = ix.appendNames(names[:0], e, false)
		for _, name := range names {
			tokens = appendTokens(tokens[:0], name)
			if len(tokens) < 2 || len(tokens) > maxNameTokens {
				continue
			}
			for n := 1; n < len(tokens) && n <= maxPartTokens; n++ {
				for _, part := range [][]Token{tokens[:n], tokens[len(tokens)-n:]} {
					// A number alone is a value, or the tail of an id such as item_17.
					if !functionWords[part[0].Text] && !functionWords[part[n-1].Text] && (n > 1 || !startsWithDigit(part[0].Text)) {
						key = appendKey(key[:0], part)
						add(flat.String(key))
					}
				}
			}
			if key = appendInitials(key[:0], name, tokens); utf8.RuneCount(key) > 1 {
				add(flat.String(key))
			}
		}
	}
}

// appendInitials appends the folded first letter of each capitalised word, or of each word that
// is no function word if the name has no capitals.
func appendInitials(dst []byte, name string, tokens []Token) []byte {
	cased := strings.ContainsFunc(name, unicode.IsUpper)
	for _, t := range tokens {
		first, _ := utf8.DecodeRuneInString(name[t.Start:])
		if unicode.IsUpper(first) || !cased && unicode.IsLower(first) && !functionWords[t.Text] {
			_, size := utf8.DecodeRuneInString(t.Text)
			dst = append(dst, t.Text[:size]...)
		}
	}
	return dst
}
