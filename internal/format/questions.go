package format

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Question is one record of a question file. Answers and Topics are ids or names, as the file has them.
type Question struct {
	Text    string
	Answers []string
	Topics  []string
	Image   string
	// Scene has the ids of the people in the image, from left to right.
	Scene []string
	// Types has the file's tags for the kind of question.
	Types []string
	Line  int
}

// QuestionOptions say how to read a question file. All but Input concern KVQA's dataset.json only.
type QuestionOptions struct {
	Input
	// Fold is one of the five splits, from 1. The default is the first.
	Fold int
	// Part keeps only that part of the fold.
	Part Part
	// OnlyParts gives no questions, and no error, for a file that does not have that part or has no parts.
	OnlyParts bool
	Wording   Wording
}

// The names of a question's fields, as columnKey spells them.
const (
	questionNames = "question questions questiontext query q text prompt"
	answerNames   = "answers answer a gold goldanswers expected"
	topicNames    = "topics topic topicentity topicentities"
	imageNames    = "image photo img"
	typeNames     = "types type"
)

// ReadQuestions reads a whole file of questions with their answers: JSON Lines, separated text,
// or PathQuestion's or KVQA's layout. A gold path is never kept. A boolean answer is "yes" or "no".
func ReadQuestions(path string, options QuestionOptions) ([]Question, error) {
	l, err := options.lines(path)
	if err != nil {
		return nil, err
	}
	defer l.close()
	var questions []Question
	if isJSON(l) || sniff(l) == JSON {
		questions, err = readJSONQuestions(l, options)
	} else if !options.OnlyParts {
		questions, err = readQuestionTable(l)
	}
	if err != nil {
		return nil, err
	}
	if len(questions) == 0 && !options.OnlyParts {
		return nil, l.fail(0, "the file has no questions, or none in the wanted part of its split")
	}
	for i := range questions {
		questions[i].Image = beside(path, questions[i].Image)
	}
	return questions, nil
}

// beside returns the path of an image that a file names: next to that file, if it is there.
func beside(file, image string) string {
	if image == "" || filepath.IsAbs(image) {
		return image
	}
	near := filepath.Join(filepath.Dir(file), image)
	if _, err := os.Stat(near); err != nil {
		return image
	}
	return near
}

func readJSONQuestions(l *lines, options QuestionOptions) ([]Question, error) {
	next, err := jsonValues(l, nil)
	if err != nil {
		return nil, err
	}
	var questions []Question
	for {
		value, line, err := next()
		if errors.Is(err, io.EOF) {
			return questions, nil
		}
		if err != nil {
			return nil, err
		}
		if images, ok := value.(map[string]any); ok && isKVQA(images) {
			questions, err = appendKVQA(questions, images, line, options)
		} else if options.OnlyParts {
			return questions, nil
		} else {
			var q Question
			if q, err = questionOf(value); err == nil && q.Answers == nil {
				err = errors.New(`the record has no "answers"; write "answers": [] for a question that has none`)
			}
			q.Line = line
			questions = append(questions, q)
		}
		if err != nil {
			return nil, l.fail(line, "%w", err)
		}
	}
}

// questionOf reads a JSON record. Answers is nil only if the record has no such key.
func questionOf(value any) (q Question, err error) {
	record, ok := value.(map[string]any)
	if !ok {
		return q, errors.New(`a record must be an object such as {"question": "…", "answers": ["…"]}`)
	}
	var keys columnKeys
	var values []any
	for name, value := range record {
		keys, values = append(keys, columnKey(name)), append(values, value)
	}
	var text, image []string
	for _, field := range []struct {
		names string
		into  *[]string
	}{{questionNames, &text}, {answerNames, &q.Answers}, {topicNames, &q.Topics}, {imageNames, &image}, {"scene", &q.Scene}, {typeNames, &q.Types}} {
		if i := keys.find(field.names); i >= 0 && values[i] != nil {
			if *field.into, ok = textsOf(values[i]); !ok {
				return q, fmt.Errorf("%q must be a string, a number or a list of them", keys[i])
			}
		}
	}
	if len(text) != 1 || len(image) > 1 {
		return q, errors.New(`the record needs one "question", and may have one "image"`)
	}
	q.Answers, q.Topics = withoutGaps(q.Answers), withoutGaps(q.Topics)
	q.Text, q.Image = strings.TrimSpace(text[0]), strings.Join(image, "")
	return q, checkQuestion(q.Text)
}

// textsOf returns a JSON value or list of values as text.
func textsOf(value any) ([]string, bool) {
	list, ok := value.([]any)
	if !ok {
		list = []any{value}
	}
	texts := make([]string, 0, len(list))
	for _, item := range list {
		text, ok := scalar(item)
		if !ok {
			return nil, false
		}
		if truth, ok := item.(bool); ok {
			text = map[bool]string{true: "yes", false: "no"}[truth]
		}
		texts = append(texts, text)
	}
	return texts, true
}

// withoutGaps drops empty values. A scene keeps its own: each is a person whom nobody has named, and holds a place.
func withoutGaps(texts []string) []string {
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" })
}

// sceneCell is listCell with the gaps kept.
func sceneCell(cell string) []string {
	if cell == "" || cell[0] == '[' {
		return listCell(cell)
	}
	scene := strings.Split(cell, "|")
	for i := range scene {
		scene[i] = trim(scene[i])
	}
	return scene
}

func checkQuestion(text string) error {
	switch {
	case text == "":
		return errors.New("the question is empty")
	case len(text) > MaxQuestionBytes:
		return fmt.Errorf("the question has %d bytes, and the limit is %d", len(text), MaxQuestionBytes)
	}
	return nil
}

func isQuestionHeader(cells []string) bool {
	keys := keysOf(cells)
	return keys.find(questionNames) >= 0 && keys.find(answerNames) >= 0
}

func readQuestionTable(l *lines) ([]Question, error) {
	t, err := openTable(l, tableShape{separators: "\t;,", minWidth: 2, isHeader: isQuestionHeader})
	if err != nil {
		return nil, err
	}
	keys := append(make(columnKeys, t.margin()), "question", "answers")
	if t.findHeader(isQuestionHeader) {
		keys = keysOf(t.header)
	} else {
		t.dropSetOffTitles()
		asks := func(i int) int {
			return len(slices.DeleteFunc(column(t.sample, i), func(cell string) bool { return !strings.HasSuffix(cell, "?") }))
		}
		if asks(len(keys)-2) == 0 && 2*asks(len(keys)-1) > len(t.sample) {
			return nil, l.fail(0, "the questions seem to be in the second column: put them first, or add a header that names the columns question and answers")
		}
	}
	var questions []Question
	for {
		r, err := t.next()
		if errors.Is(err, io.EOF) {
			return questions, nil
		}
		if err != nil {
			return nil, err
		}
		q, err := questionOfRow(t, keys, r)
		if err != nil {
			return nil, l.fail(r.line, "%w", err)
		}
		questions = append(questions, q)
	}
}

func questionOfRow(t *table, keys columnKeys, r row) (Question, error) {
	cell := func(names string) string { return r.cell(keys.find(names)) }
	q := Question{Text: cell(questionNames), Image: cell(imageNames), Line: r.line}
	if t.header == nil && strings.Contains(r.cell(len(keys)), "#") && strings.HasSuffix(cell(answerNames), "/)") {
		q.Answers = pathQuestionAnswers(cell(answerNames))
		return q, checkQuestion(q.Text)
	}
	switch {
	case len(r.cells) > len(keys) && (t.dialect.isCSV() || len(r.cells) > t.width):
		return q, fmt.Errorf("the row has %d cells where %d are expected: part answers with |, and put quotes round a cell that holds a %s",
			len(r.cells), len(keys), t.dialect)
	case cell(answerNames) == "":
		return q, errors.New("the row has no answer: write question<TAB>answer|answer, or CSV with the columns question and answers")
	}
	q.Text, q.Topics = CutTopics(q.Text)
	q.Answers, q.Topics = withoutGaps(listCell(cell(answerNames))), withoutGaps(append(q.Topics, listCell(cell(topicNames))...))
	q.Scene, q.Types = sceneCell(cell("scene")), listCell(cell(typeNames))
	return q, checkQuestion(q.Text)
}

var pythonItem = regexp.MustCompile(`'([^'\\]*)'|"([^"\\]*)"`)

// listCell splits a cell at "|", or reads it as a list in JSON or as pandas prints one.
func listCell(cell string) []string {
	if cell == "" {
		return nil
	}
	if !strings.HasPrefix(cell, "[") || !strings.HasSuffix(cell, "]") {
		return splitList(cell, "|")
	}
	if value, err := decodeJSON(cell); err == nil {
		if texts, ok := textsOf(value); ok {
			return texts
		}
	}
	if strings.Trim(pythonItem.ReplaceAllString(cell, ""), "[], ") != "" {
		return splitList(cell, "|")
	}
	var items []string
	for _, item := range pythonItem.FindAllStringSubmatch(cell, -1) {
		items = append(items, item[1]+item[2])
	}
	return items
}

// pathQuestionAnswers reads "a(a/b/)": one answer and then all of them, which may hold parentheses and slashes.
func pathQuestionAnswers(cell string) []string {
	const maxTries = 16
	open := strings.IndexByte(cell, '(')
	for at, tries := open, 0; at >= 0 && tries < maxTries; tries++ {
		first, all := cell[:at], "/"+cell[at+1:len(cell)-1]
		if before, after, ok := strings.Cut(all, "/"+first+"/"); ok && first != "" {
			return append([]string{first}, splitList(before+"/"+after, "/")...)
		}
		next := strings.IndexByte(cell[at+1:], '(')
		if next < 0 {
			break
		}
		at += 1 + next
	}
	return slices.Compact(splitList(strings.Replace(cell[:len(cell)-1], "(", "/", 1), "/"))
}

// CutTopics takes the [topic] marks out of a question, and returns the text that each enclosed.
func CutTopics(marked string) (text string, topics []string) {
	var plain strings.Builder
	depth, open, copied := 0, 0, 0
	for i := range len(marked) {
		switch {
		case marked[i] == '[':
			if depth++; depth == 1 {
				open = i
			}
		case marked[i] == ']' && depth > 0:
			if depth--; depth == 0 && i > open+1 {
				topics = append(topics, marked[open+1:i])
				plain.WriteString(marked[copied:open] + marked[open+1:i])
				copied = i + 1
			}
		}
	}
	return plain.String() + marked[copied:], topics
}
