package hoptrail

import (
	"strings"
	"testing"
)

func testUnreadWords(t *testing.T, kb *KB) {
	ask := func(question string) Result { return mustAsk(t, kb, Question{Text: question}, AskOptions{}) }
	for question, word := range map[string]string{
		"Who is Hugo Lindh's ex-manager?":                                                "ex-manager",
		"Who is the former employer of Hugo Lindh?":                                      "former",
		"Who is Hugo Lindh's grandboss?":                                                 "grandboss",
		"Who is Hugo Lindh's dentist?":                                                   "dentist",
		"Who is Hugo Lindh's manager's dentist?":                                         "dentist",
		"Who is the manager of the dentist of Hugo Lindh?":                               "dentist",
		"Where was Hugo Lindh's dentist born?":                                           "dentist",
		"Who does not work for Acme?":                                                    "not",
		"Who doesn’t work for Acme?":                                                     "doesn’t",
		"Who never worked for Acme?":                                                     "never",
		"Was Hugo Lindh not born in Porto?":                                              "not",
		"Who works for Acme except interns?":                                             "except",
		"Who is the second person who works for Acme?":                                   "second",
		"Who is the tallest person who works for Acme?":                                  "tallest",
		"Who is the manager of the manager of the manager of the manager of Vera Lindv?": "manager",
	} {
		if r := ask(question); len(r.Answers) > 0 || r.Word != word || !strings.Contains(r.Reason, word) {
			t.Errorf("%s: got %+v, want it declined for %q", question, r, word)
		}
	}
	for question, word := range map[string]string{
		"Who is Hugo Lindh's favourite manager?": "favourite",
		"Who is Hugo Lindh's tallest manager?":   "tallest",
		"Who is the manaegr of Hugo Lindh?":      "manaegr",
	} {
		if r := ask(question); labelsOf(r) != person(2) || r.Word != word || r.Answers[0].Probability > 0.5 || !strings.Contains(r.Answers[0].Note, word) {
			t.Errorf("%s: got %+v, want a doubt about %q", question, r, word)
		}
	}
	for _, question := range []string{
		"Hi, could you please tell me the manager of Hugo Lindh? Thanks", "I don't know Hugo Lindh's manager", "Who is the manager of Hugo Lindh, plaese?",
		"First, who is Hugo Lindh's manager?", "What's the name of Hugo Lindh's boss?", "Who is the manager of the employee Hugo Lindh?",
	} {
		if r := ask(question); labelsOf(r) != person(2) || r.Word != "" || r.Answers[0].Probability <= 0.5 {
			t.Errorf("%s: got %+v", question, r)
		}
	}
}

func TestGivenQuestionsTeachAQualifier(t *testing.T) {
	kb := openText(t, staffFacts())
	var questions []Question
	for i := 4; i < 24; i++ {
		questions = append(questions, Question{Text: "Who is the grandmanager of " + person(i), Answers: []string{person(i / 9)}})
	}
	mustTrainQA(t, kb, QAOptions{TrainOptions: TrainOptions{Seed: 1, Steps: 600, Threads: 1}, Questions: questions})
	if r := mustAsk(t, kb, Question{Text: "Who is the grandmanager of " + person(28)}, AskOptions{}); labelsOf(r) != person(3) || r.Word != "" {
		t.Errorf("result %+v", r)
	}
	// Whatever the model makes of this, it must not be sure of a shorter path.
	r := mustAsk(t, kb, Question{Text: "Where was " + person(28) + "'s grandmanager born?"}, AskOptions{})
	if labelsOf(r) != town(3) && len(r.Answers) > 0 && r.Answers[0].Probability > 0.5 {
		t.Errorf("result %+v", r)
	}
}
