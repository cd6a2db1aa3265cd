package link

import (
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/hoptrail/hoptrail/internal/format"
	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/testenv"
)

// dataSet returns a public graph and its validation facts.
func dataSet(t testing.TB, name string) (*graph.Graph, []graph.Fact) {
	read := func(split string) (triples [][3]string) {
		path := must(filepath.Glob(testenv.Data(t, name, split+".txt*")))[0]
		err := format.ReadTriples(t.Context(), path, format.Options{}, func(f format.Triple) error {
			triples = append(triples, [3]string{f.Head, f.Relation, f.Tail})
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		return triples
	}
	g := graphOf(read("train"))
	return g, factsIn(g, read("valid"))
}

func TestTrailsAreFaithfulOnARealGraph(t *testing.T) {
	g, valid := dataSet(t, "grail/fb237_v1")
	trained := must(Train(t.Context(), g, valid[:100], MemoryOptions{Off: true}, forSteps(150)))
	if trail, others := faithfulness(must(Load(g, trained.Stored)), valid[100:]); trail < 3*max(others, 0.1) {
		t.Errorf("the score falls by %.2f without the top trail, and by %.2f without other facts", trail, others)
	}
}

// BenchmarkFB15k237 trains briefly on all cores, and then times single predictions with trails.
func BenchmarkFB15k237(b *testing.B) {
	g, valid := dataSet(b, "fb15k-237")
	settings := forSteps(1000)
	settings.Threads = 0
	trained := must(Train(b.Context(), g, valid[:1000], MemoryOptions{}, settings))
	m := must(Load(g, trained.Stored))
	m.MemoryShare = 0.2 // so that the memory is timed, whatever validation made of it
	var times []time.Duration
	for i := 0; b.Loop(); i++ {
		began := time.Now()
		must(m.Predict(b.Context(), casesOf(valid[i%len(valid)])[i%2].Query, 10, 2))
		times = append(times, time.Since(began))
	}
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2].Seconds()*1e3, "ms-median")
	b.ReportMetric(times[len(times)*99/100].Seconds()*1e3, "ms-p99")
	b.ReportMetric(float64(trained.Runs[0].Examples)/trained.Runs[0].Seconds, "trained-queries/s")
	trail, others := faithfulness(m, valid[1000:2000])
	b.ReportMetric(trail, "fall-without-trail")
	b.ReportMetric(others, "fall-without-others")
}
