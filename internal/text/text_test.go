package text

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hoptrail/hoptrail/internal/flat"
	"github.com/hoptrail/hoptrail/internal/graph"
)

func TestTokenize(t *testing.T) {
	for s, want := range map[string]string{
		"Who is Ada's father?":        "who|is|ada|'s|father",
		"ada 's  Zoë’S O'Shea_x":      "ada|'s|zoe|'s|o|shea|x",
		"Łódź Straße e\u0301te\u0301": "lodz|strasse|ete",
		"ＡＢＣ ΟΔΟΣ İzmir":              "abc|οδοσ|izmir",
		"谁是AB李":                       "谁|是|ab|李",
		"!!! _ '":                     "",
	} {
		var got []string
		for _, token := range Tokenize(s) {
			if got = append(got, token.Text); token.Text != Possessive && Fold(s[token.Start:token.End]) != token.Text {
				t.Errorf("%q: token %v has the wrong offsets", s, token)
			}
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%q: got %q, want %s", s, got, want)
		}
	}
}

func TestWords(t *testing.T) {
	for name, want := range map[string]string{
		"born_in": "born in", "placeOfBirth": "place of birth", "/film/director": "film director", "__music__album": "music album",
		"hasISBNCode": "has isbn code", "IN_CHARGE": "in charge", "P19": "p19", "homeURLs": "home urls",
	} {
		if got := strings.Join(Words(name), " "); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func sampleGraph() *graph.Graph {
	b := graph.NewBuilder()
	for _, id := range []string{
		"Q1", "New York", "New_York_City", "York", "Help!", "help", "Foo_(album)", "Ocean's Eleven", "!!!", "?", "Arnold Schwarzenegger",
		"http://e.org/CreativeWork", "United States of America", "Zeus", "Paris", "paris", "Spider-Man", "Apollo 11",
	} {
		b.Add(id, "in", "_:hub")
	}
	b.Add("paris", "near", "_:hub")
	b.SetLabel("Q1", "Ada Lovelace")
	b.AddAlias("Q1", "Augusta Byron")
	return b.Build()
}

// describe writes each mention as id:from-to, then * if it is verbatim and a ~ for each edit.
func describe(g *graph.Graph, mentions []Mention) string {
	var parts []string
	for _, m := range mentions {
		parts = append(parts, fmt.Sprintf("%s:%d-%d%s%s", g.ID(m.Entity), m.From, m.To, map[bool]string{true: "*"}[m.Verbatim], strings.Repeat("~", m.Edits)))
	}
	return strings.Join(parts, " ")
}

func TestMentions(t *testing.T) {
	g := sampleGraph()
	sections := flat.Sections{}
	NewIndex(g).Save(sections)
	for _, ix := range []*Index{LoadIndex(g, sections), LoadIndex(g, nil)} {
		for question, want := range map[string]string{
			"who is ADA  lovelace's father?": "Q1:2-4",
			"Augusta_Byron or q1":            "Q1:0-2* Q1:3-4",
			"in New York City":               "New York:1-3* New_York_City:1-4* York:2-3*",
			"who sang Help!?":                "Help!:2-3* help:2-3",
			"Foo_(album) 's artist":          "Foo_(album):0-1 Foo_(album):0-2*",
			"ocean’s eleven":                 "Ocean's Eleven:0-3",
			"who founded !!! ?":              "!!!:2-2*",
			"is !!!'s singer tall?":          "!!!:1-1*",
			"a creative work ?":              "http://e.org/CreativeWork:1-3",
			"PARIS":                          "paris:0-1 Paris:0-1",
			"Paris":                          "Paris:0-1* paris:0-1",
			"the hub":                        "",
		} {
			if got := describe(g, ix.Mentions(question, Tokenize(question))); got != want {
				t.Errorf("%q: got %s, want %s", question, got, want)
			}
		}
	}
}

func TestMisspeltAndPartial(t *testing.T) {
	g := sampleGraph()
	ix := NewIndex(g)
	for question, want := range map[string]string{
		"ada lovelaec": "Q1:0-2~", "who is zues": "Zeus:2-3~", "zes": "Zeus:0-1~", "arnld schwarzeneger": "Arnold Schwarzenegger:0-2~~",
		"arnold schwarzenager": "Arnold Schwarzenegger:0-2~~", "spiderman": "Spider-Man:0-1~",
		"parts": "", "apollo 12": "", "eda lovelace": "", "zaos": "",
	} {
		got := ix.Misspelt(question, Tokenize(question), func(word string) bool { return word == "parts" })
		if describe(g, got) != want {
			t.Errorf("%q: got %s, want %s", question, describe(g, got), want)
		}
	}
	for question, want := range map[string]string{"is lovelace of the usa": "Q1:1-2 United States of America:4-5", "11 states": ""} {
		if got := describe(g, ix.Partial(question, Tokenize(question))); got != want {
			t.Errorf("%q: got %s, want %s", question, got, want)
		}
	}
}

func TestLookupsByName(t *testing.T) {
	g := sampleGraph()
	ix := NewIndex(g)
	for want, got := range map[string][]graph.Entity{
		"Paris": ix.Named("Paris"), "paris|Paris": ix.Named("PARIS"), "New_York_City": ix.Named(" New York City"), "": ix.Named("New"),
		"Q1": ix.Near("where was lovlace born?", 3), "Arnold Schwarzenegger": ix.Near("schwarz", 3),
		"New York|New_York_City": ix.Complete("new y", 5), "York|New York": ix.Complete("yo", 2),
	} {
		var ids []string
		for _, e := range got {
			ids = append(ids, g.ID(e))
		}
		if strings.Join(ids, "|") != want {
			t.Errorf("got %q, want %s", ids, want)
		}
	}
}

func randomNames(b *graph.Builder, seed uint64, n int) []string {
	random, names := rand.New(rand.NewPCG(seed, 0)), make([]string, n)
	for i := range names {
		name := []byte("xxxxx xxxxxxx")
		for j := range name {
			if j != 5 {
				name[j] = byte('a' + random.IntN(26))
			}
		}
		names[i] = string(name)
		b.Add(names[i], "knows", names[random.IntN(i+1)])
	}
	return names
}

func TestUpdatedIndexFindsEveryNameThroughOneTypo(t *testing.T) {
	b := graph.NewBuilder()
	names := randomNames(b, 1, 200)
	base := b.Build()
	names = append(names, randomNames(b, 2, 200)...)
	g := b.BuildOn(base)
	ix := NewIndex(base).Update(g)
	if !slices.Equal(ix.sorted, NewIndex(g).sorted) {
		t.Error("the words are out of order")
	}
	for i, name := range names {
		e, _ := g.Lookup(name)
		at := []int{0, 1, 2, 3, 6, 8, 11}[i%7]
		before, after := name[:at], name[at+1:]
		for _, typo := range []string{before + after, before + "q" + after, before + "q" + name[at:], before + after[:1] + name[at:at+1] + after[1:]} {
			tokens := Tokenize(typo)
			if !slices.ContainsFunc(append(ix.Mentions(typo, tokens), ix.Misspelt(typo, tokens, nil)...), func(m Mention) bool { return m.Entity == e }) {
				t.Fatalf("%q does not lead to %q", typo, name)
			}
		}
	}
}

func TestParseValue(t *testing.T) {
	december10 := Value{1815 + 344.0/366, true}
	for label, want := range map[string]Value{
		"1815": {1815, false}, "-3.5e2": {-350, false}, "1,234,567.5": {1234567.5, false}, `"7"^^<http://e.org/int>`: {7, false},
		"1815-12-10": december10, "+1815-12-10T00:00:00Z": december10, "10 December 1815": december10, "Dec. 10th, 1815": december10,
		"1815/12/10": december10, "13/1/2000": {2000 + 12.0/366, true}, "January 1900": {1900, true}, "44 BC": {-44, true},
	} {
		if got, ok := ParseValue(label); !ok || got.IsDate != want.IsDate || math.Abs(got.Number-want.Number) > 1e-9 {
			t.Errorf("%q: got %v, %v, want %v", label, got, ok, want)
		}
	}
	for _, label := range []string{"", "NaN", "Apollo 11", "01/02/2024", "2023-02-30", "1,5", "0x10", "1e999", "1914-1918"} {
		if got, ok := ParseValue(label); ok {
			t.Errorf("%q was read as %v", label, got)
		}
	}
}

func TestValues(t *testing.T) {
	for question, want := range map[string]string{
		"born after 1 January 1900 and under 1.85?": "[{2 5 {1900 true}} {7 9 {1.85 false}}]",
		"below -5 in 1914-1918":                     "[{1 2 {-5 false}} {3 4 {1914 false}} {4 5 {1918 false}}]",
		"before 01/02/2024 or 1,000":                "[{5 7 {1000 false}}]",
	} {
		if got := fmt.Sprint(Values(question, Tokenize(question))); got != want {
			t.Errorf("%q: got %s, want %s", question, got, want)
		}
	}
}

func FuzzQuestion(f *testing.F) {
	ix := NewIndex(sampleGraph())
	for _, seed := range []string{"who is Ada's mère ?", "!!! 's 10 Dec 1815 -.5", "? new yrok city 李"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, question string) {
		tokens := Tokenize(question)
		for _, m := range slices.Concat(ix.Mentions(question, tokens), ix.Misspelt(question, tokens, nil), ix.Partial(question, tokens)) {
			if m.From > m.To || m.To > len(tokens) || m.Start >= m.End || m.End > len(question) {
				t.Errorf("%+v is out of bounds", m)
			}
		}
		Values(question, tokens)
		ix.Near(question, 3)
		ix.Complete(question, 3)
	})
}
