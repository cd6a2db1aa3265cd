package format

import (
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/hoptrail/hoptrail/internal/graph"
)

const (
	xsd  = "http://www.w3.org/2001/XMLSchema#"
	rdf  = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
	rdfs = "http://www.w3.org/2000/01/rdf-schema#"
	skos = "http://www.w3.org/2004/02/skos/core#"
	// ownScheme makes an IRI of any id, so that every graph can be written as RDF and read back.
	ownScheme = "urn:hoptrail:"
)

type termKind int

const (
	iriTerm termKind = iota
	blankTerm
	literalTerm
)

// term is an RDF term. A literal with neither datatype nor language is a string.
type term struct {
	kind                      termKind
	value, datatype, language string
}

func iri(value string) term { return term{value: value} }

var literalEscapes = func() *strings.Replacer {
	pairs := []string{`"`, `\"`, `\`, `\\`, "\n", `\n`, "\r", `\r`, "\t", `\t`}
	for c := range rune(' ') {
		pairs = append(pairs, string(c), fmt.Sprintf(`\u%04X`, c))
	}
	return strings.NewReplacer(pairs...)
}()

func quoteLiteral(lexical string) string { return `"` + literalEscapes.Replace(lexical) + `"` }

// literalID returns the id of a literal. That of a string is the string, as in a table, unless
// it could be taken for another kind of term.
func literalID(lexical, datatype, language string) string {
	if language != "" {
		return quoteLiteral(lexical) + "@" + strings.ToLower(language)
	}
	if datatype == "" || datatype == xsd+"string" {
		if _, _, isLiteral := graph.SplitLiteral(lexical); lexical != "" && !isLiteral && !graph.IsIRI(lexical) &&
			!strings.HasPrefix(lexical, "_:") && !strings.ContainsAny(lexical, "\x00\r") {
			return lexical
		}
		datatype = xsd + "string"
	}
	return quoteLiteral(lexical) + "^^<" + datatype + ">"
}

// scopedBlank matches the label of a blank node that already says which file it is from.
var scopedBlank = regexp.MustCompile(`^f[0-9a-f]{16}[-_][\w-]+$`)

// statements turns the triples of one RDF file into facts and names.
type statements struct {
	*fileReader
	start string // of the text
	scope string
}

func (s *statements) id(t term) string {
	switch t.kind {
	case literalTerm:
		return literalID(t.value, t.datatype, t.language)
	case blankTerm:
		if len(t.value) > 18 && scopedBlank.MatchString(t.value) {
			return "_:" + t.value
		}
		return "_:" + s.blankScope() + t.datatype + t.value
	}
	if escaped, ok := strings.CutPrefix(t.value, ownScheme); ok {
		if id, err := url.PathUnescape(escaped); err == nil && id != "" && strings.ToValidUTF8(id, "") == id {
			return id
		}
	}
	return t.value
}

// labelledBlank and freshBlank keep the nodes that a file names apart from those that it leaves unnamed.
func labelledBlank(label string) term { return term{kind: blankTerm, value: label, datatype: "_"} }
func freshBlank(n int) term           { return term{kind: blankTerm, value: fmt.Sprint(n), datatype: "-"} }

// blankScope is a hash of the file's name and bytes: the blank nodes of two files stay apart,
// and a file that is read again, to import or to remove, names the same ones.
func (s *statements) blankScope() string {
	if s.scope == "" {
		sum := xxhash.New()
		_, _ = sum.WriteString(filepath.Base(s.name) + "\x00" + s.start[:min(len(s.start), sampleBytes)])
		if s.file != nil { // a pipe cannot be read twice, so there the start has to do
			_, _ = io.Copy(sum, io.NewSectionReader(s.file, 0, 1<<62))
		}
		s.scope = fmt.Sprintf("f%016x", sum.Sum64())
	}
	return s.scope
}

func (s *statements) add(subject, predicate, object term) {
	if object.kind == literalTerm && isNaming(predicate.value) {
		s.nameOf(s.id(subject), predicate.value, object.value, object.language)
	} else {
		s.fact(s.id(subject), s.id(predicate), s.id(object))
	}
}

// namingRanks orders the predicates that give labels. Those that give aliases have rank 0.
var namingRanks = map[string]int{
	skos + "prefLabel": 4, "skos:prefLabel": 4,
	rdfs + "label": 3, "rdfs:label": 3,
	"http://schema.org/name": 2, "https://schema.org/name": 2, "schema:name": 2,
	"http://xmlns.com/foaf/0.1/name": 1, "foaf:name": 1,
	skos + "altLabel": 0, "skos:altLabel": 0, skos + "hiddenLabel": 0,
	"http://schema.org/alternateName": 0, "https://schema.org/alternateName": 0, "schema:alternateName": 0,
}

func isNaming(predicate string) bool {
	if !strings.HasSuffix(predicate, "abel") && !strings.HasSuffix(predicate, "ame") {
		return false
	}
	_, ok := namingRanks[predicate]
	return ok
}

// untaggedRank is the rank of a label with no language. Each preferred language is a multiple of
// it higher, and the others are below zero, where they never displace a stored label.
const untaggedRank = 16

func (f *fileReader) nameOf(id, predicate, name, language string) {
	rank := namingRanks[predicate]
	if rank == 0 {
		f.alias(id, name)
		return
	}
	preferred := f.Languages
	if len(preferred) == 0 {
		preferred = []string{"en"}
	}
	primary, _, _ := strings.Cut(language, "-")
	exact := slices.IndexFunc(preferred, func(p string) bool { return strings.EqualFold(p, language) })
	regional := slices.IndexFunc(preferred, func(p string) bool { return strings.EqualFold(p, primary) })
	switch {
	case exact >= 0:
		rank += untaggedRank*(1+len(preferred)-exact) + untaggedRank/2
	case regional >= 0:
		rank += untaggedRank * (1 + len(preferred) - regional)
	case language == "" || language == "mul":
		rank += untaggedRank
	default:
		rank -= untaggedRank
	}
	f.label(id, name, rank)
}

var iriParts = regexp.MustCompile(`^([^:/?#]+:)?(//[^/?#]*)?([^?#]*)(\?[^#]*)?(#.*)?$`)

// resolveIRI follows RFC 3986, section 5.2. net/url would percent-encode the letters that an IRI may hold.
func resolveIRI(base, reference string) string {
	if hasScheme(reference) {
		return reference
	}
	b, r := iriParts.FindStringSubmatch(base), iriParts.FindStringSubmatch(reference)
	authority, path, query := b[2], r[1]+r[3], r[4]
	switch {
	case r[2] != "":
		authority = r[2]
	case path == "":
		if query == "" {
			query = b[4]
		}
		return b[1] + authority + b[3] + query + r[5]
	case path[0] == '/':
	case authority != "" && b[3] == "":
		path = "/" + path
	default:
		path = b[3][:strings.LastIndexByte(b[3], '/')+1] + path
	}
	return b[1] + authority + removeDots(path) + query + r[5]
}

func removeDots(path string) string {
	var kept []string
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		if segment != "." && segment != ".." {
			kept = append(kept, segment)
			continue
		}
		if segment == ".." && len(kept) > 0 && (len(kept) > 1 || kept[0] != "") {
			kept = kept[:len(kept)-1]
		}
		if i == len(segments)-1 {
			kept = append(kept, "")
		}
	}
	return strings.Join(kept, "/")
}

func hasScheme(s string) bool {
	for i := range len(s) {
		if c := s[i]; !isLetter(c) && (i == 0 || !isDigit(c) && c != '+' && c != '-' && c != '.') {
			return c == ':' && i > 0
		}
	}
	return false
}

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }
func isDigit(c byte) bool  { return c >= '0' && c <= '9' }
