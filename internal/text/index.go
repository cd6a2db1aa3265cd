package text

import (
	"math"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/hoptrail/hoptrail/internal/flat"
	"github.com/hoptrail/hoptrail/internal/graph"
)

// maxNameTokens is the most words in a name. A longer text is a description, and is found by its id only.
const maxNameTokens = 32

// indexVersion changes whenever names are split or folded differently; an older index is then rebuilt.
const indexVersion = 1

// Index finds entities by their labels, aliases and ids. It is safe for concurrent use.
type Index struct {
	graph    *graph.Graph
	names    postings // by the key of a whole name
	words    postings // by each word of a label or alias
	parts    postings // by the first words, the last words and the initials of those
	sorted   []int32  // the words in alphabetical order
	alphabet []rune   // the letters that a typo may have replaced or dropped
}

// NewIndex indexes the entities of g.
func NewIndex(g *graph.Graph) *Index { return (&Index{graph: &graph.Graph{}}).Update(g) }

// Update returns the index of g. It reads only the new entities if g extends the graph of ix.
func (ix *Index) Update(g *graph.Graph) *Index { return ix.UpdateWhile(g, func() {}) }

// UpdateWhile is Update for a graph that has its ids and names, and gets its facts from link. They run side by side.
func (ix *Index) UpdateWhile(g *graph.Graph, link func()) *Index {
	if !g.Extends(ix.graph) {
		ix = &Index{graph: &graph.Graph{}}
	}
	next, first, end := &Index{graph: g}, graph.Entity(ix.graph.NumEntities()), graph.Entity(g.NumEntities())
	degrees := sync.OnceValue(func() []uint32 {
		link()
		degrees := make([]uint32, end)
		for e := range end {
			degrees[e] = uint32(g.Degree(e))
		}
		return degrees
	})
	var work sync.WaitGroup
	work.Go(func() { degrees() })
	work.Go(func() { next.names = ix.names.extend(first, end, next.keysOf()).rank(degrees(), math.MaxInt) })
	work.Go(func() { next.parts = ix.parts.extend(first, end, next.partsOf()).rank(degrees(), maxPartials) })
	next.words = ix.words.extend(first, end, next.wordsOf()).rank(degrees(), math.MaxInt)
	next.sortWords(ix.sorted)
	next.collectAlphabet(ix)
	work.Wait()
	return next
}

// appendNames appends e's label and aliases, and its id if that is a further name.
func (ix *Index) appendNames(dst []string, e graph.Entity, withID bool) []string {
	label := ix.graph.Label(e)
	if !strings.HasPrefix(label, "_:") {
		dst = append(dst, label)
	}
	dst = append(dst, ix.graph.Aliases(e)...)
	if withID {
		if id := graph.DefaultLabel(ix.graph.ID(e)); id != label && !strings.HasPrefix(id, "_:") {
			dst = append(dst, id)
		}
	}
	return dst
}

// looseForm returns how people would write a name such as "Alien_(film)" or "CreativeWork".
func looseForm(name string) string {
	if open := strings.LastIndexByte(name, '('); open > 1 && name[len(name)-1] == ')' && (name[open-1] == ' ' || name[open-1] == '_') {
		return name[:open-1]
	}
	if !strings.ContainsAny(name, " _") {
		return splitCamelCase(name)
	}
	return name
}

// symbolKey is the key of a name that has no letter or digit.
func symbolKey(name string) string { return strings.TrimSpace(strings.ReplaceAll(name, "_", " ")) }

// A termSource passes each term of an entity to add, which keeps no reference to it.
type termSource func(e graph.Entity, add func(term string))

func (ix *Index) keysOf() termSource {
	var names []string
	var tokens []Token
	var key []byte
	return func(e graph.Entity, add func(string)) {
		names = ix.appendNames(names[:0], e, true)
		for _, name := range names {
			if loose := looseForm(name); loose != name {
				names = append(names, loose)
			}
		}
		for _, name := range names {
			if tokens = appendTokens(tokens[:0], name); len(tokens) == 0 {
				add(symbolKey(name))
			} else if len(tokens) <= maxNameTokens {
				key = appendKey(key[:0], tokens)
				add(flat.String(key))
			}
		}
	}
}

func (ix *Index) wordsOf() termSource {
	var names []string
	var tokens []Token
	return func(e graph.Entity, add func(string)) {
		names = ix.appendNames(names[:0], e, false)
		for _, name := range names {
			if tokens = appendTokens(tokens[:0], name); len(tokens) <= maxNameTokens {
				for _, t := range tokens {
					add(t.Text)
				}
			}
		}
	}
}

// sortWords merges the words that are not yet in sorted into it.
func (ix *Index) sortWords(sorted []int32) {
	words := &ix.words.terms
	added := make([]int32, words.Len()-len(sorted))
	for i := range added {
		added[i] = int32(len(sorted) + i)
	}
	compare := func(a, b int32) int { return strings.Compare(words.At(a), words.At(b)) }
	slices.SortFunc(added, compare)
	ix.sorted = make([]int32, 0, words.Len())
	for _, word := range added {
		before, _ := slices.BinarySearchFunc(sorted, word, compare)
		ix.sorted, sorted = append(append(ix.sorted, sorted[:before]...), word), sorted[before:]
	}
	ix.sorted = append(ix.sorted, sorted...)
}

// alphabetEnd is where the alphabets end in Unicode; past it a character is a syllable or a word.
const alphabetEnd = 0x1100

func (ix *Index) collectAlphabet(old *Index) {
	var seen [alphabetEnd]bool
	for _, r := range old.alphabet {
		seen[r] = true
	}
	for word := old.words.terms.Len(); word < ix.words.terms.Len(); word++ {
		for _, r := range ix.words.terms.At(int32(word)) {
			if r < alphabetEnd {
				seen[r] = true
			}
		}
	}
	for r, ok := range seen {
		if ok && unicode.IsLetter(rune(r)) {
			ix.alphabet = append(ix.alphabet, rune(r))
		}
	}
}

// Save adds the index's arrays to dst without copying them.
func (ix *Index) Save(dst flat.Sections) {
	dst["index.version"] = []byte{indexVersion}
	ix.names.save(dst, "index.names")
	ix.parts.save(dst, "index.parts")
	ix.words.save(dst, "index.words")
	dst["index.sorted"], dst["index.alphabet"] = flat.Bytes(ix.sorted), flat.Bytes(ix.alphabet)
}

// LoadIndex returns the index of g that Save stored in src, in constant time. If src has none
// that this release can use, it builds one.
func LoadIndex(g *graph.Graph, src flat.Sections) *Index {
	ix := &Index{graph: g, sorted: flat.View[int32](src["index.sorted"]), alphabet: flat.View[rune](src["index.alphabet"])}
	if !slices.Equal(src["index.version"], []byte{indexVersion}) || !ix.names.load(src, "index.names") ||
		!ix.parts.load(src, "index.parts") || !ix.words.load(src, "index.words") {
		return NewIndex(g)
	}
	return ix
}
