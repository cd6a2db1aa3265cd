package format

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"
)

func (f *fileReader) readTurtle(l *lines) error {
	f.report.Format = "Turtle"
	out := &statements{fileReader: f, start: l.peek(sampleBytes)}
	return f.eachRow(newTurtle(l, cmp.Or(f.Base, "file:///"), out.add).statement)
}

// turtle parses RDF 1.1 Turtle by recursive descent, a line at a time.
type turtle struct {
	lexer
	lines    *lines
	base     string
	prefixes map[string]string
	emit     func(subject, predicate, object term)
	blanks   int
	depth    int
	ended    error // why there are no more lines
}

func newTurtle(l *lines, base string, emit func(subject, predicate, object term)) *turtle {
	return &turtle{lines: l, base: base, prefixes: map[string]string{}, emit: emit}
}

// skip moves to the next token, across lines. At the end of the text rest stays empty.
func (p *turtle) skip() {
	for p.skipSpace(); p.rest == "" && p.ended == nil; p.skipSpace() {
		p.rest, p.ended = p.lines.next()
	}
}

func (p *turtle) accept(token string) bool {
	p.skip()
	return p.take(token)
}

func (p *turtle) expect(token string) error {
	if !p.accept(token) {
		return p.expected(token)
	}
	return nil
}

// statement parses one directive or group of triples. It returns io.EOF after the last.
func (p *turtle) statement() error {
	if p.skip(); p.rest == "" {
		return p.ended
	}
	err := p.directiveOrTriples()
	if p.ended != nil && !errors.Is(p.ended, io.EOF) {
		return p.ended
	}
	if err != nil {
		return p.lines.fail(p.lines.number, "%w", err)
	}
	return nil
}

func (p *turtle) directiveOrTriples() error {
	start := p.rest
	dotted := p.take("@")
	keyword := p.dottedName(isNameLetter)
	if !dotted {
		keyword = strings.ToLower(keyword)
	}
	var err error
	switch prefixed := !dotted && strings.HasPrefix(p.rest, ":"); {
	case keyword == "prefix" && !prefixed:
		err = p.prefix()
	case keyword == "base" && !prefixed:
		p.base, err = p.fullIRI()
	default:
		p.rest, dotted = start, true
		err = p.triples()
	}
	if err != nil || !dotted {
		return err
	}
	return p.expect(".")
}

func (p *turtle) prefix() (err error) {
	p.skip()
	name := strings.Clone(p.dottedName(isNameLetter))
	if !p.take(":") {
		return p.expected("a prefix and a colon")
	}
	p.prefixes[name], err = p.fullIRI()
	return err
}

func (p *turtle) triples() error {
	if p.accept("[") {
		subject, empty, err := p.propertyList()
		if p.skip(); err != nil || !empty && strings.HasPrefix(p.rest, ".") {
			return err
		}
		return p.predicates(subject)
	}
	subject, err := p.resource()
	if err != nil {
		return err
	}
	return p.predicates(subject)
}

func (p *turtle) predicates(subject term) error {
	for {
		predicate, err := p.verb()
		for more := err == nil; more; more = err == nil && p.accept(",") {
			var object term
			if len(subject.value) > MaxKeyBytes || len(predicate.value) > MaxKeyBytes {
				return fmt.Errorf("the subject or predicate is longer than the limit of %d bytes", MaxKeyBytes)
			}
			if object, err = p.object(); err == nil {
				p.emit(subject, predicate, object)
			}
		}
		if err != nil || !p.accept(";") {
			return err
		}
		for p.accept(";") {
		}
		if p.rest == "" || p.rest[0] == '.' || p.rest[0] == ']' {
			return nil
		}
	}
}

// keyword takes word unless it is the start of a prefixed name.
func (p *turtle) keyword(word string) bool {
	ahead := p.lexer
	if !strings.HasPrefix(p.rest, word) || ahead.dottedName(isNameLetter) != word || ahead.take(":") {
		return false
	}
	return p.take(word)
}

func (p *turtle) verb() (term, error) {
	if p.skip(); p.keyword("a") {
		return iri(rdf + "type"), nil
	}
	value, err := p.iri()
	return iri(value), err
}

func (p *turtle) resource() (term, error) {
	switch {
	case p.accept("_:"):
		return p.blankLabel()
	case p.take("("):
		return p.collection()
	}
	value, err := p.iri()
	return iri(value), err
}

var turtleNumber = regexp.MustCompile(`^[+-]?(?:(\d+\.\d*[eE][+-]?\d+|\.?\d+[eE][+-]?\d+)|(\d*\.\d+)|\d+)`)

func (p *turtle) object() (term, error) {
	switch {
	case p.accept("["):
		node, _, err := p.propertyList()
		return node, err
	case p.rest == "":
		return term{}, p.expected("an object")
	case p.rest[0] == '"' || p.rest[0] == '\'':
		return p.literal()
	case p.keyword("true"):
		return term{kind: literalTerm, value: "true", datatype: xsd + "boolean"}, nil
	case p.keyword("false"):
		return term{kind: literalTerm, value: "false", datatype: xsd + "boolean"}, nil
	case p.rest[0] <= '9':
		if number := turtleNumber.FindStringSubmatch(p.rest); number != nil {
			datatype := "integer"
			if number[1] != "" {
				datatype = "double"
			} else if number[2] != "" {
				datatype = "decimal"
			}
			return term{kind: literalTerm, value: p.advance(len(number[0])), datatype: xsd + datatype}, nil
		}
	}
	return p.resource()
}

var errTooDeep = fmt.Errorf("lists and blank nodes are nested deeper than the limit of %d", MaxNesting)

func (p *turtle) fresh() term {
	p.blanks++
	return freshBlank(p.blanks)
}

// propertyList parses a blank node after its "[".
func (p *turtle) propertyList() (node term, empty bool, err error) {
	if node = p.fresh(); p.accept("]") {
		return node, true, nil
	}
	if p.depth++; p.depth > MaxNesting {
		return node, false, errTooDeep
	}
	if err = p.predicates(node); err == nil {
		err = p.expect("]")
	}
	p.depth--
	return node, false, err
}

// collection parses a list after its "(".
func (p *turtle) collection() (term, error) {
	if p.accept(")") {
		return iri(rdf + "nil"), nil
	}
	if p.depth++; p.depth > MaxNesting {
		return term{}, errTooDeep
	}
	first := p.fresh()
	for cell := first; cell.kind == blankTerm; {
		item, err := p.object()
		if err != nil {
			return term{}, err
		}
		next := iri(rdf + "nil")
		if !p.accept(")") {
			next = p.fresh()
		}
		p.emit(cell, iri(rdf+"first"), item)
		p.emit(cell, iri(rdf+"rest"), next)
		cell = next
	}
	p.depth--
	return first, nil
}

func (p *turtle) literal() (t term, err error) {
	t.kind = literalTerm
	if quote := p.advance(1); p.take(quote + quote) {
		t.value, err = p.longString(quote + quote + quote)
	} else {
		t.value, err = p.shortString(quote)
	}
	switch {
	case err != nil:
	case p.accept("@"):
		t.language, err = p.language()
	case p.take("^^"):
		t.datatype, err = p.iri()
	}
	return t, err
}

func (p *turtle) longString(quote string) (string, error) {
	start := p.lines.number
	value, err := p.stringPart(nil, quote)
	for errors.Is(err, errOpenString) {
		value = append(value, p.lines.ending...)
		if p.rest, p.ended = p.lines.next(); p.ended != nil || len(value) > MaxLineBytes {
			return "", fmt.Errorf("the string that opens on line %d does not close within %d MiB", start, MaxLineBytes>>20)
		}
		value, err = p.stringPart(value, quote)
	}
	return string(value), err
}

// fullIRI parses the IRI of a directive.
func (p *turtle) fullIRI() (string, error) {
	if p.skip(); !strings.HasPrefix(p.rest, "<") {
		return "", p.expected("an IRI in angle brackets")
	}
	value, err := p.iri()
	if len(value) > MaxKeyBytes {
		return "", fmt.Errorf("the IRI is longer than the limit of %d bytes for a prefix or base", MaxKeyBytes)
	}
	return strings.Clone(value), err
}

func (p *turtle) iri() (string, error) {
	if p.accept("<") {
		value, err := p.iriRef()
		return resolveIRI(p.base, value), err
	}
	start := p.rest
	prefix := p.dottedName(isNameLetter)
	if !p.take(":") {
		p.rest = start
		return "", p.expected("an IRI or a prefixed name")
	}
	namespace, ok := p.prefixes[prefix]
	if !ok {
		return "", fmt.Errorf("the prefix %s is not declared: add a @prefix line for it", excerpt(prefix+":"))
	}
	return namespace + p.localName(), nil
}

// localName reads what follows a prefix's colon.
func (p *turtle) localName() string {
	const hex = "0123456789abcdefABCDEF"
	end := 0
	for i := 0; i < len(p.rest); {
		rest := p.rest[i:]
		r, size := utf8.DecodeRuneInString(rest)
		switch {
		case r == '\\' && len(rest) > 1 && strings.IndexByte(`_~.-!$&'()*+,;=/?#@%`, rest[1]) >= 0:
			size = 2
		case r == '%' && len(rest) > 2 && strings.Trim(rest[1:3], hex) == "":
			size = 3
		case r == ':' || startsLabel(r) || i > 0 && (r == '.' || continuesName(r)):
		default:
			return strings.ReplaceAll(p.advance(end), `\`, "")
		}
		if i += size; r != '.' {
			end = i
		}
	}
	return strings.ReplaceAll(p.advance(end), `\`, "")
}
