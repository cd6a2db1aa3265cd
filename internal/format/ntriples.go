package format

import "fmt"

func (f *fileReader) readNTriples(l *lines) error {
	f.report.Format = "N-Triples"
	out := &statements{fileReader: f, start: l.peek(sampleBytes)}
	return f.eachRow(func() error {
		line, err := l.next()
		if err != nil {
			return err
		}
		terms, n, err := parseNQuad(line)
		if err != nil {
			return f.badRow(l.number, "%w", err)
		}
		if n == 4 {
			f.report.Format = "N-Quads, with all graphs merged"
		}
		if n > 0 {
			out.add(terms[0], terms[1], terms[2])
		}
		return nil
	})
}

// parseNQuad returns the three or four terms of a line, or none for a comment.
func parseNQuad(line string) (terms [4]term, n int, err error) {
	x := lexer{line}
	if x.skipSpace(); x.rest == "" {
		return terms, 0, nil
	}
	for ; n < 3 || !x.take("."); n++ {
		switch {
		case n < 4 && x.take("<"):
			terms[n].value, err = x.absoluteIRI()
		case n < 4 && n != 1 && x.take("_:"):
			terms[n], err = x.blankLabel()
		case n == 2 && x.take(`"`):
			terms[n], err = x.plainLiteral()
		default:
			err = x.expected([]string{"a subject such as <http://…>", "a predicate such as <http://…>", "an object", "a final dot"}[min(n, 3)])
		}
		if err != nil {
			return terms, 0, err
		}
		x.skipSpace()
	}
	if x.skipSpace(); x.rest != "" {
		return terms, 0, x.expected("the end of the line")
	}
	return terms, n, nil
}

func (x *lexer) absoluteIRI() (string, error) {
	value, err := x.iriRef()
	if err == nil && !hasScheme(value) {
		err = fmt.Errorf("the IRI %s is relative, which N-Triples forbids: read the file with --format ttl", excerpt(value))
	}
	return value, err
}

// plainLiteral reads a literal of N-Triples after its opening quote.
func (x *lexer) plainLiteral() (t term, err error) {
	t.kind = literalTerm
	if t.value, err = x.shortString(`"`); err != nil {
		return t, err
	}
	if x.skipSpace(); x.take("@") {
		t.language, err = x.language()
	} else if x.take("^^<") {
		t.datatype, err = x.absoluteIRI()
	}
	return t, err
}
