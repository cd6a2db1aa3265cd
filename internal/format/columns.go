package format

import (
	"regexp"
	"slices"
	"strings"
)

// The usual names of columns as columnKey spells them, the most telling first.
const (
	headNames = "head subject headid subjectid headentity subj entity1 node1 e1 startid startnode fromid sourceid sourcenode " +
		"subjekt sujet sujeto source src from start entity item s h"
	tailNames = "tail object tailid objectid tailentity obj entity2 node2 e2 endid endnode toid targetid targetnode " +
		"objekt objet objeto target dst destination dest to end value o t"
	plainRelationNames = "relation predicate relationship relationtype relationshiptype relationid rel reltype pred edgetype edgelabel " +
		"verb pradikat predicado beziehung relacion"
	relationNames = plainRelationNames + " property edge interaction attribute link type label r p"
	idNames       = "id identifier entityid nodeid uri iri uid key"
	nameNames     = "name label fullname displayname preflabel rdfslabel skospreflabel schemaname entityname"
	aliasNames    = "aliases alias synonyms synonym aka altlabel altlabels skosaltlabel alternatename alternatenames othernames nickname"
	// selfReferences name columns whose numbers are the ids of other rows of the same table.
	selfReferences = "parent manager boss supervisor reportsto father mother spouse partner child friend mentor"
)

// findTripleColumns returns the columns of head, relation and tail by their usual names, or -1.
func findTripleColumns(keys columnKeys) (head, relation, tail int) {
	head, relation, tail = keys.find(headNames), keys.find(relationNames), keys.find(tailNames)
	if relation < 0 && len(keys) == 3 && head+tail == 2 && head*tail == 0 && keys.find(idNames+" "+nameNames) < 0 {
		relation = 1
	}
	return head, relation, tail
}

// A columnUse is what becomes of a column's cells.
type columnUse int

const (
	asProperty columnUse = iota
	asNothing
	asID
	asHead
	asRelation
	asTail
	asHeadLabel
	asRelationLabel
	asTailLabel
	asLabel
	asAlias
	asType
	asCode // a property that is an alias too
)

// tableColumn is a column's header taken apart, and what is done with it.
type tableColumn struct {
	header string
	name   string // without a type; the relation of a property
	system string // "id", "from", "to", "label", "type" or "ignore" in a graph database's own notation
	space  string // Neo4j's id space, with a colon
	list   string // what parts the values of one cell
	use    columnUse
	// isText says that the header gives the type, and that it is no date or number.
	isText bool
	// reference says that the cells are ids.
	reference bool
}

var (
	neo4jColumn = regexp.MustCompile(`(?i)^([^:]*):(ID|START[_ ]?ID|END[_ ]?ID|TYPE|LABEL|IGNORE)(?:\(([^)]*)\))?(?:\{.*\})?$`)
	typedColumn = regexp.MustCompile(`(?i)^(.+):(string|char|int|integer|long|short|byte|float|double|bool|boolean|date|datetime|localdatetime|time|localtime|duration|point)(?:\((?:single|set|list)\))?(\[\])?(?:\{.*\})?$`)
	systemNames = map[string]string{
		"~id": "id", "~from": "from", "~to": "to", "~label": "label", // Gremlin
		"_id": "id", "_start": "from", "_end": "to", "_labels": "label", // APOC
		":id": "id", ":startid": "from", ":endid": "to", ":label": "label", ":type": "type", ":ignore": "ignore", // neo4j-admin
	}
)

func parseColumn(header string) tableColumn {
	c := tableColumn{header: header, name: header, system: systemNames[strings.ToLower(header)]}
	parts := neo4jColumn.FindStringSubmatch(header)
	if parts != nil && (parts[1] == "" || parts[2] != "label" && parts[2] != "type") { // rdfs:label is no Neo4j label
		c.name, c.system = parts[1], systemNames[":"+columnKey(parts[2])]
		if parts[3] != "" {
			c.space = parts[3] + ":"
		}
	} else if parts := typedColumn.FindStringSubmatch(header); parts != nil {
		c.name, c.isText = parts[1], strings.EqualFold(parts[2], "string")
		if parts[3] != "" {
			c.list = ";"
		}
	}
	return c
}

// chooseNames picks the columns that name the entity of a row. A title or description serves
// when no column is a name, and it is short and differs from row to row.
func (p *rowPlan) chooseNames(sample []row) {
	keys := p.propertyKeys()
	label := keys.find(nameNames)
	if label < 0 && p.id >= 0 {
		label = keys.find(strings.TrimSuffix(columnKey(p.columns[p.id].name), "id") + "name")
	}
	if first, last := keys.find("firstname givenname"), keys.find("lastname surname familyname"); label < 0 && first >= 0 && last >= 0 {
		p.nameParts = []int{first, last}
	} else if label < 0 && (p.id < 0 || p.hasOpaqueIDs()) {
		for name := range strings.FieldsSeq("title desc description") {
			if i := keys.find(name); label < 0 && i >= 0 && namesRows(column(sample, i)) {
				label = i
			}
		}
	}
	if label >= 0 {
		p.columns[label].use = asLabel
	}
	for i, key := range keys {
		if oneOf(key, aliasNames) {
			p.columns[i].use = asAlias
		} else if key == "code" && namesRows(column(sample, i)) {
			p.columns[i].use = asCode
		}
	}
}

func (p *rowPlan) hasOpaqueIDs() bool {
	c := p.columns[p.id]
	return c.system != "" || strings.HasSuffix(columnKey(c.name), "id") || oneOf(columnKey(c.name), idNames)
}

// namesRows reports whether nearly all cells are short and unlike the others.
func namesRows(cells []string) bool {
	const longestName = 100
	short := slices.DeleteFunc(slices.Clone(cells), func(cell string) bool { return len(cell) > longestName })
	return 10*len(slices.Compact(slices.Sorted(slices.Values(short)))) >= 9*len(cells)
}

// propertyKeys returns the keys of the columns that have no other use yet.
func (p *rowPlan) propertyKeys() columnKeys {
	keys := make(columnKeys, len(p.columns))
	for i, c := range p.columns {
		if c.use == asProperty {
			keys[i] = columnKey(c.name)
		}
	}
	return keys
}
