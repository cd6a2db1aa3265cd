package graph

import (
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"
)

// IsIRI reports whether id has the shape of a web address or a URN. Other ids with a colon,
// such as "concept:city" or "Alien:Resurrection", are ordinary names.
func IsIRI(id string) bool {
	scheme, rest, ok := strings.Cut(id, ":")
	if !ok || scheme == "" || !strings.HasPrefix(rest, "//") && scheme != "urn" {
		return false
	}
	return strings.Trim(scheme, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+-.") == "" &&
		!strings.Contains(rest, " ")
}

// SplitLiteral takes apart the id of a typed or language-tagged literal, which is written as in
// N-Triples: "1815"^^<http://www.w3.org/2001/XMLSchema#gYear> or "Londres"@fr. The suffix starts at ^^ or @.
func SplitLiteral(id string) (lexical, suffix string, ok bool) {
	if !strings.HasPrefix(id, `"`) {
		return "", "", false
	}
	end := strings.LastIndexByte(id, '"') + 1
	suffix = id[end:]
	typed := strings.HasPrefix(suffix, "^^<") && strings.HasSuffix(suffix, ">")
	tagged := len(suffix) > 1 && suffix[0] == '@' && !strings.ContainsAny(suffix, " _.")
	if !typed && !tagged {
		return "", "", false
	}
	lexical, err := strconv.Unquote(id[:end])
	return lexical, suffix, err == nil
}

// DefaultLabel names an id that has no label: an IRI by its last part, a literal by its
// lexical form, and anything else by itself.
func DefaultLabel(id string) string {
	if lexical, _, ok := SplitLiteral(id); ok {
		return lexical
	}
	if !IsIRI(id) {
		return id
	}
	last, separators := strings.TrimRight(id, "/#"), "/#"
	if strings.HasPrefix(id, "urn:") {
		separators = "/#:"
	}
	last = last[strings.LastIndexAny(last, separators)+1:]
	if last == "" {
		return id
	}
	if plain, err := url.PathUnescape(last); err == nil && utf8.ValidString(plain) {
		return plain
	}
	return last
}
