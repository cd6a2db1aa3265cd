package format

import (
	"slices"
	"strconv"
	"strings"
)

func isLabelHeader(cells []string) bool {
	keys := keysOf(cells)
	return keys.find(labelIDNames) >= 0 && keys.find(labelNames+" "+aliasNames) >= 0
}

const (
	labelIDNames = idNames + " qid mid entity relation node item"
	labelNames   = nameNames + " title text"
)

// readLabels reads rows of an id, its label and any aliases. Further rows for an id give aliases.
func (f *fileReader) readLabels(t *table) error {
	f.report.Format += " labels"
	if t.header == nil && (f.Header == "no" || !t.findHeader(isLabelHeader)) {
		if t.dropSetOffTitles(); f.Header == "yes" && len(t.sample) > 0 {
			t.takeHeader()
		}
	}
	id, label, aliases := t.margin(), t.margin()+1, -1
	named := isLabelHeader(t.header)
	if named {
		keys := keysOf(t.header)
		id, label, aliases = keys.find(labelIDNames), keys.find(labelNames), keys.find(aliasNames)
	}
	literals, labelled := hasBytesLiterals(t), map[string]bool{}
	return f.eachRow(func() error {
		r, err := t.next()
		if err != nil {
			return err
		}
		entity, name, others := r.cell(id), r.cell(label), []string{r.cell(aliases)}
		if !named {
			others = r.cells[min(label+1, len(r.cells)):]
		}
		switch {
		case entity == "" || t.width < 2 && t.header == nil:
			return f.badRow(r.line, "a row of labels needs an id and then a label, with a tab or a comma between them")
		case t.dialect.isCSV() && len(r.cells) > max(t.width, len(t.header)):
			return f.badRow(r.line, "the row has %d cells and the others have %d: put quotes round a label that holds a %s", len(r.cells), t.width, t.dialect)
		case literals:
			name = decodeBytesLiteral(name)
		}
		if labelled[entity] {
			f.alias(entity, name)
		} else if name != "" {
			labelled[entity] = true
			f.report.Names++
			f.Sink.SetLabel(entity, name)
		}
		for _, cell := range others {
			for _, alias := range splitList(cell, "|") {
				f.alias(entity, alias)
			}
		}
		return nil
	})
}

// splitList splits a cell at any of the separators, and at listSeparator.
func splitList(cell, separators string) []string {
	items := strings.FieldsFunc(cell, func(r rune) bool { return r == listSeparator || strings.ContainsRune(separators, r) })
	for i := range items {
		items[i] = trim(items[i])
	}
	return slices.DeleteFunc(items, func(item string) bool { return item == "" })
}

// hasBytesLiterals recognises KVQA's map of names, which Python wrote as b'Wolfgang J\xc3\xb6rg'.
func hasBytesLiterals(t *table) bool {
	body := t.body()
	return len(body) > 0 && !slices.ContainsFunc(body, func(r row) bool { return len(r.cells) != 2 || !isBytesLiteral(r.cells[1]) })
}

func isBytesLiteral(s string) bool {
	return len(s) >= 3 && s[0] == 'b' && (s[1] == '\'' || s[1] == '"') && s[len(s)-1] == s[1]
}

func decodeBytesLiteral(s string) string {
	if !isBytesLiteral(s) {
		return s
	}
	var decoded []byte
	for rest := s[2 : len(s)-1]; rest != ""; {
		r, wide, tail, err := strconv.UnquoteChar(rest, s[1])
		switch {
		case err != nil:
			decoded, tail = append(decoded, rest[0]), rest[1:]
		case wide:
			decoded = append(decoded, string(r)...)
		default:
			decoded = append(decoded, byte(r))
		}
		rest = tail
	}
	return strings.ToValidUTF8(string(decoded), "\ufffd")
}
