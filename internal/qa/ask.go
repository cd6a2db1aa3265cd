package qa

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/nn"
	"github.com/hoptrail/hoptrail/internal/text"
	"github.com/hoptrail/hoptrail/internal/top"
)

// Options say how much of a result to give.
type Options struct {
	Top    int // answers; 0 for all
	Trails int // for each answer
	// Infer, if set, supplies a step that the graph lacks.
	Infer Inferrer
	// Attention asks for Result.Attention.
	Attention bool
}

// Result is a question's answers, or why it has none. An entity numbered after the graph's is the photo, or for
// higher numbers the person at that place in it, counting from 1.
type Result struct {
	Linked  []Link
	Answers []Answer
	Total   int // answers before Options.Top
	Why     Why
	Missing *Missing
	// Word is the part of the question that the reading does not account for, if any.
	Word string
	// Attention is set if asked for.
	Attention *Attention
}

// Link is an entity that the question is about, with the bytes that name it.
type Link struct {
	Entity     graph.Entity
	Start, End int
}

// Answer is an entity, or else a computed Value.
type Answer struct {
	Entity      graph.Entity
	Value       string
	Operation   string
	Probability float64
	Trails      []Trail
	Note        string
}

// Missing is the fact at which the likeliest reading broke off: Step leaves none of From.
type Missing struct {
	From []graph.Entity
	Step graph.Step
	// Further says that the step does lead back to the topic, which was not what was asked for.
	Further bool
	// Trail leads to the first of From.
	Trail Trail
}

// Ask answers a question.
func (e *Engine) Ask(q Question, o Options) Result {
	w := e.workers.Get().(*worker)
	defer e.workers.Put(w)
	if e.model.paper != nil {
		return w.askPaper(e.parse(q), len(q.Topics) > 0, o)
	}
	tokens := text.Tokenize(q.Text)
	result, u := w.ask(q, tokens, o)
	if len(result.Answers) == 0 && result.Why != MissingFact { // many courtesies at once can mislead the networks
		if bare := withoutCourtesies(q.Text, tokens); bare != q.Text {
			q.Text, tokens = bare, text.Tokenize(bare)
			result, u = w.ask(q, tokens, o)
		}
	}
	if !u.found() {
		return result
	}
	word := q.Text[tokens[u.from].Start:tokens[u.to-1].End]
	if u.meant != "" {
		tokens[u.from].Text = u.meant
		again, rest := w.ask(q, tokens, o)
		if len(again.Answers) > 0 && (len(result.Answers) == 0 || !rest.found()) {
			return again.doubted(word, fmt.Sprintf("%q was read as %q", word, u.meant))
		}
	}
	return result.doubted(word, fmt.Sprintf("the model could not account for %q, so this may not be what was asked", word))
}

// ask also returns the words that its reading leaves out, and declines if they surely matter.
func (w *worker) ask(q Question, tokens []text.Token, o Options) (result Result, u unread) {
	v := w.judge(w.parseTokens(q, tokens), len(q.Topics) > 0)
	declined := v.declined(w.model.Doubt)
	c := declined
	switch {
	case c == nil:
		u = w.auditAnswers(&v, tokens)
		c = v.groups[0].candidate
	case c.why == NotRecorded:
		u = w.culprit(c, tokens)
	case c.why == MissingFact && c.reading.form() == plain:
		u = w.audit(w.completed(c, &v), tokens)
	}
	switch {
	case u.why != "":
		result = Result{Why: u.why, Linked: c.links()}
	case declined != nil:
		result = w.decline(c, &v, o)
	default:
		result = w.answer(&v, o)
	}
	if u.to == u.from+1 && c.isUnknown(u.from) && u.why != UnreadWord {
		u.meant = w.respell(tokens[u.from].Text)
	}
	if o.Attention && len(result.Linked) > 0 {
		result.Attention = w.attention(q, &v)
	}
	return result, u
}

// doubted marks a result that does not account for a word.
func (r Result) doubted(word, note string) Result {
	r.Word = word
	for i := range r.Answers {
		a := &r.Answers[i]
		a.Probability, a.Note = min(a.Probability, unreadProbability), strings.TrimPrefix(a.Note+"; "+note, "; ")
	}
	return r
}

// verdict is a survey with its answers ranked.
type verdict struct {
	survey
	scores scores
	// groups are the distinct results, best first. Their shares sum to 1.
	groups []group
}

type group struct {
	*candidate       // the likeliest that gives the result
	share, agreement float64
}

// judge runs the linker, the scorer, the beam and the ranker.
func (w *worker) judge(p *parsed, onlyGiven bool) (v verdict) {
	const effort = 400
	w.tape.Reset()
	w.scene = p.scene
	starts, views := w.likelyViews(p, onlyGiven, &v.survey)
	if len(views) == 0 {
		return v
	}
	v.scores = w.model.scorer.forward(w.tape, &w.scoring, w.frozen, views)
	w.explore(&v.survey, &v.scores, starts, effort)
	v.groups = groupResults(v.answers, nil)
	if len(v.groups) > 1 && w.model.ranker != nil { // with one result there is nothing to rank
		v.groups = groupResults(v.answers, w.model.ranker.forward(w.tape, &v.scores, w.frozen, nil, v.answers).Data)
	}
	return v
}

// likelyViews returns a start for each view that is worth reading, and their distinct markings.
func (w *worker) likelyViews(p *parsed, onlyGiven bool, found *survey) (starts []*candidate, views []marked) {
	const mostViews, negligible = 4, 0.004
	var l linking
	l.link(w.tape, p, w.model.linker.forward(w.tape, &w.linking, p).Data, onlyGiven)
	order := likeliest(w.tape.Ints(len(l.views)), l.logP, len(l.views))
	for _, i := range order {
		if l.views[i] == unlinked {
			found.add(&candidate{parsed: p, view: unlinked, logP: l.logP[i], outcome: outcome{why: NoEntity}})
			continue
		}
		m := p.mark(l.views[i])
		scored := slices.Index(views, m)
		if scored < 0 && len(views) < mostViews && l.p[i] >= negligible*l.p[order[0]] {
			scored, views = len(views), append(views, m)
		}
		if scored >= 0 {
			starts = append(starts, p.start(l.views[i], scored, l.logP[i]))
		}
	}
	return starts, views
}

func groupResults(candidates []*candidate, terms []float32) (groups []group) {
	shares := make([]float32, len(candidates))
	for i, c := range candidates {
		if shares[i] = c.logP; terms != nil {
			shares[i] += terms[i]
		}
	}
	nn.Softmax(shares, shares)
	for i, c := range candidates {
		at := slices.IndexFunc(groups, func(g group) bool { return g.sameResult(c) })
		if at < 0 {
			at, groups = len(groups), append(groups, group{candidate: c})
		}
		groups[at].share += float64(shares[i])
	}
	for i := range groups {
		groups[i].agreement = groups[i].agreementWith(groups)
	}
	slices.SortStableFunc(groups, func(a, b group) int { return cmp.Compare(b.agreement, a.agreement) })
	return groups
}

// agreementWith is the expected overlap of g's result with the true one.
func (g group) agreementWith(groups []group) float64 {
	const decisive = 0.7 // spares comparing large sets
	if slices.ContainsFunc(groups, func(other group) bool { return other.share > decisive }) {
		return g.share
	}
	own, agreement := goldOf(g.reading.form(), g.outcome), 0.0
	for _, other := range groups {
		agreement += other.share * own.overlap(other.reading.form(), other.outcome)
	}
	return agreement
}

func (c *candidate) sameResult(other *candidate) bool {
	a, b := c.reading.form(), other.reading.form()
	if a.output == list || b.output == list {
		return a.output == b.output && slices.Equal(c.members, other.members)
	}
	return a.isYesNo() == b.isYesNo() && c.shown() == other.shown()
}

// shareOf sums the results that list an entity.
func (v *verdict) shareOf(e graph.Entity) (share float64) {
	for _, g := range v.groups {
		if g.reading.form().output == list && contains(g.members, e) {
			share += g.share
		}
	}
	return share
}

// rankMembers returns up to n, or with 0 all, of the best result's entities: the likeliest first, then the best connected.
func (w *worker) rankMembers(v *verdict, n int) []Answer {
	type member struct {
		entity graph.Entity
		share  float64
		degree int
	}
	members := make([]member, len(v.groups[0].members))
	for i, e := range v.groups[0].members {
		members[i] = member{e, v.shareOf(e), w.world.graph.Degree(e)}
	}
	order := func(a, b member) int {
		return cmp.Or(cmp.Compare(b.share, a.share), b.degree-a.degree, int(a.entity-b.entity))
	}
	members = top.Of(members, cmp.Or(n, len(members)), order)
	answers := make([]Answer, len(members))
	for i := range answers {
		answers[i] = Answer{Entity: members[i].entity, Probability: members[i].share}
	}
	return answers
}

func (w *worker) answer(v *verdict, o Options) Result {
	best := v.groups[0]
	result := Result{Linked: best.links(), Total: 1}
	if best.reading.form().output == list {
		result.Answers, result.Total = w.rankMembers(v, o.Top), len(best.members)
	} else {
		result.Answers = []Answer{{Entity: Unknown, Value: best.value(), Probability: best.share}}
	}
	evidence := w.evidenceFor(best.candidate)
	for i := range result.Answers {
		a := &result.Answers[i]
		a.Probability = w.model.Calibration.Apply(a.Probability * v.confidence(w.model.Doubt))
		a.Operation, a.Note, a.Trails = evidence.operation, evidence.note, evidence.trails(a.Entity, o.Trails)
	}
	return result
}

func (w *worker) decline(c *candidate, v *verdict, o Options) Result {
	result := Result{Why: c.why, Linked: c.links()}
	if c.why != MissingFact {
		return result
	}
	if o.Infer != nil {
		if answers, total := w.infer(c, v, o); len(answers) > 0 {
			return Result{Linked: result.Linked, Answers: answers, Total: total}
		}
	}
	if !w.inGraph(c.gap.from[0]) {
		return Result{Why: NoMatch, Linked: result.Linked}
	}
	from := c.gap.from[0]
	result.Missing = &Missing{slices.Clone(c.gap.from), c.gap.step, len(w.next(from, c.gap.step)) > 0, w.evidenceFor(c).upTo(from)}
	return result
}

func (c *candidate) links() (links []Link) {
	for _, i := range [2]int8{c.view.first, c.view.second} {
		if i >= 0 && c.anchors[i].kind == nameAnchor {
			links = append(links, Link{c.anchors[i].Entity, c.anchors[i].Start, c.anchors[i].End})
		}
	}
	return links
}
