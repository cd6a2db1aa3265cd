package cli

import (
	"testing"

	"github.com/hoptrail/hoptrail"
)

func TestTrailsAreDrawnInWalkingOrder(t *testing.T) {
	facts := []hoptrail.Fact{{Head: "b", Relation: "r", Tail: "a"}, {Head: "b", Relation: "s", Tail: "c", TailLabel: "Sea", Inferred: true, Probability: 0.5}}
	if got, want := drawTrail(facts, "c"), "a ←r─ b ┄ s, inferred 50% ┄→ Sea"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
