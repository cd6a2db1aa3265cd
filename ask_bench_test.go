package hoptrail_test

import (
	"path/filepath"
	"testing"

	"github.com/hoptrail/hoptrail"
	"github.com/hoptrail/hoptrail/internal/testenv"
)

func trainedOn(b *testing.B, graph, questions string, o hoptrail.QAOptions) (*hoptrail.KB, []hoptrail.Question, hoptrail.TrainReport) {
	dir := filepath.Join(b.TempDir(), "kb")
	if _, err := hoptrail.Import(b.Context(), dir, []string{testenv.Data(b, graph)}, hoptrail.ImportOptions{}); err != nil {
		b.Fatal(err)
	}
	kb, err := hoptrail.Open(dir)
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = kb.Close() })
	all, err := hoptrail.ReadQuestions([]string{testenv.Data(b, questions)}, hoptrail.QuestionOptions{})
	if err != nil {
		b.Fatal(err)
	}
	for i := range all {
		all[i].Topics = nil
	}
	held := len(all) / 10
	o.Seed, o.Questions, o.Valid = 1, all[held:], all[:8]
	report, err := kb.TrainQA(b.Context(), o)
	if err != nil {
		b.Fatal(err)
	}
	return kb, all[:held], report
}

// pathQuestionSets have the hops, feed-forward factor and dropout that HyperMR's authors use for each.
var pathQuestionSets = []struct {
	name, graph, questions string
	paper                  hoptrail.NetworkOptions
}{
	{"pq-2h", "pathquestion/2H-kb.txt", "pathquestion/PQ-2H.txt", hoptrail.NetworkOptions{Hops: 2}},
	{"pq-3h", "pathquestion/3H-kb.txt", "pathquestion/PQ-3H.txt", hoptrail.NetworkOptions{Hops: 3}},
	{"pql-2h", "pathquestion/PQL2-KB.txt", "pathquestion/PQL-2H.txt", hoptrail.NetworkOptions{Hops: 2, Feed: 4, Dropout: -1}},
	{"pql-3h", "pathquestion/PQL3-KB.txt", "pathquestion/PQL-3H.txt", hoptrail.NetworkOptions{Hops: 3, Feed: 4, Dropout: 0.2}},
}

// BenchmarkAsk times one question at a time on an open knowledge base, with linking and trails.
func BenchmarkAsk(b *testing.B) {
	for _, set := range pathQuestionSets {
		b.Run(set.name, func(b *testing.B) {
			kb, questions, report := trainedOn(b, set.graph, set.questions, hoptrail.QAOptions{TrainOptions: hoptrail.TrainOptions{Steps: 2000}})
			for i := 0; b.Loop(); i++ {
				if _, err := kb.Ask(b.Context(), questions[i%len(questions)], hoptrail.AskOptions{}); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(report.ExamplesPerSecond, "trained/s")
		})
	}
}

// BenchmarkPaperTraining reports the examples a second of HyperMR at the paper's sizes, on real questions.
func BenchmarkPaperTraining(b *testing.B) {
	for _, set := range pathQuestionSets {
		b.Run(set.name, func(b *testing.B) {
			for b.Loop() {
				o := hoptrail.QAOptions{TrainOptions: hoptrail.TrainOptions{Steps: 50, Preset: hoptrail.PresetPaper}, Network: set.paper}
				_, _, report := trainedOn(b, set.graph, set.questions, o)
				b.ReportMetric(report.ExamplesPerSecond, "examples/s")
			}
		})
	}
}
