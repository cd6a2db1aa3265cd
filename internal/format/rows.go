package format

import (
	"strings"

	"github.com/hoptrail/hoptrail/internal/graph"
)

// listSeparator parts the values of a cell that was a list in JSON or Parquet.
const listSeparator = 0

// typeRelation links a node to its labels in a graph database.
const typeRelation = "type"

// read turns one row into facts and names. A bad row adds nothing.
func (p *rowPlan) read(r row, values *spellings) error {
	if len(r.cells) > len(p.columns) {
		return p.badRow(r.line, "the row has %d cells where %d are expected: put quotes round a cell that holds a %s",
			len(r.cells), len(p.columns), p.table.dialect)
	}
	if p.id >= 0 && r.cell(p.head) == "" && r.cell(p.tail) == "" {
		return p.readEntity(r, values)
	}
	return p.readEdge(r, values)
}

func (p *rowPlan) readEdge(r row, values *spellings) error {
	head, relation, tail := r.cell(p.head), r.cell(p.relation), r.cell(p.tail)
	if p.relation < 0 {
		relation = p.RelationName
	}
	if head == "" || relation == "" || tail == "" {
		return p.incomplete(r, head, relation)
	}
	if p.verbatim && !isNaming(relation) {
		p.fact(head, relation, tail)
		return nil
	}
	if strings.IndexByte(head, listSeparator) >= 0 || strings.IndexByte(relation, listSeparator) >= 0 {
		return p.badRow(r.line, "the head and the relation must each be one value, not a list")
	}
	head = p.columns[p.head].space + head
	for tail := range strings.SplitSeq(tail, string(rune(listSeparator))) {
		tail = p.columns[p.tail].space + tail
		switch {
		case isNaming(relation) && !graph.IsIRI(tail):
			p.nameOf(head, relation, tail, "")
		case p.keepsTails:
			p.fact(head, relation, tail)
		default:
			values.add(spelt{Triple{head, relation, tail}, r.line, false})
		}
		p.readEdgeExtras(r, Triple{head, relation, tail}, values)
	}
	return nil
}

func (p *rowPlan) incomplete(r row, head, relation string) error {
	missing := "tail"
	if head == "" {
		missing = "head"
	} else if relation == "" {
		missing = "relation"
	}
	if p.table.dialect.separator == 0 {
		return p.badRow(r.line, "the record has no %s", missing)
	}
	return p.badRow(r.line, "the row has no %s: a fact is a head, a relation and a tail, %s-separated, and this is %s",
		missing, p.table.dialect, excerpt(strings.Join(r.cells, string(rune(p.table.dialect.separator)))))
}

// readEdgeExtras reads the labels and properties beside an edge.
func (p *rowPlan) readEdgeExtras(r row, edge Triple, values *spellings) {
	reified := ""
	for i, cell := range r.cells {
		switch c := &p.columns[i]; {
		case cell == "":
		case c.use == asHeadLabel:
			p.label(edge.Head, cell, columnRank)
		case c.use == asRelationLabel:
			p.label(edge.Relation, cell, columnRank)
		case c.use == asTailLabel:
			p.label(edge.Tail, cell, columnRank)
		case c.use == asProperty && p.EdgeProperties:
			if reified == "" {
				reified = "(" + edge.Head + ")-[" + edge.Relation + "]->(" + edge.Tail + ")"
				p.fact(reified, edge.Relation+" from", edge.Head)
				p.fact(reified, edge.Relation+" to", edge.Tail)
			}
			p.readProperty(reified, c, cell, r.line, values)
		}
	}
}

// columnRank is the rank of a label from a table: like that of an RDF label with no language.
const columnRank = untaggedRank

func (p *rowPlan) readEntity(r row, values *spellings) error {
	own, space := r.cell(p.id), p.columns[p.id].space
	if own == "" || strings.IndexByte(own, listSeparator) >= 0 {
		return p.badRow(r.line, "the row has no single value in its id column %q: fill it in, or choose another with --id", p.columns[p.id].header)
	}
	if len(own) > MaxKeyBytes {
		return p.badRow(r.line, "the id is longer than the limit of %d bytes", MaxKeyBytes)
	}
	if p.isTotal(r) {
		p.table.notef("line %d is taken for a row of totals", r.line)
		return nil
	}
	id := space + own
	if err := p.checkNumber(id, r); err != nil {
		return err
	}
	if space != "" {
		p.label(id, own, -untaggedRank)
	}
	if p.nameParts != nil {
		p.label(id, trim(r.cell(p.nameParts[0])+" "+r.cell(p.nameParts[1])), columnRank)
	}
	for i, cell := range r.cells {
		c := &p.columns[i]
		switch c.use {
		case asLabel:
			for _, label := range splitList(cell, c.list) {
				p.label(id, label, columnRank)
			}
		case asAlias:
			for _, alias := range splitList(cell, "|;") {
				p.alias(id, alias)
			}
		case asType:
			for _, kind := range splitList(cell, ";:") {
				p.fact(id, typeRelation, kind)
			}
		case asCode:
			p.alias(id, cell)
			fallthrough
		case asProperty:
			p.readProperty(id, c, cell, r.line, values)
		}
	}
	return nil
}

// isTotal recognises the sums below a spreadsheet: "Total", and then only numbers and gaps.
func (p *rowPlan) isTotal(r row) bool {
	if own := r.cell(p.id); len(own) > len("Grand Total:") || own[0] < 'G' || !oneOf(columnKey(own), "total totals grandtotal sum") {
		return false
	}
	for i, cell := range r.cells {
		if i != p.id && cell != "" && shapeOf(cell) != digitShape {
			return false
		}
	}
	return p.table.dialect.separator != 0 && (r.filled() < len(p.columns) || p.hasOpaqueIDs())
}

// checkNumber refuses a row whose number another file has given to something of another name.
func (p *rowPlan) checkNumber(id string, r row) error {
	if !p.numberedRows {
		return nil
	}
	for i, cell := range r.cells {
		if p.columns[i].use != asLabel || cell == "" {
			continue
		}
		if earlier, ok := p.numbered[id]; ok && earlier[0] != cell && earlier[1] != p.name {
			return p.fail(r.line, "the id %s is %s here and %s in %s: give each table ids of its own, or use the names as ids with --id",
				id, excerpt(cell), excerpt(earlier[0]), earlier[1])
		}
		if p.numbered == nil {
			p.numbered = map[string][2]string{}
		}
		p.numbered[strings.Clone(id)] = [2]string{strings.Clone(cell), p.name}
	}
	return nil
}

func (p *rowPlan) readProperty(id string, c *tableColumn, cell string, line int, values *spellings) {
	for _, value := range splitList(cell, c.list) {
		switch s := (spelt{Triple{id, c.name, value}, line, p.numberedRows}); {
		case isMissing(value):
		case c.reference:
			if whole := strings.TrimSuffix(value, ".0"); isDigits(whole) { // as pandas writes a column with gaps
				value = whole
			}
			p.fact(id, c.name, value)
		case c.isText:
			values.emit(s, value)
		default:
			values.add(s)
		}
	}
}

// isMissing recognises what databases and spreadsheets write for no value. NA is left alone: it is also Namibia.
func isMissing(cell string) bool {
	return cell == `\N` || cell == "NULL" || cell == "#N/A" || cell == "N/A" || cell == "NaN"
}
