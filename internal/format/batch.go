package format

import (
	"errors"
	"io"
	"strings"
)

// eachLine passes every line of a file to visit as soon as it arrives, or else what is wrong with it.
func eachLine(path string, in Input, visit func(number int, line string, fault error) error) error {
	l, err := in.lines(path)
	if err != nil {
		return err
	}
	defer l.close()
	for {
		line, err := l.next()
		var fault error
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, errBadText), strings.IndexByte(line, 0) >= 0:
			fault = errBadText
		case err != nil:
			return err
		case strings.TrimSpace(line) == "":
			fault = errors.New("the line is empty")
		}
		if err := visit(l.number, line, fault); err != nil {
			return err
		}
	}
}

// ReadQuestionLines calls visit once for each line of a batch, in order: with its question, or
// with why it is none. It stops at visit's first error, or if the file cannot be read on.
func ReadQuestionLines(path string, in Input, visit func(q Question, fault error) error) error {
	return eachLine(path, in, func(number int, line string, fault error) error {
		var q Question
		if fault == nil {
			q, fault = ParseQuestion(line)
		}
		q.Line, q.Image = number, beside(path, q.Image)
		return visit(q, fault)
	})
}

// ParseQuestion reads a JSON record, or a plain question with optional [topic] marks. What follows a tab is dropped.
func ParseQuestion(line string) (q Question, err error) {
	if line = strings.TrimSpace(line); strings.HasPrefix(line, "{") {
		value, err := decodeJSON(line)
		if err != nil {
			return q, err
		}
		return questionOf(value)
	}
	line, _, _ = strings.Cut(line, "\t")
	q.Text, q.Topics = CutTopics(strings.TrimSpace(line))
	return q, checkQuestion(q.Text)
}

// Query asks for the missing end of a fact: exactly one of Head and Tail is empty.
type Query struct {
	Triple
	Line int
}

// ReadQueryLines is ReadQuestionLines for lines that ParseQuery reads.
func ReadQueryLines(path string, in Input, visit func(q Query, fault error) error) error {
	return eachLine(path, in, func(number int, line string, fault error) error {
		q := Query{Line: number}
		if fault == nil {
			q.Triple, fault = ParseQuery(line)
		}
		return visit(q, fault)
	})
}

var errQuery = errors.New("a query is head<TAB>relation<TAB>? or ?<TAB>relation<TAB>tail")

// ParseQuery reads three cells of which the first or the last is "?", or a JSON record with a
// relation and a head or a tail. The end that is asked for comes back empty.
func ParseQuery(line string) (Triple, error) {
	var cells []string
	if value, err := decodeJSONObject(line); err == nil {
		for _, key := range []string{"head", "relation", "tail"} {
			text, _ := scalar(value[key])
			cells = append(cells, text)
		}
	}
	for _, separator := range []byte("\t|;,") {
		if cells == nil && strings.Count(line, string(rune(separator))) >= 2 {
			d := dialect{separator: separator, quotesAll: strings.Contains(line, `"?"`)}
			if cells, _ = d.split(nil, line); len(cells) > 3 {
				cells = trimEmpty(cells)
			}
			if len(cells) != 3 && separator != '\t' {
				cells = nil
			}
		}
	}
	open := func(i int) bool { return cells[i] == "?" || cells[i] == "" }
	if len(cells) != 3 || open(1) || open(0) == open(2) {
		return Triple{}, errQuery
	}
	if open(0) {
		return Triple{Relation: cells[1], Tail: cells[2]}, nil
	}
	return Triple{Head: cells[0], Relation: cells[1]}, nil
}

func decodeJSONObject(line string) (map[string]any, error) {
	if !strings.HasPrefix(strings.TrimSpace(line), "{") {
		return nil, errQuery
	}
	value, err := decodeJSON(line)
	record, _ := value.(map[string]any)
	return record, err
}
