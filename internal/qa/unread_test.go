package qa

import (
	"testing"

	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/nn"
	"github.com/hoptrail/hoptrail/internal/text"
)

func TestAReadingWithEverySpeltRelationIsPreferred(t *testing.T) {
	b := graph.NewBuilder()
	b.Add("Rex", "owner", "Ann")
	b.Add("Ann", "employer", "Acme")
	g := b.Build()
	_, e := untrained(t, g, DefaultConfig(), nil)
	w, q := e.newWorker(nn.NewTape(false)), Question{Text: "who is the employer of Rex's owner"}
	p := e.parse(q)
	follow := func(logP float32, facts ...[3]string) *candidate {
		r, path := newReading(plain), []graph.Step{}
		for _, ids := range facts {
			f, _ := g.LookupFact(ids[0], ids[1], ids[2])
			path = append(path, 2*f.Relation)
		}
		r.setPath(slotHop, 3, path)
		return w.execute(p.start(view{0, -1}, 0, logP), r, 10)
	}
	owns, employs := [3]string{"Rex", "owner", "Ann"}, [3]string{"Ann", "employer", "Acme"}
	short, whole := follow(-0.1, owns), follow(-3, owns, employs)
	for want, answers := range map[*candidate][]*candidate{short: {short}, whole: {short, whole}} {
		v := verdict{survey: survey{answers: answers}, groups: groupResults(answers, nil)}
		if u := w.auditAnswers(&v, text.Tokenize(q.Text)); v.groups[0].candidate != want || u.found() != (want == short) {
			t.Errorf("of %d readings: path %v, unread %+v", len(answers), v.groups[0].reading.path(), u)
		}
	}
}

func TestCourtesiesAreBlankedAndNamesAreNot(t *testing.T) {
	for question, want := range map[string]string{
		"Hi, do you know who owns Rex? Thanks": "                who owns Rex? ",
		"Who is the president of the US":       "Who is the president of the US",
		"In which year was Rex born":           "In which year was Rex born",
		"Who directed Thank You":               "Who directed Thank You",
	} {
		if got := withoutCourtesies(question, text.Tokenize(question)); got != want {
			t.Errorf("%q became %q", question, got)
		}
	}
}
