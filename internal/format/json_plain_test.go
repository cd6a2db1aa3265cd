package format

import (
	"slices"
	"testing"
	"unicode/utf8"
)

func rowsWithColumns() *jsonRows {
	j := &jsonRows{table: &table{}, columns: map[string]int{}}
	for _, name := range []string{"a", "b", "type", "labels", "@context", "properties"} {
		j.column(name)
	}
	return j
}

func TestPlainRecordsAreNotDecoded(t *testing.T) {
	if j := rowsWithColumns(); !j.setPlain(` { "b": "é x", "a":"" } `) || !slices.Equal(j.cells, []string{"", "é x"}) {
		t.Errorf("the cells are %q", j.cells)
	}
}

func FuzzPlainRecordsReadAsIfDecoded(f *testing.F) {
	for _, line := range []string{
		`{"a":"x","b":"y"}`, `{"a":"x","a":"y"}`, `{"a":"x",}`, `{"a":"x"}}`, `{"a":"\n"}`, `{"a":1}`, `{}`, `"a":"x"}`, "{\"a\":\"\t\"}",
		`{"type":"node","labels":"x"}`, `{"type":"node","properties":"x"}`, `{"@context":"x"}`, `{"c":"x"}`,
	} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		plain, decoded := rowsWithColumns(), rowsWithColumns()
		if !utf8.ValidString(line) || !plain.setPlain(line) {
			return
		}
		value, err := decodeJSON(line)
		if err == nil {
			err = decoded.setRecord(value)
		}
		if err != nil || !slices.Equal(plain.cells, decoded.cells) {
			t.Errorf("got %q; decoding gives %q, %v", plain.cells, decoded.cells, err)
		}
	})
}
