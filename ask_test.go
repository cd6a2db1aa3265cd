package hoptrail

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

var (
	staff = strings.Fields("Amara Bruno Chiyo Dmitri Élodie Farid Greta Hugo Imani Jonas Kiran Lucia Mateo Nadia Oskar Priya Quentin Rosa Stefan Tuva " +
		"Ugo Vera Wendell Ximena Yusuf Zofia Anselm Bettina Casimir Delphine")
	firms = strings.Fields("Acme Borealis Cobalt Dynamo Everest")
	towns = strings.Fields("Lyon Porto Graz Turku Ghent Split")
)

func person(i int) string { return staff[i] + "_Lind" + string(rune('a'+i%26)) }
func firm(i int) string   { return firms[i%len(firms)] }
func town(i int) string   { return towns[i%len(towns)] }
func year(i int) int      { return 1950 + i*7%30 }

// staffFacts gives everyone an employer, a town, a year and, but for the first, a manager. The last has no town.
func staffFacts() string {
	var facts strings.Builder
	for i := range staff {
		fmt.Fprintf(&facts, "%s\tworks_for\t%s\n%[1]s\tyearOfBirth\t%[3]d\n", person(i), firm(i), year(i))
		if i > 0 {
			fmt.Fprintf(&facts, "%s\tmanager\t%s\n", person(i), person(i/3))
		}
		if i < len(staff)-1 {
			fmt.Fprintf(&facts, "%s\tborn_in\t%s\n", person(i), town(i))
		}
	}
	for i := range firms {
		fmt.Fprintf(&facts, "%s\theadquarters\t%s\n", firm(i), town(i+2))
	}
	return facts.String()
}

// staffQuestions teach a word that no relation has, and a year that no question spells.
func staffQuestions() (questions []Question) {
	for i := range staff {
		questions = append(questions, Question{Text: "Is " + person(i) + " a veteran?", Answers: []string{fmt.Sprint(year(i) < 1962)}})
		if i > 0 && i < 12 {
			questions = append(questions, Question{Text: "Who is the boss of " + person(i) + "?", Answers: []string{person(i / 3)}})
		}
	}
	return questions
}

func openText(t testing.TB, facts string) *KB {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "kb")
	if _, err := importText(t, dir, facts); err != nil {
		t.Fatal(err)
	}
	kb, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = kb.Close() })
	return kb
}

func mustTrainQA(t testing.TB, kb *KB, o QAOptions) TrainReport {
	t.Helper()
	report, err := kb.TrainQA(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func mustAsk(t testing.TB, kb *KB, q Question, o AskOptions) Result {
	t.Helper()
	result, err := kb.Ask(t.Context(), q, o)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func labelsOf(r Result) string {
	var labels []string
	for _, a := range r.Answers {
		labels = append(labels, a.Label)
	}
	slices.Sort(labels)
	return strings.Join(labels, " ") + string(r.Cause)
}

func TestAsk(t *testing.T) {
	kb := openText(t, staffFacts())
	if _, err := kb.Ask(t.Context(), Question{Text: "who?"}, AskOptions{}); !errors.Is(err, ErrNoModel) {
		t.Errorf("before training: %v", err)
	}
	report := mustTrainQA(t, kb, QAOptions{
		TrainOptions: TrainOptions{Seed: 1, Steps: 4000, Threads: 1}, Questions: staffQuestions(), Phrases: map[string][]string{"works_for": {"employer"}},
	})
	for name, test := range map[string]func(*testing.T, *KB){
		"answers": testAnswers, "unread words": testUnreadWords, "photos": testPhotos, "trails": testTrails, "infer": testInfer, "scores": testScores, "concurrent": testConcurrentAsks,
		"other graph": func(t *testing.T, _ *KB) { testOtherGraph(t, report.Model) },
	} {
		t.Run(name, func(t *testing.T) { test(t, kb) })
	}
}

func testAnswers(t *testing.T, kb *KB) {
	for question, want := range map[string]string{
		"Where was Hugo Lindh born?":                                        "Porto",
		"where was ELODIE LINDE born":                                       "Ghent",
		"Where was Quentn Lindq born?":                                      "Ghent",
		"Who is Hugo_Lindh’s manager?":                                      person(2),
		"What is the employer of Hugo Lindh?":                               "Cobalt",
		"Where was the boss of Vera Lindv born?":                            "Porto",
		"What is the headquarters of the employer of Vera Lindv's manager?": "Ghent",
		"Who works for Acme and was born in Porto?":                         person(25),
		"How many people work for Acme?":                                    "6",
		"Was Hugo Lindh born in Porto?":                                     "yes",
		"Was Hugo Lindh born in Lyon?":                                      "no",
		"Who is older, Hugo Lindh or Bruno Lindb?":                          person(1),
		"Was Hugo Lindh born after 1965?":                                   "yes",
		"Was Hugo Lindh born after 1975?":                                   "no",
		"Is Bruno Lindb a veteran?":                                         "yes",
		"Is Hugo Lindh a veteran?":                                          "no",
		"What is the age gap between Hugo Lindh and Bruno Lindb?":           "12",
		"Where was Delphine Lindd born?":                                    "missing_fact",
		"Was Delphine Lindd born in Lyon?":                                  "missing_fact",
		"What is the salary of Hugo Lindh?":                                 "not_recorded",
		"Where was Napoleon Bonaparte born?":                                "no_entity",
		"Where was Hugo Weaving born?":                                      "no_entity",
	} {
		if result := mustAsk(t, kb, Question{Text: question}, AskOptions{}); labelsOf(result) != want {
			t.Errorf("%s: got %+v, want %q", question, result, want)
		}
	}
	if r := mustAsk(t, kb, Question{Text: "Where was Delphine Lindd born?"}, AskOptions{}); r.Missing == nil || *r.Missing != (Fact{Head: person(29), Relation: "born_in", Tail: "?"}) {
		t.Errorf("missing fact: %+v", r)
	}
	if r := mustAsk(t, kb, Question{Text: "Where was he born?", Topics: []string{"Hugo Lint"}}, AskOptions{}); r.Cause != NoEntity || r.Suggestions[0].ID != person(7) {
		t.Errorf("unknown topic: %+v", r)
	}
	if r := mustAsk(t, kb, Question{Text: "Where was he born?", Topics: []string{person(7)}}, AskOptions{}); labelsOf(r) != "Porto" {
		t.Errorf("given topic: %+v", r)
	}
	for _, q := range []Question{{}, {Text: strings.Repeat("a ", 300)}, {Text: "who?", Image: "photo.jpg"}} {
		if _, err := kb.Ask(t.Context(), q, AskOptions{}); !errors.Is(err, ErrBadQuestion) {
			t.Errorf("%.20q: %v", q.Text, err)
		}
	}
}

func testPhotos(t *testing.T, kb *KB) {
	known, stranger := []string{person(7), person(1), person(12)}, []string{person(7), ""}
	for _, c := range []struct {
		question, want string
		scene          []string
	}{
		{"Where was the person on the right born?", "Lyon", known},
		{"Who is the second person from the left?", person(1), append(known, "")},
		{"Who is to the left of Bruno Lindb?", person(7), known},
		{"Which of the people in the photo is the oldest?", person(1), known},
		{"How many people in the photo work for Cobalt?", "2", known},
		{"Where was the person on the left born?", "Porto", stranger},
		{"How many people are in the photo?", "2", stranger},
		{"Where was the person on the right born?", "unknown_face", stranger},
		{"Which of the people in the photo is the oldest?", "unknown_face", stranger},
	} {
		if result := mustAsk(t, kb, Question{Text: c.question, Scene: c.scene}, AskOptions{}); labelsOf(result) != c.want {
			t.Errorf("%s %q: got %q, want %q", c.question, c.scene, labelsOf(result), c.want)
		}
	}
}

func testTrails(t *testing.T, kb *KB) {
	r := mustAsk(t, kb, Question{Text: "Who works for the employer of Hugo Lindh?"}, AskOptions{Top: 2, Explain: true})
	if len(r.Answers) != 2 || r.Total != 5 || r.Linked[0].Text != "Hugo Lindh" || r.Answers[0].Probability < 0.5 {
		t.Fatalf("result %+v", r)
	}
	want := []Fact{{Head: person(7), Relation: "works_for", Tail: "Cobalt"}, {Head: r.Answers[0].ID, Relation: "works_for", Tail: "Cobalt"}}
	if got := r.Answers[0].Trails[0].Facts; !slices.Equal(got, want) {
		t.Errorf("trail %v, want %v", got, want)
	}
	var sum float32
	for _, weight := range r.Attention.Stages[1].Weights[0] {
		sum += weight
	}
	if math.Abs(float64(sum)-1) > 1e-3 {
		t.Errorf("attention sums to %v", sum)
	}
	older := mustAsk(t, kb, Question{Text: "Who is older, Hugo Lindh or Bruno Lindb?"}, AskOptions{}).Answers[0]
	if older.Operation != "least: yearOfBirth" || len(older.Trails) != 2 || older.Trails[0].Facts[0].Relation != "yearOfBirth" {
		t.Errorf("computed answer %+v", older)
	}
	examples, err := kb.ExampleQuestions(t.Context(), 4)
	if err != nil || len(examples) != 4 || len(mustAsk(t, kb, Question{Text: examples[1]}, AskOptions{}).Answers) == 0 {
		t.Errorf("examples %q, error %v", examples, err)
	}
}

func testInfer(t *testing.T, kb *KB) {
	if _, err := kb.TrainLink(t.Context(), LinkOptions{TrainOptions: TrainOptions{Seed: 1, Steps: 100}}); err != nil {
		t.Fatal(err)
	}
	r := mustAsk(t, kb, Question{Text: "Where was Delphine Lindd born?"}, AskOptions{Infer: true})
	if len(r.Answers) == 0 {
		t.Fatalf("result %+v", r)
	}
	if a, step := r.Answers[0], r.Answers[0].Trails[0].Facts[0]; !step.Inferred || step.Tail != a.ID || a.Probability > step.Probability+1e-9 {
		t.Errorf("answer %+v", a)
	}
}

func testScores(t *testing.T, kb *KB) {
	score, err := kb.EvalQA(t.Context(), []Question{
		{Text: "Who works for Acme?", Answers: []string{person(0), person(5), person(10), person(15), person(20), person(25), person(1), person(2)}},
		{Text: "How many people work for Acme?", Answers: []string{"6.0"}, Types: []string{"count"}},
		{Text: "Where was Hugo Lindh born?", Answers: []string{"Lyon"}},
		{Text: "Where was Delphine Lindd born?", Answers: []string{"Lyon"}},
	}, AskOptions{})
	near := func(a, b float64) bool { return math.Abs(a-b) < 1e-9 }
	if err != nil || !near(score.Hits1, 0.5) || !near(score.F1, (12.0/14+1)/4) || !near(score.Declined, 0.25) || score.Types["count"].Hits1 != 1 {
		t.Errorf("score %+v, error %v", score, err)
	}
}

func testConcurrentAsks(t *testing.T, kb *KB) {
	var group sync.WaitGroup
	for i := range 20 {
		group.Go(func() {
			if r, err := kb.Ask(t.Context(), Question{Text: "Who is the manager of " + person(i+1)}, AskOptions{}); err != nil || labelsOf(r) != person((i+1)/3) {
				t.Errorf("%s: %q, %v", person(i+1), labelsOf(r), err)
			}
		})
	}
	group.Wait()
}

func testOtherGraph(t *testing.T, model string) {
	other := openText(t, "Pia Holm\tborn_in\tOslo\nOle Dahl\tmanager\tPia Holm\n")
	for question, want := range map[string]string{
		"Where was the manager of Ole Dahl born?": "Oslo",
		"What is the employer of Ole Dahl?":       "missing_fact",
	} {
		if r := mustAsk(t, other, Question{Text: question}, AskOptions{Model: model}); labelsOf(r) != want {
			t.Errorf("%s: got %q, want %q", question, labelsOf(r), want)
		}
	}
}

func TestTheSameSeedAndStepsGiveTheSameQuestionModel(t *testing.T) {
	vectors := filepath.Join(t.TempDir(), "vectors.txt")
	if err := os.WriteFile(vectors, []byte("3 2\nmanager 1 0.1\nchief 1 0\ntown -1 0.3\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	kb := openText(t, staffFacts())
	model := func(seed uint64) string {
		o := QAOptions{TrainOptions: TrainOptions{Seed: seed, Steps: 30, Threads: 2}, Questions: staffQuestions(), Vectors: vectors}
		content, err := os.ReadFile(mustTrainQA(t, kb, o).Model)
		if err != nil {
			t.Fatal(err)
		}
		return string(content[len(content)-100_000:]) // the header's order may vary
	}
	if first := model(1); model(1) != first || model(2) == first {
		t.Error("the seed does not decide the model")
	}
	mustAsk(t, kb, Question{Text: "Who is the chief of Hugo Lindh?"}, AskOptions{})
}

func TestValidationQuestionsAreLearnedOnlyAfterTheyAreScored(t *testing.T) {
	kb := openText(t, staffFacts())
	var valid []Question
	for i := 1; i < 25; i++ {
		valid = append(valid, Question{Text: "Who is the supervisor of " + person(i), Answers: []string{person(i / 3)}})
	}
	for _, keepOut := range []bool{true, false} {
		report := mustTrainQA(t, kb, QAOptions{TrainOptions: TrainOptions{Seed: 1, Steps: 800, Threads: 1}, Valid: valid, KeepValidOut: keepOut})
		r := mustAsk(t, kb, Question{Text: "Who is the supervisor of " + person(27)}, AskOptions{})
		if learned := labelsOf(r) == person(9); learned == keepOut {
			t.Errorf("keep out %v: validation %v, then %q", keepOut, report.Validation, labelsOf(r))
		}
	}
}

func TestInterruptedQuestionTrainingKeepsAModelAndResumes(t *testing.T) {
	kb := openText(t, staffFacts())
	ctx, interrupt := context.WithCancel(t.Context())
	o := QAOptions{TrainOptions: TrainOptions{Seed: 1, Steps: 60}}
	o.Progress = func(p Progress) {
		if p.Name == "qa" {
			interrupt()
		}
	}
	if report, err := kb.TrainQA(ctx, o); err != nil || !report.Interrupted || report.Runs[0].Steps == 60 {
		t.Fatalf("report %+v, error %v", report, err)
	}
	mustAsk(t, kb, Question{Text: "Who is the manager of Hugo Lindh?"}, AskOptions{})
	o.Progress, o.Resume = nil, true
	if run := mustTrainQA(t, kb, o).Runs[0]; run.Steps != 60 {
		t.Errorf("%d steps in all", run.Steps)
	}
	if _, err := kb.TrainQA(t.Context(), QAOptions{Questions: []Question{{Text: "Who is Hugo Lindh?", Answers: []string{"Nobody Known"}}}}); err == nil {
		t.Error("trained on questions with no answer in the graph")
	}
}

func TestPaperPresetLearnsUnderEveryAblation(t *testing.T) {
	kb := openText(t, staffFacts())
	var questions []Question
	for i := range 10 {
		questions = append(questions, Question{Text: "employer of " + person(i), Answers: []string{firm(i)}})
	}
	for _, network := range []NetworkOptions{{}, {Geometry: "hyperboloid", Curvature: "shared"}, {Geometry: "euclidean"}, {Curvature: "fixed", Decoder: "similarity"}} {
		network.Hops, network.Stages = 1, 1
		o := QAOptions{TrainOptions: TrainOptions{Seed: 1, Steps: 60, Preset: PresetPaper}, Questions: questions, Valid: questions, Network: network}
		report := mustTrainQA(t, kb, o)
		if r := mustAsk(t, kb, questions[3], AskOptions{}); report.Validation["hits1"] < 0.9 || labelsOf(r) != firm(3) || len(r.Answers[0].Trails) != 1 {
			t.Errorf("%+v: validation %v, result %+v", network, report.Validation, r)
		}
	}
}

func FuzzAsk(f *testing.F) {
	kb, err := Open(fixtureDir)
	if err != nil {
		f.Fatal(err)
	}
	for _, question := range []string{"where was person1 born?", "?", "'s", "1990 person2 [town1]", "\xff\x00 名前", strings.Repeat("person1 ", 150)} {
		f.Add(question, "person3")
	}
	f.Fuzz(func(t *testing.T, question, person string) {
		for _, scene := range [][]string{nil, {person, "person1"}} {
			r, err := kb.Ask(t.Context(), Question{Text: question, Scene: scene}, AskOptions{Explain: true})
			if err == nil && (len(r.Answers) == 0) == (r.Reason == "") || err != nil && !errors.Is(err, ErrBadQuestion) {
				t.Errorf("result %+v, error %v", r, err)
			}
		}
	})
}
