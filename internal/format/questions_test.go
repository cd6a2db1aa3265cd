package format

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hoptrail/hoptrail/internal/testenv"
)

func questionsIn(content string, options QuestionOptions) (string, error) {
	options.Stdin = strings.NewReader(content)
	questions, err := ReadQuestions(Stdin, options)
	var described []string
	for _, q := range questions {
		described = append(described, strings.ReplaceAll(fmt.Sprint(q.Line, ":", q.Text, q.Answers, q.Topics, q.Scene, q.Types), " []", ""))
	}
	return strings.Join(described, "; "), err
}

const kvqaSample = `{"7": {"Qids": ["Q1", "Q2"], "NamedEntities": ["Al", "Bo"], "split": [1, 3], "Questions": ["eldest?", "left?", "gap?"],
"ParaQuestions": ["oldest?", "at left?", "years?"], "Answers": ["person in the RIGHT", "Al", 4], "Type of Question": [["a", "b"]]}}`

var questionCases = map[string]string{
	`{"question": "left?", "answers": ["", "a"], "scene": ["", null, "Q1"]}`: "1:left?[a] [  Q1]",
	"question,answers,scene\nleft?,a,|Q1":                                    "2:left?[a] [ Q1]",
	`{"question": "who?", "answers": ["a", 2.50, true], "topics": "t", "scene": ["x"]}` + "\n\n" + `{"Question": "none?", "answer": []}`: "1:who?[a 2.50 yes] [t] [x]; 3:none?[]",
	"[\n{\"question\": \"who?\",\n\"answers\": \"a|b\"}]":                                                                                "2:who?[a|b]",
	"who directed [[REC] 2], then?\ta|b, c\r\n":                                                                                          "1:who directed [REC] 2, then?[a b, c] [[REC] 2]",
	"Quiz\n\nAnswers;Question\na|b;who, then?\n\"['c', \"\"d's\"\"]\";what?\n":                                                           "4:who, then?[a b]; 5:what?[c d's]",
	"\"who, then?\",a|b\n": "1:who, then?[a b]",
	" what of [x] ?\tPG_(USA)(R/PG_(USA)/)\tx#r#PG_(USA)\nwho ?\tAC/DC(AC/DC/)\tx#r#AC/DC": "1:what of [x] ?[PG_(USA) R]; 2:who ?[AC/DC]",
	kvqaSample: "1:eldest?[Q2] [Q1 Q2] [a b]; 1:left?[Q1] [Q1 Q2]; 1:gap?[4] [Q1 Q2]",
}

func TestQuestionLayouts(t *testing.T) {
	for content, want := range questionCases {
		if got, err := questionsIn(content, QuestionOptions{}); err != nil || got != want {
			t.Errorf("%q\n got %s, %v\nwant %s", content, got, err, want)
		}
	}
	if got, err := questionsIn(kvqaSample, QuestionOptions{Fold: 2, Part: TrainPart}); err == nil || got != "" {
		t.Errorf("test questions were given for training: %s, %v", got, err)
	}
	for _, unsplit := range []string{"who?\tAda\n", `{"question": "who?", "answers": ["Ada"]}`} {
		if got, err := questionsIn(unsplit, QuestionOptions{Part: ValidPart, OnlyParts: true}); err != nil || got != "" {
			t.Errorf("a file without parts gave validation questions: %s, %v", got, err)
		}
	}
	if got, _ := questionsIn(kvqaSample, QuestionOptions{Fold: 2, Part: TestPart, Wording: Paraphrased}); !strings.HasPrefix(got, "1:oldest?") {
		t.Errorf("paraphrases: %s", got)
	}
}

func TestBadQuestionFiles(t *testing.T) {
	for content, want := range map[string]string{
		"a\twho?\n":                  "second column",
		"":                           "no questions",
		"who?\ta\nwhat?\n":           ":2: the row has no answer",
		"who?,a\nwho, then?,b\n":     ":2: the row has 3 cells",
		`{"question": "who?"}`:       `:1: the record has no "answers"`,
		`{"q": "x", "a": 1}` + "\n{": ":2: this is not valid JSON",
		strings.Repeat("x", MaxQuestionBytes+1) + "\ta": "the limit is",
	} {
		if _, err := questionsIn(content, QuestionOptions{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", content, err, want)
		}
	}
}

func TestBatchesGiveOneResultALine(t *testing.T) {
	var got []string
	note := func(result any, fault error) error {
		if got = append(got, fmt.Sprint(result)); fault != nil {
			got[len(got)-1] = "fault"
		}
		return nil
	}
	err := ReadQuestionLines(Stdin, Input{Stdin: strings.NewReader("who is [Al]?\ta\n\n{\"question\": \"x\"}\r\n{broken\n\xff\nlast")},
		func(q Question, fault error) error { return note(fmt.Sprint(q.Line, q.Text), fault) })
	if want := []string{"1who is Al?", "fault", "3x", "fault", "fault", "6last"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
	got = nil
	err = ReadQueryLines(Stdin, Input{Stdin: strings.NewReader("a, b\tr\t?\n?,r,b\n?\tr\t?\na\tr\tb\n{\"tail\": 7, \"relation\": \"r\"}\n")},
		func(q Query, fault error) error { return note(q.Triple, fault) })
	if want := []string{"{a, b r }", "{ r b}", "fault", "fault", "{ r 7}"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestPublicQuestionFiles(t *testing.T) {
	for name, want := range map[string]int{
		"pathquestion/PQ-3H.txt": 5198, "pathquestion/PQL-2H.txt": 1594, "pathquestion/PQL-3H.txt": 1031,
		"wc2014/conjunctive.tsv": 2208, "webqsp-fb15k-237/test.jsonl": 323, "metaqa/1-hop-dev.txt.gz": 9992,
	} {
		questions, err := ReadQuestions(testenv.Data(t, name), QuestionOptions{})
		unread := slices.ContainsFunc(questions, func(q Question) bool { return strings.HasSuffix(q.Answers[0], "/)") })
		if err != nil || len(questions) != want || unread {
			t.Errorf("%s: %d questions, want %d: %v", name, len(questions), want, err)
		}
	}
	questions, err := ReadQuestions(testenv.Data(t, "kvqa-parts", "dataset.two-records.json"), QuestionOptions{})
	if err != nil || !slices.ContainsFunc(questions, func(q Question) bool { return q.Text == "Who is in the left?" && q.Answers[0] == "Q5640736" }) {
		t.Errorf("KVQA: %v", err)
	}
}

func FuzzReadQuestions(f *testing.F) {
	for content := range questionCases {
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content string) {
		questions, _ := ReadQuestions(Stdin, QuestionOptions{Input: Input{Stdin: strings.NewReader(content)}, Part: TrainPart})
		if q, err := ParseQuestion(content); err == nil {
			questions = append(questions, q)
		}
		if slices.ContainsFunc(questions, func(q Question) bool { return q.Text == "" || len(q.Text) > MaxQuestionBytes }) {
			t.Errorf("got %v", questions)
		}
		if query, err := ParseQuery(content); err == nil && (query.Head == "") == (query.Tail == "") {
			t.Errorf("got %v", query)
		}
	})
}
