package format

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// decodeJSON parses one value, keeping numbers as they are written.
func decodeJSON(text string) (value any, err error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		return nil, fmt.Errorf("this is not valid JSON: %w", err)
	}
	if rest := strings.TrimSpace(text[decoder.InputOffset():]); rest != "" && rest != "," {
		return nil, fmt.Errorf("%s follows the JSON value: put each record on a line of its own", excerpt(rest))
	}
	return value, nil
}

type taken struct{}

// jsonValues returns a function that yields each record and its line, and then io.EOF. The
// records are one to a line, or are in an array, or are spread over several lines each. For a line
// that take, if given, has dealt with, it yields taken{}.
func jsonValues(l *lines, take func(line string) bool) (func() (any, int, error), error) {
	if sample := l.sampleLines(2); len(sample) > 0 && !isJSONLines(sample, l.err == nil) {
		return documentValues(l)
	}
	return func() (any, int, error) {
		for {
			line, err := l.next()
			if err != nil {
				return nil, 0, err
			}
			if strings.TrimSpace(line) == "" {
				continue
			}
			if take != nil && take(line) {
				return taken{}, l.number, nil
			}
			value, err := decodeJSON(line)
			if err != nil {
				err = l.badRow(l.number, "%w", err)
			}
			return value, l.number, err
		}
	}, nil
}

// isJSONLines judges by the first two lines, of which one may be broken or, if there is more to come, cut short.
func isJSONLines(sample []string, more bool) bool {
	first := strings.TrimSpace(sample[0])
	if inner := strings.TrimSpace(first[1:]); first[0] == '[' && !strings.HasPrefix(inner, `"`) && (inner == "" || !isDigit(inner[0])) {
		return false
	}
	last := sample[len(sample)-1]
	return json.Valid([]byte(first)) || len(sample) > 1 && last[0] == '{' && json.Valid([]byte(last)) || len(sample) == 1 && !more
}

func documentValues(l *lines) (func() (any, int, error), error) {
	text, err := l.document()
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	inArray := strings.HasPrefix(strings.TrimSpace(text), "[")
	if inArray {
		_, _ = decoder.Token()
	}
	line, counted := 1, 0
	return func() (value any, _ int, err error) {
		rest := text[decoder.InputOffset():]
		start := len(text) - len(strings.TrimLeft(rest, ", \t\r\n"))
		line, counted = line+strings.Count(text[counted:start], "\n"), start
		if inArray && strings.TrimSpace(rest) == "]" || !inArray && start == len(text) {
			return nil, 0, io.EOF
		}
		if err := decoder.Decode(&value); err != nil {
			if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text[start:]), new(json.RawMessage))); ok {
				line += strings.Count(text[start:start+int(syntax.Offset)], "\n")
			}
			return nil, 0, l.fail(line, "this is not valid JSON: %s", err.Error())
		}
		return value, line, nil
	}, nil
}

// scalar returns a JSON string, number or boolean as text.
func scalar(value any) (string, bool) {
	switch v := value.(type) {
	case string:
		return v, true
	case json.Number:
		return v.String(), true
	case bool:
		return strconv.FormatBool(v), true
	}
	return "", value == nil
}

// readJSON reads records as the rows of a table whose columns are their keys.
func (f *fileReader) readJSON(l *lines) error {
	f.report.Format = "JSON"
	t := &table{source: f.source}
	records := &jsonRows{table: t, columns: map[string]int{}}
	next, err := jsonValues(l, records.setPlain)
	if err != nil {
		return err
	}
	t.read = func() (row, error) {
		value, line, err := next()
		if err != nil {
			return row{}, err
		}
		if err := records.setRecord(value); err != nil {
			return row{}, f.badRow(line, "%w", err)
		}
		return row{cells: records.cells, line: line}, nil
	}
	if t.takeSample(); len(t.sample) == 0 {
		return f.eachRow(func() error { _, err := t.next(); return err })
	}
	return f.readRows(t)
}

// jsonRows flattens records into cells, and grows the table's header as keys turn up.
type jsonRows struct {
	table   *table
	columns map[string]int
	cells   []string
}

func (j *jsonRows) setRecord(value any) error {
	if value == (taken{}) {
		return nil
	}
	j.cells = j.cells[:0]
	switch record := value.(type) {
	case []any:
		if len(record) != 3 {
			return fmt.Errorf("the list has %d values, and a fact has 3", len(record))
		}
		return j.setFields("", map[string]any{"head": record[0], "relation": record[1], "tail": record[2]}, 0)
	case map[string]any:
		if record["@context"] != nil || record["@graph"] != nil {
			return errors.New("JSON-LD is not read: convert it to Turtle or N-Triples")
		}
		if fields, ok := apocFields(record); ok {
			record = fields
			for _, name := range []string{"_id", "_labels", "_start", "_end", "_type"} {
				j.column(name) // the edges may come long after the nodes
			}
		}
		return j.setFields("", record, 0)
	}
	return errors.New(`a record must be an object such as {"head": …, "relation": …, "tail": …}, or a list of three`)
}

// apocFields rewrites a node or relationship of Neo4j's JSON export with the columns of its CSV export.
func apocFields(record map[string]any) (map[string]any, bool) {
	fields := map[string]any{}
	properties, _ := record["properties"].(map[string]any)
	maps.Copy(fields, properties)
	start, _ := record["start"].(map[string]any)
	end, _ := record["end"].(map[string]any)
	switch {
	case record["type"] == "node" && (record["labels"] != nil || properties != nil):
		fields["_id"], fields["_labels"] = record["id"], record["labels"]
	case record["type"] == "relationship" && start != nil && end != nil:
		fields["_start"], fields["_end"], fields["_type"] = start["id"], end["id"], record["label"]
	default:
		return nil, false
	}
	return fields, true
}

func (j *jsonRows) setFields(prefix string, fields map[string]any, depth int) error {
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if err := j.set(prefix+key, fields[key], depth); err != nil {
			return err
		}
	}
	return nil
}

func (j *jsonRows) set(name string, value any, depth int) error {
	if depth > MaxNesting {
		return fmt.Errorf("values are nested deeper than the limit of %d", MaxNesting)
	}
	if len(name) > MaxKeyBytes {
		return fmt.Errorf("a key is longer than the limit of %d bytes", MaxKeyBytes)
	}
	switch v := value.(type) {
	case map[string]any:
		return j.setFields(name+".", v, depth+1)
	case []any:
		return j.setValues(name, v)
	}
	return j.setValues(name, []any{value})
}

func (j *jsonRows) setValues(name string, list []any) error {
	var items []string
	for _, item := range list {
		text, ok := scalar(item)
		if !ok {
			return fmt.Errorf("%s holds a list of records or lists: put each on a line of its own", excerpt(name))
		}
		if strings.IndexByte(text, listSeparator) >= 0 {
			return fmt.Errorf(`%s holds a NUL (\u0000), which no id can: remove it`, excerpt(name))
		}
		if text != "" {
			items = append(items, text)
		}
	}
	if _, known := j.columns[name]; !known && len(j.columns) >= MaxColumns {
		return fmt.Errorf("the records have more than the limit of %d keys", MaxColumns)
	}
	j.put(j.column(name), strings.Join(items, string(rune(listSeparator))))
	return nil
}

func (j *jsonRows) put(column int, text string) {
	for len(j.cells) <= column {
		j.cells = append(j.cells, "")
	}
	j.cells[column] = text
}

func (j *jsonRows) column(name string) int {
	i, ok := j.columns[name]
	if !ok {
		i = len(j.columns)
		j.columns[name], j.table.header = i, append(j.table.header, name)
	}
	return i
}
