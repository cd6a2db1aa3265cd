package format

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// rowPlan says how the rows of a table become facts and names. A table has edges, entities, or,
// as APOC exports them, both.
type rowPlan struct {
	*fileReader
	table                    *table
	columns                  []tableColumn
	id, head, relation, tail int // columns, or -1
	nameParts                []int
	// numberedRows says that ids are numbers, so a value that is a number must not be taken for one.
	numberedRows bool
	// verbatim says that no cell is respelt, as in the files that hoptrail exports.
	verbatim bool
	// keepsTails says that no tail is: they are node ids, or no spreadsheet has written them.
	keepsTails bool
}

func (f *fileReader) planRows(t *table) (*rowPlan, error) {
	p := &rowPlan{fileReader: f, table: t, id: -1, head: -1, relation: -1, tail: -1}
	p.addColumns(t.header)
	if t.header == nil {
		p.verbatim = (!t.dialect.isCSV() || t.dialect.proseCommas) && f.Dates+f.Decimal == ""
		return p, p.planUnnamed()
	}
	if err := p.findRoles(); err != nil {
		return nil, err
	}
	if p.head >= 0 || p.tail >= 0 {
		if err := p.planEdges(); err != nil || p.id < 0 {
			return p, err
		}
	}
	return p, p.planEntities()
}

func (p *rowPlan) addColumns(header []string) {
	for _, name := range header[len(p.columns):] {
		c := parseColumn(name)
		if key := columnKey(name); c.system == "ignore" || name == "" || strings.HasPrefix(name, "Unnamed: ") || key == "indexlevel0" {
			c.use = asNothing // such as the row numbers that pandas and R write
		}
		p.columns = append(p.columns, c)
	}
}

// planUnnamed plans a table with no header.
func (p *rowPlan) planUnnamed() error {
	t, left, width := p.table, p.table.margin(), 3
	if p.RelationName != "" {
		width = 2
	}
	p.head, p.relation, p.tail = left, left+1, left+width-1
	if width == 2 {
		p.relation = -1
	}
	body, usual := t.body(), 0
	for _, r := range body {
		if len(r.cells) == left+width {
			usual++
		}
	}
	if p.Head == "" && p.Tail == "" {
		if usual == 0 && len(body) > 0 {
			return t.fail(body[0].line, "%s", unnamedAdvice(len(body[0].cells)-left, t.dialect))
		}
		if p.Format == "" && p.Header == "" && width == 3 && holdsEntities(body, left+1, left) && !holdsEntities(body, left+2, left) {
			return t.fail(body[0].line, "the second column seems to hold entities, not relations: use --head 1 --tail 2 --relation 3, or --format triples if it is right")
		}
		if p.Header == "" && width == 3 && isOddOneOut(body, left+1) {
			t.notef("line %d is read as a fact; if it names the columns, import it with --header yes", body[0].line)
		}
		p.columns = make([]tableColumn, left+width)
	} else {
		p.columns = make([]tableColumn, t.width)
	}
	for i := range p.columns {
		p.columns[i] = tableColumn{header: fmt.Sprint("column ", i+1), use: asNothing}
	}
	if err := p.applyChoices(); err != nil {
		return err
	}
	return p.planEdges()
}

func unnamedAdvice(width int, d dialect) string {
	if width == 2 {
		return fmt.Sprintf("rows have 2 %s-separated cells, and a fact has 3: use --relation-name NAME for a list of edges, "+
			"--labels FILE for names, or --format table if the first row is a header", d)
	}
	return fmt.Sprintf("rows have %d %s-separated cells, and a fact has 3: choose them as in --head 1 --relation 2 --tail 3, "+
		"or use --format table if the first row is a header and each other row an entity", width, d)
}

// isOddOneOut reports whether the first row shares no cell with the many below it, whose relations all recur.
func isOddOneOut(rows []row, relation int) bool {
	if len(rows) < 10 {
		return false
	}
	uses := map[string]int{}
	for _, r := range rows {
		for _, cell := range r.cells {
			uses[cell]++
		}
	}
	return !slices.ContainsFunc(rows[0].cells, func(cell string) bool { return cell != "" && uses[cell] > 1 }) &&
		!slices.ContainsFunc(rows[1:], func(r row) bool { return uses[r.cell(relation)] == 1 })
}

// holdsEntities reports whether a third or more of a column's several values are also in the column of heads.
func holdsEntities(rows []row, i, heads int) bool {
	values, known, shared := slices.Compact(slices.Sorted(slices.Values(column(rows, i)))), column(rows, heads), 0
	for _, value := range values {
		if slices.Contains(known, value) && !isDigits(value) {
			shared++
		}
	}
	return shared >= 3 && 3*shared >= len(values)
}

// findRoles finds the id, head, relation and tail columns of a header.
func (p *rowPlan) findRoles() error {
	system := func(names string) int {
		return slices.IndexFunc(p.columns, func(c tableColumn) bool { return oneOf(c.system, names) })
	}
	keys := p.propertyKeys()
	p.id, p.head, p.tail = system("id"), system("from"), system("to")
	switch {
	case p.head >= 0:
		if p.relation = max(system("type"), slices.Index(p.table.header, "_type")); p.relation < 0 {
			p.id, p.relation = -1, system("label") // Gremlin numbers its edges too
		}
	case p.id < 0 && p.Format != Entities && p.ID == "":
		head, relation, tail := findTripleColumns(keys)
		if relation >= 0 && mostly(column(p.table.sample, relation), func(cell string) bool { return oneOf(columnKey(cell), "directed undirected") }) {
			keys[relation] = "" // Gephi's Type
			relation = keys.find(relationNames)
		}
		// A timetable has a start and an end, and is no list of edges.
		isEdges := relation >= 0 && oneOf(keys[relation], plainRelationNames) || keys.find("name title") < 0 || p.Format == Triples
		if head >= 0 && tail >= 0 && isEdges || p.Head != "" || p.Tail != "" {
			p.head, p.relation, p.tail = head, relation, tail
		} else if left := p.table.margin(); len(keys) == left+3 && (p.Format == Triples || p.Header == "yes" || oneOf(keys[left+1], plainRelationNames)) {
			p.head, p.relation, p.tail = left, left+1, left+2
		} else if p.RelationName != "" && len(keys) == left+2 {
			p.head, p.tail = left, left+1
		} else if relation >= 0 && oneOf(keys[relation], plainRelationNames) && keys.find(idNames+" "+nameNames) < 0 || p.Format == Triples {
			return p.fail(0, "cannot tell head and tail among the columns %s: choose them with --head and --tail, or use --format table", p.headers())
		}
	}
	return p.applyChoices()
}

// applyChoices gives the columns that options name their roles.
func (p *rowPlan) applyChoices() error {
	for _, choice := range []struct {
		flag, name string
		role       *int
	}{{"id", p.ID, &p.id}, {"head", p.Head, &p.head}, {"relation", p.Relation, &p.relation}, {"tail", p.Tail, &p.tail}} {
		if choice.name == "" {
			continue
		}
		if *choice.role = p.columnNamed(choice.name); *choice.role < 0 {
			return p.fail(0, "--%s names the column %q, and the file has %s", choice.flag, choice.name, p.headers())
		}
	}
	if p.RelationName != "" && p.Relation == "" {
		p.relation = -1
	}
	return nil
}

func (p *rowPlan) columnNamed(name string) int {
	if i := slices.Index(p.table.header, name); i >= 0 {
		return i
	}
	if n, err := strconv.Atoi(name); err == nil && n >= 1 && n <= len(p.columns) {
		return n - 1
	}
	return slices.IndexFunc(p.columns, func(c tableColumn) bool { return c.name != "" && columnKey(c.name) == columnKey(name) })
}

func (p *rowPlan) headers() string {
	var names []string
	for _, c := range p.columns[:min(len(p.columns), maxTitleRows)] {
		names = append(names, excerpt(c.header))
	}
	return strings.Join(names, ", ")
}

// noteKeptDates says so if the sample has dates that are not ISO dates and will not be respelt.
func (p *rowPlan) noteKeptDates() {
	for _, cell := range column(p.table.sample, p.tail) {
		if readings := dateReadings(cell); readings != [2]string{} && readings[0] != cell {
			p.notef("dates such as %q are kept as they are typed; --dates dmy or --dates mdy rewrites them as ISO dates", cell)
			return
		}
	}
}

func (p *rowPlan) planEdges() error {
	switch {
	case p.head < 0 || p.tail < 0 || p.head == p.tail || p.relation == p.head || p.relation == p.tail || max(p.head, p.relation, p.tail) >= len(p.columns):
		return p.fail(0, "head, relation and tail must be three of the columns %s: choose them with --head, --relation and --tail", p.headers())
	case p.relation < 0 && p.RelationName == "":
		return p.fail(0, "none of the columns %s names the relation: choose one with --relation, or give all rows one with --relation-name NAME", p.headers())
	}
	keys := p.propertyKeys()
	for _, role := range []struct {
		column     int
		use, label columnUse
	}{{p.head, asHead, asHeadLabel}, {p.relation, asRelation, asRelationLabel}, {p.tail, asTail, asTailLabel}} {
		if role.column < 0 {
			continue
		}
		p.columns[role.column].use = role.use
		stem := strings.TrimSuffix(keys[role.column], "id")
		if i := keys.find(stem + "label " + stem + "name"); stem != "" && i >= 0 && p.columns[i].use == asProperty {
			p.columns[i].use = role.label
		}
	}
	for i, c := range p.columns {
		if p.id < 0 && c.use == asProperty && (c.system == "id" || keys[i] == "id") {
			p.columns[i].use = asNothing
		}
	}
	if p.keepsTails = p.columns[p.tail].system != "" || p.table.dialect.separator == 0 && p.Dates == ""; p.keepsTails || p.verbatim {
		p.noteKeptDates()
	}
	p.numberedRows = mostlyDigits(column(p.table.sample, p.head)) && p.columns[p.head].space == ""
	return nil
}

func mostlyDigits(cells []string) bool {
	return 2*len(slices.DeleteFunc(slices.Clone(cells), isDigits)) < len(cells)
}

func (p *rowPlan) planEntities() error {
	keys, first := p.propertyKeys(), slices.IndexFunc(p.columns, func(c tableColumn) bool { return c.use == asProperty })
	if p.id < 0 {
		p.id = keys.find(idNames)
	}
	if p.id < 0 && first >= 0 {
		ownID := strings.HasSuffix(keys[first], "id") && distinct(column(p.table.sample, first))
		if p.id = keys.find(nameNames); p.id < 0 || ownID {
			p.id = first
		}
	}
	if p.id < 0 {
		return p.fail(0, "no column can be the id of a row: choose one with --id")
	}
	p.columns[p.id].use = asID
	for i, c := range p.columns {
		if c.system == "label" && c.use == asProperty {
			p.columns[i].use = asType
		}
	}
	p.chooseNames(p.table.sample)
	ids := column(p.table.sample, p.id)
	if !distinct(ids) && p.head < 0 {
		p.table.notef("some rows have the same %q, and are taken for one entity; --id chooses another column", p.columns[p.id].header)
	}
	p.numberedRows = mostlyDigits(ids) && p.columns[p.id].space == ""
	return p.findReferences(ids)
}

// findReferences marks the columns that hold ids, such as manager_id.
func (p *rowPlan) findReferences(ids []string) error {
	for i, key := range p.propertyKeys() {
		c, named := &p.columns[i], func(name string) bool { return p.columnNamed(name) == i }
		stem, keyed := strings.CutSuffix(key, "id")
		switch {
		case key == "" || slices.ContainsFunc(p.Values, named):
		case slices.ContainsFunc(p.References, named):
			c.reference = true
		case p.columns[p.id].system != "": // a graph database keeps its links in edges
		case oneOf(stem, selfReferences):
			c.reference = true
		case keyed && (strings.HasSuffix(c.name, "Id") || strings.HasSuffix(c.name, "ID") || len(c.name) > len(key)):
			c.reference = true
			if p.numberedRows && slices.ContainsFunc(column(p.table.sample, i), func(cell string) bool { return slices.Contains(ids, cell) }) {
				return p.fail(0, "the column %q has numbers that are also the ids of rows: use --references %[1]q if they mean those rows, or --values %[1]q if not", c.header)
			}
		}
	}
	return nil
}

// describe says what became of each column.
func (p *rowPlan) describe() []string {
	uses := map[columnUse]string{
		asProperty: "facts", asNothing: "ignored", asID: "id", asHead: "head", asRelation: "relation", asTail: "tail",
		asHeadLabel: "label of head", asRelationLabel: "label of relation", asTailLabel: "label of tail",
		asLabel: "label", asAlias: "aliases", asType: "facts of type", asCode: "facts and alias",
	}
	if p.id < 0 && !p.EdgeProperties {
		uses[asProperty] = "ignored without --edge-properties"
	}
	var described []string
	for i, c := range p.columns {
		described = append(described, cmp.Or(c.header, fmt.Sprint("column ", i+1))+": "+uses[c.use])
	}
	return described
}
