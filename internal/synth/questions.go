package synth

import (
	"fmt"
	"math/rand/v2"
	"strconv"
)

// Question is a record of a question file.
type Question struct {
	Text    string   `json:"question"`
	Answers []string `json:"answers"`
}

// wordings has, for each rule, a question of one hop, one of two, one that walks backwards, and a count.
var wordings = [rules][4]string{
	{"Where does %s live?", "What does the place where %s lives lie in?", "Who lives in %s?", "How many people live in %s?"},
	{"Who does %s work for?", "Who owns the company that %s works for?", "Who works for %s?", "How many people work for %s?"},
	{"Where did %s study?", "What does the school that %s studied at teach in?", "Who studied at %s?", "How many people studied at %s?"},
}

// Questions returns n questions about the planted facts. Another draw gives others. In the Hub
// shape, one in twenty counts the hub's members.
func (g Graph) Questions(n int, draw uint64) []Question {
	random, questions := rand.New(rand.NewPCG(g.Seed, draw+1)), make([]Question, n)
	askedAbout := map[int][]*Question{} // by middle
	for i := range questions {
		rule, form, q := random.IntN(rules), i%4, &questions[i]
		topic := random.IntN(g.core()/kinds)*kinds + rule*subjectKinds + random.IntN(subjectKinds)
		switch middle := g.next(topic, 3*rule); {
		case g.Shape == Hub && i%20 == 0:
			*q = Question{fmt.Sprintf("How many members does %s have?", Name(hub)), []string{strconv.Itoa(g.Entities - 1)}}
			continue
		case form == 0:
			q.Answers = []string{Name(middle)}
		case form == 1:
			q.Answers = []string{Name(g.next(middle, 3*rule+1))}
		default:
			topic, askedAbout[middle] = middle, append(askedAbout[middle], q)
		}
		q.Text = fmt.Sprintf(wordings[rule][form], Name(topic))
	}
	g.listSubjects(askedAbout)
	for i := 3; i < n; i += 4 {
		questions[i].Answers = []string{strconv.Itoa(len(questions[i].Answers))}
	}
	return questions
}

// listSubjects answers the questions about each middle with the subjects that lead to it.
func (g Graph) listSubjects(askedAbout map[int][]*Question) {
	for e := range g.core() {
		if rule, ok := ruleOf(e); ok {
			for _, q := range askedAbout[g.next(e, 3*rule)] {
				q.Answers = append(q.Answers, Name(e))
			}
		}
	}
}
