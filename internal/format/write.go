package format

import (
	"bufio"
	"encoding/json"
	"io"
	"net/url"
	"strings"

	"github.com/hoptrail/hoptrail/internal/graph"
)

// WriteTSV writes each fact as head, relation and tail, with no header. A cell is quoted only
// where reading would otherwise change it.
func WriteTSV(w io.Writer, g *graph.Graph) error {
	return writeFacts(w, g, func(out *bufio.Writer, head, relation, tail string) error {
		return writeCells(out, "\t", "\n", tsvCell(head), tsvCell(relation), tsvCell(tail))
	})
}

// WriteJSONLines writes each fact as a record with a head, a relation and a tail.
func WriteJSONLines(w io.Writer, g *graph.Graph) error {
	return writeFacts(w, g, func(out *bufio.Writer, head, relation, tail string) error {
		encoder := json.NewEncoder(out)
		encoder.SetEscapeHTML(false)
		return encoder.Encode(Triple{head, relation, tail})
	})
}

// WriteLabels writes rows of an id, its label and its aliases.
func WriteLabels(w io.Writer, g *graph.Graph) error {
	out := bufio.NewWriter(w)
	for names := range g.GivenNames() {
		cells := append([]string{names.ID, names.Label}, names.Aliases...)
		for i := range cells {
			cells[i] = tsvCell(cells[i])
		}
		if err := writeCells(out, "\t", "\n", cells...); err != nil {
			return err
		}
	}
	return out.Flush()
}

func tsvCell(s string) string {
	opensQuote := strings.HasPrefix(s, `"`)
	if lexical, _, ok := graph.SplitLiteral(s); ok && lexical != "" && !strings.Contains(lexical, `"`) {
		opensQuote = false
	}
	if opensQuote || strings.ContainsAny(s, "\t\r\n") || trim(s) != s || isComment(s) || strings.HasPrefix(s, "\ufeff") {
		return `"` + strings.ReplaceAll(s, `"`, `""`) + `"`
	}
	return s
}

// WriteNTriples writes the facts and then the names. An id that is no RDF term becomes a string
// where it is only ever a tail, and otherwise an IRI that reads back as that id.
func WriteNTriples(w io.Writer, g *graph.Graph) error {
	subjects := map[string]bool{}
	for names := range g.GivenNames() {
		subjects[names.ID] = true
	}
	err := writeFacts(w, g, func(out *bufio.Writer, head, relation, tail string) error {
		object, isLiteral := literalOf(tail)
		if !isLiteral || isNaming(relation) || subjects[tail] || isHead(g, tail) {
			object = resourceOf(tail)
		}
		return writeCells(out, " ", " .\n", resourceOf(head), iriOf(relation), object)
	})
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	for names := range g.GivenNames() {
		if names.Label != "" {
			_ = writeCells(out, " ", " .\n", resourceOf(names.ID), "<"+rdfs+"label>", quoteLiteral(names.Label))
		}
		for _, alias := range names.Aliases {
			_ = writeCells(out, " ", " .\n", resourceOf(names.ID), "<"+skos+"altLabel>", quoteLiteral(alias))
		}
	}
	return out.Flush() // it reports any earlier failure too
}

func isHead(g *graph.Graph, id string) bool {
	e, _ := g.Lookup(id)
	steps, _ := g.Slots(e)
	for _, step := range steps {
		if step&1 == 0 {
			return true
		}
	}
	return false
}

// literalOf returns the literal that reads back as id, if there is one.
func literalOf(id string) (string, bool) {
	if x := (lexer{id}); x.take(`"`) {
		if t, err := x.plainLiteral(); err == nil && literalID(t.value, t.datatype, t.language) == id && (t.datatype != "" || t.language != "") {
			return id, true
		}
	}
	if literalID(id, "", "") != id || isOtherIRI(id) {
		return "", false
	}
	return quoteLiteral(id), true
}

// isOtherIRI recognises the common IRIs that graph.IsIRI takes for names.
func isOtherIRI(id string) bool {
	scheme, _, found := strings.Cut(id, ":")
	return found && oneOf(scheme, "mailto tel tag doi geo did file") && iriEnd(id) == len(id)
}

func resourceOf(id string) string {
	if label, ok := strings.CutPrefix(id, "_:"); ok && scopedBlank.MatchString(label) {
		return id
	}
	return iriOf(id)
}

func iriOf(id string) string {
	if (graph.IsIRI(id) || isOtherIRI(id)) && hasScheme(id) && iriEnd(id) == len(id) && !strings.HasPrefix(id, ownScheme) {
		return "<" + id + ">"
	}
	return "<" + ownScheme + url.PathEscape(id) + ">"
}

func writeFacts(w io.Writer, g *graph.Graph, write func(out *bufio.Writer, head, relation, tail string) error) error {
	out := bufio.NewWriterSize(w, 1<<16)
	for f := range g.Facts() {
		if err := write(out, g.ID(f.Head), g.RelationID(f.Relation), g.ID(f.Tail)); err != nil {
			return err
		}
	}
	return out.Flush()
}

func writeCells(out *bufio.Writer, separator, end string, cells ...string) error {
	for i, cell := range cells {
		if i > 0 {
			_, _ = out.WriteString(separator)
		}
		_, _ = out.WriteString(cell)
	}
	_, err := out.WriteString(end)
	return err
}
