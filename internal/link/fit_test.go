package link

import (
	"testing"

	"github.com/hoptrail/hoptrail/internal/eval"
	"github.com/hoptrail/hoptrail/internal/graph"
)

func TestABlendMustEarnItsFlatterProbabilities(t *testing.T) {
	const queries = 200
	x := exam{make([]Query, queries), make([][]graph.Entity, queries), make([][]graph.Entity, queries)}
	// blend is right on so many queries, and says so if it is sharp.
	blend := func(right int, sharp bool) (trials []trial) {
		for i := range queries {
			p, rank := 0.001, 10.0
			if i < right {
				rank = 1
			}
			if sharp && i < right {
				p = 0.9
			}
			trials = append(trials, trial{[]float64{rank}, []eval.Outcome{{Probability: p, Right: i < right}}})
		}
		return trials
	}
	for name, c := range map[string]struct {
		other []trial
		want  int
	}{
		"a little better and flat":  {blend(102, false), 0},
		"a little better and sharp": {blend(102, true), 1},
		"much better and flat":      {blend(180, false), 1},
	} {
		if got, _ := chooseBlend(x, [][]trial{blend(100, true), c.other}); got != c.want {
			t.Errorf("%s: chose %d", name, got)
		}
	}
}

func TestWithoutValidationNoPredictionIsLikelierThanNot(t *testing.T) {
	c := calibrate(exam{}, make([]trial, 3)) // none of which was scored in time
	if sure, unsure := c.Apply(0.999), c.Apply(0.9); sure > 0.5 || unsure >= sure {
		t.Errorf("0.999 becomes %v and 0.9 becomes %v", sure, unsure)
	}
}
