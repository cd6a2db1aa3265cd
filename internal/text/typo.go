package text

import (
	"slices"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hoptrail/hoptrail/internal/flat"
)

const (
	minTypoLetters = 4  // in the longer of a word and its correction
	longName       = 10 // bytes from which a name may have two typos
	maxTypoBytes   = 48 // of a word worth correcting
	maxSuspects    = 16 // words of one question that are corrected
	maxCorrections = 32 // of one word
	typoWindow     = 24 // words on each side, alphabetically, that are tried for two typos
)

// A correction is a word of some name, or two of them, that a typed word may stand for.
type correction struct {
	word  string
	edits int
}

// Misspelt returns the spans that name an entity but for typos: one wrong, missing, extra or
// swapped letter in a word of four or more, or two in a long name. It corrects only words for
// which known is false, and never a word with a digit. Two typos within one word are found
// when the word's beginning is right.
func (ix *Index) Misspelt(question string, tokens []Token, known func(word string) bool) []Mention {
	s := typoSearch{ix: ix, tokens: tokens}
	last, suspects := -1, 0
	for i, t := range tokens {
		if suspects == maxSuspects || !correctable(t.Text) || known != nil && known(t.Text) {
			continue
		}
		suspects++
		if corrections := ix.corrections(t.Text); len(corrections) > 0 {
			if s.corrections == nil {
				s.corrections = make([][]correction, len(tokens))
			}
			s.corrections[i], last = corrections, i
		}
	}
	for from := range last + 1 {
		s.extend(make([]byte, 0, 128), from, from, 0)
	}
	return s.found
}

type typoSearch struct {
	ix          *Index
	tokens      []Token
	corrections [][]correction
	found       []Mention
}

// extend tries each way to go on from key, which spells tokens[from:to] with so many edits.
func (s *typoSearch) extend(key []byte, from, to, edits int) {
	if edits == 1 || edits == 2 && len(key) >= longName {
		s.report(s.ix.names.find(flat.String(key)), from, to, edits)
	}
	if to == len(s.tokens) || to-from == maxNameTokens {
		return
	}
	if to > from {
		key = append(key, ' ')
	}
	if word := s.tokens[to].Text; s.ix.hasWord(word) {
		s.extend(append(key, word...), from, to+1, edits)
	}
	for _, c := range s.corrections[to] {
		if edits+c.edits <= 2 {
			s.extend(append(key, c.word...), from, to+1, edits+c.edits)
		}
	}
}

func (s *typoSearch) report(entities []int32, from, to, edits int) {
	for _, e := range entities[:min(len(entities), maxNamesakes)] {
		s.found = append(s.found, Mention{From: from, To: to, Start: s.tokens[from].Start, End: s.tokens[to-1].End, Entity: e, Edits: edits})
	}
}

func (ix *Index) hasWord(word string) bool {
	_, ok := ix.words.terms.Find(word)
	return ok
}

func correctable(word string) bool {
	return len(word) <= maxTypoBytes && utf8.RuneCountInString(word) >= minTypoLetters-1 && !strings.ContainsFunc(word, unicode.IsDigit)
}

// corrections returns the words of names that are one edit from word or, failing those, two.
func (ix *Index) corrections(word string) []correction {
	var found []correction
	add := func(c correction) {
		if c.word != word && len(found) < maxCorrections && !slices.Contains(found, c) {
			found = append(found, c)
		}
	}
	short := utf8.RuneCountInString(word) < minTypoLetters
	ix.eachEdit(word, func(edited []byte) {
		if i, ok := ix.words.terms.Find(flat.String(edited)); ok && (!short || utf8.RuneCount(edited) >= minTypoLetters) {
			add(correction{ix.words.terms.At(i), 1})
		}
	})
	for i := range word {
		if i > 0 && !short && ix.hasWord(word[:i]) && ix.hasWord(word[i:]) {
			add(correction{word[:i] + " " + word[i:], 1})
		}
	}
	if len(found) > 0 || len(word) <= minTypoLetters || ix.hasWord(word) {
		return found
	}
	at := ix.wordRank(word)
	for _, i := range ix.sorted[max(0, at-typoWindow):min(len(ix.sorted), at+typoWindow)] {
		if other := ix.words.terms.At(i); correctable(other) && withinEdits(word, other, 2) {
			add(correction{other, 2})
		}
	}
	return found
}

// wordRank returns the number of words that sort before word.
func (ix *Index) wordRank(word string) int {
	return sort.Search(len(ix.sorted), func(i int) bool { return ix.words.terms.At(ix.sorted[i]) >= word })
}

// eachEdit passes every spelling one edit from word to try, in a buffer that it reuses.
func (ix *Index) eachEdit(word string, try func([]byte)) {
	first, _ := utf8.DecodeRuneInString(word)
	buffer := make([]byte, 0, len(word)+utf8.UTFMax)
	for i := 0; i <= len(word); {
		_, size := utf8.DecodeRuneInString(word[i:])
		before, after := append(buffer, word[:i]...), word[i+size:]
		for _, letter := range ix.alphabet {
			if letter>>7 != first>>7 { // a letter of another script
				continue
			}
			with := utf8.AppendRune(before, letter)
			try(append(with, word[i:]...))
			if size > 0 {
				try(append(with, after...))
			}
		}
		if size == 0 {
			return
		}
		try(append(before, after...))
		if _, next := utf8.DecodeRuneInString(after); next > 0 {
			try(append(append(append(before, after[:next]...), word[i:i+size]...), after[next:]...))
		}
		i += size
	}
}

// withinEdits reports whether at most n insertions, deletions, replacements and swaps of bytes turn a into b.
func withinEdits(a, b string, n int) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if a == "" || b == "" {
		return len(a)+len(b) <= n
	}
	if n == 0 || len(a) > len(b)+n || len(b) > len(a)+n {
		return false
	}
	swapped := len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0]
	return withinEdits(a[1:], b[1:], n-1) || withinEdits(a[1:], b, n-1) || withinEdits(a, b[1:], n-1) ||
		swapped && withinEdits(a[2:], b[2:], n-1)
}
