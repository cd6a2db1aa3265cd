package format

import "strings"

// setPlain takes the commonest kind of line, several times faster than decoding it would: one object
// whose keys are columns already and whose values are strings with no escapes. It reports whether line is such.
func (j *jsonRows) setPlain(line string) bool {
	j.cells = j.cells[:0]
	rest, ok := cutMark(line, '{')
	for more := ok; more; {
		var key, value string
		if key, rest, ok = cutPlainString(rest); !ok {
			return false
		}
		column, known := j.columns[key]
		if rest, ok = cutMark(rest, ':'); !ok || !known || key == "labels" || strings.HasPrefix(key, "@") { // see setRecord
			return false
		}
		if value, rest, ok = cutPlainString(rest); !ok {
			return false
		}
		j.put(column, value)
		rest, more = cutMark(rest, ',')
	}
	return ok && strings.Trim(rest, " ") == "}"
}

// cutMark passes over spaces, and then over mark if it is next.
func cutMark(s string, mark byte) (rest string, found bool) {
	for s != "" && s[0] == ' ' {
		s = s[1:]
	}
	if s == "" || s[0] != mark {
		return s, false
	}
	return s[1:], true
}

func cutPlainString(s string) (text, rest string, ok bool) {
	s, ok = cutMark(s, '"')
	for i := 0; ok && i < len(s) && s[i] >= ' ' && s[i] != '\\'; i++ {
		if s[i] == '"' {
			return s[:i], s[i+1:], true
		}
	}
	return "", "", false
}
