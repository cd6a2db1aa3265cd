package qa

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/hoptrail/hoptrail/internal/graph"
)

// value spells a computed result.
func (c *candidate) value() string {
	if c.reading.form().isYesNo() {
		return [...]string{"no", "yes"}[int(c.number)]
	}
	return spell(c.shown())
}

// spell drops the digits that only rounding in a subtraction put there.
func spell(x float64) string {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 13, 64), 64)
	return strconv.FormatFloat(x, 'f', -1, 64)
}

var (
	outputNames = [...]string{count: "count", exists: "any", every: "all", difference: "difference", spread: "difference"}
	filterNames = [...]string{
		least: "least", greatest: "greatest", fewest: "fewest", most: "most", shared: "shared",
		below: "<", above: ">", atMost: "≤", atLeast: "≥",
	}
)

// operation says what a reading computes, such as "count: born > 1945". It is empty if it only follows paths.
func (w *worker) operation(c *candidate) string {
	r, f := &c.reading, c.reading.form()
	var keys []string
	for _, step := range stepsOf(r[slotKey:slotSecond]) {
		keys = append(keys, w.stepName(step))
	}
	key := strings.Join(keys, " − ")
	if key == "" && f.usesKey() {
		key = "value"
	}
	var detail string
	switch {
	case f.bound == rival:
		detail = fmt.Sprintf("%s %s that of %s", key, filterNames[f.filter], w.world.graph.Label(c.second[0]))
	case f.bound != unbounded:
		detail = fmt.Sprintf("%s %s %s", key, filterNames[f.filter], spell(c.bound))
	case f.filter != unfiltered && f.output == list:
		return filterNames[f.filter] + ": " + key
	default:
		detail = strings.TrimSpace(filterNames[f.filter] + " " + key)
	}
	switch name := outputNames[f.output]; {
	case detail == "":
		return name
	case name == "":
		return "filter: " + detail
	default:
		return name + ": " + detail
	}
}

func (w *worker) stepName(step graph.Step) string {
	_, label := w.Relation(step / 2)
	return label
}

// note says what a computed answer rests on besides its trails.
func (w *worker) note(c *candidate) string {
	switch {
	case len(c.first) == 0:
		return fmt.Sprintf("the graph records no such %s fact", w.stepName(c.gap.step))
	case c.skipped > 0:
		return fmt.Sprintf("%d of %d were passed over, as the graph has no value for them", c.skipped, len(c.subjects))
	}
	return ""
}
