package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/hoptrail/hoptrail/internal/store"
)

// outcome is a feature's calls with their replies and median time.
type outcome struct {
	workload
	calls   []call
	replies [][]byte
	seconds float64
}

// fields reports numbers of the first reply, by their dotted paths.
func fields(paths ...string) func(outcome) (map[string]float64, error) {
	return func(o outcome) (map[string]float64, error) {
		var reply any
		if err := json.Unmarshal(o.replies[0], &reply); err != nil {
			return nil, err
		}
		figures := map[string]float64{}
		for _, path := range paths {
			value := reply
			for key := range strings.SplitSeq(path, ".") {
				object, _ := value.(map[string]any)
				value = object[key]
			}
			number, ok := value.(float64)
			if figures[path] = number; !ok {
				return nil, fmt.Errorf("the reply has no number at %s: %.200s", path, o.replies[0])
			}
		}
		return figures, nil
	}
}

// hits reports the share of the replies with a right answer among their first n, or a right face anywhere.
func hits(n int) func(outcome) (map[string]float64, error) {
	type named struct{ Label string }
	return func(o outcome) (map[string]float64, error) {
		var right float64
		for i, c := range o.calls {
			var reply struct{ Answers, Faces []named }
			if err := json.Unmarshal(o.replies[i], &reply); err != nil {
				return nil, err
			}
			given := append(reply.Answers[:min(n, len(reply.Answers))], reply.Faces...)
			if slices.ContainsFunc(given, func(a named) bool { return slices.Contains(c.right, a.Label) }) {
				right++
			}
		}
		return map[string]float64{fmt.Sprint("hits", n): right / float64(len(o.calls))}, nil
	}
}

// judgeImport reports the rate and, if wanted, the stored size with and without ids, names and their index.
func judgeImport(dir string, withSize bool) func(outcome) (map[string]float64, error) {
	return func(o outcome) (map[string]float64, error) {
		stored, err := store.OpenGraph(o.path(dir))
		if err != nil {
			return nil, err
		}
		defer stored.Close()
		figures, facts := map[string]float64{"facts_per_second": float64(o.Graph.Facts) / o.seconds}, float64(stored.Graph.NumFacts())
		if !withSize {
			return figures, nil
		}
		figures["bytes_per_fact_with_names"] = float64(stored.Size) / facts
		for name, section := range stored.Sections {
			if strings.HasPrefix(name, "facts.") {
				figures["bytes_per_fact"] += float64(len(section)) / facts
			}
		}
		return figures, nil
	}
}
